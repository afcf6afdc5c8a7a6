"""A grid over any settings. Points that differ in prices alone share one simulation."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, product
from typing import Any

import numpy as np
import pandas as pd

from sensor_sim.energy.ranges import METHOD
from sensor_sim.errors import InputError
from sensor_sim.execution.jobs import Failure
from sensor_sim.execution.pool import Pool
from sensor_sim.report.sweep_findings import sweep_findings, sweep_notes
from sensor_sim.results.result import Result
from sensor_sim.results.verdicts import RANK_BY, cost_column, pareto_front, recommended, share_of_best
from sensor_sim.scenario.replacing import replaced
from sensor_sim.scenario.schema import Scenario, units
from sensor_sim.studies.axes import Axis, Place, Vary, as_section, axes_of, cells_at, scenario_at
from sensor_sim.studies.points import point_row
from sensor_sim.studies.sensitivity import price_swings, sensitivity
from sensor_sim.studies.sweep_scoring import Scorer
from sensor_sim.studies.tables import Row, Study, table_of


@dataclass(frozen=True, repr=False)
class Sweep(Study):
    scenario: Scenario
    """The base, with all that was varied as its `sweep` section."""
    points: pd.DataFrame
    """One row a point; the last key varies fastest."""
    sensitivity: pd.DataFrame
    """The varied keys and the uncertain prices, ranked by how far they move sensor power."""


@dataclass
class _Grid:
    """What is kept of the results, which come in any order and would not all fit in memory."""

    rows: dict[Place, Row] = field(default_factory=dict)
    """One a point."""
    summaries: dict[Place, dict[str, Any]] = field(default_factory=dict)
    """One for each simulation that succeeded, like `swings`."""
    swings: dict[Place, list[Row]] = field(default_factory=dict)
    failures: list[Failure] = field(default_factory=list)


def _scenarios(base: Scenario, axes: Sequence[Axis]) -> tuple[dict[Place, Scenario], dict[Place, Failure]]:
    """One for each combination of the axes that steer the simulation, at the first value of each price.

    Returns those that are valid, and what is wrong with the others.
    """
    valid, invalid = {}, {}
    for place in product(*(range(1 if axis.prices else len(axis.values)) for axis in axes)):
        try:
            valid[place] = scenario_at(base, axes, place)
        except InputError as error:
            invalid[place] = Failure.of(error)
    return valid, invalid


def _outcomes(scenarios: dict[Place, Scenario], pool: Pool) -> Iterator[tuple[Place, Result | Failure]]:
    places = list(scenarios)
    for index, outcome in pool.stream(list(scenarios.values())):
        yield places[index], outcome


def _pricings(simulated: Place, axes: Sequence[Axis]) -> Iterator[tuple[Place, dict[str, float]]]:
    """The points that share a simulation, each with its prices."""
    choices = [range(len(a.prices)) if a.prices else [i] for a, i in zip(axes, simulated, strict=True)]
    for place in product(*choices):
        yield place, {axis.key: axis.prices[i] for axis, i in zip(axes, place, strict=True) if axis.prices}


def _collect(
    outcomes: Iterable[tuple[Place, Result | Failure]], axes: Sequence[Axis], scorer: Scorer, progress: bool
) -> _Grid:
    grid = _Grid()
    for simulated, outcome in outcomes:
        if isinstance(outcome, Failure):
            if progress and not grid.failures:  # in time to stop a long sweep
                logging.getLogger("sensor_sim").warning("A point failed: %s", outcome.message)
            grid.failures.append(outcome)
            grid.rows |= {place: {"error": outcome.message} for place, _ in _pricings(simulated, axes)}
            continue
        grid.summaries[simulated], grid.swings[simulated] = outcome.summary, price_swings(outcome)
        result, scores = scorer.scored(outcome)
        for place, prices in _pricings(simulated, axes):
            grid.rows[place] = point_row(result.repriced(prices), scores)
    if not grid.summaries:
        raise InputError(f"Every point of the sweep failed. The first: {grid.rows[min(grid.rows)]['error']}")
    return grid


def run_sweep(scenario: Scenario, vary: Vary, pool: Pool, rank_by: str = RANK_BY) -> Sweep:
    cost, axes = cost_column(rank_by), axes_of(scenario, vary)
    base, keys = replaced(scenario, {"sweep": {}}), [axis.key for axis in axes]
    valid, invalid = _scenarios(base, axes)
    scorer = Scorer(base, valid.values(), pool)
    grid = _collect(chain(invalid.items(), _outcomes(valid, pool)), axes, scorer, pool.progress)

    rows = [
        {"point": point} | cells_at(axes, place) | grid.rows[place]
        for point, place in enumerate(sorted(grid.rows))
    ]
    points = table_of(rows, ["point", *keys, "error", "objections"])
    ranking = sensitivity(axes, points, [one for place in sorted(grid.swings) for one in grid.swings[place]])
    succeeded = points[points["error"].isna()]
    comparable = scorer.comparable(succeeded["metric"].dropna().unique().tolist())
    points["retained"] = share_of_best(points) if comparable else np.nan
    choice = recommended(points, rank_by)
    points = points.assign(pareto=comparable & pareto_front(points, cost), recommended=points.index == choice)

    first = grid.summaries[min(grid.summaries)]
    summary = {
        "kind": "sweep",
        "varied": {axis.key: axis.cells for axis in axes},
        "units": {key: units().get(key, "") for key in keys},
        "points": len(points),
        "failed": len(points) - len(succeeded),
        "bad_input": any(failure.bad_input for failure in grid.failures),
        "metric": first["headline_metric"],
        "projection": bool(succeeded["projection"].any()),
        "oracle": bool(succeeded["oracle"].any()),
        "range_method": METHOD,
        "source": first["source"],
        "consumer": first["consumer"],
        "ranked_by": rank_by,
        "recommended": choice,
        "findings": sweep_findings(points, keys, ranking, rank_by, comparable),
        "notes": sweep_notes(succeeded, comparable, scorer.on_footage),
    }
    return Sweep(summary, replaced(scenario, {"sweep": as_section(axes)}), points, ranking)
