"""How long a moment in the scene waits for the network's first answer that can reflect it."""

import numpy as np
import pandas as pd

from sensor_sim.clock import PS_PER_S
from sensor_sim.simulation.facts import Percentiles


def longest_waits_s(tick_ps: np.ndarray, ran: np.ndarray, answered_ps: np.ndarray) -> np.ndarray:
    """For each frame, the wait of a moment just after the tick before it. The last tick ends the clip.

    The clip is taken to repeat, so its last moments wait for its first answer.
    """
    runs = np.flatnonzero(ran)
    if not len(runs):
        return np.full(len(ran), np.nan)
    answers_ps = np.append(answered_ps[runs], answered_ps[runs[0]] + tick_ps[-1])
    next_answers_ps = answers_ps[np.searchsorted(runs, np.arange(len(ran)))]
    frame_time_ps = tick_ps[1]
    return (next_answers_ps - tick_ps[:-1] + frame_time_ps) / PS_PER_S


def dismissed_frames(read_samples: np.ndarray, delivered_samples: np.ndarray) -> np.ndarray:
    """Where a trigger on the chip looked, and did not wake the host then or at its next look."""
    reads = np.flatnonzero(read_samples)
    if not len(reads):
        return np.zeros(len(read_samples), bool)
    on_chip = delivered_samples[np.append(reads, reads[-1])] == 0
    dismissed = on_chip & np.append(on_chip[1:], True)
    return dismissed[np.searchsorted(reads, np.arange(len(read_samples)))]


def response_percentiles(frames: pd.DataFrame) -> Percentiles:
    """Over all moments. Those of one frame time wait from its `response_s` down to a frame time less."""
    frames = frames.dropna(subset="response_s")
    if frames.empty:
        return Percentiles()
    longest_s = frames["response_s"].to_numpy()
    spans_s = np.fmin(frames["duration_s"], longest_s - frames["latency_s"]).to_numpy()
    # Each frame adds an even spread of waits, so their distribution is linear between the spreads' ends.
    ends_s = np.concatenate([longest_s - spans_s, longest_s])
    order = np.argsort(ends_s)
    open_spreads = np.cumsum(np.repeat([1, -1], len(frames))[order])[:-1]
    moments_s = np.append(0, np.cumsum(np.diff(ends_s[order]) * open_spreads))
    return Percentiles(*np.interp([0.5, 0.99], moments_s / moments_s[-1], ends_s[order]).tolist())
