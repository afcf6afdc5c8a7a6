"""The `fuse` fill: move the last picture with the scene, and keep its detail where new samples agree."""

from functools import partial

import numpy as np

from sensor_sim.cores import in_bands
from sensor_sim.host.motion import Motion, MotionEstimator
from sensor_sim.host.prediction import Predictor
from sensor_sim.host.render import RGB_BYTES, Samples, drawing_macs, render
from sensor_sim.host.sites import CELL
from sensor_sim.host.tiles import pieces
from sensor_sim.host.warp import BLOCK, WARP_MACS, padded_picture, warp
from sensor_sim.host.work import Work
from sensor_sim.jit import kernel
from sensor_sim.lanes import LANES, clamp, load_at, spread, store, store_bytes
from sensor_sim.sensor.grid import Factors, PatchGrid, dilate

_KEPT_IN_MOTION = 0.99  # detail fades as it is moved, so that the errors of moving it do too
_DOUBT_LEVELS = 28.0  # disagreement, of 255, at which half of the old detail is dropped
_QUIET_LEVELS = 2.0  # a still patch that changed by less is left as it is
_BLEND_MACS = 12


@kernel(fastmath=True)
def _disagreement(
    seen: np.ndarray,
    expected: np.ndarray,
    which: np.ndarray,
    blocks: tuple[np.ndarray, np.ndarray, int],
    squares: np.ndarray,
    start: int,
    stop: int,
) -> None:
    """Put the mean square difference of each block of the marked patches inside the rim of `squares`."""
    (tops, lefts, patch), width, sums = blocks, seen.shape[1], np.empty((1, LANES), np.float32)
    columns = lefts // patch
    for block_y in range(start, stop):
        marked = which[tops[block_y] // patch]
        for block_x in range(len(lefts) - 1):
            if marked[columns[block_x]]:
                left, lanes, total = lefts[block_x], spread(0), np.float32(0)
                for y in range(tops[block_y], tops[block_y + 1], 2):  # both are smooth
                    apart = load_at(seen, 3 * (y * width + left)) - load_at(expected, 3 * (y * width + left))
                    lanes += apart * apart
                store(sums, 0, lanes)
                for lane in range(3 * BLOCK):
                    total += sums[0, lane] if lane < 3 * (lefts[block_x + 1] - left) else np.float32(0)
                squares[block_y + 1, block_x + 1] = total * np.float32(2 / (3 * BLOCK**2))


@kernel(fastmath=True, _nrt=False)
def _blend(
    old: np.ndarray,
    expected: np.ndarray,
    kept: np.ndarray,
    trust: np.ndarray,
    blocks: tuple[np.ndarray, np.ndarray, int],
    seen: np.ndarray,
    start: int,
    stop: int,
) -> None:
    """Add to what was seen the trusted share of what the old picture has beyond the expected one."""
    (tops, lefts, patch), width, black, white = blocks, old.shape[1], spread(0), spread(255)
    for block_y in range(start, stop):
        row, column = tops[block_y] // patch, 0
        for block_x in range(len(lefts) - 1):
            left, count = lefts[block_x], 3 * (lefts[block_x + 1] - lefts[block_x])
            column += left == (column + 1) * patch
            share = trust[block_y, block_x] * kept[row, column]
            for y in range(tops[block_y], tops[block_y + 1] if share else 0):
                at = 3 * (y * width + left)
                detail = load_at(old, at) - load_at(expected, at)
                value = clamp(load_at(seen, at) + 0.5 + share * detail, black, white)
                if count == 3 * BLOCK:  # a constant length is written without a call
                    store_bytes(seen, at, 3 * BLOCK, (value,))
                else:
                    store_bytes(seen, at, count, (value,))


class Fuser:
    def __init__(self, grid: PatchGrid, display: np.ndarray) -> None:
        self._grid = grid
        self._predictor = Predictor(grid, display)
        self._estimator = MotionEstimator(grid, display, self._predictor)
        self._blocks = (
            pieces(grid.height, grid.patch, BLOCK),
            pieces(grid.width, grid.patch, BLOCK),
            grid.patch,
        )
        self._finest = grid.uniform(0)
        self.image, self._moved, self._expected = (padded_picture(grid.height, grid.width) for _ in range(3))
        self.motion = Motion(np.zeros((*grid.shape, 2)), np.zeros(grid.shape), np.zeros(grid.shape))

    @property
    def memory_bytes(self) -> int:
        """Beyond the picture: the brightness plane, and the strip of old lines that a warp in place needs."""
        grid = self._grid
        return grid.height * grid.width // CELL**2 + min(3 * grid.patch, grid.height) * grid.width * RGB_BYTES

    def update(self, samples: Samples, factors: Factors) -> Work:
        """Bring the picture up to the frame whose patches were read at `factors`."""
        grid = self._grid
        pixels = grid.patch_samples // grid.channels
        known = self._finest > 0
        self.motion, search = self._estimator.estimate(self.image, samples, factors * known)
        moving = self.motion.flow_px.any(axis=-1) & known
        confirmed = known & ~moving & (self.motion.change < _QUIET_LEVELS) & (factors > self._finest)
        drawn = factors * ~confirmed
        lost = (drawn > 0) & (~known | (self.motion.surprise > 3 * _QUIET_LEVELS))
        np.copyto(self._finest, drawn, where=lost | ((drawn > 0) & (drawn < self._finest)))
        moving &= drawn != 1
        blended = (drawn > 1) & known

        np.copyto(self._moved, self.image)
        if moving.any():
            work = partial(warp, self.image, self.motion.flow_px, moving, self._blocks, self._moved)
            in_bands(work, len(self._blocks[0]) - 1, pixels[moving].sum())
        if (moving & (drawn == 0)).any():  # the others are about to be drawn anew
            np.copyto(self.image, self._moved)
        # Only drawn patches lend samples to each other, so that both pictures treat their edges alike.
        fresh = samples._replace(frame=np.where(drawn > 0, 0, -1))
        render(grid, fresh, drawn > 0, self.image)
        if blended.any():
            kept = np.where(moving, _KEPT_IN_MOTION, 1.0) * blended
            self._restore_detail(fresh, factors * known, kept.astype(np.float32))

        rewritten = pixels[moving | (drawn > 0)].sum()
        macs = search.macs + drawing_macs(grid, drawn) + drawing_macs(grid, drawn * blended) + rewritten
        macs += WARP_MACS * pixels[moving].sum() + (_BLEND_MACS + grid.channels) * pixels[blended].sum()
        traffic = RGB_BYTES * (pixels[moving | blended].sum() + rewritten)
        traffic += search.memory_bytes + rewritten / CELL**2
        return Work(round(macs), round(traffic))

    def _restore_detail(self, fresh: Samples, factors: Factors, kept: np.ndarray) -> None:
        """Give the patches just drawn the share `kept` of their old detail, or less if it is in doubt."""
        grid, blocks, blended = self._grid, self._blocks, kept > 0
        pixels = np.count_nonzero(blended) * grid.patch**2
        # A drawn patch's bins reach into its neighbours, and no further.
        needed = (factors > 1) & (dilate(fresh.frame == 0, 1) > 0)
        expected = fresh._replace(codes=self._predictor.codes(self._moved, factors * needed, fresh.codes))
        render(grid, expected, blended, self._expected)
        rows = len(blocks[0]) - 1
        squares = np.zeros((rows + 2, len(blocks[1]) + 1), np.float32)
        in_bands(partial(_disagreement, self.image, self._expected, blended, blocks, squares), rows, pixels)
        squares = squares[:-2] + 2 * squares[1:-1] + squares[2:]
        doubt = 16 * _DOUBT_LEVELS**2  # those weights add up to 16
        trust = doubt / (doubt + squares[:, :-2] + 2 * squares[:, 1:-1] + squares[:, 2:])
        blend = partial(_blend, self._moved, self._expected, kept, trust, blocks, self.image)
        in_bands(blend, rows, pixels)
