"""Ranking the parameters of a sweep by how far they move power."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from sensor_sim.energy.prices import SCOPES
from sensor_sim.results.result import Result
from sensor_sim.scenario.schema import units
from sensor_sim.studies.axes import Axis
from sensor_sim.studies.tables import Row, table_of

_SWINGS = {f"{scope}_power_w": f"{scope}_swing_w" for scope in SCOPES} | {"score": "score_swing"}
_COLUMNS = ["key", "origin", "low", "high", "unit", *_SWINGS.values(), "source"]


def price_swings(result: Result) -> list[Row]:
    """The change of power as each uncertain price crosses its range."""
    model = result.prices
    return [
        {"key": key, "low": low, "high": high, "source": result.scenario.provenance[key].source}
        | dict(zip(_SWINGS.values(), swings_w, strict=False))
        for key, (low, high), swings_w in zip(model.keys, model.bounds.T, model.swings_w().T, strict=True)
        if high > low
    ]


def _varied_swings(axes: Sequence[Axis], points: pd.DataFrame) -> list[Row]:
    shape = [len(axis.values) for axis in axes]
    grids = {
        swing: points[name].to_numpy(float, na_value=np.nan).reshape(shape) for name, swing in _SWINGS.items()
    }
    rows = []
    for place, axis in enumerate(axes):
        row: Row = {"key": axis.key, "origin": "varied", "source": "this sweep"}
        if axis.is_numeric:
            row |= {"low": float(min(axis.cells)), "high": float(max(axis.cells))}
        for swing, grid in grids.items():
            spans = np.fmax.reduce(grid, place) - np.fmin.reduce(grid, place)
            row[swing] = float(np.nanmean(spans)) if np.isfinite(spans).any() else None
        rows.append(row)
    return rows


def sensitivity(axes: Sequence[Axis], points: pd.DataFrame, swings: Sequence[Row]) -> pd.DataFrame:
    """A swing is highest less lowest along one parameter, averaged over the rest of the grid."""
    rows = _varied_swings(axes, points)
    if swings:
        means = {f"{scope}_swing_w": "mean" for scope in SCOPES}
        by_key = pd.DataFrame(swings).groupby("key", as_index=False)
        ranges = by_key.agg({"low": "min", "high": "max", "source": "first"} | means).assign(origin="range")
        rows += ranges[ranges["system_swing_w"] > 0].to_dict("records")
    table = table_of([row | {"unit": units().get(row["key"], "")} for row in rows], _COLUMNS)
    order = ["sensor_swing_w", "system_swing_w", "key"]
    return table.sort_values(order, ascending=[False, False, True], ignore_index=True)
