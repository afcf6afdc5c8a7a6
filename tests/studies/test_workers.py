"""Real processes. The Dask scheduler and its workers are started here, on loopback."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack

import pandas as pd
import psutil
import pytest

import sensor_sim
from sensor_sim.execution import workers
from sensor_sim.execution.pool import Pool
from sensor_sim.scenario.load import scenario_yaml


@pytest.fixture
def start():
    """Starts Python processes, and ends them after the test."""
    with ExitStack() as stack:

        def started(*arguments, **options):
            process = stack.enter_context(subprocess.Popen([sys.executable, *map(str, arguments)], **options))
            stack.callback(process.kill)
            return process

        yield started


@pytest.fixture
def striped(scenario, plugins):
    return scenario(policy__name=f"{plugins}:Stripes")


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def assert_equal_to_cold_runs(points, base, cold):
    for _, point in points.iterrows():
        single = cold(sensor_sim.with_overrides(base, {"policy.budget": point["policy.budget"]})).summary
        for name in ("sensor_power_w", "system_power_w", "link_bytes", "adc_conversions"):
            assert point[name] == single[name]
        assert point["map"] == single["metrics"]["map"]


def running_workers():
    return [one for one in psutil.Process().children() if "popen_loky" in " ".join(one.cmdline())]


def read_points(folder):
    return pd.read_csv(folder / "points.csv", engine="pyarrow")  # which rounds exactly


def test_local_workers_match_cold_runs_and_survive_a_death(striped, cold, simulated):
    vary = {"policy.options.trouble": ["die once", "die"], "policy.budget": [0.4]}
    others = running_workers()
    points = sensor_sim.sweep(striped, vary, workers=2).points
    assert simulated == [] and running_workers() == others
    assert "worker died" in points["error"][1] and pd.isna(points["error"][0])
    assert_equal_to_cold_runs(points[:1], striped, cold)


def test_two_unguarded_scripts_share_a_cache_at_once(striped, tmp_path, start, cold, simulated):
    (tmp_path / "s.yaml").write_text(scenario_yaml(striped))
    budgets = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6]
    script = tmp_path / "script.py"
    script.write_text(
        "import sys, sensor_sim\nsys.modules['distributed'] = None\n"
        f"sensor_sim.sweep('s.yaml', {{'policy.budget': {budgets}}}, 'out' + sys.argv[1], "
        "workers=int(sys.argv[1]), report=False)"
    )
    sweeps = [start(script, count, cwd=tmp_path, stderr=subprocess.PIPE, text=True) for count in (1, 2)]
    for sweep in sweeps:
        assert "cache" not in sweep.communicate(timeout=240)[1] and sweep.returncode == 0
    sensor_sim.sweep(striped, {"policy.budget": budgets})
    assert simulated == []
    pd.testing.assert_frame_equal(read_points(tmp_path / "out1"), read_points(tmp_path / "out2"))
    assert_equal_to_cold_runs(read_points(tmp_path / "out2"), striped, cold)


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_sweep_leaves_no_result_or_worker_and_resumes(
    striped, plugins, tmp_path, start, cold, simulated, ending
):
    (tmp_path / "s.yaml").write_text(scenario_yaml(striped))
    vary = ["policy.options.trouble=none,hang once", "policy.budget=0.4"]
    arguments = [f"--vary={axis}" for axis in vary] + ["--workers", 2 if ending == signal.SIGKILL else 1]
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job passes on SIG_IGN
    sweep = start("-m", "sensor_sim", "sweep", "s.yaml", *arguments, "--out", "out", cwd=tmp_path)
    signal.signal(signal.SIGINT, handler)
    wait_for(plugins.with_name("hang once.marker").exists)
    runner = Pool()
    finished = sensor_sim.with_overrides(striped, {"policy.options.trouble": "none", "policy.budget": 0.4})
    wait_for(lambda: runner.cache.get(runner.simulator.key(finished)))
    children = psutil.Process(sweep.pid).children()
    sweep.send_signal(ending)
    assert sweep.wait(60) != 0
    wait_for(lambda: all(not one.is_running() or one.status() == psutil.STATUS_ZOMBIE for one in children))
    assert not (tmp_path / "out").exists()

    points = sensor_sim.sweep(striped, vary, tmp_path / "out", report=False).points
    assert [one.policy.options for one in simulated if one.policy.options] == [{"trouble": "hang once"}]
    assert_equal_to_cold_runs(points, striped, cold)


def test_a_cluster_finishes_a_sweep_when_a_worker_is_killed_and_a_search(
    striped, plugins, tmp_path, start, cold, simulated
):
    distributed = pytest.importorskip("distributed")
    loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    card = tmp_path / "scheduler.json"
    start("-m", "dask", "scheduler", *loopback, "--port", 0, "--scheduler-file", card)
    wait_for(lambda: card.exists() and card.read_text().endswith("}"))
    address = json.loads(card.read_text())["address"]
    elsewhere = os.environ | {"SENSOR_SIM_CACHE": str(tmp_path / "node")}
    options = ["--nthreads", 1, "--no-nanny", "--local-directory", tmp_path / "dask"]
    nodes = [start("-m", "dask", "worker", address, *loopback, *options, env=elsewhere) for _ in range(2)]
    with distributed.Client(address) as client:
        client.wait_for_workers(2, timeout=120)

    vary = {"policy.options.trouble": ["none", "die once"], "policy.budget": [0.2, 0.4]}
    points = sensor_sim.sweep(striped, vary, scheduler=address).points
    assert [node.poll() for node in nodes].count(-signal.SIGKILL) == 1
    pd.testing.assert_frame_equal(sensor_sim.sweep(striped, vary).points, points)
    search = {"vary": ["policy.budget=10%..90%"], "require": "sensed_fraction<=50%", "trials": 6}
    found = sensor_sim.optimize(striped, **search, scheduler=address)
    assert simulated == [] and found.summary["failed"] == 0
    assert_equal_to_cold_runs(points, striped, cold)
    assert_equal_to_cold_runs(found.points[found.points["best"]], striped, cold)


def test_a_worker_refuses_other_code_but_needs_no_cache(striped, monkeypatch):
    code, request = workers._installed_code(), ("study", striped.model_dump(mode="json"), True)
    monkeypatch.setenv("SENSOR_SIM_CACHE_SIZE", "0")
    workers._installed_code.cache_clear()
    assert "another version" in workers.work_on_cluster("other code", *request).message
    assert workers.work_on_cluster(code, *request).scores.metrics


def test_a_scheduler_that_does_not_answer_is_bad_input(striped, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(workers, "_CONNECT_TIMEOUT_S", 0.2)
    with socket.socket() as silent, pytest.raises(sensor_sim.InputError, match="no Dask scheduler answers"):
        silent.bind(("127.0.0.1", 0))
        sensor_sim.sweep(striped, {"seed": [0]}, scheduler=f"tcp://127.0.0.1:{silent.getsockname()[1]}")
