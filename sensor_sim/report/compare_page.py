"""The page of a comparison of policies."""

import re
from collections import Counter
from dataclasses import replace
from operator import itemgetter

import pandas as pd

from sensor_sim.report import points, terms
from sensor_sim.report.blocks import Block, Cell, Folded, Page, Row, Section, Tone
from sensor_sim.report.charts import GREY, INK, PALETTE, SHAPES, Axis, Plot, Series, Style
from sensor_sim.report.compare_findings import design_name
from sensor_sim.report.parameters import parameter_section
from sensor_sim.report.points import Column, Record
from sensor_sim.results.stored import Stored, Summary
from sensor_sim.results.verdicts import best_rivals
from sensor_sim.wording import count, percent, score

_OUTCOMES: dict[str, Tone] = {"better": "good", "worse": "bad"}


def compare_page(stored: Stored, summary: Summary) -> Page:
    every, metric = points.read(stored), summary["metric"]
    every["name"] = [design_name(row) for row in every.to_dict("records")]
    designs = every[every["error"].isna()]
    sections = [
        Section("Cost", [Row([_power_by_conversions(designs, scope) for scope in terms.SCOPES])]),
        Section("Designs", _designs(stored, summary, designs)),
        parameter_section(stored.table("parameters"), "Each design sets its own policy and fill."),
    ]
    if metric:
        ranked, *others = _trade_offs(designs, terms.metric_title(metric), summary.get("ranked_by", "system"))
        trade_offs = Section("Other trade-offs", [Row(others)])
        sections = [Section("Against the rivals", [ranked, *_pairs(stored, every)]), trade_offs, *sections]
    candidates = every.loc[every["role"] == "candidate", "label"].unique()
    title = f"Comparison of {', '.join(f'“{label}”' for label in candidates) or 'policies'}"
    facts = [*points.facts(summary), count(summary["frames"], "frame"), count(len(summary["seeds"]), "seed")]
    return Page(title, facts, points.opening(summary, every), sections)


def _budget(row: Record) -> str:
    """A sensor that is read whole has a size instead."""
    if row["policy"] == "full":
        return row["size"] if isinstance(row.get("size"), str) else ""
    return "" if row["role"] == "floor" else percent(row["budget"])


_NAMING: list[Column] = [("Design", itemgetter("label")), ("Budget or size", _budget)]


def _series(designs: pd.DataFrame, x: str, y: str) -> list[Series]:
    """One for each label. A policy has one colour in every plot, and its variants have a shape each."""
    found, families = [], {"full": INK, "oracle": GREY, "floor": GREY}
    shapes: Counter[str] = Counter()
    for label, part in designs.groupby("label", sort=False):
        family = re.split(r"[+, ]", str(label))[0]
        colour = families.setdefault(family, PALETTE[(len(families) - 3) % len(PALETTE)])
        style: Style = "points" if len(part) == 1 else "dashed" if family == "oracle" else "both"
        series = points.series(str(label), part.sort_values("sensed_fraction"), x, y, style, colour)
        found.append(replace(series, shape=shapes[family] % SHAPES))
        shapes[family] += 1
    return found


def _trade_offs(designs: pd.DataFrame, score_title: str, ranked_by: str) -> list[Block]:
    def plot(name: str, column: str, x: Axis, caption: str, front: str | None = None) -> Plot:
        series = [*_series(designs, column, "score"), *points.marks(designs, column, "score", front)]
        file, title = f"score-against-{name.replace(' ', '-')}", f"{score_title} against {name}"
        return Plot(file, title, caption, points.fitted(x, designs[column]), Axis(score_title), series)

    caption = f"The Pareto front is of the designs that can be recommended. {points.INTERVALS}"
    plots: list[Block] = [
        plot(terms.SCOPES.get(cost, cost).lower(), *points.COSTS[cost], caption, f"pareto_{cost}")
        for cost in dict.fromkeys([ranked_by, *points.COSTS])
    ]
    delay, caption = Axis("Energy-delay product", "J·s"), "A frame's system energy times median latency."
    return [*plots, plot("energy-delay product", "energy_delay_j_s", delay, caption)]


