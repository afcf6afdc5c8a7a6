"""Photos with boxes, whichever format the boxes came in."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from sensor_sim.errors import InputError
from sensor_sim.scenario.source import SourceSettings
from sensor_sim.scenes.catalog import Catalog, Entry, Footage, Size
from sensor_sim.scenes.contract import ClassSet, LabelKind, Labels, Role, Truth
from sensor_sim.scenes.folders import in_natural_order
from sensor_sim.scenes.frame_checks import check_sizes
from sensor_sim.scenes.images import image_footage
from sensor_sim.scenes.labels import box_labels

WITHOUT_LABELS = "To do without labels, name the folder of images and set source.ignore_labels to true."
IMAGE_FOLDERS = ("images", "jpegimages", "data", "image", "imgs", "img", "frames")
LABEL_FOLDERS = ("labels", "annotations", "label", "annotation", "xmls", "xml")
_OVERHANG_PX = 1


@dataclass(frozen=True)
class Photo:
    name: str
    path: Path
    truth: Truth
    label_file: Path | None
    """None for a photo of nothing, in a format with a file for each photo."""
    stated_size: Size | None = None
    relative: bool = False
    """Whether boxes are in shares of the photo's sides, not in pixels."""
    salience: Callable[[Size], np.ndarray] | None = None


@dataclass(frozen=True)
class PhotoSet:
    photos: Sequence[Photo]
    class_names: Mapping[int, str]
    origin: Path
    """The file or folder of labels."""
    files: Sequence[Path] = ()
    class_set: ClassSet | None = None


def unique_names(images: Sequence[Path]) -> list[str]:
    """The images' own names or, if those repeat, the ends of their paths."""
    names = [image.name for image in images]
    depth = 3
    while len(set(names)) < len(set(images)):
        names = ["/".join(image.parts[-depth:]) for image in images]
        depth += 1
    return names


def photo_catalog(found: PhotoSet, path: Path, settings: SourceSettings) -> Catalog:
    """Stills, unless `source.kind` says that they are frames. A `path` that is a file picks that photo."""
    labelled = {c for p in found.photos for c in p.truth.class_ids[p.truth.roles == Role.SCORED].tolist()}
    if not labelled:
        excused = any(len(photo.truth.roles) for photo in found.photos)
        why = "every label is a crowd region or marked difficult" if excused else "it holds no boxes"
        raise InputError(f"Nothing can be scored against {found.origin}: {why}. {WITHOUT_LABELS}")
    if nameless := [key for key in sorted(labelled) if not found.class_names[key]]:
        raise InputError(f"The class {nameless[0]} of {found.origin} has an empty name.")
    photos = [p for p in found.photos if p.path.name == path.name] if path.is_file() else found.photos
    kinds: set[LabelKind] = {"boxes"}
    if settings.kind == "clip" and photos:
        by_path = {photo.path: photo for photo in photos}
        if len({photo.path.parent for photo in photos}) > 1:
            raise InputError(f"source.kind: the images of {found.origin} lie in several folders.")
        photos = [by_path[p] for p in in_natural_order(photos[0].path.parent, [p.name for p in by_path])]
        if all(photo.truth.track_ids is not None for photo in photos):
            kinds.add("tracks")
        entries = [Entry(path.resolve().name, _files(photos), partial(_clip, photos, settings))]
    else:
        entries = [Entry(photo.name, _files([photo]), partial(_still, photo, settings)) for photo in photos]
    return Catalog(
        settings.kind or "stills",
        entries,
        frozenset(kinds),
        found.class_names,
        found.class_set,
        found.files,
        labelled_classes=frozenset(labelled),
    )


def _files(photos: Sequence[Photo]) -> list[Path]:
    return [path for photo in photos for path in (photo.path, photo.label_file) if path]


def _still(photo: Photo, settings: SourceSettings) -> Footage:
    footage = image_footage([photo.path], upright=_labelled_upright(photo, settings))
    return replace(footage, labels=lambda _: _labels(photo, footage.size))


def _clip(photos: Sequence[Photo], settings: SourceSettings) -> Footage:
    paths = [photo.path for photo in photos]
    check_sizes([paths[0], *paths[settings.skip :][: settings.frames]])
    footage = image_footage(paths, upright=_labelled_upright(photos[0], settings))
    # A faster sensor sees a frame twice, and an export needs an id for each time.
    frames = [replace(photo, truth=replace(photo.truth, image_id=None)) for photo in photos]
    return replace(footage, labels=lambda index: _labels(frames[index], footage.size))


def _labels(photo: Photo, size: Size) -> Labels:
    truth = photo.truth
    if photo.relative:
        truth = replace(truth, boxes_xywh=truth.boxes_xywh * np.tile(size[::-1], 2))
    return box_labels(truth, size, photo.salience and partial(photo.salience, size))


def _labelled_upright(photo: Photo, settings: SourceSettings) -> bool:
    """Tools show a photo either as EXIF turns it or as it is stored, and some state the other size."""
    stated, choice = photo.stated_size, settings.exif_rotation
    if stated is None or (stated == (upright := image_footage([photo.path]).size) and choice is None):
        return choice != "ignore"
    stored = image_footage([photo.path], upright=False).size
    if stated not in (upright, stored):
        turned = " Photo and labels may disagree on rotation." if stated == upright[::-1] else ""
        raise InputError(
            f"{photo.path} is {upright[1]}x{upright[0]}, "
            f"but {photo.label_file} says {stated[1]}x{stated[0]}.{turned}"
        )
    if choice is not None:
        return choice == "apply"
    boxes = photo.truth.boxes_xywh
    reach = (boxes[:, :2] + boxes[:, 2:]).max(axis=0, initial=0)[::-1] - _OVERHANG_PX
    if len(boxes) and ((reach <= upright).all() or (reach > stored).any()):
        raise InputError(
            f"source.exif_rotation: photo and labels may disagree on rotation. EXIF turns {photo.path} to "
            f"{upright[1]}x{upright[0]}, but {photo.label_file} states its size before the turn. "
            "Set this key to apply if the boxes were drawn on the upright photo, or else to ignore."
        )
    return False
