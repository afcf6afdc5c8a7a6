"""What `sensor-sim train` adds to a checkpoint: a new head, small changes to its weights, or both."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from sensor_sim.consumers.checkpoint import Checkpoint
from sensor_sim.errors import InputError
from sensor_sim.weights import load_weights, save_weights

_SAMPLE_SIZE = 256
_SAMPLE_TOLERANCE = 0.005  # rounding to bfloat16 moves a value by at most 0.4%


@dataclass(frozen=True)
class Adapter:
    """`head.weight` and `head.bias`; for a changed parameter, `delta.NAME` or `up.NAME` @ `down.NAME`."""

    tensors: dict[str, np.ndarray]
    details: dict[str, Any] = field(default_factory=dict)
    """`classes` names the head's outputs, `input_size` is the size trained at, and the rest is a record."""

    def save(self, path: Path, task: str, base: Checkpoint) -> None:
        tensors = {**self.tensors, "base_sample": _sample(base)}
        save_weights(path, task, tensors, {**self.details, "base": base.name})

    @classmethod
    def load(cls, path: Path, task: str) -> Adapter:
        return cls(*load_weights(path, task))

    def fits(self, checkpoint: Checkpoint) -> bool:
        """Whether it was trained on this checkpoint, under whatever name and in whatever precision."""
        expected, found = self.tensors["base_sample"], _sample(checkpoint)
        return expected.shape == found.shape and bool(
            np.linalg.norm(found - expected) <= _SAMPLE_TOLERANCE * np.linalg.norm(expected)
        )

    def followed_by(self, later: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        """Tensors that make these changes and then the later ones. A later head replaces this one."""
        merged = self.tensors | later
        for key in self.tensors.keys() & later.keys():
            role, pair = key.partition(".")[0], (self.tensors[key], later[key])
            if role == "delta":
                merged[key] = pair[0] + pair[1]
            elif role in ("up", "down"):
                merged[key] = np.concatenate(pair, axis=int(role == "up"))
        return merged

    def change(self, network: nn.Module) -> None:
        """Add the changes to a float32 network on the CPU."""
        parameters = dict(network.named_parameters())
        tensors = {key: torch.tensor(value, dtype=torch.float32) for key, value in self.tensors.items()}
        for key, delta in tensors.items():
            role, _, name = key.partition(".")
            if role not in ("delta", "up"):
                continue
            if role == "up":
                delta = delta @ tensors[f"down.{name}"]
            if name not in parameters or parameters[name].numel() != delta.numel():
                raise InputError(f"consumer.weights changes '{name}', which this model lacks in that size.")
            parameters[name].data = parameters[name].data + delta.view(parameters[name].shape)


def _sample(checkpoint: Checkpoint) -> np.ndarray:
    """A few values of one matrix. Unlike a digest, they survive saving the model again in 16 bits."""
    matrices = {name: tensor for name, tensor in checkpoint.tensors().items() if tensor.ndim > 1}
    values = matrices[max(matrices)].flatten()
    return values[:: max(1, len(values) // _SAMPLE_SIZE)].float().contiguous().numpy()
