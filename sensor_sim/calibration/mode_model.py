"""One mode on the simulator: its shortest frame time, and its power under any prices."""

import copy
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import repeat
from typing import Any

import numpy as np

from sensor_sim.calibration.modes import RAILS, Mode
from sensor_sim.clock import PS_PER_S
from sensor_sim.energy.ledger import ITEMS
from sensor_sim.energy.prices import scope_of, unit_costs_j
from sensor_sim.errors import InputError
from sensor_sim.policies.registry import build_policy
from sensor_sim.scenario.load import with_overrides
from sensor_sim.scenario.replacing import replaced
from sensor_sim.scenario.schema import Scenario, value_at
from sensor_sim.scenes.catalog import check_size
from sensor_sim.scenes.contract import Clip, Frame, Source
from sensor_sim.sensor.architectures import architecture_of
from sensor_sim.sensor.grid import Factors
from sensor_sim.sensor.photometry import exposure_s
from sensor_sim.sensor.plan import Plan
from sensor_sim.sensor.readout import Readout
from sensor_sim.simulation.setup import Setup
from sensor_sim.simulation.simulate import Simulation, simulate

Values = Mapping[str, float]
"""Coefficients by scenario key, in SI units."""

_FRAMES_AVERAGED = {"full": 1, "binning": 1, "random": 12}
"""The policies whose cost does not depend on the scene."""
_BENCH = {
    "policy.name": "full",
    "policy.keyframes": "none",
    "consumer.name": "none",
    "consumer.fill": "hold",
    "host.preset": "accelerator",
    "host.mac_rate": 1e21,  # a chip on a bench never waits for its host
    "host.cpu_mac_rate": None,
    "host.sleep_after": None,
}
_SLOW_PERIOD_S = 1000.0


@dataclass(frozen=True)
class Activity:
    """What a mode does in one second."""

    scenario: Scenario
    counts_per_s: np.ndarray
    slowdown: float
    """Above 1 where the model is too slow for the mode. Its frames are still counted at the mode's rate."""
    priced_link: str
    """The type of link that prices are given for. A mode on another link keeps that link's own."""

    def powers_w(self, prices: Values) -> np.ndarray:
        """Of the sensor, and then of each of RAILS."""
        if self.priced_link != self.scenario.sensor.link.type:
            prices = {key: price for key, price in prices.items() if not key.startswith("sensor.link.")}
        return self._paid @ (self.counts_per_s * unit_costs_j(replaced(self.scenario, prices)))

    def power_w(self, prices: Values) -> float:
        return float(self.powers_w(prices)[0])

    @cached_property
    def _paid(self) -> np.ndarray:
        in_sensor = [scope_of(item, self.scenario) == "sensor" for item in ITEMS]
        return np.array([in_sensor, *([item.rail == rail for item in ITEMS.values()] for rail in RAILS)])


