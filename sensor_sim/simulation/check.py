"""Checks that any policy must pass: it keeps its budget, repeats itself, and sees only what was read."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, is_dataclass, replace
from typing import Any

import numpy as np

from sensor_sim.consumers.contract import Consumer, ConsumerSettings, DeliveredFrame, Output
from sensor_sim.plugins import lent
from sensor_sim.policies.contract import Oracle, Policy
from sensor_sim.policies.registry import build_policy
from sensor_sim.scenario.load import Overrides, load_scenario, with_overrides
from sensor_sim.scenario.schema import Scenario
from sensor_sim.scenes.contract import Clip, Frame, Sampler
from sensor_sim.sensor.grid import PatchGrid
from sensor_sim.simulation.decision import OverBudget
from sensor_sim.simulation.setup import Setup, prepare
from sensor_sim.simulation.simulate import Simulation, simulate

_FRAMES = 12


@dataclass(frozen=True)
class Check:
    check: str
    passed: bool
    detail: str


class _BrightSpot(Consumer):
    """Stands in for a network, so that a policy which follows boxes has some to follow."""

    task = "detection"

    def macs(self, frame: DeliveredFrame) -> int:
        return frame.image.size

    def infer(self, frames: Sequence[DeliveredFrame]) -> list[Output]:
        outputs = []
        for frame in frames:
            brightness = frame.image.sum(axis=2)
            y, x = np.unravel_index(brightness.argmax(), brightness.shape)
            box = np.array([[x - 16, y - 16, 32, 32]], np.float32)
            score = np.array([0.9 + brightness.mean() / 7650], np.float32)
            outputs.append(Output(None, box, score, np.ones(1, np.int64)))
        return outputs


def check_policy(
    name: str | Policy | type[Policy], overrides: Overrides = (), scenario: Scenario | None = None
) -> list[Check]:
    """Check a policy on a scenario: by default a short stretch of the built-in scene, with no network."""
    scenario = scenario or load_scenario(None, {"source.frames": _FRAMES, "consumer.name": "none"})
    with lent([name]) as (known_as,):
        return _checks(
            prepare(with_overrides(with_overrides(scenario, {"policy.name": known_as}), overrides))
        )


def _checks(setup: Setup) -> list[Check]:
    setup = replace(setup, consumer=setup.consumer or _BrightSpot(ConsumerSettings()))
    try:
        first = simulate(setup)
    except OverBudget as fault:
        return [Check("budget", False, str(fault))]
    repeats = _same(first, simulate(setup))
    return [
        _budget(setup, first),
        Check(
            "determinism",
            repeats,
            "A second run gave the same plans and outputs."
            if repeats
            else "A second run differed. Draw randomness from `rng` alone, and clear all state in `reset`.",
        ),
        _no_peeking(setup, first, repeats),
    ]


def _same(one: Simulation, other: Simulation) -> bool:
    return _equal([one.readout, one.outputs], [other.readout, other.outputs])


def _equal(ours: Any, theirs: Any) -> bool:
    """A user's task may answer in arrays, or in a dict or dataclass of them."""
    if is_dataclass(ours):
        return _equal(vars(ours), vars(theirs))
    if isinstance(ours, dict):
        return ours.keys() == theirs.keys() and all(_equal(ours[key], theirs[key]) for key in ours)
    if isinstance(ours, list):
        return len(ours) == len(theirs) and all(map(_equal, ours, theirs, strict=True))
    return np.array_equal(ours, theirs)


def _budget(setup: Setup, simulation: Simulation) -> Check:
    """The loop has enforced the rule; this says what was taken."""
    budget, frames = setup.scenario.policy.budget, simulation.frames
    shares = (frames.delivered_samples / frames.full_samples).where(~frames.keyframe, 0)
    details = {
        "none": f"It declares that it has no budget, and took {shares.mean():.1%}.",
        "frame": f"At most {shares.max():.1%} of a frame.",
        "clip": f"{shares.mean():.1%} on average, of {budget:.1%}.",
    }
    return Check("budget", True, details[setup.policy.budget_rule])


def _scrambled(clip: Clip, grid: PatchGrid, readout: np.ndarray) -> Clip:
    """With noise wherever a frame was not read: after any blur, which carries light between patches."""
    rng = np.random.default_rng(0)

    def hide(frame: int, pixels: np.ndarray) -> np.ndarray:
        noise = rng.integers(0, np.iinfo(pixels.dtype).max, pixels.shape, pixels.dtype)
        return np.where(grid.to_pixels(readout[frame] > 0)[..., None], pixels, noise)

    def frames() -> Iterator[Frame]:
        return (replace(frame, pixels=hide(index, frame.pixels)) for index, frame in enumerate(clip.frames()))

    def sampler() -> Sampler:
        sample = clip.sampler() if clip.sampler else lambda *_: None
        return lambda frame, *when: None if (light := sample(frame, *when)) is None else hide(frame, light)

    return replace(clip, frames=frames, sampler=sampler)


def _no_peeking(setup: Setup, first: Simulation, repeats: bool) -> Check:
    if isinstance(setup.policy, Oracle):
        return Check("no peeking", True, "It is an oracle: it gets the labels, and every output says so.")
    if not repeats:
        return Check("no peeking", False, "This cannot be checked until runs repeat.")
    clips = []
    for clip in setup.source.clips:
        grid = PatchGrid(clip.height, clip.width, setup.scenario.sensor.patch)
        clips.append(_scrambled(clip, grid, first.readout[clip.name]))
    source, policy = replace(setup.source, clips=clips), build_policy(setup.scenario.policy)
    blind = _same(first, simulate(replace(setup, source=source, policy=policy)))
    outcome = "changed no plan and no output" if blind else "changed a plan or an output"
    return Check("no peeking", blind, f"Noise in place of the unread pixels {outcome}.")
