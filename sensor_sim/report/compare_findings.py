"""What the points of a comparison say, in words."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any

import pandas as pd

from sensor_sim.report.findings import (
    COST_NAMES,
    NOT_SCORED,
    cost_text,
    no_verdict,
    passed_over_findings,
    point_notes,
    why_not,
)
from sensor_sim.report.terms import SCOPES
from sensor_sim.results import verdicts
from sensor_sim.results.verdicts import KEEP, MATCHED, recommended
from sensor_sim.tasks.contract import Metric
from sensor_sim.tasks.evidence import ENOUGH_UNITS
from sensor_sim.tasks.intervals import CONFIDENCE, MIN_UNITS
from sensor_sim.wording import count, known, listed, percent, score

_BREAK_EVEN = {
    "already": "already at {}, the lowest budget tried",
    "interpolated": "above a budget of about {}",
    "extrapolated": "above a budget of about {} (extrapolated)",
}


def design_name(point: Mapping[str, Any] | pd.Series) -> str:
    """Of a row of a comparison's points."""
    label, size = point["label"], point.get("size")
    if point["role"] == "floor":
        return "the floor"
    if point["role"] == "smaller" and label.startswith("smaller"):
        size = size if isinstance(size, str) else f"{percent(point['sensed_fraction'])} of the pixels"
        return f"a fully read sensor of {size}{label.removeprefix('smaller')}"
    if point["policy"] == "full":
        at_size = " at" if point["role"] == "input-size" else ""
        return f"full readout{at_size}{label.removeprefix('full')}"
    return f"{label} at a budget of {percent(point['budget'])}"


def _priced(point: pd.Series, rank_by: str) -> str:
    saving, low, high = (point.get(f"{rank_by}_saving{end}") for end in ("", "_low", "_high"))
    if point["role"] == "full" or not known(saving):
        return f"{design_name(point)} ({cost_text(point, rank_by)})"
    spread = f", or {percent(low)} to {percent(high)} over the prices' ranges" if known(low) else ""
    return f"{design_name(point)} ({cost_text(point, rank_by)}; a saving of {percent(saving)}{spread})"


def _cheapest(points: pd.DataFrame, rank_by: str, metric: Metric) -> str:
    if not known(points["retained"].iloc[0]):
        return f"Full readout has no positive {metric.title}, so no share of it can be kept."
    aim = f"keeps {percent(KEEP)} of full readout's {metric.title}"
    if (place := recommended(points, rank_by)) is None:
        return f"No design that can be recommended {aim}."
    best = points.loc[place]
    text = f"The lowest {COST_NAMES[rank_by]} that {aim} is that of {_priced(best, rank_by)}."
    if best["role"] == "full":
        return text
    if not best["retained_low"] < best["retained_high"]:
        return f"{text} It keeps {percent(best['retained'])}, and these frames give no interval on that."
    kept, low, high = (percent(best[f"retained{end}"]) for end in ("", "_low", "_high"))
    text += f" It keeps {kept} ({low} to {high})."
    if (sure := recommended(points, rank_by, surely=True)) not in (None, place):
        text += f" The cheapest whose whole interval does so is {_priced(points.loc[sure], rank_by)}."
    return text


def _break_evens(points: pd.DataFrame) -> list[str]:
    """Of each candidate, and of any rival that was seen to cost more than full readout."""
    sentences, candidates = [], set(points.loc[points["role"] == "candidate", "label"])
    for label, group in groupby(verdicts.break_evens(points), itemgetter("label")):
        found = [one for one in group if one["how"] in _BREAK_EVEN]
        was_seen = any(one["how"] != "extrapolated" for one in found)
        if was_seen or (found and label in candidates):
            sentences.append(f"{label} costs more than it saves {_where_dearer(found)}.")
        elif label in candidates:
            sentences.append(f"{label} uses no more power than full readout at any budget tried.")
    return sentences


def _where_dearer(break_evens: Sequence[Mapping[str, Any]]) -> str:
    """Scopes that break even at the same budget are named together."""
    powers_at: dict[str, list[str]] = {}
    for one in break_evens:
        budget = one["budget"] if one["how"] == "already" else float(f"{one['budget']:.2g}")
        where = _BREAK_EVEN[one["how"]].format(percent(budget))
        powers_at.setdefault(where, []).append(SCOPES[one["scope"]].lower())
    return "; ".join(f"in {listed(powers)} {where}" for where, powers in powers_at.items())


