"""Which coefficients a fit may move, and how far it expects to."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from sensor_sim.errors import InputError, suggest
from sensor_sim.scenario.schema import Scenario, price_keys, units, value_at

_BLANK_ROWS = "sensor.roic.blank_rows"
_USUAL_TIMING = (
    "sensor.roic.select_time",
    "sensor.roic.sample_rate",
    _BLANK_ROWS,
    "sensor.adc.clock",
    "sensor.adc.bit_time",
)
TIMING_KEYS = (*_USUAL_TIMING, "sensor.adc.sample_time", "sensor.link.lane_rate", "sensor.link.burst_time")
_BLANK_ROWS_OFFSET = 10.0  # a fit works on logarithms, and blanking starts from none
_DEFAULT_SPREAD = math.log(3)
SHARED_SPREAD = math.log(10)
"""Another chip is above all dearer, cheaper, faster or slower as a whole."""


@dataclass(frozen=True)
class Coefficient:
    """A fit moves it by a step: the logarithm of a factor that makes the chip dearer or slower."""

    key: str
    start: float
    spread: float
    """Standard deviation of the step that is expected, apart from the one that all share."""

    @property
    def _offset(self) -> float:
        return _BLANK_ROWS_OFFSET if self.key == _BLANK_ROWS else 0.0

    @property
    def lowest_step(self) -> float:
        return math.log(self._offset / (self.start + self._offset)) if self._offset else -np.inf

    def at(self, step: float) -> float:
        """Its value after a step from the start."""
        is_rate = units().get(self.key) in ("Hz", "bit/s")
        return max((self.start + self._offset) * math.exp(-step if is_rate else step) - self._offset, 0.0)


def prior_covariance(coefficients: Sequence[Coefficient]) -> np.ndarray:
    """How the steps are expected to vary before any measurement: each by itself, and all together."""
    shares = np.array([one.key != _BLANK_ROWS for one in coefficients], float)
    return np.diag([one.spread**2 for one in coefficients]) + SHARED_SPREAD**2 * np.outer(shares, shares)


def _spread(scenario: Scenario, key: str) -> float | None:
    """A preset's range is taken as two standard deviations each way. None for a value that has no range."""
    note = scenario.provenance.get(key)
    if note is None or note.range is None or note.range[0] == note.range[1]:
        return _DEFAULT_SPREAD if key == _BLANK_ROWS and not value_at(scenario, key) else None
    low, high = note.range
    return math.log(high / low) / 4 if low > 0 else _DEFAULT_SPREAD


def choose_coefficients(
    scenario: Scenario, columns: Collection[str], named: Sequence[str] = ()
) -> tuple[list[Coefficient], list[Coefficient]]:
    """Prices and timing to fit: those `named`, or else those that have a range and are not `columns`."""
    prices = [key for key in units() if key in price_keys() and key.startswith("sensor.")]
    for key in named:
        if key not in (*prices, *TIMING_KEYS):
            raise InputError(f"--fit: cannot fit '{key}'. {suggest(key, [*prices, *TIMING_KEYS])}")
        if key in columns:
            raise InputError(f"--fit: {key} is a column of the table, so it is known.")
        if key != _BLANK_ROWS and not value_at(scenario, key):
            raise InputError(f"--fit: {key} has no value above zero to start from. Give one with --set.")

    def chosen(keys: Sequence[str]) -> list[Coefficient]:
        if named:
            keys = [key for key in keys if key in named]
        else:
            keys = [key for key in keys if key not in columns and _spread(scenario, key)]
        return [
            Coefficient(key, value_at(scenario, key), _spread(scenario, key) or _DEFAULT_SPREAD)
            for key in keys
        ]

    return chosen(prices), chosen(TIMING_KEYS if named else _USUAL_TIMING)
