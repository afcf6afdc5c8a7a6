"""Averaging a picture's light into bins. The sensor does it to the scene, and the host to its own picture.

The kernels work on one run: neighbours in a patch row that share a scale.
"""

from typing import NamedTuple

import numpy as np

from sensor_sim.jit import kernel
from sensor_sim.sensor.bins import Bins
from sensor_sim.sensor.grid import PatchGrid

MONO, RGB, BAYER, WEIGHTED_BAYER = range(4)


class Layout(NamedTuple):
    """One read of a grid, as kernels need it."""

    scales: np.ndarray
    down: Bins
    across: Bins
    patch: int
    colour: int

    @classmethod
    def of(cls, grid: PatchGrid, factors: np.ndarray) -> Layout:
        colour = ("mono", "rgb", "bayer").index(grid.color) + (grid.color == "bayer" and grid.weighted_bins)
        return cls(grid.scale_of.take(factors), *grid.bins, grid.patch, colour)


@kernel(inline="always")
def run_end(scales: np.ndarray, row: int, column: int) -> int:
    end = column + 1
    while end < scales.shape[1] and scales[row, end] == scales[row, column]:
        end += 1
    return end


@kernel(fastmath=True, _nrt=False)
def light_at(picture: np.ndarray, linear: np.ndarray, red: int, colour: int, channel: int) -> np.float32:
    """Of the pixel whose red value is at `red` in a flat picture. Unsigned indices spare a check."""
    if colour != MONO:
        return linear[picture[np.uint64(red + channel)]]
    light = np.float32(0.2126) * linear[picture[np.uint64(red)]]  # Rec. 709 luminance
    light += np.float32(0.7152) * linear[picture[np.uint64(red + 1)]]
    return light + np.float32(0.0722) * linear[picture[np.uint64(red + 2)]]


@kernel(fastmath=True, inline="always")
def _green_cell(
    picture: np.ndarray, linear: np.ndarray, ceiling: np.float32, width: int, ys: np.ndarray, xs: np.ndarray
) -> tuple[np.float32, np.float32]:
    """The sum of the green Bayer pixels in a cell, and their number."""
    total = greens = np.float32(0)
    for y in range(np.int64(ys[0]), np.int64(ys[1])):
        x = xs[0] + (~(y + xs[0]) & 1)
        while x < xs[1]:
            total += min(linear[picture[np.uint64(3 * (y * width + x) + 1)]], ceiling)
            greens += np.float32(1)
            x += 2
    return total, greens


@kernel(fastmath=True, _nrt=False)
def average(
    picture: np.ndarray,
    linear: np.ndarray,
    ceiling: np.float32,
    layout: Layout,
    run: tuple[int, int, int, int],
    lines: np.ndarray,
    means: np.ndarray,
    pixels: np.ndarray,
    count: int,
) -> int:
    """Append the bins of a run (channel, row, first column, end) at `count`, and return the new count.

    `means` gets their light, with each pixel clipped at `ceiling`. `pixels` gets the number of equal pixels
    whose mean would be as noisy. A bin reaches only into patches of its own scale, so no pixel is used
    that is not read, and none twice. `lines` is scratch of [3, width].
    """
    scales, down, across, patch, colour = layout
    channel, row, first, end = run
    scale, width, mosaic = scales[row, first], len(across.patch), int(colour >= BAYER)
    left, right = first * patch, min(end * patch, width)
    step = 2 if colour == WEIGHTED_BAYER else 1  # past the greens
    for bin_y in range(down.first[scale, row], down.first[scale, row + 1]):
        for x in range(left, right):
            lines[0, np.uint64(x)] = 0
        for column in range(first, end):
            lines[1, column] = lines[2, column] = 0
        y = down.start[scale, bin_y] + 0  # signed, for numba
        while y < down.stop[scale, bin_y]:
            weight, shade = down.weight[scale, y], channel + (y & mosaic)
            near, column = scales[down.patch[y]], first
            while column < end:
                start = column
                while column < end and near[column] == scale:
                    lines[1, column] += weight
                    lines[2, column] += weight * weight
                    column += 1
                x, stop = start * patch + (y & (step - 1)), min(column * patch, width)
                while x < stop:
                    light = light_at(picture, linear, 3 * (y * width + x), colour, shade + (x & mosaic))
                    lines[0, np.uint64(x)] += weight * min(light, ceiling)
                    x += step
                column += 1
            y += 1 + mosaic
        for bin_x in range(across.first[scale, first], across.first[scale, end]):
            total = weights = squares = np.float32(0)
            x = across.start[scale, np.uint64(bin_x)] + 0
            if step == 2 and (x ^ down.start[scale, bin_y]) & 1:
                ys, xs = down.cell[scale, bin_y], across.cell[scale, np.uint64(bin_x)]
                total, weights = _green_cell(picture, linear, ceiling, width, ys, xs)
                squares, x = weights, right
            x, stop = max(x, left + (x & mosaic)), min(across.stop[scale, np.uint64(bin_x)], right)
            while x < stop:
                weight, owner = across.weight[scale, np.uint64(x)], across.patch[np.uint64(x)]
                total += weight * lines[0, np.uint64(x)]
                weights += weight * lines[1, owner]
                squares += weight * weight * lines[2, owner]
                x += 1 + mosaic
            means[np.uint64(count)], pixels[np.uint64(count)] = total / weights, weights * weights / squares
            count += 1
    return count


@kernel(fastmath=True, _nrt=False)
def store_bins(
    values: np.ndarray, count: int, layout: Layout, run: tuple[int, int, int, int], codes: np.ndarray
) -> int:
    """Give each pixel of a run its bin's value, taken from `count` on in the order of `average`."""
    scales, down, across, patch, colour = layout
    channel, row, first, end = run
    scale, (_, height, width), period = scales[row, first], codes.shape, 2 if colour >= BAYER else 1
    top, left, right = row * patch, np.uint64(first * patch), np.uint64(min(end * patch, width))
    first_y, first_x = down.first[scale, row], across.first[scale, first]
    bins_across = across.first[scale, end] - first_x
    for y in range(top, min(top + patch, height)):
        if y - period >= top and down.held[scale, y] == down.held[scale, y - period]:
            line, before = codes[channel, y], codes[channel, y - period]
            for x in range(left, right):
                line[x] = before[x]
        else:
            line, start = codes[channel, y], count + (down.held[scale, y] - first_y) * bins_across - first_x
            for x in range(left, right):
                line[x] = np.int32(values[np.uint64(start + across.held[scale, x])])
    return count + (down.first[scale, row + 1] - first_y) * bins_across
