"""ViT, ResNet-18, MobileNet and other transformers image classifiers as consumers."""

from collections.abc import Sequence
from functools import cached_property
from itertools import batched
from typing import Annotated, Any

import numpy as np
import torch
from pydantic import Field
from torch import nn

from sensor_sim.assets import MODELS
from sensor_sim.consumers import mobilenet
from sensor_sim.consumers.acceleration import speed_up
from sensor_sim.consumers.adapters import Adapter
from sensor_sim.consumers.contract import ConsumerSettings, DeliveredFrame, Output
from sensor_sim.consumers.detections import detector_input_shape
from sensor_sim.consumers.labels import class_ids, unknown_classes
from sensor_sim.consumers.macs import (
    Cost,
    measure,
    resnet_activations,
    resnet_macs,
    vit_activations,
    vit_macs,
)
from sensor_sim.consumers.networks import load_classifier
from sensor_sim.consumers.pretrained import PretrainedConsumer
from sensor_sim.consumers.vit import is_plain_vit, load_vit, sensed_tokens
from sensor_sim.errors import InputError


class UnknownClassesError(InputError):
    """The source has classes for which the model has no output."""


class Classifier(PretrainedConsumer):
    """Features of the whole frame, resized to the model's shape, then a linear head in float32."""

    task = "classification"
    tuned_architectures = ("vit", "resnet")

    def __init__(
        self, settings: ConsumerSettings, min_sensed: Annotated[float, Field(ge=0, lt=1)] = 0.0
    ) -> None:
        """With fill `drop`, a token is kept if more than `min_sensed` of its area was sensed."""
        super().__init__(settings)
        self.min_sensed = min_sensed
        self.drops_tokens = is_plain_vit(self.checkpoint)
        self.batch_size = 8 if self.runtime.device.type == "cpu" else 64

        if not self.adapter and self._unknown_classes():
            self._adopt_shipped_head()
        if unknown := self._unknown_classes():
            raise UnknownClassesError(
                f"{self.checkpoint.name} has no output for {len(unknown)} of the source's classes, such as "
                f"'{unknown[0]}'. Fit a head with `sensor-sim train head TRAINING_DATA --model "
                f"{self.checkpoint.name} --out head.safetensors`, then set consumer.weights to that file."
            )
        self.class_names = settings.class_names or dict(enumerate(self.labels))
        self.label_ids = class_ids(self.labels, settings)
        """The class id of each of the head's outputs; None if the source has no such class."""

        if self.adapter:
            classes, features = self.adapter.tensors["head.weight"].shape
            self.weight_bytes += (classes - len(self.checkpoint.labels)) * (features + 1)
        self.input_size, self._shape = self._choose_input()

    def _choose_input(self) -> tuple[int, tuple[int, int]]:
        """The long side of the network's input, and its height and width."""
        config = self.checkpoint.config
        stated_shape = np.broadcast_to(config.get("image_size", 224), 2).tolist()  # one side, or both
        height, width = self.checkpoint.preprocessing.trained_shape or stated_shape
        tuned_size = self.adapter.details.get("input_size") if self.adapter else None
        size = self.settings.input_size or tuned_size or max(height, width)
        if not self.drops_tokens:
            return size, detector_input_shape(height, width, size)
        if size % (patch := config["patch_size"]):
            raise InputError(f"consumer.input_size must be a multiple of the model's patch, {patch} pixels.")
        return size, (size, size)

    @property
    def labels(self) -> list[str]:
        """The names of the head's outputs."""
        return self.adapter.details["classes"] if self.adapter else self.checkpoint.labels

    def _unknown_classes(self) -> list[str]:
        return unknown_classes(class_ids(self.labels, self.settings), self.settings)

    def _adopt_shipped_head(self) -> None:
        for path in sorted(MODELS.glob(f"*-{self.settings.class_set}-head.safetensors")):
            adapter = Adapter.load(path, self.task)
            if adapter.fits(self.checkpoint):
                self._adopt(adapter, path)
                return

    def _choices(self) -> object:
        return self.input_size, self.min_sensed, self.label_ids

    def input_shape(self, height: int, width: int) -> tuple[int, int]:
        return self._shape

    def kept_tokens(self, frame: DeliveredFrame) -> np.ndarray:
        """One bool a token of a ViT, in raster order."""
        side = self.input_size // self.checkpoint.config["patch_size"]
        if frame.keep is None:
            return np.ones(side * side, bool)
        return sensed_tokens(frame.keep, side, self.min_sensed)

    def macs(self, frame: DeliveredFrame) -> int:
        return self._cost(frame).macs

    def activation_bytes(self, frame: DeliveredFrame) -> Sequence[int]:
        return self._cost(frame).activation_bytes

    def _cost(self, frame: DeliveredFrame) -> Cost:
        if not self.drops_tokens:
            return self._whole_frame_cost
        config, patches = self.checkpoint.config, int(self.kept_tokens(frame).sum())
        macs = vit_macs(config, patches) + config["hidden_size"] * len(self.labels)
        return Cost(macs, vit_activations(config, patches))

    @cached_property
    def _whole_frame_cost(self) -> Cost:
        config, shape = self.checkpoint.config, self._shape
        if self.checkpoint.architecture == "resnet":
            macs = resnet_macs(config, *shape)[0] + config["hidden_sizes"][-1] * len(self.labels)
            return Cost(macs, resnet_activations(config, *shape))
        network, head = self._loaded
        return measure(lambda: head(network(torch.zeros(1, 3, *shape, device=self.runtime.device))))

    def load_network(self) -> tuple[nn.Module, nn.Linear]:
        """New float32 copies of the feature extractor and the head, with `consumer.weights` applied."""
        network, head = load_vit(self.checkpoint) if self.drops_tokens else self._load_and_behead()
        if self.adapter:
            self.adapter.change(network)
            head = linear_head(self.adapter.tensors["head.weight"], self.adapter.tensors["head.bias"])
        return network, head

    def _load_and_behead(self) -> tuple[nn.Module, nn.Linear]:
        if self.checkpoint.architecture == mobilenet.ARCHITECTURE:
            return mobilenet.load_mobilenet(self.checkpoint)
        model = load_classifier(self.checkpoint)
        names = [name for name, part in model.named_modules() if isinstance(part, nn.Linear)]
        if not names or not names[-1].startswith("classifier"):
            raise InputError(f"consumer.model: {self.checkpoint.name} does not end in one linear classifier.")
        head = model.get_submodule(names[-1])
        model.set_submodule(names[-1], nn.Identity())
        return _Features(model), head

    @property
    def _is_sped_up(self) -> bool:
        return self.drops_tokens or self.checkpoint.architecture == "resnet"

    @cached_property
    def _loaded(self) -> tuple[nn.Module, nn.Linear]:
        network, head = self.load_network()
        for part in network, head:
            part.requires_grad_(False).to(self.runtime.device)
        return (speed_up(network, self.runtime) if self._is_sped_up else network), head

    def network_inputs(self, frames: Sequence[DeliveredFrame]) -> tuple[torch.Tensor, ...]:
        """The arguments of the feature extractor, on its device."""
        device = self.runtime.device
        pixel_values = self.checkpoint.pixel_values([frame.image for frame in frames], self._shape, device)
        if not self.drops_tokens:
            return (pixel_values,)
        kept = np.stack([self.kept_tokens(frame) for frame in frames])
        return pixel_values, torch.from_numpy(kept).to(device)

    def features(self, frames: Sequence[DeliveredFrame]) -> np.ndarray:
        """float32 [frame, feature]: what the head sees."""
        network, head = self._loaded
        features = [np.zeros((0, head.in_features), np.float32)]
        for batch in batched(frames, self.batch_size):
            inputs = self.network_inputs(batch)
            with self.runtime.inference(), self.runtime.autocast(not self._is_sped_up):
                features.append(network(*inputs).float().cpu().numpy())
        return np.concatenate(features)

    def logits(self, frames: Sequence[DeliveredFrame]) -> np.ndarray:
        """float32 [frame, label]."""
        _, head = self._loaded
        return head(torch.from_numpy(self.features(frames)).to(self.runtime.device)).cpu().numpy()

    def infer(self, frames: Sequence[DeliveredFrame]) -> list[Output]:
        # All outputs compete, also those the source lacks: leaving them out would flatter the score.
        return [Output(class_id=self.label_ids[best]) for best in self.logits(frames).argmax(1)]


class VitClassifier(Classifier):
    default_model = "google/vit-base-patch16-224"
    drops_tokens = reads_only_pixels = True


class ResNetClassifier(Classifier):
    default_model = "microsoft/resnet-18"
    reads_only_pixels = True


class MobileNetClassifier(Classifier):
    default_model = "timm/mobilenetv3_small_100.lamb_in1k"
    reads_only_pixels = True


class _Features(nn.Module):
    """A transformers classifier whose last layer was removed."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, pixel_values: torch.Tensor) -> torch.Tensor:
        return self.model(pixel_values=pixel_values).logits


def linear_head(weight: np.ndarray, bias: np.ndarray) -> nn.Linear:
    """A float32 layer with these values. `weight` is [class, feature]."""
    head = nn.Linear(weight.shape[1], len(bias), device="meta")
    head.load_state_dict(
        {"weight": torch.tensor(weight).float(), "bias": torch.tensor(bias).float()}, assign=True
    )
    return head
