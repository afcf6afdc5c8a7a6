"""Fine-tuning classifiers and DETR on what the sensor delivers."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import batched, islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from sensor_sim.consumers.adapters import Adapter
from sensor_sim.consumers.classifiers import Classifier, UnknownClassesError, VitClassifier, linear_head
from sensor_sim.consumers.contract import ConsumerSettings, DeliveredFrame
from sensor_sim.consumers.detector import Detector
from sensor_sim.consumers.mobilenet import ARCHITECTURE as MOBILENET
from sensor_sim.consumers.pretrained import PretrainedConsumer
from sensor_sim.errors import InputError
from sensor_sim.files import atomic_file, refuse_to_overwrite
from sensor_sim.scenario.source import SourceSettings
from sensor_sim.scenes.contract import Labels, Source
from sensor_sim.training.examples import frame_count, open_labelled
from sensor_sim.training.heads import fit_head
from sensor_sim.training.masked_tuning import TuningResult, learn_changes, minimize, require_finite, stored
from sensor_sim.training.sensed_examples import Sensed, SensedExamples
from sensor_sim.training.tuning_settings import Tuning

_NO_TARGET = -100  # what cross_entropy ignores
_FIRST_HEAD_FRAMES = 512
_MOBILENET_LEARNING_RATE = 1e-5  # the usual rate spoils it

Scores = dict[str, Tensor]
"""Means over a batch. `loss` is minimized."""


def train_classifier(
    source: SourceSettings | Source,
    out: Path | str,
    settings: ConsumerSettings | None = None,
    tuning: Tuning | None = None,
    progress: bool = True,
) -> TuningResult:
    """Fine-tune `settings.model` (ViT by default) with its head. Unknown classes get a new head first."""
    refuse_to_overwrite(Path(out))
    opened, tuning = open_labelled(source, "classes"), tuning or Tuning()
    settings, examples = _for_source(settings, opened), SensedExamples(opened, tuning)
    try:
        # A shipped head has seen the train split, so it would flatter the held-out scores.
        unshipped = tuning.hold_out and settings.class_set != "imagenet"
        classifier = VitClassifier(replace(settings, class_set=None) if unshipped else settings)
        _check_fill(classifier, examples)
        network, head = classifier.load_network()
        classes, target_of = classifier.labels, _targets_by_class(classifier.label_ids)
    except UnknownClassesError:
        classifier = VitClassifier(replace(settings, class_names={}, class_set=None))
        _check_fill(classifier, examples)
        classes, target_of = list(opened.class_names.values()), _targets_by_class(list(opened.class_names))
        network, head = classifier.load_network()[0], _first_head(classifier, examples, target_of)

    if classifier.checkpoint.architecture == MOBILENET and "learning_rate" not in tuning.model_fields_set:
        examples.tuning = tuning.model_copy(update={"learning_rate": _MOBILENET_LEARNING_RATE})
    runtime = classifier.runtime
    learned = learn_changes(network, tuning) | dict(head.named_parameters("head"))
    network.to(runtime.device)
    head.to(runtime.device)
    for layer in network.modules():
        if isinstance(layer, nn.Linear):  # autocast would round the frozen weights anew at every step
            layer.weight.data = layer.weight.data.to(runtime.dtype)

    def score(batch: Sequence[Sensed]) -> Scores:
        with runtime.autocast():
            features = network(*classifier.network_inputs([frame for frame, _ in batch]))
        logits = head(features.float())
        targets = torch.tensor([target_of.get(labels.class_id, _NO_TARGET) for _, labels in batch])
        targets = targets.to(runtime.device)
        loss = functional.cross_entropy(logits, targets, reduction="sum") / len(batch)
        return {"loss": loss, "top1": (logits.argmax(1) == targets).float().mean()}

    details = {"classes": classes, "input_size": classifier.input_size}
    return _tune(classifier, learned, score, examples, Path(out), details, progress)


def _first_head(classifier: Classifier, examples: SensedExamples, target_of: dict[Any, int]) -> nn.Linear:
    """Fitted to the frozen network, so that a random head's gradients do not spoil its features."""
    first = (one for one in examples.epoch(0) if one[1].class_id is not None)
    features, targets = [], []
    for batch in batched(islice(first, _FIRST_HEAD_FRAMES), classifier.batch_size):
        features.append(classifier.features([frame for frame, _ in batch]))
        targets += [target_of[labels.class_id] for _, labels in batch]
    if len(set(targets)) < 2:
        raise InputError("A head needs frames of two classes or more.")
    fitted = fit_head(np.concatenate(features), np.array(targets), len(target_of))
    return linear_head(fitted.weight, fitted.bias)


