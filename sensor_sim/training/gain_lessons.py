"""What the `rnn` policy learns from: an oracle that tries every factor on the coming frame."""

from collections.abc import Sequence
from copy import deepcopy

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn

from sensor_sim.consumers.contract import Consumer, ConsumerSettings, DeliveredFrame, Output
from sensor_sim.host.canvas import Canvas
from sensor_sim.policies.baselines import Full
from sensor_sim.policies.contract import View
from sensor_sim.policies.rnn.features import OLDEST_FRAMES, object_worth
from sensor_sim.policies.rnn.network import FACTORS
from sensor_sim.policies.rnn.policy import RnnPolicy, plan_from
from sensor_sim.scenario.load import load_scenario
from sensor_sim.scenario.replacing import replaced
from sensor_sim.scenario.schema import Scenario
from sensor_sim.scenes.contract import Clip
from sensor_sim.sensor.grid import Factors, PatchGrid
from sensor_sim.simulation.inference import Inference
from sensor_sim.simulation.loop import Loop
from sensor_sim.training.examples import clip_of
from sensor_sim.training.footage import Footage, draw_segment

GRID_SHAPE = (14, 24)
BACKGROUND_WORTH = 0.15
_GAIN_UNIT_LEVELS = 0.2  # the network's outputs are linear below this gain, and logarithmic above it
_UNSEEN_LEVELS = 2.0  # errors well below this hardly matter
_SCORED_SEGMENTS = 16


class _Pupil(RnnPolicy):
    """Plans with the network that is being trained, and keeps what it was shown."""

    def __init__(self, network: nn.Module) -> None:
        self.network = deepcopy(network).double().requires_grad_(False)
        self.shown: list[np.ndarray] = []

    def predict(self, features: np.ndarray) -> np.ndarray:
        self.shown.append(features)
        return super().predict(features)


class _Uniform(Full):
    def __init__(self, factor: int) -> None:
        self._factor = factor

    def plan(self, view: View) -> Factors:
        return self.grid.uniform(self._factor)


