"""Simulating scenarios, with no work done twice."""

import traceback
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from sensor_sim.assets import MODELS
from sensor_sim.consumers.contract import Consumer
from sensor_sim.consumers.registry import CONSUMERS, consumer_class
from sensor_sim.digest import digest_files
from sensor_sim.errors import InputError
from sensor_sim.execution.cache import Cache, key_of
from sensor_sim.execution.cached_consumer import (
    CachedConsumer,
    CachedStatefulConsumer,
    SilentConsumer,
    StateLost,
)
from sensor_sim.execution.keys import (
    code_digest,
    identify,
    libraries,
    named_files,
    network_surroundings,
    stamps,
)
from sensor_sim.plugins import LIVE
from sensor_sim.policies.registry import POLICIES, build_policy
from sensor_sim.scenario.load import structure
from sensor_sim.scenario.replacing import replaced
from sensor_sim.scenario.schema import ConsumerChoice, PolicySettings, Scenario
from sensor_sim.scenes.contract import Source
from sensor_sim.scenes.video_scan import scans_kept
from sensor_sim.simulation.scored import ScoredSimulation, measure
from sensor_sim.simulation.setup import Setup, build_consumer, consumer_name, open_scene, prepare
from sensor_sim.tasks.registry import task_of

_SCHEDULE_KEYS = ("schedule", "between", "run_rate")


@dataclass(frozen=True)
class Failure:
    """Why one scenario of a study has no result."""

    message: str
    bad_input: bool = False

    @staticmethod
    def of(error: BaseException) -> "Failure":
        if isinstance(error, InputError):
            return Failure(str(error), bad_input=True)
        places = traceback.extract_tb(error.__traceback__)[-1:]
        where = "".join(f" ({Path(place.filename).name}, line {place.lineno})" for place in places)
        return Failure(f"{type(error).__name__}: {error}{where}")


class Job(NamedTuple):
    scenario: Scenario
    network: bool = True
    """If not, the consumer's work is counted but never done, and there are no scores."""


def _consumer_settings(choice: ConsumerChoice, source: Source) -> str:
    """All that a consumer is built from."""
    classes = [(int(class_id), name) for class_id, name in source.class_names.items()]
    return key_of(
        choice.model_dump(exclude={"fill", *_SCHEDULE_KEYS}),
        classes,
        source.class_set,
        sorted(source.label_kinds),
    )


def _counted(setup: Setup, advance: Callable[[int], None] | None) -> ScoredSimulation:
    silent: Any = SilentConsumer(setup.consumer)
    run = measure(
        replace(setup, source=replace(setup.source, label_kinds=frozenset())), False, advance, silent
    )
    # The work of a user's tracker may depend on what it has found.
    unsure = silent.keeps_state and setup.scenario.consumer.name not in CONSUMERS
    simulation = replace(
        run.simulation, outputs={}, followed_answers=run.simulation.followed_answers or unsure
    )
    return replace(
        run, simulation=simulation, labelled=task_of(silent.task, setup.source).can_score(setup.source)
    )


def _check_classes(consumer: Consumer, source: Source) -> None:
    """A live consumer was built without the source's classes."""
    for class_id, name in (
        source.class_names.items() if task_of(consumer.task, source).can_score(source) else ()
    ):
        if (theirs := consumer.class_names.get(class_id, name)).casefold() != name.casefold():
            raise InputError(
                f"consumer: class {class_id} is '{theirs}' to it, but '{name}' in {source.name}. "
                "Pass its class instead, or build it with ConsumerSettings(class_names=...)."
            )


