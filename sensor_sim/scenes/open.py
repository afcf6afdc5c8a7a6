"""From a scenario's `source` section to frames and labels."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

from sensor_sim.errors import InputError, suggest
from sensor_sim.files import legible
from sensor_sim.scenario.source import SourceSettings
from sensor_sim.scenes import builtin, media
from sensor_sim.scenes.catalog import Catalog, Entry, Footage, Size, check_size
from sensor_sim.scenes.classes import renamed
from sensor_sim.scenes.contract import Clip, Source
from sensor_sim.scenes.datasets import boxed, cifar, class_folders, mot, salient
from sensor_sim.scenes.depth import as_stated
from sensor_sim.scenes.fitting import fit_clip, frozen, window
from sensor_sim.scenes.folders import folders_in

_Reader = Callable[[Path, SourceSettings], Catalog | None]
# From the most distinctive layout to the least; the first reader that knows the path wins.
_FILE_READERS = (boxed.find_described, boxed.find_stated, boxed.find_image, media.find_file)
_FOLDER_READERS = (
    boxed.find_stated,
    cifar.find,
    mot.find,
    salient.find_davis,
    salient.find_dhf1k,
    salient.find_davsod,
    boxed.find,
    media.find_image_clips,
    class_folders.find,
    media.find_images,
    media.find_videos,
)
_UNLABELLED_FOLDER_READERS = (media.find_image_clips, media.find_images, media.find_videos)


def open_source(
    settings: SourceSettings, size: Size | None = None, frame_rate_hz: Fraction | None = None
) -> Source:
    """Open what `settings` names, for a sensor of that (height, width) and rate; None keeps the source's."""
    if size is not None:
        check_size(size, "The sensor's array")
    try:
        return _open(*_find(settings), settings, size, frame_rate_hz)
    except OSError as error:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from error


def _open(
    name: str, catalog: Catalog, settings: SourceSettings, size: Size | None, rate_hz: Fraction | None
) -> Source:
    _refuse_unused(settings, catalog, name)
    catalog = renamed(catalog, settings.classes or {})
    entries = _choose(catalog.entries, settings.clips)
    clips: Sequence[Clip]
    notes = []
    if catalog.kind == "stills":
        entries = [entries[i] for i in window(len(entries), settings.skip, settings.frames, "images")]
        clips = _Stills(entries, lambda entry: _still(entry, settings, size, rate_hz))
    else:
        entries = entries[:1] if settings.freeze else entries
        opened = [(entry.name, entry.open()) for entry in entries]
        clips = [_clip(*named, settings, size, rate_hz) for named in opened]
        notes += [footage.label_note for _, footage in opened if footage.label_note][:1]

    files = list(dict.fromkeys(chain(catalog.files, *(_files_used(entry, settings) for entry in entries))))
    if missing := next((file for file in files if not file.is_file()), None):
        raise InputError(f"{missing} is part of {name}, but there is no such file.")
    if (stray := catalog.stray_labels) and settings.labels is None and not settings.ignore_labels:
        files.append(stray)  # or a cached run would not know of it
        notes.append(
            f"{stray.name} lies beside the footage and looks like labels, but is not used. "
            "Name it in source.labels, with its one clip or folder as source.path; a video takes MOT text. "
            "Otherwise set source.ignore_labels."
        )
    return Source(
        legible(name),
        catalog.kind,
        clips,
        catalog.label_kinds,
        {class_id: legible(class_name) for class_id, class_name in catalog.class_names.items()},
        catalog.class_set,
        files,
        needed_classes=frozenset() if catalog.class_set else catalog.labelled_classes,
        label_notes=tuple(map(legible, notes)),
    )


