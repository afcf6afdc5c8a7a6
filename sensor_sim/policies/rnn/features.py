"""What the network is told of each patch. All of it comes from the policy's view."""

import math

import numpy as np

from sensor_sim.consumers.contract import Output
from sensor_sim.policies.contract import View
from sensor_sim.policies.rnn.network import FACTORS, FEATURES
from sensor_sim.sensor.grid import PatchGrid

OLDEST_FRAMES = 30
"""Training holds nothing for longer, so any greater age must look the same."""
_CELLS = 4  # across a patch, in the thumbnail
_USUAL_SIZE_PX = 100
_MARGIN = 0.05
_MIN_SCORE = 0.3
_MACS_PER_FEATURE = 8


def object_worth(grid: PatchGrid, boxes_xywh: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """For each patch, the most that an object on or beside it is worth. Small objects need more detail."""
    worth = np.zeros(grid.shape, np.float32)
    for box_xywh, score in zip(boxes_xywh.tolist(), scores.tolist(), strict=True):
        size = max(math.sqrt(box_xywh[2] * box_xywh[3]), _USUAL_SIZE_PX / 4)
        covered = worth[grid.under(box_xywh, _MARGIN * size)]
        np.maximum(covered, min(score, 1) * _USUAL_SIZE_PX / size, out=covered)
    return worth


class Features:
    """Follows one clip. Ages are by factor: a read renews its own level of detail and the coarser ones."""

    def __init__(self, grid: PatchGrid) -> None:
        self._grid, self._frame = grid, -1
        self.ages = np.full((len(FACTORS), *grid.shape), OLDEST_FRAMES)
        self._missed = np.zeros(self.ages.shape)
        self._last_read = np.zeros((3, *grid.shape))

    def update(self, view: View) -> np.ndarray:
        """float32 [feature, patch row, patch column]."""
        grid, motion = self._grid, view.motion()
        elapsed, self._frame = view.frame_index - self._frame, view.frame_index
        read = view.held_factor * (view.age <= elapsed)
        renewed = (read > 0) & (read <= np.array(FACTORS)[:, None, None])
        self.ages = np.where(renewed, view.age, self.ages + elapsed)
        if view.fill != "fuse":  # a coarse read then wipes the detail that was held
            self.ages[(read > 0) & ~renewed | (view.fill != "hold")] = OLDEST_FRAMES

        brightness, texture = self._look(view)
        np.copyto(self._last_read[:2], [motion.surprise, motion.change], where=read > 0)
        np.copyto(self._last_read[2], texture, where=renewed[-2])
        growing = ~renewed & (self.ages <= OLDEST_FRAMES)
        self._missed = self._missed * ~renewed + growing * self._last_read[0]

        newest = view.output()
        found = newest[1] if newest and isinstance(newest[1], Output) else Output()
        found = found.where(found.scores > _MIN_SCORE)
        objects = object_worth(grid, found.boxes_xywh, found.scores)
        view.charge(
            objects.size * (FEATURES * _MACS_PER_FEATURE + 5 * _CELLS**2), 2 * FEATURES * objects.size
        )
        planes = [
            *np.log(self.ages.clip(1, OLDEST_FRAMES)) / 2 - 0.5,
            *np.log1p(self._missed) / 3,
            *np.log1p(self._last_read) - 1,
            np.log1p(np.hypot(motion.flow_px[..., 0], motion.flow_px[..., 1])),
            brightness / 64 - 2,
            np.log1p(texture) - 1,
            np.sqrt(objects),
            objects > 0,
            *(len(found.scores) > 0, math.log2(grid.patch / 16), grid.period - 1, view.fill == "fuse"),
        ]
        return np.array(np.broadcast_arrays(*planes), np.float32)

    def _look(self, view: View) -> tuple[np.ndarray, np.ndarray]:
        """Each patch's mean level of 255, and the mean step between neighbouring cells in it."""
        rows, columns = self._grid.shape
        grey = view.thumbnail(rows * _CELLS, columns * _CELLS) @ np.full(3, 85, np.float32)
        cells = grey.reshape(rows, _CELLS, columns, _CELLS).transpose(1, 3, 0, 2).copy()
        steps = sum(np.abs(np.diff(cells, axis=axis)).mean(axis=(0, 1)) for axis in (0, 1))
        return cells.mean(axis=(0, 1)), np.asarray(steps) / 2
