"""Digests of the footage, policy, consumer and code of a simulation, and the cache keys made of them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sensor_sim.assets import MODELS
from sensor_sim.consumers.contract import Consumer
from sensor_sim.consumers.registry import CONSUMERS
from sensor_sim.digest import digest_files
from sensor_sim.execution.cache import Cache, key_of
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
from sensor_sim.simulation.setup import consumer_name

NO_CONSUMER = "none"
"""Stands in for the digest of a consumer where there is none."""


@dataclass(frozen=True)
class PolicyIdentity:
    """A policy's digest, and the schedule that it asks for."""

    digest: str | None
    """None if its results may not be cached."""
    schedule: str | int
    between: str
    run_rate: float | None


def is_live(choice: ConsumerChoice | PolicySettings) -> bool:
    """Whether it was handed over in Python, as an object or a class."""
    return str(choice.name).startswith(LIVE)


def _classes(source: Source) -> list[Any]:
    names = [[int(class_id), name] for class_id, name in source.class_names.items()]
    return [names, source.class_set, sorted(source.label_kinds)]


def consumer_settings(choice: ConsumerChoice, source: Source) -> str:
    """A digest of all that a consumer is built from."""
    return key_of(choice.model_dump(exclude={"fill", "schedule", "between", "run_rate"}), _classes(source))


class Identities:
    """Works out each digest once a study."""

    def __init__(self, cache: Cache, build_consumer: Callable[[ConsumerChoice, Source], Consumer]) -> None:
        self._cache, self._build_consumer = cache, build_consumer
        self._code: dict[str, str] = {}
        self._footage: dict[tuple[Any, ...], tuple[Any, str]] = {}
        self._policies: dict[str, PolicyIdentity] = {}
        self._consumers: dict[str, str | None] = {}

    def simulation_key(
        self, scenario: Scenario, network: bool, source: Source, policy: str | None, consumer: str | None
    ) -> str | None:
        """`policy` and `consumer` are their digests. None if the simulation may not be cached."""
        if policy is None or consumer is None or is_live(scenario.policy) or is_live(scenario.consumer):
            return None
        settings = structure(replaced(scenario, {"consumer.name": consumer_name(scenario, source)}))
        _, files = self._stamps_and_digest(source)
        return key_of(settings, network, files, _classes(source), policy, consumer, self.code(), libraries())

    def answers_key(self, choice: ConsumerChoice, source: Source, consumer: str) -> str:
        """A digest of all that a consumer's answers depend on, besides the frames."""
        code = [self.code(part) for part in ("consumers", "tasks", "weights")]
        return key_of(consumer, consumer_settings(choice, source), code, libraries())

    def code(self, folder: str = "") -> str:
        if folder not in self._code:
            self._code[folder] = code_digest(self._cache, folder)
        return self._code[folder]

    def footage_is_unchanged(self, source: Source) -> bool:
        """Whether no file has been written to since its digest was taken."""
        stamped, _ = self._stamps_and_digest(source)
        return stamps(source.files) == stamped

    def _stamps_and_digest(self, source: Source) -> tuple[Any, str]:
        if (files := tuple(source.files)) not in self._footage:
            self._footage[files] = stamps(files), key_of(list(map(str, files)), digest_files(source.files))
        return self._footage[files]

    def policy(self, settings: PolicySettings) -> PolicyIdentity:
        """Raises if the policy cannot be built."""

        def ask() -> PolicyIdentity:
            policy = build_policy(settings)
            return PolicyIdentity(identify(policy), policy.schedule, policy.between, policy.run_rate)

        if (name := key_of(settings.name, settings.options)) not in self._policies:
            built_in = settings.name in POLICIES
            self._policies[name] = (
                self._recall(ask, [*settings.options.values()], name) if built_in else ask()
            )
        return self._policies[name]

    def consumer(self, choice: ConsumerChoice, source: Source) -> str | None:
        """None if its answers may not be cached."""
        if choice.name == "none":
            return NO_CONSUMER

        def ask() -> str | None:
            return identify(self._build_consumer(choice, source))

        if (name := consumer_settings(choice, source)) not in self._consumers:
            # An ONNX graph depends on files beside it, which no setting names.
            if choice.name in CONSUMERS and not str(choice.name).startswith("onnx"):
                paths = [choice.model, choice.weights, *choice.options.values()]
                self._consumers[name] = self._recall(ask, paths, [name, network_surroundings()])
            else:
                self._consumers[name] = ask()
        return self._consumers[name]

    def _recall(self, ask: Callable[[], Any], possible_paths: list[Any], settings: Any) -> Any:
        """Asking a built-in network for its fingerprint imports torch, which outlasts a cached study.

        So its answer is cached too, under everything that it can be computed from.
        """
        weights = digest_files([*named_files(possible_paths), *sorted(MODELS.glob("*.safetensors"))])
        return self._cache.remember(key_of("fingerprint", settings, weights, self.code(), libraries()), ask)
