"""Stand-ins for a consumer, which look its answers up by the content of their input or give none."""

from collections.abc import Callable, Sequence
from dataclasses import is_dataclass
from typing import Any

import numpy as np
import xxhash

from sensor_sim.consumers.contract import Consumer, DeliveredFrame, Output
from sensor_sim.execution.cache import Cache, key_of
from sensor_sim.simulation.inference import checked_outputs
from sensor_sim.tasks.registry import task_of

MAX_BACKLOG_BYTES = 256_000_000


class StateLost(Exception):
    """A consumer must go on from frames that were answered from the cache and are no longer held."""


def _content(value: Any) -> Any:
    """What stands for a frame, or a part of one, in a key."""
    if isinstance(value, np.ndarray):
        return value.shape, xxhash.xxh3_128_hexdigest(np.ascontiguousarray(value).data)
    if is_dataclass(value):
        return [_content(part) for part in vars(value).values()]
    return repr(value)


class _StandIn:
    """Passes on to the real consumer whatever a subclass does not answer itself."""

    def __init__(self, consumer: Any) -> None:
        self._consumer = consumer

    def __getattr__(self, name: str) -> Any:
        return getattr(self._consumer, name)


class SilentConsumer(_StandIn):
    """Declares the consumer's work without doing it."""

    def infer(self, frames: Sequence[DeliveredFrame]) -> list[Output]:
        return [task_of(self._consumer.task).no_answer() for _ in frames]


class CachedConsumer(_StandIn):
    """For a consumer that answers each frame on its own. `identity` is a digest of all else that matters."""

    def __init__(self, consumer: Consumer, identity: str, cache: Cache) -> None:
        super().__init__(consumer)
        self._identity, self._cache = identity, cache

    def _seen(self, frame: DeliveredFrame) -> Any:
        # Not inherited: a subclass may read more of the frame than its base does.
        only_pixels = vars(type(self._consumer)).get("reads_only_pixels")
        return [_content(frame.image), _content(frame.keep)] if only_pixels else _content(frame)

    def infer(self, frames: Sequence[DeliveredFrame]) -> list[Output]:
        keys = [key_of(self._identity, self._seen(frame)) for frame in frames]
        outputs = {key: self._cache.get(key) for key in keys}
        missing = {key: frame for key, frame in zip(keys, frames, strict=True) if outputs[key] is None}
        for key, output in zip(missing, checked_outputs(self._consumer, [*missing.values()]), strict=True):
            outputs[key] = output
            self._cache.put(key, output)
        return [outputs[key] for key in keys]


class CachedStatefulConsumer(CachedConsumer):
    """Each key covers all earlier frames of the clip. At the first miss, the consumer is shown those too."""

    def __init__(self, consumer: Consumer, identity: str, cache: Cache, look_up: bool = True) -> None:
        """Without `look_up`, answers are stored but none is taken from the cache."""
        super().__init__(consumer, identity, cache)
        self._look_up = look_up

    def reset(self) -> None:
        self._consumer.reset()
        self._history = self._identity
        self._all_from_cache = self._look_up
        self._backlog: list[Sequence[DeliveredFrame]] = []
        """The batches that were answered from the cache, and that the consumer has not seen."""
        self._backlog_bytes = 0

    def _answer(self, key: str, ask: Callable[[], Any]) -> Any:
        if self._all_from_cache and (answer := self._cache.get(key)) is not None:
            return answer
        if self._backlog_bytes > MAX_BACKLOG_BYTES:
            raise StateLost
        self._all_from_cache = False
        while self._backlog:
            checked_outputs(self._consumer, self._backlog.pop(0))
        answer = ask()
        self._cache.put(key, answer)
        return answer

    # Its work may depend on its state, such as the number of its tracks.
    def macs(self, frame: DeliveredFrame) -> int:
        return self._work("macs", frame)

    def memory_bytes(self, frame: DeliveredFrame) -> int:
        return self._work("memory_bytes", frame)

    def activation_bytes(self, frame: DeliveredFrame) -> Sequence[int]:
        return self._work("activation_bytes", frame)

    def _work(self, name: str, frame: DeliveredFrame) -> Any:
        key = key_of(self._history, name, self._seen(frame))
        return self._answer(key, lambda: getattr(self._consumer, name)(frame))

    def infer(self, frames: Sequence[DeliveredFrame]) -> list[Output]:
        self._history = key_of(self._history, [self._seen(frame) for frame in frames])
        outputs = self._answer(self._history, lambda: checked_outputs(self._consumer, frames))
        if self._all_from_cache:
            self._backlog.append(frames)
            self._backlog_bytes += sum(frame.image.nbytes for frame in frames)
            if self._backlog_bytes > MAX_BACKLOG_BYTES:
                self._backlog.clear()
        return outputs
