"""A simulation with its scores: all that a change of prices leaves as it is."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from sensor_sim.consumers.contract import Consumer
from sensor_sim.energy.ledger import ITEMS
from sensor_sim.energy.usage import settled_frames
from sensor_sim.policies.contract import Oracle
from sensor_sim.scenario.schema import value_at
from sensor_sim.scenes.contract import Source
from sensor_sim.simulation.class_checks import check_answered_classes
from sensor_sim.simulation.facts import ConsumerFacts, Percentiles, PolicyFacts, SourceFacts
from sensor_sim.simulation.record import NO_FRAME
from sensor_sim.simulation.setup import SETTLED, Setup
from sensor_sim.simulation.simulate import Simulation, simulate
from sensor_sim.tasks.boxes import BoxTask
from sensor_sim.tasks.contract import AGREEMENT, Answers, Metric, Metrics, Scores, Task
from sensor_sim.tasks.events import Events, Visitors, events_of, labelled_visitors, seen_visitors
from sensor_sim.tasks.registry import UNSCORED, task_of


@dataclass(frozen=True)
class ScoredSimulation:
    simulation: Simulation
    source: SourceFacts
    policy: PolicyFacts
    consumer: ConsumerFacts
    task: Task[Any] | None = None
    class_names: dict[str, str] = field(default_factory=dict)
    """The consumer's, by id as text."""
    labelled: bool = False
    """If not, the scores are left to `with_agreement`."""
    scores: Scores = field(default_factory=Scores)
    live_metrics: Metrics = field(default_factory=dict)
    """Of the answers that were finished when each frame ended."""
    floor_metrics: Metrics = field(default_factory=dict)
    """For full readout of video: of each clip's first answer, held to the end."""
    settled: dict[str, Any] = field(default_factory=dict)
    """What the data and the policy chose, by scenario key."""
    events: Events | None = None
    """None where neither labels nor boxes tell who enters."""
    entries_labelled: bool = False
    finds_nothing: bool = False
    """Without labels: whether the full readout that it is to agree with found nothing at all."""
    key: str | None = None
    """Its place in the cache; None if it may not be cached."""

    @property
    def headline(self) -> Metric | None:
        return None if self.task is None else self.task.headline if self.labelled else AGREEMENT

    @cached_property
    def ledger_totals(self) -> np.ndarray:
        return self.simulation.counts.sum(axis=0)

    @property
    def counts_per_s(self) -> np.ndarray:
        return self.ledger_totals / self.frame_totals["duration_s"]

    @cached_property
    def frame_totals(self) -> dict[str, Any]:
        """The sum of each numeric column of the frames."""
        numbers = self.simulation.frames.select_dtypes(["number", "bool"])
        return {str(name): column.to_numpy().sum().item() for name, column in numbers.items()}

    @cached_property
    def latency_s(self) -> Percentiles:
        return Percentiles.of(self.simulation.frames["latency_s"])

    @cached_property
    def response_s(self) -> Percentiles:
        """Over all moments. Those of one frame time wait from its `response_s` down to a frame time less."""
        frames = self.simulation.frames.dropna(subset="response_s")
        if frames.empty:
            return Percentiles()
        longest_s = frames["response_s"].to_numpy()
        spans_s = np.fmin(frames["duration_s"], longest_s - frames["latency_s"]).to_numpy()
        edges_s, slopes = np.r_[longest_s - spans_s, longest_s], np.repeat([1, -1], len(frames))
        order = np.argsort(edges_s)
        waited_s = np.r_[0, np.cumsum(np.diff(edges_s[order]) * np.cumsum(slopes[order])[:-1])]
        return Percentiles(*np.interp([0.5, 0.99], waited_s / waited_s[-1], edges_s[order]).tolist())

    @cached_property
    def saturated_share(self) -> float | None:
        shares = self.simulation.frames["saturated_share"].dropna()
        return float(shares.mean()) if len(shares) else None

    @cached_property
    def ran(self) -> np.ndarray:
        """For each frame, whether the network ran on it."""
        return self._working & (self.consumer.name != "none")

    @property
    def host_wakes(self) -> int:
        return round(self.ledger_totals[list(ITEMS).index("host.wakes")])

    @cached_property
    def steady_counts_per_s(self) -> np.ndarray | None:
        """Without each clip's first frame. A schedule's last period is left out too, if it is cut short."""
        frames, looked, steady = self.simulation.frames, self._working, []
        for clip in np.split(np.arange(len(frames)), np.flatnonzero(frames["frame"] == 0)[1:]):
            looks = clip[looked[clip]]
            cut_short = len(looks) > 1 and clip[-1] - looks[-1] < np.diff(looks).max()
            steady.append(np.arange(clip[0], looks[-1] if cut_short else clip[-1]) + 1)
        return self._counts_per_s(kept) if len(kept := np.concatenate(steady)) else None

    @cached_property
    def idle_counts_per_s(self) -> np.ndarray:
        """Of a run on a quiet scene, once it has settled."""
        return self._counts_per_s(settled_frames(self.simulation.frames["frame"].to_numpy(), self._working))

    @cached_property
    def event_counts_per_s(self) -> np.ndarray:
        """While someone is in view, if that is known."""
        if self.events is None or not self.events.occupied.any():
            return self.counts_per_s
        return self._counts_per_s(self.events.occupied)

    @property
    def _working(self) -> np.ndarray:
        return self.simulation.frames["latency_s"].notna().to_numpy()

    def _counts_per_s(self, rows: np.ndarray) -> np.ndarray:
        durations_s = self.simulation.frames["duration_s"].to_numpy()
        return self.simulation.counts[rows].sum(axis=0) / durations_s[rows].sum()

    def _floor(self, scored: Callable[[Answers[Any]], Metrics]) -> Metrics:
        if self.policy.name != "full" or self.source.kind == "stills":
            return {}
        return scored({clip: answers[:1] * len(answers) for clip, answers in self.simulation.outputs.items()})

    def _events(self, visitors: Callable[[str], Visitors], task: Task[Any]) -> Events:
        parts = []
        for clip, frames in self.simulation.frames.groupby("clip", sort=False):
            answers = self.simulation.outputs[clip]
            boxes = list(map(task.confident, answers)) if isinstance(task, BoxTask) else None
            parts.append(events_of(visitors(clip), frames, boxes))
        return Events.joined(parts)

    def with_labels(self, source: Source) -> ScoredSimulation:
        """Scored against the source's labels, if it has those that the task needs."""
        if (task := self.task) is None:
            return self
        run, answers = self, self.simulation.outputs
        if source.kind == "clip" and "tracks" in source.label_kinds:
            clips, judge = (
                {c.name: c for c in source.clips},
                task.calibrated(answers, self.consumer.confident_score),
            )
            events = self._events(lambda clip: labelled_visitors(clips[clip]), judge)
            run = replace(run, events=events, entries_labelled=True)
        if not task.can_score(source):
            return run
        live = (
            task.score(source, _live_answers(self.simulation, task)).metrics if source.kind == "clip" else {}
        )
        floor = self._floor(lambda held: task.score(source, held).metrics)
        return replace(
            run, labelled=True, scores=task.score(source, answers), live_metrics=live, floor_metrics=floor
        )

    def with_agreement(self, full: ScoredSimulation) -> ScoredSimulation:
        """Where there are no labels, score by agreement with full readout."""
        if self.task is None:
            return self
        reference = full.simulation.outputs
        task = self.task.calibrated(reference or self.simulation.outputs, self.consumer.confident_score)
        run, is_video = replace(self, task=task), self.source.kind == "clip"
        if self.labelled or not (reference and self.simulation.outputs):
            return run

        def scored(answers: Answers[Any]) -> Metrics:
            return {AGREEMENT.name: task.agreement(answers, reference)}

        if is_video and isinstance(task, BoxTask) and not self.entries_labelled:
            periods_s = self.simulation.frames.groupby("clip")["duration_s"].first()
            seen = {
                c: seen_visitors(list(map(task.confident, a)), 1 / periods_s[c]) for c, a in reference.items()
            }
            run = replace(run, events=self._events(seen.__getitem__, task))
        answers = (answer for clip in reference.values() for answer in clip)
        return replace(
            run,
            scores=Scores(scored(self.simulation.outputs)),
            live_metrics=scored(_live_answers(self.simulation, task)) if is_video else {},
            floor_metrics=self._floor(scored),
            finds_nothing=not any(task.agreement_counts(answer, answer)[1] for answer in answers),
        )

    def events_seen_by(self, full: ScoredSimulation, source: Source, footage: Source) -> Events | None:
        """With the entries that a full readout of another size or rate saw. Each has its own source."""
        if self.entries_labelled or source.kind == "stills" or not isinstance(task := full.task, BoxTask):
            return self.events
        seen = {}
        for own, clip in zip(source.clips, footage.clips, strict=True):
            answers = list(map(task.confident, full.simulation.outputs[clip.name]))
            seen[own.name] = seen_visitors(answers, float(clip.frame_rate_hz)).seen_by(own, clip)
        return self._events(seen.__getitem__, task)


