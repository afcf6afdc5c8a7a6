"""The policy: spend the budget where the network expects each conversion to gain the most."""

from pathlib import Path
from typing import Any

import numpy as np
import torch

from sensor_sim.policies.allocation import allocate
from sensor_sim.policies.baselines import bin_evenly
from sensor_sim.policies.contract import View
from sensor_sim.policies.rnn.cost import step_cost
from sensor_sim.policies.rnn.features import Features
from sensor_sim.policies.rnn.network import FACTORS, FEATURES, STATE_CHANNELS
from sensor_sim.policies.rnn.paper_network import SaccadeNetwork
from sensor_sim.policies.rnn.paper_policy import PaperRnn
from sensor_sim.policies.rnn.storage import NetworkPolicy, load_network, weights_path
from sensor_sim.sensor.grid import Factors, PatchGrid

PATIENCE = 0.5
"""Exponent of the preference for old detail. What has lasted long will last long once it is read again."""


def plan_from(grid: PatchGrid, steps: np.ndarray, budget: int) -> Factors:
    """`steps[i]` is what `FACTORS[i]` gains over the factor before, for each pixel of a patch."""
    gains = np.cumsum(steps, axis=0) * grid.patch_samples
    usable = [place for place, factor in enumerate(FACTORS) if factor <= grid.factors[-1]]
    return allocate(grid, [FACTORS[place] for place in usable], gains[usable], budget)


class RnnPolicy(NetworkPolicy):
    """`weights` is a shipped name or a file from `sensor-sim train rnn`. It decides the variant."""

    fill = "fuse"
    follows_motion = True
    waits_for_consumer = True

    def __new__(cls, weights: Any = "objects") -> Any:
        if cls is RnnPolicy and isinstance(load_network(weights_path(weights)), SaccadeNetwork):
            return PaperRnn(weights)
        return super().__new__(cls)

    def __init__(self, weights: str | Path = "objects") -> None:
        super().__init__(weights)

    def reset(self, grid: PatchGrid, rng: np.random.Generator, still: bool) -> None:
        super().reset(grid, rng, still)
        self._features = Features(grid)
        self._state: torch.Tensor | None = None
        self._cost = step_cost(self.network, torch.zeros(1, FEATURES, *grid.shape).double(), None)
        self.state_bytes = (STATE_CHANNELS + FEATURES) * grid.patch_samples.size  # 8 bits each

    def plan(self, view: View) -> Factors:
        if view.budget >= self.grid.full_samples:
            return self.grid.uniform(1)
        if not view.held_factor.any():
            return bin_evenly(self.grid, view.budget)
        steps = self.predict(self._features.update(view)) * self._features.ages**PATIENCE
        view.charge(*self._cost)
        view.charge(steps.size * (12 + steps.size.bit_length()), 4 * steps.size)  # the hull and the sort
        return plan_from(self.grid, steps, view.budget)

    def predict(self, features: np.ndarray) -> np.ndarray:
        asinh, self._state = self.network(torch.from_numpy(features)[None].double(), self._state)
        return asinh[0].sinh().float().numpy()
