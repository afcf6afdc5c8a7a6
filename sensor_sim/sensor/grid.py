"""The patch grid and the arithmetic of readout plans."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from sensor_sim.errors import InputError
from sensor_sim.sensor.bins import Bins, bin_counts, bins_along, useful_factors

Factors = np.ndarray
"""uint8 [patch row, patch column]: 0 skipped, 1 full resolution, else the binning factor."""


def dilate(values: np.ndarray, keep: float) -> np.ndarray:
    """Each patch's value, or the share `keep` of its largest neighbour's."""
    padded = np.pad(values, 1)
    rows = np.maximum(np.maximum(padded[:-2], padded[1:-1]), padded[2:])
    return np.maximum(values, keep * np.maximum(np.maximum(rows[:, :-2], rows[:, 1:-1]), rows[:, 2:]))


@dataclass(frozen=True)
class PatchGrid:
    """A pixel array cut into square patches. Those on the right and bottom edges may be smaller."""

    height: int
    width: int
    patch: int
    color: Literal["mono", "bayer", "rgb"] = "bayer"
    pays_by_row: bool = False
    """True if reading one patch converts its whole patch row."""
    weighted_bins: bool = True
    """False if all pixels of a bin count alike, as they must where their charge is summed."""
    mode_factors: tuple[int, ...] = ()
    """On a chip that reads all its patches at one factor, the factors that it has, finest first."""

    @cached_property
    def shape(self) -> tuple[int, int]:
        return -(-self.height // self.patch), -(-self.width // self.patch)

    @property
    def channels(self) -> int:
        """Conversions a pixel."""
        return 3 if self.color == "rgb" else 1

    @property
    def period(self) -> int:
        """Distance between pixels of the same colour."""
        return 2 if self.color == "bayer" else 1

    @property
    def full_samples(self) -> int:
        return self.height * self.width * self.channels

    @cached_property
    def factors(self) -> tuple[int, ...]:
        """The binning factors worth using, finest first: each gives fewer samples than the last."""
        return useful_factors(self.patch, self.period)

    @cached_property
    def scale_of(self) -> np.ndarray:
        """By factor: 0 if skipped, else the place, from 1, of its equal in `factors`."""
        return np.searchsorted(self.factors, np.arange(self.patch + 1), side="right").astype(np.uint8)

    @cached_property
    def bins(self) -> tuple[Bins, Bins]:
        """Where the samples lie, down and across."""
        rest = self.patch, self.period, self.weighted_bins
        return bins_along(self.height, *rest), bins_along(self.width, *rest)

    @cached_property
    def bins_down(self) -> np.ndarray:
        """[factor, patch row]: samples along a patch's height."""
        return bin_counts(self.height, self.patch, self.period)[self.scale_of]

    @cached_property
    def bins_across(self) -> np.ndarray:
        """[factor, patch column]: samples along a patch's width."""
        return bin_counts(self.width, self.patch, self.period)[self.scale_of]

    def uniform(self, factor: int) -> Factors:
        """The plan that treats all patches alike: 0 reads nothing, 1 is full readout."""
        return np.full(self.shape, factor, np.uint8)

    @cached_property
    def samples_by_factor(self) -> np.ndarray:
        """[factor, patch row, patch column]."""
        return self.bins_down[:, :, None] * self.bins_across[:, None, :] * self.channels

    @cached_property
    def _flat_index(self) -> np.ndarray:
        return np.arange(self.shape[0] * self.shape[1]).reshape(self.shape)

    def samples(self, plan: Factors) -> np.ndarray:
        """Samples that each patch delivers under a plan: what it takes from the budget."""
        return self.samples_by_factor.take(plan * np.intp(self._flat_index.size) + self._flat_index)

    @cached_property
    def patch_samples(self) -> np.ndarray:
        """Samples of each patch at full resolution."""
        return self.samples(self.uniform(1))

    def top(self, priority: np.ndarray, budget: int) -> Factors:
        """Read patches at full resolution, highest priority first, until the next would pass the budget."""
        if np.shape(priority) != self.shape or np.isnan(priority).any():
            raise InputError(
                f"grid.top needs one priority a patch, in shape {self.shape}, and none may be NaN."
            )
        priority = np.asarray(priority, float)  # negating wraps unsigned numbers, and fails on booleans
        return self.first(np.argsort(-priority, axis=None, kind="stable"), budget)

    def first(self, order: np.ndarray, budget: int) -> Factors:
        """Like `top`, for flat patch indices that are already in order."""
        plan = self.uniform(0)
        affordable = np.searchsorted(np.cumsum(self.patch_samples.ravel()[order]), budget, side="right")
        plan.ravel()[order[:affordable]] = 1
        return plan

    def under(self, box_xywh: Sequence[float], margin_px: float = 0) -> tuple[slice, slice]:
        """The rows and columns of the patches that a box touches, once it is widened by the margin."""

        def span(start_px: float, length_px: float) -> slice:
            first = math.floor((start_px - margin_px) / self.patch)
            end = math.ceil((start_px + length_px + margin_px) / self.patch)
            return slice(max(first, 0), max(end, 0))

        left, top, width, height = box_xywh
        return span(top, height), span(left, width)

    def patch_means(self, image: np.ndarray) -> np.ndarray:
        """Mean of a [height, width] map over each patch."""
        rows = np.add.reduceat(image, np.arange(0, self.height, self.patch), axis=0, dtype=np.float32)
        sums = np.add.reduceat(rows, np.arange(0, self.width, self.patch), axis=1)
        return sums * self.channels / self.patch_samples

    def to_pixels(self, per_patch: np.ndarray) -> np.ndarray:
        """Spread one value a patch over its pixels."""
        return per_patch.repeat(self.patch, axis=0).repeat(self.patch, axis=1)[: self.height, : self.width]