class _FlawedLabels(Consumer):
    """Stands for a detector: boxes that are a little off, stale, or missing for a while, and a false one."""

    task = "detection"

    def __init__(self, segment: Footage, rng: np.random.Generator) -> None:
        super().__init__(ConsumerSettings())
        self._segment, self._rng = segment, rng
        self._every, self._miss = rng.choice([1, 1, 1, 3, 6]), rng.choice([0.05, 0.1, 0.2, 0.3, 0.5, 1])
        self._luck = rng.random(64)

    def macs(self, frame: DeliveredFrame) -> int:
        return 0

    def infer(self, frames: Sequence[DeliveredFrame]) -> list[Output]:
        return [self._answer(frame) for frame in frames]

    def _answer(self, frame: DeliveredFrame) -> Output:
        rng, (height, width, _) = self._rng, frame.image.shape
        self._luck = np.where(rng.random(64) < 0.1, rng.random(64), self._luck)
        boxes = self._segment[frame.index // self._every * self._every].labels.boxes_xywh
        boxes = np.vstack([self._luck[-4:] * [width, height, width / 4, height / 2], boxes])
        luck = np.resize(self._luck, len(boxes))
        luck[0] *= 0.4
        boxes = boxes + 0.05 * np.tile(boxes[:, 2:], 2) * rng.normal(size=boxes.shape).clip(-3, 3)
        scores = np.minimum(0.4 + 2 * (luck - self._miss), 1)
        return Output(None, boxes, scores, np.zeros(len(boxes), int)).where(luck > self._miss)


class GainLessons:
    frame_pixels = 540 * 960
    segment_frames = OLDEST_FRAMES + 2
    segments_a_round = 24

    def __init__(self) -> None:
        # With a fixed exposure, pictures can be held against the scene and against each other.
        self._scenario = load_scenario({"sensor.exposure": 1 / 120})

    def practise(
        self, network: nn.Module, clips: Sequence[Footage], length: int, rng: np.random.Generator
    ) -> tuple[Tensor, Tensor]:
        """Features and the oracle's gains, [frame, plane, row, column], as the network's own plans led to."""
        features, gains, _ = self._run(network, clips, length, rng)
        return torch.from_numpy(features), torch.from_numpy(gains)

    def loss(self, network: nn.Module, features: Tensor, gains: Tensor) -> Tensor:
        """Least where the sinh of an output is the mean gain, which is what a plan has to maximize."""
        state, outputs = None, []
        for frame in features:
            asinh, state = network(frame, state)
            outputs.append(asinh)
        asinh = torch.stack(outputs)
        return (asinh.cosh() - gains * asinh).mean()

    def score(self, network: nn.Module, clips: Sequence[Footage]) -> dict[str, float]:
        """What the network's plans gain, as a share of what the oracle's would in their place."""
        rng = np.random.default_rng(0)
        runs = [self._run(network, clips, self.segment_frames, rng) for _ in range(_SCORED_SEGMENTS)]
        ours, best = np.sum([gained for *_, gained in runs], axis=0)
        return {"share of the oracle's gain": float(ours / best)}

    def _run(
        self, network: nn.Module, clips: Sequence[Footage], length: int, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        patch = int(rng.choice([8, 12, 16, 16, 16, 16, 16, 24]))
        segment = draw_segment(clips, (patch * GRID_SHAPE[0], patch * GRID_SHAPE[1]), length, 2.8, rng)
        draws = {
            "sensor.patch": patch,
            "sensor.color": "bayer" if rng.random() < 0.85 else "mono",
            "policy.budget": 0.02 * 15 ** rng.random(),
            "policy.keyframes": "first" if rng.random() < 0.8 else "none",
            "consumer.fill": "fuse" if rng.random() < 0.85 else "hold",
            "seed": int(rng.integers(2**62)),
        }
        scenario, images = replaced(self._scenario, draws), [example.image for example in segment]
        clip, pupil = clip_of("segment", images), _Pupil(network)
        codes = {factor: _codes_at(factor, scenario, clip) for factor in FACTORS}
        loop = Loop(scenario, clip, False, pupil, Inference(_FlawedLabels(segment, rng)), lambda *_: None)
        grid, gained = loop.record.grid, np.zeros(2)
        gains: list[np.ndarray] = []
        for decision in loop.decisions(images):
            decision.leave_to(pupil)
            if len(gains) < len(pupil.shown):
                frame = decision.view.frame_index
                reads = {factor: codes[factor][frame] for factor in FACTORS}
                boxes = segment[frame].labels.boxes_xywh
                gains.append(oracle_gains(loop.host.canvas, frame, reads, images[frame], boxes))
                plans = decision.answer, plan_from(grid, gains[-1], decision.view.budget)
                gained += [_gain_of(np.asarray(plan), gains[-1]) for plan in plans]
        return np.array(pupil.shown), np.array(gains, np.float32), gained


def _gain_of(plan: Factors, steps: np.ndarray) -> float:
    return steps[(plan > 0) & (plan <= np.array(FACTORS)[:, None, None])].sum()


def _codes_at(factor: int, scenario: Scenario, clip: Clip) -> list[np.ndarray]:
    """What the sensor delivers in each frame, if it reads every patch at this factor."""
    codes: list[np.ndarray] = []
    scenario = replaced(scenario, {"policy.keyframes": "none", "consumer.fill": "hold"})
    policy = _Uniform(factor)

    def keep_codes(_frame: int, _scene: np.ndarray | None, canvas: Canvas) -> None:
        codes.append(canvas.samples.codes.copy())

    loop = Loop(scenario, clip, False, policy, None, keep_codes)
    for decision in loop.decisions(frame.pixels for frame in clip.frames()):
        decision.leave_to(policy)
    return codes


def oracle_gains(
    canvas: Canvas, frame: int, reads: dict[int, np.ndarray], scene: np.ndarray, boxes_xywh: np.ndarray
) -> np.ndarray:
    """[factor, row, column]: how much closer to the scene each factor brings the picture than the one before.

    `reads` has the codes of each factor. A patch counts for more on an object, and where contrast is low.
    """
    grid, truth = canvas.grid, _grey(scene)
    pictures = [canvas.picture(frame, onlooker=True)]
    for factor, codes in reads.items():
        trial = deepcopy(canvas, {id(grid): grid})
        trial.accept(grid.uniform(factor), frame)
        trial.samples.codes[:] = codes
        trial.finish(frame)
        pictures.append(trial.picture(frame))
    errors = [_error_levels(grid, _grey(picture) - truth) for picture in pictures]
    contrast = np.sqrt(np.maximum(grid.patch_means(truth**2) - grid.patch_means(truth) ** 2, 0))
    worth = BACKGROUND_WORTH + object_worth(grid, boxes_xywh, np.ones(len(boxes_xywh)))
    return -np.diff(errors, axis=0) * worth * np.sqrt(20 / (contrast + 8)) / _GAIN_UNIT_LEVELS


def _grey(image: np.ndarray) -> np.ndarray:
    return np.asarray(Image.fromarray(image).convert("L"), np.float32)


def _error_levels(grid: PatchGrid, difference: np.ndarray) -> np.ndarray:
    """Root mean square by patch. Wrong edges count again, since detectors go by edges."""
    squares = difference**2
    squares[1:] += np.diff(difference, axis=0) ** 2
    squares[:, 1:] += np.diff(difference, axis=1) ** 2
    return np.sqrt(grid.patch_means(squares) + _UNSEEN_LEVELS**2)
