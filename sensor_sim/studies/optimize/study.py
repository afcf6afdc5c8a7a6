"""A search from start to finish, and its tables."""

from dataclasses import asdict, dataclass
from pathlib import Path

import pandas as pd

from sensor_sim.energy.ranges import METHOD
from sensor_sim.errors import InputError
from sensor_sim.execution.pool import MAX_SIMULATIONS, Pool
from sensor_sim.progress import progress_bar
from sensor_sim.report.optimize_findings import optimize_findings, optimize_notes
from sensor_sim.results.verdicts import RANK_BY, cost_column, pareto_front
from sensor_sim.scenario.load import scenario_yaml
from sensor_sim.scenario.replacing import replaced
from sensor_sim.scenario.schema import Scenario, units
from sensor_sim.scenario.search import SearchSettings
from sensor_sim.studies.axes import MAX_POINTS, Vary, as_section
from sensor_sim.studies.optimize import checks
from sensor_sim.studies.optimize.goal import Goal, number, unit_of
from sensor_sim.studies.optimize.search import search
from sensor_sim.studies.optimize.space import Space
from sensor_sim.studies.optimize.trials import Trial, Trials
from sensor_sim.studies.tables import Row, Study, table_of

DEFAULT_TRIALS = 100
_NEEDS = {
    "battery_life_s": " It needs host.battery.",
    "retained": " Full readout must have a score above 0.",
    "score": " It needs a consumer that gives answers.",
}


@dataclass(frozen=True, repr=False)
class Optimization(Study):
    scenario: Scenario
    """The base, with the space as its `sweep` section and the goal as its `optimize` section."""
    points: pd.DataFrame
    """One row for each design that was tried, in the order of a sweep."""
    front: pd.DataFrame
    """The Pareto front of score and cost, cheapest first."""
    best: Scenario | None
    """None if no design meets the requirements."""

    def write(self, folder: Path) -> None:
        super().write(folder)
        if self.best:
            (folder / "best.yaml").write_text(scenario_yaml(self.best), "utf-8")


def run_optimization(scenario: Scenario, vary: Vary, pool: Pool, progress: bool = False) -> Optimization:
    settings = scenario.optimize
    space = Space.of(replaced(scenario, {"optimize": SearchSettings()}), vary)
    goal = Goal.of(settings, has_score=scenario.consumer.name not in ("none", "cost"))
    _check_frame_rate(space, pool)
    most = settings.trials or (MAX_SIMULATIONS if settings.minutes else DEFAULT_TRIALS)
    most = min(most, space.size, MAX_POINTS // space.pricing_count)
    trials = Trials(space, goal, pool)
    with progress_bar("Searching", most, progress) as advance:
        search(trials, most, settings.minutes, settings.seed, advance)
    checks.score_near_misses(trials)

    tried = trials.all
    _check_figures(tried, goal)
    first = min(tried, key=trials.rank)
    winner = first if trials.fits(first) else None
    numbers = {trial: point for point, trial in enumerate(tried)}
    rows = [_row(one, trials, winner) | {"point": numbers[one]} for one in tried]
    points = table_of(rows, ["point", *space.keys, "error"])
    cost = _front_cost(trials)
    points["pareto"] = pareto_front(points, cost)
    described = next((one.result.summary for one in (first, *tried) if one.result), {})
    summary = {
        "kind": "optimize",
        "units": {key: units().get(key, "") for key in space.keys},
        "column_units": {column: unit_of(column) for column in (*goal.columns, cost)},
        "goal": {"column": goal.column, "minimize": goal.minimize, "rests_on_scores": trials.rests_on_scores},
        "requirements": [asdict(one) for one in goal.requirements],
        "designs": space.size * space.pricing_count,
        "points": len(points),
        "simulated": len(trials.by_place),
        "ruled_out": int(points["ruled_out"].sum()),
        "failed": int(points["error"].notna().sum()),
        "best": numbers[winner] if winner else None,
        "nearest": None if winner else numbers[first],
        "front_cost": cost,
        "range_method": METHOD,
        "projection": bool(points["projection"].any()),
        "metric": described.get("headline_metric"),
        **{name: described.get(name) for name in ("source", "consumer")},
        **(checks.review(trials, winner, numbers) if winner else {}),
    }
    summary |= {"findings": optimize_findings(summary, points), "notes": optimize_notes(summary, points)}
    searched = replaced(scenario, {"sweep": as_section([*space.axes, *space.price_axes])})
    best = space.scenario(winner.place, winner.prices) if winner else None
    return Optimization(summary, searched, points, points[points["pareto"]].sort_values(cost), best)


def _check_frame_rate(space: Space, pool: Pool) -> None:
    if "sensor.frame_rate" in space.keys and "source.frame_rate" not in space.keys:
        source = pool.simulator.source(space.base)
        if source.kind == "clip" and any(clip.source_rate_hz is None for clip in source.clips):
            raise InputError(
                f"{source.name} states no frame rate, so a slower sensor would see a slower scene. "
                "To vary sensor.frame_rate, set source.frame_rate."
            )


def _check_figures(tried: list[Trial], goal: Goal) -> None:
    """Some design must have run, and have each figure that the goal names."""
    if all(one.failed for one in tried):
        raise InputError(f"Every design failed. The first: {tried[0].row['error']}")
    for column in goal.columns:
        if any(one.result for one in tried) and all(number(one.row, column) is None for one in tried):
            raise InputError(f"No design has a value of {column}.{_NEEDS.get(column, '')}")


def _row(trial: Trial, trials: Trials, winner: Trial | None) -> Row:
    return {
        "best": trial is winner,
        "meets": trials.fits(trial),
        "misses": " ".join(one.column for one in trials.missed(trial)),
        "ruled_out": trial.result is None and not trial.failed,
    } | trial.row


def _front_cost(trials: Trials) -> str:
    """What the score is traded against."""
    goal = trials.goal
    if trials.is_score(goal.column):
        costs = [one.column for one in goal.requirements if "<" in one.relation]
    else:
        costs = [goal.column] if goal.minimize else []
    return next((column for column in costs if not trials.is_score(column)), cost_column(RANK_BY))
