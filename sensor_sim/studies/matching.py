"""Finding the budget at which a design costs what another does."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from sensor_sim.results.result import Result
from sensor_sim.scenario.replacing import replaced
from sensor_sim.scenario.schema import Scenario
from sensor_sim.scenes.contract import Source
from sensor_sim.sensor.architectures import architecture_of

_NEAR = 0.03
"""A try that is within this share of its target is not corrected."""


def at_budget(scenario: Scenario, budget: float) -> Scenario:
    return replaced(scenario, {"policy.budget": min(max(float(f"{budget:.6g}"), 0.0), 1.0)})


def _reading_at_most(scenario: Scenario, source: Source, frames: float) -> Scenario:
    """`frame-skip`, rounded down to whole frames. It always reads each clip's first."""
    lengths = [clip.frame_count for clip in source.clips]
    total, allowed = sum(lengths), math.floor(frames + 1e-9)

    def frames_read(reads: int) -> int:
        """At a budget of `reads / total`."""
        return sum(1 + (length - 1) * reads // total for length in lengths)

    reads = min(allowed, total)
    while reads > 1 and frames_read(reads) > allowed:
        reads -= 1
    return at_budget(scenario, max(reads, 1) / total)


@dataclass(frozen=True)
class Conversions:
    """A target for a design's budget: to make as many conversions as another design did."""

    share: float
    """Of full readout's, keyframes and previews included."""

    def first_try(self, scenario: Scenario, source: Source) -> Scenario:
        """Allows for keyframes, and for the columns that row addressing converts and throws away."""
        share, every = self.share, scenario.policy.keyframes
        lengths = [clip.frame_count for clip in source.clips]
        if scenario.policy.name == "frame-skip" and every in ("none", "first"):
            return _reading_at_most(scenario, source, share * sum(lengths))
        if every != "none" and source.kind == "clip":
            keyframes = sum(1 if every == "first" else math.ceil(length / every) for length in lengths)
            spent = keyframes / sum(lengths)
            share = max(share - spent, 0) / (1 - spent) if spent < 1 else 0
        if scenario.policy.name == "random" and architecture_of(scenario.sensor).converts_skipped_patches:
            # A row is converted if any of its patches is drawn. Near saturation, err in the rival's favour.
            columns = math.ceil(source.clips[0].width / scenario.sensor.patch)
            share = 1 - (1 - min(share * 1.01, 1)) ** (1 / columns)
        return at_budget(scenario, share)

    def miss(self, runs: Sequence[Result]) -> float:
        return abs(fmean(run.totals.sensed_fraction for run in runs) - self.share)

    def next_try(self, runs: Sequence[Result]) -> Scenario:
        """After `runs`, one a seed: their own scenario if they are near enough, or can come no nearer."""
        scenario, tables = runs[0].scenario, [run.frames for run in runs]
        wanted = self.share * tables[0]["full_samples"].sum()
        made = fmean(frames["adc_conversions"].sum() for frames in tables)
        fixed = fmean(frames.loc[frames["keyframe"], "adc_conversions"].sum() for frames in tables)
        near = abs(made - wanted) <= _NEAR * wanted
        if near or scenario.policy.name == "frame-skip" or fixed >= min(made, wanted):
            return scenario
        return at_budget(scenario, scenario.policy.budget * (wanted - fixed) / (made - fixed))


@dataclass(frozen=True)
class SystemPower:
    """For `frame-skip`: as many frames as this power buys."""

    watts: float
    likely_frames: float

    def first_try(self, scenario: Scenario, source: Source) -> Scenario:
        return _reading_at_most(scenario, source, self.likely_frames)

    def miss(self, runs: Sequence[Result]) -> float:
        """Any try within the power is nearer than any above it."""
        ratio = fmean(run.totals.system_power_w for run in runs) / self.watts
        return ratio if ratio > 1 + _NEAR else abs(1 - ratio)

    def next_try(self, runs: Sequence[Result]) -> Scenario:
        """Spends the energy that is left, or saves the excess, at the cost of one more read."""
        frames = runs[0].frames
        energy_j, read = frames["system_energy_j"], frames["delivered_samples"] > 0
        read_j = energy_j[read].mean() - (0 if read.all() else energy_j[~read].mean())
        if not read_j > 0:
            return runs[0].scenario
        spare_j = self.watts * frames["duration_s"].sum() - energy_j.sum()
        return _reading_at_most(runs[0].scenario, runs[0].source, read.sum() + spare_j / read_j)


Target = Conversions | SystemPower
