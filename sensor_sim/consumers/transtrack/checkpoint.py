"""Reading the TransTrack authors' checkpoints without running any code that they hold."""

import argparse
from pathlib import Path

import torch
from torch import Tensor

from sensor_sim.errors import InputError

_OLD_FORMAT_START = b"\x80\x02\x8a\x0a"  # of the pickled magic number; newer checkpoints are zip files


def read_checkpoint(path: Path) -> dict[str, Tensor]:
    """The network's tensors by the authors' names. Optimiser state and `args` are dropped."""
    with path.open("rb") as file:
        if file.read(len(_OLD_FORMAT_START)) == _OLD_FORMAT_START:
            raise InputError(
                f"consumer.model: {path} is in the format before PyTorch 1.6, which PyTorch cannot read "
                "without running any code that it holds. If you trust the file, save a copy with "
                "torch.save(torch.load(OLD, map_location='cpu', weights_only=False), NEW), and name the copy."
            )
    try:
        # `args` is a Namespace, which only holds attributes. torch refuses every other class or function.
        with torch.serialization.safe_globals([argparse.Namespace]):
            content = torch.load(path, map_location="cpu", weights_only=True)
    except Exception as error:  # torch raises whatever its parser first trips over
        raise InputError(
            f"consumer.model: {path} cannot be read as a checkpoint of tensors ({type(error).__name__}). "
            "It is damaged, of another format, or holds objects that could run code."
        ) from error
    tensors = content.get("model", content) if isinstance(content, dict) else None
    if not isinstance(tensors, dict) or not all(isinstance(value, Tensor) for value in tensors.values()):
        raise InputError(f"consumer.model: {path} has no tensors under the key 'model'.")
    return tensors
