"""MOTChallenge's `gt.txt`."""

import csv
import math
import re
from array import array
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from sensor_sim.errors import InputError
from sensor_sim.scenes.catalog import Size
from sensor_sim.scenes.contract import Role, Truth
from sensor_sim.scenes.folders import read_lines, read_text

PERSON = 1
DISTRACTOR = 8
_LAST_CLASS = 13
_NAMES = "labels.txt"
_FIRST_MOT_CLASSES = ["pedestrian", "person on vehicle"]
_TEXT_ID = re.compile(r"(?!nan$|[\d.]+e[+-]?\d{1,2}$).*[a-z].*", re.I)
_FIRST_TEXT_ID = 10**9
# As in TrackEval: person on a vehicle, static person, distractor, reflection; MOT20 adds non-motor vehicles.
_DISTRACTORS = (2, 7, DISTRACTOR, 12)
_MOT20_DISTRACTORS = (*_DISTRACTORS, 6)
_HEADER = re.compile(r"frame\w*,\w*id,(bb_)?(left|x),(bb_)?(top|y),(bb_)?w(idth)?,(bb_)?h(eight)?\b.*", re.I)
_COLUMNS = "frame, id, left, top, width, height[, flag, class, visibility]"


class MotTruth:
    """The rows of one file, by frame. A `labels.txt` beside it, as CVAT writes one, names the classes."""

    def __init__(self, path: Path, mot20: bool = False) -> None:
        self.path = path
        table, self._lines = _read_table(path)
        frames, ids, boxes = table[:, 0], table[:, 1].copy(), table[:, 2:6] - (1, 1, 0, 0)
        self._refuse((frames < 0) | (frames % 1 != 0), "a frame is a whole number, 0 or more")
        self._refuse((ids < -1) | (ids % 1 != 0), "a track id is a whole number, or -1 for none")
        self._refuse((boxes[:, 2:] < 0).any(axis=1), "a box has a negative width or height")
        alone = ids == -1
        self.has_tracks = not alone.all()
        ids[alone] = ids.max() + 1 + np.arange(alone.sum())  # an object that is seen once
        repeated = np.ones(len(table), bool)
        repeated[np.unique(np.column_stack([frames, ids]), axis=0, return_index=True)[1]] = False
        self._refuse(repeated, "this id is already in this frame")

        flagged = table[:, 6] != 0 if table.shape[1] > 6 else np.ones(len(table), bool)
        # MOT15 has ten columns, and its eighth is a world coordinate. Other tools fill it with -1.
        classes = table[:, 7] if table.shape[1] in (8, 9) and (table[:, 7] != -1).any() else None
        roles = np.where(flagged, Role.SCORED, Role.IGNORED)
        if own := own_classes(path):
            self.class_names, places = own, self._places(classes, len(own))
        else:
            self.class_names, places = ["person"], np.zeros(len(table), np.int64)
            if classes is not None:
                roles = self._roles(flagged, classes, _MOT20_DISTRACTORS if mot20 else _DISTRACTORS)

        order = np.argsort(frames, kind="stable")
        self._frames, self._ids = frames[order].astype(np.int64), ids[order].astype(np.int64)
        self._boxes, self._role_of_row, self._class_of_row = boxes[order], roles[order], places[order]
        self.first_frame, self.last_frame = int(self._frames[0]), int(self._frames[-1])

    @cached_property
    def labelled_names(self) -> set[str]:
        return {
            self.class_names[place]
            for place in np.unique(self._class_of_row[self._role_of_row == Role.SCORED])
        }

    def frame(self, number: int, class_ids: Sequence[int]) -> Truth:
        """`number` is as the file has it, and `class_ids` has an id for each of `class_names`."""
        rows = slice(*np.searchsorted(self._frames, [number, number + 1]))
        classes = np.asarray(class_ids)[self._class_of_row[rows]]
        return Truth(
            self._boxes[rows], classes, self._role_of_row[rows], self._ids[rows] if self.has_tracks else None
        )

    def check_size(self, size: Size) -> None:
        """Boxes may hang over the edge, but many wholly outside were drawn on larger frames."""
        outside = (self._boxes[:, :2] > size[::-1]).any(axis=1).mean()
        if outside > 0.1:
            raise InputError(
                f"{self.path}: {outside:.0%} of the boxes lie outside the {size[1]}x{size[0]} frames. "
                "The labels must be in the pixels of these frames."
            )

    def _places(self, classes: np.ndarray | None, count: int) -> np.ndarray:
        """Of each row's class in `labels.txt`."""
        if classes is None:
            if count > 1:
                raise InputError(f"{self.path} gives no classes in column 8, but {_NAMES} names {count}.")
            return np.zeros(len(self._lines), np.int64)
        places = classes if (classes == 0).any() else classes - 1
        self._refuse(~np.isin(places, np.arange(count)), f"column 8 is a line of {_NAMES}, from 1 to {count}")
        return places.astype(np.int64)

    def _roles(self, flagged: np.ndarray, classes: np.ndarray, distractors: tuple[int, ...]) -> np.ndarray:
        advice = f"For other classes, list their names in a {_NAMES} beside it"
        known = np.isin(classes, np.arange(1, _LAST_CLASS + 1))
        self._refuse(~known, f"column 8 is a class from 1 (pedestrian) to {_LAST_CLASS}. {advice}")
        if not (classes == PERSON).any():
            self._refuse(flagged, f"nothing is scored, since no row has class 1 (pedestrian). {advice}")
        conditions = [np.isin(classes, distractors), flagged & (classes == PERSON)]
        return np.select(conditions, [Role.EXCUSED, Role.SCORED], Role.IGNORED)

    def _refuse(self, wrong: np.ndarray, rule: str) -> None:
        if wrong.any():
            raise InputError(f"{self.path}, line {self._lines[int(wrong.argmax())]}: {rule}.")


