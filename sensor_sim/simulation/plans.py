"""What each frame of a clip read, kept compressed so that a long clip takes little memory."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO

import numpy as np

from sensor_sim.sensor.grid import Factors


@dataclass
class PlanLog:
    """For each frame, the finest factor at which each patch was read."""

    rows: int
    columns: int
    packed: bytearray
    places: np.ndarray
    """[frame, (start, stop)] in `packed`. The span is empty for a frame that read nothing."""

    @staticmethod
    def empty(frames: int, shape: tuple[int, int]) -> PlanLog:
        return PlanLog(*shape, bytearray(), np.zeros((frames, 2), np.int64))

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, frame: int) -> Factors:
        start, stop = self.places[frame]
        if start == stop:
            return np.zeros((self.rows, self.columns), np.uint8)
        factors = bytearray(zlib.decompress(self.packed[start:stop]))
        return np.frombuffer(factors, np.uint8).reshape(self.rows, self.columns)

    def __iter__(self) -> Iterator[Factors]:
        return (self[frame] for frame in range(len(self)))

    def add(self, frame: int, factors: Factors) -> None:
        """Note one read. After a preview, a frame has two."""
        if self.places[frame].any():
            before = self[frame]
            factors = np.where((before == 0) | ((factors > 0) & (factors < before)), factors, before)
        start = len(self.packed)
        self.packed += zlib.compress(factors.tobytes(), level=1)
        self.places[frame] = start, len(self.packed)

    def to_array(self) -> np.ndarray:
        """uint8 [frame, patch row, patch column]."""
        return np.fromiter(self, np.dtype((np.uint8, (self.rows, self.columns))), len(self))

    def write_npy(self, file: IO[bytes]) -> None:
        """What `np.save` writes of `to_array()`, a frame at a time."""
        header = {"descr": "|u1", "fortran_order": False, "shape": (len(self), self.rows, self.columns)}
        np.lib.format.write_array_header_1_0(file, header)
        file.writelines(factors.tobytes() for factors in self)
