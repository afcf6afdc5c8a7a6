"""From frames to a network's input, as its `preprocessor_config.json` says. Nothing is cropped."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image

from sensor_sim.errors import InputError

# These only rescale and normalize, which is quicker here than importing and calling transformers.
_PLAIN = re.compile(
    r"(vit|resnet|convnext|(rt|conditional|deformable)?_?detr|timm)(imageprocessor.*|feature.*)?"
)


@dataclass(frozen=True)
class Preprocessing:
    path: Path
    settings: dict[str, Any]
    architecture: str

    @cached_property
    def _processor(self) -> Any:
        """transformers' own, for a model that needs more, such as MobileViT with its BGR order."""
        kind = self.settings.get("image_processor_type") or self.settings.get("feature_extractor_type")
        if _PLAIN.fullmatch(str(kind or self.architecture).lower()):
            return None
        from transformers.models.auto.image_processing_auto import AutoImageProcessor

        try:
            return AutoImageProcessor.from_pretrained(
                self.path.parent, backend="pil", trust_remote_code=False
            )
        except (ImportError, OSError, ValueError) as error:
            reason = str(error).strip().partition("\n")[0]
            raise InputError(
                f"{self.path}: transformers cannot load this preprocessing ({reason})."
            ) from error

    @property
    def trained_shape(self) -> tuple[int, int] | None:
        """Of a classifier's input, after the crop that it was trained with. None if no size is stated."""
        size = self.settings.get("size")
        if self._processor and (size or self.settings.get("crop_size")):
            return self._processor(np.zeros((64, 64, 3), np.uint8))["pixel_values"][0].shape[-2:]
        if not size:
            return None
        if isinstance(size, int):
            return size, size
        if isinstance(size, list):
            return size[0], size[1]
        return size.get("height") or size["shortest_edge"], size.get("width") or size["shortest_edge"]

    @property
    def fixed_shape(self) -> tuple[int, int] | None:
        """Of a detector that was trained on one shape, as RT-DETR is."""
        size = self.settings.get("size")
        return (size["height"], size["width"]) if isinstance(size, dict) and size.get("height") else None

    def pixel_values(
        self, images: list[np.ndarray], shape: tuple[int, int], device: torch.device | str
    ) -> torch.Tensor:
        """float32 [image, 3, height, width], for uint8 images of any sizes."""
        resized = [self._resized(image, shape) for image in images]
        if not self._processor:
            return self._normalized(torch.from_numpy(np.stack(resized)).to(device))
        as_it_is = {"do_resize": False, "do_center_crop": False, "do_pad": False}
        batch = self._processor(resized, **as_it_is, input_data_format="channels_last", return_tensors="pt")
        return batch["pixel_values"].to(device, torch.float32)

    def _resized(self, image: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
        if image.shape[:2] == shape:
            return image
        usual = self._processor.resample if self._processor else Image.Resampling.BILINEAR
        return np.asarray(Image.fromarray(image).resize(shape[::-1], self.settings.get("resample", usual)))

    def _normalized(self, images: torch.Tensor) -> torch.Tensor:
        """The result is stored channels last."""
        settings, pixels = self.settings, images.float()
        if settings.get("do_rescale", True):
            pixels *= settings.get("rescale_factor", 1 / 255)
        if settings.get("do_normalize", True):
            if "image_mean" not in settings or "image_std" not in settings:
                raise InputError(f"{self.path} must give image_mean and image_std.")
            rows = pixels.flatten(2)  # broadcasting vectorizes over whole rows, not over three channels
            rows -= rows.new_tensor(settings["image_mean"]).expand(3).repeat(images.shape[2])
            rows /= rows.new_tensor(settings["image_std"]).expand(3).repeat(images.shape[2])
            pixels = rows.view(images.shape)
        return pixels.permute(0, 3, 1, 2)
