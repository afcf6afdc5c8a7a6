"""The keys that a sweep or a search varies, and their values."""

import json
import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from sensor_sim.errors import InputError
from sensor_sim.execution.pool import MAX_SIMULATIONS
from sensor_sim.scenario.load import with_overrides
from sensor_sim.scenario.schema import Scenario, price_keys, units, value_at
from sensor_sim.scenario.settings import PATHS, anchor_paths, check_key
from sensor_sim.scenario.units import parse_quantity
from sensor_sim.scenario.yaml_text import parse_yaml
from sensor_sim.studies.ranges import expanded, is_range

MAX_POINTS = 100_000

Vary = Mapping[str, Iterable[Any]] | Iterable[str]
"""Values by dotted key, or `KEY=V1,V2` texts."""
Place = tuple[int, ...]
"""One index into each axis."""


@dataclass(frozen=True)
class Axis:
    key: str
    values: list[Any]
    """As they were given."""
    prices: list[float] | None
    """The values in joules or watts, if all of them only reprice."""

    @staticmethod
    def of(scenario: Scenario, key: str, values: list[Any]) -> Axis:
        return Axis(key, values, _prices(scenario, key, values))

    @cached_property
    def cells(self) -> list[Any]:
        """The values as they appear in tables: numbers in SI units, or text."""
        return self.prices or [_cell(self.key, value) for value in self.values]

    @property
    def is_numeric(self) -> bool:
        return all(type(cell) in (int, float) for cell in self.cells)


def _cell(key: str, value: Any) -> Any:
    if isinstance(value, str) and key in units():
        try:
            value = parse_quantity(value, units()[key])
        except ValueError:
            return value
    plain = isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value))
    return value if plain else json.dumps(value, default=str)


def _prices(scenario: Scenario, key: str, values: list[Any]) -> list[float] | None:
    if key not in price_keys():
        return None
    parent, _, name = key.rpartition(".")
    section = value_at(scenario, parent)
    others = section.model_dump()
    try:
        prices = [getattr(section.model_validate(others | {name: value}), name) for value in values]
    except ValueError:  # loading each point in full will tell what is wrong
        return None
    return None if None in prices else prices


def _parse(text: str) -> tuple[str, list[Any]]:
    key, equals, values = (part.strip() for part in text.partition("="))
    if not equals:
        raise InputError(f"Expected KEY=V1,V2,... such as policy.budget=0.1,0.3, not '{text}'.")
    if key in PATHS:
        return key, [path.strip() for path in values.split(",")]
    return key, parse_yaml(f"[{values}]", f"The list of values of {key}")


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    return str(value) if isinstance(value, Path) else value


def _listed(key: str, values: Any) -> list[Any]:
    """With its ranges written out. A list that is far too long is cut just past the limit."""
    check_key(key)
    if key.partition(".")[0] in ("format", "sweep", "optimize", "provenance"):
        raise InputError(f"{key} cannot be varied.")
    if is_range(values):
        values = [values]
    if isinstance(values, str | Mapping) or not isinstance(values, Iterable):
        raise InputError(f"{key}: give a list of values to try, not {values!r}.")
    steps = (step for value in values for step in expanded(key, _plain(value)))
    if not (listed := list(islice(steps, MAX_POINTS + 1))):
        raise InputError(f"{key} has no values to try.")
    return listed


def varied_keys(vary: Vary) -> list[str]:
    """The keys alone, for loading the scenario. An iterator is left unread."""
    if not isinstance(vary, Collection):
        return []
    return [str(text).partition("=")[0].strip() for text in ([vary] if isinstance(vary, str) else vary)]


def values_by_key(scenario: Scenario, vary: Vary) -> dict[str, list[Any]]:
    """Those of the scenario's `sweep` section, then those of `vary`, which win."""
    texts = [vary] if isinstance(vary, str) else vary
    pairs = list(texts.items() if isinstance(texts, Mapping) else map(_parse, texts))
    keys = [key for key, _ in pairs]
    if twice := next((key for key in keys if keys.count(key) > 1), None):
        raise InputError(f"{twice} is varied twice. List all its values at once.")
    return {key: _listed(key, values) for key, values in (scenario.sweep | dict(pairs)).items()}


def axes_of(scenario: Scenario, vary: Vary) -> list[Axis]:
    """The axes of a sweep, which must be within its limits."""
    if not (grid := values_by_key(scenario, vary)):
        raise InputError("There is nothing to sweep. Give --vary KEY=V1,V2,... or a `sweep:` section.")
    if (points := math.prod(map(len, grid.values()))) > MAX_POINTS:
        raise InputError(f"The sweep has {points:,} points or more, over the limit of {MAX_POINTS:,}.")
    axes = [Axis.of(scenario, key, values) for key, values in grid.items()]
    if (count := math.prod(len(axis.values) for axis in axes if not axis.prices)) > MAX_SIMULATIONS:
        raise InputError(f"The sweep needs {count:,} simulations, over the limit of {MAX_SIMULATIONS:,}.")
    return axes


def cells_at(axes: Sequence[Axis], place: Place) -> dict[str, Any]:
    return {axis.key: axis.cells[index] for axis, index in zip(axes, place, strict=True)}


def scenario_at(
    base: Scenario, axes: Sequence[Axis], place: Place, others: Mapping[str, Any] | None = None
) -> Scenario:
    """`others` are further settings to lay over it."""
    settings = {axis.key: axis.values[index] for axis, index in zip(axes, place, strict=True)}
    return with_overrides(base, settings | dict(others or {}), varied=settings)


def as_section(axes: Iterable[Axis]) -> dict[str, list[Any]]:
    """The `sweep` section that repeats them from any folder."""
    section = anchor_paths({"sweep": {axis.key: axis.values for axis in axes}}, Path.cwd())["sweep"]
    return json.loads(json.dumps(section, default=str))
