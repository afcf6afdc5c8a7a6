"""What a task and a metric are."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np

from sensor_sim.errors import InputError, suggest
from sensor_sim.scenes.contract import Clip, Labels, Source

type Answers[Answer] = Mapping[str, Sequence[Answer]]
"""By clip name, one answer for each frame of the clip."""
Arrays = Mapping[str, np.ndarray]
Metrics = dict[str, float | None]
_MOST_PARTS = 200


@dataclass(frozen=True)
class Metric:
    """A score. Unless `values` is overridden, it is one sum over the frames divided by another."""

    name: str
    """Its key in summaries and tables. A name that ends in `_s` is shown as a time."""
    title: str
    """As it is written inside a sentence."""
    higher_is_better: bool = True
    bounds: tuple[float, float] = (0, 1)
    has_interval: bool = True
    whole_clips: bool = False
    """A clip has one label, so its parts would be copies of one observation."""

    def values(self, arrays: Arrays, weights: np.ndarray) -> np.ndarray:
        """For each row of [row, unit] weights. NaN, for undefined, where the last count is 0."""
        totals = weights @ arrays["counts"]
        return totals[:, 0] / np.where(totals[:, -1] > 0, totals[:, 1], np.nan)

    def left_out(self, arrays: Arrays) -> list[np.ndarray]:
        """For each independent way of dividing the footage, the score with each part left out in turn."""
        units = len(arrays["counts"])
        part_of_unit = np.random.default_rng(0).permutation(units) % _MOST_PARTS
        kept = np.not_equal.outer(np.arange(min(units, _MOST_PARTS)), part_of_unit)
        return [self.values(arrays, kept.astype(float))]

    def value(self, arrays: Arrays) -> float | None:
        """With every unit counted once."""
        with np.errstate(invalid="ignore", divide="ignore"):
            (value,) = self.values(arrays, np.ones((1, len(arrays["counts"]))))
        return None if np.isnan(value) else float(value)


class Agreement(Metric):
    def values(self, arrays: Arrays, weights: np.ndarray) -> np.ndarray:
        """Two runs that both find nothing agree, so that a false alarm is a loss."""
        return np.nan_to_num(super().values(arrays, weights), nan=1)


AGREEMENT = Agreement("agreement", "agreement")


@dataclass(frozen=True)
class Scores:
    metrics: Metrics = field(default_factory=dict)
    """By name; None where undefined."""
    by_clip: dict[str, Metrics] = field(default_factory=dict)
    """Empty for stills."""

    @staticmethod
    def of[Part](
        source: Source, parts: Sequence[Part], combine: Callable[[Sequence[Part]], Metrics]
    ) -> Scores:
        """`parts` has one item a clip."""
        if source.kind == "stills":
            return Scores(combine(parts))
        by_clip = {clip.name: combine([part]) for clip, part in zip(source.clips, parts, strict=True)}
        overall = dict(by_clip[source.clips[0].name]) if len(parts) == 1 else combine(parts)
        return Scores(overall, by_clip)


class Task[Answer](ABC):
    """A kind of answer, and how it is scored. Subclass this, and set a consumer's `task` to an instance.

    So that it can be cached, an answer is an array, or a dict or dataclass of arrays, numbers and text.
    """

    name: str
    metrics: tuple[Metric, ...]
    """Those that need labels. The first is the headline."""
    stateful: bool = False
    """Whether an answer depends on the clip's earlier frames."""

    @abstractmethod
    def checked(self, answer: object) -> Answer:
        """A private, read-only copy of what a consumer returned. Raises InputError if it is not valid."""

    @abstractmethod
    def no_answer(self) -> Answer:
        """What a frame is scored with before the consumer has answered."""

    @abstractmethod
    def can_score(self, source: Source) -> bool:
        """Whether the source has the labels that `metrics` need."""

    @abstractmethod
    def agreement_counts(self, answer: Answer, reference: Answer) -> Sequence[float]:
        """For footage without labels: how much two answers share, and the most that they could."""

    def frame_counts(self, metric: Metric, answer: Answer, labels: Labels) -> Sequence[float]:
        """What one frame adds to the numerator and to the denominator of a metric."""
        raise InputError(f"{type(self).__name__} must define frame_counts to be scored against labels.")

    def export(
        self, source: Source, answers: Answers[Answer], folder: Path, class_names: Mapping[int, str]
    ) -> list[Path]:
        """Write files that the field's own scorers read, and return their paths."""
        return []

    def shown(self, answer: Answer, class_names: Mapping[int, str]) -> dict[str, Any]:
        """The `label` and the `boxes` that the replay draws."""
        return {"label": None, "boxes": []}

    def calibrated(self, reference: Answers[Answer], confident_score: float | None) -> Self:
        """For judging one consumer, given full readout's answers and the consumer's `confident_score`."""
        return self

    @property
    def headline(self) -> Metric:
        return self.metrics[0]

    @property
    def interval_metrics(self) -> dict[str, Metric]:
        """By name, those that runs can be compared on."""
        return {metric.name: metric for metric in (*self.metrics, AGREEMENT) if metric.has_interval}

    def metric(self, name: str) -> Metric:
        if name not in (known := self.interval_metrics):
            raise InputError(f"There is no interval for '{name}' in {self.name}. {suggest(name, known)}")
        return known[name]

    def score(self, source: Source, answers: Answers[Answer]) -> Scores:
        """Against the labels."""

        def combine(parts: Sequence[list[np.ndarray]]) -> Metrics:
            by_metric = zip(self.metrics, *parts, strict=True)
            return {metric.name: metric.value({"counts": np.vstack(counts)}) for metric, *counts in by_metric}

        counts = [list(self.clip_counts(self.metrics, source, c, answers[c.name])) for c in source.clips]
        return Scores.of(source, counts, combine)

    def agreement(self, answers: Answers[Answer], reference: Answers[Answer]) -> float | None:
        counts = [self.clip_agreement(answers[name], reference[name]) for name in reference]
        return AGREEMENT.value({"counts": np.vstack(counts)})

    def clip_agreement(self, answers: Sequence[Answer], reference: Sequence[Answer]) -> np.ndarray:
        """[frame, count]."""
        return np.array(
            [self.agreement_counts(*pair) for pair in zip(answers, reference, strict=True)], float
        )

    def clip_counts(
        self, metrics: Sequence[Metric], source: Source, clip: Clip, answers: Sequence[Answer]
    ) -> Iterator[np.ndarray]:
        """[frame, count] for each metric. Override this where a frame cannot be scored on its own."""
        assert clip.labels
        frames = list(zip(answers, map(clip.labels, clip.source_indices), strict=True))
        return (
            np.array([self.frame_counts(metric, *frame) for frame in frames], float) for metric in metrics
        )

    def evidence(self, metric: Metric, source: Source, answers: Answers[Answer], units: np.ndarray) -> Arrays:
        """What `metric.values` takes: `counts`, [unit, count]. `units` has each frame's unit."""
        return summed(
            [next(self.clip_counts([metric], source, c, answers[c.name])) for c in source.clips], units
        )


def summed(counts_by_clip: Sequence[np.ndarray], units: np.ndarray) -> Arrays:
    """Add up the counts of the frames of each unit."""
    starts = np.flatnonzero(np.diff(units, prepend=-1))
    return {"counts": np.add.reduceat(np.concatenate(counts_by_clip), starts)}
