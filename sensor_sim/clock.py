"""Simulated time, in whole picoseconds, and the record of what took it."""

from array import array
from collections.abc import Generator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
import simpy

from sensor_sim.errors import InputError

PS_PER_S = 10**12
S_PER_DAY = 86_400
MAX_DAYS = 100
"""Of one clip. Picoseconds fill 64 bits after 106."""

Steps = Generator[simpy.Event, Any, Any]


def to_ps(seconds: float | Fraction) -> int:
    return round(seconds * PS_PER_S)


@dataclass(frozen=True)
class Spans:
    """Columns, with a row for everything that took time in one clip."""

    frame: np.ndarray
    block: np.ndarray
    """A place in `block_names`."""
    start_ps: np.ndarray
    end_ps: np.ndarray
    block_names: list[str]


class Clock(simpy.Environment):
    def __init__(self) -> None:
        super().__init__()
        # Unboxed, because a long clip has millions of spans.
        self._frames, self._blocks = array("q"), array("b")
        self._starts_ps, self._ends_ps = array("q"), array("q")
        self._block_numbers: dict[str, int] = {}

    @property
    def now_ps(self) -> int:
        return int(self.now)

    def note(self, frame: int, block: str, start_ps: int, end_ps: int) -> None:
        """Record that a block worked on a frame."""
        if end_ps > MAX_DAYS * S_PER_DAY * PS_PER_S:
            raise InputError(
                f"The {block} of frame {frame} would end past the limit of {MAX_DAYS} days. "
                "Check the MACs that are declared, and the processor's mac_rate."
            )
        if end_ps > start_ps:
            self._frames.append(frame)
            self._blocks.append(self._block_numbers.setdefault(block, len(self._block_numbers)))
            self._starts_ps.append(start_ps)
            self._ends_ps.append(end_ps)

    def spans(self) -> Spans:
        frame, block, start_ps, end_ps = map(
            np.asarray, (self._frames, self._blocks, self._starts_ps, self._ends_ps)
        )
        return Spans(frame, block, start_ps, end_ps, list(self._block_numbers))

    def spend(self, frame: int, block: str, duration_ps: int) -> simpy.Event:
        """Note a span that starts now. The event fires at its end."""
        self.note(frame, block, self.now_ps, self.now_ps + duration_ps)
        return self.timeout(duration_ps)
