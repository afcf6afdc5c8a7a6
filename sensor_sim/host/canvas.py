"""What the host knows: the delivered samples, their age, and a fill for the rest."""

import numpy as np

from sensor_sim.host.fuse import Fuser
from sensor_sim.host.motion import Motion
from sensor_sim.host.render import RGB_BYTES, Samples, add_luma, drawing_macs, luma_macs, reduce, render
from sensor_sim.host.work import Work
from sensor_sim.sensor.grid import Factors, PatchGrid

_NEVER = -1


class Canvas:
    """Pictures are drawn when someone looks; `finish` counts what a real host would do on every frame."""

    def __init__(self, grid: PatchGrid, display: np.ndarray, fill: str, follow_motion: bool = False) -> None:
        self.grid = grid
        self.fill = fill
        codes = np.zeros((grid.channels, grid.height, grid.width), np.uint16)
        read_in = np.full(grid.shape, _NEVER, np.int64)
        self.samples = Samples(codes, display, grid.uniform(0), read_in, grid.patch, grid.period)
        self.last_plan = grid.uniform(0)
        self.sample_bytes = np.log2(len(display)) / 8
        self._fuser = Fuser(grid, display) if fill == "fuse" or follow_motion else None
        self._reads = 0
        self._read_number = np.zeros(grid.shape, np.int64)
        self._image = np.zeros((grid.height, grid.width, 3), np.uint8)
        self._drawn_reads = 0
        self._rescaled_values = 0
        self._thumbnails: dict[tuple[int, int], tuple[np.ndarray, int]] = {}
        self._brightness: dict[int, tuple[np.ndarray, int]] = {}
        self._charged_reads = 0

    @property
    def memory_bytes(self) -> int:
        return self._image.size + (self._fuser.memory_bytes if self._fuser else 0)

    @property
    def motion(self) -> Motion | None:
        return self._fuser.motion if self._fuser else None

    def accept(self, plan: Factors, frame: int) -> Factors:
        """Note a delivery, and return the part to store: not what this frame already has in more detail."""
        has_finer = (self.samples.frame == frame) & (self.samples.factor < plan)
        stored = (plan > 0) & ~has_finer
        self._reads += 1
        self.last_plan = plan
        np.copyto(self.samples.factor, plan, where=stored)
        np.copyto(self.samples.frame, frame, where=stored)
        np.copyto(self._read_number, self._reads, where=stored)
        return plan * stored

    def rescale(self, code_table: np.ndarray, level_table: np.ndarray) -> None:
        """Fit what is held to a new exposure, given the new value of each code and of each 8-bit level."""
        self.samples.codes[:] = code_table[self.samples.codes]
        for image in (self._image, *([self._fuser.image] if self._fuser else [])):
            image[:] = level_table[image]
        self._thumbnails.clear()
        self._brightness.clear()
        self._rescaled_values += self._image.size

    def age(self, frame: int) -> np.ndarray:
        return frame - self.samples.frame

    def held(self) -> np.ndarray:
        """The newest samples of every patch as an image. Patches that were never read are black."""
        self._draw(self._image)
        self._drawn_reads = self._reads
        return self._image.copy()

    def glimpse(self) -> np.ndarray:
        """Like `held`, for an onlooker such as the replay. It leaves no trace."""
        return self._draw(self._image.copy())

    def _draw(self, image: np.ndarray) -> np.ndarray:
        if self._drawn_reads < self._reads:
            render(self.grid, self.samples, self._read_number > self._drawn_reads, image)
        return image

    def thumbnail(self, height: int, width: int) -> tuple[np.ndarray, Work]:
        """The newest samples, area-averaged, and the work of bringing that average up to date."""
        cells, reads = self._thumbnails.get((height, width), (np.zeros((height, width, 3), np.float32), 0))
        changed = self._read_number > reads
        reduce(self.samples, changed, cells)
        self._thumbnails[height, width] = cells, self._reads
        samples = int(self.grid.samples(self.samples.factor)[changed].sum())
        traffic = round(samples * self.sample_bytes + cells.size * (1 + changed.mean()))
        return cells.copy(), Work(samples + round(cells.size * changed.mean()), traffic)

    def brightness(self, cell_px: int) -> tuple[np.ndarray, Work]:
        """Luma of the newest samples, 0..255, in square cells, and the work of bringing it up to date.

        Cells show no Bayer pattern and no shift, whatever the factor of their patch.
        """
        grid = self.grid
        shape = -(-grid.height // cell_px), -(-grid.width // cell_px)
        plane, reads = self._brightness.get(cell_px) or (np.zeros(shape, np.float32), 0)
        changed = self._read_number > reads
        if grid.patch % cell_px:  # cells span patches
            plane, redrawn = np.zeros_like(plane), self._read_number > 0
        else:
            side, redrawn = grid.patch // cell_px, changed
            plane = plane * ~changed.repeat(side, axis=0).repeat(side, axis=1)[: shape[0], : shape[1]]
        add_luma(grid, self.samples, redrawn, cell_px, plane)
        self._brightness[cell_px] = plane, self._reads
        factors = self.samples.factor * changed
        traffic = grid.samples(factors).sum() * self.sample_bytes + plane.size * (1 + changed.mean())
        return plane.clip(0, 255), Work(luma_macs(grid, factors, cell_px), round(traffic))

    def factors_in(self, frame: int) -> Factors:
        """The finest read of each patch in this frame."""
        return self.samples.factor * (self.samples.frame == frame)

    def sensed_in(self, frame: int) -> np.ndarray:
        """bool [height, width]: the pixels of the patches read in this frame."""
        return self.grid.to_pixels(self.samples.frame == frame)

    def picture(self, frame: int, onlooker: bool = False) -> np.ndarray:
        """The frame that the consumer gets. An `onlooker`, such as the replay, leaves no trace."""
        if self._fuser and self.fill == "fuse":
            return self._fuser.image.copy()
        image = self.glimpse() if onlooker else self.held()
        if self.fill in ("black", "drop", "mean"):
            sensed = self.sensed_in(frame)
            known = self.fill == "mean" and sensed.any()
            colour = np.rint(image[sensed].mean(axis=0)) if known else 0
            np.copyto(image, np.asarray(colour, np.uint8), where=~sensed[..., None])
        return image

    def finish(self, frame: int, draw: bool = True) -> Work:
        """End a frame. Returns the work of storing its samples, drawing them, and filling the rest.

        Without `draw`, drawing waits for a later frame that asks for it. Fusing cannot wait.
        """
        factors = self.factors_in(frame)
        samples = int(self.grid.samples(factors).sum())
        work = Work(samples, round(2 * samples * self.sample_bytes))
        work = work.plus(Work(self._rescaled_values, 2 * self._rescaled_values))
        self._rescaled_values = 0
        if self._fuser:
            work = work.plus(self._fuser.update(self.samples, factors))
        return work.plus(self.drawing_work(self.fill)) if draw and self.fill != "fuse" else work

    def drawing_work(self, fill: str) -> Work:
        """Of drawing the reads that nobody has paid to draw yet, and of the fill around them."""
        grid, drawn = self.grid, self.samples.factor * (self._read_number > self._charged_reads)
        self._charged_reads = self._reads
        drawn_pixels = int(grid.patch_samples[drawn > 0].sum()) // grid.channels
        written_pixels = grid.height * grid.width if fill in ("black", "mean") else drawn_pixels
        averaging_macs = 3 * drawn_pixels if fill == "mean" else 0
        return Work(drawing_macs(grid, drawn) + averaging_macs, RGB_BYTES * written_pixels)
