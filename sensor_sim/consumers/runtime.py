"""Where a network runs and in which precision. Neither changes the modelled time or energy."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

import torch

from sensor_sim.errors import InputError, suggest

_PRECISIONS = {"float32": torch.float32, "bfloat16": torch.bfloat16, "float16": torch.float16}


@dataclass(frozen=True)
class Runtime:
    device: torch.device
    dtype: torch.dtype

    def __str__(self) -> str:
        return f"{str(self.dtype).removeprefix('torch.')} on {self.device.type}"

    @contextmanager
    def inference(self) -> Iterator[None]:
        """Run without gradients, and with all the bits of float32."""
        # cuDNN by default, and the others if the caller has allowed it, would round float32 to fewer bits.
        backends: Any = torch.backends
        parts = backends.cudnn.conv, backends.cuda.matmul, backends.mkldnn.conv, backends.mkldnn.matmul
        with ExitStack() as restore, torch.inference_mode():
            for part in parts:
                if part.fp32_precision not in ("none", "ieee"):
                    restore.callback(setattr, part, "fp32_precision", part.fp32_precision)
                    part.fp32_precision = "ieee"
            yield

    def autocast(self, enabled: bool = True) -> torch.autocast:
        """Reduced precision for a network whose weights stay in float32."""
        reduced = enabled and self.dtype != torch.float32
        return torch.autocast(self.device.type, self.dtype if reduced else None, enabled=reduced)


def choose_runtime(device: str = "auto", precision: str = "auto") -> Runtime:
    """`auto` takes a GPU if there is one, and reduced precision only where the hardware computes in it."""
    chosen = _choose_device(device)
    if precision == "auto":
        return Runtime(chosen, _fastest_dtype(chosen))
    if precision not in _PRECISIONS:
        raise InputError(f"consumer.precision: unknown '{precision}'. {suggest(precision, _PRECISIONS)}")
    return Runtime(chosen, _PRECISIONS[precision])


def _computes(device: str) -> bool:
    """A card may be counted though its driver, or this build of PyTorch, cannot use it."""
    try:
        return bool(torch.ones(1, device=device).add(1).item())
    except RuntimeError, AssertionError:
        return False


def _choose_device(name: str) -> torch.device:
    available = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    if torch.backends.mps.is_available():
        available.append("mps")
    available.append("cpu")
    wanted = [one for one in available if name in ("auto", one, one.partition(":")[0])]
    if chosen := next(filter(_computes, wanted), None):
        return torch.device(chosen)
    why = f"PyTorch cannot compute on '{name}'" if wanted else f"there is no '{name}'"
    others = [one for one in available if one not in wanted]
    raise InputError(f"consumer.device: {why} here. Choose from: auto, {', '.join(others)}.")


def _fastest_dtype(device: torch.device) -> torch.dtype:
    if device.type == "cuda":  # tensor cores take bfloat16 from compute capability 8, float16 from 7
        major, _ = torch.cuda.get_device_capability(device)
        return torch.bfloat16 if major >= 8 else torch.float16 if major == 7 else torch.float32
    if device.type == "cpu" and has_onednn(torch.bfloat16) and _cpu_has("avx512_bf16"):
        return torch.bfloat16
    return torch.float32


def _cpu_has(instructions: str) -> bool:
    return torch.cpu.get_capabilities().get(instructions, False)


def has_onednn(dtype: torch.dtype) -> bool:
    """Whether oneDNN's x86 kernels accept this type, be it by emulation."""
    if not (torch.backends.mkldnn.is_available() and _cpu_has("avx2")):
        return False
    if dtype == torch.bfloat16:
        return torch.ops.mkldnn._is_mkldnn_bf16_supported()
    return dtype == torch.float32
