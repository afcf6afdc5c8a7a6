"""What a reviewer asks of a winner: what holds it back, was it luck, and does it rest on the prices?"""

import math
import re
from collections import Counter
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from sensor_sim.energy.prices import SCOPES
from sensor_sim.errors import InputError
from sensor_sim.scenario.load import with_overrides
from sensor_sim.studies.optimize.goal import Requirement, number
from sensor_sim.studies.optimize.trials import Trial, Trials
from sensor_sim.studies.tables import summary_row

NEAR_MISSES = 3
FINALISTS = 4
CONTENDERS = 6
PRICE_DRAWS = 100
_POWERS = [f"{scope}_power_w" for scope in SCOPES]
_PRICED_COLUMN = re.compile("power|saving|battery|energy")

Numbers = dict[Trial, int]
"""Each trial's row in `points.csv`."""


def score_near_misses(trials: Trials) -> None:
    """Run the network on the ruled-out designs that came nearest and might have won."""
    goal, best = trials.goal, min(trials.all, key=trials.rank)
    hopeful = [one for one in trials.all if one.eligible and one.result is None]
    if trials.fits(best) and not trials.is_score(goal.column):
        hopeful = [one for one in hopeful if goal.cost(one.row) < goal.cost(best.row)]
    places = list(dict.fromkeys(one.place for one in sorted(hopeful, key=trials.rank)))
    trials.run(places[:NEAR_MISSES], screen=False)


def review(trials: Trials, winner: Trial, numbers: Numbers) -> dict[str, Any]:
    """The part of the summary that holds the checks."""
    requirements = []
    for requirement in trials.goal.requirements:
        better = _best_without(requirement, trials, winner)
        binding = {"binds": better is not None, "best_without": numbers[better] if better else None}
        requirements.append(asdict(requirement) | binding)
    return {
        "requirements": requirements,
        "confirmation": _confirmation(trials, numbers),
        "prices": _across_prices(trials, winner, numbers),
    }


def _best_without(requirement: Requirement, trials: Trials, winner: Trial) -> Trial | None:
    """A design that would have won but for this requirement."""
    if trials.is_score(requirement.column):  # what scores too little is often at the floor too
        others = [one for one in trials.all if one.eligible_unscored]
    else:
        others = [one for one in trials.all if one.eligible]
    others = [one for one in others if one.result and trials.missed(one) == [requirement]]
    best = min([winner, *others], key=lambda one: trials.goal.cost(one.row))
    return None if best is winner else best


def _unused_settings(trials: Trials) -> dict[str, Any]:
    """Another seed, and the frames after those of the search if there are at least half as many."""
    base, axes = trials.space.base, trials.space.axes
    seeds = [seed for axis in axes if axis.key == "seed" for seed in axis.values if type(seed) is int]
    new_seed = {"seed": (max([base.seed, *seeds]) + 1) % 2**63}
    if not base.source.frames or any(axis.key.startswith("source") for axis in axes):
        return new_seed

    def frames(settings: dict[str, Any]) -> int:
        source = trials.pool.simulator.source(with_overrides(base, settings))
        return sum(clip.frame_count for clip in source.clips)

    later = {"source.skip": base.source.skip + base.source.frames}
    try:
        return new_seed | later if 2 * frames(later) >= frames({}) else new_seed
    except InputError:  # the footage ends there
        return new_seed


def _confirmation(trials: Trials, numbers: Numbers) -> dict[str, Any]:
    """Run the winner on what the search did not use. If it misses, try the runners-up until one fits."""
    settings, runs = _unused_settings(trials), []
    reruns = Trials(trials.space, trials.goal, trials.pool, settings)
    for trial in sorted(filter(trials.fits, trials.all), key=trials.rank)[:FINALISTS]:
        reruns.run([trial.place], screen=False)
        rerun = next(one for one in reruns.by_place[trial.place] if one.prices == trial.prices)
        runs.append(
            {
                "point": numbers[trial],
                "meets": reruns.fits(rerun),
                "figures": {column: _finite(rerun, column) for column in (*trials.goal.columns, "score")},
                "misses": [one.column for one in reruns.missed(rerun)],
                "error": rerun.row.get("error"),
                "objections": rerun.row.get("objections"),
            }
        )
        if reruns.fits(rerun):
            break
    return {"settings": settings, "runs": runs}


def _finite(trial: Trial, column: str) -> float | None:
    value = number(trial.row, column)
    return value if value is not None and math.isfinite(value) else None


def _contenders(trials: Trials, winner: Trial) -> list[Trial]:
    """The designs that might win at other prices."""
    goal = trials.goal
    scored = sorted((one for one in trials.all if one.result and one.eligible), key=trials.rank)
    fitting = [one for one in scored if trials.fits(one)]

    # When prices rise, the way out is a design of little power, however it ranks now.
    by_power = sorted(fitting, key=lambda one: one.row["system_power_w"])
    across_power = by_power[:: max(1, len(by_power) // CONTENDERS)]

    # When they fall, a better design may come to fit, unless it misses on its score.
    too_dear = [
        one
        for one in scored
        if goal.cost(one.row) < goal.cost(winner.row)
        and not any(trials.is_score(missed.column) for missed in trials.missed(one))
    ]
    return list(dict.fromkeys(fitting[:CONTENDERS] + across_power[:CONTENDERS] + too_dear[:CONTENDERS]))


def _at_drawn_prices(
    trial: Trial, columns: list[str], draws: dict[Any, float], rng: np.random.Generator
) -> Trial:
    """Designs that share a price's range share its draw, which is even in ratio: ranges span decades."""
    assert trial.result
    model, prices = trial.result.prices, {}
    for key, low, high in zip(model.keys, *model.bounds.tolist(), strict=True):
        share = draws.setdefault((key, low, high), rng.random())
        drawn = low * (high / low) ** share if low > 0 else high * share
        prices[key] = trial.prices.get(key, drawn)
    row = dict(zip(_POWERS, (model.watts[0] @ list(prices.values())).tolist(), strict=True))
    if any(_PRICED_COLUMN.search(column) for column in columns if column not in _POWERS):
        summary = summary_row(trial.result.repriced(prices).summary)  # a hundred times slower
        row |= {column: summary[column] for column in columns if column in summary}
    return replace(trial, row=trial.row | row)


def _across_prices(trials: Trials, winner: Trial, numbers: Numbers) -> dict[str, Any]:
    """Who wins, and whether `winner` still fits, as the prices are drawn from their ranges."""
    contenders, rng = _contenders(trials, winner), np.random.default_rng(0)
    wins: Counter[int | None] = Counter()  # by row; None where nothing fits
    winner_fits = 0
    for _ in range(PRICE_DRAWS):
        draws: dict[Any, float] = {}
        ranks = {
            one: trials.rank(_at_drawn_prices(one, trials.goal.columns, draws, rng)) for one in contenders
        }
        best = min(ranks, key=ranks.__getitem__)
        wins[None if ranks[best].miss else numbers[best]] += 1
        winner_fits += ranks[winner].miss == 0
    return {
        "draws": PRICE_DRAWS,
        "contenders": len(contenders),
        "meets": winner_fits / PRICE_DRAWS,
        "wins": wins[numbers[winner]] / PRICE_DRAWS,
        "winners": [{"point": point, "share": count / PRICE_DRAWS} for point, count in wins.most_common()],
    }
