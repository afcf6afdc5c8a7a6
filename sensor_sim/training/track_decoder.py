"""Training TransTrack's track decoder on DETR, as low-rank changes to a copy of its detection decoder."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from sensor_sim.consumers.adapters import Adapter
from sensor_sim.consumers.contract import ConsumerSettings
from sensor_sim.consumers.transtrack.boxes import overlaps
from sensor_sim.consumers.transtrack.detr_track_decoder import DetrTrackDecoder
from sensor_sim.consumers.transtrack.variants import ADAPTER_KIND, DetrVariant
from sensor_sim.errors import InputError
from sensor_sim.files import refuse_to_overwrite
from sensor_sim.scenario.source import SourceSettings
from sensor_sim.scenes.contract import Source
from sensor_sim.training.examples import open_labelled
from sensor_sim.training.masked_tuning import TuningResult, learn_changes, minimize, stored
from sensor_sim.training.track_pairs import Pairs, SeenFrame, see_clips, stack_pairs, usable_pairs
from sensor_sim.training.tuning_settings import Tuning

STEPS = 1200
RECIPE = Tuning(rank=16, batch_size=8, learning_rate=5e-4)
_USED_SETTINGS = {"rank", "batch_size", "learning_rate", "seed"}
_MATCHING_TEMPERATURE = 0.15


def train_transtrack(
    sources: Sequence[SourceSettings | Source],
    out: Path | str,
    settings: ConsumerSettings | None = None,
    tuning: Tuning = RECIPE,
    steps: int = STEPS,
    progress: bool = True,
) -> TuningResult:
    """Train on clips labelled with track ids, and write an adapter for `consumer.weights`."""
    refuse_to_overwrite(Path(out))
    opened = [open_labelled(source, "tracks") for source in sources]
    # Only the names matter here, and two sources may give one id to different classes.
    class_names = dict(enumerate(sorted({name for source in opened for name in source.class_names.values()})))
    variant = DetrVariant(replace(settings or ConsumerSettings(), class_names=class_names), False)
    clips = [clip for source in opened for clip in source.clips if clip.labels]
    views = see_clips(clips, variant, np.random.default_rng(tuning.seed), progress)
    adapter, result = fit_track_decoder(views, variant, tuning, steps, progress)
    adapter.details["frames"] = {clip.name: clip.frame_count for clip in clips}
    adapter.save(Path(out), ADAPTER_KIND, variant.detector.checkpoint)
    return result


def fit_track_decoder(
    views: Sequence[Sequence[SeenFrame]], variant: DetrVariant, tuning: Tuning, steps: int, progress: bool
) -> tuple[Adapter, TuningResult]:
    runtime = variant.runtime
    decoder = DetrTrackDecoder(variant.detector.load_network()).eval()
    beside_layers = [name for name, _ in decoder.named_children() if name != "layers"]
    learned = learn_changes(decoder, tuning, also=beside_layers)
    decoder.to(runtime.device)

    def loss(pairs: Pairs) -> Tensor:
        with runtime.autocast():
            boxes = decoder(pairs.current, pairs.before, pairs.previous, pairs.slots)
        rows, columns = pairs.places.T
        return tracking_loss(boxes[rows, columns], pairs.targets, rows)

    losses = (partial(loss, pairs) for pairs in _draw(views, tuning, steps, runtime.device))
    result = minimize(learned, losses, steps, tuning, runtime, progress)
    details = {"tuning": tuning.model_dump(include=_USED_SETTINGS), **vars(result)}
    return Adapter(stored(learned), details), result


def tracking_loss(boxes: Tensor, targets: Tensor, frames: Tensor) -> Tensor:
    """TransTrack's box loss, plus the cross-entropy of matching boxes and targets of a frame by GIoU.

    The box loss alone teaches the decoder to land exactly on a person, even the wrong one.
    """
    _, giou = overlaps(boxes[:, None], targets)
    box_loss = 5 * (boxes - targets).abs().sum(1) + 2 * (1 - giou.diagonal())
    logits = (giou / _MATCHING_TEMPERATURE).masked_fill(frames[:, None] != frames, -torch.inf)
    return (box_loss - logits.log_softmax(0).diagonal() - logits.log_softmax(1).diagonal()).mean()


def _draw(
    views: Sequence[Sequence[SeenFrame]], tuning: Tuning, steps: int, device: torch.device
) -> Iterator[Pairs]:
    """Batches of one view each, with every pair equally likely."""
    choices = [usable_pairs(view) for view in views]
    counts = np.array([len(pairs) for pairs in choices])
    if not counts.any():
        raise InputError("Nothing to train on: the model detects no object that is labelled in two frames.")
    rng = np.random.default_rng(tuning.seed)
    for view in rng.choice(len(views), steps, p=counts / counts.sum()):
        picks = rng.integers(counts[view], size=tuning.batch_size)
        yield stack_pairs([choices[view][pick] for pick in picks], device)
