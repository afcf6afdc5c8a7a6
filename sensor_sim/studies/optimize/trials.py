"""Trying designs: first on their counts, then with the network."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import pandas as pd

from sensor_sim.errors import InputError
from sensor_sim.execution.jobs import Failure, Networks
from sensor_sim.execution.pool import Pool
from sensor_sim.results.result import Result
from sensor_sim.results.verdicts import eligible
from sensor_sim.simulation.scored import ScoredSimulation
from sensor_sim.studies.axes import Place, cells_at
from sensor_sim.studies.optimize.goal import Goal, Requirement, number
from sensor_sim.studies.optimize.space import Space
from sensor_sim.studies.points import Point, point_row
from sensor_sim.studies.tables import Row, interval_columns
from sensor_sim.studies.yardstick import Yardstick

_COUNTED = re.compile(
    r"""
    \w*_power(_low|_high)?_w | \w*_saving(_low|_high)? | (sensed|delivered)_fraction
    | (link|latency|response|battery|consumer|host|adc)_\w+
    | frames | dropped_frames | late_plans | keyframes | delivered_samples | duration_s | stall_s
    | saturated_share
    """,
    re.VERBOSE,
)
"""The columns that are known without a consumer's answers."""
_UNSCORED = dict.fromkeys(["metric", "higher_is_better", "score", "score_low", "score_high", "floor_share"])
_DECIDE_WHO_FOLLOWS = ("policy.name", "consumer.name", "consumer.schedule", "consumer.between")


@dataclass(eq=False)
class Trial:
    """One design at one set of prices."""

    place: Place
    prices: dict[str, float]
    row: Row
    result: Result | None = field(default=None, repr=False)
    """Enough to reprice it. None if it failed, or was ruled out on its counts."""
    eligible: bool = False
    """Whether the rules of what may be recommended allow it."""
    eligible_unscored: bool = False
    """Whether they would, if scores did not matter."""

    @property
    def failed(self) -> bool:
        return "error" in self.row


class Rank(NamedTuple):
    """Trials are ordered by these in turn, and less is better."""

    miss: float
    """How far it is from fitting; 0 if it fits."""
    cost: float
    """The goal's column, negated if it is to be large."""
    tie_break: float
    """The power if the goal is a score, and otherwise the score."""


def _counts_only(run: ScoredSimulation) -> ScoredSimulation:
    slim = replace(run.simulation, plans={}, spans={}, outputs={}, patch_counts={})
    return replace(run, simulation=slim)


