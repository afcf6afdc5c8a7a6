"""Making one simulation, or fetching it from the cache."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from sensor_sim.consumers.contract import Consumer
from sensor_sim.consumers.registry import CONSUMERS, consumer_class
from sensor_sim.errors import InputError
from sensor_sim.execution.cache import Cache, key_of
from sensor_sim.execution.cached_consumer import (
    CachedConsumer,
    CachedStatefulConsumer,
    SilentConsumer,
    StateLost,
)
from sensor_sim.execution.identities import (
    NO_CONSUMER,
    Identities,
    PolicyIdentity,
    consumer_settings,
    is_live,
)
from sensor_sim.execution.jobs import Failure, Job, Networks, jobs_of
from sensor_sim.execution.keys import identify, libraries
from sensor_sim.scenario.schema import ConsumerChoice, PolicySettings, Scenario
from sensor_sim.scenes.contract import Source
from sensor_sim.scenes.video_scan import scans_kept
from sensor_sim.simulation.scored import ScoredSimulation, measure
from sensor_sim.simulation.setup import Setup, build_consumer, consumer_name, open_scene, policy_for, prepare
from sensor_sim.tasks.registry import task_of

Advance = Callable[[int], None] | None
"""Called with the number of frames that have just been done."""


class CachedSimulator:
    """Serves one study in one thread. It keeps the footage open, and the last network loaded."""

    def __init__(self, cache: Cache) -> None:
        self.cache = cache
        self._identities = Identities(cache, self._consumer)
        self._sources: dict[str, Source] = {}
        self._last_consumer: dict[str, Consumer] = {}

    def source(self, scenario: Scenario) -> Source:
        sensor = scenario.sensor
        name = key_of(scenario.source.model_dump(mode="json"), sensor.height, sensor.width, sensor.frame_rate)
        if name not in self._sources:
            with scans_kept(self._remember_scan):
                self._sources[name] = open_scene(scenario)
        return self._sources[name]

    def policy_identity(self, settings: PolicySettings) -> PolicyIdentity:
        """Raises if the policy cannot be built."""
        return self._identities.policy(settings)

    def jobs(self, scenario: Scenario, networks: Networks) -> dict[str, Job]:
        """The simulations that the scenario's result is made of."""
        policy = self.policy_identity(scenario.policy)  # first, as opening footage may take long
        return jobs_of(scenario, self.source(scenario), policy, networks)

    def is_labelled(self, scenario: Scenario) -> bool:
        """Whether it can be scored without full readout's answers."""
        source = self.source(scenario)
        if (name := consumer_name(scenario, source)) == "none":
            return True
        return task_of(getattr(consumer_class(name), "task", None), source).can_score(source)

    def key(self, scenario: Scenario, network: bool = True) -> str | None:
        """The simulation's key in the cache, or None if it may not be cached."""
        if not self.cache.enabled:
            return None
        source = self.source(scenario)
        choice = scenario.consumer.model_copy(update={"name": consumer_name(scenario, source)})
        consumer = self._identities.consumer(choice, source)
        policy = self.policy_identity(policy_for(scenario, source)).digest
        return self._identities.simulation_key(scenario, network, source, policy, consumer)

    def attempt(self, job: Job) -> ScoredSimulation | Failure:
        try:
            return self.simulate(job)
        except (Exception, SystemExit) as error:
            return Failure.of(error)

    def simulate(self, job: Job, replay: bool = False, advance: Advance = None) -> ScoredSimulation:
        """`replay` keeps pictures for a report."""
        source, suffix = self.source(job.scenario), " with replay" if replay else ""
        key = self.key(job.scenario, job.network)
        if key and (scored := self.cache.get(key + suffix)):
            if advance:
                advance(len(scored.simulation.frames))
            return scored

        setup, consumer_digest = prepare(job.scenario, source, self._consumer), None
        if self.cache.enabled:
            # Asked again of the very objects that run, in case a file has been edited since the study began.
            consumer_digest = identify(setup.consumer) if setup.consumer else NO_CONSUMER
            digests = identify(setup.policy), consumer_digest
            key = self._identities.simulation_key(job.scenario, job.network, source, *digests)
        if setup.consumer and not job.network:
            scored = _without_network(setup, advance)
        else:
            scored = self._with_cached_answers(setup, consumer_digest, replay, advance)
        if key and self._identities.footage_is_unchanged(source):
            scored = replace(scored, key=key)
            self.cache.put(key + suffix, scored)
        return scored

    def _with_cached_answers(
        self, setup: Setup, consumer_digest: str | None, replay: bool, advance: Advance
    ) -> ScoredSimulation:
        choice, consumer = setup.scenario.consumer, setup.consumer
        if consumer is None or consumer_digest is None or is_live(choice):
            return measure(setup, replay, advance)
        key = self._identities.answers_key(choice, setup.source, consumer_digest)
        stand_in: Any = CachedStatefulConsumer if consumer.keeps_state else CachedConsumer
        try:
            return measure(setup, replay, advance, stand_in(consumer, key, self.cache))
        except StateLost:
            return measure(setup, replay, advance, stand_in(consumer, key, self.cache, look_up=False))

    def _consumer(self, choice: ConsumerChoice, source: Source) -> Consumer:
        if (name := consumer_settings(choice, source)) not in self._last_consumer:
            consumer = build_consumer(choice, source)
            if is_live(choice):
                _check_classes(consumer, source)
            self._last_consumer = {name: consumer}
        return self._last_consumer[name]

    def _remember_scan(self, video: object, compute: Callable[[], Any]) -> Any:
        key = key_of("scan", video, self._identities.code(), libraries()) if self.cache.enabled else None
        return self.cache.remember(key, compute)


def _without_network(setup: Setup, advance: Advance) -> ScoredSimulation:
    """Counts the consumer's work without doing it."""
    silent: Any = SilentConsumer(setup.consumer)
    unlabelled = replace(setup.source, label_kinds=frozenset())  # so that nothing is scored
    run = measure(replace(setup, source=unlabelled), advance=advance, stand_in=silent)
    # The work of a user's tracker may depend on what it has found.
    users_tracker = silent.keeps_state and setup.scenario.consumer.name not in CONSUMERS
    followed_answers = run.simulation.followed_answers or users_tracker
    return replace(
        run,
        simulation=replace(run.simulation, outputs={}, followed_answers=followed_answers),
        labelled=task_of(silent.task, setup.source).can_score(setup.source),
    )


def _check_classes(consumer: Consumer, source: Source) -> None:
    """An object that was handed over in Python was built without the source's classes."""
    if not task_of(consumer.task, source).can_score(source):
        return
    for class_id, name in source.class_names.items():
        if (theirs := consumer.class_names.get(class_id, name)).casefold() != name.casefold():
            raise InputError(
                f"consumer: class {class_id} is '{theirs}' to it, but '{name}' in {source.name}. "
                "Pass its class instead, or build it with ConsumerSettings(class_names=...)."
            )
