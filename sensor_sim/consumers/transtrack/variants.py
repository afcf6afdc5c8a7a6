"""The two networks that TransTrack runs on: where their weights come from, and what they cost."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from sensor_sim.assets import MODELS
from sensor_sim.consumers.adapters import Adapter
from sensor_sim.consumers.contract import ConsumerSettings, DeliveredFrame
from sensor_sim.consumers.detector import Detector
from sensor_sim.consumers.labels import match_classes
from sensor_sim.consumers.networks import backbone_config
from sensor_sim.consumers.pretrained import check_input_size
from sensor_sim.consumers.runtime import Runtime, choose_runtime
from sensor_sim.consumers.transtrack.checkpoint import read_checkpoint
from sensor_sim.consumers.transtrack.deformable_network import load_deformable, weight_count
from sensor_sim.consumers.transtrack.detr_network import DetrNetwork
from sensor_sim.consumers.transtrack.detr_track_decoder import (
    track_decoder_activations,
    track_decoder_macs,
    track_decoder_parameters,
)
from sensor_sim.consumers.transtrack.method import TrackingNetwork
from sensor_sim.digest import digest_files
from sensor_sim.errors import InputError

ADAPTER_KIND = "tracking"
SHIPPED_ADAPTER = MODELS / "transtrack-detr-resnet-50.safetensors"
_IMAGENET_MEAN, _IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class Variant(ABC):
    name: str
    runtime: Runtime
    score_threshold: float
    weight_bytes: int
    class_names: Mapping[int, str]
    class_id_of_output: dict[int, int]
    """The network's outputs that are tracked, and the id under which each is reported."""

    @abstractmethod
    def identity(self) -> object:
        """What decides the network's outputs besides its runtime, as JSON can hold it."""

    @abstractmethod
    def network(self) -> TrackingNetwork: ...

    @abstractmethod
    def pixel_values(self, images: list[np.ndarray], shape: tuple[int, int]) -> torch.Tensor: ...

    @abstractmethod
    def macs(self, frame: DeliveredFrame, shape: tuple[int, int]) -> int:
        """For a frame that is resized to `shape`."""

    @abstractmethod
    def activation_bytes(self, frame: DeliveredFrame, shape: tuple[int, int]) -> list[int]: ...


class DetrVariant(Variant):
    """A transformers DETR, with a track decoder from `consumer.weights` or the shipped one."""

    score_threshold = 0.93

    def __init__(self, settings: ConsumerSettings, use_track_decoder: bool) -> None:
        self.detector = Detector(replace(settings, weights=None))
        checkpoint, self.runtime = self.detector.checkpoint, self.detector.runtime
        backbone = backbone_config(checkpoint) or {}
        if (checkpoint.architecture, backbone.get("model_type")) != ("detr", "resnet") or (
            checkpoint.config.get("position_embedding_type", "sine") != "sine"
        ):
            raise InputError(
                f"consumer.model: transtrack needs a DETR with a ResNet and sine positions, or the path of "
                f"the TransTrack authors' checkpoint file. {checkpoint.name} is neither."
            )
        self.class_names = self.detector.class_names
        outputs = enumerate(self.detector.label_ids)
        self.class_id_of_output = {output: class_id for output, class_id in outputs if class_id is not None}
        self.name, self._adapter, self._path = checkpoint.name, None, None
        self.weight_bytes = self.detector.weight_bytes
        if use_track_decoder:
            self.weight_bytes += track_decoder_parameters(checkpoint.config)
            self._path = Path(settings.weights or SHIPPED_ADAPTER)
            self._adapter = Adapter.load(self._path, ADAPTER_KIND)
            self.name += f" with {self._path.name}"
            if not self._adapter.fits(checkpoint):
                raise InputError(
                    f"The track decoder {self._path.name} was trained on {self._adapter.details['base']}, "
                    f"whose weights differ from those of {checkpoint.name}. Give consumer.weights one from "
                    "`sensor-sim train transtrack`, or set consumer.options.track_decoder to false."
                )

    def identity(self) -> object:
        return self.detector.fingerprint(), self._path and digest_files([self._path])

    def network(self) -> DetrNetwork:
        return DetrNetwork(self.detector.load_network().requires_grad_(False), self._adapter, self.runtime)

    def pixel_values(self, images: list[np.ndarray], shape: tuple[int, int]) -> torch.Tensor:
        return self.detector.checkpoint.pixel_values(images, shape, self.runtime.device)

    def macs(self, frame: DeliveredFrame, shape: tuple[int, int]) -> int:
        tracking = track_decoder_macs(self.detector.checkpoint, *shape) if self._adapter else 0
        return self.detector.macs(frame) + tracking

    def activation_bytes(self, frame: DeliveredFrame, shape: tuple[int, int]) -> list[int]:
        tracking = track_decoder_activations(self.detector.checkpoint, *shape) if self._adapter else []
        return [*self.detector.activation_bytes(frame), *tracking]


class DeformableVariant(Variant):
    """The authors' network, from their checkpoint file. It knows people only."""

    score_threshold = 0.4
    _PERSON_OUTPUT = 1

    def __init__(self, settings: ConsumerSettings, use_track_decoder: bool) -> None:
        check_input_size(settings)
        self._path = Path(settings.model or "").expanduser()
        if not self._path.is_file():
            raise InputError(f"consumer.model: there is no checkpoint file {self._path}.")
        if settings.weights:
            raise InputError("consumer.weights: the authors' checkpoint brings its own track decoder.")
        self.class_names = settings.class_names or {self._PERSON_OUTPUT: "person"}
        (person_id,) = match_classes(["person"], self.class_names)
        if person_id is None:
            raise InputError(f"consumer.model: {self._path.name} tracks people, a class the source lacks.")
        self.class_id_of_output = {self._PERSON_OUTPUT: person_id}
        # Nobody has measured what reduced precision costs this network.
        precision = "float32" if settings.precision == "auto" else settings.precision
        self.runtime = choose_runtime(settings.device, precision)
        self.name = f"the original deformable network from {self._path.name}"
        self._use_track_decoder = use_track_decoder
        tensors = read_checkpoint(self._path)
        self._network = load_deformable(tensors, self._path, self.runtime)
        self.weight_bytes = weight_count(tensors, use_track_decoder)

    def identity(self) -> object:
        return digest_files([self._path])

    def network(self) -> TrackingNetwork:
        return self._network

    def pixel_values(self, images: list[np.ndarray], shape: tuple[int, int]) -> torch.Tensor:
        resized = [Image.fromarray(image).resize(shape[::-1], Image.Resampling.BILINEAR) for image in images]
        pixels = torch.from_numpy(np.array(resized)).to(self.runtime.device) / 255
        return ((pixels - pixels.new_tensor(_IMAGENET_MEAN)) / pixels.new_tensor(_IMAGENET_STD)).movedim(3, 1)

    def macs(self, frame: DeliveredFrame, shape: tuple[int, int]) -> int:
        return self._network.macs(*shape, self._use_track_decoder)

    def activation_bytes(self, frame: DeliveredFrame, shape: tuple[int, int]) -> list[int]:
        return self._network.activation_bytes(*shape, self._use_track_decoder)


def choose_variant(settings: ConsumerSettings, use_track_decoder: bool) -> Variant:
    """A file is the authors' checkpoint; a folder or a hub name is a DETR."""
    model = Path(settings.model or "").expanduser()
    is_file = model.is_file() or (model.suffix in (".pth", ".pt") and not model.is_dir())
    return (DeformableVariant if is_file else DetrVariant)(settings, use_track_decoder)
