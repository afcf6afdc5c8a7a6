"""What the consumers built on a pretrained checkpoint share."""

import json
from abc import abstractmethod
from importlib.metadata import version
from pathlib import Path

import xxhash

from sensor_sim.consumers.adapters import Adapter
from sensor_sim.consumers.checkpoint import find_checkpoint
from sensor_sim.consumers.contract import Consumer, ConsumerSettings
from sensor_sim.consumers.runtime import Runtime, choose_runtime
from sensor_sim.digest import digest_files
from sensor_sim.errors import InputError

MAX_INPUT_SIZE = 4096


def check_input_size(settings: ConsumerSettings) -> None:
    if settings.input_size is not None and not 1 <= settings.input_size <= MAX_INPUT_SIZE:
        raise InputError(f"consumer.input_size must be 1 to {MAX_INPUT_SIZE}, not {settings.input_size}.")


class PretrainedConsumer(Consumer):
    """Finds the checkpoint and checks the settings at once, but leaves loading to the first `infer`."""

    default_model: str
    tuned_architectures: tuple[str, ...]
    """Those known to keep their accuracy in reduced precision. For others, `auto` means float32."""

    def __init__(self, settings: ConsumerSettings) -> None:
        super().__init__(settings)
        check_input_size(settings)
        self.checkpoint = find_checkpoint(settings.model or self.default_model)
        self.weight_bytes = self.checkpoint.parameters
        self.is_tuned = self.checkpoint.architecture in self.tuned_architectures
        untested = settings.precision == "auto" and not self.is_tuned
        self.runtime = choose_runtime(settings.device, "float32" if untested else settings.precision)
        self.description = f"{self.checkpoint.name}, {self.runtime}"
        self.adapter: Adapter | None = None
        self._adapter_digest: str | None = None
        if settings.weights:
            path = Path(settings.weights)
            adapter = Adapter.load(path, str(self.task))
            if not adapter.fits(self.checkpoint):
                raise InputError(
                    f"consumer.weights: {path} was trained on {adapter.details['base']}, "
                    f"whose weights differ from those of {self.checkpoint.name}."
                )
            self._adopt(adapter, path)

    def _adopt(self, adapter: Adapter, path: Path) -> None:
        self.adapter, self._adapter_digest = adapter, digest_files([path])
        self.description = f"{self.checkpoint.name} with {path.name}, {self.runtime}"

    @abstractmethod
    def _choices(self) -> object:
        """Whatever else decides the outputs, as JSON can hold it."""

    def fingerprint(self) -> str:
        return network_digest(
            self.runtime, self.checkpoint.digest, self.task, self._adapter_digest, self._choices()
        )


def network_digest(runtime: Runtime, *choices: object) -> str:
    """A digest of the arithmetic that a network runs in, and of any choices that JSON can hold."""
    libraries = [version("torch"), version("transformers")]
    return xxhash.xxh3_128_hexdigest(json.dumps([str(runtime), libraries, choices]).encode())