def measure(
    setup: Setup,
    replay: bool = False,
    advance: Callable[[int], None] | None = None,
    stand_in: Consumer | None = None,
) -> ScoredSimulation:
    """`stand_in` answers in place of the consumer."""
    return score(setup, simulate(replace(setup, consumer=stand_in or setup.consumer), replay, advance))


def score(setup: Setup, simulation: Simulation) -> ScoredSimulation:
    scenario, source, consumer, first = setup.scenario, setup.source, setup.consumer, setup.source.clips[0]
    choice = scenario.consumer
    shape_and_rate = first.height, first.width, float(first.frame_rate_hz)
    run = ScoredSimulation(
        simulation,
        SourceFacts(
            source.name,
            source.kind,
            len(source.clips),
            *shape_and_rate,
            source.has_more_pixels or source.has_more_frames,
            list(source.label_notes),
        ),
        PolicyFacts(scenario.policy.name, scenario.policy.budget, isinstance(setup.policy, Oracle)),
        ConsumerFacts(
            choice.name,
            choice.fill,
            schedule=choice.schedule or "every-frame",
            between=choice.between or "hold",
        ),
        settled={key: value_at(scenario, key) for key in SETTLED},
    )
    if consumer is None:
        return run
    if (task := task_of(consumer.task, source)) is UNSCORED:
        return replace(run, consumer=replace(run.consumer, description=consumer.description))
    if scenario.policy.name == "full":
        check_answered_classes(consumer, source, simulation.outputs)
    shapes = {tuple(consumer.input_shape(clip.height, clip.width)) for clip in source.clips}
    shape = [int(side) for side in shapes.pop()] if len(shapes) == 1 else None
    facts = replace(
        run.consumer,
        task=task.name,
        description=consumer.description,
        input_shape=shape,
        confident_score=consumer.confident_score,
    )
    names = {str(class_id): name for class_id, name in consumer.class_names.items()}
    return replace(run, consumer=facts, task=task, class_names=names).with_labels(source)


def _live_answers(simulation: Simulation, task: Task[Any]) -> Answers[Any]:
    live: dict[str, list[Any]] = {clip: [] for clip in simulation.outputs}
    for clip, frame in zip(simulation.frames["clip"], simulation.frames["live_output_frame"], strict=True):
        live[clip].append(task.no_answer() if frame == NO_FRAME else simulation.outputs[clip][frame])
    return live
