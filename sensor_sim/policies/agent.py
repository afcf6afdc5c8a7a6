"""The arrays that an agent sees and answers with, and the policy that puts a trained agent in the loop."""

from collections.abc import Callable
from typing import Any

import numpy as np

from sensor_sim.consumers.contract import Output
from sensor_sim.errors import InputError
from sensor_sim.policies.contract import Policy, View
from sensor_sim.sensor.grid import Factors, PatchGrid
from sensor_sim.sensor.plan import Plan

Observation = dict[str, np.ndarray]
_LENT = ("fill", "follows_motion", "waits_for_consumer", "schedule", "between", "run_rate", "placement")


def observe(view: View, grid: PatchGrid, cells: int, follows_motion: bool) -> Observation:
    """float32 arrays. `cells` is the thumbnail's side of one patch."""
    rows, columns = grid.shape
    boxes, newest = np.zeros(grid.shape, np.float32), view.output()
    if newest and isinstance(found := newest[1], Output):
        for box_xywh, score in zip(found.boxes_xywh.tolist(), found.scores.tolist(), strict=True):
            covered = boxes[grid.under(box_xywh)]
            np.maximum(covered, min(score, 1), out=covered)
    observation = {
        "thumbnail": view.thumbnail(rows * cells, columns * cells).clip(0, 1),
        "age": view.age.astype(np.float32),
        "held_factor": view.held_factor.astype(np.float32),
        "boxes": boxes,
        "budget": np.array([view.budget / grid.full_samples], np.float32),
        "network_due": np.array([view.network_due], np.float32),
    }
    if follows_motion:
        motion = view.motion()
        observation["flow_px"] = motion.flow_px.astype(np.float32)
        observation["change"] = motion.change.astype(np.float32)
        observation["surprise"] = motion.surprise.astype(np.float32)
    return observation


def plan_of(action: Any, grid: PatchGrid, view: View) -> Plan | Factors:
    """Floats are priorities, and whole numbers are factors. Patches past the budget are skipped."""
    if isinstance(action, Plan):
        return action
    values = np.asarray(action)
    if values.shape not in (grid.shape, (grid.patch_samples.size,)) or values.dtype.kind not in "fbiu":
        raise InputError(f"An action needs one number a patch, in shape {grid.shape}, not {values.shape}.")
    values = values.reshape(grid.shape)
    if values.dtype.kind == "f":
        return grid.top(values, min(view.budget, view.allowance)) * (values >= 0)
    if values.min() < 0 or values.max() > grid.patch:
        raise InputError(f"A plan's factors must be from 0 to {grid.patch}. Give priorities as floats.")
    return values * (grid.samples(values.astype(np.uint8)).cumsum().reshape(grid.shape) <= view.allowance)


class Agent(Policy):
    """Answers each observation with `act`. Its other settings and its previews are `lender`'s."""

    def __init__(self, act: Callable[[Observation], Any], lender: Policy, cells: int, macs: int) -> None:
        self._act, self._lender, self._cells, self._macs = act, lender, cells, macs
        self.budget_rule = lender.budget_rule
        vars(self).update({name: getattr(lender, name) for name in _LENT})

    def reset(self, grid: PatchGrid, rng: np.random.Generator, still: bool) -> None:
        super().reset(grid, rng, still)
        self._lender.reset(grid, rng, still)

    def preview(self, view: View) -> Plan | Factors | None:
        return self._lender.preview(view)

    def plan(self, view: View) -> Plan | Factors:
        action = self._act(observe(view, self.grid, self._cells, self.follows_motion))
        view.charge(macs=self._macs + view.age.size * view.age.size.bit_length())  # and the sort
        return plan_of(action, self.grid, view)
