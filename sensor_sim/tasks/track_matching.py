"""Matching tracks to objects over a whole clip, by TrackEval's rules. Tests hold the scores to its own.

TrackEval gives only totals, and an interval needs each frame's share in them: scoring blocks as clips of
their own would forgive every identity switch between them.
"""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from sensor_sim.scenes.contract import Role, Truth
from sensor_sim.tasks.boxes import best_pairs, box_ious, overlaps
from sensor_sim.tasks.output import Output

_HOTA_THRESHOLDS = np.arange(0.05, 0.99, 0.05)
_KEEP_MATCH_BONUS = 1000


class TrackMatches:
    """One clip's tracks beside its labelled objects."""

    def __init__(self, answers: Iterable[Output], truths: Iterable[Truth]) -> None:
        objects, tracks, ious = zip(*map(_scored, answers, truths, strict=False), strict=True)
        self.object_ids, object_frames = np.unique(np.concatenate(objects), return_counts=True)
        track_ids, track_frames = np.unique(np.concatenate(tracks), return_counts=True)
        self._either_present = np.add.outer(object_frames, track_frames, dtype=float)
        self.frames = [
            (np.searchsorted(self.object_ids, o), np.searchsorted(track_ids, t), i)
            for o, t, i in zip(objects, tracks, ious, strict=True)
        ]
        """Each frame's objects and tracks, numbered from 0, and the IoU of every pair."""
        self._objects = np.array(list(map(len, objects)))
        self._boxes = self._objects + list(map(len, tracks))

    def counts(self, metric: str) -> np.ndarray:
        """[frame, count], as the metric takes them."""
        if metric in ("hota", "deta"):
            return self._hota[0]
        if metric == "idf1":
            return np.column_stack([2 * self._identity_hits(), self._boxes, self._objects])
        matches, switches, overlap = self._clear
        if metric == "mota":
            false_alarms = self._boxes - self._objects - matches
            return np.column_stack([matches - false_alarms - switches, self._objects])
        if metric == "motp_iou":
            return np.column_stack([overlap, matches])
        return np.column_stack([matches - overlap, matches])  # motp_distance

    @property
    def association(self) -> np.ndarray:
        """[object, 2, threshold]: its TP, and their summed association."""
        return self._hota[1]

    @cached_property
    def _hota(self) -> tuple[np.ndarray, np.ndarray]:
        """[frame, 1 + 3 x threshold]: objects; then by threshold TP, TP + FN + FP, and summed association."""
        soft_matches = np.zeros_like(self._either_present)
        for objects, tracks, ious in self.frames:
            rivals = ious.sum(axis=0) + ious.sum(axis=1)[:, None] - ious
            soft_matches[np.ix_(objects, tracks)] += ious / np.where(rivals > 0, rivals, 1)
        alignment = soft_matches / (self._either_present - soft_matches)

        matches = []
        for frame, (objects, tracks, ious) in enumerate(self.frames):
            rows, columns = best_pairs(alignment[np.ix_(objects, tracks)] * ious)
            pairs = objects[rows] * alignment.shape[1] + tracks[columns]
            matches.append((np.full(len(rows), frame), pairs, ious[rows, columns]))
        frames, pairs, ious = map(np.concatenate, zip(*matches, strict=True))

        counts = np.zeros((len(matches), 3, len(_HOTA_THRESHOLDS)))
        by_object = np.zeros((len(self.object_ids), 2, len(_HOTA_THRESHOLDS)))
        for place, threshold in enumerate(_HOTA_THRESHOLDS):
            hit = overlaps(ious, threshold)
            _, pair_of_hit, hits = np.unique(pairs[hit], return_inverse=True, return_counts=True)
            together = hits[pair_of_hit]
            association = together / (self._either_present.ravel()[pairs[hit]] - together)
            counts[:, 0, place] = np.bincount(frames[hit], minlength=len(matches))
            counts[:, 1, place] = self._boxes - counts[:, 0, place]
            counts[:, 2, place] = np.bincount(frames[hit], association, len(matches))
            owners = pairs[hit] // alignment.shape[1]
            by_object[:, 0, place] = np.bincount(owners, minlength=len(by_object))
            by_object[:, 1, place] = np.bincount(owners, association, len(by_object))
        return np.column_stack([self._objects, counts.reshape(len(matches), -1)]), by_object

    @cached_property
    def _clear(self) -> np.ndarray:
        """[3, frame]: matches, identity switches, and the matches' summed IoU."""
        last_track, current_track = np.full((2, len(self.object_ids)), -1)
        counts = []
        for objects, tracks, ious in self.frames:
            kept = tracks == current_track[objects, None]
            rows, columns = best_pairs((_KEEP_MATCH_BONUS * kept + ious) * overlaps(ious))
            before = last_track[objects[rows]]
            switches = np.count_nonzero((before >= 0) & (before != tracks[columns]))
            if ious.size:
                current_track[:] = -1
                last_track[objects[rows]] = current_track[objects[rows]] = tracks[columns]
            counts.append((len(rows), switches, ious[rows, columns].sum()))
        return np.array(counts, float).T

    def _identity_hits(self) -> np.ndarray:
        """Each frame's matches, if every object is paired with one track for the whole clip."""
        together = np.zeros_like(self._either_present)
        for objects, tracks, ious in self.frames:
            together[np.ix_(objects, tracks)] += overlaps(ious)
        paired = np.zeros(together.shape, bool)
        paired[best_pairs(together)] = True
        return np.array([(overlaps(ious) & paired[np.ix_(o, t)]).sum() for o, t, ious in self.frames], float)


def _scored(found: Output, truth: Truth) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The ids of the scored objects and of the boxes that are on no distractor, and their IoUs."""
    ious = box_ious(truth.boxes_xywh.astype(float), found.boxes_xywh)
    ious *= truth.class_ids[:, None] == found.class_ids  # a car is not found by calling it a person
    rows, columns = best_pairs(ious * overlaps(ious))
    kept = np.delete(np.arange(len(found.scores)), columns[truth.roles[rows] == Role.EXCUSED])
    scored = np.flatnonzero(truth.roles == Role.SCORED)
    objects, tracks = (
        np.zeros(0, np.int64) if ids is None else ids for ids in (truth.track_ids, found.track_ids)
    )
    return objects[scored], tracks[kept], ious[np.ix_(scored, kept)]
