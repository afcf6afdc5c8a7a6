"""YOLO's labels: a text file for each image, as Ultralytics, Roboflow, CVAT and Label Studio lay them out."""

import math
import re
from codecs import BOM_UTF8
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from sensor_sim.errors import InputError
from sensor_sim.scenario.source import SourceSettings
from sensor_sim.scenario.yaml_text import read_mapping
from sensor_sim.scenes.contract import Role, Truth
from sensor_sim.scenes.datasets.photos import WITHOUT_LABELS, Photo, PhotoSet, unique_names
from sensor_sim.scenes.folders import SPLIT_FOLDERS, choose_split, files_in, locate, read_lines, read_text
from sensor_sim.scenes.images import images_under

YAML_SUFFIXES = (".yaml", ".yml")
_NAME_LISTS = ("classes.txt", "obj.names", "classes.names", "_darknet.labels", "labels.txt", "labelmap.txt")
_NAMES_KEY = re.compile(rb"""(^|[{,\r])["']?(names|nc)["']? *:""", re.MULTILINE)
_COLUMNS = "class, centre x, centre y, width, height"
_MOST_SHARE = 1.5  # a box may hang over the edge, but one in pixels is far beyond it
_MOST_CLASSES = 100_000


def config_in(folder: Path) -> Path | None:
    """The `data.yaml`, whatever it is called. A scenario may lie in the same folder."""
    for path in sorted(files_in(folder, YAML_SUFFIXES), key=lambda path: path.stem != "data"):
        if _NAMES_KEY.search(path.read_bytes().removeprefix(BOM_UTF8)):
            return path
    return None


def read_split(path: Path, settings: SourceSettings) -> PhotoSet | None:
    """The part of the set that a `data.yaml` describes; None if it gives only the names."""
    config = read_mapping(path)
    # Ultralytics keeps its sets in a folder called datasets.
    base = locate(str(config.get("path") or "."), [path.parent, path.parent / "datasets"]) or path.parent
    stated = {
        str(key).lower(): value if isinstance(value, list) else [value]
        for key, value in config.items()
        if value
    }
    # Roboflow writes ../train/images for train/images, and lists splits that it left empty.
    found = {
        split: [locate(str(part), [path.parent, base]) for part in stated[key]]
        for split, keys in SPLIT_FOLDERS.items()
        for key in keys
        if key in stated
    }
    splits = {split: [p for p in parts if p] for split, parts in found.items() if all(parts)}
    if not splits:
        return None
    parts = splits[choose_split(splits, settings.split, path)]
    images = [image for part in parts for image in _listed(part, [part.parent, path.parent, base])]
    photos = read(images, [_label_of(image) for image in images], path)
    return replace(photos, files=[path, *filter(Path.is_file, parts)])


def _listed(part: Path, roots: Sequence[Path]) -> list[Path]:
    """The images of a folder, or those that a text file lists."""
    if part.is_dir():
        return images_under(part)
    return [locate(line, roots) or part.parent / line for line in read_lines(part)]


def _label_of(image: Path) -> Path:
    """Ultralytics reads `labels` for the last `images` in the path; Darknet looks beside the image."""
    beside = image.with_suffix(".txt")
    images = next((folder for folder in image.parents if folder.name == "images"), None)
    apart = images.with_name("labels") / beside.relative_to(images) if images else beside
    return apart if apart.is_file() else beside


def names_near(labels: Path) -> Path | None:
    """The file that names the classes of a folder of labels."""
    for folder in (labels, *labels.resolve().parents[:2]):
        if path := config_in(folder) or next((p for n in _NAME_LISTS if (p := folder / n).is_file()), None):
            return path
    return None


def read(images: Sequence[Path], labels: Sequence[Path], names_path: Path | None) -> PhotoSet:
    """An image without a label file shows nothing. Classes without names are called by their numbers."""
    config = read_mapping(names_path) if names_path and names_path.suffix in YAML_SUFFIXES else None
    names = {} if names_path is None else _names(names_path, config)
    photos = []
    for name, image, label in zip(unique_names(images), images, labels, strict=True):
        file = label if label.is_file() else None
        rows = np.array(_rows(file, names, "kpt_shape" in (config or ())) if file else []).reshape(-1, 5)
        truth = Truth(rows[:, 1:], rows[:, 0].astype(np.int64), np.full(len(rows), Role.SCORED))
        photos.append(Photo(name, image, truth, file, relative=True))
    names = names or {c: str(c) for c in sorted({c for p in photos for c in p.truth.class_ids.tolist()})}
    origin = next((photo.label_file.parent for photo in photos if photo.label_file), names_path or Path())
    return PhotoSet(photos, names, origin, [names_path] if names_path else [])


def _names(path: Path, config: Mapping[str, Any] | None) -> dict[int, str]:
    names = read_lines(path) if config is None else config.get("names") or []
    if isinstance(names, list):
        names = dict(enumerate(names))
    if not isinstance(names, dict) or not all(str(key).isdecimal() for key in names):
        raise InputError(f"{path}: names must list the classes, or map their numbers to them.")
    return {int(key): "" if name is None else str(name).strip() for key, name in names.items()}


def _rows(path: Path, names: Mapping[int, str], keypoints: bool) -> list[list[float]]:
    """Class, left, top, width and height. A polygon or a turned box gives the upright box around it."""
    rows = []
    for number, line in enumerate(read_text(path).splitlines(), start=1):
        if not (fields := line.partition("#")[0].split()):
            continue
        try:
            # A program that follows its locale writes decimal commas.
            class_id, *values = (float(field.rstrip(",").replace(",", ".")) for field in fields)
        except ValueError:
            class_id, values = 0, []
        place = f"{path}, line {number}"
        if (
            len(values) < 4
            or not math.isfinite(sum(values))
            or class_id % 1
            or not 0 <= class_id < _MOST_CLASSES
        ):
            raise InputError(f"{place}: expected YOLO's {_COLUMNS}, not {line[:80]!r}. {WITHOUT_LABELS}")
        if names and class_id not in names:
            raise InputError(
                f"{place}: class {class_id:g} is not among the {len(names)} named, counted from 0."
            )
        if len(values) < 6 or keypoints:  # a fifth number is a confidence or a track
            x, y, width, height = values[:4]
            box = [x - width / 2, y - height / 2, width, height]
        elif len(values) % 2 and len(values) != 9:
            raise InputError(f"{place}: {len(values)} numbers are no polygon. Keypoints need a kpt_shape.")
        else:
            corners = np.reshape(values[: len(values) // 2 * 2], (-1, 2))
            box = [*corners.min(axis=0), *np.ptp(corners, axis=0)]
        if max(map(abs, box)) > _MOST_SHARE or min(box[2:]) < 0:
            raise InputError(f"{place}: YOLO's numbers are shares of the image, from 0 to 1, not pixels.")
        rows.append([class_id, *box])
    return rows
