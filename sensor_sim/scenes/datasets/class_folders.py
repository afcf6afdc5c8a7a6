"""One folder of images for each class, ImageNet's synsets included."""

import re
from dataclasses import replace
from functools import partial
from itertools import zip_longest
from pathlib import Path

from sensor_sim.errors import InputError
from sensor_sim.scenario.source import SourceSettings
from sensor_sim.scenes.catalog import Catalog, Entry, Footage
from sensor_sim.scenes.contract import ClassSet, LabelKind, Labels
from sensor_sim.scenes.datasets import cifar, salient
from sensor_sim.scenes.datasets.stray_labels import stray_in_set
from sensor_sim.scenes.folders import choose_split, folders_in, read_text, split_folders
from sensor_sim.scenes.images import count_images, image_footage, images_in
from sensor_sim.scenes.video import videos_in

_SYNSET = re.compile(r"n\d{8}")
_SYNSET_LISTS = ("synsets.txt", "LOC_synset_mapping.txt", "synset_words.txt")
_IMAGENET_CLASSES = 1000
_KNOWN_SETS: dict[ClassSet, tuple[str, ...]] = {"cifar10": cifar.CLASSES, "davsod": salient.CLASSES}


def find(root: Path, settings: SourceSettings) -> Catalog | None:
    # A stray picture may lie beside the classes, but a folder of frames may have a few folders too.
    if count_images(root) >= len(folders_in(root)) or videos_in(root):
        return None
    root = root / "images" if folders_in(root / "images") else root
    splits = split_folders(root)
    folder = splits[choose_split(splits, settings.split, root)] if splits else root
    classes = {child.name: images for child in folders_in(folder) if (images := images_in(child))}
    if not classes:
        return None

    files: list[Path] = []
    class_set: ClassSet | None
    if all(_SYNSET.fullmatch(name) for name in classes):
        synsets, files = _synsets(folder, list(classes))
        keys, names, class_set = list(synsets), list(synsets.values()), "imagenet"
    else:
        # Numbered over all splits, so that a class missing from one does not shift the others.
        keys = sorted({*classes, *(child.name for part in splits.values() for child in folders_in(part))})
        class_set = next((name for name, known in _KNOWN_SETS.items() if set(keys) == set(known)), None)
        keys = names = list(_KNOWN_SETS[class_set]) if class_set else keys
    ids = {key: class_id for class_id, key in enumerate(keys)}

    by_class = [
        [Entry(f"{name}/{path.name}", [path], partial(_footage, path, ids[name])) for path in images]
        for name, images in classes.items()
    ]
    # Classes take turns, so that the first images are a balanced sample.
    entries = [entry for turn in zip_longest(*by_class) for entry in turn if entry]
    # One folder alone is more likely a pile of photos than a class.
    kinds: frozenset[LabelKind] = frozenset({"classes"} if len(keys) > 1 else ())
    class_names = dict(enumerate(names))
    catalog = Catalog("stills", entries, kinds, class_names, class_set, files, has_splits=bool(splits))
    return replace(catalog, stray_labels=stray_in_set(catalog))


def _footage(path: Path, class_id: int) -> Footage:
    return image_footage([path], labels=lambda _: Labels(class_id=class_id))


def _synsets(folder: Path, present: list[str]) -> tuple[dict[str, str], list[Path]]:
    """ImageNet's synsets in the order of its class indices, with their names; and the file that says so."""
    lists = [place / name for place in (folder, *folder.resolve().parents[:4]) for name in _SYNSET_LISTS]
    path = next((path for path in lists if path.is_file()), None)
    if path is None:
        if len(present) == _IMAGENET_CLASSES:
            return {synset: synset for synset in sorted(present)}, []
        raise InputError(
            f"{folder} has {len(present)} of ImageNet's {_IMAGENET_CLASSES} synsets, so their class indices "
            f"are unknown. Put a list of all of them beside it, as one of: {', '.join(_SYNSET_LISTS)}."
        )
    rows = [line.split(maxsplit=1) for line in read_text(path).splitlines() if line.strip()]
    synsets = {row[0]: row[-1].strip() for row in sorted(rows)}
    if len(synsets) != _IMAGENET_CLASSES:
        raise InputError(f"{path} lists {len(synsets)} synsets instead of ImageNet's {_IMAGENET_CLASSES}.")
    if unknown := [synset for synset in present if synset not in synsets]:
        raise InputError(f"{folder / unknown[0]} is not a synset of {path}.")
    return synsets, [path]
