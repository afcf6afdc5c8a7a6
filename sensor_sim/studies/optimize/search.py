"""Choosing which designs to try."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count, product
from typing import Any

import numpy as np

from sensor_sim.studies.axes import Place
from sensor_sim.studies.optimize.space import Space, is_ordered
from sensor_sim.studies.optimize.trials import Rank, Trials

_LOSS_OF_A_MISS = 1000.0
"""More than the inverse hyperbolic sine of any float."""
_WHOLE_BATCH = 64


def search(
    trials: Trials, most: int, minutes: float | None, seed: int, advance: Callable[[int], None]
) -> None:
    """Try up to `most` designs. The same arguments try the same ones in order, so the cache resumes it."""
    size = trials.space.size
    if size <= most and (minutes is None or size == 1):
        batches = _every_place(trials.space)
    else:
        batches = _promising_places(trials, min(most, size), minutes, seed)
    for batch in batches:
        trials.run(batch)
        advance(len(batch))


def _every_place(space: Space) -> Iterator[list[Place]]:
    first, *rest = product(*map(range, space.shape))
    yield [first]  # alone, since a mistake in the goal shows after one design
    for start in range(0, len(rest), _WHOLE_BATCH):
        yield rest[start : start + _WHOLE_BATCH]


def _promising_places(trials: Trials, most: int, minutes: float | None, seed: int) -> Iterator[list[Place]]:
    """Each batch must have been run before the next is asked for.

    TPE finds the good region, but seldom its very best design. Steps from the leaders do, so they get a
    share of the trials that grows as the search goes on.
    """
    space, rng = trials.space, np.random.default_rng(seed)
    end_s = time.monotonic() + 60 * (minutes or math.inf)
    width = max(1, min(max(trials.pool.width, 4), most // 8))  # at least 8 rounds, to learn from
    random_trials = min(10 + 2 * len(space.axes), most // 4)
    sampler = _Tpe(space, seed, random_trials)
    while (tried := len(trials.by_place)) < most and (tried == 0 or time.monotonic() < end_s):
        batch: list[Place] = []
        for _ in range(min(width, most - tried)):
            near_leader = tried >= random_trials and rng.random() < tried / most
            start = _leader(trials, rng) if near_leader else sampler.propose()
            batch.append(_untried_near(start, space, {*trials.by_place, *batch}, rng))
        yield batch
        for place in batch:
            sampler.learn(place, trials.best_rank(place))


@contextmanager
def _quiet_optuna() -> Iterator[Any]:
    import optuna  # slow to import, and a small space needs none of it

    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        yield optuna
    finally:
        optuna.logging.set_verbosity(verbosity)


class _Tpe:
    """Optuna's tree-structured Parzen estimator, over the indices into each axis."""

    def __init__(self, space: Space, seed: int, random_trials: int) -> None:
        with _quiet_optuna() as optuna:
            self._distributions = {
                axis.key: optuna.distributions.IntDistribution(0, len(axis.values) - 1)
                if is_ordered(axis)
                else optuna.distributions.CategoricalDistribution(range(len(axis.values)))
                for axis in space.axes
            }
            sampler = optuna.samplers.TPESampler(
                seed=seed, n_startup_trials=random_trials, multivariate=False
            )
            self._study = optuna.create_study(sampler=sampler)

    def propose(self) -> Place:
        with _quiet_optuna() as optuna:
            asked = self._study.ask(self._distributions)
            # It may have been tried already. `learn` is told of what is tried in the end.
            self._study.tell(asked, state=optuna.trial.TrialState.FAIL)
        return tuple(asked.params[key] for key in self._distributions)

    def learn(self, place: Place, rank: Rank) -> None:
        """TPE uses only the order of losses: designs that fit by the goal, then the others by their miss."""
        loss = _LOSS_OF_A_MISS + min(rank.miss, _LOSS_OF_A_MISS) if rank.miss else math.asinh(rank.cost)
        params = dict(zip(self._distributions, place, strict=True))
        with _quiet_optuna() as optuna:
            trial = optuna.trial.create_trial(params=params, distributions=self._distributions, value=loss)
            self._study.add_trial(trial)


def _leader(trials: Trials, rng: np.random.Generator) -> Place:
    """One of the best designs or, half of the time, one that beats them on the goal and only just misses."""
    ranks = {place: trials.best_rank(place) for place in trials.by_place}
    leaders = sorted(ranks, key=lambda place: ranks[place])
    if rng.random() < 0.5:
        best_cost = ranks[leaders[0]].cost
        leaders = [place for place in leaders if ranks[place].cost < best_cost] or leaders
    return leaders[min(rng.geometric(0.3), len(leaders)) - 1]


def _untried_near(start: Place, space: Space, taken: set[Place], rng: np.random.Generator) -> Place:
    """`start` if it is untried, or else the first untried design that ever wider steps from it reach."""
    place, attempts = start, count(1)
    while place in taken:
        place = _step_from(start, space, next(attempts), rng)
    return place


def _step_from(start: Place, space: Space, attempt: int, rng: np.random.Generator) -> Place:
    """A short step along one or two axes. Later attempts go further along more, and at last anywhere."""
    place, moves = list(start), rng.integers(1, 3) + attempt // 20
    for index in rng.integers(len(start), size=moves):
        length = space.shape[index]
        reach = length * rng.uniform(0, 0.3) ** 2 + attempt / 40
        step = rng.choice([-1, 1]) * rng.geometric(1 / (1 + reach))
        if is_ordered(space.axes[index]) and attempt < 100:
            place[index] = int(np.clip(start[index] + step, 0, length - 1))
        else:
            place[index] = int(rng.integers(length))
    return tuple(place)
