"""Plain videos and images, with or without MOT labels."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from sensor_sim.errors import InputError
from sensor_sim.scenario.source import SourceSettings
from sensor_sim.scenes.catalog import Catalog, Entry, Footage
from sensor_sim.scenes.datasets.mot import labelled_catalog, truth_of_frames
from sensor_sim.scenes.datasets.stray_labels import (
    refuse_stray_labels,
    stray_above,
    stray_beside_video,
    stray_in_set,
)
from sensor_sim.scenes.folders import folders_in
from sensor_sim.scenes.frame_checks import check_alike, check_sizes
from sensor_sim.scenes.image_files import VIDEO_FRAME_SUFFIXES
from sensor_sim.scenes.images import PICTURE_SUFFIXES, count_images, image_footage, images_in, stack_footage
from sensor_sim.scenes.video import video_footage, videos_in

_NOT_FOOTAGE = {
    **dict.fromkeys((".7z", ".gz", ".rar", ".tar", ".tgz", ".zip"), "Unpack it, and name the folder."),
    **dict.fromkeys((".json", ".xml"), "Name the footage here, and its labels in source.labels."),
}


def find_file(path: Path, settings: SourceSettings) -> Catalog:
    """One image, one stack of images or one video."""
    suffix = path.suffix.lower()
    if suffix in _NOT_FOOTAGE:
        raise InputError(f"source.path: {path} is no video and no image. {_NOT_FOOTAGE[suffix]}")
    entry = _video_entry(path.stem, path, settings)
    if suffix in PICTURE_SUFFIXES - VIDEO_FRAME_SUFFIXES:
        stack = stack_footage(path)
        if stack.frame_count == 1:
            return _images(path.stem, [path], settings, stills=settings.kind != "clip")
        if settings.kind == "stills":
            pages = range(stack.frame_count)
            entries = [Entry(f"{path.name}/{i + 1}", [path], partial(_page, stack, i)) for i in pages]
            return Catalog("stills", entries)
        if suffix != ".gif":  # FFmpeg knows when each of its frames is shown
            entry = replace(entry, open=lambda: stack)
    return replace(_one_clip(entry, settings), stray_labels=stray_beside_video(path))


def find_images(root: Path, settings: SourceSettings) -> Catalog | None:
    """A folder of images, as one clip or as stills."""
    images = images_in(root)
    if not images:
        return None
    if settings.kind is None and len(images) <= len(videos := videos_in(root)):
        raise InputError(
            f"source.path: {root} holds videos, such as {videos[0].name}, and images. "
            "Name one video, or set source.kind to read the images."
        )
    stills = settings.kind == "stills"
    if settings.labels is not None or settings.ignore_labels:
        return _images(root.name, images, settings, stills)
    if not stills and (truth := truth_of_frames(root)).is_file():
        return _images(root.name, images, settings.model_copy(update={"labels": truth}), stills)
    refuse_stray_labels([root], images)
    return replace(_images(root.name, images, settings, stills), stray_labels=stray_above(root, images))


def find_videos(root: Path, settings: SourceSettings) -> Catalog | None:
    """A folder of videos, which are a clip each."""
    videos = videos_in(root)
    stems_differ = len({video.stem for video in videos}) == len(videos)
    entries = [_video_entry(video.stem if stems_differ else video.name, video, settings) for video in videos]
    return _clips(entries, [video.with_suffix(".gt.txt") for video in videos], settings)


def find_image_clips(root: Path, settings: SourceSettings) -> Catalog | None:
    """With `kind: clip`, each folder of images is a clip rather than a class."""
    if settings.kind != "clip" or count_images(root):
        return None
    folders = {folder: images for folder in folders_in(root) if (images := images_in(folder))}
    entries = [_frames_entry(folder.name, images, settings) for folder, images in folders.items()]
    return _clips(entries, [truth_of_frames(folder) for folder in folders], settings)


def _video_entry(name: str, path: Path, settings: SourceSettings) -> Entry:
    return Entry(name, [path], partial(video_footage, path, settings))


def _frames_entry(name: str, paths: list[Path], settings: SourceSettings) -> Entry:
    def open_frames() -> Footage:
        used = paths[settings.skip :][: settings.frames]
        check_sizes([paths[0], *used])
        if settings.kind is None and settings.labels is None:
            check_alike(used)
        return image_footage(paths)

    return Entry(name, paths, open_frames, frame_files=paths)


def _page(stack: Footage, index: int) -> Footage:
    return replace(
        stack, frame_count=1, read=lambda indices, size: stack.read((index for _ in indices), size)
    )


def _images(name: str, paths: list[Path], settings: SourceSettings, stills: bool) -> Catalog:
    if stills:
        return Catalog("stills", [Entry(path.name, [path], partial(image_footage, [path])) for path in paths])
    return _one_clip(_frames_entry(name, paths, settings), settings)


def _clips(entries: list[Entry], truths: list[Path], settings: SourceSettings) -> Catalog | None:
    """`truths` is where each clip's MOT text would be. If one clip has it, all must."""
    if not entries:
        return None
    if len(entries) == 1 and settings.labels is not None:
        return _one_clip(entries[0], settings)
    if any(truth.is_file() for truth in truths) and not settings.ignore_labels:
        return labelled_catalog(entries, truths, settings)
    catalog = Catalog("clip", entries)
    return replace(catalog, stray_labels=stray_in_set(catalog))


def _one_clip(entry: Entry, settings: SourceSettings) -> Catalog:
    if settings.labels is None:
        return Catalog("clip", [entry])
    return replace(labelled_catalog([entry], [settings.labels], settings), takes_labels=True)
