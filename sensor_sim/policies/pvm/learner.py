"""What both policies share: trained weights that every clip starts from, and paying for each step."""

from pathlib import Path

import numpy as np

from sensor_sim.digest import digest_files
from sensor_sim.errors import InputError
from sensor_sim.policies.contract import Policy, View
from sensor_sim.policies.pvm.storage import load_model
from sensor_sim.sensor.grid import PatchGrid

MAX_RATE = 10.0


class OnlineLearner(Policy):
    """A policy around a PVM that goes on learning within a clip."""

    outputs_only = False
    """Whether the hidden layers stay as they were trained."""

    def __init__(self, weights: Path, rate: float) -> None:
        if not 0 <= rate <= MAX_RATE:
            raise InputError(f"policy.options.rate must be between 0 and {MAX_RATE:g}, not {rate}.")
        self.weights, self.rate = weights, rate
        self.trained, _ = load_model(weights)
        self.weight_bytes = self.trained.parameters().nbytes

    def fingerprint(self) -> str:
        return digest_files([self.weights])

    def reset(self, grid: PatchGrid, rng: np.random.Generator, still: bool) -> None:
        super().reset(grid, rng, still)
        self.model = self.trained.copy()
        self.state_bytes = self.model.state_bytes

    def see(self, view: View, pixels: np.ndarray, fresh: np.ndarray | None = None) -> np.ndarray:
        """Step the model, learning from the `fresh` pixels only, and return its prediction error."""
        macs, memory_bytes = self.model.step_cost(self.rate > 0 and self.model.steps > 0, self.outputs_only)
        view.charge(macs=macs, memory_bytes=memory_bytes)
        return self.model.see(pixels, self.rate, fresh, self.outputs_only)
