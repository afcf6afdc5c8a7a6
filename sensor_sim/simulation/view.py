"""The policy's window on the loop. It holds the canvas and the consumer's outputs, and no scene."""

from dataclasses import is_dataclass
from typing import Any

import numpy as np

from sensor_sim.consumers.contract import Output
from sensor_sim.errors import InputError
from sensor_sim.host.canvas import Canvas
from sensor_sim.host.motion import Motion
from sensor_sim.host.render import reduce
from sensor_sim.host.work import Work
from sensor_sim.simulation.host import Host

_MOTION_BYTES = 4
_BOX_BYTES = 12  # four coordinates, a score and an id, 16 bits each


def _answer_bytes(answer: Any) -> int:
    """A user's task answers in arrays, or in a dict or dataclass of them."""
    if isinstance(answer, Output):
        return _BOX_BYTES * max(len(answer.boxes_xywh), 1)
    parts = vars(answer) if is_dataclass(answer) else answer
    return sum(map(_answer_bytes, parts.values())) if isinstance(parts, dict) else np.asarray(parts).nbytes


class CanvasView:
    """Implements `policies.contract.View`, and keeps the bill of what the policy looks at."""

    def __init__(self, canvas: Canvas, host: Host, frame: int, budget: int, allowance: int) -> None:
        self._canvas, self._newest_output, self._motion = canvas, host.newest_output, host.motion
        self.frame_index = frame
        self.budget, self.allowance = budget, allowance
        self.fill = host.canvas.fill
        self.last_plan = canvas.last_plan.copy()
        self.age = canvas.age(frame)
        self.held_factor = canvas.samples.factor.copy()
        self.frame_rate_hz = host.frame_rate_hz
        self.network_due = host.schedule.is_due(frame)
        self.work = Work()
        self.feedback_bytes = 0
        self.saw_pixels = False
        self.declared_work = False

    def thumbnail(self, height: int, width: int) -> np.ndarray:
        cells, work = self._canvas.thumbnail(height, width)
        self.work = self.work.plus(work)
        self.saw_pixels = True
        return cells

    def image(self) -> np.ndarray:
        # Only what was last read is new to the policy.
        self._bill(memory_bytes=3 * int(self._canvas.grid.patch_samples[self.last_plan > 0].sum()))
        self.work = self.work.plus(self._canvas.drawing_work("hold"))
        self.saw_pixels = True
        return self._canvas.held()

    def motion(self) -> Motion:
        if self._motion is None:
            raise InputError("A policy that calls view.motion() must set `follows_motion = True`.")
        motion = Motion(*(part.copy() for part in self._motion))
        self.feedback_bytes += _MOTION_BYTES * motion.change.size
        self._bill(memory_bytes=_MOTION_BYTES * motion.change.size)
        return motion

    def output(self) -> tuple[int, Output] | None:
        newest = self._newest_output()
        self.feedback_bytes += _answer_bytes(newest[1]) if newest else 0
        return newest

    def charge(self, macs: int = 0, memory_bytes: int = 0) -> None:
        if not (macs >= 0 and memory_bytes >= 0):
            raise InputError("A policy cannot charge negative work.")
        self.declared_work |= bool(macs or memory_bytes)
        self._bill(macs, memory_bytes)

    def _bill(self, macs: int = 0, memory_bytes: int = 0) -> None:
        self.work = self.work.plus(Work(int(macs), int(memory_bytes)))


class Onlooker(CanvasView):
    """Sees what a view sees, and leaves no trace on its bill or on the canvas."""

    def __init__(self, view: CanvasView) -> None:
        vars(self).update(vars(view))

    def thumbnail(self, height: int, width: int) -> np.ndarray:
        cells = np.zeros((height, width, 3), np.float32)
        reduce(self._canvas.samples, self.held_factor > 0, cells)
        return cells

    def image(self) -> np.ndarray:
        return self._canvas.glimpse()
