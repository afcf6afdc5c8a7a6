"""Read where the delivered samples last changed, and where they are old."""

import math

import numpy as np

from sensor_sim.errors import InputError
from sensor_sim.policies.contract import Policy, View
from sensor_sim.sensor.grid import Factors, PatchGrid, dilate

_CELLS = 2  # across a patch, in the thumbnail that change is measured on


class Change(Policy):
    """Ranks patches by age times the change last seen in or beside them."""

    def __init__(self, floor: float = 0.004) -> None:
        """`floor` is the change, as a share of white, that a quiet patch is assumed to have."""
        if not isinstance(floor, int | float) or not 0 < floor <= 1:
            raise InputError("policy.options.floor must be a number above 0 and at most 1.")
        self._floor = floor

    def reset(self, grid: PatchGrid, rng: np.random.Generator, still: bool) -> None:
        super().reset(grid, rng, still)
        self._change = np.zeros(grid.shape, np.float32)
        self._known = np.zeros(grid.shape, bool)
        self._before: np.ndarray | float = 0.0
        self.state_bytes = self._change.size * (2 + 3 * _CELLS**2)  # the change, and the last thumbnail

    def plan(self, view: View) -> Factors:
        rows, columns = self.grid.shape
        now = view.thumbnail(rows * _CELLS, columns * _CELLS)
        seen = np.abs(now - self._before).reshape(rows, _CELLS, columns, _CELLS * 3).mean(axis=(1, 3))
        np.copyto(self._change, seen, where=(view.last_plan > 0) & self._known & (seen > 0))
        self._before, self._known = now, view.held_factor > 0
        urgency = np.where(self._known, self._floor + dilate(self._change, 0.7), 1.0)
        jitter = 1 + 0.01 * self.rng.random(urgency.shape)
        view.charge(macs=2 * now.size + urgency.size * (10 + math.ceil(math.log2(urgency.size + 1))))
        return self.grid.top(view.age * urgency * jitter, view.budget)
