"""Opening what a scenario names."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, get_args

from sensor_sim.consumers.contract import Consumer, ConsumerSettings
from sensor_sim.consumers.registry import consumer_class, name_for
from sensor_sim.errors import InputError, suggest
from sensor_sim.plugins import construct
from sensor_sim.policies.contract import Policy
from sensor_sim.policies.registry import STILLS_POLICY, build_policy
from sensor_sim.scenario.replacing import replaced
from sensor_sim.scenario.schema import Between, ConsumerChoice, Fill, PolicySettings, Scenario, value_at
from sensor_sim.scenario.settings import flatten
from sensor_sim.scenario.source import SourceSettings
from sensor_sim.scenes.contract import Source
from sensor_sim.scenes.open import open_source
from sensor_sim.simulation.class_checks import check_known_classes
from sensor_sim.simulation.limits import check_limits
from sensor_sim.tasks.registry import task_of

_LEFT_TO_POLICY = {
    "consumer.fill": ("fill", get_args(Fill)),
    "consumer.schedule": ("schedule", ("every-frame", "adaptive")),
    "consumer.between": ("between", get_args(Between)),
    "policy.placement": ("placement", ("host", "sensor")),
}
SETTLED = ("policy.name", "consumer.name", "consumer.run_rate", *_LEFT_TO_POLICY)
"""The keys that a scenario may leave to the data and the policy."""


@dataclass(frozen=True)
class Setup:
    scenario: Scenario
    """With a value for each key in SETTLED."""
    source: Source
    policy: Policy
    consumer: Consumer | None


def open_scene(scenario: Scenario) -> Source:
    sensor = scenario.sensor
    size = (sensor.height, sensor.width) if sensor.height and sensor.width else None
    rate_hz = Fraction(sensor.frame_rate).limit_denominator(100_000) if sensor.frame_rate else None
    return open_source(scenario.source, size, rate_hz)


def policy_for(scenario: Scenario, source: Source) -> PolicySettings:
    """The scenario's policy, except that stills have nothing to pursue."""
    if source.kind == "stills" and scenario.policy.name == "pursuit":
        return scenario.policy.model_copy(update={"name": STILLS_POLICY})
    return scenario.policy


def consumer_name(scenario: Scenario, source: Source) -> str:
    name = scenario.consumer.name or ("vit" if "classes" in source.label_kinds else "detr")
    return name_for(name, scenario.consumer.model)


def build_consumer(choice: ConsumerChoice, source: Source) -> Consumer:
    chosen = consumer_class(str(choice.name))
    scored = task_of(getattr(chosen, "task", None), source).can_score(source)
    settings = ConsumerSettings(
        **choice.model_dump(include={"model", "weights", "input_size", "precision", "device"}),
        class_names=source.class_names if scored else {},
        class_set=source.class_set if scored else None,
    )
    consumer = construct("consumer.options", chosen, settings, options=choice.options)
    if not (hasattr(consumer, "class_names") and hasattr(consumer, "description")):
        raise InputError(f"{type(consumer).__name__}.__init__ must call super().__init__(settings).")
    return consumer


def _policys_own(scenario: Scenario, policy: Policy) -> dict[str, Any]:
    own = {"consumer.run_rate": scenario.consumer.run_rate or policy.run_rate}
    for key, (attribute, words) in _LEFT_TO_POLICY.items():
        own[key] = value = value_at(scenario, key) or getattr(policy, attribute)
        if value not in words and not (attribute == "schedule" and type(value) is int and value > 0):
            raise InputError(
                f"{type(policy).__name__}.{attribute}: unknown {value!r}. {suggest(str(value), words)}"
            )
    return own


def prepare(
    scenario: Scenario,
    source: Source | None = None,
    build: Callable[[ConsumerChoice, Source], Consumer] = build_consumer,
) -> Setup:
    """`source` and `build` let several runs share an open source and a loaded network."""
    policy = build_policy(scenario.policy)
    source = source or open_scene(scenario)
    if (settings := policy_for(scenario, source)) is not scenario.policy:
        scenario = replaced(scenario, {"policy": settings})
        policy = build_policy(scenario.policy)
    check_limits(source, scenario.sensor.patch)
    scenario = replaced(scenario, {"consumer.name": consumer_name(scenario, source)})
    scenario = replaced(scenario, _policys_own(scenario, policy))
    name, fill = scenario.consumer.name, scenario.consumer.fill
    consumer = None if name == "none" else build(scenario.consumer, source)
    if consumer and fill == "drop" and not consumer.drops_tokens:
        raise InputError(f"consumer.fill: {name} cannot drop tokens. Use hold, black, mean or fuse.")
    if consumer:
        check_known_classes(consumer, source)
    return Setup(scenario, source, policy, consumer)


def full_readout(scenario: Scenario) -> Scenario:
    """The yardstick: the same chip, footage and consumer, with every pixel read and no policy to pay for."""
    policy = {"name": "full", "budget": 1.0, "keyframes": "none", "placement": "host"}
    consumer = {"fill": "hold", "schedule": "every-frame", "between": "hold", "run_rate": None}
    return replaced(scenario, flatten({"policy": policy, "consumer": consumer}) | {"policy.options": {}})


def on_quiet_scene(scenario: Scenario, source: Source) -> Scenario:
    """The same design while nothing happens. `source` may have given it its size and rate."""
    usage, first = scenario.usage, source.clips[0]
    if usage.quiet_path is None:
        return replaced(scenario, {"source.freeze": usage.quiet_duration})
    sensor = {"height": first.height, "width": first.width, "frame_rate": float(first.frame_rate_hz)}
    quiet = SourceSettings(path=usage.quiet_path, kind="clip", fit=scenario.source.fit)
    same = flatten({"sensor": sensor}) | {"consumer.name": consumer_name(scenario, source)}
    return replaced(scenario, same | {"source": quiet})