def _against_rival(points: pd.DataFrame, pair: pd.Series, metric: Metric) -> str:
    verbs = {"better": "beats", "worse": "loses to", "unresolved": "cannot be told apart from"}
    gap = score(pair["difference"], pair["difference_low"], pair["difference_high"], signed=True)
    cost = pair["matched_in"]
    ratio = pair["conversions_ratio" if cost == "conversions" else "power_ratio"]
    ours, rival = points.loc[pair["point"]], points.loc[pair["rival_point"]]
    spent = f"about the same {cost}" if pair["matched"] else f"{percent(ratio)} of its {cost}"
    name = design_name(rival) if rival["role"] == "smaller" else pair["rival"]
    is_doubtful_win = pair["outcome"] == "better" and ours["objections"]
    caveat = f" But {why_not(ours['objections'])}." if is_doubtful_win else ""
    return (
        f"At a budget of {percent(pair['budget'])}, {pair['label']} {verbs[pair['outcome']]} its best rival, "
        f"{name} with {spent}: {metric.title} {gap}.{caveat}"
    )


def comparison_findings(
    points: pd.DataFrame, pairs: pd.DataFrame, metric: Metric | None, rank_by: str
) -> list[str]:
    if metric is None:
        return _break_evens(points)
    if known(points["retained"].iloc[0]) and (none := no_verdict(points.iloc[0], "full readout's")):
        return [none, *_break_evens(points)]
    findings = [_cheapest(points, rank_by, metric), *passed_over_findings(points, rank_by, design_name)]
    if recommended(points, "sensor") != recommended(points, rank_by):
        findings.append(_cheapest(points, "sensor", metric))
    findings += [_against_rival(points, pair, metric) for pair in verdicts.best_rivals(points, pairs)]
    return findings + _break_evens(points)


def _fairness(points: pd.DataFrame) -> str:
    """Which fills and schedules the two sides got."""
    ours = points[points["role"].isin(["candidate", "variant"])]
    theirs = points[points["role"].isin(["rival", "smaller"])]
    our_fills, their_fills = (" or ".join(sorted(side["fill"].unique())) for side in (ours, theirs))
    if our_fills == their_fills and ours["fill"].nunique() == 1:
        text = f"Candidates and rivals ran with the same fill, {our_fills}."
    elif our_fills == their_fills:
        text = f"Verdicts take each side's best fill, {our_fills}."
    else:
        text = f"Verdicts take each side's best fill: {our_fills} for candidates, {their_fills} for rivals."
    text += " Rivals run the network on the same schedule as their candidate."
    if "frame-skip" in set(theirs["policy"]):
        text += " Only frame-skip runs it on each frame that it reads, with constant velocity in between."
    return text


def comparison_notes(
    points: pd.DataFrame, pairs: pd.DataFrame, metric: Metric | None, source: Mapping[str, Any]
) -> list[str]:
    ran = points[points["error"].isna()]
    notes = point_notes(ran)
    for cost, unmatched in pairs[~pairs["matched"].astype(bool)].groupby("matched_in"):
        notes.append(
            f"Some rivals could not always be brought within {percent(MATCHED)} of their candidate's {cost}: "
            f"{'; '.join(unmatched['rival'].unique())}. pairs.csv gives the ratios."
        )
    if metric is None:
        return [*notes, NOT_SCORED]
    if len(pairs):
        notes.append(_fairness(ran))
    if points["score_low"].isna().all():
        needs = f"a defined score on {MIN_UNITS} images, clips or blocks"
        return [*notes, f"There are no intervals: they need {needs}."]
    seeds, clips = points["seeds"].iloc[0], source["clips"]
    if source["kind"] == "stills" or clips >= ENOUGH_UNITS or metric.whole_clips:
        units_used = count(clips, "image" if source["kind"] == "stills" else "clip")
    else:
        units_used = f"blocks of frames from only {count(clips, 'clip')}"
        units_used += ", so they say little about other footage"
    seeding = f"They also cover {seeds} seeds." if seeds > 1 else "There is one seed: --seeds adds more."
    return [
        *notes,
        f"Intervals are {percent(CONFIDENCE)} and paired. They rest on {units_used}. {seeding}",
        "The cheapest design is picked from many on these same frames, which flatters it a little.",
    ]
