"""The page of a sweep."""

from functools import partial
from itertools import cycle

import numpy as np
import pandas as pd

from sensor_sim.energy.ledger import ITEMS
from sensor_sim.energy.prices import BEYOND_FRONT_END, block_of
from sensor_sim.report import points, terms
from sensor_sim.report.blocks import Block, Folded, Page, Row, Section
from sensor_sim.report.charts import GREY, PALETTE, Axis, BarChart, Bars, Plot
from sensor_sim.report.parameters import parameter_section, span
from sensor_sim.report.points import Column, Record
from sensor_sim.report.sweep_curves import MAX_WITH_BARS, Curves, point_names
from sensor_sim.results.stored import Stored, Summary
from sensor_sim.wording import count, known, score, typed_setting

_MAX_STACKS = 24
_MAX_RANKED = 10
_MAX_DRAWN = 600


def sweep_page(stored: Stored, summary: Summary) -> Page:
    every, units = points.read(stored), summary["units"]
    failed = every["error"].notna()
    drawn = _thinned(every[~failed]).index
    # Naming a point is slow, so only those that a plot or the list of failures shows get a name.
    named = every.loc[drawn.union(every.index[failed][: points.MAX_ROWS])]
    texts = pd.DataFrame({key: named[key].map(partial(typed_setting, unit=units[key])) for key in units})
    every["mark"] = np.where(every["oracle"].eq(True), " (oracle)", "")
    every["name"] = point_names(texts) + every["mark"]
    ran, good = every[~failed], every.loc[drawn]
    # A sweep over consumers or sources can score its points in different ways.
    score_titles = [terms.metric_title(metric) for metric in good["metric"].dropna().unique()]

    curves = Curves.of(good, texts.loc[drawn], units)
    first, *others = _plots(curves, " or ".join(score_titles), summary.get("ranked_by", "system"))
    plots: list[Block] = [first, Row(others)]
    if len(good) < len(ran):
        sample = f"{len(good):,} of the {len(ran):,} points"
        plots.insert(0, f"The plots draw {sample}: a random sample, with the Pareto front.")
    sections = [
        Section("Curves", plots),
        Section("What matters most", _ranking(stored.csv("sensitivity", ["unit"]).fillna({"unit": ""}))),
        Section("Points", _point_tables(summary, ran, score_titles)),
        parameter_section(stored.table("parameters"), "Each point overrides the varied keys."),
    ]
    if len(good) <= _MAX_STACKS:
        sections.insert(1, Section("Power by block", [Row(_stacks(good))]))
    facts = [count(len(every), "point"), *points.facts(summary)]
    return Page(f"Sweep of {', '.join(units)}", facts, points.opening(summary, every), sections)


def _point_tables(summary: Summary, ran: pd.DataFrame, score_titles: list[str]) -> list[Block]:
    units = summary["units"]
    naming: list[Column] = [(key, partial(_cell, key=key, unit=units[key])) for key in units]
    verdict: Column = ("Verdict", points.verdict_cell)
    if ran["mark"].any() and not ran["objections"].any():  # the first release recorded no objections
        verdict = ("", lambda row: row["mark"])
    scores = points.score_columns(" or ".join(score_titles)) if score_titles else []
    if len(score_titles) > 1:
        scores.append(("Metric", lambda row: row["metric"] if known(row["score"]) else ""))
    if len(ran) > points.MAX_ROWS:
        ran = ran.sort_values("recommended", ascending=False, kind="stable")
    columns = [*naming, verdict, *scores, *points.cost_columns(ran)]
    listed = points.table(ran, columns, range(len(naming) + 1), "points.csv")
    return [listed, points.savings(summary, ran, naming)]


def _thinned(ran: pd.DataFrame) -> pd.DataFrame:
    """Few enough points to draw: the recommended one first, then the Pareto front, then others at random."""
    marks = [column for column in ("recommended", "pareto") if column in ran]
    order = ran.sample(frac=1, random_state=0).sort_values(marks, ascending=False, kind="stable")
    return order.head(_MAX_DRAWN).sort_index()


