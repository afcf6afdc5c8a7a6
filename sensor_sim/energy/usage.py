"""From a short clip to a camera that runs all day, and is idle between events."""

import numpy as np

from sensor_sim.scenario.usage import DAY_S, Usage

_SETTLING = 1 / 3
"""The share of a quiet scene that is left out, since a design may stay awake a while after its start."""


def daily_power_w(usage: Usage, idle_w: float, event_w: float) -> float:
    busy = (usage.events_per_day or 0) * usage.event_duration / DAY_S
    return busy * event_w + (1 - busy) * idle_w


def _rows_by_clip(frame: np.ndarray) -> list[np.ndarray]:
    """`frame` counts from 0 in each clip."""
    return np.split(np.arange(len(frame)), np.flatnonzero(frame == 0)[1:])


def steady_frames(frame: np.ndarray, working: np.ndarray) -> np.ndarray:
    """All rows but each clip's first. A schedule's last period is left out too, if it is cut short."""
    kept = []
    for clip in _rows_by_clip(frame):
        looks = clip[working[clip]]
        cut_short = len(looks) > 1 and clip[-1] - looks[-1] < np.diff(looks).max()
        kept.append(np.arange(clip[0], looks[-1] if cut_short else clip[-1]) + 1)
    return np.concatenate(kept)


def settled_frames(frame: np.ndarray, working: np.ndarray) -> np.ndarray:
    """The rows of a quiet scene that stand for idling.

    Work that comes at intervals is counted over whole intervals, so that the clip's end does not bias it.
    """
    kept = []
    for clip in _rows_by_clip(frame):
        settled = int(len(clip) * _SETTLING)
        starts_work = working[clip] & ~np.roll(working[clip], 1)
        rows = clip[settled:]
        starts = rows[starts_work[settled:]]
        recurs = len(starts) > 1 and max(starts[0] - rows[0], rows[-1] - starts[-1]) < np.diff(starts).max()
        kept.append(np.arange(starts[0], starts[-1]) if recurs else rows)
    return np.concatenate(kept)
