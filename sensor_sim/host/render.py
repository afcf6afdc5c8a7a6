"""Demosaic and upsampling. A patch borrows from a neighbour only if both were read in the same frame."""

from functools import partial
from typing import NamedTuple

import numpy as np

from sensor_sim.cores import in_bands
from sensor_sim.host.tiles import (
    AFTER,
    ANCHOR,
    BEFORE,
    BLOCK_END,
    DEMOSAIC_REACH,
    OWN,
    PATCH,
    Tiles,
    tiles_along,
)
from sensor_sim.jit import kernel
from sensor_sim.lanes import LANES, clamp, load, load_at, spread, store, store_bytes
from sensor_sim.sensor.grid import Factors, PatchGrid

_DEMOSAIC_MACS = 19  # taps of the two filters at a sample, averaged over the Bayer cell
_LUMA_MACS = 13  # those filters, weighted into one
_CUBIC_MACS = 4
RGB_BYTES = 3
_LINE = 2 * LANES  # of the window
_PLANES = 3 * LANES
_ALTERNATE = (np.arange(LANES + 1) % 2).astype(np.float32)


class Samples(NamedTuple):
    """The newest delivered samples of each patch."""

    codes: np.ndarray
    """uint16 [channel, y, x]. A binned pixel holds the code of the nearest bin of its colour."""
    display: np.ndarray
    """sRGB value, 0..255, of each code."""
    factor: Factors
    frame: np.ndarray
    """[patch row, patch column]: the frame they were read in."""
    patch: int
    period: int


class _Job(NamedTuple):
    samples: Samples
    scales: np.ndarray
    down: Tiles
    across: Tiles

    @classmethod
    def of(cls, grid: PatchGrid, samples: Samples) -> _Job:
        sides = (
            tiles_along(side, grid.patch, grid.period, grid.weighted_bins) for side in samples.codes.shape[1:]
        )
        return cls(samples, grid.scale_of.take(samples.factor), *sides)


@kernel(fastmath=True, inline="always")
def _gather(job: _Job, scale: int, tile_y: int, tile_x: int, channel: int, window: np.ndarray) -> None:
    """The samples in and around a tile, at its own scale. Unknown ones repeat the nearest."""
    (codes, display, _, frames, _, period), scales, down, across = job
    plane, margin = codes[channel], 2 * DEMOSAIC_REACH * (period - 1)
    frame = frames[down.patch[tile_y], across.patch[tile_x]]
    ys, xs = down.source[scale, tile_y], across.source[scale, tile_x]
    lines, cells = (
        np.uint32(down.cells[scale, tile_y] + margin),
        np.uint32(across.cells[scale, tile_x] + margin),
    )
    top = np.uint32(0)
    while top < lines:  # by blocks of cells that lie in one patch
        row, bottom, left = ys[PATCH, top], ys[BLOCK_END, top], np.uint32(0)
        while left < cells:
            column, right = xs[PATCH, left], xs[BLOCK_END, left]
            known, alike = frames[row, column] == frame, scales[row, column] == scale
            if known and not alike and scale > 1:
                for y in range(top, bottom):
                    upper, lower = plane[ys[BEFORE, y]], plane[ys[AFTER, y]]
                    for x in range(left, right):
                        before, after = xs[BEFORE, x], xs[AFTER, x]
                        total = display[upper[before]] + display[upper[after]]
                        window[y, x] = np.float32(0.25) * (
                            total + display[lower[before]] + display[lower[after]]
                        )
            else:
                source = np.uint32(ANCHOR if known and alike else OWN)
                for y in range(top, bottom):
                    line = plane[ys[source, y]]
                    for x in range(left, right):
                        window[y, x] = display[line[xs[source, x]]]
            left = right
        top = bottom


@kernel(fastmath=True, inline="always")
def _demosaic(window: np.ndarray, lines: int, phase_y: int, phase_x: int, cells: np.ndarray) -> None:
    """Gradient-corrected linear interpolation (Malvar, He and Cutler, ICASSP 2004)."""
    for line in range(lines):
        at, blue_line = (line + DEMOSAIC_REACH) * _LINE + DEMOSAIC_REACH, (phase_y + line) & 1
        own = load_at(window, at)
        beside = load_at(window, at - 1) + load_at(window, at + 1)
        above = load_at(window, at - _LINE) + load_at(window, at + _LINE)
        corners = load_at(window, at - _LINE - 1) + load_at(window, at - _LINE + 1)
        corners += load_at(window, at + _LINE - 1) + load_at(window, at + _LINE + 1)
        # Each colour is the mean of its nearest samples, plus a share of the curvature of this sample's.
        bend_x = 2 * own - load_at(window, at - 2) - load_at(window, at + 2)
        bend_y = 2 * own - load_at(window, at - 2 * _LINE) - load_at(window, at + 2 * _LINE)
        bend_corners = 4 * own - corners
        on_green = load_at(_ALTERNATE, blue_line ^ phase_x)
        elsewhere = 1 - on_green
        green = on_green * own + elsewhere * (0.25 * (beside + above) + 0.125 * (bend_x + bend_y))
        this_line = on_green * (0.5 * beside + 0.125 * (bend_corners + bend_x - 0.5 * bend_y))
        other_line = on_green * (0.5 * above + 0.125 * (bend_corners + bend_y - 0.5 * bend_x))
        other_line += elsewhere * (0.25 * corners + 0.1875 * (bend_x + bend_y))
        store(cells, 2 * blue_line * LANES + line, this_line + elsewhere * own)
        store(cells, LANES + line, green)
        store(cells, 2 * (1 - blue_line) * LANES + line, other_line)


