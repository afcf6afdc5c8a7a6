"""Labelled clips held in memory, and the augmented segments of them that the `rnn` policy practises on."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

import numpy as np
from PIL import Image

from sensor_sim.errors import InputError
from sensor_sim.progress import progress_bar
from sensor_sim.scenes.contract import Clip, Labels, Source
from sensor_sim.scenes.images import resize_plane
from sensor_sim.training.examples import Example, eight_bits, viewed

MAX_PIXELS = 500_000_000
"""Held in memory, at 4 bytes each. Longer data is cut to an equal share of each clip."""
HOLD_OUT_EVERY = 4
_HEAVIEST_CLIP_FRAMES = 300

Footage = list[Example]
"""A clip or a still. Every frame has boxes and a salience map."""


def load_footage(sources: Sequence[Source], pixels: int, show_progress: bool = False) -> list[list[Footage]]:
    """The clips of each source, with no frame above that many pixels."""
    clip_count, room = sum(len(source.clips) for source in sources), MAX_PIXELS // pixels
    stills = sum(len(source.clips) for source in sources if source.kind == "stills")
    if clip_count > room:
        raise InputError(f"The data has {clip_count} clips and stills; training holds {room} at most.")
    frames_each = max(1, (room - stills) // max(1, clip_count - stills))
    loaded: list[list[Footage]] = []
    with progress_bar("Reading", clip_count, show_progress) as advance:
        for source in sources:
            loaded.append([])
            for clip in source.clips:
                loaded[-1].append(_shrunk(clip, frames_each, pixels))
                advance(1)
    return loaded


def salience_of(clip: Clip, source_index: int) -> np.ndarray:
    salience = clip.labels(source_index).salience if clip.labels else None
    if salience is None:
        raise InputError(f"'{clip.name}' has no masks, fixations or boxes that mark attention.")
    return salience()


def _shrunk(clip: Clip, frames: int, pixels: int) -> Footage:
    scale = min(1, math.sqrt(pixels / clip.height / clip.width))
    size = math.ceil(scale * clip.height), math.ceil(scale * clip.width)
    footage = []
    for frame in islice(clip.frames(), frames):
        salience = salience_of(clip, frame.source_index)
        assert clip.labels
        boxes = clip.labels(frame.source_index).boxes_xywh
        labels = Labels(boxes_xywh=boxes if len(boxes) else _box_around(salience))
        small = viewed(Example(eight_bits(frame.pixels), labels, clip.name), size)
        footage.append(replace(small, mask=np.rint(255 * resize_plane(salience, size)).astype(np.uint8)))
    return footage


def _box_around(salience: np.ndarray) -> np.ndarray:
    """[1, 4] around what is at least half as salient as the peak, or [0, 4] if nothing is salient."""
    corners = Image.fromarray(salience > salience.max() / 2).getbbox()
    if corners is None:
        return np.zeros((0, 4))
    left, top, right, bottom = corners
    return np.array([[left, top, right - left, bottom - top]])


def hold_out(clips: Sequence[Footage]) -> tuple[list[Footage], list[Footage]]:
    """Clips to train on and clips to select on: every fourth, or the last quarter of each if they are few."""
    if len(clips) >= HOLD_OUT_EVERY:
        kept = [clip for index, clip in enumerate(clips, 1) if index % HOLD_OUT_EVERY]
        return kept, list(clips[HOLD_OUT_EVERY - 1 :: HOLD_OUT_EVERY])
    cuts = [len(clip) - len(clip) // HOLD_OUT_EVERY for clip in clips]
    pairs = list(zip(clips, cuts, strict=True))
    return [clip[:cut] for clip, cut in pairs], [clip[cut:] for clip, cut in pairs if cut < len(clip)]


def draw_segment(
    clips: Sequence[Footage], size: tuple[int, int], length: int, most_zoom: float, rng: np.random.Generator
) -> Footage:
    """A run of frames at its own speed, forwards or backwards, under a virtual camera and new colours."""
    weights = np.clip([len(clip) for clip in clips], 2, _HEAVIEST_CLIP_FRAMES)
    clip = clips[rng.choice(len(clips), p=weights / weights.sum())]
    stride, last = rng.choice([1, 1, 1, 2, 3, 5]), len(clip) - 1
    places = _bounced(rng.integers(2 * last + 1) + stride * np.arange(length), last)

    height, width, _ = clip[0].image.shape
    fit = np.array([width / size[1], height / size[0]])
    zoom = fit / fit.min() * most_zoom ** rng.random()
    pans = last == 0 or rng.random() < 0.3
    speed = rng.normal(0, [0.015, 0.008]) * pans / np.maximum(zoom - 1, 0.2)
    anchors = _bounced(rng.random(2) + speed * np.arange(length)[:, None], 1)
    mirror, colours = rng.random() < 0.5, _colour_matrix(rng)
    views = (viewed(clip[at], size, zoom, anchor, mirror) for at, anchor in zip(places, anchors, strict=True))
    return [replace(one, image=np.array(Image.fromarray(one.image).convert("RGB", colours))) for one in views]


def _bounced(places: np.ndarray, last: int) -> np.ndarray:
    """Turned back at 0 and at `last`."""
    return last - np.abs(places % (2 * last) - last) if last else np.zeros_like(places)


def _colour_matrix(rng: np.random.Generator) -> tuple[float, ...]:
    saturation, contrast = rng.uniform(0, 1.5), rng.uniform(0.6, 1.3)
    mixing = saturation * np.eye(3) + (1 - saturation) / 3
    if rng.random() < 0.25:
        mixing = mixing[rng.permutation(3)]
    offsets = np.full(3, 255 * rng.normal(0.35 * (1 - contrast), 0.06))
    return tuple(np.c_[contrast * rng.normal(1, 0.07, (3, 1)) * mixing, offsets].ravel())
