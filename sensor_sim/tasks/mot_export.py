"""Tracks and their labels as MOTChallenge text."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from sensor_sim.scenes.contract import Clip, Role, Truth
from sensor_sim.scenes.datasets.mot_text import DISTRACTOR, PERSON
from sensor_sim.tasks.export import new_text_file, write_rows
from sensor_sim.tasks.output import Output

_CLASS_LIST = "labels"
_UNUSED = -1

ClassLines = Mapping[int, int] | None
"""Each class id's line in the list of classes. None if there is only one class, and so no list."""


def write_class_list(folder: Path, class_ids: Sequence[int], class_names: Mapping[int, str]) -> Path:
    """Write the `labels.txt` whose lines column 8 counts, as CVAT does."""
    with new_text_file(path := folder / f"{_CLASS_LIST}.txt") as file:
        file.writelines(f"{class_names.get(class_id, class_id)}\n" for class_id in class_ids)
    return path


def write_tracks(folder: Path, clip: Clip, answers: Iterable[Output], class_lines: ClassLines) -> Path:
    def rows() -> Iterator[Sequence[object]]:
        for number, found in zip(_frame_numbers(clip), answers, strict=True):
            for box, track_id in enumerate([] if found.track_ids is None else found.track_ids.tolist()):
                start = number, track_id, *_from_one(found.boxes_xywh[box].tolist()), found.scores[box].item()
                if class_lines:
                    yield *start, class_lines[found.class_ids[box]], _UNUSED
                else:
                    yield *start, _UNUSED, _UNUSED, _UNUSED

    return write_rows(folder / f"{_stem(clip)}.txt", rows())


def write_labels(folder: Path, clip: Clip, truths: Iterable[Truth], class_lines: ClassLines) -> Path:
    def rows() -> Iterator[Sequence[object]]:
        for number, truth in zip(_frame_numbers(clip), truths, strict=True):
            for box, track_id in enumerate([] if truth.track_ids is None else truth.track_ids.tolist()):
                if class_lines:
                    mot_class = class_lines[truth.class_ids[box]]
                else:
                    mot_class = DISTRACTOR if truth.roles[box] == Role.EXCUSED else PERSON
                flag = int(truth.roles[box] == Role.SCORED)
                yield number, track_id, *_from_one(truth.boxes_xywh[box].tolist()), flag, mot_class, 1

    return write_rows(folder / f"{_stem(clip)}.gt.txt", rows())


def _frame_numbers(clip: Clip) -> list[int]:
    """The format has one answer a frame, so a sensor that sees a source frame twice numbers its own."""
    repeats = len(set(clip.source_indices)) < clip.frame_count
    return [index + 1 for index in (range(clip.frame_count) if repeats else clip.source_indices)]


def _from_one(box_xywh: Sequence[float]) -> tuple[float, ...]:
    """The format counts pixels from 1."""
    left, top, width, height = box_xywh
    return left + 1, top + 1, width, height


def _stem(clip: Clip) -> str:
    return f"{clip.name}-clip" if clip.name.lower() == _CLASS_LIST else clip.name.replace("/", "_")
