"""Settings that the chosen architecture, converter or link would ignore."""

from collections.abc import Collection
from operator import attrgetter
from typing import Any, NamedTuple

from sensor_sim.scenario.sensor import SensorSettings


class _Need(NamedTuple):
    """Some settings under `sensor` take effect only where another has one of some values."""

    names: str
    decider: str
    values: tuple[Any, ...]


_SLOPE_ENERGIES = "adc.comparator_power adc.count_energy adc.latch_energy"
_SAR_ENERGIES = "adc.dac_step_energy adc.decision_energy"
_NEEDS = (
    _Need(
        "roic.column_gating roic.blank_rows roic.blank_columns roic.line_time", "roic.addressing", ("row",)
    ),
    _Need("pixel.power_gating", "roic.addressing", ("patch",)),
    _Need("pixel.gated_leakage pixel.wake_energy", "pixel.power_gating", (True,)),
    _Need("pixel.memory_energy pixel.memory_leakage_power", "shutter", ("global",)),
    _Need(f"adc.clock adc.reset_counts {_SLOPE_ENERGIES}", "adc.type", ("single-slope",)),
    _Need("adc.ramp_power adc.ramp_power_per_adc", "adc.type", ("single-slope",)),
    _Need(f"adc.sample_time adc.bit_time {_SAR_ENERGIES}", "adc.type", ("sar",)),
    _Need(f"{_SLOPE_ENERGIES} {_SAR_ENERGIES}", "adc.energy_per_conversion", (None,)),
    _Need("roic.select_time", "roic.line_time", (None,)),
    _Need("roic.sample_rate", "roic.pixel_clock", (None,)),
    _Need("link.burst_time link.burst_bit_times", "link.type", ("mipi", "micro-tsv", "spi")),
)
_CLOCKED_PORT = _Need("link.lane_rate", "roic.pixel_clock", (None,))
_WRITTEN = {True: "true", None: "null"}


def unused_settings(sensor: SensorSettings, varied: Collection[str] = ()) -> dict[str, str]:
    """By key, why it has no effect. One that a study can bring into use, by what it varies, is not listed."""
    unused: dict[str, str] = {}
    needs = (*_NEEDS, _CLOCKED_PORT) if sensor.link.type == "parallel" else _NEEDS
    for names, decider, values in needs:
        is_varied = "sensor.preset" in varied or f"sensor.{decider}" in varied
        if not is_varied and attrgetter(decider)(sensor) not in values:
            needed = " or ".join(_WRITTEN.get(value, value) for value in values)
            for name in names.split():
                why = f"sensor.{name} has no effect on this sensor: it needs sensor.{decider}: {needed}."
                unused.setdefault(f"sensor.{name}", why)
    return unused
