"""`glance`: a resolution for each patch, chosen by the gain expected from each conversion."""

import math
from dataclasses import dataclass, fields

import numpy as np

from sensor_sim.consumers.contract import Output
from sensor_sim.errors import InputError, suggest
from sensor_sim.policies.allocation import allocate
from sensor_sim.policies.baselines import bin_evenly
from sensor_sim.policies.contract import Policy, View
from sensor_sim.sensor.grid import Factors, PatchGrid, dilate

_MAX_FACTORS = 6
_MACS_PER_BAND = 40
_NOISE_LEVELS = 1.5  # binned samples are quieter than full ones, but none is free of noise
_LEAST_SCORE = 0.3


@dataclass(frozen=True)
class GlanceOptions:
    background: float = 0.2
    """Worth of a patch with no object and no motion, where one on a mid-sized object is worth 1."""
    unexplained: float = 0.45
    """Worth added by change that motion does not explain: something may be arriving."""
    small_objects: float = 1.3
    """Exponent of the extra worth of patches on small objects."""
    doubtful_objects: float = 0.2
    """Exponent of the extra worth of objects that the consumer is less sure of."""
    margin: float = 0.05
    """Share of a box's size that is watched around it."""
    memory: float = 0.93
    """Share of its worth that a patch keeps, a frame after its object was last seen."""
    coarse_first: float = 0.7
    """Exponent by which a band's worth grows with the size of its samples."""
    decay_by_surprise: float = 0.02
    """Share of the coarsest band that goes stale in a frame, per level of surprise."""
    decay_by_change: float = 0.003
    """The same, per level of change before motion is compensated."""
    drift: float = 0.01
    """Share of the coarsest band that goes stale in a frame anyway: the reserve for new objects."""
    fine_decay: float = 0.15
    """Exponent by which finer bands go stale sooner."""
    patience: float = 0.05
    """Exponent of the preference for reads that will stay true for long."""
    still_texture: float = 0.7
    """Stills: exponent of the preference for patches that differ from their neighbours."""
    still_centre: float = 1.0
    """Stills: strength of the preference for the middle of the picture."""
    still_coarse_first: float = 1.0
    """Stills: as `coarse_first`."""