@kernel(fastmath=True, inline="always")
def _enlarge(job: _Job, scale: int, tile_y: int, tile_x: int, cells: np.ndarray, wide: np.ndarray) -> None:
    """Bicubic, in place."""
    _, _, down, across = job
    weights = across.weight[scale, tile_x]
    for line in range(np.uint64(down.cells[scale, tile_y])):
        red = green = blue = spread(0)
        for cell in range(np.uint64(across.cells[scale, tile_x])):
            weight = load(weights, cell)
            red += weight * cells[line, cell]
            green += weight * cells[line + np.uint64(LANES), cell]
            blue += weight * cells[line + np.uint64(2 * LANES), cell]
        store(wide, line, red)
        store(wide, line + np.uint64(LANES), green)
        store(wide, line + np.uint64(2 * LANES), blue)
    weights, taps = down.weight[scale, tile_y], down.tap[scale, tile_y]
    for y in range(LANES):
        tap = np.uint64(taps[y])
        a, b = weights[tap, y], weights[tap + np.uint64(1), y]
        c, d = weights[tap + np.uint64(2), y], weights[tap + np.uint64(3), y]
        for plane in range(0, _PLANES, LANES):
            at = plane + taps[y]
            upper = a * load(wide, at) + b * load(wide, at + 1)
            store(cells, plane + y, upper + c * load(wide, at + 2) + d * load(wide, at + 3))


@kernel(fastmath=True, _nrt=False)
def _draw_tile(
    job: _Job, tile_y: int, tile_x: int, window: np.ndarray, wide: np.ndarray, tile: np.ndarray
) -> None:
    """Leaves the red, the green and the blue lines of a tile in `tile`."""
    (codes, _, _, _, _, period), scales, down, across = job
    scale = scales[down.patch[tile_y], across.patch[tile_x]]
    lines = down.cells[scale, tile_y]
    for channel in range(len(codes)):
        _gather(job, scale, tile_y, tile_x, channel, window)
        if period == 2:
            _demosaic(window, lines, down.phase[scale, tile_y], across.phase[scale, tile_x], tile)
        else:
            for plane in range(channel, 3, len(codes)):
                for line in range(lines):
                    store(tile, plane * LANES + line, load_at(window, line * _LINE))
    if scale > 1:
        _enlarge(job, scale, tile_y, tile_x, tile, wide)


@kernel(inline="always")
def _scratch() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    window = np.zeros((LANES + 2 * DEMOSAIC_REACH, _LINE), np.float32)
    return window, np.zeros((_PLANES, LANES), np.float32), np.zeros((_PLANES, LANES), np.float32)


@kernel(fastmath=True)
def _render(job: _Job, which: np.ndarray, image: np.ndarray, start: int, stop: int) -> None:
    window, wide, tile = _scratch()
    tops, lefts, black, white = job.down.edge, job.across.edge, spread(0), spread(255)
    for tile_y, scale in np.ndindex(stop - start, len(job.down.cells)):  # like tiles in turn predict better
        tile_y += start
        top, row = tops[tile_y], job.down.patch[tile_y]
        for tile_x, column in enumerate(job.across.patch):
            if job.scales[row, column] == scale and which[row, column]:
                left = lefts[tile_x]
                _draw_tile(job, tile_y, tile_x, window, wide, tile)
                for y in range(tops[tile_y + 1] - top):
                    colours = (
                        clamp(load(tile, y) + 0.5, black, white),
                        clamp(load(tile, LANES + y) + 0.5, black, white),
                        clamp(load(tile, 2 * LANES + y) + 0.5, black, white),
                    )
                    at = 3 * ((top + y) * image.shape[1] + left)
                    store_bytes(image, at, 3 * (lefts[tile_x + 1] - left), colours)


def render(grid: PatchGrid, samples: Samples, which: np.ndarray, image: np.ndarray) -> None:
    """Draw the patches marked in `which` into a contiguous uint8 RGB image."""
    job = _Job.of(grid, samples)
    in_bands(
        partial(_render, job, which, image), len(job.down.edge) - 1, np.count_nonzero(which) * grid.patch**2
    )


