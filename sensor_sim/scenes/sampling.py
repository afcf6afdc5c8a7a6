"""The scene between the footage's frames: what each row of pixels collects while things move."""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np

from sensor_sim.jit import kernel
from sensor_sim.scenes.colour import srgb_codes
from sensor_sim.srgb import linear_light

_NEAREST = 0.5  # a row that starts less than this many frames after one sees that frame
_MOST_STEPS = 32  # along one frame's motion; up to so many pixels, each pixel is a step
_FLOW_SIDE = 128  # motion is found at half size or less, as long as the short side keeps this many pixels
_WEAVE = (0.4, 0.11)  # radians a pixel: one wave for the fine levels of the search, one for the coarse
_SMALLEST_SIDE = 64  # for OpenCV's pyramid


class SceneSampler:
    """Streams the footage a second time, and only once an exposure needs more than its own frame."""

    def __init__(
        self,
        read: Callable[[Iterable[int]], Iterator[np.ndarray]],
        shown: Sequence[int],
        last: int,
        time_s: Callable[[int], float],
    ) -> None:
        """`shown` is each sensor frame's source frame. `time_s` is when a source frame starts."""
        self._read, self._shown, self._last, self._time_s = read, shown, last, time_s
        self._stream: Iterator[np.ndarray] = iter(())
        self._next = last + 1
        self._frames: dict[int, np.ndarray] = {}

    def __call__(self, frame: int, starts_s: np.ndarray, duration_s: float) -> np.ndarray | None:
        """uint16 sRGB, or None where the frame's own pixels will do.

        `starts_s` counts from the frame's tick. It has one rising value a row, or one for all.
        """
        shown, time_s = self._shown[frame], self._time_s
        period_s = time_s(shown + 1) - time_s(shown)
        blurs = duration_s > 1.001 * period_s  # the footage holds the blur of one frame already
        if shown == self._last or not (blurs or starts_s[-1] >= _NEAREST * period_s):
            return None
        starts_s = starts_s + time_s(shown)
        duration_s = duration_s if blurs else 1e-6 * period_s
        first, stop, next_first = (
            bisect_right(range(self._last + 1), moment_s, key=time_s) - 1
            for moment_s in (starts_s[0], starts_s[-1] + duration_s, starts_s[0] + duration_s)
        )
        light = np.zeros(self._frame(first).shape, np.float32)
        starts_s = np.resize(starts_s, len(light))
        for index in range(first, stop + 1):
            before, after = self._frame(index), self._frame(min(index + 1, self._last))
            gap_s = time_s(index + 1) - time_s(index) if index < self._last else math.inf  # it stands still
            begin_s, end_s = (
                np.clip(starts_s + lag_s - time_s(index), 0, gap_s) for lag_s in (0, duration_s)
            )
            shares = (end_s - begin_s) / duration_s
            if shares.max() > 1e-6:
                flows, linear = _flows(before, after), linear_light(before.dtype)
                _collect(before, after, linear, *flows, begin_s / gap_s, end_s / gap_s, shares, light)
            # The next exposure starts once this one's first row ends, and may count from a frame before.
            kept_from = min(index + 1, next_first - 1)
            self._frames = {kept: pixels for kept, pixels in self._frames.items() if kept >= kept_from}
        return srgb_codes()[np.rint(light.clip(0, 1) * 65535).astype(np.uint16)]

    def _frame(self, index: int) -> np.ndarray:
        if index not in self._frames:
            if index < self._next:
                self._stream, self._next = self._read(range(index, self._last + 1)), index
            self._frames[index] = next(islice(self._stream, index - self._next, None))
            self._next = index + 1
        return self._frames[index]


def _grey(pixels: np.ndarray) -> np.ndarray:
    """The search finds no motion along a perfectly straight edge, so a faint weave is laid over it."""
    import cv2

    grey = cv2.convertScaleAbs(
        cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), alpha=240 / np.iinfo(pixels.dtype).max
    )
    grey = np.pad(grey, [(0, max(_SMALLEST_SIDE - side, 0)) for side in grey.shape], "edge")
    down, across = (
        np.rint(2 * (np.sin(np.outer(range(side), _WEAVE)) ** 2).sum(axis=1)) for side in grey.shape
    )
    return grey + down.astype(np.uint8)[:, None] + across.astype(np.uint8)


def _flows(before: np.ndarray, after: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """[y, x, (dx, dy)] from `before` to `after`, and back, by dense inverse search (Kroeger et al., 2016)."""
    import cv2

    first, second = _grey(before), _grey(after)
    search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    search.setVariationalRefinementIterations(0)
    search.setFinestScale(max(int(math.log2(min(first.shape) / _FLOW_SIDE)), 0))
    unknown: Any = None  # no first guess
    return search.calc(first, second, unknown), search.calc(second, first, unknown)


@kernel(fastmath=True, inline="always")
def _colour_at(
    pixels: np.ndarray, linear: np.ndarray, y: np.float32, x: np.float32
) -> tuple[np.float32, ...]:
    """Bilinear in linear light, repeating the edges."""
    height, width, _ = pixels.shape
    y, x = (
        min(max(y, np.float32(0)), np.float32(height - 1)),
        min(max(x, np.float32(0)), np.float32(width - 1)),
    )
    top, left = np.uint32(y), np.uint32(x)
    bottom, right = np.uint32(min(top + 1, height - 1)), np.uint32(min(left + 1, width - 1))
    down, across = y - np.float32(top), x - np.float32(left)
    red = green = blue = np.float32(0)
    for row, row_share in ((top, np.float32(1) - down), (bottom, down)):
        for column, share in ((left, np.float32(1) - across), (right, across)):
            red += row_share * share * linear[pixels[row, column, 0]]
            green += row_share * share * linear[pixels[row, column, 1]]
            blue += row_share * share * linear[pixels[row, column, 2]]
    return red, green, blue


@kernel(fastmath=True)
def _collect(
    before: np.ndarray,
    after: np.ndarray,
    linear: np.ndarray,
    forward: np.ndarray,
    backward: np.ndarray,
    begin: np.ndarray,
    end: np.ndarray,
    share: np.ndarray,
    light: np.ndarray,
) -> None:
    """Add each row's `share` of its mean light from `begin` to `end`, where 0 is `before` and 1 `after`."""
    height, width, _ = light.shape
    for y in range(height):
        first, span = np.float32(begin[y]), np.float32(end[y] - begin[y])
        for x in range(width if share[y] > 0 else 0):
            # What passes over a pixel is on it in only one of the two frames, so take the larger motion.
            dx, dy = forward[y, x, 0], forward[y, x, 1]
            if abs(backward[y, x, 0]) + abs(backward[y, x, 1]) > abs(dx) + abs(dy):
                dx, dy = -backward[y, x, 0], -backward[y, x, 1]
            steps = min(int(max(abs(dx), abs(dy)) * span + np.float32(0.9)), _MOST_STEPS) or 1
            red = green = blue = np.float32(0)
            for step in range(steps):
                done = first + span * (np.float32(step) + np.float32(0.5)) / np.float32(steps)
                left = np.float32(1) - done
                old = _colour_at(before, linear, np.float32(y) - done * dy, np.float32(x) - done * dx)
                new = _colour_at(after, linear, np.float32(y) + left * dy, np.float32(x) + left * dx)
                red += left * old[0] + done * new[0]
                green += left * old[1] + done * new[1]
                blue += left * old[2] + done * new[2]
            weight = np.float32(share[y] / steps)
            light[y, x, 0] += weight * red
            light[y, x, 1] += weight * green
            light[y, x, 2] += weight * blue
