"""Boxes with classes and scores, scored by COCO's mAP and mAR."""

from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from pathlib import Path
from typing import Self

import numpy as np

from sensor_sim.scenes.contract import Source
from sensor_sim.tasks.boxes import BoxTask, true_boxes
from sensor_sim.tasks.coco_export import write_coco
from sensor_sim.tasks.coco_matching import RECALL_THRESHOLDS, Matches, match_frames
from sensor_sim.tasks.contract import Answers, Arrays, Metric, Metrics, Scores
from sensor_sim.tasks.output import Output

CONFIDENT_SCORE = 0.7


class MeanPrecision(Metric):
    def values(self, arrays: Arrays, weights: np.ndarray) -> np.ndarray:
        from sensor_sim.tasks.weighted_precision import average_precisions

        objects, units, starts = weights @ arrays["counts"], arrays["detection_units"], arrays["class_starts"]
        matched, excused = arrays["matched"], arrays["excused"]
        near = np.asarray((matched | excused).any(axis=1))
        precisions = average_precisions(
            weights, objects, units, starts, matched, excused, near, RECALL_THRESHOLDS
        )
        return _class_mean(precisions, objects)


class MeanRecall(Metric):
    def values(self, arrays: Arrays, weights: np.ndarray) -> np.ndarray:
        objects = weights @ arrays["counts"]
        return _class_mean(np.nan_to_num(weights @ arrays["found"] / objects), objects)


class Detection(BoxTask):
    name = "detection"
    metrics = (MeanPrecision("map", "mAP"), MeanRecall("mar", "mAR"))
    confident_score = CONFIDENT_SCORE

    def can_score(self, source: Source) -> bool:
        return "boxes" in source.label_kinds

    def confident(self, answer: Output) -> Output:
        # In float32, as detectors give them, a score of exactly 0.7 is a little less.
        return answer.where(answer.scores >= np.float32(self.confident_score))

    def calibrated(self, reference: Answers[Output], confident_score: float | None) -> Self:
        """A detector that declares no threshold and never reaches ours is judged on its own scale."""
        if confident_score is None:
            best = max((a.scores.max(initial=0) for clip in reference.values() for a in clip), default=0)
            stays_low = 0 < best < np.float32(CONFIDENT_SCORE)
            confident_score = CONFIDENT_SCORE * float(best) if stays_low else CONFIDENT_SCORE
        task = copy(self)
        task.confident_score = confident_score
        return task

    def score(self, source: Source, answers: Answers[Output]) -> Scores:
        one_unit = np.zeros(sum(clip.frame_count for clip in source.clips), int)

        def combine(parts: Sequence[Matches]) -> Metrics:
            arrays = _ranked(Matches.join(parts), one_unit)
            return {metric.name: metric.value(arrays) for metric in self.metrics}

        return Scores.of(source, list(self._matches(source, answers)), combine)

    def _matches(self, source: Source, answers: Answers[Output]) -> Iterator[Matches]:
        """One a clip."""
        first = 0
        for clip in source.clips:
            yield match_frames(self.found_boxes(source, clip, answers[clip.name]), true_boxes(clip), first)
            first += clip.frame_count

    def evidence(self, metric: Metric, source: Source, answers: Answers[Output], units: np.ndarray) -> Arrays:
        return _ranked(Matches.join(list(self._matches(source, answers))), units)

    def export(
        self, source: Source, answers: Answers[Output], folder: Path, class_names: Mapping[int, str]
    ) -> list[Path]:
        found = (one for clip in source.clips for one in self.found_boxes(source, clip, answers[clip.name]))
        return write_coco(folder, source, found, class_names, labelled=self.can_score(source))


def _ranked(matches: Matches, units: np.ndarray) -> Arrays:
    """The objects and the found objects by unit and class, and the detections by class and falling score."""
    classes, object_columns = np.unique(matches.object_class_ids, return_inverse=True)
    objects, found = np.zeros((2, units[-1] + 1, len(classes)))
    np.add.at(objects, (units[matches.object_frames], object_columns), 1)
    order = np.lexsort((-matches.scores, matches.class_ids))
    order = order[np.isin(matches.class_ids[order], classes)]
    rows, columns = units[matches.frames[order]], np.searchsorted(classes, matches.class_ids[order])
    np.add.at(found, (rows, columns), matches.matched[order].mean(axis=1))
    return {
        "counts": objects,
        "found": found,
        "detection_units": rows.astype(np.int32),
        "class_starts": np.searchsorted(columns, np.arange(len(classes) + 1)),
        "matched": matches.matched[order],
        "excused": matches.excused[order],
    }


def _class_mean(scores: np.ndarray, objects: np.ndarray) -> np.ndarray:
    """The mean of [row, class] scores over the classes that have objects."""
    return scores.sum(axis=1) / np.count_nonzero(objects, axis=1)


DETECTION = Detection()
