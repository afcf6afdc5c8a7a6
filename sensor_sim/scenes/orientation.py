"""The eight ways in which a file may store a picture."""

from dataclasses import dataclass

import numpy as np

from sensor_sim.scenes.framing import Size


@dataclass(frozen=True)
class Orientation:
    """What makes the stored picture upright, in this order."""

    transpose: bool = False
    flip_rows: bool = False
    flip_columns: bool = False

    @classmethod
    def of_exif(cls, code: object) -> Orientation:
        return cls(code in (5, 6, 7, 8), code in (3, 4, 7, 8), code in (2, 3, 6, 7))

    @classmethod
    def of_matrix(cls, matrix: np.ndarray) -> Orientation:
        """A video's display matrix shows the pixel (x, y) at (a x + c y, b x + d y)."""
        a, b, _, c, d = matrix[:5].tolist()
        return cls(True, b < 0, c < 0) if abs(b) > abs(a) else cls(False, d < 0, a < 0)

    def size(self, size: Size) -> Size:
        """The upright size of a stored one, and the other way round."""
        return (size[1], size[0]) if self.transpose else size

    def upright(self, pixels: np.ndarray) -> np.ndarray:
        pixels = pixels.swapaxes(0, 1) if self.transpose else pixels
        return np.ascontiguousarray(pixels[:: -1 if self.flip_rows else 1, :: -1 if self.flip_columns else 1])
