"""MOT15, 16, 17 and 20: one sequence, a split, or any clip with a `gt.txt`."""

import configparser
import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from pathlib import Path

import numpy as np

from sensor_sim.errors import InputError
from sensor_sim.scenario.source import SourceSettings
from sensor_sim.scenes.catalog import Catalog, Entry, Footage
from sensor_sim.scenes.contract import LabelKind, Labels
from sensor_sim.scenes.datasets.mot_text import PERSON, MotTruth, names_file
from sensor_sim.scenes.folders import choose_split, folders_in, read_text, split_folders
from sensor_sim.scenes.images import count_images, image_footage, images_in, only_image_folder
from sensor_sim.scenes.labels import box_labels

# The test split has no public labels, so it is not the default.
_SPLITS = {"val": ("val",), "train": ("train",), "test": ("test",)}
_DETECTOR_SUFFIX = re.compile(r"-(DPM|FRCNN|SDP)$")


def find(root: Path, settings: SourceSettings) -> Catalog | None:
    """One sequence or its folder of frames, a folder of sequences, or a folder of splits."""
    wants_own_labels = settings.labels is None and settings.kind != "stills"
    if wants_own_labels and truth_in(root.parent) and _frames_folder(root.parent) == root:
        root = root.parent
    if _is_sequence(root):
        return replace(_catalog([root.resolve()], settings), takes_labels=True)
    if folders := _sequences(root):
        return _catalog(folders, settings)
    splits = {name: found for name, f in split_folders(root, _SPLITS).items() if (found := _sequences(f))}
    if splits:
        folders = splits[choose_split(splits, settings.split, root)]
        return replace(_catalog(folders, settings), has_splits=True)
    return None


def truth_in(folder: Path) -> Path | None:
    """The MOT text that a folder holds."""
    return next(filter(Path.is_file, [folder / "gt" / "gt.txt", folder / "gt.txt"]), None)


def truth_of_frames(folder: Path) -> Path:
    """The MOT text inside a folder of frames, or else where it would lie beside it."""
    return truth_in(folder) or folder.parent / f"{folder.name}.gt.txt"


def _catalog(folders: list[Path], settings: SourceSettings) -> Catalog:
    folders = _one_copy_each(folders, settings.clips or ())
    entries = [_sequence_entry(folder) for folder in folders]
    truths = [settings.labels or truth_in(folder) or folder / "gt" / "gt.txt" for folder in folders]
    if not any(truth.is_file() for truth in truths):
        return Catalog("clip", entries)
    return labelled_catalog(entries, truths, settings, whole=True)


def labelled_catalog(
    entries: Sequence[Entry], paths: Sequence[Path], settings: SourceSettings, whole: bool = False
) -> Catalog:
    """Label clips from MOT text. `whole` vouches that frames after the last row are empty."""
    truths = {
        place: MotTruth(path, mot20=entry.name.upper().startswith("MOT20"))
        for place, (entry, path) in enumerate(zip(entries, paths, strict=True))
        if settings.clips is None or {entry.name, entry.alias} & set(settings.clips)
    }
    names = dict.fromkeys(name for truth in truths.values() for name in truth.class_names) or ["person"]
    ids = {name: class_id for class_id, name in enumerate(names, start=PERSON)}
    entries = list(entries)
    for place, truth in truths.items():
        entry, class_ids = entries[place], [ids[name] for name in truth.class_names]
        files = [*entry.files, *filter(None, [truth.path, names_file(truth.path)])]
        opener = partial(_open_labelled, entry, truth, class_ids, settings, whole)
        entries[place] = replace(entry, files=files, open=opener)
    kinds: set[LabelKind] = {"boxes", "tracks"} if all(t.has_tracks for t in truths.values()) else {"boxes"}
    labelled = frozenset(ids[name] for truth in truths.values() for name in truth.labelled_names)
    class_names = {class_id: name for name, class_id in ids.items()}
    return Catalog("clip", entries, frozenset(kinds), class_names, labelled_classes=labelled)


def _open_labelled(
    entry: Entry, truth: MotTruth, class_ids: Sequence[int], settings: SourceSettings, whole: bool
) -> Footage:
    footage = entry.open()
    labelled_size = footage.stored_size or footage.size
    truth.check_size(labelled_size)
    numbers = _frame_numbers(entry, truth, footage.frame_count)
    # Files that start later or leave gaps are an excerpt of what was labelled.
    excerpt = numbers[-1] > len(numbers) and truth.last_frame >= numbers[-1]
    if not excerpt and (not whole or truth.last_frame > numbers[-1]):
        _check_length(truth, numbers, entry.name, settings)
    scales = np.tile(np.divide(footage.size, labelled_size)[::-1], 2)

    def labels(index: int) -> Labels:
        frame = truth.frame(numbers[index], class_ids)
        return box_labels(replace(frame, boxes_xywh=frame.boxes_xywh * scales), footage.size)

    note = None
    if (empty := bisect_left(numbers, truth.first_frame)) > settings.skip:
        note = (
            f"The labels of {entry.name} start at frame {truth.first_frame}, so a box in an earlier frame is "
            f"a false alarm. If those frames were not labelled, set source.skip to {empty}."
        )
    return replace(footage, labels=labels, label_note=note)


