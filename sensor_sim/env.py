"""The loop as a Gymnasium environment: an episode is a clip, and a step is a plan."""

import math
from collections.abc import Callable, Iterator, Mapping
from copy import copy, deepcopy
from dataclasses import dataclass, is_dataclass, replace
from functools import cache
from itertools import islice, tee
from pathlib import Path
from typing import Any, Literal, cast

import gymnasium
import numpy as np
from gymnasium import spaces

from sensor_sim.consumers.contract import Consumer, Output
from sensor_sim.energy.ledger import ITEMS
from sensor_sim.energy.prices import SCOPES, scope_energies_j
from sensor_sim.errors import InputError, suggest
from sensor_sim.plugins import lent
from sensor_sim.policies.agent import Agent, Observation, observe, plan_of
from sensor_sim.policies.contract import Policy, View
from sensor_sim.scenario.load import load_scenario
from sensor_sim.scenario.replacing import replaced
from sensor_sim.scenario.schema import Scenario
from sensor_sim.scenes.contract import Clip, Labels
from sensor_sim.sensor.architectures import architecture_of
from sensor_sim.simulation.decision import Decision
from sensor_sim.simulation.inference import Inference
from sensor_sim.simulation.loop import Loop
from sensor_sim.simulation.setup import full_readout, prepare
from sensor_sim.simulation.simulate import Simulation, simulate
from sensor_sim.simulation.view import Onlooker
from sensor_sim.tasks.boxes import BoxTask
from sensor_sim.tasks.contract import Task
from sensor_sim.tasks.registry import task_of

MAX_KEPT_BYTES = 500_000_000
"""Of decoded frames, kept from one episode to the next."""
_YARDSTICK_FRAMES = 4
_OPEN_FRAMES = 4  # whose accounts are still looked at after they were scored
_LARGEST = 1e9


@dataclass
class _Footage:
    """What the episodes on one clip share."""

    scenes: Iterator[np.ndarray]
    labels: Callable[[int], Labels] | None
    """By frame."""
    full_answers: list[Any] | None
    """Full readout's, where there are no labels to score against."""
    task: Task[Any] | None


def _plain(record: Any) -> Any:
    """As dicts and arrays, which vector environments can send between processes and merge."""
    if not is_dataclass(record):
        return deepcopy(record)
    return {name: copy(value) for name, value in vars(record).items() if name not in ("salience", "truth")}


