"""What a source offers the loop, the metrics and the trainers. Policies and consumers never see it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from fractions import Fraction
from pathlib import Path
from typing import Literal

import numpy as np

from sensor_sim.scenes.framing import Framing

LabelKind = Literal["classes", "boxes", "tracks", "masks"]
Kind = Literal["clip", "stills"]
ClassSet = Literal["imagenet", "cifar10", "davsod", "coco"]
Sampler = Callable[[int, np.ndarray, float], np.ndarray | None]
"""From a frame, its rows' starts and their exposure to what they collect; None if that is the frame."""


class Role(IntEnum):
    """What a labelled box means to a score."""

    SCORED = 0
    EXCUSED = 1
    """A COCO crowd or a MOT distractor: finding it is neither right nor wrong."""
    IGNORED = 2
    """Any other MOT row, such as a car or flag 0: missing it is free, but finding it is a false alarm."""


@dataclass(frozen=True)
class Truth:
    """One frame's labelled boxes, as far as the sensor sees them, 0-based, in the footage's pixels."""

    boxes_xywh: np.ndarray
    class_ids: np.ndarray
    roles: np.ndarray
    track_ids: np.ndarray | None = None
    image_id: int | None = None
    """COCO's id of the image."""


@dataclass(frozen=True)
class Labels:
    """The truth about one frame, in that frame's pixels."""

    class_id: int | None = None
    boxes_xywh: np.ndarray = field(default_factory=lambda: np.zeros((0, 4)))
    """[n, 4], 0-based. Only the objects that are scored: no distractors, no crowd regions."""
    track_ids: np.ndarray | None = None
    salience: Callable[[], np.ndarray] | None = None
    """Loads a float32 [height, width] map in 0..1 from masks, fixations or boxes, whichever the set has."""
    class_ids: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))
    """The class of each box."""
    truth: Truth | None = None
    """What box scores are computed from."""


@dataclass(frozen=True)
class Frame:
    """One picture of a clip."""

    pixels: np.ndarray
    """sRGB, C-contiguous [height, width, 3], uint8 or uint16."""
    source_index: int
    """0-based place in the whole source clip, before `skip` and resampling. Labels are keyed on it."""


@dataclass(frozen=True)
class Clip:
    """Frames at an even rate. A still is a clip of one frame."""

    name: str
    """Unique within its source."""
    height: int
    width: int
    frame_rate_hz: Fraction
    frame_count: int
    frames: Callable[[], Iterator[Frame]]
    """Streams exactly `frame_count` frames, and may be called again."""
    labels: Callable[[int], Labels] | None = None
    """From `Frame.source_index` to that frame's labels."""
    source_indices: Sequence[int] = ()
    """`Frame.source_index` of each frame, without decoding. The default counts from 0."""
    source_size: tuple[int, int] | None = None
    """Height and width before resizing to the sensor's array; None if they are the same."""
    scaled_size: tuple[int, int] | None = None
    """That of the resized footage, of which the sensor sees the middle; None if it sees all."""
    source_rate_hz: Fraction | None = None
    """None for stills, and where the files state no rate."""
    sampler: Callable[[], Sampler] | None = None
    """Opens the scene between frames. Without it, things stand still within each frame."""

    def __post_init__(self) -> None:
        if len(self.source_indices) == 0:
            object.__setattr__(self, "source_indices", range(self.frame_count))

    @property
    def framing(self) -> Framing:
        """Maps boxes between the sensor's pixels and the footage's."""
        size = self.height, self.width
        return Framing(self.source_size or size, self.scaled_size or size, size)

    @property
    def has_more_pixels(self) -> bool:
        """Whether it has more pixels than its footage. It then has detail that is free to lose."""
        return self.framing.enlarged

    @property
    def has_more_frames(self) -> bool:
        """Whether it is faster than its footage, so that frames repeat. 30 against 29.97 does not count."""
        return self.frame_rate_hz > 1.01 * (self.source_rate_hz or self.frame_rate_hz)


@dataclass(frozen=True)
class Source:
    """All that the sensor looks at in one run."""

    name: str
    kind: Kind
    clips: Sequence[Clip]
    """Stills are opened when they are first asked for."""
    label_kinds: frozenset[LabelKind] = frozenset()
    """What every frame is labelled with. Each task knows which kind it needs."""
    class_names: Mapping[int, str] = field(default_factory=dict)
    """Consumers answer in these ids. MOT has {1: "person"}; ImageNet uses its 0..999 class indices."""
    class_set: ClassSet | None = None
    """Names a well-known numbering, so that a consumer can pick its head."""
    files: Sequence[Path] = ()
    """Every file that frames or labels come from; the cache hashes them."""
    needed_classes: frozenset[int] = frozenset()
    """The classes of a user's boxes that a consumer must know, lest they be lost over a name."""
    label_notes: tuple[str, ...] = ()
    """Sentences about labels that were passed over, or that may not mean what they were taken for."""

    @property
    def has_more_pixels(self) -> bool:
        """Whether any clip, or most stills, have more pixels than their footage."""
        enlarged = sum(clip.has_more_pixels for clip in self.clips)
        return enlarged > (len(self.clips) / 2 if self.kind == "stills" else 0)

    @property
    def has_more_frames(self) -> bool:
        """Whether any clip is faster than its footage."""
        return self.kind == "clip" and any(clip.has_more_frames for clip in self.clips)
