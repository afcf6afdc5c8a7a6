"""Published power and timing against predictions that were not fitted to them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import pandas as pd

from sensor_sim.calibration.across_chips import WITHIN_CHIP, fit_chip, fit_type, for_chip, from_others
from sensor_sim.calibration.coefficients import choose_coefficients
from sensor_sim.calibration.fitting import Estimate, fit_timing
from sensor_sim.calibration.held_out import error_summary
from sensor_sim.calibration.mode_model import ModeModel
from sensor_sim.calibration.modes import Mode
from sensor_sim.calibration.published import EXACT, STARTS, Chip
from sensor_sim.scenario.load import load_scenario

VALIDATION_FORMAT = 1
GOALS = {"chip_held_out": 0.3, "mode_held_out": 0.1}
_SIZES = ((1920, 1080), (1280, 720), (640, 480), (320, 240), (160, 120))
_RATES_HZ = (60, 30, 15, 5, 1)


@dataclass(frozen=True)
class Validation:
    power: pd.DataFrame
    timing: pd.DataFrame
    trend: pd.DataFrame
    summary: dict[str, Any]


def _role(chip: Chip, kind: str) -> str:
    if chip.outside_model:
        return "outside"
    return "scored" if kind in EXACT else kind


def _power_rows(chip: Chip, chips: Sequence[Chip], of_type: Estimate) -> Iterator[dict[str, Any]]:
    """A mode is held out of a fit that starts from the other chips' prices, as its own preset's does."""
    starts = from_others(chip, chips)
    own = [] if chip.outside_model else chip.benches(*EXACT)
    for kind, bench in chip.points:
        if math.isnan(published_w := bench.mode.power_w) or kind == "standby":
            continue
        power_w = bench.activity({}).power_w
        predictions = {
            "preset": power_w({}),
            "fitted": power_w(for_chip(chip, of_type)),
            "chip_held_out": power_w(starts),
            "mode_held_out": math.nan,
        }
        if bench in own and len(own) > 1:
            rest = fit_chip(chip, [other for other in own if other is not bench], starts)
            predictions["mode_held_out"] = power_w({**starts, **rest.values})
        row = {
            "chip": chip.name,
            "mode": bench.mode.name,
            "kind": kind,
            "role": _role(chip, kind),
            "type": chip.type,
            "seen": chip.seen,
            "published_w": published_w,
        }
        for how, watts in predictions.items():
            error = math.nan if kind == "bound" else watts / published_w - 1
            row |= {f"{how}_w": watts, f"{how}_error": error}
        yield row | {"source": chip.source}


def _held_out_frame_time_s(chip: Chip, mode: Mode) -> float:
    """From the bare preset and the chip's other frame times: none of the chip's settings is given."""
    preset = load_scenario({"sensor.preset": "column-parallel", "sensor.size": chip.scenario.sensor.size})
    others = [ModeModel(preset, bench.mode) for _, bench in chip.points if bench.mode is not mode]
    _, timing = choose_coefficients(preset, columns=())
    return ModeModel(preset, mode).frame_time_s(fit_timing(others, timing, WITHIN_CHIP).values)


def _timing_rows(chip: Chip) -> Iterator[dict[str, Any]]:
    for _, bench in chip.points:
        if not math.isnan(measured_s := bench.mode.frame_time_s):
            simulated_s, held_out_s = bench.frame_time_s({}), _held_out_frame_time_s(chip, bench.mode)
            yield {
                "chip": chip.name,
                "mode": bench.mode.name,
                "measured_s": measured_s,
                "simulated_s": simulated_s,
                "error": simulated_s / measured_s - 1,
                "without_blanking_s": bench.frame_time_s({"sensor.roic.blank_rows": 0}),
                "held_out_s": held_out_s,
                "held_out_error": held_out_s / measured_s - 1,
                "source": chip.source,
            }


def _trend_rows() -> Iterator[dict[str, Any]]:
    base = load_scenario({"sensor.preset": "column-parallel"})
    for gated, (width, height), rate_hz in product((False, True), _SIZES, _RATES_HZ):
        settings = {"width": width, "height": height, "frame_rate": rate_hz, "sequencer.power_gating": gated}
        bench = ModeModel(base, Mode("", {f"sensor.{key}": value for key, value in settings.items()}))
        yield {
            "power_gating": gated,
            "width": width,
            "height": height,
            "frame_rate_hz": rate_hz,
            "j_per_pixel": bench.activity({}).power_w({}) / bench.pixels_per_s,
        }


def _rises_as_it_falls(trend: pd.DataFrame, falling: str, fixed: str) -> bool:
    curves = trend.sort_values(falling, ascending=False).groupby(["power_gating", fixed])["j_per_pixel"]
    return bool((curves.diff().dropna() > 0).all())


def _errors(power: pd.DataFrame, how: str) -> dict[str, Any]:
    sizes = power[f"{how}_error"].dropna().abs()
    median = float(sizes.median()) if len(sizes) else None
    return error_summary(sizes) | {"median": median, "chips": power["chip"][sizes.index].nunique()}


def _summary(power: pd.DataFrame, timing: pd.DataFrame, trend: pd.DataFrame) -> dict[str, Any]:
    scored, bounds = power[power["role"] == "scored"], power[power["role"] == "bound"]
    return {
        "format": VALIDATION_FORMAT,
        "kind": "silicon",
        "goal": GOALS["chip_held_out"],
        "goals": GOALS,
        "chips": power["chip"].nunique(),
        "scored_chips": scored["chip"].nunique(),
        "power_error": {
            how: _errors(scored, how) for how in ("chip_held_out", "mode_held_out", "fitted", "preset")
        },
        "power_error_of_unseen_chips": {how: _errors(scored[~scored["seen"]], how) for how in GOALS},
        "seen_chips": list(power["chip"][power["seen"]].unique()),
        "chip_held_out_error_of_all_chips": error_summary(power["chip_held_out_error"]),
        "bounds": len(bounds),
        "bounds_exceeded": {
            how: int((bounds[f"{how}_w"] > bounds["published_w"]).sum())
            for how in ("preset", "chip_held_out")
        },
        "frame_time_error": {
            "from_inputs": error_summary(timing["error"]),
            "held_out": error_summary(timing["held_out_error"]),
        },
        "energy_per_pixel_rises": {
            "as_resolution_falls": _rises_as_it_falls(trend, "width", "frame_rate_hz"),
            "as_frame_rate_falls": _rises_as_it_falls(trend, "frame_rate_hz", "width"),
        },
    }


def validate(chips: Sequence[Chip]) -> Validation:
    """Predict every published figure of the chips, each by fits that have seen more or less of it."""
    of_types = {chip_type: fit_type(chip_type, chips) for chip_type in STARTS}
    power = pd.DataFrame([row for chip in chips for row in _power_rows(chip, chips, of_types[chip.type])])
    timing = pd.DataFrame([row for chip in chips for row in _timing_rows(chip)])
    trend = pd.DataFrame(_trend_rows())
    return Validation(power, timing, trend, _summary(power, timing, trend))
