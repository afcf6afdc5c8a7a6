"""Files that look like labels, but that no reader took."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from sensor_sim.errors import InputError
from sensor_sim.scenes.catalog import Catalog
from sensor_sim.scenes.datasets import coco
from sensor_sim.scenes.datasets.photos import IMAGE_FOLDERS, LABEL_FOLDERS, WITHOUT_LABELS
from sensor_sim.scenes.folders import files_in, folders_called, folders_in
from sensor_sim.scenes.images import count_images

_SUFFIXES = (".csv", ".json", ".jsonl", ".txt", ".xml")
_LABEL_NAME = re.compile(r"annot|label|ground.?truth|^_classes|^result\.json|(^|[._-])gt\b", re.I)
_MOST_FOLDERS = 20  # of a set with a folder for each class or clip


def refuse_stray_labels(folders: Sequence[Path], images: Sequence[Path]) -> None:
    """Stops a run on these images if any of the folders holds what looks like their labels."""
    if images and (path := next(_label_like(folders, {image.stem for image in images}), None)):
        raise InputError(
            f"{path} looks like labels, but not like COCO, YOLO, VOC or MOT labels of these images. "
            f"Export them in one of those formats, or name them in source.labels. {WITHOUT_LABELS}"
        )


def stray_beside_video(video: Path) -> Path | None:
    """A file that has the video's name, or a `gt.txt`. Other labels in its folder are other videos'."""
    neighbours = files_in(video.parent, _SUFFIXES) if os.access(video.parent, os.R_OK) else []
    own = (path for path in neighbours if _is_named_after(path, video))
    shared = (p for p in (video.with_name("gt.txt"), video.parent / "gt" / "gt.txt") if p.is_file())
    return next(own, None) or next(shared, None)


def stray_above(folder: Path, images: Sequence[Path]) -> Path | None:
    """A file that looks like labels, beside a folder that is named as part of a set, such as `images`."""
    if folder.name.lower() not in IMAGE_FOLDERS or not os.access(folder.parent, os.R_OK):
        return None
    return next(_label_like([folder.parent], {image.stem for image in images}), None)


def stray_in_set(catalog: Catalog) -> Path | None:
    """A file that looks like labels, in the folders of a set's videos or images."""
    files = [entry.files[0] for entry in catalog.entries]
    folders = list(dict.fromkeys(file.parent for file in files))[:_MOST_FOLDERS]
    return next(_label_like(folders, {file.stem for file in files}), None)


def _is_named_after(path: Path, video: Path) -> bool:
    """Such as clip.txt, clip.gt.txt and clip_labels.json, but not clip2.gt.txt."""
    ending = path.stem.removeprefix(video.stem)
    return path.stem.startswith(video.stem) and (not ending or bool(_LABEL_NAME.match(ending.strip(". _-"))))


def _label_like(folders: Sequence[Path], stems: set[str]) -> Iterator[Path]:
    for folder in folders:
        for path in files_in(folder, _SUFFIXES):
            if path.stem in stems or _LABEL_NAME.search(path.name) or coco.is_task_list(path):
                yield path
        for inner in folders_called(folder, (*LABEL_FOLDERS, "gt")):
            yield from files_in(inner, _SUFFIXES)
        for inner in folders_in(folder)[:_MOST_FOLDERS]:
            if os.access(inner, os.R_OK) and not count_images(inner):
                yield from (path for path in files_in(inner, (".txt", ".xml")) if path.stem in stems)
