"""Boxes that keep an id from frame to frame, scored by HOTA, CLEAR and identity metrics."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from math import inf
from pathlib import Path

import numpy as np

from sensor_sim.errors import InputError
from sensor_sim.scenes.contract import Clip, Source
from sensor_sim.tasks.boxes import BoxTask, true_boxes
from sensor_sim.tasks.contract import Answers, Arrays, Metric, summed
from sensor_sim.tasks.first_detection import WAIT_METRICS, waits
from sensor_sim.tasks.mot_export import write_class_list, write_labels, write_tracks
from sensor_sim.tasks.output import Output
from sensor_sim.tasks.track_matching import TrackMatches


class OverThresholds(Metric):
    """HOTA or DetA: a mean over HOTA's IoU thresholds."""

    def values(self, arrays: Arrays, weights: np.ndarray) -> np.ndarray:
        totals = weights @ arrays["counts"]
        hits, boxes, association = np.split(totals[:, 1:], 3, axis=1)
        # DetA x AssA = TP / boxes x association / TP
        scores = np.sqrt(association / boxes) if self.name == "hota" else hits / boxes
        return np.where(totals[:, 0] > 0, scores.mean(axis=1), np.nan)


class Hota(OverThresholds):
    def left_out(self, arrays: Arrays) -> list[np.ndarray]:
        """One identity switch changes an object's association in every block, so AssA leaves out objects."""
        by_object = arrays["association"]
        if len(by_object) < 2:
            return super().left_out(arrays)
        hits, boxes, _ = np.split(arrays["counts"][:, 1:], 3, axis=1)
        detection, without_a_unit = _ratios(hits, boxes)
        association, without_an_object = _ratios(by_object[:, 1], by_object[:, 0])
        squares = without_a_unit * association, detection * without_an_object
        return [np.sqrt(square).mean(axis=1) for square in squares]


def _ratios(above: np.ndarray, below: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The ratio of the sums of all rows, and that without each row in turn. `below` counts whole things."""
    all_above, all_below = above.sum(axis=0), below.sum(axis=0)
    return all_above / all_below.clip(1), (all_above - above).clip(0) / (all_below - below).clip(1)


class Tracking(BoxTask):
    name = "tracking"
    stateful = True
    metrics = (
        Hota("hota", "HOTA"),
        OverThresholds("deta", "DetA"),
        Metric("mota", "MOTA", bounds=(-inf, 1)),
        Metric("idf1", "IDF1"),
        Metric("motp_iou", "MOTP (IoU)"),
        Metric("motp_distance", "MOTP (distance)", higher_is_better=False),
        Metric(
            "first_detection_s",
            "time to first detection",
            higher_is_better=False,
            bounds=(0, inf),
            has_interval=False,
        ),
        Metric("never_detected", "share never detected", higher_is_better=False, has_interval=False),
    )

    def can_score(self, source: Source) -> bool:
        return "tracks" in source.label_kinds

    def checked(self, answer: object) -> Output:
        output = super().checked(answer)
        distinct_ids = set() if output.track_ids is None else set(output.track_ids.tolist())
        if len(distinct_ids) != len(output.scores):
            raise InputError("consumer: a tracker must give each box of a frame a track id of its own.")
        return output

    def _matches(self, source: Source, clip: Clip, answers: Sequence[Output]) -> TrackMatches:
        return TrackMatches(self.found_boxes(source, clip, answers), true_boxes(clip))

    def clip_counts(
        self, metrics: Sequence[Metric], source: Source, clip: Clip, answers: Sequence[Output]
    ) -> Iterator[np.ndarray]:
        matches = self._matches(source, clip, answers)
        for metric in metrics:
            if metric.name in WAIT_METRICS:
                by_object = waits(clip, matches)[:, WAIT_METRICS.index(metric.name)]
                yield np.column_stack([by_object, np.ones_like(by_object)])
            else:
                yield matches.counts(metric.name)

    def evidence(self, metric: Metric, source: Source, answers: Answers[Output], units: np.ndarray) -> Arrays:
        if not isinstance(metric, Hota):
            return super().evidence(metric, source, answers, units)
        clips = [self._matches(source, clip, answers[clip.name]) for clip in source.clips]
        # Where each clip is one unit, its objects are left out with it already.
        cut = units[-1] >= len(clips)
        association = np.vstack([clip.association for clip in clips]) if cut else np.zeros(0)
        return {**summed([clip.counts(metric.name) for clip in clips], units), "association": association}

    def export(
        self, source: Source, answers: Answers[Output], folder: Path, class_names: Mapping[int, str]
    ) -> list[Path]:
        labelled = self.can_score(source)
        if labelled:
            class_ids = sorted(source.class_names)
        else:
            found = (answer.class_ids.tolist() for clip in answers.values() for answer in clip)
            class_ids = sorted(set(chain.from_iterable(found)))
        # TrackEval refuses tracks that state a class, so it is stated only where it could be another.
        has_classes = max(len(class_ids), len(class_names)) > 1
        class_lines = {class_id: line for line, class_id in enumerate(class_ids, 1)} if has_classes else None
        paths = []
        for clip in source.clips:
            boxes = self.found_boxes(source, clip, answers[clip.name])
            paths.append(write_tracks(folder, clip, boxes, class_lines))
            if labelled:
                paths.append(write_labels(folder, clip, true_boxes(clip), class_lines))
        if class_lines:
            paths.append(write_class_list(folder, class_ids, class_names))
        return paths


TRACKING = Tracking()
