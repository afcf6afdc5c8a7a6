"""Which detections find an object. pycocotools matches; only its bookkeeping is replaced by arrays."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields

import numpy as np
from pycocotools import mask
from pycocotools.cocoeval import COCOeval, Params

from sensor_sim.scenes.contract import Role, Truth
from sensor_sim.tasks.output import Output

_STANDARD = Params("bbox")
IOU_THRESHOLDS = _STANDARD.iouThrs
RECALL_THRESHOLDS = _STANDARD.recThrs
_MAX_DETECTIONS = _STANDARD.maxDets[-1]
_ANY_AREA = _STANDARD.areaRng[0]


@dataclass(frozen=True)
class Matches:
    """The verdict on every detection, and the objects there were to find. Frames count through the source."""

    frames: np.ndarray
    class_ids: np.ndarray
    scores: np.ndarray
    matched: np.ndarray
    """bool [detection, IoU threshold]: it found a scored object."""
    excused: np.ndarray
    """bool [detection, IoU threshold]: it lies on a crowd, and does not count."""
    object_frames: np.ndarray
    object_class_ids: np.ndarray

    @staticmethod
    def join(parts: Sequence[Matches]) -> Matches:
        return Matches(*(np.concatenate([getattr(part, f.name) for part in parts]) for f in fields(Matches)))


def match_frames(found: Iterable[Output], truths: Iterable[Truth], first_frame: int) -> Matches:
    evaluator = COCOeval(iouType="bbox")
    frames = enumerate(zip(found, truths, strict=True), first_frame)
    return Matches.join([_match_frame(evaluator, frame, *pair) for frame, pair in frames])


def _match_frame(evaluator: COCOeval, frame: int, found: Output, truth: Truth) -> Matches:
    found = found.where(_best_of_each_class(found))
    matched, excused = np.zeros((2, len(found.scores), len(IOU_THRESHOLDS)), bool)
    for class_id in np.intersect1d(truth.class_ids, found.class_ids):
        objects = (truth.class_ids == class_id) & (truth.roles != Role.IGNORED)
        if not objects.any():
            continue
        crowds = (truth.roles[objects] == Role.EXCUSED).tolist()
        rows = np.flatnonzero(found.class_ids == class_id)
        ious = mask.iou(found.boxes_xywh[rows], truth.boxes_xywh[objects].astype(float), crowds)
        # Most boxes overlap nothing. They are false alarms whatever else happens, and need no slow matching.
        near = ious.max(axis=1) >= IOU_THRESHOLDS[0]
        rows = rows[near]
        # Ids count from 1, because pycocotools takes a match with id 0 for a miss.
        evaluator._gts[0, 0] = [
            {"id": place + 1, "iscrowd": crowd, "ignore": crowd, "area": 1}
            for place, crowd in enumerate(crowds)
        ]
        evaluator._dts[0, 0] = [{"id": row + 1, "score": found.scores[row], "area": 1} for row in rows]
        evaluator.ious[0, 0] = ious[near]
        verdict = evaluator.evaluateImg(0, 0, _ANY_AREA, _MAX_DETECTIONS)
        excused[rows] = verdict["dtIgnore"].T
        matched[rows] = (verdict["dtMatches"].T > 0) & ~excused[rows]
    wanted = truth.class_ids[truth.roles == Role.SCORED]
    frames = np.full(len(found.scores), frame)
    return Matches(
        frames, found.class_ids, found.scores, matched, excused, np.full(len(wanted), frame), wanted
    )


def _best_of_each_class(found: Output) -> np.ndarray:
    """Indices by class and then by falling score, within COCO's cap for a class in one image."""
    order = np.lexsort((-found.scores, found.class_ids))
    classes = found.class_ids[order]
    return order[np.arange(len(order)) - np.searchsorted(classes, classes) < _MAX_DETECTIONS]
