"""Trying designs: first on their counts, then with the network."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from sensor_sim.errors import InputError
from sensor_sim.execution.pool import Networks, Pool
from sensor_sim.execution.simulator import Failure
from sensor_sim.results.result import Result
from sensor_sim.results.verdicts import eligible
from sensor_sim.simulation.scored import ScoredSimulation
from sensor_sim.studies.optimize.goal import Goal, Requirement, number
from sensor_sim.studies.optimize.space import Place, Space
from sensor_sim.studies.points import Point
from sensor_sim.studies.sweep import point_row, score_columns
from sensor_sim.studies.tables import Row, interval_columns
from sensor_sim.studies.yardstick import Yardstick

_COUNTED = re.compile(
    r"\w*_(power(_low|_high)?_w|saving(_low|_high)?|fraction)|(link|latency|response|battery|consumer|host|adc)_\w+"
    r"|(dropped_)?frames|late_plans|keyframes|delivered_samples|(duration|stall)_s|saturated_share"
)
"""The columns that are known without a consumer's answers."""
_UNSCORED = dict.fromkeys(["metric", "higher_is_better", "score", "score_low", "score_high", "floor_share"])


@dataclass(eq=False)
class Trial:
    """One design at one set of prices."""

    place: Place
    prices: dict[str, float]
    row: Row
    result: Result | None = field(default=None, repr=False)
    """Enough to reprice it. None if it failed, or was ruled out on its counts."""
    allowed: bool = False
    """Whether the rules of what may be recommended allow it."""
    sound: bool = False
    """Whether they would, if scores did not matter."""


def _counts_only(run: ScoredSimulation) -> ScoredSimulation:
    slim = replace(run.simulation, plans={}, spans={}, outputs={}, patch_counts={})
    return replace(run, simulation=slim)


class Trials:
    """`others` are settings laid over every design, such as other frames."""

    def __init__(self, space: Space, goal: Goal, pool: Pool, others: Mapping[str, Any] | None = None) -> None:
        self.space, self.goal, self.pool = space, goal, pool
        self._others = dict(others or {})
        self._yardstick = Yardstick(space.base, pool)
        self._following: set[str] = set()
        self.by_place: dict[Place, list[Trial]] = {}

    @property
    def all(self) -> list[Trial]:
        return [trial for place in sorted(self.by_place) for trial in self.by_place[place]]

    def is_score(self, column: str) -> bool:
        """Whether it rests on the consumer's answers, as missed events do too."""
        return column not in self.space.keys and not _COUNTED.fullmatch(column)

    @property
    def rests_on_scores(self) -> bool:
        return any(map(self.is_score, self.goal.columns))

    def missed(self, trial: Trial) -> list[Requirement]:
        """Of a design that was ruled out on its counts, only what those show."""
        known = (one for one in self.goal.requirements if trial.result or not self.is_score(one.column))
        return [] if "error" in trial.row else [one for one in known if one.miss(trial.row)]

    def fits(self, trial: Trial) -> bool:
        return self.rank(trial)[0] == 0

    def rank(self, trial: Trial) -> tuple[float, float, float]:
        """Less is better: how far it is from fitting, then the goal, then the score or else the power."""
        row, cost = trial.row, self.goal.cost(trial.row)
        if "error" in row:
            return math.inf, cost, 0
        distance = sum(one.miss(row) for one in self.missed(trial)) + (not trial.allowed)
        distance = distance or float(trial.result is None or cost == math.inf)
        merit = (number(row, "score") or 0) * (1 if row.get("higher_is_better") else -1)
        return distance, cost, row["system_power_w"] if self.is_score(self.goal.column) else -merit

    def run(self, places: Sequence[Place], screen: bool = True) -> None:
        if screen and any(not self.is_score(one.column) for one in self.goal.requirements):
            ruled_out = self._screen(places)
            places = [place for place in places if place not in ruled_out]
        for place, outcome in self._outcomes(places, "own").items():
            if isinstance(outcome, Failure):
                row = self.space.shown(place) | {"error": outcome.message}
                self.by_place[place] = [Trial(place, one, row | one) for one in self.space.pricings()]
                continue
            result = self._yardstick.scored(outcome)
            scores = self._scores(result)
            slim = replace(
                result, measurement=_counts_only(result.measurement), reference=_counts_only(result.reference)
            )
            self.by_place[place] = [replace(one, result=slim) for one in self._priced(place, slim, scores)]
            row = self.by_place[place][0].row
            self.goal.check([name for name, cell in row.items() if isinstance(cell, int | float | None)])
        self._judge(self.all)

    def _screen(self, places: Sequence[Place]) -> set[Place]:
        """Those whose counts miss a requirement. Where answers steer the readout, counts prove nothing."""
        ruled_out = set()
        exact = [place for place in places if self._steering(place) not in self._following]
        for place, outcome in self._outcomes(exact, "none").items():
            if isinstance(outcome, Failure) or outcome.task is None:
                continue
            if outcome.measurement.simulation.followed_answers:
                self._following.add(self._steering(place))
                continue
            trials = self._priced(place, outcome, _UNSCORED)
            self.goal.check([*trials[0].row, *filter(self.is_score, self.goal.columns)])
            self._judge(trials)
            if all(self.missed(trial) or not trial.allowed for trial in trials):
                ruled_out.add(place)
                self.by_place[place] = trials
        return ruled_out

    def _steering(self, place: Place) -> str:
        keys = "policy.name", "consumer.name", "consumer.schedule", "consumer.between"
        return repr([value for key, value in self.space.shown(place).items() if key in keys])

    def _outcomes(self, places: Sequence[Place], networks: Networks) -> dict[Place, Result | Failure]:
        scenarios, outcomes = {}, dict[Place, Result | Failure]()
        for place in places:
            try:
                scenarios[place] = self.space.scenario(place, self._others)
            except InputError as error:
                outcomes[place] = Failure.of(error)
        outcomes |= zip(scenarios, self.pool.all(list(scenarios.values()), networks), strict=True)
        return {place: outcomes[place] for place in places}

    def _scores(self, result: Result) -> Row:
        cache, metric = self.pool.cache, result.totals.headline_metric
        ours, full = (Point.of([[run]], cache) for run in (result, result.full))
        retained = interval_columns("retained", ours.retained(metric, full)) if metric else {"retained": None}
        return score_columns(result, result.full, cache) | retained

    def _priced(self, place: Place, result: Result, scores: Row) -> list[Trial]:
        trials = []
        for prices in self.space.pricings():
            row = self.space.shown(place) | prices | point_row(result.repriced(prices), scores)
            trials.append(Trial(place, prices, row))
        return trials

    def _judge(self, trials: Sequence[Trial]) -> None:
        cells = [(trial.row.get("error"), trial.row.get("objections")) for trial in trials]
        table = pd.DataFrame(cells, columns=["error", "objections"])
        verdicts = eligible(table, self.rests_on_scores), eligible(table, scored=False)
        for trial, allowed, sound in zip(trials, *verdicts, strict=True):
            trial.allowed, trial.sound = allowed, sound
