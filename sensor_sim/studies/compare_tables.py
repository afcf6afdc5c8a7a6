"""The tables of a comparison. The first of its points is full readout."""

from collections.abc import Mapping, Sequence

import pandas as pd

from sensor_sim.results import verdicts
from sensor_sim.studies.matching import SystemPower
from sensor_sim.studies.points import Point, mean
from sensor_sim.studies.tables import Row, interval_columns, table_of

_POINT_COLUMNS = ["point", "label", "policy", "fill", "role", "oracle", "budget", "seeds", "error"]
_POINT_COLUMNS += ["objections", "retained", "retained_low", "retained_high"]
_PAIR_COLUMNS = ["point", "label", "budget", "rival_point", "rival", "conversions_ratio", "matched"]
_PAIR_COLUMNS += ["matched_in", "power_ratio", "difference", "difference_low", "difference_high", "outcome"]
_CLIP_COLUMNS = ["point", "label", "budget", "oracle", "clip", "score", "score_low", "score_high"]
_CLIP_COLUMNS += ["full_score", "difference", "difference_low", "difference_high"]


def points_table(points: Sequence[Point], metric: str | None) -> pd.DataFrame:
    headings = _headings(points)
    rows = [headings[point] | _point_row(point, points[0], metric) for point in points]
    table = table_of(rows, _POINT_COLUMNS)
    for name, column in verdicts.COSTS.items():
        table[f"pareto_{name}"] = verdicts.pareto_front(table, column)
    return table


def pairs_table(
    points: Sequence[Point], rivals: Mapping[Point, Sequence[Point]], metric: str | None
) -> pd.DataFrame:
    """`rivals` are by candidate."""
    headings, rows = _headings(points), []
    for point in points:
        for rival in rivals.get(point, ()):
            if rival.runs and rival.design.role != "full-scheduled":
                named = {"rival_point": headings[rival]["point"], "rival": headings[rival]["label"]}
                rows.append(headings[point] | named | _pair_row(point, rival, metric))
    return table_of(rows, _PAIR_COLUMNS)


def clips_table(points: Sequence[Point], metric: str | None) -> pd.DataFrame:
    """Empty unless several clips were scored."""
    headings, source = _headings(points), points[0].runs[0].source
    clips = source.clips if metric and source.kind == "clip" and len(source.clips) > 1 else []
    rows = [
        headings[point] | {"clip": clip.name} | point.score_columns(metric, points[0], clip.name)
        for point in points
        if point.runs
        for clip in clips
    ]
    return table_of(rows, _CLIP_COLUMNS)


def _headings(points: Sequence[Point]) -> dict[Point, Row]:
    return {point: {"point": number} | _heading(point) for number, point in enumerate(points)}


def _heading(point: Point) -> Row:
    design = point.design
    if point.runs:
        scenario, oracle = point.runs[0].scenario, point.figures["oracle"]
        sizes = {f"{clip.width}x{clip.height}" for clip in point.runs[0].source.clips}
    else:
        scenario, oracle, sizes = design.windows[0], design.role == "oracle", set()
    return {
        "label": f"{design.label} (oracle)" if oracle else design.label,
        "policy": scenario.policy.name,
        "fill": scenario.consumer.fill,
        "role": "oracle" if oracle else design.role,
        "oracle": oracle,
        "budget": scenario.policy.budget,
        "schedule": str(scenario.consumer.schedule),
        "between": scenario.consumer.between,
        "size": sizes.pop() if len(sizes) == 1 else None,
    }


def _point_row(point: Point, full: Point, metric: str | None) -> Row:
    if point.failure:
        return {"seeds": 0, "error": point.failure.message}
    row = point.row(metric, full)
    frame_j = row["system_power_w"] * row["duration_s"] / row["frames"]
    return row | {
        "live_score": mean([run.totals.live_metrics.get(metric or "") for run in point.runs]),
        "energy_delay_j_s": row["latency_p50_s"] and frame_j * row["latency_p50_s"],
    }


def _pair_row(candidate: Point, rival: Point, metric: str | None) -> Row:
    ours, theirs, gap = candidate.figures, rival.figures, candidate.score(metric, minus=rival)
    in_power = isinstance(rival.design.target, SystemPower)
    cost = "system_power_w" if in_power else "adc_conversions"
    beyond_footage = ours["beyond_footage"] or theirs["beyond_footage"]

    def ratio(column: str) -> float | None:
        return theirs[column] / ours[column] if ours[column] else None

    return interval_columns("difference", gap) | {
        "conversions_ratio": ratio("adc_conversions"),
        "power_ratio": ratio("system_power_w"),
        "matched_in": "system power" if in_power else "conversions",
        "matched": abs(theirs[cost] - ours[cost]) <= verdicts.MATCHED * ours[cost],
        "outcome": metric and verdicts.outcome(gap, candidate.runs[0].totals.metric(metric), beyond_footage),
    }
