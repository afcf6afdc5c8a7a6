"""TransTrack as a consumer."""

from collections.abc import Sequence
from functools import cached_property
from itertools import batched
from typing import Annotated

import numpy as np
import torch
from pydantic import Field, NonNegativeInt
from torch import Tensor

from sensor_sim.consumers.contract import Consumer, ConsumerSettings, DeliveredFrame, Output
from sensor_sim.consumers.detections import detector_input_shape
from sensor_sim.consumers.pretrained import network_digest
from sensor_sim.consumers.transtrack.association import MAX_MISSED_FRAMES, Association
from sensor_sim.consumers.transtrack.boxes import corners
from sensor_sim.consumers.transtrack.method import ClipPass, TrackingNetwork
from sensor_sim.consumers.transtrack.variants import choose_variant
from sensor_sim.errors import InputError


class TransTrack(Consumer):
    """Detects objects, moves the last frame's objects with a track decoder, and matches the two."""

    task = "tracking"
    reads_only_pixels = True

    def __init__(
        self,
        settings: ConsumerSettings,
        track_decoder: bool = True,
        score_threshold: Annotated[float, Field(gt=0, lt=1)] | None = None,
        max_missed_frames: NonNegativeInt = MAX_MISSED_FRAMES,
    ) -> None:
        """Without `track_decoder`, detections are matched to the boxes where tracks were last seen."""
        super().__init__(settings)
        if settings.weights and not track_decoder:
            raise InputError(
                "consumer.weights is a track decoder, but consumer.options.track_decoder is false."
            )
        self._variant = choose_variant(settings, track_decoder)
        self.use_track_decoder = track_decoder
        self.score_threshold = score_threshold or self._variant.score_threshold
        self.max_missed_frames = max_missed_frames
        self.class_names = self._variant.class_names
        self.known_class_ids = list(self._variant.class_id_of_output.values())
        self.weight_bytes = self._variant.weight_bytes
        method = "TransTrack" if track_decoder else "GIoU matching of detections, without a track decoder,"
        self.description = f"{method} on {self._variant.name}, {self._variant.runtime}"
        # A CPU is fastest on one frame, whose activations fit its caches.
        self.batch_size = 1 if self._variant.runtime.device.type == "cpu" else 8
        self.reset()

    def reset(self) -> None:
        self._pass: ClipPass | None = None
        self._association = Association(self.max_missed_frames)

    def fingerprint(self) -> str:
        options = self.use_track_decoder, self.score_threshold, self.max_missed_frames
        choices = self.task, self.settings.input_size, self._variant.class_id_of_output, options
        return network_digest(self._variant.runtime, self._variant.identity(), choices)

    def input_shape(self, height: int, width: int) -> tuple[int, int]:
        return detector_input_shape(height, width, self.settings.input_size)

    def macs(self, frame: DeliveredFrame) -> int:
        return self._variant.macs(frame, self.input_shape(*frame.image.shape[:2]))

    def activation_bytes(self, frame: DeliveredFrame) -> Sequence[int]:
        return self._variant.activation_bytes(frame, self.input_shape(*frame.image.shape[:2]))

    @cached_property
    def _network(self) -> TrackingNetwork:
        return self._variant.network()

    def infer(self, frames: Sequence[DeliveredFrame]) -> list[Output]:
        self._pass = self._pass or ClipPass(self._network, self.use_track_decoder)
        outputs = []
        for batch in batched(frames, self.batch_size):
            images = [frame.image for frame in batch]
            size = images[0].shape[:2]
            pixels = self._variant.pixel_values(images, self.input_shape(*size))
            with self._variant.runtime.inference():
                objects, moved = self._pass.advance(pixels)
            boxes, probabilities = objects.boxes.cpu(), objects.probabilities.cpu()
            for index in range(len(images)):
                if moved is not None:
                    self._association.move_tracks(moved[index].cpu())
                outputs.append(self._associate(boxes[index], probabilities[index], *size))
        return outputs

    def _associate(self, boxes: Tensor, probabilities: Tensor, height: int, width: int) -> Output:
        tracked = self._variant.class_id_of_output
        scores, best = probabilities[:, list(tracked)].max(-1)
        slots = (scores >= self.score_threshold).nonzero()[:, 0]
        boxes = boxes[slots]
        class_ids = np.array(list(tracked.values()), np.int64)[best[slots].numpy()]
        track_ids = self._association.assign_ids(boxes, class_ids.tolist(), slots.tolist())
        boxes_xywh = torch.cat([corners(boxes)[0], boxes[:, 2:]], 1) * torch.tensor([width, height] * 2)
        return Output(None, boxes_xywh.numpy(), scores[slots].numpy(), class_ids, track_ids)
