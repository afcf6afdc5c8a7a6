"""What a score is made of, unit by unit, so that it can be recomputed with any of them left out."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import xxhash

from sensor_sim.errors import InputError
from sensor_sim.scenes.contract import Source
from sensor_sim.tasks.contract import AGREEMENT, Answers, Arrays, Metric, Task, summed

MIN_UNITS = 5
"""Fewer units give too rough an idea of their noise."""
ENOUGH_UNITS = 10
"""With fewer clips than this, each is cut into equal blocks until there are as many."""
_SHORTEST_BLOCK_S = 2.0
"""What is read stays on the canvas a while, so shorter blocks share their luck. MIN_UNITS comes first."""


@dataclass(frozen=True)
class Evidence:
    """One run's sufficient statistics for one metric."""

    metric: Metric
    units: str
    """A digest of what the units are. Only runs with equal units can be paired."""
    arrays: Arrays

    @property
    def unit_count(self) -> int:
        return len(self.arrays["counts"])

    @cached_property
    def value(self) -> float | None:
        return self.metric.value(self.arrays)

    @cached_property
    def left_out(self) -> list[np.ndarray]:
        with np.errstate(invalid="ignore", divide="ignore"):
            return self.metric.left_out(self.arrays)


def evidence(
    source: Source, task: Task[Any], name: str, answers: Answers[Any], reference: Answers[Any] | None = None
) -> Evidence:
    """Of the metric `name`. `reference` holds full readout's answers, which only `agreement` needs."""
    metric = task.metric(name)
    units, digest = _units(source, metric.whole_clips)
    if metric == AGREEMENT:
        assert reference is not None
        counts = [task.clip_agreement(answers[clip.name], reference[clip.name]) for clip in source.clips]
        return Evidence(metric, digest, summed(counts, units))
    if not task.can_score(source):
        raise InputError(f"{source.name} has no labels for {task.name}.")
    return Evidence(metric, digest, task.evidence(metric, source, answers, units))


def _units(source: Source, whole_clips: bool) -> tuple[np.ndarray, str]:
    """The unit of each frame, counted through the source, and the units' digest."""
    fewest_blocks = math.ceil(MIN_UNITS / len(source.clips))
    most_blocks = math.ceil(ENOUGH_UNITS / len(source.clips))
    digest, units, first = xxhash.xxh3_64(), [], 0
    for clip in source.clips:
        wanted = max(fewest_blocks, int(clip.frame_count / clip.frame_rate_hz / _SHORTEST_BLOCK_S))
        blocks = 1 if whole_clips else min(wanted, most_blocks, clip.frame_count)
        units.append(first + np.arange(clip.frame_count) * blocks // clip.frame_count)
        digest.update(ascii((clip.name, int(clip.source_indices[0]), blocks)).encode())
        first += blocks
    return np.concatenate(units), digest.hexdigest()
