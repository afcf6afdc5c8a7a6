"""Which part of the footage a sensor sees, and how their pixels correspond."""

from dataclasses import dataclass

import numpy as np

Size = tuple[int, int]
"""Height and width in pixels."""
_MOST_ROUNDING = 0.02


@dataclass(frozen=True)
class Framing:
    """The footage is resized to `scaled`, and the sensor sees the middle of that."""

    footage: Size
    scaled: Size
    sensor: Size

    @classmethod
    def of(cls, footage: Size, sensor: Size, stretch: bool = False) -> Framing:
        """Pixels stay square unless the scene is to `stretch`. Rounding a side to even is no other shape."""
        scales = np.divide(sensor, footage)
        rounding = min(sum(1 / side for side in sensor), _MOST_ROUNDING)
        if stretch or scales.max() <= scales.min() * (1 + rounding):
            return cls(footage, sensor, sensor)
        height, width = (round(side * scales.max()) for side in footage)
        return cls(footage, (height, width), sensor)

    @property
    def cropped(self) -> bool:
        return self.scaled != self.sensor

    @property
    def enlarged(self) -> bool:
        """Whether the sensor has more pixels, along either side, than the footage has in its view."""
        return self.scaled[0] > self.footage[0] or self.scaled[1] > self.footage[1]

    @property
    def view_xywh(self) -> np.ndarray:
        """What the sensor sees, in the footage's pixels."""
        return self.to_footage(np.array([0, 0, *self.sensor[::-1]]))

    def crop(self, scaled: np.ndarray) -> np.ndarray:
        """The sensor's part of a picture or a map of the size `scaled`."""
        (left, top, _, _), (height, width) = self._corner_xywh, self.sensor
        return np.ascontiguousarray(scaled[top : top + height, left : left + width])

    def to_sensor(self, boxes_xywh: np.ndarray) -> np.ndarray:
        return boxes_xywh * _ratios(self.scaled, self.footage) - self._corner_xywh

    def to_footage(self, boxes_xywh: np.ndarray) -> np.ndarray:
        return (boxes_xywh + self._corner_xywh) * _ratios(self.footage, self.scaled)

    def cut(self, boxes_xywh: np.ndarray) -> np.ndarray:
        """Boxes in the footage's pixels, cut where the sensor crops. Those out of view have no area left.

        The other two edges cut nothing, since MOT's boxes run past the edges of the footage.
        """
        view, cuts = self.view_xywh, np.not_equal(self.scaled, self.sensor)[::-1]
        corners = boxes_xywh[:, :2], boxes_xywh[:, :2] + boxes_xywh[:, 2:]
        near, far = (corner.clip(view[:2], view[:2] + view[2:]) for corner in corners)
        return np.where(np.tile(cuts, 2), np.hstack([near, far - near]), boxes_xywh)

    @property
    def _corner_xywh(self) -> np.ndarray:
        return np.array([self.scaled[1] - self.sensor[1], self.scaled[0] - self.sensor[0], 0, 0]) // 2


def _ratios(new: Size, old: Size) -> np.ndarray:
    return np.array([new[1] / old[1], new[0] / old[0]] * 2)
