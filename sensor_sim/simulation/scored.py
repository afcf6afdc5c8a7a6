"""A simulation with its scores: all that a change of prices leaves as it is."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from sensor_sim.consumers.contract import Consumer
from sensor_sim.energy.ledger import ITEMS
from sensor_sim.energy.usage import settled_frames, steady_frames
from sensor_sim.policies.contract import Oracle
from sensor_sim.scenario.schema import value_at
from sensor_sim.scenes.contract import Source
from sensor_sim.simulation.class_checks import check_answered_classes
from sensor_sim.simulation.facts import ConsumerFacts, Percentiles, PolicyFacts, SourceFacts
from sensor_sim.simulation.record import NO_FRAME
from sensor_sim.simulation.response import response_percentiles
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
        return response_percentiles(self.simulation.frames)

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
        """Without the start of each clip. None if that leaves nothing."""
        rows = steady_frames(self.simulation.frames["frame"].to_numpy(), self._working)
        return self._counts_per_s(rows) if len(rows) else None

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
        """For each frame, whether the schedule gave it to the consumer, be that `none`."""
        return self.simulation.frames["latency_s"].notna().to_numpy()

    def _counts_per_s(self, rows: np.ndarray) -> np.ndarray:
        durations_s = self.simulation.frames["duration_s"].to_numpy()
        return self.simulation.counts[rows].sum(axis=0) / durations_s[rows].sum()

    def _with_video_metrics(self, task: Task[Any], scored: Callable[[Answers[Any]], Metrics]) -> Self:
        """Add the live scores and, to full readout, the floor's."""
        if self.source.kind == "stills":
            return self
        held = {clip: answers[:1] * len(answers) for clip, answers in self.simulation.outputs.items()}
        return replace(
            self,
            live_metrics=scored(_live_answers(self.simulation, task)),
            floor_metrics=scored(held) if self.policy.name == "full" else {},
        )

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
            clips = {clip.name: clip for clip in source.clips}
            judge = task.calibrated(answers, self.consumer.confident_score)
            events = self._events(lambda clip: labelled_visitors(clips[clip]), judge)
            run = replace(run, events=events, entries_labelled=True)
        if not task.can_score(source):
            return run
        run = replace(run, labelled=True, scores=task.score(source, answers))
        return run._with_video_metrics(task, lambda answers: task.score(source, answers).metrics)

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
                clip: seen_visitors(list(map(task.confident, answers)), 1 / periods_s[clip])
                for clip, answers in reference.items()
            }
            run = replace(run, events=self._events(seen.__getitem__, task))
        answers = (answer for clip in reference.values() for answer in clip)
        finds_nothing = not any(task.agreement_counts(answer, answer)[1] for answer in answers)
        run = replace(run, scores=Scores(scored(self.simulation.outputs)), finds_nothing=finds_nothing)
        return run._with_video_metrics(task, scored)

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
    """Note what ran, and score it if the source has labels."""
    scenario, source, consumer, first = setup.scenario, setup.source, setup.consumer, setup.source.clips[0]
    choice = scenario.consumer
    run = ScoredSimulation(
        simulation,
        SourceFacts(
            name=source.name,
            kind=source.kind,
            clips=len(source.clips),
            height=first.height,
            width=first.width,
            frame_rate_hz=float(first.frame_rate_hz),
            beyond_footage=source.has_more_pixels or source.has_more_frames,
            label_notes=list(source.label_notes),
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
