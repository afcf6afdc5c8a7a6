"""Two results side by side, with each change in power split into count and unit cost."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from sensor_sim.errors import InputError
from sensor_sim.report.diff_page import diff_findings, diff_lead
from sensor_sim.results.itemized import split_changes
from sensor_sim.results.result import Result
from sensor_sim.results.stored import Stored
from sensor_sim.results.summary import RunSummary
from sensor_sim.scenario.parameters import parameter_table
from sensor_sim.studies.tables import Study, table_of

_FIGURES = (
    *("sensor_power_w", "frontend_power_w", "system_power_w", "battery_life_s", "sensed_fraction"),
    *("adc_conversions", "link_bytes_per_s", "frames", "duration_s", "dropped_frames", "late_plans"),
)


@dataclass(frozen=True)
class Side:
    """What a diff needs of one run."""

    name: str
    totals: RunSummary
    summary: dict[str, Any]
    """The same, as it was written."""
    ledger: pd.DataFrame
    parameters: pd.DataFrame

    @staticmethod
    def of(result: Result, name: str) -> Side:
        return Side(name, result.totals, result.summary, result.ledger, parameter_table(result.scenario))

    @staticmethod
    def stored(folder: Path) -> Side:
        files = Stored(folder)
        summary = files.summary()
        totals = files.run(summary)
        tables = files.table("ledger"), files.table("parameters")
        return Side(folder.resolve().name, totals, summary, *tables)

    @property
    def figures(self) -> dict[str, float | None]:
        figures = {name: self.summary[name] for name in _FIGURES}
        for time in ("latency", "response"):  # a stored result may lack the second
            figures |= {f"{time}_{name}_s": one for name, one in self.summary.get(f"{time}_s", {}).items()}
        return figures | self.summary["metrics"]


@dataclass(frozen=True, repr=False)
class Diff(Study):
    items: pd.DataFrame
    """One row for each thing that costs energy, the largest change of power first."""
    figures: pd.DataFrame
    settings: pd.DataFrame
    """Those that differ."""


def _items(a: Side, b: Side) -> pd.DataFrame:
    def tagged(side: Side, tag: str) -> pd.DataFrame:
        names = {"scope": f"scope_{tag}", "count": f"count_{tag}"}
        names |= {"unit_cost_j": f"unit_cost_{tag}_j", "energy_j": f"energy_{tag}_j"}
        watts = side.ledger["energy_j"] / side.summary["duration_s"]
        return side.ledger.rename(columns=names).assign(**{f"power_{tag}_w": watts})

    items = tagged(a, "a").merge(tagged(b, "b"), "outer", ["block", "item", "kind", "unit"])
    items = items.fillna(dict.fromkeys(items.select_dtypes("number"), 0.0))
    return split_changes(items, a.summary["duration_s"], b.summary["duration_s"])


def _figures(a: Side, b: Side) -> pd.DataFrame:
    rows = []
    for name in a.figures | b.figures:
        ours, theirs = a.figures.get(name), b.figures.get(name)
        row = {"figure": name, "a": ours, "b": theirs}
        if ours is not None and theirs is not None:
            row |= {"change": theirs - ours, "ratio": theirs / ours if ours else None}
        if ours is not None or theirs is not None:
            rows.append(row)
    return table_of(rows, ["figure", "a", "b", "change", "ratio"])


def _settings(a: Side, b: Side) -> pd.DataFrame:
    left, right = (side.parameters[["key", "unit", "value"]] for side in (a, b))
    both = left.rename(columns={"value": "a"}).merge(right.rename(columns={"value": "b"}), "outer")
    return both.loc[both["a"] != both["b"], ["key", "a", "b", "unit"]].reset_index(drop=True)


def _notes(a: Side, b: Side, items: pd.DataFrame) -> list[str]:
    notes = [
        f"{side.name} uses an oracle, which is told the labels."
        for side in (a, b)
        if side.summary["policy"]["oracle"]
    ]
    if not math.isclose(a.summary["duration_s"], b.summary["duration_s"]):
        notes.append("The runs differ in length, so the first frame weighs more in the shorter one.")
    if a.summary["source"]["name"] != b.summary["source"]["name"]:
        notes.append("The runs differ in their footage.")
    if (items["scope_a"] != items["scope_b"]).any():
        notes.append("The policy counts as sensor power in one run and as the host's in the other.")
    return notes


def diff_sides(a: Side, b: Side) -> Diff:
    try:
        items, figures, settings = _items(a, b), _figures(a, b), _settings(a, b)
    except KeyError as missing:
        raise InputError(
            f"{a.name} or {b.name} is not the whole result of a run: it lacks {missing}."
        ) from None
    summary = {
        "kind": "diff",
        "names": [a.name, b.name],
        "a": a.summary,
        "b": b.summary,
        "findings": [diff_lead(a.totals, b.totals), *diff_findings(items)],
        "notes": _notes(a, b, items),
    }
    return Diff(summary, items, figures, settings)
