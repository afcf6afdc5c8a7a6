"""Pascal VOC's labels: an XML file for each image."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np

from sensor_sim.errors import InputError
from sensor_sim.scenes.catalog import Size
from sensor_sim.scenes.contract import Role, Truth
from sensor_sim.scenes.datasets.photos import WITHOUT_LABELS, Photo, PhotoSet, unique_names
from sensor_sim.scenes.folders import files_in, read_lines, stem_within

_CORNERS = ("xmin", "ymin", "xmax", "ymax")


class _Object(NamedTuple):
    name: str
    corners: list[float]
    counts_pixels: bool
    role: Role


def split_lists(root: Path) -> dict[str, Path]:
    """The lists of images in `ImageSets/Main`, with the default first. One like cat_val is a class's."""
    lists = {path.stem: path for path in files_in(root / "ImageSets" / "Main", {".txt"})}
    lists = {name: path for name, path in lists.items() if name.partition("_")[2] not in lists}
    return {name: lists[name] for name in ("val", "test", *lists) if name in lists}


def listed(images: Sequence[Path], folder: Path, listing: Path) -> list[Path]:
    """Those of the images in or under `folder` that one of `split_lists` names, in its order."""
    by_stem = {stem_within(folder, image): image for image in images}
    stems = dict.fromkeys(line.strip('"') for line in read_lines(listing))
    if missing := [stem for stem in stems if stem not in by_stem]:
        raise InputError(f"{listing} lists the image {missing[0]}, which is not in {folder}.")
    return [by_stem[stem] for stem in stems]


def read(images: Sequence[Path], labels: Sequence[Path]) -> PhotoSet:
    files = [label if label.is_file() else None for label in labels]
    parsed = [_parse(file) if file else (None, []) for file in files]
    everything = [thing for _, objects in parsed for thing in objects]
    ids = {name: place for place, name in enumerate(sorted({thing.name for thing in everything}), start=1)}
    # VOC counts whole pixels from 1, both ends included. CVAT and Label Studio measure from 0.
    counts_pixels = all(thing.counts_pixels for thing in everything)
    photos = []
    for name, image, file, (size, objects) in zip(unique_names(images), images, files, parsed, strict=True):
        corners = np.array([thing.corners for thing in objects], float).reshape(-1, 4)
        near, far = corners[:, :2] - counts_pixels, corners[:, 2:]
        class_ids = np.array([ids[thing.name] for thing in objects], np.int64)
        roles = np.array([thing.role for thing in objects], np.int64)
        truth = Truth(np.hstack([near, far - near]), class_ids, roles)
        photos.append(Photo(name, image, truth, file, size))
    return PhotoSet(photos, {place: name for name, place in ids.items()}, labels[0].parent)


def _parse(path: Path) -> tuple[Size | None, list[_Object]]:
    try:
        root = ElementTree.fromstring(path.read_bytes().lstrip())
        if root.tag != "annotation":
            raise ValueError(f"it starts with <{root.tag}>, not <annotation>. {WITHOUT_LABELS[:-1]}")
        height, width = (round(_number(root, f"size/{side}", "0")) for side in ("height", "width"))
        objects = list(map(_object, root.findall("object")))
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise InputError(f"{path} is not Pascal VOC labels: {error}.") from error
    return (height, width) if height and width else None, objects


def _object(element: ElementTree.Element) -> _Object:
    if not (name := element.findtext("name", "").strip()):
        raise ValueError("an object has no name")
    left, top, right, bottom = corners = [_number(element, f"bndbox/{corner}") for corner in _CORNERS]
    if right < left or bottom < top:
        raise ValueError(f"a box of {name} ends before it starts")
    difficult = element.findtext("difficult", "").strip().lower() in ("1", "true")
    whole = min(corners) >= 1 and all(
        element.findtext(f"bndbox/{c}", "").strip().isdecimal() for c in _CORNERS
    )
    return _Object(name, corners, whole, Role.EXCUSED if difficult else Role.SCORED)


def _number(element: ElementTree.Element, tag: str, default: str = "") -> float:
    text = element.findtext(tag) or default
    try:
        if math.isfinite(number := float(text.replace(",", "."))):
            return number
    except ValueError:
        pass
    raise ValueError(f"{tag} must be a number, not {text!r}")
