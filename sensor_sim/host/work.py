"""The measure of what a processor does."""

from typing import NamedTuple


class Work(NamedTuple):
    """Arithmetic and memory traffic."""

    macs: int = 0
    memory_bytes: int = 0
    activation_bytes: tuple[int, ...] = ()
    """Of a network: for each layer, its input and output together."""

    def plus(self, other: Work) -> Work:
        return Work(self.macs + other.macs, self.memory_bytes + other.memory_bytes)
