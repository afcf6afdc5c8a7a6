"""COCO's instance annotations, and any set that is labelled in its format."""

import json
from collections import Counter
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Annotated, Any, NotRequired, TypedDict

import numpy as np
from pydantic import BeforeValidator, Field, FiniteFloat, TypeAdapter, ValidationError

from sensor_sim.errors import InputError
from sensor_sim.scenes.catalog import Size
from sensor_sim.scenes.contract import Role, Truth
from sensor_sim.scenes.datasets.photos import Photo, PhotoSet
from sensor_sim.scenes.folders import SPLIT_FOLDERS, locate
from sensor_sim.scenes.images import only_image_folder
from sensor_sim.scenes.labels import box_salience

_Text = Annotated[str, BeforeValidator(lambda value: str(value) if isinstance(value, int | float) else value)]
_Id = Annotated[Annotated[int, Field(ge=-(2**63), lt=2**63)] | _Text, Field(union_mode="left_to_right")]
_Length = Annotated[FiniteFloat, Field(ge=0)]


class _Image(TypedDict):
    id: _Id
    file_name: str
    height: NotRequired[int | None]
    width: NotRequired[int | None]


class _Annotation(TypedDict):
    image_id: _Id
    category_id: _Id
    bbox: tuple[FiniteFloat, FiniteFloat, _Length, _Length]
    iscrowd: NotRequired[bool | None]
    segmentation: NotRequired[Any]
    track_id: NotRequired[Any]
    attributes: NotRequired[Any]


class _Category(TypedDict):
    id: _Id
    name: _Text


class _Instances(TypedDict):
    images: list[_Image]
    annotations: list[_Annotation]
    categories: list[_Category]


def split_files(root: Path) -> dict[str, Path]:
    """The labels of each split, with the default first."""
    files = {_split_of(path): path for path in sorted(root.glob("annotations/instances_*.json"))}
    files |= {split.rstrip("0123456789"): path for split, path in files.items()}  # val is the newest val
    return dict(sorted(files.items(), key=lambda item: item[0].lower() not in SPLIT_FOLDERS["val"]))


def is_labels(path: Path) -> bool:
    """Whether a JSON file means to be COCO labels, even if it is broken."""
    content = path.read_bytes().replace(b"\0", b"")  # UTF-16 is JSON too
    return b'"images"' in content and any(key in content for key in (b'"categories"', b'"file_name"'))


def is_task_list(path: Path) -> bool:
    """Label Studio's own JSON, which is no COCO."""
    return path.suffix == ".json" and b'"rectanglelabels"' in path.read_bytes()


def named_after(images: Path) -> list[Path]:
    """The JSON files near a split's folder of images that have that split's name."""
    places = images.parent, images.parent / "annotations", images.parent.parent / "annotations"
    names = f"{images.name}.json", f"instances_{images.name}.json"
    return [place / name for place in places for name in names if (place / name).is_file()]


def _split_of(path: Path) -> str:
    """The split that a label file is named after."""
    return path.stem.removeprefix("instances_")


def _read(path: Path) -> _Instances:
    try:
        instances = TypeAdapter(_Instances).validate_python(json.loads(path.read_bytes()))
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"])) or "the top level"
        raise InputError(f"{path} is not COCO instance labels. At {place}: {fault['msg']}.") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}.") from error
    for what, values in (
        ("image id", [image["id"] for image in instances["images"]]),
        ("file name", [image["file_name"] for image in instances["images"]]),
        ("category id", [category["id"] for category in instances["categories"]]),
    ):
        if repeated := [value for value, count in Counter(values).items() if count > 1]:
            raise InputError(f"{path} lists the {what} {repeated[0]} twice.")
    return instances


