"""Video with masks or fixations: DAVIS, DAVSOD and DHF1K."""

import csv
import io
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import partial
from pathlib import Path

import numpy as np

from sensor_sim.errors import InputError, suggest
from sensor_sim.scenario.source import SourceSettings
from sensor_sim.scenes.catalog import Catalog, Entry, Footage
from sensor_sim.scenes.contract import LabelKind, Labels
from sensor_sim.scenes.folders import choose_split, files_in, folders_in, read_text, split_folders
from sensor_sim.scenes.images import count_images, image_footage, images_in, read_map
from sensor_sim.scenes.video import video_footage, videos_in

CLASSES = ("human", "animal", "vehicle", "artifact")
"""DAVSOD's four top categories."""

_DAVIS_RATE_HZ = Fraction(24)
_DHF1K_RATE_HZ = Fraction(30)  # DAVSOD is cut from DHF1K
_DHF1K_SPLITS = {"val": range(601, 701), "train": range(1, 601), "test": range(701, 1001)}
_FIXATION_SIGMA_PX = 30 / 2.355  # DHF1K's authors blur with 30 px full width at half maximum
_DAVSOD_SPLITS = {
    "val": ("davsod-validationset", "validation set", "val"),
    "easy": ("easy-35",),
    "normal": ("normal-25",),
    "difficult": ("difficult-20",),
    "test": ("test",),
    "train": ("davsod-trainingset", "training set", "train"),
}

_Loader = Callable[[Path], np.ndarray]


def _mask(path: Path) -> np.ndarray:
    return (read_map(path) > 0).astype(np.float32)


def _peak_of_one(density: np.ndarray) -> np.ndarray:
    return (density / (density.max() or 1)).astype(np.float32)


def _density(path: Path) -> np.ndarray:
    return _peak_of_one(read_map(path))


def _fixations(path: Path) -> np.ndarray:
    from scipy.ndimage import gaussian_filter

    return _peak_of_one(gaussian_filter(_mask(path), _FIXATION_SIGMA_PX, mode="constant"))


_MAP_FOLDERS: dict[str, _Loader] = {
    "GT_object_level": _mask,
    "ground-truth": _mask,
    "Fixation_maps_smoothed": _density,
    "maps": _density,
    "Fixation_maps": _fixations,
    "fixation": _fixations,
}
"""Where a DAVSOD or DHF1K clip keeps its salience; the first that is present is used."""


def find_davis(root: Path, settings: SourceSettings) -> Catalog | None:
    root = root / "DAVIS" if (root / "DAVIS" / "JPEGImages").is_dir() else root
    resolutions = [folder for folder in folders_in(root / "JPEGImages") if folders_in(folder)]
    if not resolutions:
        return None
    frames = resolutions[0]  # 480p sorts before 1080p and Full-Resolution
    names = [folder.name for folder in folders_in(frames)]
    sets = [root / "ImageSets" / name for name in ("2016", frames.name, "2017")]
    lists = {path.stem: path for folder in sets for path in files_in(folder, {".txt"})}
    files = []
    if lists and (settings.split or not settings.clips):
        split = choose_split(lists, settings.split or ("val" if "val" in lists else None), root)
        names, files = _davis_names(lists[split]), [lists[split]]
    masks = root / "Annotations" / frames.name
    entries = [_image_entry(name, frames / name, masks / name, _mask, _DAVIS_RATE_HZ) for name in names]
    masked = all(count_images(masks / name) >= count_images(frames / name) for name in names)
    kinds: frozenset[LabelKind] = frozenset({"masks"} if masked else ())
    return _with_categories(root, Catalog("clip", entries, kinds, files=files, has_splits=bool(lists)))


def _davis_names(path: Path) -> list[str]:
    """DAVIS 2017 lists clips; 2016 lists `/JPEGImages/480p/<clip>/00000.jpg` and its mask."""
    firsts = [Path(line.split()[0]) for line in read_text(path).splitlines() if line.strip()]
    return list(dict.fromkeys(first.parent.name or first.name for first in firsts))


