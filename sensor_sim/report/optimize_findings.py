"""What a search found, in words."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from sensor_sim.report.findings import NOT_SCORED, SLOWER_SENSOR, point_notes, why_not
from sensor_sim.report.terms import SCOPES, metric_name
from sensor_sim.results.stored import Summary
from sensor_sim.results.verdicts import buildable, objected
from sensor_sim.tasks.registry import METRICS
from sensor_sim.wording import count, duration, known, percent, quantity, score, typed_setting

_TITLES = {f"{scope}_power_w": title.lower() for scope, title in SCOPES.items()} | {
    "battery_life_s": "battery life",
    "link_bytes_per_s": "bandwidth",
    "response_p50_s": "median response time",
    "response_p99_s": "p99 response time",
    "retained": "retained score",
}
_RELATIONS = {"<=": "at most", ">=": "at least", "<": "below", ">": "above"}
Figures = Any
"""A row of `points.csv`, or a dict with some of its cells."""


def title(summary: Summary, column: str) -> str:
    """What a sentence calls a column of `points.csv`."""
    name = summary["metric"] if column == "score" and summary["metric"] else column
    return metric_name(name) if name in METRICS or name == summary["metric"] else _TITLES.get(name, name)


def value_text(summary: Summary, column: str, value: Any) -> str:
    value = None if pd.isna(value) else float(value)
    unit = summary["column_units"].get(column, "")
    if unit == "s":
        return duration(value)
    if unit == "%":
        return percent(value)
    is_fraction = not unit and not (known(value) and abs(value) > 1)
    return score(value) if is_fraction else quantity(value, unit)


def limit_text(summary: Summary, requirement: Mapping[str, Any]) -> str:
    limit = value_text(summary, requirement["column"], requirement["limit"])
    return f"{_RELATIONS[requirement['relation']]} {limit}"


def design_name(summary: Summary, point: Figures) -> str:
    return ", ".join(f"{key} = {typed_setting(point[key], unit)}" for key, unit in summary["units"].items())


def _figure(summary: Summary, column: str, figures: Figures) -> str:
    return f"{title(summary, column)} {value_text(summary, column, figures.get(column))}"


def _figures(summary: Summary, figures: Figures) -> str:
    columns = [summary["goal"]["column"], *(one["column"] for one in summary["requirements"]), "score"]
    shown = (_figure(summary, column, figures) for column in columns if not pd.isna(figures.get(column)))
    return ", ".join(dict.fromkeys(shown))


def _misses(summary: Summary, columns: list[str], figures: Figures) -> str:
    return "; ".join(
        f"{_figure(summary, one['column'], figures)}, where {limit_text(summary, one)} is required"
        for one in summary["requirements"]
        if one["column"] in columns
    )


def _tried_all(summary: Summary) -> bool:
    return summary["points"] == summary["designs"]


def _nothing_fits(summary: Summary, points: pd.DataFrame) -> list[str]:
    point = points.loc[summary["nearest"]]
    none = "No design" if _tried_all(summary) else "No design that was tried"
    findings = [f"{none} meets the requirements and can be recommended."]
    missed = _misses(summary, point["misses"].split(), point)
    findings.append(f"The nearest is {design_name(summary, point)}: {missed or _figures(summary, point)}.")
    if point["objections"]:
        findings.append(f"It could not be recommended, because {why_not(point['objections'])}.")
    scored = buildable(points[~points["ruled_out"].astype(bool)])
    if summary["goal"]["rests_on_scores"] and len(scored) and objected(scored, "floor").all():
        findings.append(
            "The first frame's answer, held for ever, scores about as well as every design that was scored. "
            "Use footage in which more happens, or widen the search."
        )
    return findings


def _binding(summary: Summary, points: pd.DataFrame) -> list[str]:
    findings, goal = [], summary["goal"]["column"]
    for one in summary["requirements"]:
        if one["binds"]:
            other = points.loc[one["best_without"]]
            findings.append(
                f"The requirement on {title(summary, one['column'])} binds. Without it, the best scored "
                f"design has {_figure(summary, goal, other)} and {_figure(summary, one['column'], other)}."
            )
    if summary["requirements"] and not findings:
        return ["No requirement binds on its own: without any one of them, no scored design is better."]
    return findings


def confirmation_footage(summary: Summary) -> str:
    settings = summary["confirmation"]["settings"]
    if "source.skip" in settings:
        return f"frames that the search did not use (source.skip = {settings['source.skip']})"
    return f"the same frames with a seed that the search did not use (seed = {settings['seed']})"


def _confirmation(summary: Summary, points: pd.DataFrame) -> list[str]:
    runs, where = summary["confirmation"]["runs"], confirmation_footage(summary)
    first, last = runs[0], runs[-1]
    if first["meets"]:
        return [f"The best design is confirmed on {where}: {_figures(summary, first['figures'])}."]
    why = (
        first["error"] or _misses(summary, first["misses"], first["figures"]) or why_not(first["objections"])
    )
    if last["meets"]:
        name = design_name(summary, points.loc[last["point"]])
        rest = f"The best design that holds there is {name}: {_figures(summary, last['figures'])}."
    elif len(runs) > 1:
        rest = f"The {count(len(runs) - 1, 'design')} next in rank failed there too."
    else:
        rest = "No other design fits."
    return [f"The best design is not confirmed on {where}: {why.rstrip('.') or 'it has no score'}. {rest}"]


def _across_prices(summary: Summary, points: pd.DataFrame) -> str:
    prices = summary["prices"]
    opening = f"In {prices['draws']} draws of the prices from their ranges, it"
    if prices["contenders"] == 1:
        return f"{opening} meets the requirements in {percent(prices['meets'])}. No other design contends."
    text = f"{opening} is the best of {prices['contenders']} leading designs in {percent(prices['wins'])}"
    text += f", and meets the requirements in {percent(prices['meets'])}." if prices["meets"] < 1 else "."
    if other := next((one for one in prices["winners"] if one["point"] not in (None, summary["best"])), None):
        name = design_name(summary, points.loc[other["point"]])
        text += f" In {percent(other['share'])} the winner is {name}."
    return text


def optimize_findings(summary: Summary, points: pd.DataFrame) -> list[str]:
    if summary["best"] is None:
        return _nothing_fits(summary, points)
    best = points.loc[summary["best"]]
    doubt = "" if summary["confirmation"]["runs"][0]["meets"] else " It failed its confirmation."
    which = "The best design" if _tried_all(summary) else "The best design found"
    return [
        f"{which} is {design_name(summary, best)}: {_figures(summary, best)}.{doubt}",
        *_binding(summary, points),
        *_confirmation(summary, points),
        _across_prices(summary, points),
    ]


def optimize_notes(summary: Summary, points: pd.DataFrame) -> list[str]:
    notes = []
    if not _tried_all(summary):
        notes.append(f"{summary['points']:,} of {count(summary['designs'], 'design')} were tried.")
    if summary["ruled_out"]:
        notes.append(f"{count(summary['ruled_out'], 'design')} got no score: counts alone ruled them out.")
    if summary["failed"]:
        notes.append(
            f"{count(summary['failed'], 'design')} failed, such as: {points['error'].dropna().iloc[0]}"
        )
    if summary["consumer"] and not summary["metric"]:
        notes.append(NOT_SCORED)
    elif not summary["goal"]["rests_on_scores"]:
        notes.append(
            "Nothing is required of the score, so the best design may see little. Try 'retained>=95%'."
        )
    varies_footage = any(key.startswith("source") for key in summary["units"])
    if varies_footage or len(METRICS.keys() & set(points.get("metric", ()))) > 1:
        notes.append("The designs differ in their footage or their metric, so their scores do not compare.")
    if "confirmation" in summary and "source.skip" not in summary["confirmation"]["settings"]:
        notes.append(
            "The confirmation is weak, since a new seed only changes noise and random choices. Set "
            "source.frames to search on the first frames, and to confirm on those that follow."
        )
    if summary["metric"] and "sensor.frame_rate" in summary["units"]:
        notes.append(SLOWER_SENSOR)
    if summary["metric"] and summary["best"] is not None:
        notes.append(
            "Only your values were tried. Run sensor-sim compare on best.yaml to see whether a cheap rival "
            "beats it."
        )
    return notes + point_notes(points[points["error"].isna()])
