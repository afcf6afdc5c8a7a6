"""The page of `sensor-sim reproduce policies`."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from operator import itemgetter

import pandas as pd

from sensor_sim.report import points
from sensor_sim.report import policy_tables as tables
from sensor_sim.report.blocks import Block, Bullets, Folded, Lead, Note, Page, Row, Section, Table
from sensor_sim.report.charts import GREY, INK, Axis, Plot
from sensor_sim.report.points import Column, Record
from sensor_sim.report.policy_findings import conclusion, design_name, rival_power, share_of_rival
from sensor_sim.report.policy_tables import POOLED, SCORES_FILE
from sensor_sim.report.terms import metric_title
from sensor_sim.results.stored import Stored
from sensor_sim.wording import MISSING, count, known, percent, quantity, score

_METHOD = (
    "Scores are means over the seeds, with every frame scored. The 95% intervals rest on seeds and on "
    "images or blocks of frames, paired where two designs are compared; they say little about other footage. "
    "A share of conversions counts keyframes and previews. Power on a patch-addressed chip is a projection "
    "from the preset's prices."
)
_EQUAL_SCORE = (
    "A rival's power at the candidate's score is read off its curve: between two measured designs, the "
    "logarithm of power is taken as linear in the score. Full readout ends every rival's curve."
)
_MAIN_COSTS: dict[str, Column] = {
    "system_power_w": ("System power", points.in_unit("system_power_w", "W")),
    "power_share": ("Share of power", lambda row: percent(row["power_share"])),
    "macs_share": ("Share of MACs", lambda row: percent(row["macs_share"])),
    "first_detection_s": ("First detection", points.in_unit("first_detection_s", "s")),
}
_COLOURS = {"full": INK, "floor": GREY}


def policies_page(stored: Stored) -> Page:
    scores, pairs = tables.read_tables(stored)
    sections = [
        Section(str(title), _task_blocks(task, pairs[pairs["task"] == title]))
        for title, task in scores.groupby("task", sort=False)
    ]
    lead, *rest = conclusion(scores)
    opening = [Lead(lead), Bullets(rest), *_tuning_note(scores), _METHOD]
    return Page("The policies against their rivals", _changed_settings(stored), opening, sections)


def headline_section(stored: Stored) -> Section:
    """The first task, over all of its footage, for the page on the papers."""
    scores, _ = tables.read_tables(stored)
    task = scores[scores["task"] == scores["task"].iloc[0]]
    rows = task[task["footage"] == tables.footages(task)[0]]
    blocks = [Bullets(conclusion(task)), *_tuning_note(task), _METHOD, *_footage_blocks(rows)]
    return Section("Our own policies", blocks)


def _changed_settings(stored: Stored) -> list[str]:
    if not (stored.folder / "summary.json").is_file():  # the first release wrote none
        return []
    return stored.summary()["overrides"] or ["default settings"]


def _tuning_note(scores: pd.DataFrame) -> list[Block]:
    places = scores[scores["footage"] != POOLED]
    familiar = ", ".join(places.loc[places["new_place"].eq(False), "footage"].unique())
    new = ", ".join(places.loc[places["new_place"].eq(True), "footage"].unique())
    text = f"The frames of {familiar} continue the clips that the policies were tuned on. New to them: {new}."
    return [Note("Pooled figures are partly of known places.", text)] if familiar else []


def _task_blocks(task: pd.DataFrame, pairs: pd.DataFrame) -> list[Block]:
    blocks: list[Block] = []
    if "seeds" in task:  # the first release did not record them
        frames, seeds = int(task["frames"].max()), int(task["seeds"].max())
        blocks.append(f"{count(frames, 'frame')}, {count(seeds, 'seed')}.")
    blocks += _by_footage(task)
    for place, footage in enumerate(tables.footages(task)):
        own = _footage_blocks(task[task["footage"] == footage]) + _pairs(pairs[pairs["footage"] == footage])
        blocks += [Folded(footage, own)] if place else [f"{footage}:", *own]
    return blocks


def _by_footage(task: pd.DataFrame) -> list[Block]:
    """The featured design and full readout, pooled and by clip."""
    design, order = tables.featured(task), tables.footages(task)
    if design is None or len(order) == 1:
        return []
    rows = task[tables.rows_of(task, design) | (task["role"] == "full")]
    rows = pd.concat(rows[rows["footage"] == footage] for footage in order)
    return _score_tables(rows, ["footage", "design", "setting"])


def _footage_blocks(rows: pd.DataFrame) -> list[Block]:
    metrics = rows["metric"].unique()
    if tables.has_curves(rows):
        blocks: list[Block] = [Row([_plot(rows, metric, "system") for metric in metrics])]
        blocks += _at_equal_score(rows)
    else:
        blocks = [Row([_plot(rows, metrics[0], cost) for cost in ("conversions", "frontend")])]
    return blocks + _score_tables(rows, ["design", "setting"])


def _plot(rows: pd.DataFrame, metric: str, cost: str) -> Plot:
    column, x = points.COSTS[cost]
    scored, series = rows[rows["metric"] == metric].assign(name=rows["design"]), []
    for design, curve in scored.groupby("design", sort=False):
        colour = _COLOURS.get(curve["role"].iloc[0])
        line = points.series(str(design), curve.sort_values(column), column, "score", "both", colour)
        series.append(replace(line, bars=False))
    x, y = replace(x, log=tables.has_curves(rows), from_zero=False), Axis(metric_title(metric))
    words = re.findall(r"\w+", f"{rows['task'].iloc[0]} {rows['footage'].iloc[0]} {metric} against {cost}")
    return Plot("-".join(words).lower(), f"{y.title} against {x.title.lower()}", "", x, y, series)


def _at_equal_score(rows: pd.DataFrame) -> list[Block]:
    designs = tables.of_first_metric(rows).query("role == 'candidate'").dropna(subset="score")
    if designs.empty:
        return []
    cells = []
    for _, design in designs.iterrows():
        against = ["none reaches it", MISSING, MISSING]
        if cheapest := tables.cheapest_rival(rows, design):
            name, cost = cheapest
            against = [name, rival_power(cost), share_of_rival(design, cost)]
        ours = [design_name(design), score(design["score"]), quantity(design["system_power_w"], "W")]
        cells.append(ours + against)
    header = ["Candidate", metric_title(designs["metric"].iloc[0]), "System power"]
    header += ["Best rival", "Its power at that score", "Candidate's share of it"]
    return [Table(header, cells, (0, 3), _EQUAL_SCORE)]


def _score_tables(rows: pd.DataFrame, keys: Sequence[str]) -> list[Block]:
    """A row a design, with its metrics side by side; and, folded, their intervals and the other costs."""
    indexed = rows.set_index(["metric", *keys], drop=False).to_dict("index")

    def of(metric: str, cell: Callable[[Record], str]) -> Callable[[Record], str]:
        return lambda row: cell(indexed[(metric, *(row[key] for key in keys))])

    naming: list[Column] = [(key.capitalize(), itemgetter(key)) for key in keys]
    main, more = [*naming], [*naming]
    if any(rows.loc[rows["role"] != "floor", "objections"]):
        main.append(("Objection", points.objection_cell))
    text_columns = range(len(main))
    for metric in rows["metric"].unique():
        title = metric_title(metric)
        main += [(title, of(metric, lambda row: score(row["score"]))), (f"{title} kept", of(metric, _kept))]
        more.append((title, of(metric, points.with_interval("score"))))
    main += [column for name, column in _MAIN_COSTS.items() if name in rows and rows[name].notna().any()]
    designs = tables.of_first_metric(rows)
    caption = "What is kept has its 95% interval. It and the shares are relative to full readout."
    details = points.table(designs, more + points.cost_columns(designs), range(len(naming)), SCORES_FILE)
    return [
        points.table(designs, main, text_columns, SCORES_FILE, caption),
        Folded("Intervals and other costs", [details]),
    ]


def _kept(row: Record) -> str:
    kept, low, high = (row[f"retained{end}"] for end in ("", "_low", "_high"))
    return percent(kept) + (f" ({100 * low:.0f} to {100 * high:.0f})" if known(low) and low < high else "")


def _pairs(pairs: pd.DataFrame) -> list[Block]:
    def designs(row: Record) -> str:
        return f"{row['design']} ({row['setting']}) minus {row['rival']} ({row['rival_setting']})"

    if pairs.empty:
        return []
    columns: list[Column] = [
        ("Designs", designs),
        ("Metric", lambda row: metric_title(row["metric"])),
        ("Difference", points.with_interval("difference", signed=True)),
    ]
    return [Folded("Paired differences", [points.table(pairs, columns, (0, 1), "pairs.csv")])]
