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
from sensor_sim.scenario.load import load_scenario, with_overrides
from sensor_sim.scenario.replacing import replaced
from sensor_sim.scenario.schema import Scenario
from sensor_sim.scenes.contract import Clip, Labels
from sensor_sim.sensor.architectures import architecture_of
from sensor_sim.sensor.grid import PatchGrid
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
_ACTIONS = ("priorities", "plans")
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


def _check_arguments(actions: str, energy_weight: float, scope: str, cells: int) -> None:
    if actions not in _ACTIONS:
        raise InputError(f"actions: unknown '{actions}'. {suggest(str(actions), _ACTIONS)}")
    if scope not in SCOPES:
        raise InputError(f"scope: unknown '{scope}'. {suggest(str(scope), SCOPES)}")
    if not 0 <= energy_weight < math.inf or cells not in range(1, 257):
        raise InputError("energy_weight must be a number from 0, and cells a whole one from 1 to 256.")


def _observation_space(grid: PatchGrid, cells: int, follows_motion: bool) -> spaces.Space[Observation]:
    rows, columns = grid.shape
    parts: dict[str, spaces.Space[Any]] = {
        "thumbnail": spaces.Box(0, 1, (rows * cells, columns * cells, 3)),
        "age": spaces.Box(0, _LARGEST, grid.shape),
        "held_factor": spaces.Box(0, grid.patch, grid.shape),
        "boxes": spaces.Box(0, 1, grid.shape),
        "budget": spaces.Box(0, 1, (1,)),
        "network_due": spaces.Box(0, 1, (1,)),
    }
    if follows_motion:
        parts["flow_px"] = spaces.Box(-_LARGEST, _LARGEST, (rows, columns, 2))
        parts["change"] = spaces.Box(0, _LARGEST, grid.shape)
        parts["surprise"] = spaces.Box(0, _LARGEST, grid.shape)
    return cast(spaces.Space[Observation], spaces.Dict(parts))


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
        _check_arguments(actions, energy_weight, scope, cells)
        scenario = scenario if isinstance(scenario, Scenario) else load_scenario(scenario)
        with lent([consumer]) as (name,):
            setup = prepare(with_overrides(scenario, {"consumer.name": name}) if name else scenario)
        first = setup.source.clips[0]
        self.policy: Policy = setup.policy
        """The scenario's, reset for this episode. `step(env.policy.plan(env.view))` repeats its run."""
        self.grid = architecture_of(scenario.sensor).grid(first.height, first.width)
        self.energy_weight = energy_weight
        self._setup, self._cells, self._shuffle = setup, cells, shuffle
        self._task = task_of(setup.consumer.task, setup.source) if setup.consumer else None

        self._costs_j = scope_energies_j(np.eye(len(ITEMS)), setup.scenario)[scope]  # by ledger item
        self.full_frame_j = self._frame_j(scope, {})
        self._idle_frame_j = self._frame_j(scope, {"policy.name": "random", "policy.budget": 0.0})
        self._kept: dict[str, _Footage] = {}
        self._kept_bytes = 0
        self._seed, self._episodes = scenario.seed, 0
        self._decision: Decision | None = None

        self.observation_space = _observation_space(self.grid, cells, self.policy.follows_motion)
        patches = self.grid.patch_samples.size
        if actions == "plans":
            self.action_space = spaces.MultiDiscrete(np.full(patches, self.grid.patch + 1))
        else:
            self.action_space = spaces.Box(-1, 1, (patches,))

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
            self._seed = int(self.np_random.integers(2**63))  # so that a clip comes back with other noise
        place = self.np_random.integers(len(clips)) if self._shuffle else self._episodes % len(clips)
        clip = self._named(options["clip"]) if options and "clip" in options else clips[int(place)]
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
        ended = self._decision is None
        planned = record.frames if self._decision is None else self._decision.view.frame_index

        # A frame is scored at the first step at which its answer can no longer change.
        first, answers = self._scored, []
        while self._scored < planned and (ended or self._loop.host.has_settled(self._scored)):
            answers.append(self._answer(self._scored))
            self._scored += 1
        frames = range(first, self._scored)
        score = sum(map(self._score, frames, answers, strict=True))
        energy_j = self._charge_j(frames, planned, ended)

        labels = self._footage.labels
        info = self._place() | {
            "score": float(score),
            "energy_j": energy_j,
            "labels": [_plain(labels(frame)) for frame in frames] if labels else [],
            "answers": [_plain(answer) for answer in answers],
            "read": record.plans[decision.view.frame_index],
        }
        reward = score - self.energy_weight * energy_j / self.full_frame_j
        return self._observation, reward, ended, False, info

    def _charge_j(self, scored: range, planned: int, ended: bool) -> float:
        """The energy that has been counted since the last step.

        Standing costs are known only once the clip has run. Until then each frame that is `scored` pays an
        idle sensor's in advance, and the last step pays the advances back.
        """
        if ended:
            accounts, advances = slice(None), -scored.start
        else:
            accounts, advances = slice(max(scored.start - _OPEN_FRAMES, 0), planned + 1), len(scored)
        counted_j = self._loop.record.ledger.by_frame[accounts] @ self._costs_j
        unpaid_j = float((counted_j - self._paid_j[accounts]).sum())
        self._paid_j[accounts] = counted_j
        return unpaid_j + self._idle_frame_j * advances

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
        """More is better. A frame with nothing to find and nothing found gets the best score."""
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
            if not task.can_score(self._setup.source):
                answers = self._full_readout(clip, {}).outputs
            task = task.calibrated(answers, consumer.confident_score)
        labels = cache(lambda frame: load(clip.source_indices[frame])) if (load := clip.labels) else None
        footage = _Footage((frame.pixels for frame in clip.frames()), labels, answers.get(clip.name), task)
        self._kept_bytes += 3 * clip.frame_count * clip.height * clip.width
        if self._kept_bytes <= MAX_KEPT_BYTES:
            self._kept[clip.name] = footage
        return footage

    def _full_readout(self, clip: Clip, changes: Mapping[str, Any]) -> Simulation:
        scenario = replaced(full_readout(self._setup.scenario), changes)
        source = replace(self._setup.source, clips=[clip])
        return simulate(prepare(scenario, source, lambda *_: cast(Consumer, self._setup.consumer)))

    def _frame_j(self, scope: str, changes: Mapping[str, Any]) -> float:
        """The mean energy of full readout, with `changes`, over the first few frames."""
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
