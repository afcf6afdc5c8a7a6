"""What goes into a detector, and the boxes in what comes out."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit, softmax

from sensor_sim.consumers.contract import Output
from sensor_sim.tasks.boxes import box_ious

LONGEST_SIDE = 1333
_SIGMOID_DETECTIONS = 100  # as many as COCO scores of one image
# As Ultralytics validates its models.
_LEAST_SCORE, _SAME_OBJECT_IOU, _MOST_DETECTIONS = 0.001, 0.7, 300


def detector_input_shape(height: int, width: int, input_size: int | None) -> tuple[int, int]:
    """The frame's shape with its long side at `input_size`; by default its own, capped at 1333."""
    scale = (input_size or min(max(height, width), LONGEST_SIDE)) / max(height, width)
    return max(1, round(height * scale)), max(1, round(width * scale))


class Found(NamedTuple):
    """In the network's own coordinates and labels."""

    boxes_xywh: np.ndarray
    scores: np.ndarray
    labels: np.ndarray

    def output(self, scale_xy: Sequence[float], label_ids: Sequence[int | None]) -> Output:
        """In the sensor's pixels and the source's classes, without those that it lacks."""
        class_ids = np.array(label_ids, object)[self.labels]
        wanted = np.array([class_id is not None for class_id in class_ids], bool)
        boxes = self.boxes_xywh * np.array([*scale_xy] * 2, np.float32)
        return Output(None, boxes[wanted], self.scores[wanted], class_ids[wanted].astype(np.int64))


def _from_centres(boxes_cxcywh: np.ndarray) -> np.ndarray:
    return np.hstack([boxes_cxcywh[:, :2] - boxes_cxcywh[:, 2:] / 2, boxes_cxcywh[:, 2:]])


def from_queries(logits: np.ndarray, boxes_cxcywh: np.ndarray, classes: int) -> Found:
    """DETR's [query, logit] and [query, 4]. Scorers rank the boxes, so there is no threshold."""
    if logits.shape[-1] > classes:  # the extra logit means "no object"
        probabilities = softmax(logits, axis=-1)[:, :classes]
        return Found(_from_centres(boxes_cxcywh), probabilities.max(-1), probabilities.argmax(-1))
    # One sigmoid a class, as in Deformable DETR: the best pairs of query and class.
    pairs = np.argsort(-logits.ravel(), kind="stable")[:_SIGMOID_DETECTIONS]
    return Found(_from_centres(boxes_cxcywh[pairs // classes]), expit(logits.ravel()[pairs]), pairs % classes)


def from_anchors(boxes_cxcywh: np.ndarray, probabilities: np.ndarray) -> Found:
    """YOLO's [anchor, 4] and [anchor, class]. A box gives way to a better, overlapping one of its class."""
    boxes, scores, labels = _from_centres(boxes_cxcywh), probabilities.max(-1), probabilities.argmax(-1)
    best_first = np.argsort(-scores, kind="stable")
    waiting = best_first[scores[best_first] > _LEAST_SCORE]
    kept: list[int] = []
    while len(waiting) and len(kept) < _MOST_DETECTIONS:
        best, waiting = waiting[0], waiting[1:]
        kept.append(best)
        overlapped = box_ious(boxes[[best]], boxes[waiting])[0] > _SAME_OBJECT_IOU
        waiting = waiting[~(overlapped & (labels[waiting] == labels[best]))]
    return Found(boxes[kept], scores[kept], labels[kept])


def from_rows(rows: np.ndarray) -> Found:
    """Finished detections: left, top, right, bottom, score and label. Rows of zeros are padding."""
    rows = rows[rows[:, 4] > _LEAST_SCORE]
    sizes = (rows[:, 2:4] - rows[:, :2]).clip(min=0)
    return Found(np.hstack([rows[:, :2], sizes]), rows[:, 4], rows[:, 5].astype(np.int64))