def train_detr(
    source: SourceSettings | Source,
    out: Path | str,
    settings: ConsumerSettings | None = None,
    tuning: Tuning | None = None,
    progress: bool = True,
) -> TuningResult:
    """Fine-tune DETR with its own loss, on the boxes of those classes that it has a name for."""
    refuse_to_overwrite(Path(out))
    opened, tuning = open_labelled(source, "boxes"), tuning or Tuning()
    detector, examples = Detector(_for_source(settings, opened)), SensedExamples(opened, tuning)
    _check_fill(detector, examples)
    if detector.checkpoint.architecture != "detr":
        raise InputError(f"Only DETR can be fine-tuned; {detector.checkpoint.name} is another architecture.")
    runtime, model = detector.runtime, detector.load_network()
    learned = learn_changes(model, tuning, also=["class_labels_classifier", "bbox_predictor"])
    model.to(runtime.device)
    model.config.auxiliary_loss = False
    target_of = _targets_by_class(detector.label_ids)

    def targets(frame: DeliveredFrame, labels: Labels) -> dict[str, Tensor]:
        classes = np.array([target_of.get(class_id, _NO_TARGET) for class_id in labels.class_ids], np.int64)
        boxes = centred_boxes(labels.boxes_xywh, *frame.image.shape[:2])
        usable = (classes != _NO_TARGET) & (boxes[:, 2:] > 0).all(1)
        return {
            "class_labels": torch.tensor(classes[usable], device=runtime.device),
            "boxes": torch.tensor(boxes[usable], dtype=torch.float32, device=runtime.device),
        }

    def score(batch: Sequence[Sensed]) -> Scores:
        with runtime.autocast():
            inputs = _padded_batch(detector, [frame for frame, _ in batch])
            queries = model.model(*inputs).last_hidden_state.float()
        logits, boxes = model.class_labels_classifier(queries), model.bbox_predictor(queries).sigmoid()
        require_finite(logits, boxes)
        truth = [targets(*sensed) for sensed in batch]
        return {"loss": model.loss_function(logits, truth, runtime.device, boxes, model.config)[0]}

    return _tune(detector, learned, score, examples, Path(out), {}, progress)


def _tune(
    consumer: PretrainedConsumer,
    learned: dict[str, nn.Parameter],
    score: Callable[[Sequence[Sensed]], Scores],
    examples: SensedExamples,
    out: Path,
    details: dict[str, Any],
    progress: bool,
) -> TuningResult:
    """Train and write `out`. Until then, the weights of the last whole epoch lie beside it."""
    tuning, checkpoint = examples.tuning, out.with_name(f"{out.name}.checkpoint")
    refuse_to_overwrite(checkpoint)
    curve: list[dict[str, float]] = []

    def save(path: Path, **record: Any) -> None:
        tensors = consumer.adapter.followed_by(stored(learned)) if consumer.adapter else stored(learned)
        adapter = Adapter(tensors, details | {"tuning": tuning.model_dump()} | record)
        adapter.save(path, str(consumer.task), consumer.checkpoint)

    @torch.no_grad()
    def extend_curve(steps: int) -> None:
        held_out = batched(examples.in_order(examples.held_out), tuning.batch_size)
        scored = [(len(batch), score(batch)) for batch in held_out]
        if scored:
            sizes, scores = zip(*scored, strict=True)
            means = {key: np.average([float(one[key]) for one in scores], weights=sizes) for key in scores[0]}
            curve.append({"steps": steps, **means})

    def loss(batch: Sequence[Sensed]) -> Tensor:
        return score(batch)["loss"]

    def losses() -> Iterator[Callable[[], Tensor]]:
        steps = 0
        for epoch in range(tuning.epochs):
            extend_curve(steps)
            if epoch:
                with atomic_file(checkpoint) as staging:
                    save(staging, steps=steps, curve=curve)
            for batch in batched(examples.epoch(epoch), tuning.batch_size):
                steps += 1
                yield partial(loss, batch)

    steps = tuning.epochs * math.ceil(frame_count(examples.trained) / tuning.batch_size)
    result = replace(minimize(learned, losses(), steps, tuning, consumer.runtime, progress), curve=curve)
    extend_curve(result.steps)
    save(out, **vars(result))
    checkpoint.unlink(missing_ok=True)
    return result


def centred_boxes(boxes_xywh: np.ndarray, height: int, width: int) -> np.ndarray:
    """DETR's boxes: clipped to the frame, then centre and size as shares of it."""
    size = np.array([width, height])
    low = (boxes_xywh[:, :2] / size).clip(0, 1)
    high = ((boxes_xywh[:, :2] + boxes_xywh[:, 2:]) / size).clip(0, 1)
    return np.hstack([(low + high) / 2, high - low])


def _padded_batch(detector: Detector, frames: list[DeliveredFrame]) -> tuple[Tensor, Tensor]:
    """Pixel values and the mask of the padding, as DETR was trained. Unsensed pixels are not padding."""
    device = detector.runtime.device
    shapes = [detector.input_shape(*frame.image.shape[:2]) for frame in frames]
    # Rounded to the backbone's stride, so that a GPU meets few shapes to pick kernels for.
    height, width = (math.ceil(max(sides) / 32) * 32 for sides in zip(*shapes, strict=True))
    pixel_values = torch.zeros(len(frames), height, width, 3, device=device).permute(0, 3, 1, 2)
    pixel_mask = torch.zeros(len(frames), height, width, dtype=torch.long, device=device)
    for index, (frame, (rows, columns)) in enumerate(zip(frames, shapes, strict=True)):
        pixels = detector.checkpoint.pixel_values([frame.image], (rows, columns), device)
        pixel_values[index, :, :rows, :columns] = pixels[0]
        pixel_mask[index, :rows, :columns] = 1
    return pixel_values, pixel_mask


def _for_source(settings: ConsumerSettings | None, source: Source) -> ConsumerSettings:
    if settings and settings.weights:
        raise InputError("Fine-tuning starts from the model as it was published; leave out `weights`.")
    return replace(settings or ConsumerSettings(), class_names=source.class_names, class_set=source.class_set)


def _check_fill(consumer: PretrainedConsumer, examples: SensedExamples) -> None:
    if examples.scenario.consumer.fill == "drop" and not consumer.drops_tokens:
        raise InputError(f"Fill 'drop' needs a ViT; use 'black' for {consumer.checkpoint.name}.")


def _targets_by_class(label_ids: Sequence[int | None]) -> dict[int | None, int]:
    return {class_id: target for target, class_id in enumerate(label_ids) if class_id is not None}