def names_file(path: Path) -> Path | None:
    names = path.with_name(_NAMES)
    return names if names != path and names.is_file() else None


def own_classes(path: Path) -> list[str]:
    """The names beside a `gt.txt`; none if they are MOTChallenge's, whose rules then hold."""
    names = read_lines(file) if (file := names_file(path)) else []
    if file and not names:
        raise InputError(f"{file} is empty, but should name the classes of {path.name}, one a line.")
    return [] if [name.lower().replace("_", " ") for name in names[:2]] == _FIRST_MOT_CLASSES else names


def _read_table(path: Path) -> tuple[np.ndarray, array]:
    """The numbers, and the line that each row is on."""
    values, line_numbers, width = array("d"), array("q"), 0
    text_ids: dict[str, str] = {}
    for number, line in enumerate(read_text(path).splitlines(), start=1):
        fields = _split(line)
        if not fields or (not values and _HEADER.fullmatch(",".join(map(str.strip, fields)))):
            continue
        width = width or len(fields)
        if len(fields) > 1 and _TEXT_ID.fullmatch(track := fields[1].strip()):
            fields[1] = text_ids.setdefault(track, str(_FIRST_TEXT_ID + len(text_ids)))
        try:
            row = list(map(float, fields))
        except ValueError:
            row = []
        if len(row) < 6 or not math.isfinite(sum(row)):
            raise InputError(f"{path}, line {number}: expected the numbers {_COLUMNS}, not {line[:80]!r}.")
        if len(row) != width:
            raise InputError(f"{path}, line {number}: {len(row)} columns, but earlier rows have {width}.")
        values.extend(row)
        line_numbers.append(number)
    if not values:
        raise InputError(f"{path} holds no labels.")
    return np.frombuffer(values).reshape(-1, width), line_numbers


def _split(line: str) -> list[str]:
    """The fields of a row; none for a blank line or a comment."""
    line = line.partition("#")[0].rstrip(",; \t")
    if ";" in line:  # a spreadsheet that separates with semicolons writes decimal commas
        line = line.replace(",", ".").replace(";", ",")
    if '"' in line:
        return next(csv.reader([line.replace("\t", ",")], skipinitialspace=True))
    return line.split(",") if "," in line else line.split()
