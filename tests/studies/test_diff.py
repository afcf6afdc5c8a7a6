import pandas as pd
import pytest
from typer.testing import CliRunner

import sensor_sim
from sensor_sim.cli.groups import app

SAMPLES = 12 * 64 * 96


def test_a_change_splits_into_count_and_unit_cost(scenario):
    a = scenario(policy__name="full", sensor__adc__energy_per_conversion="10 pJ")
    halved = {"policy__name": "random", "policy__budget": 0.5, "policy__keyframes": "none"}
    b = scenario(**halved, sensor__adc__energy_per_conversion="30 pJ")
    done = sensor_sim.diff(a, sensor_sim.run(b))
    adc = done.items.set_index(["block", "item"]).loc["adc", "conversions"]
    assert (adc["count_a"], adc["count_b"]) == (SAMPLES, SAMPLES / 2)
    assert adc["from_count_j"] == pytest.approx(-SAMPLES / 2 * 20e-12, rel=1e-9, abs=0)
    assert adc["from_unit_cost_j"] == pytest.approx(0.75 * SAMPLES * 20e-12, rel=1e-9, abs=0)
    parts_j = done.items[["from_count_j", "from_unit_cost_j"]].sum(axis=None)
    change_w = done.figures.set_index("figure").loc["system_power_w", "change"]
    assert parts_j == pytest.approx(change_w * 12 / 30, rel=1e-9, abs=0)
    changed = {"policy.name", "policy.budget", "policy.keyframes", "sensor.adc.energy_per_conversion"}
    assert set(done.settings["key"]) == changed


def test_folders_give_what_results_give(scenario, tmp_path):
    a = sensor_sim.run(scenario(), tmp_path / "before", report=False)
    b = sensor_sim.run(scenario(policy__name="oracle", source__frames=6), tmp_path / "after", report=False)
    folders = [str(tmp_path / name) for name in ("before", "after")]
    done = CliRunner().invoke(app, ["diff", *folders, "--out", str(tmp_path / "out")])
    assert done.exit_code == 0 and "after uses an oracle" in done.output and "differ in length" in done.output
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "out" / "items.csv"), sensor_sim.diff(a, b).items)
    assert sensor_sim.diff(folders[0], a).summary["findings"][1:] == ["No power changes."]


def test_only_runs_can_be_compared(scenario, tmp_path, clip):
    sensor_sim.sweep(scenario(), {"seed": [0]}, tmp_path / "sweep", report=False)
    for folder, message in ((tmp_path / "sweep", "kind 'sweep'"), (clip, "no summary.json")):
        with pytest.raises(sensor_sim.InputError, match=message):
            sensor_sim.diff(folder, folder)


def test_runs_of_unequal_length_are_explained_in_watts(scenario):
    long = scenario(policy__name="binning", policy__keyframes="none", policy__budget=0.25)
    done = sensor_sim.diff(long, scenario(policy__name="full", source__frames=2))
    adc = done.items.set_index(["block", "item"]).loc["adc", "conversions"]
    assert adc["change_j"] < 0 < adc["change_w"]
    rise_w = done.summary["b"]["system_power_w"] - done.summary["a"]["system_power_w"]
    parts_w = done.items[["from_count_w", "from_unit_cost_w"]].sum(axis=None)
    assert parts_w == pytest.approx(rise_w, rel=1e-9, abs=0)
    lead, largest, *_ = done.summary["findings"]
    assert lead.startswith("System power goes from") and "rises by" in largest
