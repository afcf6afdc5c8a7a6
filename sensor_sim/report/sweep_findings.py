"""What the points of a sweep say, in words."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
import pandas as pd

from sensor_sim.report.findings import (
    COST_NAMES,
    NOT_SCORED,
    SLOWER_SENSOR,
    Naming,
    cost_text,
    no_verdict,
    objection_sentence,
    passed_over_findings,
    point_notes,
)
from sensor_sim.report.terms import SCOPES, metric_name
from sensor_sim.results import verdicts
from sensor_sim.results.verdicts import KEEP, recommended
from sensor_sim.scenario.schema import units
from sensor_sim.wording import duration, percent, quantity, score, setting

_FIGURES: dict[str, tuple[str, Callable[[float], str]]] = {
    "system_power_w": ("System power", partial(quantity, unit="W")),
    "sensor_power_w": ("Sensor power", partial(quantity, unit="W")),
    "battery_life_s": ("Battery life", duration),
}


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
        why = objection_sentence(best) if best["objections"] else "No share of that can be kept."
        otherwise = (
            f"No point is recommended. The best {title} is {score(best['score'])}, at {name(best)}. {why}"
        )
        return [no_verdict(best, "the best point's") or otherwise]
    point, allowed = points.loc[place], points[verdicts.eligible(points)]
    top = allowed["score"][allowed["retained"].idxmax()]
    text = (
        f"The lowest {COST_NAMES[rank_by]} that keeps {percent(KEEP)} of the sweep's best {title} "
        f"({score(top)}) is {cost_text(point, rank_by)}, at {name(point)}. "
        f"It scores {score(point['score'], point['score_low'], point['score_high'])}."
    )
    return [text, *passed_over_findings(points, rank_by, name)]


def sweep_findings(
    points: pd.DataFrame, keys: Sequence[str], ranking: pd.DataFrame, rank_by: str, comparable: bool
) -> list[str]:
    real, name = verdicts.buildable(points), partial(_settings, keys=keys)
    findings = _sweep_verdict(points, name, rank_by) if comparable else []
    return [*findings, *_extremes(real, name), *_largest_swings(ranking, rank_by)]


def _extremes(points: pd.DataFrame, name: Naming) -> Iterator[str]:
    for column, (title, written) in _FIGURES.items():
        ordered = points.dropna(subset=column).sort_values(column, kind="stable")
        if ordered.empty:
            continue
        least, most = ordered.iloc[0], ordered.iloc[-1]
        low, high = written(least[column]), written(most[column])
        if low == high:
            yield f"{title} is about {low} throughout."
        else:
            yield f"{title} runs from {low} ({name(least)}) to {high} ({name(most)})."


def _largest_swings(ranking: pd.DataFrame, rank_by: str) -> Iterator[str]:
    scope = rank_by if rank_by in SCOPES else "system"
    for origin, group in (("varied", "the varied keys"), ("range", "the uncertain prices")):
        swings_w = ranking[ranking["origin"] == origin].set_index("key")[f"{scope}_swing_w"]
        if len(swings_w) > 1 and swings_w.max() > 0:
            swing = quantity(swings_w.max(), "W")
            yield f"Of {group}, {swings_w.idxmax()} moves {SCOPES[scope].lower()} most: by {swing}."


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
