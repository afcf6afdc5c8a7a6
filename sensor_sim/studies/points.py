"""Running designs on windows of footage, over seeds. Every comparison is made of these points."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean
from typing import Any, Literal

from sensor_sim.execution.cache import Cache
from sensor_sim.execution.jobs import Failure, Networks
from sensor_sim.execution.pool import Pool
from sensor_sim.results.paired import paired
from sensor_sim.results.result import Result
from sensor_sim.results.verdicts import floor_share, objections
from sensor_sim.scenario.replacing import replaced
from sensor_sim.scenario.schema import Scenario
from sensor_sim.studies.matching import Target, at_budget
from sensor_sim.studies.pooling import joined
from sensor_sim.studies.tables import Row, interval_columns, summary_row
from sensor_sim.tasks.intervals import Interval

Role = Literal[
    "full", "full-scheduled", "candidate", "variant", "rival", "smaller", "input-size", "floor", "oracle"
]
_CORRECTIONS = 2
_Window = tuple[int, int]
"""The number of a design, and of one of its windows."""


@dataclass(frozen=True)
class Design:
    """One camera, as a scenario for each window of footage."""

    label: str
    role: Role
    windows: Sequence[Scenario]
    target: Target | None = None
    """If given, each window's budget is chosen to meet it."""

    def at(self, budget: float) -> Design:
        return replace(self, windows=[at_budget(window, budget) for window in self.windows])


@dataclass(frozen=True, eq=False)
class Point:
    """What a design measured."""

    design: Design
    by_window: Sequence[Sequence[Result]]
    """[window][seed]; empty after a failure."""
    cache: Cache
    failure: Failure | None = None
    yardstick: Point | None = None
    """The full readout that it is measured against, if not its runs' own."""

    @staticmethod
    def of(by_window: Sequence[Sequence[Result]], cache: Cache, role: Role = "candidate") -> Point:
        return Point(Design(role, role, [runs[0].scenario for runs in by_window]), by_window, cache)

    @cached_property
    def runs(self) -> list[Result]:
        """One a seed, with the windows pooled."""
        by_seed = zip(*self.by_window, strict=True)
        return [
            joined(windows, self.yardstick.runs[seed] if self.yardstick else None)
            for seed, windows in enumerate(by_seed)
        ]

    def window(self, place: int) -> Point:
        """The same design on one of its windows alone."""
        yardstick = self.yardstick and self.yardstick.window(place)
        return replace(self, by_window=[self.by_window[place]], yardstick=yardstick)

    @cached_property
    def full(self) -> Point:
        """Full readout of the same hardware."""
        return Point.of([[run.full for run in runs] for runs in self.by_window], self.cache, "full")

    def score(self, metric: str | None, minus: Point | None = None, clip: str | None = None) -> Interval:
        """Its score or, with `minus`, the paired difference from that point's."""
        if metric is None:
            return Interval(None, None, None)
        return paired(self.runs, minus.runs if minus else None, metric, clip=clip, cache=self.cache)

    def retained(self, metric: str, full: Point) -> Interval:
        """Its score as a share of `full`'s, turned over for a metric of which less is better."""
        top, bottom = (self, full) if self.runs[0].totals.metric(metric).higher_is_better else (full, self)
        return paired(top.runs, bottom.runs, metric, "ratio", cache=self.cache)

    def score_columns(self, metric: str | None, full: Point, clip: str | None = None) -> Row:
        """The columns of `points.csv` that describe its score. The floor is not scored clip by clip."""
        floors = [run.reference.floor_metrics.get(metric or "") for run in full.runs]
        return {
            "metric": metric,
            "higher_is_better": metric and self.runs[0].totals.metric(metric).higher_is_better,
            **interval_columns("score", self.score(metric, clip=clip)),
            "full_score": full.score(metric, clip=clip).value,
            "floor_score": None if clip else mean(floors),
            "floor_share": None if clip else mean([floor_share(run.totals) for run in self.runs]),
            **interval_columns("difference", self.score(metric, full, clip)),
        }

    def row(self, metric: str | None, full: Point) -> Row:
        """Its figures and its score beside `full`'s."""
        row = self.figures | self.score_columns(metric, full) | {"seeds": len(self.runs)}
        full_samples = full.runs[0].frames["full_samples"].sum()
        row["sensed_fraction"] = row["adc_conversions"] / full_samples
        row["delivered_fraction"] = row["delivered_samples"] / full_samples
        row |= interval_columns("retained", self.retained(metric, full)) if metric else {}
        return row | {"objections": objections(row)}

    @cached_property
    def figures(self) -> Row:
        """The scalars of a run's summary, as means over the seeds."""
        by_seed = [summary_row(run.summary) for run in self.runs]
        return {name: mean([one[name] for one in by_seed]) for name in by_seed[0]}


