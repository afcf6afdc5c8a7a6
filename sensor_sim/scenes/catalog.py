"""What a reader finds at a path, before the scenario picks from it and fits it to the sensor."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path

import numpy as np

from sensor_sim.errors import InputError
from sensor_sim.scenes.contract import ClassSet, Kind, LabelKind, Labels
from sensor_sim.scenes.framing import Size as Size

MAX_SIDE = 16_384
MAX_PIXELS = 100_000_000


@dataclass(frozen=True)
class Footage:
    """A whole clip or still, at its own size and rate."""

    size: Size
    frame_count: int
    read: Callable[[Iterable[int], Size], Iterator[np.ndarray]]
    """Streams the frames at strictly rising indices, resized."""
    frame_rate_hz: Fraction | None = None
    """None where the files state none."""
    times_s: np.ndarray | None = None
    """For a variable rate only: the start of each frame, then the end of the last."""
    labels: Callable[[int], Labels] | None = None
    bits: int | None = 8
    """The depth that the files state; `read` scales it up to fill 8 or 16 bits. None for floating point."""
    stored_size: Size | None = None
    """Of a video before its pixels were made square. Labelling tools work in these pixels."""
    label_note: str | None = None
    """What a user should know about how the labels were read."""


@dataclass(frozen=True)
class Entry:
    """A clip or still that has not been opened yet."""

    name: str
    files: Sequence[Path]
    open: Callable[[], Footage]
    alias: str | None = None
    """Another name that `source.clips` may use."""
    frame_files: Sequence[Path] = ()
    """Those of `files` that are one frame each, in order."""


@dataclass(frozen=True)
class Catalog:
    """The clips or stills at a path, and what they are labelled with."""

    kind: Kind
    entries: Sequence[Entry]
    label_kinds: frozenset[LabelKind] = frozenset()
    class_names: Mapping[int, str] = field(default_factory=dict)
    class_set: ClassSet | None = None
    files: Sequence[Path] = ()
    """Files that the entries share."""
    has_splits: bool = False
    takes_labels: bool = False
    """Whether the reader heeds `source.labels`."""
    stray_labels: Path | None = None
    """A file beside the footage that looks like labels, and that the reader has not used."""
    labelled_classes: frozenset[int] = frozenset()
    """The classes that have boxes to find. Empty where the names are ours, not a user's."""


def check_size(size: Size, what: object) -> None:
    height, width = size
    if min(size) < 1 or max(size) > MAX_SIDE or height * width > MAX_PIXELS:
        raise InputError(
            f"{what} is {width}x{height} pixels. The limits are {MAX_SIDE} on a side "
            f"and {MAX_PIXELS // 10**6} million in all."
        )