def _cell(row: Record, key: str, unit: str) -> str:
    return typed_setting(row[key], unit)


def _plots(curves: Curves, score_title: str, ranked_by: str) -> list[Plot]:
    rows, plots = curves.rows, []
    if score_title:
        y, (column, x) = Axis(score_title), points.COSTS[ranked_by]
        caption = (
            points.INTERVALS if len(rows) <= MAX_WITH_BARS else "A point's tooltip gives its 95% interval."
        )
        series = [*curves.series(column, "score"), *points.marks(rows, column, "score", "pareto")]
        title = f"{score_title} against {x.title.lower()}"
        plots.append(Plot("score-against-cost", title, caption, points.fitted(x, rows[column]), y, series))
        plots.append(curves.plot("score", "score", y, caption))
    for scope, contents in reversed(terms.SCOPE_CONTENTS.items()):
        plots.append(curves.plot(f"{scope}-power", *points.COSTS[scope], f"{contents}."))
    plots.append(
        curves.plot("bandwidth", *points.COSTS["bandwidth"], "All bytes to the host, overhead included.")
    )
    for name, caption in (
        ("response", "From a moment in the scene to the first answer that can reflect it."),
        ("latency", "From the start of a frame to its answer."),
    ):
        if f"{name}_p50_s" in rows:
            plots.append(
                curves.plot(name, f"{name}_p50_s", Axis(f"Median {name}", "s", from_zero=True), caption)
            )
    return plots


def _stacks(good: pd.DataFrame) -> list[Block]:
    def chart(name: str, title: str, caption: str, parts_w: dict[str, pd.Series]) -> BarChart:
        bars, starts = [], np.zeros(len(good))
        for (part, watts), colour in zip(parts_w.items(), cycle((*PALETTE, GREY))):
            bars.append(Bars(part, list(good["name"]), starts + watts.to_numpy(), starts, colour))
            starts = starts + watts.to_numpy()
        return BarChart(name, title, caption, Axis("Power", "W"), bars, grouped=False)

    blocks_w = {
        block: good[column] for block in map(block_of, ITEMS) if (column := f"{block}_power_w") in good
    }
    beyond_w = {block: blocks_w.pop(block) for block in BEYOND_FRONT_END if block in blocks_w}
    system_w = {"front end": good["frontend_power_w"]} | beyond_w
    return [
        chart("power-by-block", "System power by block", "The host includes its DRAM and flash.", system_w),
        chart("frontend-power-by-block", "Front-end power by block", "On a scale of its own.", blocks_w),
    ]


def _ranking(ranking: pd.DataFrame) -> list[Block]:
    charts: list[Block] = []
    for scope in ("sensor", "system"):
        top = ranking.nlargest(_MAX_RANKED, f"{scope}_swing_w").query(f"{scope}_swing_w > 0")
        bars = [
            Bars(name, list(part["key"]), part[f"{scope}_swing_w"].to_numpy(), colour=colour)
            for origin, name, colour in (
                ("varied", "Varied in this sweep", PALETTE[0]),
                ("range", "Over the preset's range", GREY),
            )
            if len(part := top[top["origin"] == origin])
        ]
        if bars:
            name, title = f"{scope}-sensitivity", f"What moves {terms.SCOPES[scope].lower()}"
            caption = "Highest less lowest power along one parameter, averaged over the rest of the grid."
            charts.append(BarChart(name, title, caption, Axis("Swing", "W"), bars, False, list(top["key"])))
    columns: list[Column] = [
        ("Key", lambda row: row["key"]),
        ("Extremes", lambda row: span(row["low"], row["high"], row["unit"])),
        *((title, points.in_unit(f"{scope}_swing_w", "W")) for scope, title in terms.SCOPES.items()),
        ("Score", lambda row: score(row["score_swing"])),
        ("Source", lambda row: row["source"]),
    ]
    swings = points.table(ranking, columns, (0, 1, 6), "sensitivity.csv")
    return [Row(charts), Folded("The swing of every parameter", [swings])]
