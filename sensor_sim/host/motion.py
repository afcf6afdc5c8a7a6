"""Motion of the camera and of each patch, from the new samples and the last picture."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from sensor_sim.cores import in_bands, side_by_side
from sensor_sim.host.prediction import Predictor
from sensor_sim.host.render import Samples
from sensor_sim.host.sites import CELL, RMS, SITE_MACS, UNEVEN, find_sites, match, sum_green
from sensor_sim.host.work import Work
from sensor_sim.jit import kernel
from sensor_sim.sensor.averaging import Layout
from sensor_sim.sensor.grid import Factors, PatchGrid
from sensor_sim.srgb import srgb_to_linear

_NOISE_LEVELS, _STILL_PX = 0.8, 0.1  # a patch that changed by less than these explain stands still
_TEXTURED_SLOPE = 1.0  # levels a pixel
_ZONES = 3  # on a side
_FIXED_SHARE, _FOLLOWING_SHARE = 0.3, 0.45
_EXPLAINED = 0.9  # a motion must leave at most this share of the difference
_CAMERA_PATCHES = 600
_MOST_CAMERA_STEPS, _SWEEPS = 10, 8
_SMOOTHNESS = 150.0
_PULL_TO_CAMERA = 0.02
_FADING = 0.9
_MAX_STEP_PX, _SETTLED_PX = 4.0, 0.25
_SWEEP_MACS = 16
_FIT_MACS = 60  # of a matched patch, to place it and to add it to the camera's equations

_Matcher = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""From a flow and flat patch indices, the fits of `match`."""


class Motion(NamedTuple):
    """By patch. `change` and `surprise` are root-mean-square levels of 255, and 0 where nothing was read."""

    flow_px: np.ndarray
    """[patch row, patch column, (down, right)], since the last picture. Unread patches have the camera's."""
    change: np.ndarray
    """How far the new samples were from the last picture."""
    surprise: np.ndarray
    """How far they were from the last picture moved by the flow."""


@kernel(fastmath=True)
def _smooth_step(
    fits: np.ndarray, free: np.ndarray, columns: int, own: np.ndarray, smoothness: float
) -> None:
    """Gauss-Seidel on the `own` motion of the free patches, each drawn towards neighbours that move alike."""
    patches, start = np.flatnonzero(free), own.copy()
    neighbours, links = np.empty((len(patches), 4), np.uint64), np.zeros((len(patches), 4))
    solved = np.empty((len(patches), 5))  # the inverse matrix, and the part of the vector that is fixed
    for index, at in enumerate(patches):
        stiffness, column = _PULL_TO_CAMERA, at % columns
        sides = at - columns, at + columns, at - 1 if column else -1, at + 1 if column + 1 < columns else -1
        for side, other in enumerate(sides):
            linked = 0 <= other < len(free) and free[other]
            neighbours[index, side] = other if linked else at
            if linked:
                apart = (own[other, 0] - own[at, 0]) ** 2 + (own[other, 1] - own[at, 1]) ** 2
                links[index, side] = smoothness / np.sqrt(1 + 4 * apart)
                stiffness += links[index, side]
        yy, yx, xx = fits[at, 0] + stiffness, fits[at, 1], fits[at, 2] + stiffness
        scale = 1 / max(yy * xx - yx * yx, stiffness**2)
        solved[index, 0], solved[index, 1], solved[index, 2] = xx * scale, -yx * scale, yy * scale
        solved[index, 3] = fits[at, 3] - stiffness * own[at, 0]
        solved[index, 4] = fits[at, 4] - stiffness * own[at, 1]
    for _ in range(_SWEEPS):
        for index, at in enumerate(patches):
            pull_y, pull_x = solved[index, 3], solved[index, 4]
            for side in range(4):
                pull_y += links[index, side] * own[neighbours[index, side], 0]
                pull_x += links[index, side] * own[neighbours[index, side], 1]
            for axis in range(2):
                step = solved[index, axis] * pull_y + solved[index, axis + 1] * pull_x
                own[at, axis] = start[at, axis] + min(max(step, -_MAX_STEP_PX), _MAX_STEP_PX)


