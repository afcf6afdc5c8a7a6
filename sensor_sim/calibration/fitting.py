"""Least squares on relative errors, held near the preset wherever the data say nothing."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import least_squares

from sensor_sim.calibration.coefficients import Coefficient, prior_covariance
from sensor_sim.calibration.mode_model import ModeModel, Values

_WIDEST_STEP = 20.0
_PROBING_STEP = 7.0
"""About a thousand times slower: enough to show whether a frame time depends on a coefficient at all."""


@dataclass(frozen=True)
class Estimate:
    """Some coefficients, fitted to one kind of measurement."""

    coefficients: Sequence[Coefficient]
    steps: np.ndarray
    sensitivity: np.ndarray
    """[measurement, coefficient]: relative change of the prediction per step."""
    scatter: float
    """Relative error of a measurement: the stated one, or the misfit if that is larger."""

    @property
    def values(self) -> dict[str, float]:
        return {one.key: one.at(step) for one, step in zip(self.coefficients, self.steps, strict=True)}


def _estimate(
    coefficients: Sequence[Coefficient],
    predict: Callable[[Values], np.ndarray],
    measured: np.ndarray,
    tolerance: float,
    weights: np.ndarray | float = 1.0,
) -> Estimate:
    if not (len(coefficients) and len(measured)):
        return Estimate([], np.zeros(0), np.zeros((len(measured), 0)), tolerance)
    whiten = np.linalg.inv(np.linalg.cholesky(prior_covariance(coefficients)))

    def residuals(shifted: np.ndarray) -> np.ndarray:
        steps = shifted - _WIDEST_STEP
        predicted = predict({one.key: one.at(step) for one, step in zip(coefficients, steps, strict=True)})
        errors = np.log(np.maximum(predicted, 1e-30) / measured)
        return np.concatenate([errors * weights / tolerance, whiten @ steps])

    # SciPy's difference steps are relative to x. Away from zero they stay wider than the picosecond clock.
    lowest = np.array([max(one.lowest_step, -_WIDEST_STEP) for one in coefficients]) + _WIDEST_STEP
    start = np.maximum(_WIDEST_STEP, lowest + 0.01)
    found = least_squares(residuals, start, bounds=(lowest, 2 * _WIDEST_STEP), diff_step=1e-5, ftol=1e-6)
    misfit = math.sqrt(np.mean(found.fun[: len(measured)] ** 2))
    sensitivity = found.jac[: len(measured)] * tolerance
    return Estimate(coefficients, found.x - _WIDEST_STEP, sensitivity, tolerance * max(misfit, 1))


def fit_timing(
    benches: Sequence[ModeModel], coefficients: Sequence[Coefficient], tolerance: float
) -> Estimate:
    """Fit the coefficients to the frame times of those modes that have one."""
    timed = [bench for bench in benches if not math.isnan(bench.mode.frame_time_s)]

    def predict(timing: Values) -> np.ndarray:
        return np.array([bench.frame_time_s(timing) for bench in timed])

    # What no mode uses, such as a SAR's bit time on a single-slope chip, must not drift with the rest.
    at_start = predict({})
    used = [one for one in coefficients if (predict({one.key: one.at(_PROBING_STEP)}) != at_start).any()]
    return _estimate(used, predict, np.array([bench.mode.frame_time_s for bench in timed]), tolerance)


def fit_prices(
    benches: Sequence[ModeModel],
    coefficients: Sequence[Coefficient],
    timing: Values,
    tolerance: float,
    weights: Sequence[float] = (),
) -> Estimate:
    """Fit the coefficients to each mode's power, and to that of each rail by its share of it.

    Bounds are left out: they say nothing of how far under them the chip is.
    """
    keys = tuple(one.key for one in coefficients)
    terms, measured_w, row_weights = [], [], []
    for bench, weight in zip(benches, weights or [1.0] * len(benches), strict=True):
        mode = bench.mode
        if math.isnan(mode.power_w) or mode.power_is_bound:
            continue
        for row, watts in zip(bench.terms(timing, keys), (mode.power_w, *mode.rails_w), strict=True):
            if not math.isnan(watts):
                terms.append(row)
                measured_w.append(watts)
                row_weights.append(weight * watts / mode.power_w)
    table = np.reshape(terms, (len(terms), len(keys) + 1))
    used = np.flatnonzero(table[:, :-1].any(axis=0)).tolist()
    per_unit_w, rest_w = table[:, used], table[:, -1]

    def predict(prices: Values) -> np.ndarray:
        return per_unit_w @ np.array(list(prices.values())) + rest_w

    fitted = [coefficients[place] for place in used]
    return _estimate(fitted, predict, np.array(measured_w), tolerance, np.array(row_weights))
