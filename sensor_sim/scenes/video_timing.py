"""From a video's timestamps to its frames, and when each is shown."""

from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from statistics import median_low
from typing import Any

import numpy as np
from av.video.stream import VideoStream

from sensor_sim.errors import InputError
from sensor_sim.scenes.video_files import riff_size

MOST_REORDERING = 16  # frames, in H.264 and HEVC
_LONGEST_BROADCAST_GAP_S = 10  # beyond this FFmpeg, too, takes it that the clock was set anew
_MOST_REPEATS = 10_000_000
_SAME_RATE = 0.05


@dataclass(frozen=True)
class Timeline:
    """A video's frames, and when they are shown."""

    pictures: np.ndarray
    """The decoded picture that each frame shows. An AVI's empty frames repeat one."""
    rate_ratio: tuple[int, int]
    """The frame rate's numerator and denominator, which a cache can hold."""
    times_s: np.ndarray | None = None
    """For a variable rate only: the start of each frame, then the end of the last."""

    @property
    def rate_hz(self) -> Fraction | None:
        return Fraction(*self.rate_ratio) or None


def timeline(path: Path, stream: VideoStream, shown: list[Any], stored: list[Any]) -> Timeline:
    """`shown` has the timestamp of each picture, and `stored` that of each packet. Any may be None."""
    tick_s, stated_hz = fraction(stream.time_base), fraction(stream.guessed_rate or stream.average_rate)
    container_name = stream.container.format.name
    if len(stored) == len(shown) and (None in shown or container_name == "avi"):
        shown = stored
    pictures, rate_hz, times_s = np.arange(len(shown)), stated_hz, None
    if container_name == "avi" and stated_hz and None not in stored:
        end = stream.frames if riff_size(path) else 0
        pictures = _with_repeats(path, shown, stored[0], end, float(tick_s * stated_hz))
    elif None not in shown and len(set(shown)) > 1:
        longest_gap = _LONGEST_BROADCAST_GAP_S / tick_s if container_name in ("mpegts", "mpeg") else np.inf
        rate_hz, times_s = _timing(_gaps(np.array(shown, np.int64), float(longest_gap)), tick_s, stated_hz)
    return Timeline(pictures, rate_hz.as_integer_ratio(), times_s)


def fraction(rational: Any) -> Fraction:
    return Fraction(rational.numerator, rational.denominator) if rational else Fraction(0)


def _with_repeats(
    path: Path, ticks: list[int | None], start: int, end: int, frames_per_tick: float
) -> np.ndarray:
    """An AVI has one rate, and an empty entry where a picture stays. Labels count those as frames."""
    gaps = np.nan_to_num(np.diff(np.array(ticks, float)) * frames_per_tick).round().clip(1)
    last = max(1, int((end - start) * frames_per_tick - gaps.sum()))
    if gaps.sum() + last > len(ticks) + _MOST_REPEATS:
        raise InputError(f"{path} is damaged: it states over {_MOST_REPEATS:,} empty frames.")
    return np.repeat(np.arange(len(ticks)), np.append(gaps, last).astype(int))


def _gaps(ticks: np.ndarray, longest: float) -> np.ndarray:
    """From each frame to the next. Where the clock restarts, as in joined files, the usual gap stands in."""
    ordered, places = np.unique(ticks, return_index=True)
    if len(ordered) == len(ticks) and np.abs(places - np.arange(len(ticks))).max() <= MOST_REORDERING:
        ticks = ordered  # stamped in the order of storage
    gaps = np.diff(ticks)
    usual = median_low(gaps[gaps > 0].tolist() or np.diff(ordered).tolist())
    return np.where((gaps <= 0) | (gaps > max(longest, 2 * usual)), usual, gaps)


def _timing(gaps: np.ndarray, tick_s: Fraction, stated_hz: Fraction) -> tuple[Fraction, np.ndarray | None]:
    """The frame rate and, only if frames stray from it by half a period or more, their times."""
    starts_s = np.append(0, gaps.cumsum()) * float(tick_s)
    mean_hz = Fraction(len(gaps) / starts_s[-1]).limit_denominator(1001)
    for rate_hz in (stated_hz, mean_hz):
        if np.abs(starts_s * float(rate_hz) - np.arange(len(starts_s))).max() < 0.499:
            return rate_hz, None

    # A millisecond clock turns 30 Hz into gaps of 33 and 34 ms, so all that are near the median count.
    usual = gaps[np.abs(gaps / median_low(gaps.tolist()) - 1) < _SAME_RATE]
    usual_hz = len(usual) / (int(usual.sum()) * tick_s)
    rate_hz = stated_hz if abs(stated_hz / usual_hz - 1) < _SAME_RATE else usual_hz
    return rate_hz, np.append(starts_s, starts_s[-1] + float(1 / rate_hz))
