"""The page of a sweep."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import cycle

import numpy as np
import pandas as pd

from sensor_sim.energy.ledger import ITEMS
from sensor_sim.energy.prices import BEYOND_FRONT_END, block_of
from sensor_sim.report import points, terms
from sensor_sim.report.blocks import Block, Folded, Page, Row, Section
from sensor_sim.report.charts import GREY, PALETTE, SHAPES, Axis, BarChart, Bars, Plot, Series, Style
from sensor_sim.report.parameters import parameter_section, span
from sensor_sim.report.points import Column, Record
from sensor_sim.results.stored import Stored, Summary
from sensor_sim.scenario.schema import price_keys
from sensor_sim.wording import count, known, score, typed_setting

_MAX_STACKS = 24
_MAX_RANKED = 10
_MAX_DRAWN = 600
_MAX_WITH_BARS = 24


def sweep_page(stored: Stored, summary: Summary) -> Page:
    every, units = points.read(stored), summary["units"]
    ran = every[every["error"].isna()]
    good = _thinned(ran)
    named = every.loc[good.index.union(every.index.difference(ran.index)[: points.MAX_ROWS])]
    texts = pd.DataFrame({key: named[key].map(partial(typed_setting, unit=units[key])) for key in units})
    every["mark"] = np.where(every["oracle"].eq(True), " (oracle)", "")
    every["name"] = _names(texts) + every["mark"]
    good = every.loc[good.index]
    # A sweep over consumers or sources can score its points in different ways.
    metrics = list(good["metric"].dropna().unique())
    score_title = " or ".join(map(terms.metric_title, metrics))

    naming: list[Column] = [(key, partial(_cell, key=key, unit=units[key])) for key in units]
    verdict: list[Column] = [("Verdict", points.verdict_cell)]
    if good["mark"].any() and not good["objections"].any():
        verdict = [("", lambda row: row["mark"])]
    scores = points.score_columns(score_title) if metrics else []
    if len(metrics) > 1:
        scores.append(("Metric", lambda row: row["metric"] if known(row["score"]) else ""))
    rows = every.loc[ran.index]
    if len(rows) > points.MAX_ROWS:
        rows = rows.sort_values("recommended", ascending=False, kind="stable")
    columns = [*naming, *verdict, *scores, *points.cost_columns(good)]
    listed = points.table(rows, columns, range(len(naming) + 1), "points.csv")
    plots = _plots(
        _Curves.of(good, texts.loc[good.index], units), score_title, summary.get("ranked_by", "system")
    )
    sample = (
        f"The plots draw {len(good):,} of the {len(ran):,} points: a random sample, with the Pareto front."
    )
    sections = [
        Section("Curves", [*([sample] if len(good) < len(ran) else []), *plots[:1], Row(plots[1:])]),
        Section("What matters most", _ranking(stored.csv("sensitivity", ["unit"]).fillna({"unit": ""}))),
        Section("Points", [listed, points.savings(summary, rows, naming)]),
        parameter_section(stored.table("parameters"), "Each point overrides the varied keys."),
    ]
    if len(good) <= _MAX_STACKS:
        sections.insert(1, Section("Power by block", [Row(_stacks(good))]))
    facts = [count(len(every), "point"), *points.facts(summary)]
    return Page(f"Sweep of {', '.join(units)}", facts, points.opening(summary, every), sections)


def _thinned(ran: pd.DataFrame) -> pd.DataFrame:
    """Few enough points to draw: the recommended one first, then the Pareto front, then others at random."""
    order = ran.sample(frac=1, random_state=0)
    order = order.sort_values(
        [c for c in ("recommended", "pareto") if c in ran], ascending=False, kind="stable"
    )
    return order.head(_MAX_DRAWN).sort_index()


def _cell(row: Record, key: str, unit: str) -> str:
    return typed_setting(row[key], unit)


def _names(texts: pd.DataFrame) -> pd.Series:
    """Such as `bits 8, type sar`."""
    ends = [key.removesuffix(".name").rpartition(".")[2] for key in texts]
    short = ends if len(set(ends)) == len(ends) else list(texts)
    names = [", ".join(map(" ".join, zip(short, row, strict=True))) for row in texts.to_numpy()]
    return pd.Series(names, texts.index, dtype=object)


@dataclass(frozen=True)
class _Curves:
    """The points against the numeric key with the most values. A second key is colour, a third is shape."""

    x: Axis
    x_names: list[str]
    rows: pd.DataFrame
    """With the columns `x`, `curve`, `colour` and `shape`."""
    joined: bool
    legend: list[Series]
    """With both colours and shapes, an entry for each of them stands in for one for each curve."""

    @staticmethod
    def of(good: pd.DataFrame, texts: pd.DataFrame, units: dict[str, str]) -> _Curves:
        numeric = {key: good[key].dtype.kind in "if" and bool(good[key].notna().all()) for key in units}
        counts = texts.nunique()
        key = max(units, key=lambda key: (counts[key] > 1, numeric[key], counts[key]))
        others = sorted(
            (k for k in units if k != key and counts[k] > 1),
            key=lambda k: (counts[k] > len(PALETTE), k in price_keys(), -counts[k]),
        )
        shown = texts[others[:2]].copy()
        if others and counts[others[0]] > len(PALETTE):
            shown = _banded(good[others[0]], units[others[0]]).to_frame() if numeric[others[0]] else shown[[]]
        elif others[1:] and counts[others[1]] > SHAPES:
            shown = shown[others[:1]]
        colour, shape = ([pd.factorize(shown[name])[0] for name in shown] + [0, 0])[:2]
        rows = good.assign(colour=colour, shape=shape, curve=_names(shown) + good["mark"])
        if numeric[key]:
            axis, x_names, x = (
                replace(points.fitted(Axis(key, units[key]), good[key]), from_zero=False),
                [],
                good[key],
            )
        else:
            places, names = pd.factorize(texts[key] + good["mark"] if key == "policy.name" else texts[key])
            curves = pd.factorize(rows["curve"])[0]
            axis, x_names = Axis(key), list(names)
            x = places + 0.6 * (curves - curves.max() / 2) / (curves.max() + 1)  # side by side
        rows = rows.assign(x=x)
        return _Curves(
            axis, x_names, rows, numeric[key] and not rows.duplicated(["curve", "x"]).any(), _legend(shown)
        )

    def series(self, x: str, y: str) -> list[Series]:
        style: Style = "both" if self.joined else "points"
        found = []
        for label, part in self.rows.groupby("curve", sort=False):
            colour, shape = part[["colour", "shape"]].iloc[0]
            one = points.series(str(label) or "points", part.sort_values("x"), x, y, style, PALETTE[colour])
            found.append(
                replace(
                    one, shape=int(shape), in_legend=not self.legend, bars=len(self.rows) <= _MAX_WITH_BARS
                )
            )
        return found + self.legend

    def plot(self, name: str, column: str, y: Axis, caption: str) -> Plot:
        series = [*self.series("x", column), *points.marks(self.rows, "x", column)]
        return Plot(name, y.title, caption, self.x, y, series, self.x_names)


def _legend(shown: pd.DataFrame) -> list[Series]:
    if shown.shape[1] < 2:
        return []
    colours, shapes = (_names(shown[[key]]).unique() for key in shown)
    return [
        *(Series(name, [None], [None], style="points", colour=PALETTE[n]) for n, name in enumerate(colours)),
        *(
            Series(name, [None], [None], style="points", colour=GREY, shape=n)
            for n, name in enumerate(shapes)
        ),
    ]


def _banded(values: pd.Series, unit: str) -> pd.Series:
    """Many numbers as a few ranges, such as `1 pJ to 4 pJ`."""
    bands = values.groupby(pd.cut(values.rank(method="dense"), SHAPES, labels=False))
    low, high = (bands.transform(end).map(partial(typed_setting, unit=unit)) for end in ("min", "max"))
    return low + " to " + high


def _plots(curves: _Curves, score_title: str, ranked_by: str) -> list[Block]:
    rows, plots = curves.rows, []
    if score_title:
        y, (column, x) = Axis(score_title), points.COSTS[ranked_by]
        caption = (
            points.INTERVALS if len(rows) <= _MAX_WITH_BARS else "A point's tooltip gives its 95% interval."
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
    return [*plots]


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
