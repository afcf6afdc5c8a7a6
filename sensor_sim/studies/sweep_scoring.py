"""What the points of a sweep are scored against, so that their scores compare."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

from sensor_sim.execution.pool import Pool
from sensor_sim.results.result import Result
from sensor_sim.scenario.load import structure
from sensor_sim.scenario.replacing import replaced
from sensor_sim.scenario.schema import Scenario
from sensor_sim.simulation.scored import ScoredSimulation
from sensor_sim.simulation.setup import full_readout
from sensor_sim.studies.points import score_columns
from sensor_sim.studies.tables import Row
from sensor_sim.studies.yardstick import Yardstick
from sensor_sim.tasks.registry import TASKS

_NOT_IN_FULL_READOUT = (
    "policy",
    "consumer.fill",
    "consumer.schedule",
    "consumer.between",
    "consumer.run_rate",
)
_SIZE = {"sensor.height", "sensor.width"}


def _changed_keys(base: Scenario, scenarios: Iterable[Scenario]) -> set[str]:
    """These may be more than were varied: a preset can bring its own size and rate."""
    usual, changed = structure(base), set()
    for settings in map(structure, scenarios):
        changed |= {key for key in usual | settings if usual.get(key) != settings.get(key)}
    return changed


class Scorer:
    """Against its own full readout, a point with a 2-bit converter or no light would look perfect.

    So without labels, every point must agree with the base scenario's full readout. Sensors of several sizes
    or rates are all scored on the footage's own frames, with labels too.
    """

    def __init__(self, base: Scenario, scenarios: Iterable[Scenario], pool: Pool) -> None:
        self._base, self._pool, self._yardstick = base, pool, Yardstick(base, pool)
        keys = {key for key in _changed_keys(base, scenarios) if not key.startswith(_NOT_IN_FULL_READOUT)}
        self._full_readout_varies = bool(keys)
        self._size_varies = bool(keys & _SIZE)
        self._rate_varies = "sensor.frame_rate" in keys
        self._footage_varies = any(key.startswith("source") for key in keys)
        self._consumer_varies = any(key.startswith("consumer") for key in keys)
        self.on_footage = False
        """Whether points have been scored on the footage's own frames."""

    def scored(self, result: Result) -> tuple[Result, Row]:
        """The result whose figures are tabled, and its score columns."""
        source, cache = result.source, self._pool.cache
        if self._rate_varies and source.kind == "clip" and source.clips[0].source_rate_hz is None:
            self._footage_varies = True  # it plays at the sensor's rate, so a slow sensor gets a slow scene
        # Only the answers of our own tasks can be brought to the footage's size.
        if result.task and (self._rate_varies or (self._size_varies and result.task.name in TASKS)):
            self.on_footage = True
            # If only the design's boxes moved between slow frames, it would seem to beat full readout.
            alike = replaced(result.full.scenario, {"consumer.between": result.scenario.consumer.between})
            full = self._yardstick.scored(replace(result.full, scenario=alike))
            ours = self._yardstick.scored(result)
            return ours, score_columns(ours, full, cache)
        ours, full = result, result.full
        if result.totals.headline_metric == "agreement" and self._base_readout:
            ours = Result.of(ours.scenario, source, ours.measurement, self._base_readout)
            full = Result.of(full.scenario, source, full.measurement, self._base_readout)
        return result, score_columns(ours, full, cache)

    def comparable(self, metrics: list[str]) -> bool:
        """Whether the scores of all points measure the same thing."""
        if metrics != ["agreement"]:
            return len(metrics) == 1 and not self._footage_varies
        if self._footage_varies or self._consumer_varies:
            return False
        return self.on_footage or not self._full_readout_varies or self._base_readout is not None

    @cached_property
    def _base_readout(self) -> ScoredSimulation | None:
        """None where the points' own full readout is the same, or where it could not stand for theirs."""
        other_answers = self._size_varies or self._footage_varies or self._consumer_varies
        if other_answers or not self._full_readout_varies:
            return None
        (outcome,) = self._pool.all([full_readout(self._base)])
        return outcome.measurement if isinstance(outcome, Result) else None
