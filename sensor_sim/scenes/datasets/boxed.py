"""Finding the labels that belong to photos, wherever COCO, YOLO and Pascal VOC exports put them."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from sensor_sim.errors import InputError
from sensor_sim.scenario.source import SourceSettings
from sensor_sim.scenes.catalog import Catalog
from sensor_sim.scenes.datasets import coco, mot, voc, yolo
from sensor_sim.scenes.datasets.photos import IMAGE_FOLDERS, LABEL_FOLDERS, PhotoSet, photo_catalog
from sensor_sim.scenes.datasets.stray_labels import refuse_stray_labels
from sensor_sim.scenes.folders import (
    SPLIT_FOLDERS,
    choose_split,
    file_names,
    files_in,
    folders_called,
    split_folders,
    stem_within,
)
from sensor_sim.scenes.images import (
    PICTURE_SUFFIXES,
    count_images,
    images_in,
    images_under,
    only_image_folder,
)

# CVAT's YOLO export calls the folder of a split obj_<split>_data.
_SPLITS = {split: (*names, *(f"obj_{name}_data" for name in names)) for split, names in SPLIT_FOLDERS.items()}


def find_stated(path: Path, settings: SourceSettings) -> Catalog | None:
    """Photos with the labels that `source.labels` names. MOT text is left to other readers."""
    labels = settings.labels
    if labels is None or (path.is_file() and path.suffix.lower() not in PICTURE_SUFFIXES):
        return None
    folder, suffix = path if path.is_dir() else path.parent, labels.suffix.lower()
    image_folder = _image_folder(folder) if path.is_dir() else folder
    images = (images_in(image_folder) or images_under(image_folder)) if path.is_dir() else [path]
    if labels.is_dir():
        found = _one_file_each(image_folder, images, [labels], settings)
    elif suffix == ".json":
        found = coco.read(labels, folder)
    elif suffix in yolo.YAML_SUFFIXES:
        if labels.resolve().parent == path.resolve() and (found := yolo.read_split(labels, settings)):
            return replace(photo_catalog(found, path, settings), has_splits=True, takes_labels=True)
        found = _one_file_each(image_folder, images, _label_folders(image_folder, folder), settings, labels)
    elif suffix == ".xml":
        if path.is_dir():
            raise InputError(f"source.labels: name the folder of Pascal VOC files, not {labels.name} alone.")
        found = voc.read(images, [labels])
    elif path.is_file() and labels.stem == path.stem and settings.kind != "clip":
        found = yolo.read(images, [labels], yolo.names_near(labels.parent))
    else:
        return None
    if found is None or not (catalog := photo_catalog(found, path, settings)).entries:
        raise InputError(f"source.labels: {labels} labels no image of {path}.")
    return replace(catalog, takes_labels=True)


def find_described(path: Path, settings: SourceSettings) -> Catalog | None:
    """A YOLO set whose `data.yaml` is the path."""
    if path.suffix.lower() not in yolo.YAML_SUFFIXES:
        return None
    if found := yolo.read_split(path, settings):
        return replace(photo_catalog(found, path.parent, settings), has_splits=True)
    raise InputError(f"source.path: none of the train, val or test images that {path} names can be found.")


def find(root: Path, settings: SourceSettings) -> Catalog | None:
    """A folder that holds labelled photos, directly or in splits."""
    if settings.labels is not None:
        return None
    if splits := coco.split_files(root):
        found = coco.read(splits[choose_split(splits, settings.split, root)], root)
        return replace(photo_catalog(found, root, settings), has_splits=True)
    if (config := yolo.config_in(root)) and (described := yolo.read_split(config, settings)):
        return replace(photo_catalog(described, root, settings), has_splits=True)

    parts = split_folders(root, _SPLITS) or split_folders(root / "images")
    part = parts[choose_split(parts, settings.split, root)] if parts else root
    folder = _image_folder(part)
    own_images, lists = images_in(folder), voc.split_lists(root)
    # An export keeps the folders that were uploaded. Anywhere else, folders are classes or clips.
    may_nest = folder != root or "images" in root.parts[-2:]
    images = own_images or (images_under(folder) if may_nest else [])
    if images and lists:
        images = voc.listed(images, folder, lists[choose_split(lists, settings.split, root)])
    if images and (beside := _beside(folder, images, settings, part)):
        beside = replace(beside, files=[*beside.files, *lists.values()])
        return replace(photo_catalog(beside, root, settings), has_splits=bool(parts or lists))
    if folder != root and not mot.truth_of_frames(folder).is_file():
        refuse_stray_labels([root, folder.parent, folder], own_images)
    return None


def find_image(path: Path, settings: SourceSettings) -> Catalog | None:
    """One photo of a labelled set. Without a box to find, it is taken as unlabelled."""
    if settings.labels is None and path.suffix.lower() in PICTURE_SUFFIXES:
        found = _beside(path.parent, [path], settings, path.parent)
        if found and any(len(photo.truth.roles) for photo in found.photos if photo.path.name == path.name):
            return photo_catalog(found, path, settings)
    return None


def _image_folder(folder: Path) -> Path:
    """The folder itself, or that inside it which holds its images. A stray picture may lie beside that."""
    usual = folders_called(folder, IMAGE_FOLDERS)
    fullest = max([folder, *usual], key=count_images)
    if count_images(fullest):
        return fullest
    return only_image_folder(folder) or next(iter(usual), folder)


def _is_part_of_parent(images: Path, root: Path) -> bool:
    """Whether what lies beside this folder of images is about them. `root` is the folder that was named."""
    return images.name.lower() in IMAGE_FOLDERS or images.parent == root


def _label_folders(images: Path, root: Path) -> list[Path]:
    folders = [images, *folders_called(images, LABEL_FOLDERS)]
    if _is_part_of_parent(images, root):
        folders += folders_called(images.parent, LABEL_FOLDERS)
    if images.parent.name.lower() in IMAGE_FOLDERS:
        folders += [labels / images.name for labels in folders_called(images.parent.parent, LABEL_FOLDERS)]
    return folders


def _beside(folder: Path, images: Sequence[Path], settings: SourceSettings, root: Path) -> PhotoSet | None:
    """The labels that lie with these images of `folder`."""
    places = _label_folders(folder, root)
    if found := _one_file_each(folder, images, places, settings):
        return found
    if _is_part_of_parent(folder, root):
        places.append(folder.parent)
    paths = [path for place in places for path in files_in(place, {".json"})]
    paths += [*coco.named_after(folder), *coco.named_after(root)]
    stems = {image.stem for image in images}
    paths = [path for path in dict.fromkeys(paths) if path.stem not in stems and coco.is_labels(path)]
    if len(paths) > 1:
        raise InputError(f"source.labels: {folder} has the labels {paths[0]} and {paths[1].name}. Name one.")
    return coco.read(paths[0], folder) if paths else None


def _one_file_each(
    image_folder: Path,
    images: Sequence[Path],
    label_folders: Sequence[Path],
    settings: SourceSettings,
    names: Path | None = None,
) -> PhotoSet | None:
    """VOC or YOLO labels, from the first of the folders that has any. They mirror the images' folders."""
    stems = {image: stem_within(image_folder, image) for image in images}
    inner_folders = {stem[: stem.rfind("/") + 1] for stem in stems.values()}
    for folder in label_folders:
        present = {inner + name for inner in inner_folders for name in file_names(folder / inner)}
        if labelled := [image for image in images if f"{stems[image]}.xml" in present]:
            # A photo without a file has not been labelled, but a clip needs all its frames.
            kept = images if settings.kind == "clip" else labelled
            return voc.read(kept, [folder / f"{stems[image]}.xml" for image in kept])
        if any(f"{stem}.txt" in present for stem in stems.values()):
            labels = [folder / f"{stems[image]}.txt" for image in images]
            return yolo.read(images, labels, names or yolo.names_near(folder))
    return None
