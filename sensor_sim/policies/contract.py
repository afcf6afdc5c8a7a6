"""What a policy may know and must return."""

from abc import ABC, abstractmethod
from typing import Literal, Protocol

import numpy as np

from sensor_sim.consumers.contract import Output
from sensor_sim.host.motion import Motion
from sensor_sim.sensor.grid import Factors, PatchGrid
from sensor_sim.sensor.plan import Plan


class View(Protocol):
    """All that a policy can know when it plans: delivered samples and earlier consumer outputs."""

    frame_index: int
    """The frame being planned, from 0."""
    budget: int
    """Samples that the plan may ask for, after any preview. `PatchGrid.samples` prices a plan."""
    allowance: int
    """The most that `budget_rule` allows this plan: `budget`, what is left of the clip's, or everything."""
    fill: str
    """What the consumer will see in place of the patches that are skipped."""
    last_plan: Factors
    """The newest read that was really made: a keyframe, a preview or an older plan, if yours was late."""
    age: np.ndarray
    """[patch row, patch column]: frames from each patch's last read to the frame being planned."""
    held_factor: Factors
    """The factor of each patch's last read; 0 if it was never read."""
    frame_rate_hz: float
    network_due: bool
    """Whether the schedule would run the network on the frame being planned."""

    def thumbnail(self, height: int, width: int) -> np.ndarray:
        """The newest samples of each patch, area-averaged to float32 sRGB [height, width, 3] in 0..1.

        Never-read patches are black. Its cost is charged for you.
        """

    def image(self) -> np.ndarray:
        """The newest samples of each patch, demosaiced to uint8 sRGB at the sensor's size.

        Drawing that the host has not yet done is charged for you.
        """

    def motion(self) -> Motion:
        """What the host found when it matched the last delivered frame against its picture."""

    def output(self) -> tuple[int, Output] | None:
        """The newest finished answer, the network's or a carried one, after the index of its frame."""

    def charge(self, macs: int = 0, memory_bytes: int = 0) -> None:
        """Declare work. It costs energy and time, and too much of it makes the plan late."""


class Policy(ABC):
    """Subclass this, and name the class as `module:Class`. `policy.options` become keyword arguments."""

    budget_rule: Literal["frame", "clip", "none"] = "frame"
    """Whether the budget binds each frame, the average over the clip, or not at all."""
    fill: str = "hold"
    """The fill used when the scenario names none."""
    schedule: str | int = "every-frame"
    between: str = "hold"
    run_rate: float | None = None
    placement: str = "host"
    """Likewise for those keys of `consumer`, and for `policy.placement`."""
    follows_motion: bool = False
    """Whether it calls `view.motion()`. The host then pays for the work of `fuse` with any fill."""
    waits_for_consumer: bool = False
    """Plan once the consumer has answered the last frame, or else when the next exposure starts."""
    weight_bytes: int = 0
    """Size of the weights that it keeps in memory. They leak on its processor all the time."""
    state_bytes: int = 0
    """Size of all else that it remembers from frame to frame, which leaks alike. Set it in `reset`."""
    open_loop: bool = False
    """Its plans need no samples and no work, like a sensor's registers, so they never wait for the host."""

    def reset(self, grid: PatchGrid, rng: np.random.Generator, still: bool) -> None:
        """Start a clip or a still. Draw all randomness from `rng`, and carry nothing over."""
        self.grid = grid
        self.rng = rng
        self.still = still

    def fingerprint(self) -> str | None:
        """A digest of any files it loads, such as weights, for the cache. Built-in policies need one."""
        return None

    def preview(self, view: View) -> Plan | Factors | None:
        """An optional first read of the coming frame. It takes an exposure and comes out of the budget."""
        return None

    @abstractmethod
    def plan(self, view: View) -> Plan | Factors:
        """The next read. Called once for each frame that is read, keyframes too, which then override it."""


class Oracle(Policy):
    """A policy that is told the labels of the coming frame. Every output marks it as an oracle."""

    def reveal(self, salience: np.ndarray) -> None:
        """Called before `plan` with the labelled share of each patch, 0..1."""
        self.salience = salience
