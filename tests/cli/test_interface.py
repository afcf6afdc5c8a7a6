"""The names that users' scripts rely on. Add to them freely; change none."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import sensor_sim
from tests.consumers.tiny_models import save_tiny

SCENARIO = """
source:
  path: clip.mp4
  labels: clip.gt.txt
  frames: 100
sensor:
  preset: stacked-patch
  patch: 16
  color: bayer
  noise: true
  frame_rate: 30 Hz
  adc: {bits: 10, energy_per_conversion: 20 pJ}
policy:
  name: random
  budget: 0.3
  keyframes: first
consumer:
  name: mine:Corner
  fill: hold
seed: 0
"""
CORNER = """
import numpy as np
from sensor_sim import Consumer, Output

class Corner(Consumer):
    task = "tracking"
    def macs(self, frame): return 1000
    def infer(self, frames):
        one = np.ones(1, int)
        return [Output(None, np.float32([[0, 0, 20, 20]]), np.ones(1), one, one) for _ in frames]

class Boxes(Corner):
    task = "detection"
"""


@pytest.fixture
def scenario(camera):
    Path("scenario.yaml").write_text(SCENARIO)
    Path("mine.py").write_text(CORNER)
    return "scenario.yaml"


def summary_of(folder):
    return json.loads(Path(folder, "summary.json").read_text())


def test_commands_and_names(cli):
    commands = {"run", "sweep", "compare", "diff", "report", "train", "reproduce", "calibrate", "list"}
    assert commands <= set(cli("--help").out.split())
    assert re.fullmatch(r"sensor-sim \d+\.\d+\S*\n", cli("--version").out)
    assert "--scheduler" in cli("sweep", "--help").out
    policies = "full random binning frame-skip change oracle pvm pvm-window rnn glance"
    others = "none vit resnet18 detr transtrack stacked-patch column-parallel"
    assert {*policies.split(), *others.split()} <= set(cli("list").out.split())


def test_the_files_of_a_run(cli, scenario):
    assert cli("run", scenario, "--set", "policy.budget=25 %", "--out", "a").status == 0

    summary = summary_of("a")
    # A keyframe of 64x48, then three frames of 3 of the 12 patches.
    samples = 64 * 48 + 3 * 3 * 256
    counts = {"format": 1, "frames": 4, "dropped_frames": 0, "late_plans": 0}
    assert (counts | {"adc_conversions": samples, "delivered_samples": samples}).items() <= summary.items()
    assert summary["sensed_fraction"] == pytest.approx(samples / (4 * 64 * 48))
    assert summary["link_bytes"] > samples * 10 / 8
    assert 0 < summary["sensor_power_w"] < summary["frontend_power_w"] < summary["system_power_w"]
    assert 0 < summary["latency_s"]["p50"] <= summary["latency_s"]["p99"]
    for block in ("roic", "adc", "link", "policy", "canvas", "consumer"):
        assert summary["energy_j"][block].keys() == {"dynamic", "static"}
    assert summary["energy_j"]["adc"]["dynamic"] == pytest.approx(samples * 20e-12, abs=0)
    perfect = {"hota": 1, "deta": 1, "mota": 1, "idf1": 1, "motp_iou": 1, "motp_distance": 0}
    assert {name: summary["metrics"][name] for name in perfect} == pytest.approx(perfect)

    assert len(pd.read_parquet("a/frames.parquet")) == 4
    (plans,) = np.load("a/readout.npz").values()
    assert plans.dtype == np.uint8 and plans.shape == (4, 3, 4)
    assert plans.sum(axis=(1, 2)).tolist() == [12, 3, 3, 3]
    assert Path("a/report.html").is_file()

    assert cli("run", "a/scenario.yaml", "--out", "b", "--no-report").status == 0
    assert summary_of("b") == summary and not Path("b/report.html").exists()


@pytest.mark.parametrize(
    ("overrides", "metrics"),
    [
        ({"consumer.name": "mine:Boxes"}, {"map": 1, "mar": 1}),
        ({"source.labels": None}, {"agreement": 1}),
    ],
)
def test_the_names_of_metrics(scenario, overrides, metrics):
    found = sensor_sim.run(sensor_sim.load_scenario(scenario, overrides)).summary["metrics"]
    assert {name: found[name] for name in metrics} == pytest.approx(metrics)


@pytest.mark.parametrize(
    ("settings", "conversions"),
    [
        ({"sensor.color": "mono", "policy.keyframes": "none"}, 4 * 3 * 256),
        ({"sensor.color": "rgb", "policy.keyframes": "none", "sensor.noise": False}, 3 * 4 * 3 * 256),
        ({"policy.keyframes": 2, "consumer.fill": "black"}, 2 * (12 + 3) * 256),
        ({"policy.name": "full", "sensor.preset": "column-parallel", "consumer.fill": "mean"}, 4 * 12 * 256),
    ],
)
def test_the_choices_of_a_scenario(scenario, settings, conversions):
    result = sensor_sim.run(sensor_sim.load_scenario(scenario, settings))
    assert result.summary["adc_conversions"] == result.frames["adc_conversions"].sum() == conversions


def test_only_the_path_is_needed_and_it_is_relative_to_the_file(cli):
    Path("there").mkdir()
    Path("there/least.yaml").write_text("source: {path: clip.mp4}")
    scenario = sensor_sim.load_scenario("there/least.yaml")
    assert scenario.source.path == Path("there/clip.mp4").resolve()
    assert (scenario.sensor.preset, scenario.policy.keyframes) == ("stacked-patch", "first")


def test_studies_give_the_same_tables_in_python_and_on_the_command_line(cli, scenario, monkeypatch):
    monkeypatch.setenv("SENSOR_SIM_CACHE", "moved")
    vary = ["--vary", "sensor.adc.bits=8,10", "--vary", "policy.budget=0.25,0.5"]
    assert cli("sweep", scenario, *vary, "--set", "seed=0", "--out", "grid", "--no-report").status == 0
    assert any(Path("moved").iterdir())

    stored = pd.read_csv("grid/points.csv")
    summary = sensor_sim.run(scenario).summary
    scalars = [key for key, value in summary.items() if type(value) in (int, float) and key != "format"]
    points = sensor_sim.sweep(scenario, {"sensor.adc.bits": [8, 10], "policy.budget": [0.25, 0.5]}).points
    columns = ["sensor.adc.bits", "policy.budget", *scalars]
    assert len(stored) == 4
    pd.testing.assert_frame_equal(stored[columns], points[columns], check_dtype=False, atol=0, rtol=1e-12)

    compared = sensor_sim.compare(scenario, ["change"], [0.25]).points
    assert {"full", "change", "random", "binning", "frame-skip"} <= set(compared["policy"])


@pytest.mark.parametrize(
    ("words", "unneeded"),
    [
        (["--help"], "numpy pydantic pint"),
        (["run", "camera.yaml"], "torch transformers matplotlib plotly.io skimage trackeval scipy.optimize"),
    ],
)
def test_a_command_imports_only_what_it_needs(camera, words, unneeded):
    command = [sys.executable, "-X", "importtime", "-m", "sensor_sim", *words]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "typer" in imported and not imported & set(unneeded.split())


def test_a_run_with_a_network_ends_with_its_report_and_no_library_noise(camera):
    save_tiny("detr", Path("detr"))
    command = [sys.executable, "-m", "sensor_sim", "run", camera, "--set=consumer.name=detr"]
    done = subprocess.run([*command, "--set=consumer.model=detr"], capture_output=True, text=True, check=True)
    assert done.stderr == ""
    assert done.stdout.splitlines()[-1].startswith("Report: ")