class Glance(Policy):
    """Models the picture as bands of detail that go stale, at rates it learns from the host's motion search.

    A read at some factor renews that band and all coarser ones. Its gain is the staleness it removes,
    weighted by how much the consumer's boxes say that the patch matters.
    """

    fill = "fuse"
    follows_motion = True
    waits_for_consumer = True

    def __init__(self, **options: float) -> None:
        names = [field.name for field in fields(GlanceOptions)]
        for name, value in options.items():
            if name not in names:
                raise InputError(f"policy.options: glance has no option '{name}'. {suggest(name, names)}")
            if type(value) not in (int, float) or not 0 <= value <= 10:
                raise InputError(f"policy.options.{name} must be a number from 0 to 10.")
        self._options = GlanceOptions(**options)

    def reset(self, grid: PatchGrid, rng: np.random.Generator, still: bool) -> None:
        super().reset(grid, rng, still)
        picks = np.linspace(len(grid.factors) - 1, 0, min(len(grid.factors), _MAX_FACTORS))
        self._factors = np.array(grid.factors)[picks.round().astype(int)]
        sizes = grid.period / np.ceil(grid.patch / self._factors)  # of a sample of every colour, in patches
        self._sizes = sizes[:, None, None]
        self._stale = np.ones((len(sizes), *grid.shape))
        self._surprise, self._change = np.zeros(grid.shape), np.zeros(grid.shape)
        self._objects = np.zeros(grid.shape)
        self._planned_frame = -1
        self.state_bytes = 0 if still else 2 * (self._stale.size + 3 * self._objects.size)  # 16 bits each

    def preview(self, view: View) -> Factors | None:
        coarsest = self.grid.uniform(self._factors[0])
        affordable = 4 * self.grid.samples(coarsest).sum() <= view.budget < self.grid.full_samples // 2
        return coarsest if self.still and affordable else None

    def plan(self, view: View) -> Factors:
        if view.budget >= self.grid.full_samples:
            return self.grid.uniform(1)
        if not view.held_factor.any():
            return bin_evenly(self.grid, view.budget)
        gains = self._gains_in_still(view) if self.still else self._gains_in_clip(view)
        gains *= 1 + 0.05 * self.rng.random(self.grid.shape)  # spreads ties over the array and over time
        view.charge(gains.size * (_MACS_PER_BAND + math.ceil(math.log2(gains.size + 1))), 4 * gains.size)
        return allocate(self.grid, self._factors.tolist(), gains, view.budget)

    def _band_worth(self, exponent: float) -> np.ndarray:
        """Worth of each band: the drop in an error that grows with the size of a sample."""
        return -np.diff(self._sizes**exponent, axis=0, prepend=2.0**exponent)

    def _gains_in_still(self, view: View) -> np.ndarray:
        options, (rows, columns) = self._options, self.grid.shape
        padded = np.pad(view.thumbnail(rows, columns), ((1, 1), (1, 1), (0, 0)), mode="edge")
        neighbours = (padded[:-2, 1:-1], padded[2:, 1:-1], padded[1:-1, :-2], padded[1:-1, 2:])
        contrast = np.mean([np.abs(other - padded[1:-1, 1:-1]) for other in neighbours], axis=(0, 3))
        y, x = np.indices((rows, columns)) + 0.5
        off_centre = (2 * y / rows - 1) ** 2 + (2 * x / columns - 1) ** 2
        worth = (0.005 + _blur(contrast)) ** options.still_texture
        worth = worth * np.exp(-options.still_centre * off_centre)
        bands = self._band_worth(options.still_coarse_first)
        bands[0] = 0  # the preview has read the coarsest
        return np.cumsum(bands * worth, axis=0)

    def _gains_in_clip(self, view: View) -> np.ndarray:
        options = self._options
        elapsed, self._planned_frame = view.frame_index - self._planned_frame, view.frame_index
        read = view.last_plan * (view.age == view.age.min())
        motion = view.motion()
        for estimate, seen in ((self._surprise, motion.surprise), (self._change, motion.change)):
            np.copyto(estimate, np.maximum(seen, 0.5 * (estimate + seen)), where=read > 0)
        surprise = dilate(np.maximum(self._surprise - _NOISE_LEVELS, 0), 0.6)
        change = dilate(np.maximum(self._change - _NOISE_LEVELS, 0), 0.6)
        decay = options.decay_by_surprise * surprise + options.decay_by_change * change
        rate = decay / self._sizes**options.fine_decay + options.drift * self._sizes**2

        renewed = (read > 0) & (read <= self._factors[:, None, None])
        self._stale[renewed] = 0
        if view.fill == "hold":
            self._stale[(read > 0) & ~renewed] = 1
        self._stale = 1 - (1 - self._stale) * np.exp(-rate * elapsed) * (view.fill in ("hold", "fuse"))

        newest = view.output()
        self._objects *= min(options.memory, 1) ** elapsed
        if newest and isinstance(newest[1], Output):
            self._mark_objects(newest[1], view)
        worth = options.background + self._objects + options.unexplained * np.minimum(surprise / 8, 1)
        bands = self._band_worth(options.coarse_first) * worth / (rate + 0.02) ** options.patience
        gains = np.cumsum(bands * self._stale, axis=0)
        if view.fill == "hold":  # a coarse read replaces the finer detail that was held
            fresh = bands * (1 - self._stale)
            gains -= fresh.sum(axis=0) - np.cumsum(fresh, axis=0)
        return gains

    def _mark_objects(self, output: Output, view: View) -> None:
        """Raise the worth of the patches under the consumer's boxes."""
        grid, options = self.grid, self._options
        usual_size = 0.15 * math.sqrt(grid.height * grid.width)
        for box in np.flatnonzero(output.scores > _LEAST_SCORE):
            box_xywh = _, _, width, height = output.boxes_xywh[box].tolist()
            size = math.sqrt(max(width * height, grid.patch**2))
            score = min(float(output.scores[box]), 1)
            worth = min(score / 0.7, 1) * (usual_size / size) ** options.small_objects
            worth *= (min(1.005 - score, 0.1) / 0.025) ** options.doubtful_objects
            covered = self._objects[grid.under(box_xywh, options.margin * size)]
            np.maximum(covered, worth, out=covered)
            view.charge(macs=covered.size)


def _blur(values: np.ndarray) -> np.ndarray:
    padded = np.pad(values, 1, mode="edge")
    rows = padded[:-2] + 2 * padded[1:-1] + padded[2:]
    return (rows[:, :-2] + 2 * rows[:, 1:-1] + rows[:, 2:]) / 16
