"""The designs that a search chooses from."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

from sensor_sim.errors import InputError
from sensor_sim.scenario.replacing import replaced
from sensor_sim.scenario.schema import Scenario
from sensor_sim.studies.axes import MAX_POINTS, Axis, Place, Vary, scenario_at, values_by_key

MAX_PRICINGS = 1000


def is_ordered(axis: Axis) -> bool:
    """Whether neighbours in the list are alike."""
    return axis.is_numeric or axis.key == "sensor.size"


def _tidy_axis(base: Scenario, key: str, values: list[Any]) -> Axis:
    """Without repeats, and with numbers in rising order."""
    if len(values) > MAX_POINTS:
        raise InputError(f"{key} has more values than the limit of {MAX_POINTS:,}.")
    given = Axis.of(base, key, values)
    by_cell = dict(zip(given.cells, values, strict=True))
    cells = sorted(by_cell) if given.is_numeric else list(by_cell)
    return Axis.of(base, key, [by_cell[cell] for cell in cells])


@dataclass(frozen=True)
class Space:
    base: Scenario
    axes: list[Axis]
    """Those that steer the simulation. A place has one index into each."""
    price_axes: list[Axis]
    """Every combination of these is tried on each simulation."""

    @staticmethod
    def of(scenario: Scenario, vary: Vary) -> Space:
        if not (given := values_by_key(scenario, vary)):
            raise InputError("There is nothing to search. Give --vary KEY=V1,V2,... or a `sweep:` section.")
        base = replaced(scenario, {"sweep": {}})
        axes = [_tidy_axis(base, key, values) for key, values in given.items()]
        space = Space(base, [one for one in axes if not one.prices], [one for one in axes if one.prices])
        if (count := space.pricing_count) > MAX_PRICINGS:
            raise InputError(f"The prices make {count:,} combinations, over the limit of {MAX_PRICINGS:,}.")
        return space

    @property
    def keys(self) -> list[str]:
        return [axis.key for axis in (*self.axes, *self.price_axes)]

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(len(axis.values) for axis in self.axes)

    @property
    def size(self) -> int:
        """The number of simulations that would try all of it."""
        return math.prod(self.shape)

    @property
    def pricing_count(self) -> int:
        return math.prod(len(axis.values) for axis in self.price_axes)

    def pricings(self) -> Iterator[dict[str, float]]:
        keys = [axis.key for axis in self.price_axes]
        for prices in product(*(axis.cells for axis in self.price_axes)):
            yield dict(zip(keys, prices, strict=True))

    def scenario(self, place: Place, others: Mapping[str, Any]) -> Scenario:
        return scenario_at(self.base, self.axes, place, others)
