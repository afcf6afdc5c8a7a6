"""Policies across budgets, beside full readout and the cheap rivals."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import pandas as pd

from sensor_sim.consumers.registry import consumer_class
from sensor_sim.energy.ranges import METHOD
from sensor_sim.errors import InputError, suggest
from sensor_sim.execution.pool import MAX_SIMULATIONS, Pool
from sensor_sim.report.compare_findings import comparison_findings, comparison_notes
from sensor_sim.results import verdicts
from sensor_sim.results.result import Result
from sensor_sim.scenario.load import with_overrides
from sensor_sim.scenario.replacing import replaced
from sensor_sim.scenario.schema import Scenario
from sensor_sim.simulation.setup import full_readout
from sensor_sim.studies import rivals
from sensor_sim.studies.compare_tables import clips_table, pairs_table, points_table
from sensor_sim.studies.matching import Conversions
from sensor_sim.studies.points import Design, Point, run_designs
from sensor_sim.studies.tables import Study
from sensor_sim.tasks.registry import METRICS, task_of

BUDGETS = (0.05, 0.15, 0.3)
_SAME_CONVERSIONS = 0.01
"""Candidates whose conversions differ by less than this share one run of each rival."""
_FIXED_DESIGNS = 3  # full readout, the floor, and a sensor of the input's size
_ADDED_DESIGNS = 6  # about so many for each candidate: its other fills, and rivals that have no name


@dataclass(frozen=True, repr=False)
class Comparison(Study):
    scenario: Scenario
    points: pd.DataFrame
    """One row a design, averaged over seeds."""
    pairs: pd.DataFrame
    """Each candidate against each rival at the same conversions, or the same system power."""
    clips: pd.DataFrame
    """Scores clip by clip, if there are several."""


def run_comparison(
    scenario: Scenario,
    policies: Sequence[str],
    budgets: Sequence[float | str],
    seeds: int,
    metric: str | None,
    add_rivals: bool,
    options: rivals.PolicyOptions,
    pool: Pool,
    rank_by: str = verdicts.RANK_BY,
) -> Comparison:
    # A mistake should cost no simulation.
    base = replaced(scenario, {"sweep": {}})
    verdicts.cost_column(rank_by)
    if metric:
        _check_metric(metric, base)
    source = pool.simulator.source(base)
    line_up = rivals.line_up(base, source, policies or [base.policy.name], add_rivals, options)
    _check_size(line_up, len(budgets), seeds)
    shares = sorted({with_overrides(base, {"policy.budget": budget}).policy.budget for budget in budgets})
    for design in line_up.leaders:
        pool.simulator.policy_identity(design.windows[0].policy)

    (full,) = run_designs([Design("full", "full", [full_readout(base)])], seeds, pool)
    if full.failure:
        raise InputError(f"Full readout failed, so there is nothing to compare with: {full.failure.message}")
    full_run = full.runs[0]
    metric = metric or full_run.totals.headline_metric
    scored_by = full_run.task.metric(metric) if full_run.task and metric else None

    leaders = run_designs([one.at(share) for one in line_up.leaders for share in shares], seeds, pool, full)
    candidates = [point for point in leaders if point.runs and not point.figures["oracle"]]
    followers, rivals_by_point = _run_followers(candidates, line_up, full, pool)
    points, notes = [full], list(line_up.notes)
    if add_rivals and (why := rivals.why_no_smaller(full_run)):
        notes.append(f"A smaller sensor is left out: {why}.")
    for point in (*leaders, *followers):
        asked_for = point.design.role == "candidate" or point.design.label in policies
        if point.failure and point.failure.bad_input and not asked_for:  # this chip or consumer cannot run it
            notes.append(f"{point.design.label} is left out: {point.failure.message}")
        else:
            points.append(point)

    table, pairs = points_table(points, metric), pairs_table(points, rivals_by_point, metric)
    choice = verdicts.recommended(table, rank_by)
    table["recommended"] = table.index == choice
    failures = [point.failure for point in points if point.failure]
    notes += comparison_notes(table, pairs, scored_by, full_run.summary["source"])
    summary = {
        "kind": "compare",
        "metric": metric,
        "seeds": [run.scenario.seed for run in full.runs],
        "budgets": shares,
        "points": len(points),
        "failed": len(failures),
        "bad_input": any(failure.bad_input for failure in failures),
        **{name: full_run.summary[name] for name in ("source", "consumer", "projection", "frames")},
        "range_method": METHOD,
        "cheapest": {scope: verdicts.recommended(table, scope) for scope in ("sensor", "system")},
        "ranked_by": rank_by,
        "recommended": choice,
        "break_even": verdicts.break_evens(table),
        "findings": comparison_findings(table, pairs, scored_by, rank_by),
        "notes": list(dict.fromkeys(notes)),
    }
    return Comparison(summary, scenario, table, pairs, clips_table(points, metric))


def _check_metric(metric: str, base: Scenario) -> None:
    name = base.consumer.name
    if name is None:  # the footage will choose the consumer
        known = list(METRICS)
    elif name == "none":
        known = []
    else:
        known = list(task_of(getattr(consumer_class(name), "task", None)).interval_metrics)
    if metric not in known:
        raise InputError(f"--metric: there is no interval for '{metric}' here. {suggest(metric, known)}")


def _check_size(line_up: rivals.LineUp, budgets: int, seeds: int) -> None:
    for_each_leader = 1 + len(line_up.rivals) + (_ADDED_DESIGNS if line_up.adds_rivals else 0)
    simulations = seeds * (_FIXED_DESIGNS + budgets * len(line_up.leaders) * for_each_leader)
    if seeds < 1 or budgets < 1:
        raise InputError("A comparison needs at least a budget and a seed.")
    if simulations > MAX_SIMULATIONS:
        raise InputError(
            f"The comparison needs about {simulations:,} simulations, over the limit of {MAX_SIMULATIONS:,}."
        )


def _run_followers(
    candidates: Sequence[Point], line_up: rivals.LineUp, full: Point, pool: Pool
) -> tuple[list[Point], dict[Point, list[Point]]]:
    """Run the designs that depend on what the candidates did: their other fills, and their rivals.

    Returns those points, and the rivals of each candidate and of each of its other fills.
    """
    full_run = full.runs[0]
    planned = {
        point: list(_rivals_of(point, share, line_up, full_run)) for point, share in _rival_shares(candidates)
    }
    variants: list[tuple[Design, Point]] = []
    fixed: list[Design] = []
    if line_up.adds_rivals:
        named = {design.label for design in (*line_up.leaders, *line_up.rivals)}
        for point in candidates:
            variants += [(design, point) for design in rivals.variants(point) if design.label not in named]
        fixed = list(rivals.fixed_rivals(full_run))

    designs = [design for design, _ in variants]
    for design in chain(*planned.values(), fixed):
        if design not in designs:
            designs.append(design)
    points = run_designs(designs, len(full.runs), pool, full)

    by_point = {point: [points[designs.index(design)] for design in planned[point]] for point in candidates}
    for variant, (_, candidate) in zip(points, variants, strict=False):  # the variants come first
        if variant.runs:
            by_point[variant] = by_point[candidate]
    return points, by_point


def _rival_shares(candidates: Sequence[Point]) -> Iterator[tuple[Point, float]]:
    """The share of full readout's conversions at which each candidate's rivals run: never above its own."""
    level = None
    for point in sorted(candidates, key=lambda point: point.figures["sensed_fraction"]):
        share = point.figures["sensed_fraction"]
        if level is None or share - level > _SAME_CONVERSIONS * share:
            level = share
        yield point, level


def _rivals_of(candidate: Point, share: float, line_up: rivals.LineUp, full: Result) -> Iterator[Design]:
    for rival in line_up.rivals:
        yield rivals.on_schedule_of(candidate, replace(rival, target=Conversions(share)))
    if not line_up.adds_rivals:
        return
    if not rivals.why_no_smaller(full):
        yield rivals.on_schedule_of(candidate, rivals.smaller(full, share))
    yield from rivals.at_same_power(candidate, full)
    if candidate.runs[0].scenario.consumer.schedule != "every-frame":
        yield rivals.on_schedule_of(candidate, Design("full", "full-scheduled", [full.scenario]))
