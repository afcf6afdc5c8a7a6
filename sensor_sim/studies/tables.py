"""What the tables and folders of sweeps, comparisons and diffs share."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import NoneType
from typing import Any

import pandas as pd

from sensor_sim.energy.prices import SCOPES
from sensor_sim.report.notebook import Charted, as_html
from sensor_sim.results.summary import RESULT_FORMAT
from sensor_sim.scenario.load import scenario_yaml
from sensor_sim.scenario.parameters import parameter_table
from sensor_sim.spreadsheet import write_csv
from sensor_sim.tasks.intervals import Interval

Row = dict[str, Any]
_DTYPES_WITH_GAPS: dict[frozenset[type], str] = {
    frozenset({NoneType}): "float64",
    frozenset({int, NoneType}): "Int64",
    frozenset({bool, NoneType}): "boolean",
}


def summary_row(summary: Mapping[str, Any]) -> Row:
    """A run's summary as scalars."""
    row = {"oracle": summary["policy"]["oracle"], "beyond_footage": summary["source"]["beyond_footage"]}
    row |= {
        name: value
        for name, value in summary.items()
        if isinstance(value, int | float | None) and name not in ("format", "headline_metric")
    }
    for time in ("latency", "response"):
        row |= {f"{time}_{name}_s": seconds for name, seconds in summary[f"{time}_s"].items()}
    for scope in SCOPES:
        row[f"{scope}_power_low_w"], row[f"{scope}_power_high_w"] = summary["power_range_w"][scope]
        row[f"steady_{scope}_power_w"] = summary["steady_power_w"].get(scope)
        row[f"full_{scope}_power_w"] = summary["full_readout"][f"{scope}_power_w"]
        row[f"{scope}_saving"] = summary["saving"][scope]
        ends = summary["saving_range"][scope] or (None, None)
        row[f"{scope}_saving_low"], row[f"{scope}_saving_high"] = ends
    for block, joules in summary["energy_j"].items():
        row[f"{block}_power_w"] = sum(joules.values()) / summary["duration_s"]
    return row | summary["metrics"]


def interval_columns(name: str, interval: Interval) -> Row:
    return {name: interval.value, f"{name}_low": interval.low, f"{name}_high": interval.high}


def _column(cells: list[Any]) -> pd.Series:
    """Counts stay whole numbers, and truths stay truths, where some rows lack them."""
    return pd.Series(cells, dtype=_DTYPES_WITH_GAPS.get(frozenset(map(type, cells))))


def table_of(rows: Sequence[Row], first: Sequence[str]) -> pd.DataFrame:
    """The columns `first` lead, and are there even if no row has them."""
    names = dict.fromkeys([*first, *(name for row in rows for name in row)])
    return pd.DataFrame({name: _column([row.get(name) for row in rows]) for name in names})


@dataclass(frozen=True, repr=False)
class Study(Charted):
    """Each table of a subclass is written as a CSV file of its name."""

    summary: dict[str, Any]

    def _repr_html_(self) -> str:
        table = next(part for part in vars(self).values() if isinstance(part, pd.DataFrame))
        return as_html(self.summary["findings"], table, self.summary["notes"])

    def write(self, folder: Path) -> None:
        for name, part in vars(self).items():
            if isinstance(part, pd.DataFrame):
                write_csv(part, folder / f"{name}.csv")
            elif name == "scenario":
                (folder / "scenario.yaml").write_text(scenario_yaml(part), "utf-8")
                parameter_table(part).to_parquet(folder / "parameters.parquet", index=False)
        text = json.dumps({"format": RESULT_FORMAT, **self.summary}, indent=2, allow_nan=False)
        (folder / "summary.json").write_text(text + "\n")