def find_davsod(root: Path, settings: SourceSettings) -> Catalog | None:
    def clips_in(folder: Path) -> list[Path]:
        places = (folder, folder / folder.name, folder / "DAVSOD", folder / "Datasets" / "DAVSOD")
        return [clip for place in places for clip in folders_in(place) if (clip / "Imgs").is_dir()]

    splits = {
        name: found for name, f in split_folders(root, _DAVSOD_SPLITS).items() if (found := clips_in(f))
    }
    if splits:
        clips = splits[choose_split(splits, settings.split, root)]
    else:
        clips = [root.resolve()] if (root / "Imgs").is_dir() else clips_in(root)
    entries = [_image_entry(clip.name, clip / "Imgs", *_maps_of(clip), _DHF1K_RATE_HZ) for clip in clips]
    return _with_categories(root, Catalog("clip", entries, has_splits=bool(splits))) if clips else None


def find_dhf1k(root: Path, settings: SourceSettings) -> Catalog | None:
    videos = [video for video in videos_in(root / "video") if video.stem.isdecimal()]
    if not videos or not (root / "annotation").is_dir():
        return None
    if settings.split or not settings.clips:
        splits = {
            name: found
            for name, numbers in _DHF1K_SPLITS.items()
            if (found := [video for video in videos if int(video.stem) in numbers])
        }
        videos = splits[choose_split(splits, settings.split, root)] if splits else videos
    entries = [
        _video_entry(v, settings, *_maps_of(root / "annotation" / f"{int(v.stem):04d}")) for v in videos
    ]
    return _with_categories(root, Catalog("clip", entries, has_splits=True))


def _maps_of(clip: Path) -> tuple[Path, _Loader]:
    name = next((name for name in _MAP_FOLDERS if (clip / name).is_dir()), "ground-truth")
    return clip / name, _MAP_FOLDERS[name]


def _salience_labels(load: _Loader, path_of: Callable[[int], Path]) -> Callable[[int], Labels]:
    return lambda index: Labels(salience=partial(load, path_of(index)))


def _image_entry(name: str, frames: Path, maps: Path, load: _Loader, rate_hz: Fraction) -> Entry:
    images, map_files = images_in(frames), images_in(maps)

    def open_clip() -> Footage:
        if not images:
            raise InputError(f"{frames} holds no images.")
        labels = _salience_labels(load, lambda index: maps / f"{images[index].stem}.png")
        return image_footage(images, labels if map_files else None, rate_hz)

    return Entry(name, [*images, *map_files], open_clip)


def _video_entry(video: Path, settings: SourceSettings, maps: Path, load: _Loader) -> Entry:
    map_files = images_in(maps)
    labels = _salience_labels(load, lambda index: maps / f"{index + 1:04d}.png") if map_files else None
    return Entry(
        video.stem, [video, *map_files], lambda: replace(video_footage(video, settings), labels=labels)
    )


def _with_categories(root: Path, catalog: Catalog) -> Catalog:
    """Give every frame its clip's class, if a `categories.csv` names them."""
    path = root / "categories.csv"
    if not path.is_file():
        return catalog
    classes = _read_categories(path)

    def open_classed(entry: Entry) -> Footage:
        if entry.name not in classes:
            raise InputError(f"{path} gives no category for {entry.name}.")
        footage = entry.open()
        labels = footage.labels or (lambda _: Labels())
        return replace(footage, labels=lambda index: replace(labels(index), class_id=classes[entry.name]))

    return replace(
        catalog,
        entries=[replace(entry, open=partial(open_classed, entry)) for entry in catalog.entries],
        label_kinds=catalog.label_kinds | {"classes"},
        class_names=dict(enumerate(CLASSES)),
        class_set="davsod",
        files=[*catalog.files, path],
    )


def _read_categories(path: Path) -> dict[str, int]:
    text = read_text(path).lstrip()
    delimiter = max(",;\t", key=text.partition("\n")[0].count)
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    cells = ([cell.strip() for cell in row] for row in reader)
    rows = [row for row in cells if any(row)]
    header = [cell.lower() for cell in rows[0]] if rows else []
    if not {"sequence", "category"} <= set(header):
        raise InputError(f"{path} must start with a header that has the columns sequence and category.")
    classes: dict[str, int] = {}
    for row in rows[1:]:
        record = dict(zip(header, row, strict=False))
        name, category = record.get("sequence", ""), record.get("category", "").lower()
        if not name:
            raise InputError(f"{path}: the row {', '.join(row)} names no sequence.")
        if category not in CLASSES:
            raise InputError(f"{path}: {name} has the category '{category}'. {suggest(category, CLASSES)}")
        if classes.setdefault(name, CLASSES.index(category)) != CLASSES.index(category):
            raise InputError(f"{path} gives {name} two categories.")
    return classes
