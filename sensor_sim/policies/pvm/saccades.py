"""The Error Saccade Model: a view that is pulled to the largest prediction error."""

from typing import NamedTuple

import numpy as np

from sensor_sim.errors import InputError
from sensor_sim.jit import kernel
from sensor_sim.policies.pvm.model import Pvm
from sensor_sim.policies.pvm.step import Network, step
from sensor_sim.policies.pvm.wiring import COLOURS


class SaccadeRule(NamedTuple):
    """The constants of the paper's Algorithm 2, and the two places where its authors' code differs."""

    window_px: int = 3
    omega_dt: float = 0.8
    damping: float = 0.9
    threshold_rate: float = 0.5
    jitter_px: int = 1
    shifted_error: bool = False
    """Square 0.5 + error / 2 as that code does, which seeks only what is darker than predicted."""
    reset_target: bool = False
    """Below the threshold, cut the saccade short as that code does, instead of holding the target."""

    def check(self, view_px: int, height: int, width: int) -> None:
        if min(height, width) < view_px:
            raise InputError(f"The {view_px}x{view_px} view does not fit in a frame of {width}x{height}.")
        if not 1 <= self.window_px <= view_px:
            raise InputError(f"window_px must be between 1 and {view_px}, not {self.window_px}.")
        if not 0 <= self.jitter_px <= view_px:
            raise InputError(f"jitter_px must be between 0 and {view_px}, not {self.jitter_px}.")

    def draw_jitter(self, rng: np.random.Generator, frames: int) -> np.ndarray:
        """[frame, axis]: the fixational noise."""
        return rng.integers(-self.jitter_px, self.jitter_px, (frames, 2), endpoint=True)


class Gaze(NamedTuple):
    """Where the view's top-left corner is, was and is heading, as (row, column). Changed in place."""

    position: np.ndarray
    previous: np.ndarray
    target: np.ndarray
    furthest: np.ndarray
    threshold: np.ndarray

    @classmethod
    def centred(cls, view_px: int, height: int, width: int) -> Gaze:
        furthest = np.array([height - view_px, width - view_px])
        return cls(furthest // 2, furthest // 2, (furthest // 2).astype(float), furthest, np.zeros(1))


@kernel()
def worst_window(error: np.ndarray, rule: SaccadeRule) -> tuple[float, int, int]:
    """The largest sum of squares in a sliding window over [side, side, 3], and its top-left corner."""
    side, window, flat = len(error), rule.window_px, error.ravel()
    scale, shift = (
        (np.float32(0.5), np.float32(0.5)) if rule.shifted_error else (np.float32(1), np.float32(0))
    )
    squares = np.zeros(side * side, np.float32)
    for i in range(side * side):
        for colour in range(COLOURS):
            squares[i] += (shift + scale * flat[COLOURS * i + colour]) ** 2
    places = side - window + 1
    sums = np.zeros((places - 1) * side + places, np.float32)  # flat, so that each addition is one long loop
    for down in range(window):
        for across in range(window):
            shifted = squares[down * side + across :]
            for i in range(len(sums)):
                sums[i] += shifted[i]
    worst, worst_row, worst_column = np.float32(-1), 0, 0
    for row in range(places):
        for column in range(places):
            if sums[row * side + column] > worst:
                worst, worst_row, worst_column = sums[row * side + column], row, column
    return float(worst), worst_row, worst_column


@kernel()
def move(gaze: Gaze, error: np.ndarray, rule: SaccadeRule, jitter: np.ndarray) -> None:
    """Choose a target from the view's error, and take one step of the damped oscillator towards it."""
    worst, row, column = worst_window(error, rule)
    stiffness, drag = rule.omega_dt**2, rule.damping * rule.omega_dt
    for axis, corner in enumerate((row, column)):
        now = gaze.position[axis]
        if worst > gaze.threshold[0]:
            gaze.target[axis] = now + corner - (len(error) - rule.window_px) / 2
        elif rule.reset_target:
            gaze.target[axis] = now
        pulled = (2 - stiffness) * now + (drag - 1) * gaze.previous[axis] + stiffness * gaze.target[axis]
        gaze.previous[axis] = now
        gaze.position[axis] = min(max(round(pulled / (1 + drag)) + jitter[axis], 0), gaze.furthest[axis])
    gaze.threshold[0] += rule.threshold_rate * (worst - gaze.threshold[0])


class Viewing(NamedTuple):
    """What happened on each frame of a clip."""

    positions: np.ndarray
    """[frame, (row, column)] of the view's top-left corner."""
    model_mse: np.ndarray
    repeat_mse: np.ndarray
    """The error of predicting that the view stays as it was."""


def watch(
    model: Pvm, frames: np.ndarray, rule: SaccadeRule, rng: np.random.Generator, rate: float = 0.0
) -> Viewing:
    """Run the closed loop over uint8 [frame, height, width, 3], from a fresh state. A rate above 0 trains."""
    count, height, width, _ = frames.shape
    side = model.geometry.view_px
    rule.check(side, height, width)
    model.start_clip()
    viewing = Viewing(np.empty((count, 2), np.int64), np.empty(count), np.empty(count))
    rows = frames.reshape(count, height, width * COLOURS)
    gaze = Gaze.centred(side, height, width)
    _watch(model.network, rows, side, gaze, rule, rule.draw_jitter(rng, count), float(rate), viewing)
    return viewing


@kernel(fastmath={"reassoc"})
def _watch(
    net: Network,
    frames: np.ndarray,
    side: int,
    gaze: Gaze,
    rule: SaccadeRule,
    jitter: np.ndarray,
    rate: float,
    viewing: Viewing,
) -> None:
    span = side * COLOURS
    error = net.error.reshape(side, side, COLOURS)
    for t in range(len(frames)):
        top, left = gaze.position
        change = miss = np.float32(0)
        for row in range(side):
            pixels, view = frames[t, top + row, left * COLOURS :], net.values[row * span :]
            for i in range(span):
                value = np.float32(pixels[i]) / np.float32(255)
                change += (value - view[i]) ** 2
                view[i] = value
        step(net, rate, False)
        for i in range(len(net.error)):
            miss += net.error[i] ** 2
        viewing.positions[t, 0], viewing.positions[t, 1] = top, left
        viewing.model_mse[t], viewing.repeat_mse[t] = miss / error.size, change / error.size
        move(gaze, error, rule, jitter[t])
