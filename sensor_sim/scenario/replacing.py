"""Changing a scenario in microseconds, for values that have been checked already."""

from collections.abc import Mapping
from typing import Any

from sensor_sim.scenario.schema import Scenario, price_keys


def _with(section: Any, names: list[str], value: Any) -> Any:
    """A copy of the section in which the setting at this path of names has the value."""
    name, *inner = names
    return section.model_copy(update={name: _with(getattr(section, name), inner, value) if inner else value})


def replaced(scenario: Scenario, values: Mapping[str, Any]) -> Scenario:
    """Like `with_overrides` without its checks. A value that is set has no range or source any more."""
    for key, value in values.items():
        scenario = _with(scenario, key.split("."), value)
    notes = {key: note for key, note in scenario.provenance.items() if key not in values}
    return scenario.model_copy(update={"provenance": notes})


def repriced(scenario: Scenario, prices: Mapping[str, float]) -> Scenario:
    """`prices` are in joules and watts, by dotted key."""
    if others := prices.keys() - price_keys():
        raise ValueError(f"These settings are not prices: {', '.join(sorted(others))}.")
    return replaced(scenario, prices)
