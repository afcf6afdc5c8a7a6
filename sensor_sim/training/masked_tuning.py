"""The loop that fine-tunes a network through low-rank changes (LoRA)."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import nn
from torch.nn import functional
from torch.nn.utils import parametrize

from sensor_sim.consumers.runtime import Runtime
from sensor_sim.errors import InputError
from sensor_sim.progress import progress_bar
from sensor_sim.training.tuning_settings import Tuning

_WARM_UP_SHARE = 0.05


@dataclass(frozen=True)
class TuningResult:
    steps: int
    seconds: float
    first_loss: float
    """Mean over the first fifth of the steps."""
    last_loss: float
    """Mean over the last fifth."""
    curve: list[dict[str, float]] = field(default_factory=list)
    """With a hold-out: `steps` and the held-out scores, before training and after each epoch."""


class _Change(nn.Module):
    """Adds a learned change, zero at first, to a frozen parameter: of low rank for a matrix or a kernel."""

    def __init__(self, parameter: torch.Tensor, rank: int, generator: torch.Generator) -> None:
        super().__init__()
        self.factored = parameter.ndim > 1
        if self.factored:
            fan_in = parameter[0].numel()
            self.up = nn.Parameter(torch.zeros(len(parameter), rank))
            self.down = nn.Parameter(torch.randn(rank, fan_in, generator=generator) / math.sqrt(fan_in))
        else:
            self.delta = nn.Parameter(torch.zeros_like(parameter))

    def forward(self, parameter: torch.Tensor) -> torch.Tensor:
        return parameter + ((self.up @ self.down).view(parameter.shape) if self.factored else self.delta)

    def beside(self, _layer: nn.Module, inputs: tuple[torch.Tensor], output: torch.Tensor) -> torch.Tensor:
        """The same change as a linear layer's hook, which spares the gradient of the whole matrix."""
        return output + functional.linear(functional.linear(inputs[0], self.down), self.up)


def learn_changes(network: nn.Module, tuning: Tuning, also: Sequence[str] = ()) -> dict[str, nn.Parameter]:
    """Freeze a network on the CPU and let its last blocks, and the modules named in `also`, learn changes.

    The result holds the new parameters under the names that `Adapter` reads.
    """
    blocks = [
        f"{name}.{index}"
        for name, module in network.named_modules()
        if name.rpartition(".")[2] in ("layers", "layer", "blocks")
        for index, _ in module.named_children()
    ]
    blocks = [
        name for name in blocks if not name.startswith(tuple(f"{outer}." for outer in (*blocks, *also)))
    ]
    if not 1 <= (tuning.layers or len(blocks)) <= len(blocks):
        raise InputError(
            f"This model has {len(blocks)} layers that can be tuned; `layers` is {tuning.layers}."
        )
    chosen = tuple(f"{name}." for name in (*blocks[-(tuning.layers or len(blocks)) :], *also))

    generator = torch.Generator().manual_seed(tuning.seed)
    learned: dict[str, nn.Parameter] = {}
    for name, parameter in list(network.requires_grad_(False).named_parameters()):
        if name.startswith(chosen):
            owner, _, attribute = name.rpartition(".")
            layer, change = network.get_submodule(owner), _Change(parameter, tuning.rank, generator)
            if isinstance(layer, nn.Linear) and change.factored:
                layer.change = change
                layer.register_forward_hook(change.beside)
            else:
                parametrize.register_parametrization(layer, attribute, change)
            learned |= {f"{role}.{name}": tensor for role, tensor in change.named_parameters()}
    return learned


def minimize(
    learned: dict[str, nn.Parameter],
    step_losses: Iterator[Callable[[], torch.Tensor]],
    steps: int,
    tuning: Tuning,
    runtime: Runtime,
    progress: bool,
) -> TuningResult:
    """AdamW with a short warm-up and a cosine decay. `step_losses` yields one function a step."""
    parameters = list(learned.values())
    optimizer = torch.optim.AdamW(parameters, tuning.learning_rate, weight_decay=0.0)
    scaler = torch.GradScaler(runtime.device.type, enabled=runtime.dtype == torch.float16)
    cap_s, started = 60 * (tuning.minutes or math.inf), time.monotonic()
    losses: list[float] = []
    with progress_bar("Fine-tuning", steps, progress) as advance:
        for step_loss in step_losses:
            done = max((len(losses) + 0.5) / steps, (time.monotonic() - started) / cap_s)
            if done >= 1 and losses:
                break
            pace = min(1, done / _WARM_UP_SHARE) * (1 + math.cos(math.pi * min(done, 1))) / 2
            optimizer.param_groups[0]["lr"] = tuning.learning_rate * pace
            with parametrize.cached():
                value = step_loss()
            require_finite(value)
            optimizer.zero_grad()
            scaler.scale(value).backward()
            scaler.unscale_(optimizer)
            nn.utils.clip_grad_norm_(parameters, 1.0)
            scaler.step(optimizer)
            scaler.update()
            losses.append(value.item())
            advance(1)
    fifth = max(1, len(losses) // 5)
    seconds = time.monotonic() - started
    return TuningResult(len(losses), seconds, float(np.mean(losses[:fifth])), float(np.mean(losses[-fifth:])))


def require_finite(*tensors: torch.Tensor) -> None:
    if not all(tensor.isfinite().all() for tensor in tensors):
        raise InputError("Training diverged. Try a lower learning rate.")


def stored(learned: dict[str, nn.Parameter]) -> dict[str, np.ndarray]:
    """Changes are small beside the weights, so float16 holds them well; a head is kept whole."""
    require_finite(*(tensor.half() for tensor in learned.values()))
    return {
        name: tensor.detach().cpu().numpy().astype(np.float32 if name.startswith("head.") else np.float16)
        for name, tensor in learned.items()
    }
