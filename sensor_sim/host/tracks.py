"""The network's boxes between its runs: where they are, and how fast they move."""

from dataclasses import dataclass, field, replace

import numpy as np

from sensor_sim.tasks.output import Output

_LEAST_INSIDE = 0.5  # of a box's width and height; with less in the frame it has left


@dataclass(frozen=True)
class Tracks:
    """The boxes at one moment. Arrays are by box."""

    height: int
    width: int
    time_s: float = 0.0
    found: Output = field(default_factory=Output)
    """What the network said of each box when it last found it, under our track ids."""
    shapes: np.ndarray = field(default_factory=lambda: np.zeros((0, 4)))
    """Centre x, centre y, width and height, in pixels."""
    velocities: np.ndarray = field(default_factory=lambda: np.zeros((0, 2)))
    """Of the centres, in pixels a second. All zero until they have been measured."""
    found_s: np.ndarray = field(default_factory=lambda: np.zeros(0))
    shown_until_s: np.ndarray = field(default_factory=lambda: np.zeros(0))
    """Infinite unless the network's last run missed the box."""

    @property
    def boxes_xywh(self) -> np.ndarray:
        return np.hstack([self.shapes[:, :2] - self.shapes[:, 2:] / 2, self.shapes[:, 2:]])

    def coasted(self, time_s: float, longest_s: float = np.inf) -> Tracks:
        """At constant velocity, for at most `longest_s`."""
        shapes = self.shapes.copy()
        shapes[:, :2] += self.velocities * min(time_s - self.time_s, longest_s)
        return replace(self, time_s=time_s, shapes=shapes)

    def answer(self) -> Output:
        boxes, found = self.boxes_xywh, self.found.boxes_xywh
        inside = self._inside(boxes) >= _LEAST_INSIDE * self._inside(found)
        is_fresh = (self.found_s == self.time_s)[:, None]  # such a box is the network's to the last bit
        moved = replace(self.found, boxes_xywh=np.where(is_fresh, found, boxes.astype(found.dtype)))
        shown = moved.where(inside.all(axis=1) & (self.time_s < self.shown_until_s))
        for array in (shown.boxes_xywh, shown.scores, shown.class_ids, shown.track_ids):
            if array is not None:
                array.flags.writeable = False  # a policy gets the same answer that is scored
        return shown

    def _inside(self, boxes_xywh: np.ndarray) -> np.ndarray:
        """The shares of each box's width and height that lie in the frame."""
        start, size, frame = boxes_xywh[:, :2], boxes_xywh[:, 2:], (self.width, self.height)
        return ((start + size).clip(0, frame) - start.clip(0, frame)) / size.clip(min=1e-6)


def covered_blocks(
    output: Output, shape: tuple[int, ...], block_px: int, margin_px: float, margin_share: float = 0
) -> np.ndarray:
    """The blocks within a margin of the likelier boxes: so many pixels, and a share of the shorter side."""
    covered = np.zeros(shape, bool)
    boxes = output.boxes_xywh[output.scores >= output.scores.max(initial=0) / 2]
    margins = margin_px + margin_share * boxes[:, 2:].min(axis=1, keepdims=True)
    starts, stops = boxes[:, :2] - margins, boxes[:, :2] + boxes[:, 2:] + margins + block_px
    edges = (np.hstack([starts, stops]) // block_px).clip(0, max(shape)).astype(int)
    for left, top, right, bottom in edges.tolist():
        covered[top:bottom, left:right] = True
    return covered
