"""What ONNX classifiers and detectors share, and the classifier."""

import ast
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from PIL import Image
from pydantic import Field, PositiveFloat

from sensor_sim.consumers.contract import Consumer, ConsumerSettings, DeliveredFrame, Output
from sensor_sim.consumers.detections import detector_input_shape
from sensor_sim.consumers.labels import (
    IMAGENET_CLASSES,
    by_index,
    class_ids,
    imagenet_labels,
    output_labels,
    unknown_classes,
)
from sensor_sim.consumers.onnx import cost
from sensor_sim.consumers.onnx.graph import Graph
from sensor_sim.consumers.stated_cost import Macs
from sensor_sim.digest import digest_files
from sensor_sim.errors import InputError

Labels = list[str] | dict[str, str] | Path | None
Mean = float | Annotated[list[float], Field(min_length=3, max_length=3)] | None
Deviation = PositiveFloat | Annotated[list[PositiveFloat], Field(min_length=3, max_length=3)] | None
Channels = Literal["rgb", "bgr"] | None

IMAGENET_SCALING, UNIT_SCALING = ([0.485, 0.456, 0.406], [0.229, 0.224, 0.225]), (0.0, 1.0)
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)


class OnnxConsumer(Consumer):
    """A subclass probes the graph's outputs, and then calls `_describe`."""

    def __init__(
        self,
        settings: ConsumerSettings,
        labels: Labels,
        mean: Mean,
        std: Deviation,
        channels: Channels,
        macs: float | None,
    ) -> None:
        super().__init__(settings)
        if not settings.model:
            raise InputError("consumer.model must name the .onnx file.")
        if settings.weights or settings.precision != "auto" or settings.device not in ("auto", "cpu"):
            raise InputError(
                "An ONNX file runs as it is, on the CPU: leave out consumer.weights, precision and device."
            )
        self.graph = graph = Graph(Path(settings.model).expanduser())
        self.weight_bytes, self._stated_macs = cost.weight_bytes(graph.model), macs
        if macs is None and (operator := next(cost.uncounted_operators(graph.model.graph.node), None)):
            raise graph.fault(f"uses {operator}, whose MACs cannot be counted. State consumer.options.macs.")
        if graph.takes_bytes and (mean, std) != (None, None):
            raise graph.fault("takes uint8 pixels, so consumer.options.mean and std do not apply.")
        if graph.grey and (isinstance(mean, list) or isinstance(std, list)):
            raise graph.fault("takes one channel, so consumer.options.mean and std take one number each.")
        self._costs: dict[tuple[int, ...], tuple[int, list[int]]] = {}
        self._mean, self._std, self._channels = mean, std, channels
        self._usual_scaling: tuple[Any, Any] = IMAGENET_SCALING
        self._beside = _transformers_files(graph.path)
        self._preprocessing = None
        if self._beside and (self._beside.folder / "preprocessor_config.json").is_file():
            self._preprocessing = self._beside.preprocessing
        states_scaling = (mean, std, channels) != (None, None, None)
        self._follows_files = self._preprocessing is not None and not (states_scaling or graph.takes_bytes)
        self._names = self._find_names(labels)

    def _find_names(self, labels: Labels) -> dict[int, str]:
        if isinstance(labels, Path):
            try:
                labels = labels.expanduser().read_text("utf-8-sig").rstrip().splitlines()
            except (OSError, UnicodeError) as error:
                raise InputError(f"consumer.options.labels: cannot read {labels} as UTF-8: {error}") from None
        if labels is not None:
            return by_index(labels, "consumer.options.labels")
        if "names" in self.graph.metadata:
            return by_index(self._stated("names"), f"The names in {self.graph.path.name}")
        return by_index(self._beside.config.get("id2label", []), "id2label") if self._beside else {}

    def _stated(self, key: str) -> Any:
        """Ultralytics writes its metadata as Python literals."""
        try:
            return ast.literal_eval(self.graph.metadata.get(key, "None"))
        except ValueError, TypeError, SyntaxError, RecursionError, MemoryError:
            raise self.graph.fault(f"has metadata '{key}' that cannot be read.") from None

    def _labels(self, outputs: int) -> list[str]:
        if self._names and max(self._names) >= outputs:
            raise self.graph.fault(
                f"has {outputs} classes, but its labels go up to index {max(self._names)}."
            )
        if not self._names and self.settings.class_names:
            raise self.graph.fault(
                f"does not name its {outputs} classes. Give a list or a file as consumer.options.labels."
            )
        return output_labels(self._names, outputs)

    def _check_input_size(self) -> None:
        fixed, size = self.graph.fixed_shape, self.settings.input_size
        if fixed and size not in (None, max(fixed)):
            raise self.graph.fault(f"takes only {fixed[1]}x{fixed[0]} pixels: leave out consumer.input_size.")

    def _scaling(self) -> tuple[Any, Any]:
        if (self._mean, self._std) == (None, None):
            return UNIT_SCALING if self.graph.grey else self._usual_scaling
        return self._mean or 0.0, self._std or 1.0

    def _describe(self, kind: str) -> None:
        if self.graph.takes_bytes:
            scaling = "uint8 pixels"
        elif self._follows_files:
            scaling = "its preprocessor_config.json"
        else:
            scaling = "mean {} and std {}".format(*self._scaling())
        order = ", BGR" if self._channels == "bgr" else ""
        self.description = f"{self.graph.path.name} as {kind}, with {scaling}{order}"

    def _pixels(self, image: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
        """[height, width, channel], as the network takes them."""
        if self._preprocessing and self._follows_files:
            return self._preprocessing.pixel_values([image], shape, "cpu")[0].numpy().transpose(1, 2, 0)
        pixels = np.asarray(Image.fromarray(image).resize(shape[::-1], Image.Resampling.BILINEAR))
        if self.graph.grey:
            pixels = np.rint(pixels @ _LUMA)[..., None]
        if self._channels == "bgr":
            pixels = pixels[..., ::-1]
        if self.graph.takes_bytes:
            return pixels
        mean, std = (np.array(values, np.float32) for values in self._scaling())
        return (pixels / np.float32(255) - mean) / std

    def _input(self, image: np.ndarray) -> np.ndarray:
        return self._pixels(image, self.input_shape(*image.shape[:2]))

    def _padded_shape(self, height: int, width: int) -> tuple[int, int]:
        return self.input_shape(height, width)

    def _cost(self, frame: DeliveredFrame) -> tuple[int, list[int]]:
        if (shape := self._padded_shape(*frame.image.shape[:2])) not in self._costs:
            self._costs[shape] = cost.count(self.graph, self._input(frame.image))
        return self._costs[shape]

    def macs(self, frame: DeliveredFrame) -> int:
        return self._cost(frame)[0] if self._stated_macs is None else round(self._stated_macs)

    def activation_bytes(self, frame: DeliveredFrame) -> Sequence[int]:
        return self._cost(frame)[1]

    def fingerprint(self) -> str:
        files = [self._beside.folder / "config.json"] if self._beside else []
        files += [self._preprocessing.path] if self._preprocessing else []
        choices = self.description, self.settings.input_size, self._names, dict(self.class_names)
        return repr((self.graph.digest, digest_files(files), choices))


def _transformers_files(path: Path) -> Any:
    """Optimum writes config.json beside the network. On the hub it is one folder further up."""
    folders = [path.parent, path.parent.parent] if path.parent.name == "onnx" else [path.parent]
    for folder in folders:
        if (folder / "config.json").is_file():
            from sensor_sim.consumers.checkpoint import Checkpoint  # imports torch

            if "model_type" in (files := Checkpoint(path.name, folder)).config:
                return files
    return None


class OnnxClassifier(OnnxConsumer):
    """Its first output holds a score for each class."""

    task = "classification"
    reads_only_pixels = True

    def __init__(
        self,
        settings: ConsumerSettings,
        labels: Labels = None,
        mean: Mean = None,
        std: Deviation = None,
        channels: Channels = None,
        macs: Macs | None = None,
    ) -> None:
        super().__init__(settings, labels, mean, std, channels, macs)
        self._check_input_size()
        if self.graph.metadata.get("task") == "classify":  # from Ultralytics
            self._usual_scaling = UNIT_SCALING
        self._shape = self.graph.fixed_shape or self._free_shape()
        scores = self.logits(np.zeros((*self._shape, 3), np.uint8))
        if scores.ndim != 1:
            raise self.graph.fault(
                f"gives an output of shape {list(scores.shape)}, not a score for each class. "
                "If it detects objects, set consumer.name=onnx-detector."
            )
        if not self._names and len(scores) - IMAGENET_CLASSES in (0, 1):
            background = ["background"] * (len(scores) - IMAGENET_CLASSES)
            self._names = dict(enumerate(background + imagenet_labels()))
        names = self._labels(len(scores))
        self.class_names = settings.class_names or dict(enumerate(names))
        self._label_ids = class_ids(names, settings)
        if unknown := unknown_classes(self._label_ids, settings):
            raise self.graph.fault(
                f"has no output for {len(unknown)} of the source's classes, such as '{unknown[0]}'. "
                "Classes are matched by name, which consumer.options.labels can give."
            )
        self._describe("a classifier")

    def _free_shape(self) -> tuple[int, int]:
        trained = self._preprocessing and self._preprocessing.trained_shape
        height, width = trained or self._stated("imgsz") or (224, 224)
        return detector_input_shape(height, width, self.settings.input_size)

    def input_shape(self, height: int, width: int) -> tuple[int, int]:
        return self._shape

    def logits(self, image: np.ndarray) -> np.ndarray:
        return np.squeeze(self.graph.run(self._input(image))[0])

    def infer(self, frames: Sequence[DeliveredFrame]) -> list[Output]:
        return [Output(class_id=self._label_ids[self.logits(frame.image).argmax()]) for frame in frames]
