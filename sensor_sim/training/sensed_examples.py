"""Labelled images as the emulator delivers them, for fine-tuning a consumer."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from fractions import Fraction

import numpy as np

from sensor_sim.consumers.contract import DeliveredFrame
from sensor_sim.errors import InputError
from sensor_sim.policies.registry import build_policy
from sensor_sim.scenario.load import load_scenario
from sensor_sim.scenario.replacing import replaced
from sensor_sim.scenes.contract import Clip, Labels, Source
from sensor_sim.simulation.stream import sense
from sensor_sim.training.examples import Example, clip_of, in_order, shuffled, viewed
from sensor_sim.training.tuning_settings import Tuning

Sensed = tuple[DeliveredFrame, Labels]


class SensedExamples:
    """Each frame of a source is sensed as a still, at a budget of its own."""

    def __init__(self, source: Source, tuning: Tuning) -> None:
        kept = len(source.clips) - tuning.hold_out
        if kept < 1:
            raise InputError(f"{source.name} has {len(source.clips)} clips or stills; hold out fewer.")
        self.tuning = tuning
        self.trained, self.held_out = replace(source, clips=source.clips[:kept]), source.clips[kept:]
        ideal = {"color": "rgb", "noise": False, "adc": {"bits": 8}, "patch": tuning.patch}
        settings = {"sensor": ideal, "policy": {"name": "random"}, "consumer": {"fill": tuning.fill}}
        self.scenario = load_scenario(settings, tuning.overrides)
        self._policy = build_policy(self.scenario.policy)

    def epoch(self, number: int) -> Iterator[Sensed]:
        """Every training frame once, shuffled, zoomed and mirrored."""
        rng = np.random.default_rng([self.tuning.seed, 1 + number])
        return self._sensed((self._augmented(one, rng) for one in shuffled(self.trained, rng)), rng)

    def _augmented(self, example: Example, rng: np.random.Generator) -> Example:
        mirror = rng.random() < 0.5
        zoom, anchor = rng.uniform(1, self.tuning.zoom), rng.random(2)
        return viewed(example, self._size(example), zoom, anchor, mirror)

    def in_order(self, clips: Iterable[Clip]) -> Iterator[Sensed]:
        """The same reads at every call."""
        views = (viewed(example, self._size(example)) for example in in_order(clips))
        return self._sensed(views, np.random.default_rng([self.tuning.seed, 0]))

    def _size(self, example: Example) -> tuple[int, int]:
        sensor = self.scenario.sensor
        return sensor.height or example.image.shape[0], sensor.width or example.image.shape[1]

    def _sensed(self, examples: Iterable[Example], rng: np.random.Generator) -> Iterator[Sensed]:
        for example in examples:
            draws = {"policy.budget": rng.uniform(*self.tuning.sensed), "seed": int(rng.integers(2**62))}
            for frame in sense(replaced(self.scenario, draws), self._still(example), True, self._policy):
                yield frame.delivered, example.labels

    def _still(self, example: Example) -> Clip:
        rate_hz = Fraction(self.scenario.sensor.frame_rate or 30)
        return clip_of(example.clip, [example.image], rate_hz)