class Trials:
    """The designs that have been tried. `others` are settings laid over each, such as other frames."""

    def __init__(self, space: Space, goal: Goal, pool: Pool, others: Mapping[str, Any] | None = None) -> None:
        self.space, self.goal, self.pool = space, goal, pool
        self.by_place: dict[Place, list[Trial]] = {}
        self._others = dict(others or {})
        self._yardstick = Yardstick(space.base, pool)
        self._need_answers: set[tuple[Any, ...]] = set()
        """The kinds of design whose costs have turned out to depend on the consumer's answers."""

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
        """The requirements that it misses. Of one that was ruled out, only those that its counts show."""
        if trial.failed:
            return []
        known = (one for one in self.goal.requirements if trial.result or not self.is_score(one.column))
        return [one for one in known if one.miss(trial.row)]

    def fits(self, trial: Trial) -> bool:
        return self.rank(trial).miss == 0

    def rank(self, trial: Trial) -> Rank:
        row, cost = trial.row, self.goal.cost(trial.row)
        if trial.failed:
            return Rank(math.inf, cost, 0)
        miss = sum(one.miss(row) for one in self.missed(trial)) + (0 if trial.eligible else 1)
        if miss == 0 and (trial.result is None or cost == math.inf):
            miss = 1
        if self.is_score(self.goal.column):
            return Rank(miss, cost, row["system_power_w"])
        score = number(row, "score") or 0
        return Rank(miss, cost, -score if row.get("higher_is_better") else score)

    def best_rank(self, place: Place) -> Rank:
        """Of a design at its best prices."""
        return min(map(self.rank, self.by_place[place]))

    def run(self, places: Sequence[Place], screen: bool = True) -> None:
        """With `screen`, a design whose counts miss a requirement does not run the network."""
        if screen and any(not self.is_score(one.column) for one in self.goal.requirements):
            ruled_out = self._ruled_out(places)
            self.by_place |= ruled_out
            places = [place for place in places if place not in ruled_out]
        for place, outcome in self._outcomes(places, "own").items():
            if isinstance(outcome, Failure):
                row = cells_at(self.space.axes, place) | {"error": outcome.message}
                self.by_place[place] = [Trial(place, one, row | one) for one in self.space.pricings()]
            else:
                self.by_place[place] = self._scored(place, outcome)
        self._judge(self.all)

    def _scored(self, place: Place, outcome: Result) -> list[Trial]:
        result, cache = self._yardstick.scored(outcome), self.pool.cache
        ours, full = Point.of([[result]], cache), Point.of([[result.full]], cache)
        metric = result.totals.headline_metric
        scores = ours.score_columns(metric, full)
        scores |= interval_columns("retained", ours.retained(metric, full)) if metric else {"retained": None}
        slim = replace(
            result, measurement=_counts_only(result.measurement), reference=_counts_only(result.reference)
        )
        trials = [replace(one, result=slim) for one in self._priced(place, slim, scores)]
        self.goal.check(
            [name for name, cell in trials[0].row.items() if isinstance(cell, int | float | None)]
        )
        return trials

    def _ruled_out(self, places: Sequence[Place]) -> dict[Place, list[Trial]]:
        """The designs whose counts miss a requirement at any prices."""
        ruled_out = {}
        countable = [place for place in places if self._kind(place) not in self._need_answers]
        for place, outcome in self._outcomes(countable, "none").items():
            if isinstance(outcome, Failure) or outcome.task is None:
                continue
            # Answers may steer the readout. With a usage profile, they also say when someone is in view.
            if outcome.measurement.simulation.followed_answers or outcome.quiet:
                self._need_answers.add(self._kind(place))
                continue
            trials = self._priced(place, outcome, _UNSCORED)
            self.goal.check([*trials[0].row, *filter(self.is_score, self.goal.columns)])
            self._judge(trials)
            if all(self.missed(trial) or not trial.eligible for trial in trials):
                ruled_out[place] = trials
        return ruled_out

    def _kind(self, place: Place) -> tuple[Any, ...]:
        cells = cells_at(self.space.axes, place)
        return tuple(cells.get(key) for key in _DECIDE_WHO_FOLLOWS)

    def _outcomes(self, places: Sequence[Place], networks: Networks) -> dict[Place, Result | Failure]:
        scenarios = {}
        outcomes: dict[Place, Result | Failure] = {}
        for place in places:
            try:
                scenarios[place] = self.space.scenario(place, self._others)
            except InputError as error:
                outcomes[place] = Failure.of(error)
        outcomes |= zip(scenarios, self.pool.all(list(scenarios.values()), networks), strict=True)
        return {place: outcomes[place] for place in places}

    def _priced(self, place: Place, result: Result, scores: Row) -> list[Trial]:
        cells = cells_at(self.space.axes, place)
        return [
            Trial(place, prices, cells | prices | point_row(result.repriced(prices), scores))
            for prices in self.space.pricings()
        ]

    def _judge(self, trials: Sequence[Trial]) -> None:
        cells = [(trial.row.get("error"), trial.row.get("objections")) for trial in trials]
        table = pd.DataFrame(cells, columns=["error", "objections"])
        verdicts = zip(eligible(table, self.rests_on_scores), eligible(table, scored=False), strict=True)
        for trial, verdict in zip(trials, verdicts, strict=True):
            trial.eligible, trial.eligible_unscored = verdict
