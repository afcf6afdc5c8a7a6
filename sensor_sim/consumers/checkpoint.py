"""Finding a pretrained model by hub name or folder, and reading what it says about itself."""

import json
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from huggingface_hub import snapshot_download, try_to_load_from_cache
from PIL import Image
from safetensors import SafetensorError, safe_open

from sensor_sim.consumers.labels import (
    IMAGENET_CLASSES,
    NO_OBJECT_ARCHITECTURES,
    by_index,
    imagenet_labels,
    output_labels,
)
from sensor_sim.consumers.preprocessing import Preprocessing
from sensor_sim.digest import digest_files
from sensor_sim.errors import InputError

_CONFIG, _PREPROCESSOR = "config.json", "preprocessor_config.json"
_WEIGHTS, _INDEX = "model.safetensors", "model.safetensors.index.json"
_FOLDER_CONTENT = f"{_CONFIG}, {_PREPROCESSOR} and {_WEIGHTS}"


@dataclass(frozen=True)
class Checkpoint:
    """A folder in the layout of transformers' `save_pretrained`, or timm's. Tensors are read on demand."""

    name: str
    folder: Path

    @cached_property
    def config(self) -> dict[str, Any]:
        return _read_json(self.folder / _CONFIG)

    @property
    def is_timm(self) -> bool:
        """timm keeps its preprocessing in config.json, under names of its own."""
        return (self.folder / _CONFIG).is_file() and "pretrained_cfg" in self.config

    @cached_property
    def preprocessor(self) -> dict[str, Any]:
        if not self.is_timm:
            return _read_json(self.folder / _PREPROCESSOR)
        stated = self.config["pretrained_cfg"]
        return {
            "image_processor_type": "timm",
            "size": stated["input_size"][1:],
            "resample": Image.Resampling[stated["interpolation"].upper()],
            "image_mean": stated["mean"],
            "image_std": stated["std"],
        }

    @cached_property
    def preprocessing(self) -> Preprocessing:
        return Preprocessing(self.folder / _PREPROCESSOR, self.preprocessor, self.architecture)

    @property
    def architecture(self) -> str:
        return self.config.get("architecture" if self.is_timm else "model_type", "unknown")

    @cached_property
    def labels(self) -> list[str]:
        """Class names in the order of the logits."""
        where = f"The labels in {self.folder / _CONFIG}"
        if self.is_timm:
            outputs = self.config["num_classes"]
            usual = imagenet_labels() if outputs == IMAGENET_CLASSES else []
            return output_labels(by_index(self.config.get("label_names") or usual, where), outputs)
        # transformers does not save its default of two unnamed classes.
        names = by_index(self.config.get("id2label", ["LABEL_0", "LABEL_1"]), where)
        # transformers gives a head one output a name. If indices are left out, it may also reach the highest.
        highest = max(names, default=0) + 1
        logits = highest + (self.architecture in NO_OBJECT_ARCHITECTURES)
        reaches = any("class" in name and shape == [logits] for name, shape in self._shapes.items())
        return output_labels(names, highest if reaches else len(names))

    @cached_property
    def _weight_files(self) -> list[Path]:
        index = self.folder / _INDEX
        shards = set(_read_json(index)["weight_map"].values()) if index.is_file() else {_WEIGHTS}
        return [self.folder / name for name in sorted(shards)]

    @property
    def files(self) -> list[Path]:
        """The configurations, then the weights."""
        configurations = [_CONFIG] if self.is_timm else [_CONFIG, _PREPROCESSOR]
        return [self.folder / name for name in configurations] + self._weight_files

    @property
    def missing_files(self) -> list[str]:
        return [path.name for path in self.files if not path.is_file()]

    @cached_property
    def digest(self) -> str:
        return digest_files(self.files)

    @cached_property
    def _shapes(self) -> dict[str, list[int]]:
        return self._read(lambda file, name: file.get_slice(name).get_shape())

    @property
    def parameters(self) -> int:
        return sum(map(math.prod, self._shapes.values()))

    def tensors(self) -> dict[str, torch.Tensor]:
        """All tensors under their stored names and types, mapped from disk."""
        return self._read(safe_open.get_tensor)

    def _read(self, getter: Callable[[Any, str], Any]) -> dict[str, Any]:
        tensors: dict[str, Any] = {}
        for path in self._weight_files:
            try:
                with safe_open(path, "pt") as file:
                    tensors |= {name: getter(file, name) for name in file.keys()}  # noqa: SIM118
            except SafetensorError as error:
                raise InputError(f"{path} is damaged or is not a safetensors file: {error}") from error
        return tensors

    def pixel_values(
        self, images: list[np.ndarray], shape: tuple[int, int], device: torch.device
    ) -> torch.Tensor:
        """The network's input for uint8 images of any sizes."""
        return self.preprocessing.pixel_values(images, shape, device)


def find_checkpoint(name: str) -> Checkpoint:
    """A local folder, else the hub's cache, else a download. A cached model needs no network."""
    path = Path(name).expanduser()
    if path.is_file():
        raise InputError(f"consumer.model: {path} is a file. Name a folder that holds {_FOLDER_CONTENT}.")
    if not path.is_dir() and (path.is_absolute() or name.startswith(".")):
        raise InputError(f"consumer.model: there is no folder {path}.")
    checkpoint = Checkpoint(name, path if path.is_dir() else _fetch(name))
    if checkpoint.missing_files:
        raise InputError(
            f"consumer.model: {name} lacks {', '.join(checkpoint.missing_files)}. "
            "Only safetensors weights are read; transformers' save_pretrained writes them."
        )
    return checkpoint


def _fetch(name: str) -> Path:
    try:
        cached = try_to_load_from_cache(name, _CONFIG)
        if isinstance(cached, str) and not Checkpoint(name, Path(cached).parent).missing_files:
            return Path(cached).parent
        wanted = [_CONFIG, _PREPROCESSOR, _INDEX, "model*.safetensors"]
        return Path(snapshot_download(name, allow_patterns=wanted))
    except Exception as error:  # the hub's client and its HTTP library share no base class
        reason = str(error).strip().partition("\n")[0]
        raise InputError(
            f"consumer.model: '{name}' is not a folder and could not be downloaded ({reason}). "
            f"Put the model's {_FOLDER_CONTENT} in a local folder and point at it: "
            "--set consumer.model=FOLDER, or --model FOLDER when training."
        ) from error


def _read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError) as error:
        raise InputError(f"{path} is not a JSON object: {error}") from error
