"""Noticing what has changed since the network last ran, and whether its boxes explain that."""

import numpy as np

from sensor_sim.host.schedule import News
from sensor_sim.host.tracks import covered_blocks
from sensor_sim.tasks.output import Output

_BLOCK = 4  # cells on a side: a block's mean is much the same however finely it was read
_QUIET_LEVELS, _QUIET_SHARE_OF_CONTRAST = 5.0, 0.15
_SHADOW_SHARE = 1.0  # of a box's shorter side: change so near is a limb, a shadow or an error in carrying it
_MACS_PER_BLOCK = _BLOCK**2 + 12
_BYTES_PER_BLOCK = 3  # what the network saw, how far that may stray, and whether a box covered it


def more_than_strays(changed: np.ndarray) -> bool:
    """One block in 800 changes for no reason."""
    return bool(changed.sum() > changed.size // 800)


def _block_means(plane: np.ndarray) -> np.ndarray:
    side = min(_BLOCK, *plane.shape)
    rows, columns = plane.shape[0] // side, plane.shape[1] // side
    return plane[: rows * side, : columns * side].reshape(rows, side, columns, side).mean(axis=(1, 3))


class Lookout:
    """Made from the brightness plane of a frame that the network has seen, and from its answer."""

    def __init__(self, plane: np.ndarray, cell_px: int, answer: Output) -> None:
        self._block_px = cell_px * _BLOCK
        self._seen = _block_means(plane)
        padded = np.pad(self._seen, 1, mode="edge")
        contrast = np.abs(padded[2:, 1:-1] - padded[:-2, 1:-1]) + np.abs(padded[1:-1, 2:] - padded[1:-1, :-2])
        self._quiet_levels = _QUIET_LEVELS + _QUIET_SHARE_OF_CONTRAST * contrast
        self._explained, self._is_first = self._covered(answer), True
        self.macs = _MACS_PER_BLOCK * self._seen.size
        self.memory_bytes = _BYTES_PER_BLOCK * self._seen.size

    def news(self, plane: np.ndarray, answer: Output) -> News:
        """`answer` has the boxes as they have been carried to this plane."""
        self._explained |= self._covered(answer)
        apart = np.abs(_block_means(plane) - self._seen)
        if self._is_first:  # a coarse read differs a little from a fine one of the same scene
            self._quiet_levels += np.minimum(apart, self._quiet_levels)
            self._is_first = False
        changed = apart > self._quiet_levels
        if more_than_strays(changed & ~self._explained):
            return News.UNEXPLAINED
        return News.EXPLAINED if more_than_strays(changed) else News.NONE

    def _covered(self, answer: Output) -> np.ndarray:
        return covered_blocks(answer, self._seen.shape, self._block_px, self._block_px / 4, _SHADOW_SHARE)
