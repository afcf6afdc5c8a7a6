"""What detection and tracking share: boxes beside their labels, both in the labels' own pixels."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from sensor_sim.scenes.contract import Clip, Source, Truth
from sensor_sim.tasks.output import Output, OutputTask

MATCH_IOU = 0.5


class BoxTask(OutputTask):
    def confident(self, answer: Output) -> Output:
        """The boxes that a user would act on."""
        return answer

    def agreement_counts(self, answer: Output, reference: Output) -> Sequence[float]:
        """The F1 of confident boxes."""
        ours, theirs = self.confident(answer), self.confident(reference)
        alike = overlaps(box_ious(ours.boxes_xywh, theirs.boxes_xywh))
        rows, _ = best_pairs((alike & (ours.class_ids[:, None] == theirs.class_ids)).astype(float))
        return 2 * len(rows), len(ours.scores) + len(theirs.scores)

    def shown(self, answer: Output, class_names: Mapping[int, str]) -> dict[str, Any]:
        found = self.confident(answer)
        boxes = [
            {
                "xywh": np.round(found.boxes_xywh[box].astype(float), 1).tolist(),
                "score": round(float(found.scores[box]), 2),
                "label": class_names.get(class_id, str(class_id)),
                "track_id": None if found.track_ids is None else int(found.track_ids[box]),
            }
            for box, class_id in enumerate(found.class_ids.tolist())
        ]
        return {"label": None, "boxes": boxes}

    def found_boxes(self, source: Source, clip: Clip, answers: Sequence[Output]) -> Iterator[Output]:
        """Each frame's boxes at the source's size, without the classes that the labels do not cover."""
        labelled_classes = list(source.class_names) if self.can_score(source) else []
        for answer in answers:
            boxes = clip.framing.to_footage(answer.boxes_xywh)
            found = replace(answer, boxes_xywh=boxes, scores=answer.scores.astype(float))
            yield found.where(np.isin(found.class_ids, labelled_classes)) if labelled_classes else found


def truth_at(clip: Clip, source_index: int) -> Truth:
    """One frame's labelled boxes. Where the labels give them no roles, all are scored."""
    assert clip.labels is not None
    labels = clip.labels(source_index)
    all_scored = np.zeros(len(labels.boxes_xywh), np.int64)
    return labels.truth or Truth(labels.boxes_xywh, labels.class_ids, all_scored, labels.track_ids)


def true_boxes(clip: Clip) -> Iterator[Truth]:
    return (truth_at(clip, index) for index in clip.source_indices)


def box_ious(first_xywh: np.ndarray, second_xywh: np.ndarray) -> np.ndarray:
    """The IoU of every pair, as [first, second]."""
    from pycocotools import mask

    if len(first_xywh) == 0 or len(second_xywh) == 0:
        return np.zeros((len(first_xywh), len(second_xywh)))
    return np.nan_to_num(mask.iou(first_xywh, second_xywh, [0] * len(second_xywh)))


def best_pairs(worth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows and columns of the one-to-one pairing of most total worth, without worthless pairs."""
    if not worth.size:  # and spare the slow import
        return np.zeros(0, int), np.zeros(0, int)
    from scipy.optimize import linear_sum_assignment

    rows, columns = linear_sum_assignment(-worth)
    keep = worth[rows, columns] > 0
    return rows[keep], columns[keep]


def overlaps(ious: np.ndarray, threshold: float | np.ndarray = MATCH_IOU) -> np.ndarray:
    """Which IoUs reach the threshold, with TrackEval's allowance for rounding."""
    return ious >= threshold - np.finfo(float).eps
