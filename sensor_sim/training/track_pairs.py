"""Pairs of real frames for training a track decoder. DETR runs once a frame, and its outputs are kept."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import batched

import numpy as np
import torch
from PIL import Image
from scipy.optimize import linear_sum_assignment
from torch import Tensor

from sensor_sim.consumers.detections import detector_input_shape
from sensor_sim.consumers.transtrack.boxes import corners, overlaps
from sensor_sim.consumers.transtrack.detr_track_decoder import holds_object
from sensor_sim.consumers.transtrack.method import Objects
from sensor_sim.consumers.transtrack.variants import DetrVariant
from sensor_sim.errors import InputError
from sensor_sim.progress import progress_bar
from sensor_sim.scenes.contract import Clip, Labels
from sensor_sim.training.examples import in_order

FRAME_GAPS = (1, 2, 3, 5, 5, 7, 10)
MAX_KEPT_BYTES = 8 * 2**30
_MIRROR_SCALE = 0.8
_MIRROR_CROP = 0.04
"""The most that is cut off each side of a mirrored frame. It differs by frame, like a shaking camera."""
_WHOLE_FRAME = np.array([0.0, 0.0, 1.0, 1.0])
_HELD_PROBABILITY, _HELD_IOU = 0.8, 0.5
_DETR_STRIDE = 32


@dataclass(frozen=True)
class SeenFrame:
    feature_map: Tensor
    """float16 [channels, rows, columns]."""
    objects: Objects
    """Without the axis of frames."""
    labelled_boxes: dict[int, Tensor]
    """By track id, as are the next."""
    slots: dict[int, int]
    """The slot that detected each labelled object, if one did."""


@dataclass(frozen=True)
class Pairs:
    """A batch for the track decoder, cut down to the slots that matter, and where its objects went."""

    current: Tensor
    before: Tensor
    previous: Objects
    slots: Tensor
    places: Tensor
    """[objects, 2]: the pair, and the index into `slots`."""
    targets: Tensor


def see_clips(
    clips: Sequence[Clip], variant: DetrVariant, rng: np.random.Generator, progress: bool
) -> list[list[SeenFrame]]:
    """Two views of each clip: as it is, and mirrored, smaller and shaking."""
    shapes = [variant.detector.input_shape(clip.height, clip.width) for clip in clips]
    _check_size(clips, shapes, variant)
    network, outputs = variant.network(), list(variant.class_id_of_output)
    views: list[list[SeenFrame]] = []
    with progress_bar("Running DETR", 2 * sum(clip.frame_count for clip in clips), progress) as advance:
        for clip, shape in zip(clips, shapes, strict=True):
            smaller = detector_input_shape(*shape, round(max(shape) * _MIRROR_SCALE))
            for view, view_shape in (_plain(clip), shape), (_mirrored(clip, smaller, rng), smaller):
                views.append([])
                for batch in batched(view, variant.detector.batch_size):
                    with variant.runtime.inference():
                        maps = network.embed(variant.pixel_values([image for image, _ in batch], view_shape))
                        found = network.detect(maps)
                    for index, (_, boxes) in enumerate(batch):
                        objects = Objects(*(part[index].cpu() for part in found))
                        slots = holding_slots(boxes, objects, outputs)
                        views[-1].append(SeenFrame(maps[0][index].half().cpu(), objects, boxes, slots))
                    advance(len(batch))
    return views


def _check_size(clips: Sequence[Clip], shapes: Sequence[tuple[int, int]], variant: DetrVariant) -> None:
    checkpoint = variant.detector.checkpoint
    slots, width = checkpoint.config["num_queries"], checkpoint.config["d_model"]
    slot_bytes = 2 * 4 * slots * (width + 4 + len(checkpoint.labels))
    pixel_bytes = (1 + _MIRROR_SCALE**2) * 2 * width / _DETR_STRIDE**2
    sizes = zip(clips, shapes, strict=True)
    total = sum(
        clip.frame_count * (slot_bytes + pixel_bytes * rows * columns) for clip, (rows, columns) in sizes
    )
    if total > MAX_KEPT_BYTES:
        raise InputError(
            f"The features of these frames would take {total / 2**30:.1f} GiB; the limit is "
            f"{MAX_KEPT_BYTES / 2**30:g} GiB. Lower --frames or --input-size."
        )


def _plain(clip: Clip) -> Iterator[tuple[np.ndarray, dict[int, Tensor]]]:
    for example in in_order([clip]):
        yield example.image, window_boxes(example.labels, clip.height, clip.width, _WHOLE_FRAME, False)


def _mirrored(
    clip: Clip, shape: tuple[int, int], rng: np.random.Generator
) -> Iterator[tuple[np.ndarray, dict[int, Tensor]]]:
    for example in in_order([clip]):
        window = np.abs(_WHOLE_FRAME - rng.uniform(0, _MIRROR_CROP, 4))
        left, top, right, bottom = window * ([clip.width, clip.height] * 2)
        image = Image.fromarray(example.image[:, ::-1])
        image = image.resize(shape[::-1], Image.Resampling.BILINEAR, (left, top, right, bottom))
        yield np.asarray(image), window_boxes(example.labels, clip.height, clip.width, window, True)


def window_boxes(
    labels: Labels, height: int, width: int, window: np.ndarray, mirror: bool
) -> dict[int, Tensor]:
    """Labels by track id, as centre and size in shares of a window (left, top, right, bottom)."""
    corner, size = np.split(labels.boxes_xywh / ([width, height] * 2), 2, axis=1)
    centre = corner + size / 2
    if mirror:
        centre[:, 0] = 1 - centre[:, 0]
    boxes = np.hstack([centre - window[:2], size]) / np.tile(window[2:] - window[:2], 2)
    ids = [] if labels.track_ids is None else labels.track_ids.tolist()
    return dict(zip(ids, torch.tensor(boxes, dtype=torch.float32), strict=True))


def holding_slots(labelled_boxes: dict[int, Tensor], objects: Objects, outputs: list[int]) -> dict[int, int]:
    """Match labels to confident detections of the tracked outputs, preferring the surer of two."""
    if not labelled_boxes:
        return {}
    low, high = (corner.clamp(0, 1) for corner in corners(torch.stack(list(labelled_boxes.values()))))
    in_frame = torch.cat([(low + high) / 2, high - low], 1)  # labels run past the edge; DETR's boxes do not
    iou, _ = overlaps(in_frame[:, None], objects.boxes)
    scores = objects.probabilities[:, outputs].amax(1)
    fit = (iou * scores**2 * (iou >= _HELD_IOU) * (scores >= _HELD_PROBABILITY)).numpy()
    ids, matches = list(labelled_boxes), zip(*linear_sum_assignment(fit, maximize=True), strict=True)
    return {ids[row]: int(slot) for row, slot in matches if fit[row, slot] > 0}


def destinations(before: SeenFrame, current: SeenFrame) -> dict[int, Tensor]:
    """Slot -> the box that its object should be matched to: its new detection, else where its label went."""
    boxes = {}
    for track_id, slot in before.slots.items():
        if track_id in current.slots:
            boxes[slot] = current.objects.boxes[current.slots[track_id]]
        elif track_id in current.labelled_boxes:
            shift = (current.labelled_boxes[track_id] - before.labelled_boxes[track_id])[:2]
            boxes[slot] = before.objects.boxes[slot] + torch.cat([shift, torch.zeros(2)])
    return boxes


def usable_pairs(view: Sequence[SeenFrame]) -> list[tuple[SeenFrame, SeenFrame]]:
    """Forwards and backwards in time, at every gap, wherever a detected object is still labelled."""
    forwards = [pair for gap in FRAME_GAPS for pair in zip(view, view[gap:], strict=False)]
    pairs = [*forwards, *((later, earlier) for earlier, later in forwards)]
    return [(one, other) for one, other in pairs if not one.slots.keys().isdisjoint(other.labelled_boxes)]


def stack_pairs(pairs: Sequence[tuple[SeenFrame, SeenFrame]], device: torch.device) -> Pairs:
    """The pairs must come from one view, so that their maps have one shape."""
    objects = Objects(*map(torch.stack, zip(*(before.objects for before, _ in pairs), strict=True)))
    slots = objects.probabilities.amax(-1).topk(int(holds_object(objects).sum(1).max())).indices
    rows = torch.arange(len(pairs))[:, None]
    places, targets = [], []
    for row, pair in enumerate(pairs):
        for slot, box in destinations(*pair).items():
            places.append((row, slots[row].tolist().index(slot)))
            targets.append(box)
    before, current = (
        torch.stack([frame.feature_map for frame in frames]).to(device).float()
        for frames in zip(*pairs, strict=True)
    )
    previous = Objects(*(part[rows, slots].to(device) for part in objects))
    rest = slots, torch.tensor(places), torch.stack(targets)
    return Pairs(current, before, previous, *(tensor.to(device) for tensor in rest))
