"""`wake-on-motion`: a coarse read stays on the chip, and link and host sleep until a trigger fires."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from sensor_sim.digest import digest_files
from sensor_sim.policies.contract import View
from sensor_sim.policies.pursuit import Pursuit
from sensor_sim.policies.pvm.storage import load_model, shipped_path
from sensor_sim.policies.triggers import BYTES_PER_BLOCK, FrameDifference, PredictionError, RunningVariance
from sensor_sim.sensor.grid import PatchGrid
from sensor_sim.sensor.plan import Plan


class WakeOnMotion(Pursuit):
    """Awake, it is `pursuit`. It sleeps once the scene is quiet, and looks once more when that is due."""

    placement = "sensor"
    run_rate = 0.7

    def __init__(
        self,
        trigger: Literal["variance", "difference", "pvm"] = "variance",
        threshold_levels: Annotated[float, Field(gt=0, le=255)] = 6.0,
        linger_s: Annotated[float, Field(ge=0, le=1e6)] = 0.3,
    ) -> None:
        """`threshold_levels` is the least change of a block that can fire, of 255."""
        self._kind, self._threshold_levels, self._linger_s = trigger, threshold_levels, linger_s
        self._pvm = load_model(shipped_path("ranking"))[0] if trigger == "pvm" else None
        self.weight_bytes = self._pvm.parameters().nbytes if self._pvm else 0

    def fingerprint(self) -> str | None:
        return digest_files([shipped_path("ranking")]) if self._pvm else None

    def reset(self, grid: PatchGrid, rng: np.random.Generator, still: bool) -> None:
        super().reset(grid, rng, still)
        simple = FrameDifference if self._kind == "difference" else RunningVariance
        self._trigger = (
            PredictionError(self._threshold_levels, self._pvm)
            if self._pvm
            else simple(self._threshold_levels)
        )
        self._fired_frame, self._has_news = -np.inf, True
        self.state_bytes = BYTES_PER_BLOCK * grid.patch_samples.size
        self.state_bytes += self._pvm.state_bytes if self._pvm else 0

    def preview(self, view: View) -> Plan:
        return Plan(self._within(self.grid.uniform(self.grid.factors[-1]), view.budget, view), on_chip=True)

    def plan(self, view: View) -> Plan:
        if view.age.min() == 0 and self._trigger.fires(view):
            self._fired_frame, self._has_news = view.frame_index, True
        lingers = view.frame_index - self._fired_frame <= self._linger_s * view.frame_rate_hz
        if not (lingers or (self._has_news and view.network_due)):
            return Plan(self.grid.uniform(0))
        self._has_news &= not view.network_due or self._fired_frame == view.frame_index
        return super().plan(view)
