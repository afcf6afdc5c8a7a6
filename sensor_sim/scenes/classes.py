"""Renaming, joining and leaving out the classes of a source's labels."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from unicodedata import normalize

import numpy as np

from sensor_sim.errors import InputError, suggest
from sensor_sim.scenes.catalog import Catalog, Entry, Footage, Size
from sensor_sim.scenes.contract import Labels, Truth
from sensor_sim.scenes.labels import box_labels


def renamed(catalog: Catalog, wanted: Mapping[str, str | None]) -> Catalog:
    """Classes that end up with one name become one class, since networks answer by name."""
    old_names = catalog.class_names
    _check(catalog, wanted)
    if not wanted and "boxes" not in catalog.label_kinds:
        return catalog  # ImageNet has two cranes
    wanted = {_plain(name): new for name, new in wanted.items()}
    new_names = {key: wanted.get(_plain(name), name) for key, name in old_names.items()}
    names = {key: normalize("NFC", name) for key, name in new_names.items() if name is not None}
    first: dict[str, int] = {}
    # A Roboflow export repeats a name in a parent class that has no labels.
    for key in sorted(names, key=lambda key: key not in catalog.labelled_classes):
        first.setdefault(_plain(names[key]), key)
    ids = {key: first[_plain(name)] for key, name in names.items()}
    if catalog.labelled_classes and not catalog.labelled_classes & set(ids):
        raise InputError("source.classes leaves out every class that has labels.")
    # Mapping a class to itself says that a consumer need not know it.
    self_mapped = {name for name, new in wanted.items() if new and _plain(new) == name}
    needed = {key for key in catalog.labelled_classes if _plain(old_names[key]) not in self_mapped}
    entries = catalog.entries
    if any(ids.get(key) != key for key in old_names):
        entries = [replace(entry, open=partial(_open, entry, ids)) for entry in entries]
    return replace(
        catalog,
        entries=entries,
        class_names={key: name for key, name in names.items() if ids[key] == key},
        class_set=None if wanted else catalog.class_set,
        labelled_classes=frozenset(ids[key] for key in needed if key in ids),
    )


def _check(catalog: Catalog, wanted: Mapping[str, str | None]) -> None:
    known = catalog.class_names.values()
    for name in wanted:
        if _plain(name) not in map(_plain, known):
            raise InputError(f"source.classes: the labels have no '{name}'. {suggest(name, known)}")
    if None in wanted.values() and "classes" in catalog.label_kinds:
        raise InputError("source.classes: only classes of boxes can be left out.")


def _plain(name: str) -> str:
    return normalize("NFKC", name).strip().casefold()


def _open(entry: Entry, ids: Mapping[int, int]) -> Footage:
    footage = entry.open()
    return replace(footage, labels=footage.labels and partial(_labels, footage.labels, ids, footage.size))


def _labels(load: Callable[[int], Labels], ids: Mapping[int, int], size: Size, index: int) -> Labels:
    labels = load(index)
    if (truth := labels.truth) is None:
        return labels if labels.class_id is None else replace(labels, class_id=ids[labels.class_id])
    kept = np.isin(truth.class_ids, list(ids))
    class_ids = np.array([ids[key] for key in truth.class_ids[kept].tolist()], np.int64)
    track_ids = None if truth.track_ids is None else truth.track_ids[kept]
    truth = Truth(truth.boxes_xywh[kept], class_ids, truth.roles[kept], track_ids, truth.image_id)
    return box_labels(truth, size, labels.salience if kept.all() else None)