def score_columns(result: Result, full: Result, cache: Cache) -> Row:
    """The part of a single result's row that no price changes."""
    return Point.of([[result]], cache).score_columns(result.totals.headline_metric, Point.of([[full]], cache))


def point_row(result: Result, scores: Row) -> Row:
    """A single result's row in `points.csv`."""
    row = summary_row(result.summary) | scores
    return row | {"objections": objections(row)}


def mean(values: Sequence[Any]) -> Any:
    """Of the values that are not None. If they are all equal, a count or a truth keeps its type."""
    known = [value for value in values if value is not None]
    if not known:
        return None
    return known[0] if len(set(known)) == 1 else fmean(known)


def run_designs(designs: Sequence[Design], seeds: int, pool: Pool, full: Point | None = None) -> list[Point]:
    """Each window runs with `seeds` seeds, from its own up. A design that fails stops no other.

    `full` is their yardstick. Without it, each design's own full readout runs the network too.
    """
    networks: Networks = "own" if full else "all"
    scenarios: dict[_Window, Scenario] = {}
    targets: dict[_Window, Target] = {}
    for number, design in enumerate(designs):
        for window, scenario in enumerate(design.windows):
            if design.target:
                targets[number, window] = design.target
                scenario = design.target.first_try(scenario, pool.simulator.source(scenario))
            scenarios[number, window] = scenario
    done, failures = _run_seeds(scenarios, seeds, pool, networks)

    # A budget may not buy what it should, as when frames are dropped. Try again, and keep the nearer try.
    for _attempt in range(_CORRECTIONS):
        retries = {}
        for place, runs in done.items():
            if place in targets:
                retry = targets[place].next_try(runs)
                if retry.policy != runs[0].scenario.policy:
                    retries[place] = retry
        retried, _ = _run_seeds(retries, seeds, pool, networks)
        for place, runs in retried.items():
            done[place] = min(done[place], runs, key=targets[place].miss)

    points = []
    for number, design in enumerate(designs):
        places = [(number, window) for window in range(len(design.windows))]
        failure = next((failures[place] for place in places if place in failures), None)
        by_window = [] if failure else [done[place] for place in places]
        points.append(Point(design, by_window, pool.cache, failure, full))
    return points


def _run_seeds(
    scenarios: dict[_Window, Scenario], seeds: int, pool: Pool, networks: Networks
) -> tuple[dict[_Window, list[Result]], dict[_Window, Failure]]:
    """One result a seed for the windows that ran, and the first failure of each of the others."""
    places = [place for place in scenarios for _ in range(seeds)]
    seeded = [
        replaced(one, {"seed": (one.seed + step) % 2**63})
        for one in scenarios.values()
        for step in range(seeds)
    ]
    results: dict[_Window, list[Result]] = {place: [] for place in scenarios}
    failures: dict[_Window, Failure] = {}
    for place, outcome in zip(places, pool.all(seeded, networks), strict=True):
        if isinstance(outcome, Failure):
            failures.setdefault(place, outcome)
        else:
            results[place].append(outcome)
    return {place: runs for place, runs in results.items() if place not in failures}, failures


def all_succeeded(points: Sequence[Point]) -> Sequence[Point]:
    """The points themselves. Raises the first failure among them."""
    for point in points:
        if point.failure:
            raise point.failure.as_error()
    return points
