"""The paper's variant: read the patches where the network expects attention."""

from pathlib import Path

import numpy as np
import torch

from sensor_sim.errors import InputError
from sensor_sim.policies.contract import View
from sensor_sim.policies.rnn.cost import step_cost
from sensor_sim.policies.rnn.geometry import Geometry
from sensor_sim.policies.rnn.paper_network import (
    STATE_CHANNELS,
    STATE_STRIDE,
    Memory,
    SaccadeNetwork,
    freshness,
)
from sensor_sim.policies.rnn.storage import NetworkPolicy
from sensor_sim.sensor.grid import Factors, PatchGrid


class PaperRnn(NetworkPolicy):
    """The saccades of "Saccade Mechanisms for Image Classification, Object Detection and Tracking"."""

    def __init__(self, weights: str | Path = "salient") -> None:
        super().__init__(weights)
        if not isinstance(self.network, SaccadeNetwork):
            raise InputError(f"'{weights}' predicts no attention. Use weights of the paper's variant.")

    def reset(self, grid: PatchGrid, rng: np.random.Generator, still: bool) -> None:
        super().reset(grid, rng, still)
        self._geometry = Geometry(grid)
        self._nothing = nothing = torch.zeros(1, 3, *self._geometry.shape, dtype=torch.float64)
        self._macs, self._bytes = step_cost(self.network, nothing, nothing[:, 0], None)
        self._memory: Memory | None = None
        self.state_bytes = nothing.numel() + STATE_CHANNELS * nothing[:, 0].numel() // STATE_STRIDE**2
        self.heat = np.zeros(grid.shape, np.float32)
        """The logits behind the newest plan."""

    def plan(self, view: View) -> Factors:
        seen = view.held_factor > 0
        self.heat = self._predict(view, seen) if seen.any() else self._prior()
        view.charge(macs=self.heat.size * self.heat.size.bit_length())  # the sort
        # Training always began with a whole frame, so without a keyframe unseen patches go first.
        return self.grid.first(np.lexsort((-self.heat.ravel(), seen.ravel())), view.budget)

    def _predict(self, view: View, seen: np.ndarray) -> np.ndarray:
        if view.last_plan.all():  # a keyframe resets the state, as in training
            self._memory = None
        frames_older = torch.from_numpy(np.where(seen, view.age - view.age[seen].min(), np.inf))
        thumbnail = torch.tensor(view.thumbnail(*self._geometry.shape), dtype=torch.float64).permute(2, 0, 1)
        fresh = self._geometry.to_thumbnail(freshness(frames_older))
        view.charge(macs=self._macs + self._geometry.macs, memory_bytes=self._bytes)
        return self._per_patch(self.step(thumbnail, fresh))

    def step(self, thumbnail: torch.Tensor, fresh: torch.Tensor) -> torch.Tensor:
        heat, self._memory = self.network(thumbnail[None], fresh[None], self._memory)
        return heat

    def _prior(self) -> np.ndarray:
        """Where attention usually is. No sample affects it, so a chip would store it and pay no MACs."""
        return self._per_patch(self.network(self._nothing, self._nothing[:, 0], None)[0])

    def _per_patch(self, heat: torch.Tensor) -> np.ndarray:
        return self._geometry.to_patches(heat[0]).float().numpy()