def _find(settings: SourceSettings) -> tuple[str, Catalog]:
    """The source's name, and what the first reader that knows its path makes of it."""
    if settings.path is None:
        return builtin.NAME, builtin.builtin_catalog()
    path = settings.path.absolute()
    if not path.exists():
        raise InputError(f"source.path: {settings.path} does not exist.")
    if settings.labels is not None and not settings.labels.exists():
        raise InputError(f"source.labels: {settings.labels} does not exist.")
    readers: Sequence[_Reader] = _FILE_READERS if path.is_file() else _FOLDER_READERS
    if settings.ignore_labels:
        settings = settings.model_copy(update={"labels": None})
        readers = [media.find_file] if path.is_file() else _UNLABELLED_FOLDER_READERS
    for place in _unwrapped(path):
        for reader in readers:
            if catalog := reader(place, settings):
                return (place if place.is_file() else place.resolve()).name, catalog
    raise InputError(f"source.path: {settings.path} holds no images, no videos and no known data set.")


def _unwrapped(path: Path) -> list[Path]:
    """The path, and then the only folder inside it, as unpacking an archive leaves one."""
    inner = folders_in(path)
    return [path, *inner] if len(inner) == 1 else [path]


def _refuse_unused(settings: SourceSettings, catalog: Catalog, name: str) -> None:
    if settings.labels is not None and not catalog.takes_labels and not settings.ignore_labels:
        raise InputError(
            f"source.labels: {settings.labels.name} does not apply to {name}. "
            "MOT text labels one clip, and COCO, YOLO and VOC files label images."
        )
    if settings.split is not None and not catalog.has_splits:
        raise InputError(f"source.split: {name} has no splits.")
    if settings.kind not in (None, catalog.kind):
        raise InputError(f"source.kind: {name} can only be read as '{catalog.kind}'.")
    if settings.freeze and catalog.kind == "stills":
        raise InputError(f"{name} holds stills, but source.freeze and a usage profile need video.")
    if not catalog.entries:
        raise InputError(f"source.path: the chosen part of {name} is empty.")


def _choose(entries: Sequence[Entry], names: Sequence[str] | None) -> Sequence[Entry]:
    if names is None:
        return entries
    known = {name for entry in entries for name in (entry.name, entry.alias) if name}
    for name in names:
        if name not in known:
            raise InputError(f"source.clips: there is no '{name}'. {suggest(name, known)}")
    wanted = set(names)
    return [entry for entry in entries if entry.name in wanted or entry.alias in wanted]


def _files_used(entry: Entry, settings: SourceSettings) -> list[Path]:
    """Without the frames that the run leaves out. The first and the last decide how labels are numbered."""
    frames = entry.frame_files
    left_out = set(frames[1:-1]).difference(frames[settings.skip :][: settings.frames])
    return [file for file in entry.files if file not in left_out]


def _still(entry: Entry, settings: SourceSettings, size: Size | None, rate_hz: Fraction | None) -> Clip:
    footage = as_stated(entry.open(), range(1), settings, entry.name)
    return fit_clip(legible(entry.name), footage, range(1), size, rate_hz, settings.fit)


def _clip(
    name: str, footage: Footage, settings: SourceSettings, size: Size | None, rate_hz: Fraction | None
) -> Clip:
    if settings.frame_rate is not None:
        stated_hz = Fraction(settings.frame_rate).limit_denominator(100_000)
        footage = replace(footage, frame_rate_hz=stated_hz, times_s=None)
    kept = window(footage.frame_count, settings.skip, settings.frames, f"frames of {name}")
    footage = as_stated(footage, kept[:1] if settings.freeze else kept, settings, name)
    if settings.freeze:
        footage = frozen(footage, kept[0], settings.freeze, rate_hz)
        kept = range(footage.frame_count)
    return fit_clip(legible(name), footage, kept, size, rate_hz, settings.fit)


class _Stills(Sequence[Clip]):
    """Reads an image's header only when its clip is first asked for."""

    def __init__(self, entries: Sequence[Entry], open_entry: Callable[[Entry], Clip]) -> None:
        self._places = range(len(entries))
        self._clip = cache(lambda place: open_entry(entries[place]))

    def __len__(self) -> int:
        return len(self._places)

    def __iter__(self) -> Iterator[Clip]:
        return map(self._clip, self._places)

    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return [self._clip(place) for place in self._places[index]]
        return self._clip(self._places[index])