class Env(gymnasium.Env[Observation, Any]):
    """Reward = score - `energy_weight` x energy within `scope`, in units of a full readout's.

    The scenario's policy lends its fill, schedule, previews and budget rule; the agent plans in its place.
    """

    def __init__(
        self,
        scenario: Scenario | Mapping[str, Any] | str | Path | None = None,
        *,
        consumer: str | Consumer | type[Consumer] | None = None,
        actions: Literal["priorities", "plans"] = "priorities",
        energy_weight: float = 0.1,
        scope: Literal["sensor", "frontend", "system"] = "frontend",
        cells: int = 2,
        shuffle: bool = False,
    ) -> None:
        """`cells` is the thumbnail's side of one patch. `shuffle` draws clips at random, not in turn."""
        for name, value, known in ("actions", actions, ("priorities", "plans")), ("scope", scope, SCOPES):
            if value not in known:
                raise InputError(f"{name}: unknown '{value}'. {suggest(str(value), known)}")
        if not 0 <= energy_weight < math.inf or cells not in range(1, 257):
            raise InputError("energy_weight must be a number from 0, and cells a whole one from 1 to 256.")
        scenario = scenario if isinstance(scenario, Scenario) else load_scenario(scenario)
        with lent([consumer]) as (name,):
            self._setup = setup = prepare(replaced(scenario, {"consumer.name": name}) if name else scenario)
        first = setup.source.clips[0]
        self.policy: Policy = setup.policy
        """The scenario's, reset for this episode. `step(env.policy.plan(env.view))` repeats its run."""
        self.grid = grid = architecture_of(scenario.sensor).grid(first.height, first.width)
        self.energy_weight, self._cells, self._shuffle = energy_weight, cells, shuffle
        self._task = task_of(setup.consumer.task, setup.source) if setup.consumer else None

        self._costs_j = scope_energies_j(np.eye(len(ITEMS)), scenario)[scope]
        self.full_frame_j = self._frame_j(scope, {})
        self._idle_frame_j = self._frame_j(scope, {"policy.name": "random", "policy.budget": 0.0})
        self._kept: dict[str, _Footage] = {}
        self._kept_bytes, self._seed, self._episodes = 0, scenario.seed, 0
        self._decision: Decision | None = None

        planes = {"age": _LARGEST, "held_factor": grid.patch, "boxes": 1}
        boxes = {"thumbnail": spaces.Box(0, 1, (grid.shape[0] * cells, grid.shape[1] * cells, 3))}
        if self.policy.follows_motion:
            planes |= {"change": _LARGEST, "surprise": _LARGEST}
            boxes["flow_px"] = spaces.Box(-_LARGEST, _LARGEST, (*grid.shape, 2))
        boxes |= {name: spaces.Box(0, most, grid.shape) for name, most in planes.items()}
        boxes |= {name: spaces.Box(0, 1, (1,)) for name in ("budget", "network_due")}
        self.observation_space = cast(spaces.Space[Observation], spaces.Dict({**boxes}))
        plans = spaces.MultiDiscrete(np.full(grid.patch_samples.size, grid.patch + 1))
        self.action_space = plans if actions == "plans" else spaces.Box(-1, 1, (grid.patch_samples.size,))

    @property
    def view(self) -> View:
        """What a policy would be given at this step. What is asked of it is paid for."""
        return self._waiting().view

    def as_policy(self, act: Callable[[Observation], Any], macs: int = 0) -> Policy:
        """For `run` and `compare`. It pays for each observation, and `macs` for each call of `act`."""
        return Agent(act, deepcopy(self.policy), self._cells, macs)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Start the next clip, or the one that `options["clip"]` names. `seed` replaces the scenario's."""
        super().reset(seed=seed)
        setup, clips = self._setup, self._setup.source.clips
        if seed is not None:
            self._seed, self._episodes = seed % 2**63, 0
        elif self._episodes and (self._shuffle or self._episodes % len(clips) == 0):
            self._seed = int(self.np_random.integers(2**63))
        clip = clips[
            int(self.np_random.integers(len(clips))) if self._shuffle else self._episodes % len(clips)
        ]
        clip = self._named(options["clip"]) if options and "clip" in options else clip
        self._episodes += 1
        if (clip.height, clip.width) != (self.grid.height, self.grid.width):
            raise InputError(f"'{clip.name}' differs in size from the first clip. Set sensor.size.")

        self._footage = footage = self._kept.get(clip.name) or self._open(clip)
        scenes = footage.scenes
        if clip.name in self._kept:
            footage.scenes, scenes = tee(scenes)
        self._inference = Inference(setup.consumer) if setup.consumer else None
        scenario, still = replaced(setup.scenario, {"seed": self._seed}), setup.source.kind == "stills"
        self._loop = Loop(scenario, clip, still, self.policy, self._inference, lambda *_: None)
        self._decisions = self._loop.decisions(scenes)
        self._scored, self._paid_j = 0, np.zeros(clip.frame_count)
        self._advance()
        return self._observation, self._place()

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """Floats are priorities, and whole numbers or a `Plan` are a plan, whatever `actions` is."""
        decision, record = self._waiting(), self._loop.record
        decision.answer = plan_of(action, self.grid, decision.view)
        self._advance()
        ended, first = self._decision is None, self._scored
        planned = record.frames if self._decision is None else self._decision.view.frame_index
        answers = []
        while self._scored < planned and (ended or self._loop.host.has_settled(self._scored)):
            answers.append(self._answer(self._scored))
            self._scored += 1
        frames = range(first, self._scored)
        score = sum(map(self._score, frames, answers, strict=True))

        # Standing costs are known once the clip has run. Until then each frame pays an idle sensor's.
        accounts = slice(0 if ended else max(first - _OPEN_FRAMES, 0), planned + 1)
        counted_j = record.ledger.by_frame[accounts] @ self._costs_j
        advance_j = self._idle_frame_j * (-first if ended else len(frames))
        energy_j = float((counted_j - self._paid_j[accounts]).sum()) + advance_j
        self._paid_j[accounts] = counted_j

        labels = self._footage.labels
        info = self._place() | {
            "score": float(score),
            "energy_j": energy_j,
            "labels": [_plain(labels(frame)) for frame in frames if labels],
            "answers": [_plain(answer) for answer in answers],
            "read": record.plans[decision.view.frame_index],
        }
        return (
            self._observation,
            score - self.energy_weight * energy_j / self.full_frame_j,
            ended,
            False,
            info,
        )

    def _waiting(self) -> Decision:
        if self._decision is None:
            raise gymnasium.error.ResetNeeded("No episode is under way: call reset().")
        return self._decision

    def _advance(self) -> None:
        """Run to the next plan. After the last, the observation stays as it was."""
        self._decision = None
        for decision in self._decisions:
            if decision.method == "plan":
                self._decision, view = decision, Onlooker(decision.view)
                self._observation = observe(view, self.grid, self._cells, self.policy.follows_motion)
                return
            decision.leave_to(self.policy)
        self._loop.host.tickets()  # counts the carrying of the last boxes
        self._observation = deepcopy(self._observation)

    def _answer(self, frame: int) -> Any:
        if not (self._task and self._inference):
            return None
        ticket = self._loop.host.ticket_of(frame)
        return self._inference.redeem(ticket) if ticket else self._task.no_answer()

    def _place(self) -> dict[str, Any]:
        record = self._loop.record
        return {"clip": record.clip.name, "frame": self.view.frame_index if self._decision else record.frames}

    def _score(self, frame: int, answer: Any) -> float:
        task, footage = self._footage.task, self._footage
        if task is None:
            return 0.0
        if footage.full_answers is not None:
            shared, most, *_ = task.agreement_counts(answer, footage.full_answers[frame])
        elif footage.labels and isinstance(task, BoxTask):  # their own metrics rank whole clips
            labels = footage.labels(frame)
            truth = Output(None, labels.boxes_xywh, np.ones(len(labels.class_ids)), labels.class_ids)
            shared, most, *_ = task.agreement_counts(answer, truth)
        else:
            assert footage.labels
            shared, most, *_ = task.frame_counts(task.headline, answer, footage.labels(frame))
            shared *= 1 if task.headline.higher_is_better else -1
        return float(shared / most) if most else float(task.headline.higher_is_better)

    def _named(self, name: str) -> Clip:
        clips = {clip.name: clip for clip in self._setup.source.clips}
        if name not in clips:
            raise InputError(f"There is no clip '{name}'. {suggest(str(name), clips)}")
        return clips[name]

    def _open(self, clip: Clip) -> _Footage:
        task, consumer, answers = self._task, self._setup.consumer, {}
        if task and consumer:
            answers = {} if task.can_score(self._setup.source) else self._full_readout(clip, {}).outputs
            task = task.calibrated(answers, consumer.confident_score)
        labels = cache(lambda frame: load(clip.source_indices[frame])) if (load := clip.labels) else None
        footage = _Footage((frame.pixels for frame in clip.frames()), labels, answers.get(clip.name), task)
        self._kept_bytes += 3 * clip.frame_count * clip.height * clip.width
        if self._kept_bytes <= MAX_KEPT_BYTES:
            self._kept[clip.name] = footage
        return footage

    def _full_readout(self, clip: Clip, changes: Mapping[str, Any]) -> Simulation:
        setup = self._setup
        scenario, source = (
            replaced(full_readout(setup.scenario), changes),
            replace(setup.source, clips=[clip]),
        )
        return simulate(prepare(scenario, source, lambda *_: setup.consumer))  # type: ignore[arg-type]

    def _frame_j(self, scope: str, changes: Mapping[str, Any]) -> float:
        whole = self._setup.source.clips[0]
        count = min(whole.frame_count, _YARDSTICK_FRAMES)
        start = replace(
            whole,
            frame_count=count,
            frames=lambda: islice(whole.frames(), count),
            source_indices=whole.source_indices[:count],
        )
        spared = {} if scope == "system" else {"consumer.name": "none"}
        return float((self._full_readout(start, {**changes, **spared}).counts @ self._costs_j).mean())
