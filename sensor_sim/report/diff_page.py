"""The page of two results side by side."""

from dataclasses import replace

import pandas as pd

from sensor_sim.report import answer, points, run_charts
from sensor_sim.report.blocks import Block, Bullets, Cell, Lead, Note, Page, Row, Section, Table, Tone
from sensor_sim.report.charts import Axis, BarChart, Bars
from sensor_sim.report.points import Column, Record
from sensor_sim.results.cautions import own_cautions
from sensor_sim.results.itemized import split_changes
from sensor_sim.results.stored import Stored, Summary
from sensor_sim.results.summary import RunTotals
from sensor_sim.wording import MISSING, TIMES, amount, change, percent, quantity, typed_setting

_MAX_BARS = 10
_MAX_FINDINGS = 5


def diff_page(stored: Stored, summary: Summary) -> Page:
    a, b = stored.run(summary["a"]), stored.run(summary["b"])
    items, settings = stored.csv("items"), stored.csv("settings", text_columns=("a", "b"))
    items = split_changes(items, a.duration_s, b.duration_s)
    items["name"] = items["block"] + "." + items["item"]
    rows = [(title, before, after, moved) for title, after, before, moved in answer.figures(b, a).values()]
    opening: list[Block] = [
        Lead(diff_lead(a, b)),
        Bullets(diff_findings(items)),
        Table(["", "A", "B", "Change"], rows),
        *_notes(a, b),
        *points.remarks(summary),
    ]
    charts: list[Block] = [*_causes(items), Row(run_charts.power_by_block({"B": b, "A": a}))]
    used = items[(items["power_a_w"] != 0) | (items["power_b_w"] != 0)]
    sections = [
        Section("Settings", [_settings(settings) if len(settings) else "The two scenarios are the same."]),
        Section("Power", [*charts, _items(used)]),
    ]
    facts = [f"{side}: {name}" for side, name in zip("AB", summary["names"], strict=True)]
    return Page("What changed from A to B", facts, opening, sections)


def diff_lead(a: RunTotals, b: RunTotals) -> str:
    """What becomes of system power, the score, the response and sensor power."""
    figures, sentences = answer.figures(b, a), []
    for key in ("system", "metrics", "response", "sensor"):
        if key not in figures:
            continue
        title, after, before, moved = figures[key]
        if MISSING in (before, after):
            known_one = f"{after} in B" if before == MISSING else f"{before} in A"
            sentences.append(f"{title} is {known_one}; the other run has no such figure.")
        elif before == after:
            sentences.append(f"{title} is {'' if moved.text == 'same' else 'about '}{after} in both.")
        else:
            sentences.append(f"{title} goes from {before} to {after}.")
    return " ".join(sentences)


def diff_findings(items: pd.DataFrame) -> list[str]:
    """The largest changes, in watts, so that runs of any length compare."""
    changed = items[items["change_w"].abs() > 1e-9 * items["power_a_w"]]
    return [_finding(item) for item in changed.head(_MAX_FINDINGS).to_dict("records")] or [
        "No power changes."
    ]


def _finding(item: Record) -> str:
    name, verb = f"{item['block']}.{item['item']}", "rises" if item["change_w"] > 0 else "falls"
    opening = f"{name} {verb} by {quantity(abs(item['change_w']), 'W')}"
    use = f"from {_use(item, 'a')} to {_use(item, 'b')}"
    cost = f"from {_unit_cost(item, 'a')} to {_unit_cost(item, 'b')}"
    if change(item["unit_cost_b_j"], item["unit_cost_a_j"]) == 0:
        return f"{opening}, as its count goes {use}."
    if change(item["count_b_per_s"], item["count_a_per_s"]) == 0:
        return f"{opening}, as its unit cost goes {cost}."
    by_count, by_cost = (
        quantity(item[f"from_{cause}_w"], "W", signed=True) for cause in ("count", "unit_cost")
    )
    return f"{opening}: {by_count} as its count goes {use}, and {by_cost} as its unit cost goes {cost}."


def _is_time(item: Record) -> bool:
    """Whether it counts seconds, or something held for seconds, as `pixel s` does."""
    return item["unit"] == "s" or item["unit"].endswith(" s")


def _use(item: Record, side: str) -> str:
    per_s = item[f"count_{side}_per_s"]
    if item["unit"] == "s":
        return f"{percent(per_s)} of the time"
    things = f"{amount(per_s)} {item['unit'].removesuffix(' s')}s"
    return things if _is_time(item) else f"{things}/s"


def _unit_cost(item: Record, side: str) -> str:
    return quantity(item[f"unit_cost_{side}_j"], "W" if _is_time(item) else "J")


def _notes(a: RunTotals, b: RunTotals) -> list[Note]:
    sides: dict[Note, list[str]] = {}
    for side, run in (("A", a), ("B", b)):
        for caution in own_cautions(run):
            sides.setdefault(Note(*caution), []).append(side)
    return [replace(note, title=f"{' and '.join(names)}: {note.title}") for note, names in sides.items()]


def _settings(settings: pd.DataFrame) -> Table:
    columns: list[Column] = [
        ("Key", lambda row: row["key"]),
        ("A", lambda row: typed_setting(row["a"], row["unit"])),
        ("B", lambda row: typed_setting(row["b"], row["unit"])),
    ]
    return points.table(settings, columns, (0, 1, 2), "settings.csv", "Only the settings that differ.")


def _causes(items: pd.DataFrame) -> list[BarChart]:
    top = items[(items["from_count_w"] != 0) | (items["from_unit_cost_w"] != 0)].head(_MAX_BARS)
    causes = {"From the count": top["from_count_w"], "From the unit cost": top["from_unit_cost_w"]}
    bars = [Bars(name, list(top["name"]), watts.to_numpy()) for name, watts in causes.items() if watts.any()]
    if not bars:
        return []
    how = "An item's two bars add up to its change" if len(bars) > 1 else f"All come {bars[0].name.lower()}"
    caption = f"The largest changes. {how}."
    return [BarChart("causes", "Why the power changed", caption, Axis("Power of B minus A", "W"), bars)]


def _items(items: pd.DataFrame) -> Table:
    def product(row: Record, side: str) -> str:
        return f"{_use(row, side)} {TIMES} {_unit_cost(row, side)} = {quantity(row[f'power_{side}_w'], 'W')}"

    def moved(watts: float) -> Cell:
        tone: Tone = "plain" if not watts else "good" if watts < 0 else "bad"
        return Cell(quantity(watts, "W", signed=True), tone)

    columns: list[Column] = [
        ("Item", lambda row: row["name"]),
        ("A", lambda row: product(row, "a")),
        ("B", lambda row: product(row, "b")),
        ("Change", lambda row: moved(row["change_w"])),
        ("From the count", lambda row: moved(row["from_count_w"])),
        ("From the unit cost", lambda row: moved(row["from_unit_cost_w"])),
    ]
    caption = "Power is the count times the unit cost. A count of things that stay on is a mean over time."
    return points.table(items, columns, (0,), "items.csv", caption)