class MotionEstimator:
    """Flow is the camera's (shift, zoom and roll) plus each patch's own. Both start from the last frame's.

    Nothing moves without evidence: a wrong motion would smear patches that no read comes to mend.
    """

    def __init__(self, grid: PatchGrid, display: np.ndarray, predictor: Predictor) -> None:
        self._grid, self._predictor = grid, predictor
        self._linear_codes = srgb_to_linear(display / 255).astype(np.float32)
        self._table = np.zeros((-(-grid.height // CELL) + 1, -(-grid.width // CELL) + 1))
        place, shape = np.indices(grid.shape).reshape(2, -1), np.array(grid.shape)[:, None]
        y, x = (place - (shape - 1) / 2) / shape.max()
        one, zero = np.ones_like(y), np.zeros_like(y)
        self._basis = np.moveaxis(np.array([[one, zero, y, x], [zero, one, x, -y]]), 2, 0).copy()
        self._zone = np.array([_ZONES, 1]) @ (place * _ZONES // shape)
        self._zones = len(np.unique(self._zone))
        self._camera = np.zeros(4)
        self._camera_moved = False
        self._own = np.zeros((len(y), 2))

    def estimate(self, image: np.ndarray, samples: Samples, factors: Factors) -> tuple[Motion, Work]:
        """Motion from `image` to the patches read at `factors`, and the work that it took."""
        grid, read, layout = self._grid, factors.ravel() > 0, Layout.of(self._grid, factors)
        find_green_sites = partial(find_sites, samples.codes, self._linear_codes, layout, True)
        sites, _ = side_by_side([find_green_sites, partial(sum_green, image, self._table)], image.size // 3)
        site_counts, read_samples = np.diff(sites.first), grid.patch_samples[factors > 0].sum()
        macs, traffic = 20 * len(read), read_samples / grid.channels / CELL**2

        def matcher(flow: np.ndarray, patches: np.ndarray) -> np.ndarray:
            nonlocal macs
            fits = np.zeros((len(read), UNEVEN + 1))
            macs += SITE_MACS * site_counts[patches].sum() + _FIT_MACS * len(patches)
            in_bands(
                lambda start, stop: match(sites, self._table, flow, patches[start:stop], fits),
                len(patches),
                len(patches) * grid.patch**2,
            )
            return fits

        at_rest = matcher(np.zeros_like(self._own), np.flatnonzero(read))
        change, slope = at_rest[:, RMS], np.sqrt((at_rest[:, 0] + at_rest[:, 2]) / np.maximum(site_counts, 1))
        if not self._camera_moved:  # boxes are too rough a model of bins to show that nothing changed
            change = self._difference(samples.codes, self._predictor.codes(image, factors), layout)
            macs, traffic = macs + read_samples, traffic + read_samples
        still = read & (change < _NOISE_LEVELS * np.sqrt(np.sqrt(site_counts)) + _STILL_PX * slope)
        textured = np.flatnonzero(slope > _TEXTURED_SLOPE)
        textured = textured[:: len(textured) // _CAMERA_PATCHES + 1]
        camera = self._judge_camera(matcher, textured, read, still, at_rest)

        own, free = self._own, read if self._camera_moved else read & ~still
        surprise = np.where(free, self._follow_patches(matcher, camera, read, free), change)
        if not self._camera_moved:
            unexplained = read & (surprise > _EXPLAINED * at_rest[:, RMS])
            own[unexplained], surprise[unexplained] = 0, change[unexplained]
        macs += _SWEEP_MACS * (_SWEEPS + 2) * int(free.sum())
        flow = (camera + own * read[:, None]).reshape(*grid.shape, 2)
        motion = Motion(flow, change.reshape(grid.shape), surprise.reshape(grid.shape))
        return motion, Work(int(macs), int(traffic))

    def _difference(self, codes: np.ndarray, expected: np.ndarray, layout: Layout) -> np.ndarray:
        """By patch, the root mean square over its sites, in every colour."""
        jobs = [partial(find_sites, each, self._linear_codes, layout, False) for each in (codes, expected)]
        seen, predicted = side_by_side(jobs, codes[0].size)
        counts, squares = np.diff(seen.first), (seen.boxes[:, 4] - predicted.boxes[:, 4]) ** 2
        sums = np.bincount(np.arange(len(counts)).repeat(counts), squares, len(counts))
        return np.sqrt(sums / np.maximum(counts, 1))

    def _judge_camera(
        self,
        matcher: _Matcher,
        textured: np.ndarray,
        read: np.ndarray,
        still: np.ndarray,
        at_rest: np.ndarray,
    ) -> np.ndarray:
        """The camera's flow at each patch: none, unless it explains what changed all over the frame.

        Texture that stands still means a fixed camera, however many people walk past it. So does a part of
        the frame that was not read: a policy skips what it believes to be still.
        """
        last_flow, moved = self._camera_flow() * self._camera_moved, False
        unread_zones = self._zones - int(np.count_nonzero(np.bincount(self._zone[read])))
        if self._share(textured, ~still[textured], unread_zones) > 1 - _FIXED_SHARE:
            before, after = at_rest[textured, UNEVEN], self._follow_camera(matcher, textured)
            moved = self._share(textured, after < _EXPLAINED * before, 0) > _FOLLOWING_SHARE
            self._camera *= after.sum() < before.sum()
        else:
            self._camera[:] = 0
        if moved != self._camera_moved:
            self._own[:] = 0 if moved else self._own + last_flow
        self._camera_moved = moved
        return self._camera_flow() * moved

    def _follow_patches(
        self, matcher: _Matcher, camera: np.ndarray, read: np.ndarray, free: np.ndarray
    ) -> np.ndarray:
        """Step the own motion of the free patches, and return the difference that it leaves in each."""
        own, patch = self._own, self._grid.patch
        own *= np.where(read, free, _FADING)[:, None]
        fits, before = matcher(camera + own, np.flatnonzero(free)), own.copy()
        _smooth_step(fits, free, self._grid.shape[1], own, _SMOOTHNESS)
        own[np.maximum(*np.abs(own.T)) < _SETTLED_PX] = 0
        np.clip(own, -2 * patch, 2 * patch, out=own)
        stepped = np.flatnonzero(np.logical_or(*(own != before).T) & free)
        fits[stepped] = matcher(camera + own, stepped)[stepped]
        return fits[:, RMS]

    def _camera_flow(self) -> np.ndarray:
        return (self._basis.reshape(-1, 4) @ self._camera).reshape(-1, 2)

    def _share(self, patches: np.ndarray, agree: np.ndarray, zones_against: int) -> float:
        """Each zone of the frame splits one vote among its patches, so a crowd does not sway it."""
        voters = np.bincount(self._zone[patches])
        votes = (agree / voters[self._zone[patches]]).sum()
        return votes / max(np.count_nonzero(voters) + zones_against, 1)

    def _follow_camera(self, matcher: _Matcher, patches: np.ndarray) -> np.ndarray:
        """Fit the camera's motion to these patches, and return the uneven difference left in each."""
        basis, flow = self._basis[patches], np.zeros_like(self._own)
        alone = 1 + (self._own[patches] ** 2).sum(axis=-1) * self._camera_moved
        for _ in range(_MOST_CAMERA_STEPS):
            flow[patches] = basis @ self._camera
            fits = matcher(flow, patches)[patches]
            # One vote a patch, and less for those that are known to move on their own.
            weighted = (basis / ((fits[:, 0] + fits[:, 2] + 4) * alone)[:, None, None]).reshape(-1, 4).T
            normal = weighted @ (fits[:, [[0, 1], [1, 2]]] @ basis).reshape(-1, 4)
            step = np.linalg.solve(normal + 0.1 * np.eye(4), weighted @ fits[:, 3:5].ravel())
            self._camera += np.clip(step, -_MAX_STEP_PX, _MAX_STEP_PX)
            if np.abs(step).max() < _SETTLED_PX:
                flow[patches] = basis @ self._camera
                return matcher(flow, patches)[patches, UNEVEN]
        return np.full(len(patches), np.inf)  # a fit that does not settle explains nothing