@kernel(fastmath=True)
def _add_luma(job: _Job, which: np.ndarray, cell_px: int, plane: np.ndarray, first: int, end: int) -> None:
    window, wide, tile = _scratch()
    tops, lefts = job.down.edge, job.across.edge
    height, width = tops[-1], lefts[-1]
    for tile_y in range(first, end):
        for tile_x in range(len(lefts) - 1):
            top, bottom, left, right = tops[tile_y], tops[tile_y + 1], lefts[tile_x], lefts[tile_x + 1]
            if not which[job.down.patch[tile_y], job.across.patch[tile_x]]:
                continue
            _draw_tile(job, tile_y, tile_x, window, wide, tile)
            first_y, first_x = top // cell_px, left // cell_px
            rows = (bottom - 1) // cell_px + 1 - first_y
            for row in range(rows):
                upper, luma = (first_y + row) * cell_px, spread(0)
                for y in range(max(upper, top) - top, min(upper + cell_px, bottom) - top):
                    luma += 0.25 * (load(tile, y) + load(tile, 2 * LANES + y)) + 0.5 * load(tile, LANES + y)
                store(wide, row, luma / min(cell_px, height - upper))
            for column in range(first_x, (right - 1) // cell_px + 1):
                start = column * cell_px
                share = np.float32(1) / np.float32(min(cell_px, width - start))
                for x in range(max(start, left) - left, min(start + cell_px, right) - left):
                    for row in range(rows):
                        plane[np.uint64(first_y + row), column] += share * wide[np.uint64(row), np.uint64(x)]


def add_luma(grid: PatchGrid, samples: Samples, which: np.ndarray, cell_px: int, plane: np.ndarray) -> None:
    """Add the marked patches' part to the mean of (R + 2 G + B) / 4 in each cell of a float32 plane."""
    job = _Job.of(grid, samples)
    shared_cells = (job.down.edge[:-1] % cell_px).any()  # two cores must not add to one
    pixels = 0 if shared_cells else np.count_nonzero(which) * grid.patch**2
    in_bands(partial(_add_luma, job, which, cell_px, plane), len(job.down.patch), pixels)


def drawing_macs(grid: PatchGrid, factors: Factors) -> int:
    samples, pixels = grid.samples(factors), (grid.patch_samples * (factors > 1)).sum() // grid.channels
    # Upsampling is separable: one pass over the few lines of samples, then one over all pixels.
    lines = grid.bins_down[factors, np.arange(len(factors))[:, None]] * (factors > 1)
    upsampled = pixels + (lines * grid.bins_across[1]).sum()
    demosaiced = samples.sum() if grid.color == "bayer" else 0
    return int(_CUBIC_MACS * (1 if grid.color == "mono" else 3) * upsampled + _DEMOSAIC_MACS * demosaiced)


def luma_macs(grid: PatchGrid, factors: Factors, cell_px: int) -> int:
    """Samples are summed into cells. Where a cell is smaller than a Bayer quad, they are filtered first."""
    samples, coarse = grid.samples(factors), factors > cell_px // grid.period
    cells = grid.patch_samples[coarse].sum() / grid.channels / cell_px**2
    filtered = samples[coarse].sum() if grid.color == "bayer" else 0
    return round(samples.sum() + _LUMA_MACS * filtered + 2 * _CUBIC_MACS * cells)


@kernel(fastmath=True)
def reduce(samples: Samples, which: np.ndarray, thumbnail: np.ndarray) -> None:
    """Average the samples into those cells of a thumbnail that touch a patch marked in `which`."""
    codes, display, _, _, patch, period = samples
    channels, height, width = codes.shape
    down, across, _ = thumbnail.shape
    sums, counts = np.empty(3, np.float32), np.empty(3, np.float32)
    for cell_y in range(down):
        top = max(min(cell_y * height // down, height - period), 0)
        bottom = min(max((cell_y + 1) * height // down, top + period), height)
        for cell_x in range(across):
            left = max(min(cell_x * width // across, width - period), 0)
            right = min(max((cell_x + 1) * width // across, left + period), width)
            touched = False
            for row in range(top // patch, (bottom - 1) // patch + 1):
                for column in range(left // patch, (right - 1) // patch + 1):
                    touched |= which[row, column]
            if not touched:
                continue
            sums[:], counts[:] = 0, 0
            for channel in range(channels):
                for y in range(top, bottom):
                    line = codes[channel, y]
                    for first in range(left, min(left + period, right)):
                        total, pixels = np.float32(0), 0
                        for x in range(first, right, period):
                            total += display[line[np.uint64(x)]]
                            pixels += 1
                        colour = (y & 1) + (first & 1) if period == 2 else channel
                        sums[colour] += total
                        counts[colour] += pixels
            for colour in range(3):
                known = colour if counts[colour] else 0
                thumbnail[cell_y, cell_x, colour] = sums[known] / (255 * counts[known])
