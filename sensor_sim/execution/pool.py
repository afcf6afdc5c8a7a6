"""Running many scenarios, here or on workers, with every distinct simulation made once."""

import time
import uuid
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import as_completed
from contextlib import ExitStack
from typing import Any, NamedTuple, Self

import loky

from sensor_sim.consumers.registry import consumer_class
from sensor_sim.errors import InputError
from sensor_sim.execution.cache import Cache
from sensor_sim.execution.identities import is_live
from sensor_sim.execution.jobs import Failure, Job, Networks
from sensor_sim.execution.simulator import CachedSimulator
from sensor_sim.execution.workers import Submit, cluster, local_workers
from sensor_sim.progress import progress_bar
from sensor_sim.results.result import Result
from sensor_sim.scenario.schema import Scenario
from sensor_sim.simulation.scored import ScoredSimulation

MAX_SIMULATIONS = 10_000
MAX_WORKERS = 1024
_CLUSTER_WIDTH = 32

Outcome = ScoredSimulation | Failure


class _Workload(NamedTuple):
    """Rough figures, which decide only whether workers are started, and how many."""

    seconds_per_pixel: float
    worth_workers_s: float
    most_workers: int


_WITHOUT_NETWORK = _Workload(1e-8, 4.0, MAX_WORKERS)
_WITH_NETWORK = _Workload(5e-7, 25.0, 8)  # each worker holds a copy of it; further cores become threads


