"""Labelled frames for training a consumer, streamed so that memory does not grow with the data set."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import batched, chain, count, zip_longest

import numpy as np
from PIL import Image

from sensor_sim.errors import InputError
from sensor_sim.scenario.source import SourceSettings
from sensor_sim.scenes.contract import Clip, Frame, LabelKind, Labels, Source
from sensor_sim.scenes.open import open_source

_OPEN_CLIPS = 16
_SHUFFLED_FRAMES = 64


@dataclass(frozen=True)
class Example:
    image: np.ndarray
    """sRGB uint8 [height, width, 3]."""
    labels: Labels
    clip: str
    mask: np.ndarray | None = None
    """uint8 [height, width]: the salience, where a trainer holds it."""


def open_labelled(source: SourceSettings | Source, kind: LabelKind) -> Source:
    """The source, checked to have this kind of label. Settings default to the train split."""
    opened = open_train_split(source) if isinstance(source, SourceSettings) else source
    if kind not in opened.label_kinds:
        raise InputError(f"{opened.name} has no labelled {kind} to train on.")
    return opened


def open_train_split(settings: SourceSettings) -> Source:
    """Like `open_source`, but the default is the train split, where the data set has one."""
    if settings.split is None and settings.clips is None:
        try:
            return open_source(settings.model_copy(update={"split": "train"}))
        except InputError as error:
            # A damaged train split must not send training to the test split.
            if not str(error).startswith("source.split:"):
                raise
    return open_source(settings)


def clip_of(name: str, images: Sequence[np.ndarray], rate_hz: Fraction = Fraction(30)) -> Clip:
    """Images in memory, as footage for the emulator."""
    height, width, _ = images[0].shape
    return Clip(name, height, width, rate_hz, len(images), lambda: map(Frame, images, count()))


def eight_bits(pixels: np.ndarray) -> np.ndarray:
    """uint8 or uint16 pixels as uint8."""
    return pixels if pixels.dtype == np.uint8 else np.rint(pixels / 257).astype(np.uint8)


def frame_count(source: Source) -> int:
    """How many frames the source's labelled clips hold."""
    return sum(clip.frame_count for clip in source.clips if clip.labels)


def in_order(clips: Iterable[Clip]) -> Iterator[Example]:
    """Every frame of the labelled clips."""
    for clip in clips:
        if clip.labels is None:
            continue
        for frame in clip.frames():
            yield Example(eight_bits(frame.pixels), clip.labels(frame.source_index), clip.name)


def shuffled(source: Source, rng: np.random.Generator) -> Iterator[Example]:
    """Every frame once. Clips can only be read forwards, so several are interleaved and mixed in a buffer."""
    waiting: list[Example] = []
    for group in batched(rng.permutation(len(source.clips)), _OPEN_CLIPS):
        streams = (in_order([source.clips[index]]) for index in group)
        for example in filter(None, chain.from_iterable(zip_longest(*streams))):
            waiting.append(example)
            if len(waiting) > _SHUFFLED_FRAMES:
                yield waiting.pop(rng.integers(len(waiting)))
    yield from (waiting[index] for index in rng.permutation(len(waiting)))


def viewed(
    example: Example,
    size: tuple[int, int],
    zoom: np.ndarray | float = 1.0,
    anchor: np.ndarray | float = 0.0,
    mirror: bool = False,
) -> Example:
    """The example at this height and width, enlarged about `anchor`, whose x and y are shares of it."""
    whole = np.array(example.image.shape[1::-1])
    corner, extent = whole * (1 - 1 / zoom) * anchor, whole / zoom
    window = (*corner, *np.minimum(corner + extent, whole))

    def cut(plane: np.ndarray) -> np.ndarray:
        seen = Image.fromarray(plane).resize(size[::-1], Image.Resampling.BICUBIC, window)
        return np.array(seen.transpose(Image.Transpose.FLIP_LEFT_RIGHT) if mirror else seen)

    boxes = (example.labels.boxes_xywh - [*corner, 0, 0]) * np.tile(size[::-1] / extent, 2)
    if mirror:
        boxes[:, 0] = size[1] - boxes[:, 0] - boxes[:, 2]
    mask = None if example.mask is None else cut(example.mask)
    return Example(cut(example.image), replace(example.labels, boxes_xywh=boxes), example.clip, mask)
