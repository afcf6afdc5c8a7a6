"""Paired jackknife intervals for a score, or for its difference from or ratio to a rival's."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from sensor_sim.errors import InputError
from sensor_sim.tasks.evidence import MIN_UNITS, Evidence

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Interval:
    value: float | None
    """None where the metric is undefined, as it is for a ratio to a score that is not positive."""
    low: float | None
    high: float | None
    """The bounds are None when the data cannot give any."""


def interval(
    runs: Sequence[Evidence],
    rival: Sequence[Evidence] | None = None,
    relation: Literal["difference", "ratio"] = "difference",
) -> Interval:
    """The mean over `runs`, one a seed, alone or against `rival`'s with the same units left out of both."""
    from scipy.special import stdtrit

    groups = [runs, rival] if rival else [runs]
    if len({(run.metric, run.units) for group in groups for run in group}) != 1:
        raise InputError("An interval needs runs of the same metric on the same frames.")

    def related(ours: np.ndarray, theirs: np.ndarray | None = None) -> np.ndarray:
        if theirs is None:
            return ours
        return ours - theirs if relation == "difference" else ours / np.where(theirs > 0, theirs, np.nan)

    # For each group [seed, 1 + part]: the score, and the score with each part left out.
    scores = [np.array([[run.value, *np.hstack(run.left_out)] for run in group], float) for group in groups]
    means = [group.mean(axis=0) for group in scores]
    if math.isnan(value := float(related(*means)[0])):
        return Interval(None, None, None)
    if runs[0].unit_count < MIN_UNITS:
        return Interval(value, None, None)

    sizes = [len(division) for division in runs[0].left_out]
    # Each source of noise, as a variance and its degrees of freedom: the footage, and then the seeds.
    sources = list(zip(_variances(related(*means), sizes), np.subtract(sizes, 1), strict=True))
    if len({len(group) for group in groups}) == 1:  # equally many seeds are paired
        by_seed = [related(*scores)]
    else:
        by_seed = [related(scores[0], means[1]), related(means[0], scores[1])]
    sources += [(_seed_variance(rows, sizes), len(rows) - 1) for rows in by_seed if len(rows) > 1]
    variances, degrees = np.array(sources).T
    if math.isnan(variance := variances.sum()):
        return Interval(value, None, None)
    # Welch and Satterthwaite's degrees of freedom for a sum of variances.
    degree = 1 / ((variances / variance) ** 2 / degrees).sum() if variance else 1
    ends = value + np.array([-1, 1]) * stdtrit(degree, (1 + CONFIDENCE) / 2) * math.sqrt(variance)
    return Interval(value, *(ends if rival else ends.clip(*runs[0].metric.bounds)).tolist())


def _variances(row: np.ndarray, sizes: Sequence[int]) -> list[float]:
    """The jackknife's estimate from each way of dividing the footage."""
    return [
        (len(part) - 1) * float(np.var(part - row[0])) for part in np.split(row[1:], np.cumsum(sizes)[:-1])
    ]


def _seed_variance(rows: np.ndarray, sizes: Sequence[int]) -> float:
    """What seeds add to the variance of their mean, beyond the noise that already shows from unit to unit."""
    shown = sum(sum(_variances(row, sizes)) for row in rows - rows.mean(axis=0)) / (len(rows) - 1)
    return float(np.maximum(np.var(rows[:, 0], ddof=1) - shown, 0)) / len(rows)
