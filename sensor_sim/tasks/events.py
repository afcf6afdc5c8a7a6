"""Someone enters: whether and when a run notices, and how often it wakes for nobody."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from sensor_sim.scenes.contract import Clip, Role
from sensor_sim.tasks.boxes import best_pairs, box_ious, overlaps, true_boxes
from sensor_sim.tasks.first_detection import stays
from sensor_sim.tasks.output import Output

_LINK_IOU = 0.1
_LONGEST_GAP_S = 1.0
_SHORTEST_STAY_S = 0.5
_LEAST_TRAVEL = 0.5
"""Of an object's own width or height. What moves less is furniture, which a detector finds now and then."""
_GRACE_S = 0.5
"""A trigger may see someone this much earlier or later than the labels or the detector do."""


class Visitors(NamedTuple):
    """Who is in a clip."""

    by_frame: list[tuple[np.ndarray, np.ndarray]]
    """Their ids, and their boxes in the sensor's pixels."""
    stays_s: dict[int, list[float]]
    """When each enters and leaves, unless it is there from the start."""

    def seen_by(self, clip: Clip, footage: Clip) -> Visitors:
        """From the frames and pixels of the footage to those of a sensor."""
        places = np.searchsorted(footage.source_indices, clip.source_indices, "right") - 1
        shown = (self.by_frame[place] for place in places)
        return Visitors([(ids, clip.framing.to_sensor(boxes)) for ids, boxes in shown], self.stays_s)

    @property
    def occupied(self) -> np.ndarray:
        return np.array([len(ids) > 0 for ids, _ in self.by_frame])


@dataclass(frozen=True)
class Events:
    """What a run made of the entries. docs/metrics.md defines them."""

    delays_s: np.ndarray
    """From each entry to the first answer that shows it or, if there is none, to its leaving."""
    missed: np.ndarray
    occupied: np.ndarray
    """For each frame, whether anyone is in view."""
    false_wakes: int

    @staticmethod
    def joined(parts: Sequence[Events]) -> Events:
        return Events(
            np.hstack([part.delays_s for part in parts]),
            np.hstack([part.missed for part in parts]),
            np.hstack([part.occupied for part in parts]),
            sum(part.false_wakes for part in parts),
        )


def labelled_visitors(clip: Clip) -> Visitors:
    by_frame = []
    for truth in true_boxes(clip):
        scored = truth.roles == Role.SCORED
        ids = np.zeros(0, int) if truth.track_ids is None else truth.track_ids[scored]
        by_frame.append((ids, clip.framing.to_sensor(truth.boxes_xywh[scored])))
    return Visitors(by_frame, stays(clip))


def seen_visitors(answers: Sequence[Output], rate_hz: float) -> Visitors:
    """From full readout's confident boxes: the objects that stay a while, and move."""
    answers = list(map(_without_doubles, answers))
    ids_by_frame = list(_linked(answers, max(1, round(_LONGEST_GAP_S * rate_hz))))
    ids, boxes = np.hstack(ids_by_frame), np.vstack([answer.boxes_xywh for answer in answers])
    frames = np.repeat(np.arange(len(answers)), list(map(len, ids_by_frame)))
    visitors, stays_s = [], {}
    for one, rows in pd.Series(ids).groupby(ids).indices.items():
        near, sizes = boxes[rows, :2], boxes[rows, 2:]
        # Both edges must travel: a box that is partly hidden for a while moves only one.
        travel = np.minimum(np.ptp(near, axis=0), np.ptp(near + sizes, axis=0))
        moves = (travel > _LEAST_TRAVEL * np.median(sizes, axis=0)).any()
        if moves and len(rows) >= _SHORTEST_STAY_S * rate_hz:
            visitors.append(one)
            if frames[rows[0]] > 0:
                stays_s[int(one)] = [frames[rows[0]] / rate_hz, (frames[rows[-1]] + 1) / rate_hz]
    kept = np.split(np.isin(ids, visitors), np.cumsum(list(map(len, ids_by_frame)))[:-1])
    by_frame = [(i[keep], a.boxes_xywh[keep]) for i, a, keep in zip(ids_by_frame, answers, kept, strict=True)]
    return Visitors(by_frame, stays_s)


def _without_doubles(answer: Output) -> Output:
    """A detector may box one object twice, which would look like a second visitor."""
    answer = answer.where(np.argsort(-answer.scores, kind="stable"))
    same_place = overlaps(box_ious(answer.boxes_xywh, answer.boxes_xywh))
    same_class = np.equal.outer(answer.class_ids, answer.class_ids)
    has_a_better_double = np.tril(same_place & same_class, -1).any(axis=1)
    return answer.where(~has_a_better_double)


def _linked(answers: Sequence[Output], longest_gap: int) -> Iterator[np.ndarray]:
    """An id for each box: that of a recent box of its class that it overlaps, or a new one."""
    recent: dict[int, tuple[int, int, np.ndarray]] = {}
    used = 0
    for frame, answer in enumerate(answers):
        recent = {one: seen for one, seen in recent.items() if frame - seen[0] <= longest_gap}
        ious = box_ious(answer.boxes_xywh, np.array([box for _, _, box in recent.values()]))
        alike = answer.class_ids[:, None] == [class_id for _, class_id, _ in recent.values()]
        rows, columns = best_pairs(ious * (alike & (ious >= _LINK_IOU)))
        ids = used + np.arange(len(ious))
        used += len(ious)
        ids[rows] = np.array(list(recent), int)[columns]
        for one, class_id, box in zip(ids.tolist(), answer.class_ids, answer.boxes_xywh, strict=True):
            recent[one] = frame, class_id, box
        yield ids


def events_of(visitors: Visitors, frames: pd.DataFrame, answers: Sequence[Output] | None) -> Events:
    """Of one clip. `answers` are confident boxes. Without them, a run of the network notices all in view."""
    ran, time_s = frames["latency_s"].notna().to_numpy(), frames["time_s"].to_numpy()
    answered_s = np.fmax.accumulate(time_s + frames["latency_s"].fillna(0).to_numpy())
    found_s: dict[int, float] = {}
    for frame, (ids, boxes) in enumerate(visitors.by_frame):
        if not any(one in visitors.stays_s and one not in found_s for one in ids.tolist()):
            continue
        if answers is None:
            noticed = ids if ran[frame] else ids[:0]
        else:
            ious = box_ious(boxes, answers[frame].boxes_xywh)
            noticed = ids[best_pairs(ious * overlaps(ious))[0]]
        for one in noticed.tolist():
            found_s.setdefault(one, answered_s[frame])
    delays_s = [
        found_s.get(one, leaves_s) - enters_s for one, (enters_s, leaves_s) in visitors.stays_s.items()
    ]
    missed = [one not in found_s for one in visitors.stays_s]
    occupied = visitors.occupied
    false_wakes = _false_wakes(ran, time_s, time_s[occupied])
    return Events(np.array(delays_s, float), np.array(missed, bool), occupied, false_wakes)


def _false_wakes(ran: np.ndarray, time_s: np.ndarray, occupied_s: np.ndarray) -> int:
    """Count the stretches of runs of the network that have no occupied moment in or near them."""
    starts, ends = np.flatnonzero(np.diff(ran, prepend=False, append=False)).reshape(-1, 2).T
    before = np.searchsorted(occupied_s, time_s[starts] - _GRACE_S)
    after = np.searchsorted(occupied_s, time_s[ends - 1] + _GRACE_S, side="right")
    return int(((before == after) & (starts > 0)).sum())