class CachedSimulator:
    """Serves one study in one thread, during which its files should stay as they are."""

    def __init__(self, cache: Cache) -> None:
        self.cache = cache
        self._known: dict[str, Any] = {}
        self._loaded: dict[str, Consumer] = {}

    def _once(self, compute: Callable[[], Any], *name: Any) -> Any:
        if (key := key_of(*name)) not in self._known:
            self._known[key] = compute()
        return self._known[key]

    def code(self, folder: str = "") -> str:
        return self._once(lambda: code_digest(self.cache, folder), "code", folder)

    def source(self, scenario: Scenario) -> Source:
        sensor = scenario.sensor
        settings = scenario.source.model_dump(mode="json"), sensor.height, sensor.width, sensor.frame_rate
        with scans_kept(self._remember_scan):
            return self._once(lambda: open_scene(scenario), "source", settings)

    def _remember_scan(self, video: object, compute: Callable[[], Any]) -> Any:
        key = key_of("scan", video, self.code(), libraries()) if self.cache.enabled else None
        return self.cache.remember(key, compute)

    def is_labelled(self, scenario: Scenario) -> bool:
        """Whether it can be scored without full readout's answers."""
        name = consumer_name(scenario, source := self.source(scenario))
        return name == "none" or task_of(getattr(consumer_class(name), "task", None), source).can_score(
            source
        )

    def key(self, scenario: Scenario, network: bool = True) -> str | None:
        """Of the scenario's simulation in the cache; None if it may not be cached."""
        if not self.cache.enabled:
            return None
        source = self.source(scenario)
        choice = scenario.consumer.model_copy(update={"name": consumer_name(scenario, source)})
        consumer = "none" if choice.name == "none" else self._consumer_identity(choice, source)
        return self._key(Job(scenario, network), self.policy_identity(scenario.policy)[0], consumer)

    def _key(self, job: Job, policy: str | None, consumer: str | None) -> str | None:
        source, names = self.source(job.scenario), (job.scenario.policy.name, job.scenario.consumer.name)
        if policy is None or consumer is None or any(str(name).startswith(LIVE) for name in names):
            return None
        settings = structure(replaced(job.scenario, {"consumer.name": consumer_name(job.scenario, source)}))
        footage = self._footage(source)[1]
        return key_of(settings, job.network, footage, policy, consumer, self.code(), libraries())

    def attempt(self, job: Job) -> ScoredSimulation | Failure:
        try:
            return self.simulate(job)
        except (Exception, SystemExit) as error:
            return Failure.of(error)

    def simulate(
        self, job: Job, replay: bool = False, advance: Callable[[int], None] | None = None
    ) -> ScoredSimulation:
        """`replay` keeps pictures for a report."""
        source, suffix = self.source(job.scenario), " with replay" * replay
        if (key := self.key(*job)) and (scored := self.cache.get(key + suffix)):
            if advance:
                advance(len(scored.simulation.frames))
            return scored
        setup, consumer = prepare(job.scenario, source, self._consumer), None
        if self.cache.enabled:
            # Asked again of the very objects that run, in case a file has been edited since the study began.
            consumer = identify(setup.consumer) if setup.consumer else "none"
            key = self._key(job, identify(setup.policy), consumer)
        if setup.consumer and not job.network:
            scored = _counted(setup, advance)
        else:
            try:
                scored = measure(setup, replay, advance, self._stand_in(setup, consumer, look_up=True))
            except StateLost:
                scored = measure(setup, replay, advance, self._stand_in(setup, consumer, look_up=False))
        if key and stamps(source.files) == self._footage(source)[0]:
            scored = replace(scored, key=key)
            self.cache.put(key + suffix, scored)
        return scored

    def _footage(self, source: Source) -> tuple[Any, str]:
        """The files' stamps and their digest."""
        names = list(map(str, source.files))
        return self._once(lambda: (stamps(source.files), key_of(names, digest_files(source.files))), names)

    def _consumer(self, choice: ConsumerChoice, source: Source) -> Consumer:
        if (settings := _consumer_settings(choice, source)) not in self._loaded:
            self._loaded = {settings: build_consumer(choice, source)}
            if str(choice.name).startswith(LIVE):
                _check_classes(self._loaded[settings], source)
        return self._loaded[settings]

    def _stand_in(self, setup: Setup, identity: str | None, look_up: bool) -> Any:
        choice, consumer = setup.scenario.consumer, setup.consumer
        if consumer is None or identity is None or str(choice.name).startswith(LIVE):
            return None
        settings = _consumer_settings(choice, setup.source), self.code("consumers"), self.code("tasks")
        kind = CachedStatefulConsumer if consumer.keeps_state else CachedConsumer
        return kind(consumer, key_of(identity, settings, libraries()), self.cache, look_up)

    def policy_identity(self, settings: PolicySettings) -> tuple[str | None, dict[str, Any]]:
        """With the keys of the schedule as the policy asks for them. Raises if it cannot be built."""

        def ask() -> tuple[str | None, dict[str, Any]]:
            policy = build_policy(settings)
            return identify(policy), {key: getattr(policy, key) for key in _SCHEDULE_KEYS}

        def recall() -> Any:
            return self._recalled(ask, [*settings.options.values()], settings.name, settings.options)

        return self._once(recall if settings.name in POLICIES else ask, settings.name, settings.options)

    def _consumer_identity(self, choice: ConsumerChoice, source: Source) -> str | None:
        settings = _consumer_settings(choice, source)

        def ask() -> str | None:
            return identify(self._consumer(choice, source))

        def recall() -> Any:
            named = [choice.model, choice.weights, *choice.options.values()]
            return self._recalled(ask, named, settings, network_surroundings())

        # An ONNX graph depends on files beside it, which no setting names.
        recallable = choice.name in CONSUMERS and not str(choice.name).startswith("onnx")
        return self._once(recall if recallable else ask, settings)

    def _recalled(self, ask: Callable[[], Any], named: list[Any], *settings: Any) -> Any:
        """Asking a built-in network for its fingerprint imports torch, which outlasts a cached study.

        So its answer is cached too, under everything that it can be computed from.
        """
        weights = digest_files([*named_files(named), *sorted(MODELS.glob("*.safetensors"))])
        return self.cache.remember(key_of("fingerprint", settings, weights, self.code(), libraries()), ask)
