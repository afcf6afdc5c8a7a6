"""What the pages of a sweep and of a comparison share: tables and plots of many runs."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from sensor_sim.report import terms
from sensor_sim.report.blocks import Block, Bullets, Cell, Folded, Lead, Note, Table
from sensor_sim.report.charts import INK, Axis, Series, Style
from sensor_sim.results.stored import Stored, Summary
from sensor_sim.results.verdicts import objected
from sensor_sim.wording import MISSING, count, duration, known, percent, quantity, score

Record = dict[Any, Any]
Column = tuple[str, Callable[[Record], Any]]
"""A title, and how to fill a cell."""

MAX_ROWS = 300
LOG_SPAN = 30
"""Values that span this ratio get a logarithmic axis."""
_OBJECTIONS = {
    "oracle": "oracle",
    "drops-frames": "drops frames",
    "runs-free": "runs free",
    "beyond-footage": "beyond the footage",
    "floor": "near the floor",
}
INTERVALS = "Bars are 95% intervals, where there is enough data."
COSTS = {
    "conversions": ("sensed_fraction", Axis("Conversions, share of full readout", "%", from_zero=True)),
    "bandwidth": ("link_bytes_per_s", Axis("Bandwidth", "B/s", from_zero=True)),
    **{
        scope: (f"{scope}_power_w", Axis(title, "W", from_zero=True)) for scope, title in terms.SCOPES.items()
    },
}
"""By name: the column of `points.csv`, and its axis."""


def read(stored: Stored) -> pd.DataFrame:
    """`points.csv`, with the verdicts that older results lack left empty."""
    points = stored.csv("points", ["objections", "schedule"]).copy()  # in one block, as columns are added
    points = points.assign(**{name: None for name in ("objections", "recommended") if name not in points})
    return points.assign(
        objections=points["objections"].fillna(""), recommended=points["recommended"].eq(True)
    )


def fitted(axis: Axis, values: pd.Series) -> Axis:
    log = bool(values.min() > 0 and values.max() >= LOG_SPAN * values.min())
    return replace(axis, log=log, from_zero=axis.unit != "W" and not log)


def marks(points: pd.DataFrame, x: str, y: str, front: str | None = None) -> list[Series]:
    """What the rules say of the points, to draw over them. `front` is the column of a Pareto front."""
    faulty = (
        objected(points, "drops-frames") | objected(points, "runs-free") | objected(points, "beyond-footage")
    )
    chosen: list[tuple[str, Style, pd.Series]] = [("Cannot be recommended", "crosses", faulty)]
    if front in points:
        chosen.append(("Pareto front", "rings", points[front].eq(True)))
    return [
        Series(name, points.loc[rows, x].to_numpy(), points.loc[rows, y].to_numpy(), style=style, colour=INK)
        for name, style, rows in [*chosen, ("Recommended", "star", points["recommended"])]
        if rows.any()
    ]


def verdict_cell(row: Record) -> Cell:
    return Cell("recommended", "good") if row["recommended"] else objection_cell(row)


def objection_cell(row: Record) -> Cell:
    names = [] if row.get("role") == "floor" else row["objections"].split()  # its name says it all
    return Cell(", ".join(_OBJECTIONS[name] for name in names), "warning")


def opening(summary: Summary, points: pd.DataFrame) -> list[Block]:
    """The findings, and all that qualifies them."""
    findings, failed = summary["findings"], points[points["error"].notna()]
    blocks: list[Block] = [*map(Lead, findings[:1]), Bullets(findings[1:])]
    if len(failed):
        title = f"{len(failed):,} of {count(len(points), 'point')} failed."
        columns: list[Column] = [("Point", lambda row: row["name"]), ("Error", lambda row: row["error"])]
        blocks.append(Note(title, "The figures leave them out.", "bad"))
        blocks.append(Folded("Why they failed", [table(failed, columns, (0, 1), "points.csv")]))
    blocks += remarks(summary)
    if points["metric"].eq("agreement").any():
        blocks.append(terms.AGREEMENT)
    return [*blocks, terms.PROJECTION] if summary["projection"] else blocks


def remarks(summary: Summary) -> list[Block]:
    lines = "".join(f"\n• {note}" for note in summary["notes"])
    return [Note("Before you quote this.", lines)] if lines else []


def series(
    name: str, points: pd.DataFrame, x: str, y: str, style: Style, colour: str | None = None
) -> Series:
    """Two columns against each other. Scores come with their intervals."""
    low, high = (points[f"score_{end}"].to_numpy() if y == "score" else None for end in ("low", "high"))
    return Series(
        name, points[x].to_numpy(), points[y].to_numpy(), low, high, style, colour, list(points["name"])
    )


def facts(summary: Summary) -> list[str]:
    return [*terms.source_facts(summary["source"]), summary["consumer"]["description"]]


def table(
    rows: pd.DataFrame, columns: Sequence[Column], text_columns: Sequence[int], file: str, caption: str = ""
) -> Table:
    if len(rows) > MAX_ROWS:
        caption += f" These are the first {MAX_ROWS} rows of {len(rows):,}: {file} has them all."
    cells = [[cell(row) for _, cell in columns] for row in rows.head(MAX_ROWS).to_dict("records")]
    return Table([title for title, _ in columns], cells, text_columns, caption)


def with_interval(column: str, *, signed: bool = False) -> Callable[[Record], str]:
    return lambda row: score(row[column], row[f"{column}_low"], row[f"{column}_high"], signed=signed)


def score_columns(title: str) -> list[Column]:
    return [
        (title, with_interval("score")),
        ("Minus full readout", with_interval("difference", signed=True)),
    ]


def in_unit(column: str, unit: str) -> Callable[[Record], str]:
    return lambda row: quantity(row.get(column), unit)


def _trouble(column: str) -> Callable[[Record], Cell]:
    return lambda row: Cell(f"{row[column]:,.6g}", "bad" if row[column] else "plain")


def cost_columns(points: pd.DataFrame) -> list[Column]:
    """Those that these points have figures for. The most telling come first."""
    columns: dict[str, Column] = {
        **{f"{s}_power_w": (terms.SCOPES[s], in_unit(f"{s}_power_w", "W")) for s in reversed(terms.SCOPES)},
        "steady_system_power_w": ("Steady system power", in_unit("steady_system_power_w", "W")),
        "battery_life_s": ("Battery life", lambda row: duration(row["battery_life_s"])),
        "sensed_fraction": ("Converted", lambda row: percent(row["sensed_fraction"])),
        "link_bytes_per_s": ("Bandwidth", in_unit("link_bytes_per_s", "B/s")),
        "response_p50_s": ("Median response", in_unit("response_p50_s", "s")),
        "latency_p50_s": ("Median latency", in_unit("latency_p50_s", "s")),
        "consumer_runs": ("Network runs", lambda row: f"{row['consumer_runs']:,.6g}"),
        "dropped_frames": ("Dropped", _trouble("dropped_frames")),
        "late_plans": ("Late", _trouble("late_plans")),
    }
    return [column for name, column in columns.items() if name in points and points[name].notna().any()]


def savings(summary: Summary, points: pd.DataFrame, naming: Sequence[Column]) -> Folded:
    """Each point's power and saving, with their ranges."""

    def power(scope: str, row: Record) -> str:
        return " to ".join(quantity(row[f"{scope}_power_{end}_w"], "W") for end in ("low", "high"))

    def saving(scope: str, row: Record) -> Cell:
        value, low, high = (row[f"{scope}_saving{end}"] for end in ("", "_low", "_high"))
        text = f"{percent(value)} ({percent(low)} to {percent(high)})"
        return Cell(text, "bad" if value < 0 else "plain") if known(value) else Cell(MISSING)

    columns = [*naming]
    for scope, title in terms.SCOPES.items():
        columns += [(title, partial(power, scope)), ("Saving", partial(saving, scope))]
    rows = table(points, columns, range(len(naming)), "points.csv", summary["range_method"])
    return Folded("Savings over full readout, and the ranges of power", [rows])
