"""What wakes an always-on camera: blocks whose brightness is not what was expected."""

import numpy as np

from sensor_sim.host.news import more_than_strays
from sensor_sim.policies.contract import View
from sensor_sim.policies.pvm.model import Pvm
from sensor_sim.policies.pvm.ranking import RATE, SETTLING_STEPS

_MACS_PER_BLOCK = 12
BYTES_PER_BLOCK = 4  # what is expected, and its usual error
_SIGMAS = 5.0
_TAUGHT_SIGMAS = 2.5  # a larger surprise teaches no more, or each passer-by would deafen the blocks behind
_MEAN_MEMORY_S, _VARIANCE_MEMORY_S, _WARM_UP_S = 0.5, 5.0, 1.0


class FrameDifference:
    """Expects the last frame again."""

    def __init__(self, threshold_levels: float) -> None:
        self._threshold_levels = threshold_levels
        self._expected: np.ndarray | None = None

    def fires(self, view: View) -> bool:
        """Called once for each coarse read."""
        errors = self._errors(view)
        errors = np.abs(errors - np.median(errors))  # the light or the exposure may change for all blocks
        view.charge(macs=_MACS_PER_BLOCK * errors.size, memory_bytes=2 * BYTES_PER_BLOCK * errors.size)
        return more_than_strays(self._surprised(errors, view))

    def _errors(self, view: View) -> np.ndarray:
        levels = 255 * view.thumbnail(*view.age.shape).mean(axis=2)
        expected = levels if self._expected is None else self._expected
        self._expected = expected + self._mean_gain(view) * (levels - expected)
        return levels - expected

    def _mean_gain(self, view: View) -> float:
        return 1.0

    def _surprised(self, errors: np.ndarray, view: View) -> np.ndarray:
        return errors > self._threshold_levels


class RunningVariance(FrameDifference):
    """Expects each block's running mean, and learns how far that block usually strays from it."""

    def __init__(self, threshold_levels: float) -> None:
        super().__init__(threshold_levels)
        self._variance: np.ndarray | float = 0.0
        self._reads = 0

    def _mean_gain(self, view: View) -> float:
        return min(1 / (_MEAN_MEMORY_S * view.frame_rate_hz), 1)

    def _surprised(self, errors: np.ndarray, view: View) -> np.ndarray:
        sigmas = np.maximum(np.sqrt(self._variance), self._threshold_levels / _SIGMAS)
        warm = self._reads > _WARM_UP_S * view.frame_rate_hz
        taught = np.minimum(errors, _TAUGHT_SIGMAS * sigmas) if warm else errors
        gain = 1 / max(min(self._reads, _VARIANCE_MEMORY_S * view.frame_rate_hz), 1)
        self._variance, self._reads = self._variance + gain * (taught**2 - self._variance), self._reads + 1
        return errors > _SIGMAS * sigmas


class PredictionError(RunningVariance):
    """Expects what a PVM predicts, which goes on learning the scene, and likewise learns its usual error."""

    def __init__(self, threshold_levels: float, trained: Pvm) -> None:
        super().__init__(threshold_levels)
        self._model = trained.copy()

    def _errors(self, view: View) -> np.ndarray:
        model = self._model
        thumbnail = view.thumbnail(model.geometry.view_px, model.geometry.view_px)
        for _ in range(1 if model.steps else 1 + 4 * SETTLING_STEPS):
            view.charge(*model.step_cost(learning=True, outputs_only=True))
            errors = model.see(thumbnail, RATE, outputs_only=True)
        return 255 * errors.mean(axis=2)
