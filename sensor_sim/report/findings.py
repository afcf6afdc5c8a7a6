"""What the points of a sweep or a comparison say, in words. `results/verdicts.py` decides it."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np
import pandas as pd

from sensor_sim.report.terms import SCOPES, metric_name
from sensor_sim.results import verdicts
from sensor_sim.results.cautions import BEYOND_FOOTAGE
from sensor_sim.results.verdicts import COSTS, FLOOR_SHARE, KEEP, MATCHED, STEADY_GAP, objected, recommended
from sensor_sim.scenario.schema import units
from sensor_sim.tasks.contract import Metric
from sensor_sim.tasks.evidence import ENOUGH_UNITS
from sensor_sim.tasks.intervals import CONFIDENCE, MIN_UNITS
from sensor_sim.wording import capitalized, count, duration, known, listed, percent, quantity, score, setting

OBJECTIONS = {
    "oracle": "it is told the labels",
    "drops-frames": "it drops frames, which lowers power without being a saving",
    "runs-free": "its policy declares no work, so it runs free",
    "beyond-footage": "it has more pixels or frames than the footage, so its score is too kind",
    "floor": f"the first frame alone gets {percent(FLOOR_SHARE)} of its score or more",
}
NOT_SCORED = "Nothing was scored, so these figures do not say what the savings cost in accuracy."
SLOWER_SENSOR = (
    "Between a slower sensor's frames its boxes stand still if consumer.between is hold. With velocity they "
    "move on, which often scores far better."
)
_COST_NAMES = {"conversions": "share of conversions", "bandwidth": "bandwidth"} | {
    scope: title.lower() for scope, title in SCOPES.items()
}
_FIGURES: dict[str, tuple[str, Callable[[float], str]]] = {
    "system_power_w": ("System power", partial(quantity, unit="W")),
    "sensor_power_w": ("Sensor power", partial(quantity, unit="W")),
    "battery_life_s": ("Battery life", duration),
}
_BREAK_EVEN = {
    "already": "already at {}, the lowest budget tried",
    "interpolated": "above a budget of about {}",
    "extrapolated": "above a budget of about {} (extrapolated)",
}
Naming = Callable[[pd.Series], str]


def why_not(objections: str) -> str:
    """A cell of the column `objections`, in words."""
    return ", and ".join(OBJECTIONS[name] for name in objections.split())


def _cost(point: pd.Series, rank_by: str) -> str:
    value = point[COSTS[rank_by]]
    if rank_by not in SCOPES:
        return percent(value) if rank_by == "conversions" else quantity(value, "B/s")
    steady_w, text = point[f"steady_{rank_by}_power_w"], quantity(value, "W")
    if known(steady_w) and abs(steady_w - value) > STEADY_GAP * value:
        text += f", or {quantity(steady_w, 'W')} in the steady state"
    return text


def _passed_over(points: pd.DataFrame, rank_by: str, name: Naming) -> list[str]:
    if (place := verdicts.passed_over(points, rank_by)) is None:
        return []
    point = points.loc[place]
    return [f"Not recommended, though it costs only {_cost(point, rank_by)}: {name(point)}. {_why(point)}"]


def _why(point: pd.Series) -> str:
    return f"{capitalized(why_not(point['objections']))}."


def _no_verdict(point: pd.Series, whose: str) -> str | None:
    """Why the footage cannot rank designs, going by the point that the others are measured against."""
    if "beyond-footage" in point["objections"]:
        return f"The sensor has more pixels or frames than the footage. {BEYOND_FOOTAGE}"
    if "floor" not in point["objections"]:
        return None
    return (
        f"This footage decides nothing: the floor, which keeps the first frame's answer for ever, gets "
        f"{percent(point['floor_share'])} of {whose} score. "
        "Use footage in which more happens."
    )


def _settings(point: pd.Series, keys: Sequence[str]) -> str:
    def shown(key: str) -> str:
        is_number = isinstance(point[key], int | float | np.number) and not isinstance(point[key], bool)
        return setting(float(point[key]), units().get(key, "")) if is_number else str(point[key])

    return ", ".join(f"{key} = {shown(key)}" for key in keys)


def _sweep_verdict(points: pd.DataFrame, name: Naming, rank_by: str) -> list[str]:
    scored = verdicts.buildable(points).dropna(subset="score")
    if scored.empty:
        return []
    title, place = metric_name(scored["metric"].iloc[0]), recommended(points, rank_by)
    if place is None:
        best = scored.loc[verdicts.merit(scored).idxmax()]
        why = _why(best) if best["objections"] else "No share of that can be kept."
        otherwise = (
            f"No point is recommended. The best {title} is {score(best['score'])}, at {name(best)}. {why}"
        )
        return [_no_verdict(best, "the best point's") or otherwise]
    point, top = points.loc[place], points["score"][points["retained"][verdicts.eligible(points)].idxmax()]
    text = (
        f"The lowest {_COST_NAMES[rank_by]} that keeps {percent(KEEP)} of the sweep's best {title} "
        f"({score(top)}) is {_cost(point, rank_by)}, at {name(point)}. "
        f"It scores {score(point['score'], point['score_low'], point['score_high'])}."
    )
    return [text, *_passed_over(points, rank_by, name)]


def sweep_findings(
    points: pd.DataFrame, keys: Sequence[str], ranking: pd.DataFrame, rank_by: str, comparable: bool
) -> list[str]:
    real, name = verdicts.buildable(points), partial(_settings, keys=keys)
    findings = _sweep_verdict(points, name, rank_by) if comparable else []
    for column, (title, written) in _FIGURES.items():
        ordered = real.dropna(subset=column).sort_values(column, kind="stable")
        if not ordered.empty:
            ends = ordered.iloc[0], ordered.iloc[-1]
            least, most = (f"{written(point[column])} ({name(point)})" for point in ends)
            low, high = (written(point[column]) for point in ends)
            span = f"is about {low} throughout" if low == high else f"runs from {least} to {most}"
            findings.append(f"{title} {span}.")
    scope = rank_by if rank_by in SCOPES else "system"
    for origin, group in (("varied", "the varied keys"), ("range", "the uncertain prices")):
        swings_w = ranking[ranking["origin"] == origin].set_index("key")[f"{scope}_swing_w"]
        if len(swings_w) > 1 and swings_w.max() > 0:
            swing = quantity(swings_w.max(), "W")
            findings.append(
                f"Of {group}, {swings_w.idxmax()} moves {SCOPES[scope].lower()} most: by {swing}."
            )
    return findings


def sweep_notes(points: pd.DataFrame, comparable: bool, on_footage: bool) -> list[str]:
    notes = point_notes(points)
    if points["metric"].isna().all():
        notes.append(NOT_SCORED)
    elif not comparable:
        notes.append(
            "Scores cannot be compared between all points: their footage, their metric or the full readout "
            "that they are to agree with differs. Pictures play at the sensor's rate unless "
            "source.frame_rate is set."
        )
    elif on_footage:
        notes.append(
            f"Every point is scored on all frames of the footage, at the footage's own size. {SLOWER_SENSOR}"
        )
    elif (points["metric"] == "agreement").any():
        notes.append(
            "Every score is agreement with one full readout: that of the scenario before any key is varied."
        )
    return notes


def point_notes(points: pd.DataFrame) -> list[str]:
    """What qualifies some of the points that ran."""
    gap = (points["steady_system_power_w"] / points["system_power_w"] - 1).abs()
    kinds = {
        "dropped frames, which lowers power without being a saving": objected(points, "drops-frames"),
        "had late plans, and read with older ones": points["late_plans"] > 0,
        "ran free: the policy declared no work, so it cost no energy or time": objected(points, "runs-free"),
        "had more pixels or frames than the footage: power stands, but there is no verdict on accuracy": (
            objected(points, "beyond-footage")
        ),
        f"had a mean system power over {percent(STEADY_GAP)} from the steady state's, because the first "
        "frame skews so short a clip: see steady_system_power_w": gap > STEADY_GAP,
    }
    return [f"{count(int(rows.sum()), 'point')} {what}." for what, rows in kinds.items() if rows.any()]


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
        return f"{design_name(point)} ({_cost(point, rank_by)})"
    spread = f", or {percent(low)} to {percent(high)} over the prices' ranges" if known(low) else ""
    return f"{design_name(point)} ({_cost(point, rank_by)}; a saving of {percent(saving)}{spread})"


def _cheapest(points: pd.DataFrame, rank_by: str, metric: Metric) -> str:
    if not known(points["retained"].iloc[0]):
        return f"Full readout has no positive {metric.title}, so no share of it can be kept."
    aim = f"keeps {percent(KEEP)} of full readout's {metric.title}"
    if (place := recommended(points, rank_by)) is None:
        return f"No design that can be recommended {aim}."
    best = points.loc[place]
    text = f"The lowest {_COST_NAMES[rank_by]} that {aim} is that of {_priced(best, rank_by)}."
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
    if known(points["retained"].iloc[0]) and (none := _no_verdict(points.iloc[0], "full readout's")):
        return [none, *_break_evens(points)]
    findings = [_cheapest(points, rank_by, metric), *_passed_over(points, rank_by, design_name)]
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
