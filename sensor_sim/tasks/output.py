"""The answer of the built-in tasks."""

from dataclasses import dataclass, field
from numbers import Integral

import numpy as np

from sensor_sim.errors import InputError
from sensor_sim.tasks.contract import Task


@dataclass(frozen=True)
class Output:
    """A consumer's answer for one frame. The default is no answer at all."""

    class_id: int | None = None
    boxes_xywh: np.ndarray = field(default_factory=lambda: np.zeros((0, 4), np.float32))
    """[n, 4] in the sensor's pixels, 0-based."""
    scores: np.ndarray = field(default_factory=lambda: np.zeros(0, np.float32))
    class_ids: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))
    track_ids: np.ndarray | None = None
    """Trackers only: one positive id a box."""

    def where(self, keep: np.ndarray) -> Output:
        """With only the boxes that a mask or a list of indices picks."""
        track_ids = None if self.track_ids is None else self.track_ids[keep]
        return Output(
            self.class_id, self.boxes_xywh[keep], self.scores[keep], self.class_ids[keep], track_ids
        )


class OutputTask(Task[Output]):
    """A task whose answers are `Output`s."""

    def no_answer(self) -> Output:
        return Output()

    def checked(self, answer: object) -> Output:
        """Refuses what the scorers and policies would silently misread."""
        if not isinstance(answer, Output):
            raise InputError(f"consumer: each answer must be an Output, not {type(answer).__name__}.")
        if not isinstance(answer.class_id, Integral | None):
            raise InputError("consumer: an output must give its class_id as a whole number or None.")
        boxes, scores = _numbers(answer.boxes_xywh, "boxes_xywh"), _numbers(answer.scores, "scores")
        class_ids = _numbers(answer.class_ids, "class_ids", whole=True)
        track_ids = None if answer.track_ids is None else _numbers(answer.track_ids, "track_ids", whole=True)
        if boxes.size and boxes.shape[-1:] != (4,):
            raise InputError(f"consumer: boxes_xywh must have the shape [n, 4], not {list(boxes.shape)}.")
        boxes = boxes.reshape(-1, 4)
        if any(each is not None and each.shape != (len(boxes),) for each in (scores, class_ids, track_ids)):
            raise InputError("consumer: an output needs one score and one id of each kind for each box.")
        if (boxes[:, 2:] < 0).any():
            raise InputError("consumer: the widths and heights of boxes must not be negative.")
        class_id = None if answer.class_id is None else int(answer.class_id)
        return Output(class_id, boxes, scores, class_ids, track_ids)


def _numbers(values: object, name: str, whole: bool = False) -> np.ndarray:
    try:
        array = np.asarray(values)
        valid = np.isfinite(array).all() and not (whole and (array % 1).any())
    except TypeError, ValueError, RuntimeError:
        valid = False
    if not valid:
        wanted = "finite whole numbers" if whole else "finite numbers"
        raise InputError(f"consumer: {name} must be an array of {wanted}.")
    array = array.astype(np.int64 if whole else np.result_type(array, np.float32))
    array.flags.writeable = False
    return array
