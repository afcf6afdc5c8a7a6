"""The page of a search."""

from functools import partial

import pandas as pd

from sensor_sim.report import points, terms
from sensor_sim.report.blocks import Block, Cell, Folded, Page, Section, Table
from sensor_sim.report.charts import GREY, INK, PALETTE, Axis, Plot
from sensor_sim.report.findings import why_not
from sensor_sim.report.optimize_findings import (
    confirmation_footage,
    design_name,
    limit_text,
    title,
    value_text,
)
from sensor_sim.report.parameters import parameter_section
from sensor_sim.report.points import Column, Record
from sensor_sim.results.stored import Stored, Summary
from sensor_sim.wording import capitalized, count, percent, typed_setting

_MOST_PLOTTED = 2000


def optimize_page(stored: Stored, summary: Summary) -> Page:
    every = stored.csv("points", ["misses", "objections"]).fillna({"misses": "", "objections": ""})
    every["name"] = [design_name(summary, row) for row in every.to_dict("records")]
    goal, ran = summary["goal"], every[every["error"].isna()]
    ranked = ran.sort_values(["best", "meets", goal["column"]], ascending=[False, False, goal["minimize"]])
    sections = [Section("Requirements", [_requirements(summary, every)])]
    if ran["score"].notna().any():
        front = ran[ran["pareto"]].sort_values(summary["front_cost"])
        listed = Folded("The designs on the front", [_listed(summary, front, "front.csv")])
        sections.append(Section("Pareto front", [_front(summary, ranked, front), listed]))
    if summary["best"] is not None:
        sections.append(Section("Across the prices' ranges", [_winners(summary, every)]))
    sections += [
        Section("Designs", [_listed(summary, ranked, "points.csv")]),
        parameter_section(stored.table("parameters"), "Each design overrides the varied keys."),
    ]
    aim = f"{'least' if goal['minimize'] else 'most'} {title(summary, goal['column'])}"
    facts = [f"{len(every):,} of {count(summary['designs'], 'design')}"]
    facts += points.facts(summary) if summary["source"] else []
    return Page(f"Search: {aim}", facts, points.opening(summary, every), sections)


def _heading(summary: Summary, column: str) -> str:
    text = title(summary, column)
    is_key = "_" in text or "." in text
    return text if is_key else capitalized(text)


def _requirements(summary: Summary, every: pd.DataFrame) -> Table:
    found = summary["best"] is not None
    point = every.loc[summary["best" if found else "nearest"]]
    runs = [(point, point["misses"].split())]
    header, caption = ["", "Required", "Best design" if found else "Nearest design"], f"{point['name']}."
    if found:
        again = summary["confirmation"]["runs"][0]
        runs.append((again["figures"], again["misses"]))
        header += ["Confirmation", "Binds"]
        caption += f" The confirmation ran on {confirmation_footage(summary)}."
    goal = summary["goal"]
    asked = [(goal["column"], "least" if goal["minimize"] else "most", "")]
    asked += [
        (one["column"], limit_text(summary, one), "yes" if one.get("binds") else "no")
        for one in summary["requirements"]
    ]
    rows = []
    for column, wanted, binds in asked:
        cells = [
            Cell(value_text(summary, column, run.get(column)), "bad" if column in missed else "plain")
            for run, missed in runs
        ]
        row = [_heading(summary, column), wanted, *cells]
        rows.append([*row, binds] if found else row)
    return Table(header, rows, (0, 1), caption)


def _front(summary: Summary, ranked: pd.DataFrame, front: pd.DataFrame) -> Plot:
    cost, scored = summary["front_cost"], ranked.dropna(subset="score").head(_MOST_PLOTTED)
    # Intervals on every design would hide the front.
    plain = scored.assign(score_low=float("nan"), score_high=float("nan"))
    series = [
        points.series(
            "misses, or cannot be recommended", plain[~plain["meets"]], cost, "score", "points", GREY
        ),
        points.series("meets the requirements", plain[plain["meets"]], cost, "score", "points", PALETTE[2]),
        points.series("Pareto front", front, cost, "score", "line", PALETTE[0]),
        points.series("best", scored[scored["best"]], cost, "score", "star", INK),
    ]
    log = bool(0 < points.LOG_SPAN * scored[cost].min() <= scored[cost].max())
    x, y = Axis(_heading(summary, cost), summary["column_units"][cost], log), Axis(_heading(summary, "score"))
    caption = f"No design that was scored beats one on the front in both. {points.INTERVALS}"
    drawn = [one for one in series if len(one.x)]
    return Plot("front", f"{y.title} against {title(summary, cost)}", caption, x, y, drawn)


def _winners(summary: Summary, every: pd.DataFrame) -> Block:
    prices = summary["prices"]
    rows = [
        [
            "None meets the requirements" if one["point"] is None else every["name"][one["point"]],
            percent(one["share"]),
        ]
        for one in prices["winners"]
    ]
    caption = (
        f"The winner among {count(prices['contenders'], 'leading design')}, in {prices['draws']} draws. "
        "Each price is drawn on its own, evenly in ratio across its range."
    )
    return Table(["Winner", "Share of draws"], rows, caption=caption)


def _verdict(summary: Summary, row: Record) -> Cell:
    if row["meets"]:
        return Cell("best" if row["best"] else "meets", "good")
    if row["misses"]:
        return Cell("misses " + ", ".join(title(summary, column) for column in row["misses"].split()))
    return Cell(why_not(row["objections"]), "warning")


def _listed(summary: Summary, rows: pd.DataFrame, file: str) -> Table:
    def setting(key: str, row: Record) -> str:
        return typed_setting(row[key], summary["units"][key])

    def figure(column: str, row: Record) -> str:
        return value_text(summary, column, row.get(column))

    columns: list[Column] = [("Verdict", partial(_verdict, summary))]
    columns += [(key, partial(setting, key)) for key in summary["units"]]
    text_columns = range(len(columns))
    if summary["metric"]:
        columns.append((terms.metric_title(summary["metric"]), points.with_interval("score")))
    others = [
        one for one in summary["column_units"] if one not in ("score", summary["metric"], *summary["units"])
    ]
    columns += [(_heading(summary, column), partial(figure, column)) for column in others]
    return points.table(rows, columns, text_columns, file)