def read(path: Path, root: Path) -> PhotoSet:
    """The images are looked for in and under `root`."""
    instances = _read(path)
    class_ids = _numbered(category["id"] for category in instances["categories"])
    image_ids = _numbered(image["id"] for image in instances["images"])
    names = {class_ids[category["id"]]: category["name"].strip() for category in instances["categories"]}
    annotations: dict[_Id, list[_Annotation]] = {key: [] for key in image_ids}
    for place, annotation in enumerate(instances["annotations"]):
        if annotation["image_id"] not in annotations or annotation["category_id"] not in class_ids:
            raise InputError(
                f"{path}: annotations.{place} names image {annotation['image_id']} and category "
                f"{annotation['category_id']}, which are not both listed."
            )
        annotations[annotation["image_id"]].append(annotation)
    tracks = [_track(annotation) for annotation in instances["annotations"]]
    track_ids = None if "None" in tracks else _numbered(dict.fromkeys(tracks))

    split = _split_of(path)
    places = root / split, root / "images" / split, root, root / "images", root / "data", root / "img1"
    folders = [folder for folder in (*places, only_image_folder(root)) if folder and folder.is_dir()]
    photos: dict[Path, Photo] = {}
    for image in sorted(instances["images"], key=lambda image: image_ids[image["id"]]):
        name, own = image["file_name"].strip().replace("\\", "/"), annotations[image["id"]]
        if (file := locate(name, folders)) is None and not photos:
            raise InputError(f"{path} lists the image {name}, which is not in {root} or its image folder.")
        file = file or next(iter(photos)).parent / name  # an error only if the run needs it
        if file in photos:
            raise InputError(f"{path} lists {photos[file].name} and {name}, but here both are {file}.")
        truth = Truth(
            np.array([a["bbox"] for a in own], float).reshape(-1, 4),
            np.array([class_ids[a["category_id"]] for a in own], np.int64),
            np.array([Role.EXCUSED if a.get("iscrowd") else Role.SCORED for a in own], np.int64),
            np.array([track_ids[_track(a)] for a in own], np.int64) if track_ids else None,
            image_ids[image["id"]],
        )
        height, width = image.get("height"), image.get("width")
        size = (height, width) if height and width else None
        name = name if file.as_posix().endswith("/" + name) else file.name
        photos[file] = Photo(name, file, truth, path, size, salience=partial(_foreground, own, path))
    is_coco = len(names) == 80 and (names.get(1), names.get(90)) == ("person", "toothbrush")
    return PhotoSet(list(photos.values()), names, path, [path], "coco" if is_coco else None)


def _numbered(ids: Iterable[_Id]) -> dict[_Id, int]:
    """Ids that are all numbers stay. Text ids are numbered in their order, from 1."""
    ids = list(ids)
    numbers = [key for key in ids if isinstance(key, int)]
    return dict(zip(ids, numbers if len(numbers) == len(ids) else range(1, len(ids) + 1), strict=True))


def _track(annotation: _Annotation) -> str:
    """CVAT keeps a box's track among its attributes."""
    attributes = annotation.get("attributes")
    return str(
        annotation.get("track_id", attributes.get("track_id") if isinstance(attributes, dict) else None)
    )


def _foreground(annotations: list[_Annotation], labels_path: Path, size: Size) -> np.ndarray:
    """The masks of all objects and crowds, and the boxes of those that have no mask."""
    foreground = np.zeros(size, np.float32)
    for annotation in annotations:
        try:
            shape = _decode_mask(annotation.get("segmentation") or [], size)
        except (KeyError, TypeError, ValueError, OverflowError) as error:
            image_id = annotation["image_id"]
            raise InputError(
                f"{labels_path}: a segmentation of image {image_id} is wrong: {error}"
            ) from error
        shape = box_salience(np.array([annotation["bbox"]]), size) if shape is None else shape
        np.maximum(foreground, shape, out=foreground)
    return foreground


def _decode_mask(shape: Any, size: Size) -> np.ndarray | None:
    """Checks first, because pycocotools trusts its input: a NaN in a polygon hangs it."""
    from pycocotools import mask

    if isinstance(shape, dict):
        plain = isinstance(shape["counts"], list)
        if tuple(shape["size"]) != size or (plain and sum(shape["counts"]) != size[0] * size[1]):
            raise ValueError("its runs do not cover the image")
        return mask.decode(mask.frPyObjects(shape, *size) if plain else shape)
    polygons = [np.array(polygon, float) for polygon in shape if len(polygon) >= 6]
    if not all((np.abs(polygon) < 10 * max(size)).all() for polygon in polygons):
        raise ValueError("a polygon's corner is not a number near the image")
    return (
        mask.decode(mask.merge(mask.frPyObjects([p.tolist() for p in polygons], *size))) if polygons else None
    )