class ModeModel:
    """A measured mode, set up on the simulator as the chip was on its bench."""

    def __init__(self, base: Scenario, mode: Mode) -> None:
        self.mode, self._priced_link = mode, base.sensor.link.type
        try:
            self.scenario = with_overrides(base, _BENCH | dict(mode.settings), varied=mode.settings)
            self._check()
        except InputError as error:
            raise InputError(f"Mode '{mode.name}': {error}") from None
        sensor = self.scenario.sensor
        assert sensor.height and sensor.width
        self._grid = architecture_of(sensor).grid(sensor.height, sensor.width)
        self.period_s = 1 / sensor.frame_rate if sensor.frame_rate else mode.frame_time_s
        self.pixels_per_s = sensor.height * sensor.width / self.period_s
        self._activities: dict[tuple[tuple[str, float], ...], Activity] = {}
        self._terms: dict[tuple[Any, ...], np.ndarray] = {}

    def _check(self) -> None:
        sensor, frame_time_s = self.scenario.sensor, self.mode.frame_time_s
        if not (sensor.height and sensor.width):
            raise InputError("give sensor.height and sensor.width, as columns or with --set.")
        check_size((sensor.height, sensor.width), "the array")
        if self.scenario.policy.name not in _FRAMES_AVERAGED:
            raise InputError(f"policy.name must not depend on the scene: use {', '.join(_FRAMES_AVERAGED)}.")
        if "policy.budget" in self.mode.settings and "policy.name" not in self.mode.settings:
            raise InputError("policy.budget needs a policy.name column: random or binning.")
        if math.isnan(frame_time_s):
            if not sensor.frame_rate:
                raise InputError("give sensor.frame_rate, as a column or with --set.")
        elif sensor.shutter == "global" and not sensor.exposure:
            raise InputError(
                "the frame_time of a global shutter includes the exposure: give sensor.exposure."
            )
        elif sensor.frame_rate and sensor.frame_rate * frame_time_s > 1.02:
            raise InputError(f"a frame_time of {frame_time_s:g} s does not allow {sensor.frame_rate:g} Hz.")
        period_s = 1 / sensor.frame_rate if sensor.frame_rate else frame_time_s
        if sensor.exposure and sensor.exposure > period_s:
            raise InputError("sensor.exposure is longer than a frame.")

    def priced_for(self, link_type: Any) -> ModeModel:
        """The same mode, for prices that describe another type of link than its base scenario's."""
        other = copy.copy(self)
        other._priced_link = link_type
        return other

    def at_its_bound(self) -> ModeModel:
        """The same mode, with its power taken as exact."""
        other = copy.copy(self)
        other.mode = replace(self.mode, power_is_bound=False)
        return other

    def signature(self, keys: Sequence[str]) -> tuple[Any, ...]:
        """Equal for repeated measurements of one mode, however their settings are spelt."""
        return tuple(value_at(self.scenario, key) for key in keys)

    def frame_time_s(self, timing: Values) -> float:
        """The shortest frame period. A rolling shutter exposes while it reads, and a global one cannot."""
        sensor, read_ps = replaced(self.scenario, timing).sensor, 0
        if self._plan.any():
            read_ps = Readout(architecture_of(sensor), self._grid).transfer(Plan(self._plan)).sent_ps
        exposing_s = exposure_s(sensor, self.period_s) if sensor.shutter == "global" else 0
        return read_ps / PS_PER_S + exposing_s

    def activity(self, timing: Values) -> Activity:
        key = tuple(timing.items())
        if key not in self._activities:
            self._activities[key] = self._steady_activity(timing)
        return replace(self._activities[key], priced_link=self._priced_link)

    def terms(self, timing: Values, keys: tuple[str, ...]) -> np.ndarray:
        """[sensor or rail, key]: watts per unit of each price, and last the watts of all other prices."""
        known = (self._priced_link, *timing.items(), *keys)
        if known not in self._terms:
            activity = self.activity(timing)
            free = dict.fromkeys(keys, 0.0)
            rest_w = activity.powers_w(free)
            per_unit_w = [activity.powers_w(free | {key: 1.0}) - rest_w for key in keys]
            self._terms[known] = np.array([*per_unit_w, rest_w]).T
        return self._terms[known]

    def _steady_activity(self, timing: Values) -> Activity:
        exposure = {"sensor.exposure": exposure_s(self.scenario.sensor, self.period_s)}
        scenario = replaced(self.scenario, {**timing, **exposure})
        averaged = _FRAMES_AVERAGED[scenario.policy.name]
        period_s = max(self.period_s, self.frame_time_s(timing) * (1 + 1e-6))
        while (simulation := self._simulate(scenario, period_s, averaged + 3)).frames["dropped"].any():
            period_s *= 1.02
        # The first frames wait for a plan, and the last has no frame after it to overlap.
        counts = simulation.counts[2:-1].mean(axis=0)
        return Activity(scenario, counts / self.period_s, period_s / self.period_s, self._priced_link)

    @cached_property
    def _plan(self) -> Factors:
        return self._simulate(self.scenario, _SLOW_PERIOD_S, 2).readout["bench"][-1]

    def _simulate(self, scenario: Scenario, period_s: float, frames: int) -> Simulation:
        size = self._grid.height, self._grid.width
        clip = Clip(
            "bench",
            *size,
            frame_rate_hz=1 / Fraction(period_s),
            frame_count=frames,
            frames=lambda: repeat(Frame(np.full((*size, 3), 128, np.uint8), 0), frames),
        )
        return simulate(Setup(scenario, Source("bench", "clip", [clip]), build_policy(scenario.policy), None))