def _frame_numbers(entry: Entry, truth: MotTruth, count: int) -> Sequence[int]:
    """What the rows call each frame: its file's number if the rows fit those, or else its place."""
    stems = [file.stem for file in entry.frame_files]
    digits = [re.fullmatch(r"(\D*)(\d{1,9})", stem) for stem in stems]
    if len(stems) == count > 1 and all(digits):
        numbers = [int(match[2]) for match in digits if match]
        if numbers[0] == 0 and numbers[-1] == count - 1:
            # CVAT calls its first frame frame_000000, and the rows of that frame 1.
            fits = truth.last_frame < count and stems[0].isdecimal()
        else:
            fits = truth.last_frame > count or truth.first_frame >= numbers[0] > 1
        if fits and numbers == sorted(set(numbers)):
            return numbers
    first = min(truth.first_frame, 1)
    return range(first, first + count)


def _check_length(truth: MotTruth, numbers: Sequence[int], name: str, settings: SourceSettings) -> None:
    """Labels of another length may be another video's, so the scenario must say which frames it means."""
    shared = bisect_right(numbers, truth.last_frame)
    if truth.last_frame == numbers[-1] or (settings.frames and settings.skip + settings.frames <= shared):
        return
    message = (
        f"{truth.path} ends at frame {truth.last_frame}, but {name} has {len(numbers)} frames. "
        f"If they belong together, use source.frames to stay within the first {shared}."
    )
    if truth.last_frame < numbers[-1]:
        message += f" If the rest is empty, say so with a row for frame {numbers[-1]} whose flag is 0."
    raise InputError(message)


def _is_sequence(folder: Path) -> bool:
    return (folder / "seqinfo.ini").is_file() or _frames_folder(folder) is not None


def _frames_folder(sequence: Path) -> Path | None:
    """`img1`, or beside MOT text a folder of images with any name."""
    if (sequence / "img1").is_dir():
        return sequence / "img1"
    return only_image_folder(sequence) if truth_in(sequence) and not count_images(sequence) else None


def _sequences(folder: Path) -> list[Path]:
    return [child for child in folders_in(folder) if _is_sequence(child)]


def _one_copy_each(folders: list[Path], wanted: Sequence[str]) -> list[Path]:
    """MOT17 ships each video three times, once for each public detector."""
    copies: dict[str, list[Path]] = {}
    for folder in folders:
        copies.setdefault(_DETECTOR_SUFFIX.sub("", folder.name), []).append(folder)
    return [max(c, key=lambda f: (f.name in wanted, f.name.endswith("FRCNN"))) for c in copies.values()]


def _sequence_entry(folder: Path) -> Entry:
    info_path = folder / "seqinfo.ini"
    info = _read_info(info_path) if info_path.is_file() else {}
    image_folder = folder / info["imdir"] if "imdir" in info else _frames_folder(folder) or folder / "img1"
    images = images_in(image_folder)
    return Entry(
        folder.name,
        [*images, info_path] if info else images,
        partial(_open_sequence, image_folder, images, info, info_path),
        alias=_DETECTOR_SUFFIX.sub("", folder.name),
        frame_files=images,
    )


def _read_info(path: Path) -> dict[str, str]:
    """The `[Sequence]` section, with keys in lower case."""
    parser = configparser.ConfigParser(interpolation=None, inline_comment_prefixes=("#", ";"))
    try:
        # Stripped, or an indented key would continue the value above it.
        parser.read_file((line.strip() for line in read_text(path).splitlines()), source=path.name)
    except configparser.Error as error:
        raise InputError(f"Cannot read {path}: {error}") from error
    for section in parser.sections():
        if section.strip().lower() == "sequence":
            return {key: value.strip("\"'") for key, value in parser[section].items()}
    raise InputError(f"{path} has no [Sequence] section.")


def _open_sequence(folder: Path, images: list[Path], info: dict[str, str], info_path: Path) -> Footage:
    def number(key: str) -> Fraction | None:
        if (text := info.get(key.lower())) is None:
            return None
        if not re.fullmatch(r"\+?\d+(\.\d*|/[1-9]\d*)?", text) or not Fraction(text):
            raise InputError(f"{info_path}: {key} must be a positive number, not {text!r}.")
        return Fraction(text)

    if not images:
        raise InputError(f"{folder} holds no images.")
    for place, image in enumerate(images, start=1):
        if images[0].stem.lstrip("0") == "1" and image.stem.lstrip("0") != str(place):
            raise InputError(f"{folder}: expected frame {place}, but found {image.name}.")
    footage = image_footage(images, frame_rate_hz=number("frameRate"))
    for key, found in zip(("seqLength", "imHeight", "imWidth"), (len(images), *footage.size), strict=True):
        if number(key) not in (None, found):
            raise InputError(f"{info_path}: {key} is {number(key)}, but the images in {folder} give {found}.")
    return footage
