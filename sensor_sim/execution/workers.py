"""Where simulations run: in processes on this machine, or on a Dask cluster."""

import logging
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, partial
from typing import Any

import loky

from sensor_sim.errors import InputError
from sensor_sim.execution.cache import Cache
from sensor_sim.execution.jobs import Failure, Job
from sensor_sim.execution.keys import code_digest
from sensor_sim.execution.simulator import CachedSimulator
from sensor_sim.scenario.schema import Scenario
from sensor_sim.simulation.scored import ScoredSimulation

Submit = Callable[..., Future[ScoredSimulation | Failure]]
"""Takes the arguments of `work`."""
_CONNECT_TIMEOUT_S = 10
_worker = threading.local()


def work(study: str, scenario: dict[str, Any], network: bool) -> ScoredSimulation | Failure:
    """The scenarios of one `study` share a worker's open sources and loaded network."""
    if getattr(_worker, "study", None) != study:
        _worker.study, _worker.simulator = study, CachedSimulator(Cache())
    return _worker.simulator.attempt(Job(Scenario.model_validate(scenario), network))


@cache
def _installed_code() -> str:
    """The same on every machine, whether or not it has a cache."""
    return code_digest(Cache(enabled=False), "")


def work_on_cluster(code: str, *request: Any) -> ScoredSimulation | Failure:
    """`code` is the digest of the code that asks, and `request` the arguments of `work`."""
    if code != _installed_code():
        message = "This worker has another version of sensor-sim. Install the same everywhere."
        return Failure(message, bad_input=True)
    return work(*request)


def _stop_with(parent: int) -> None:
    """Ctrl-C is for the study, which ends its workers. If it is killed, they stop by themselves."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def local_workers(count: int) -> Iterator[Submit]:
    """Each worker has an executor of its own, because one death fails every job that an executor holds."""
    threads = str(max(1, loky.cpu_count() // count))
    env = {name: os.environ.get(name, threads) for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS")}
    start = partial(loky.ProcessPoolExecutor, 1, initializer=_stop_with, initargs=(os.getpid(),), env=env)
    idle = [start() for _ in range(count)]
    executors = idle.copy()

    def ask(*request: Any) -> ScoredSimulation | Failure:
        executor = idle.pop()
        try:
            for _ in range(2):
                try:
                    return executor.submit(work, *request).result()
                except loky.BrokenProcessPool:
                    executor = start()
                    executors.append(executor)
            return Failure("Its worker died twice. Is memory short?")
        finally:
            idle.append(executor)

    with ThreadPoolExecutor(count) as askers:
        try:
            yield partial(askers.submit, ask)
        finally:
            askers.shutdown(wait=False, cancel_futures=True)
            for executor in executors:
                executor.shutdown(kill_workers=True)


@contextmanager
def cluster(address: str) -> Iterator[Submit]:
    """The scheduler reruns the work of a worker that dies."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask: pip install 'sensor-sim[cluster]'.") from None
    try:
        client = Client(address, timeout=_CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"--scheduler: no Dask scheduler answers at '{address}': {error}") from None
    with client:
        if not client.nthreads():
            logging.getLogger("sensor_sim").warning("Waiting for a worker to join %s.", address)
        yield partial(client.get_executor(pure=False).submit, work_on_cluster, _installed_code())