class Pool(ExitStack):
    """Keeps its workers until the `with` block ends. `workers=1` stays in this process."""

    def __init__(
        self, workers: int | None = None, scheduler: str | None = None, progress: bool = False
    ) -> None:
        super().__init__()
        if workers is not None and not 1 <= workers <= MAX_WORKERS:
            raise InputError(f"--workers must be 1 to {MAX_WORKERS}, not {workers}.")
        if workers and scheduler:
            raise InputError("Give --workers or --scheduler, not both.")
        self.cache = Cache()
        self.simulator = CachedSimulator(self.cache)
        self.progress = progress
        self._workers, self._scheduler = workers, scheduler
        self._study = uuid.uuid4().hex
        self._spent_here_s = 0.0
        self._submit: Submit | None = None

    def __enter__(self) -> Self:
        if self._scheduler:
            self._submit = self.enter_context(cluster(self._scheduler))
        return self

    @property
    def width(self) -> int:
        """About how many simulations can run at once."""
        return _CLUSTER_WIDTH if self._scheduler else self._local_workers(_WITH_NETWORK)

    def all(self, scenarios: Sequence[Scenario], networks: Networks = "all") -> list[Result | Failure]:
        """Each scenario's result, in their order."""
        outcomes = dict(self.stream(scenarios, networks))
        return [outcomes[place] for place in range(len(scenarios))]

    def result(self, scenario: Scenario, networks: Networks = "all") -> Result:
        """Raises if the scenario fails."""
        (outcome,) = self.all([scenario], networks)
        if isinstance(outcome, Failure):
            raise outcome.as_error()
        return outcome

    def stream(
        self, scenarios: Sequence[Scenario], networks: Networks = "all"
    ) -> Iterator[tuple[int, Result | Failure]]:
        """Each scenario's place and result, as soon as it is known."""
        jobs: dict[str, Job] = {}
        needs: dict[int, dict[str, str]] = {}  # by place: the job's name for each part of the result
        waiting: dict[str, set[int]] = defaultdict(set)  # by a job's name: the places that still need it
        for place, scenario in enumerate(scenarios):
            try:
                parts = self.simulator.jobs(scenario, networks)
            except (Exception, SystemExit) as error:
                yield place, Failure.of(error)
                continue
            needs[place] = {part: job.name for part, job in parts.items()}
            for part, name in reversed(needs[place].items()):  # full readout first, as many wait for it
                jobs.setdefault(name, parts[part])
                waiting[name].add(place)

        done: dict[str, Outcome] = {}
        with progress_bar("Simulating", len(jobs), self.progress) as advance:
            for name, outcome in self._outcomes(jobs):
                done[name] = outcome
                advance(1)
                for place in sorted(waiting[name]):
                    if not all(needed in done for needed in needs[place].values()):
                        continue
                    runs = {part: done[needed] for part, needed in needs[place].items()}
                    yield place, self._result_of(scenarios[place], runs)
                    for needed in set(needs[place].values()):
                        waiting[needed].remove(place)
                        if not waiting[needed]:
                            del done[needed]  # so that memory does not grow with the study

    def _result_of(self, scenario: Scenario, runs: Mapping[str, Any]) -> Result | Failure:
        for run in runs.values():
            if isinstance(run, Failure):
                return run
        try:
            return Result.of(scenario, self.simulator.source(scenario), **runs)
        except Exception as error:  # agreement is the first to read a consumer's outputs
            return Failure.of(error)

    def _outcomes(self, jobs: Mapping[str, Job]) -> Iterator[tuple[str, Outcome]]:
        missing: dict[str, Job] = {}
        for name, job in jobs.items():
            if (known := self._look_up(job)) is not None:
                yield name, known
            elif _exists_only_here(job.scenario):
                yield name, self.simulator.attempt(job)
            else:
                missing[name] = job
        if not self._submit:
            yield from self._here_until_workers_pay(missing)
        if missing:
            yield from self._on_workers(missing)

    def _look_up(self, job: Job) -> Outcome | None:
        """What is known of a job without running it: its cached simulation, or that it cannot run."""
        try:
            self._pixels(job)  # opens every clip
        except Exception as error:
            return Failure.of(error)
        try:
            if ":" in (consumer := str(job.scenario.consumer.name)):
                consumer_class(consumer)  # its module may define the types of its cached answers
            return self.cache.get(self.simulator.key(job.scenario, job.network))
        except (Exception, SystemExit) as error:
            # A cluster's workers may have what this machine lacks, such as a GPU.
            return None if self._scheduler else Failure.of(error)

    def _pixels(self, job: Job) -> int:
        clips = self.simulator.source(job.scenario).clips
        return sum(clip.frame_count * clip.height * clip.width for clip in clips)

    def _local_workers(self, workload: _Workload) -> int:
        return self._workers or min(loky.cpu_count(), workload.most_workers)

    def _here_until_workers_pay(self, missing: dict[str, Job]) -> Iterator[tuple[str, Outcome]]:
        """Take jobs out of `missing` and do them here, until it pays to start workers for the rest."""
        has_network = any(job.scenario.consumer.name != "none" for job in missing.values())
        workload = _WITH_NETWORK if has_network else _WITHOUT_NETWORK
        workers, seconds_per_pixel = self._local_workers(workload), workload.seconds_per_pixel
        pixels = {name: self._pixels(job) for name, job in missing.items()}
        pixels_left = sum(pixels.values())
        for number, name in enumerate(pixels):
            # Time spent counts too: a search asks for a few jobs at a time.
            expected_s = self._spent_here_s + pixels_left * seconds_per_pixel
            pays = len(missing) > 1 and expected_s > workload.worth_workers_s
            if workers > 1 and (pays or self._workers):
                self._submit = self.enter_context(local_workers(workers))
                return
            started_s = time.perf_counter()
            outcome = self.simulator.attempt(missing.pop(name))
            if number > 0:  # the first job also paid for loading
                took_s = time.perf_counter() - started_s
                self._spent_here_s += took_s
                seconds_per_pixel = took_s / pixels[name]
            pixels_left -= pixels[name]
            yield name, outcome

    def _on_workers(self, jobs: Mapping[str, Job]) -> Iterator[tuple[str, Outcome]]:
        assert self._submit
        names = {
            self._submit(self._study, job.scenario.model_dump(mode="json"), job.network): name
            for name, job in jobs.items()
        }
        for future in as_completed(names):
            try:
                outcome = future.result()
            except Exception as error:
                outcome = Failure(f"{type(error).__name__}: {error}")
            if self._scheduler and isinstance(outcome, ScoredSimulation):
                self.cache.put(outcome.key, outcome)  # the worker's cache may be gone with its node
            yield names.pop(future), outcome


def _exists_only_here(scenario: Scenario) -> bool:
    """Whether it has a policy or a consumer that no other process can import."""
    plugins = scenario.policy, scenario.consumer
    return any(is_live(plugin) or str(plugin.name).startswith("__main__:") for plugin in plugins)
