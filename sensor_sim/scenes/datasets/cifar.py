"""CIFAR-10, binary version."""

from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from sensor_sim.errors import InputError
from sensor_sim.scenario.source import SourceSettings
from sensor_sim.scenes.catalog import Catalog, Entry, Footage, Size
from sensor_sim.scenes.contract import Labels
from sensor_sim.scenes.folders import choose_split
from sensor_sim.scenes.images import resize

CLASSES = ("airplane", "automobile", "bird", "cat", "deer", "dog", "frog", "horse", "ship", "truck")
_RECORD = np.dtype([("label", np.uint8), ("planes", np.uint8, (3, 32, 32))])
_BATCHES = {"test": "test_batch.bin", "train": "data_batch_*.bin"}


def find(root: Path, settings: SourceSettings) -> Catalog | None:
    folder = nested if (nested := root / "cifar-10-batches-bin").is_dir() else root
    splits = {split: files for split, pattern in _BATCHES.items() if (files := sorted(folder.glob(pattern)))}
    if not splits:
        if (root / "cifar-10-batches-py").is_dir() or (root / "test_batch").is_file():
            raise InputError(
                f"{root} is CIFAR-10's Python version, which is pickled. Use the binary version."
            )
        return None
    entries = []
    for path in splits[choose_split(splits, settings.split, root)]:
        records = _read_batch(path)
        entries += [
            Entry(f"{path.stem}-{place:05d}", [path], partial(_footage, records, place))
            for place in range(len(records))
        ]
    names = dict(enumerate(CLASSES))
    return Catalog("stills", entries, frozenset({"classes"}), names, "cifar10", has_splits=True)


def _read_batch(path: Path) -> np.ndarray:
    size = path.stat().st_size
    if size == 0 or size % _RECORD.itemsize:
        raise InputError(f"{path} is truncated: {size} bytes are no whole number of CIFAR-10 records.")
    records = np.memmap(path, _RECORD, mode="r")
    if records["label"].max() >= len(CLASSES):
        raise InputError(f"{path} is not CIFAR-10: it has a label above {len(CLASSES) - 1}.")
    return records


def _footage(records: np.ndarray, place: int) -> Footage:
    def read(indices: Iterable[int], size: Size) -> Iterator[np.ndarray]:
        for _ in indices:
            yield resize(np.array(records[place]["planes"].transpose(1, 2, 0), order="C"), size)

    return Footage((32, 32), 1, read, labels=lambda _: Labels(class_id=int(records[place]["label"])))