def _power_by_conversions(designs: pd.DataFrame, scope: str) -> Plot:
    (x, x_axis), (y, y_axis) = points.COSTS["conversions"], points.COSTS[scope]
    is_full = designs["role"] == "full"
    ends, full_w = [0, designs.loc[~is_full, x].max()], designs.loc[is_full, y].iloc[0]
    series = [
        Series("full", ends, [full_w] * 2, style="dashed", colour=INK),
        *_series(designs[~is_full], x, y),
    ]
    caption = f"{terms.SCOPE_CONTENTS[scope]}. Above full readout's line, a design costs more than it saves."
    title = f"{y_axis.title} against the conversions really made"
    return Plot(f"{scope}-power-against-conversions", title, caption, x_axis, y_axis, series)


def _outcome(pair: Record) -> Cell:
    if not pair["matched"]:
        return Cell(f"{pair['outcome']}, at unequal {pair.get('matched_in', 'conversions')}", "warning")
    return Cell(pair["outcome"], _OUTCOMES.get(pair["outcome"], "plain"))


def _pairs(stored: Stored, designs: pd.DataFrame) -> list[Block]:
    pairs = stored.csv("pairs")
    if pairs.empty:
        return ["No rival ran beside a candidate."]
    columns: list[Column] = [
        ("Design", itemgetter("label")),
        ("Budget", lambda row: percent(row["budget"])),
        ("Rival", itemgetter("rival")),
        ("Outcome", _outcome),
        ("Score minus rival's", points.with_interval("difference", signed=True)),
        ("Rival's conversions", lambda row: percent(row["conversions_ratio"])),
        ("Rival's system power", lambda row: percent(row.get("power_ratio"))),
    ]
    caption = "Paired differences with 95% intervals. A rival's costs are a share of the design's."
    every = points.table(pairs, columns, (0, 2, 3), "pairs.csv", caption)
    if "matched_in" not in pairs or not (best := list(best_rivals(designs, pairs))):
        return [every]
    caption = f"Each candidate's best fill against its best rival. {caption}"
    return [
        points.table(pd.DataFrame(best), columns, (0, 2, 3), "pairs.csv", caption),
        Folded("Every pair", [every]),
    ]


def _designs(stored: Stored, summary: Summary, designs: pd.DataFrame) -> list[Block]:
    delay: Column = ("Energy-delay", points.in_unit("energy_delay_j_s", "J·s"))
    costs = points.table(designs, [*_NAMING, *points.cost_columns(designs), delay], (0, 1), "points.csv")
    blocks: list[Block] = [costs, points.savings(summary, designs, _NAMING)]
    if not summary["metric"]:
        return blocks
    scores = points.score_columns(terms.metric_title(summary["metric"]))
    if len(clips := stored.csv("clips")):
        naming = designs.filter(["point", "policy", "role", "size"])
        clips = clips.drop(columns=naming.columns[1:], errors="ignore").merge(naming, on="point")
        by_clip = points.table(
            clips, [*_NAMING, ("Clip", itemgetter("clip")), *scores], (0, 1, 2), "clips.csv"
        )
        blocks.append(Folded("Scores by clip", [by_clip]))
    columns = [
        *_NAMING,
        ("Verdict", points.verdict_cell),
        *scores,
        ("Share of full readout's", points.with_interval("retained")),
    ]
    filled = designs.dropna(axis="columns", how="all")
    if "live_score" in filled:
        columns.append(("Live score", lambda row: score(row["live_score"])))
    if "first_detection_s" in filled:
        columns.append(("First detection", points.in_unit("first_detection_s", "s")))
    caption = "Means over seeds, with 95% intervals."
    return [points.table(designs, columns, (0, 1, 2), "points.csv", caption), *blocks]
