"""DETR, and other transformers detectors, as a consumer."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import batched
from typing import Any

import numpy as np

from sensor_sim.consumers.acceleration import speed_up
from sensor_sim.consumers.contract import ConsumerSettings, DeliveredFrame, Output
from sensor_sim.consumers.detections import detector_input_shape, from_queries
from sensor_sim.consumers.labels import detected_class_ids
from sensor_sim.consumers.macs import Cost, detr_activations, detr_macs, measure
from sensor_sim.consumers.networks import backbone_config, load_detector
from sensor_sim.consumers.pretrained import PretrainedConsumer
from sensor_sim.consumers.runtime import Runtime
from sensor_sim.tasks.detection import CONFIDENT_SCORE


def speed_up_detr(model: Any, runtime: Runtime) -> Any:
    """Reduced precision in DETR's matrix products. Positions, residuals and heads stay in float32."""
    speed_up(model.model, runtime)
    model.model.input_projection.register_forward_hook(lambda _module, _inputs, output: output.float())
    return model.to(runtime.device)


class Detector(PretrainedConsumer):
    """Answers with every query's best class and score. Scorers rank them, so there is no threshold."""

    task = "detection"
    reads_only_pixels = True
    default_model = "facebook/detr-resnet-50"
    tuned_architectures = ("detr",)

    def __init__(self, settings: ConsumerSettings) -> None:
        super().__init__(settings)
        labels = self.checkpoint.labels
        self._backbone = backbone_config(self.checkpoint) or {}
        self._is_resnet_detr = self.is_tuned and self._backbone.get("model_type") == "resnet"
        self.class_names = settings.class_names or dict(enumerate(labels))
        self.label_ids = self.known_class_ids = detected_class_ids(labels, settings, self.checkpoint.name)
        self.confident_score = CONFIDENT_SCORE if self.is_tuned else None
        # A CPU is fastest on one frame, whose activations fit its caches.
        self.batch_size = 1 if self.runtime.device.type == "cpu" else 8
        self._cost_by_shape: dict[tuple[int, int], Cost] = {}

    def _choices(self) -> object:
        return self.settings.input_size, self.label_ids

    def input_shape(self, height: int, width: int) -> tuple[int, int]:
        shape = self.checkpoint.preprocessing.fixed_shape or (height, width)
        return detector_input_shape(*shape, self.settings.input_size)

    def macs(self, frame: DeliveredFrame) -> int:
        return self._cost(frame).macs

    def activation_bytes(self, frame: DeliveredFrame) -> Sequence[int]:
        return self._cost(frame).activation_bytes

    def _cost(self, frame: DeliveredFrame) -> Cost:
        shape = self.input_shape(*frame.image.shape[:2])
        if shape not in self._cost_by_shape:
            self._cost_by_shape[shape] = self._count_cost(frame.image, shape)
        return self._cost_by_shape[shape]

    def _count_cost(self, image: np.ndarray, shape: tuple[int, int]) -> Cost:
        if self._is_resnet_detr:
            config, classes = self.checkpoint.config, len(self.checkpoint.labels)
            macs = detr_macs(config, self._backbone, classes, *shape)
            return Cost(macs, detr_activations(config, self._backbone, *shape))
        network = self._network  # loaded first, or applying `consumer.weights` would count as a frame's work
        return measure(lambda: self._forward(network, [image], shape))

    def load_network(self) -> Any:
        """A new float32 copy of the transformers model, with `consumer.weights` applied."""
        model = load_detector(self.checkpoint)
        if self.adapter:
            self.adapter.change(model)
        return model

    @cached_property
    def _network(self) -> Any:
        model = self.load_network().requires_grad_(False)
        return speed_up_detr(model, self.runtime) if self._is_resnet_detr else model.to(self.runtime.device)

    def _forward(self, network: Any, images: list[np.ndarray], shape: tuple[int, int]) -> Any:
        pixel_values = self.checkpoint.pixel_values(images, shape, self.runtime.device)
        with self.runtime.autocast(not self._is_resnet_detr):
            return network(pixel_values=pixel_values)

    def infer(self, frames: Sequence[DeliveredFrame]) -> list[Output]:
        # Padding would change DETR's answers, so only frames of one shape share a batch.
        by_shape = defaultdict(list)
        for index, frame in enumerate(frames):
            by_shape[self.input_shape(*frame.image.shape[:2])].append(index)
        outputs = {}
        for shape, indices in by_shape.items():
            for batch in batched(indices, self.batch_size):
                with self.runtime.inference():
                    result = self._forward(self._network, [frames[index].image for index in batch], shape)
                logits, boxes = result.logits.float().cpu().numpy(), result.pred_boxes.float().cpu().numpy()
                for row, index in enumerate(batch):
                    found = from_queries(logits[row], boxes[row], len(self.label_ids))
                    height, width, _ = frames[index].image.shape
                    outputs[index] = found.output((width, height), self.label_ids)
        return [outputs[index] for index in range(len(frames))]
