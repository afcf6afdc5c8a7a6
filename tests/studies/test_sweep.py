import errno
import json
import shutil
from functools import partial

import pandas as pd
import pytest
from typer.testing import CliRunner

import sensor_sim
from sensor_sim import InputError
from sensor_sim.cli.groups import app
from sensor_sim.scenario.load import PRESETS, example_names, scenario_yaml
from sensor_sim.studies import tables

ENERGY = "sensor.adc.energy_per_conversion"


def test_points_equal_cold_single_runs_and_prices_share_simulations(scenario, simulated, cold):
    vary = {
        "policy.budget": ["10 %", 0.5],
        ENERGY: ["10 pJ", "30 pJ", 1e-9],
        "sensor.link.type": ["micro-tsv"],
    }
    points = sensor_sim.sweep(scenario(), vary).points
    assert sorted(one.policy.budget for one in simulated) == [0.1, 0.5, 1.0]
    assert points[["policy.budget", ENERGY]].values.tolist() == [
        [budget, joules] for budget in (0.1, 0.5) for joules in (1e-11, 3e-11, 1e-9)
    ]
    for _, point in points.iterrows():
        single = cold(sensor_sim.with_overrides(scenario(), {key: point[key] for key in vary})).summary
        for name, value in tables.summary_row(single).items():
            assert pd.isna(point[name]) if value is None else point[name] == value, name
        assert point["score"] == pytest.approx(single["metrics"]["map"])
        assert point["difference"] == pytest.approx(point["score"] - single["full_readout"]["metrics"]["map"])


def test_without_labels_all_points_must_agree_with_the_same_full_readout(scenario, pictures):
    unlabelled = scenario(source__path=pictures, policy__name="full")
    done = sensor_sim.sweep(unlabelled, {"sensor.illuminance": [300, 0.01]})
    bright, dark = (point for _, point in done.points.iterrows())
    assert bright["score"] == bright["agreement"] == 1
    assert dark["score"] == dark["full_score"] < 0.5
    filmed = sensor_sim.with_overrides(unlabelled, {"source.frame_rate": 30})
    resampled = sensor_sim.sweep(filmed, {"sensor.frame_rate": [10, 30]})
    slow, fast = resampled.points["score"]
    assert slow < fast == 1 and resampled.summary["recommended"] == 1
    slowed = sensor_sim.sweep(unlabelled, {"sensor.frame_rate": [10, 30]})
    assert "cannot be compared" in " ".join(slowed.summary["notes"])
    assert not slowed.points["recommended"].any()


def test_a_lower_frame_rate_carries_its_boxes_on_as_frame_skip_does(scenario):
    base = {"sensor__noise": False, "policy__keyframes": "none", "consumer__between": "velocity"}
    skipping = sensor_sim.run(scenario(**base, policy__name="frame-skip", policy__budget=0.25))
    vary = {"consumer.between": ["hold", "velocity"], "sensor.frame_rate": [7.5]}
    points = sensor_sim.sweep(scenario(**base, policy__name="full"), vary).points
    assert points["difference"].tolist() == [0, 0]  # its own full readout carries them alike
    held, carried = points["score"]
    assert held < carried == pytest.approx(skipping.totals.metrics["map"])


def test_a_preset_that_brings_its_own_size_is_scored_at_the_footages(scenario, pictures, tmp_path):
    (tmp_path / "half.yaml").write_text(f"extends: {PRESETS / 'stacked-patch.yaml'}\nsensor.size: 48x32")
    unlabelled = scenario(source__path=pictures, policy__name="full")
    done = sensor_sim.sweep(unlabelled, {"sensor.preset": ["stacked-patch", tmp_path / "half.yaml"]})
    assert done.points["adc_conversions"].tolist() == [12 * 64 * 96, 12 * 32 * 48]
    assert done.points["score"].tolist() == [1, 1]


def test_a_price_that_may_be_unset_is_still_simulated_once(scenario, simulated):
    points = sensor_sim.sweep(scenario(), [f"{ENERGY}=null,0 J"]).points
    assert len(simulated) == 2
    assert points["adc_power_w"][0] > points["adc_power_w"][1]


def test_sensitivity_is_the_swing_of_power_across_each_range(scenario):
    done = sensor_sim.sweep(scenario(consumer__name="none"), {ENERGY: ["10 pJ", "110 pJ", "20 pJ"]})
    ranking, point = done.sensitivity.set_index("key"), done.points.iloc[0]
    expected_w = point["adc_conversions"] / point["duration_s"] * 100e-12
    assert ranking.loc[ENERGY, "sensor_swing_w"] == pytest.approx(expected_w, rel=1e-9, abs=0)
    leakage = ranking.loc["sensor.pixel.leakage_power"]
    expected_w = 64 * 96 * (leakage["high"] - leakage["low"])
    assert leakage["sensor_swing_w"] == pytest.approx(expected_w, rel=1e-9, abs=0)
    assert ranking["sensor_swing_w"].is_monotonic_decreasing
    assert "sensor.adc.comparator_power" not in ranking.index  # the varied energy overrides it


def test_failing_points_are_reported_and_the_others_finish(scenario, plugins, tmp_path):
    (tmp_path / "s.yaml").write_text(scenario_yaml(scenario(policy__name=f"{plugins}:Stripes")))
    vary = ["--vary", "sensor.adc.bits=8,99", "--vary", "policy.options.trouble=raise,=1+1"]
    done = CliRunner().invoke(app, ["sweep", str(tmp_path / "s.yaml"), *vary, "--out", str(tmp_path / "out")])
    assert done.exit_code == 2 and "3 of 4 points failed" in done.output
    points = pd.read_csv(tmp_path / "out" / "points.csv", dtype=str)
    assert points["error"][0].startswith("ZeroDivisionError: =oops (plugins.py, line")
    assert "sensor.adc.bits = 99" in points["error"][2]
    assert points.loc[1, ["frames", "policy.options.trouble"]].tolist() == ["12", "'=1+1"]
    assert (tmp_path / "out" / "report.html").is_file()


def test_a_damaged_image_fails_only_its_own_point(scenario, pictures, tmp_path):
    damaged = shutil.copytree(pictures, tmp_path / "damaged")
    (damaged / "000003.png").write_text("not a picture")
    points = sensor_sim.sweep(scenario(source__kind="stills"), {"source.path": [damaged, pictures]}).points
    assert "000003.png" in points["error"][0] and points["frames"][1] == 12


def test_a_sweep_whose_points_all_fail_leaves_nothing(scenario, tmp_path):
    with pytest.raises(InputError, match=r"Every point.*missing\.mp4 does not exist"):
        sensor_sim.sweep(scenario(), ["source.path=missing.mp4,gone.mp4"], tmp_path / "runs" / "out")
    assert not any((tmp_path / "runs").iterdir())


def test_the_written_scenario_repeats_the_sweep(scenario, clip, tmp_path, monkeypatch):
    monkeypatch.chdir(clip.parent)
    vary = ["source.path=square", "sensor.noise=true,false", "host.idle_power=1 mW,2 mW"]
    first = sensor_sim.sweep(scenario(), vary, tmp_path / "out", report=False)
    monkeypatch.chdir(tmp_path)
    again = sensor_sim.sweep(tmp_path / "out" / "scenario.yaml")
    pd.testing.assert_frame_equal(*(done.points.drop(columns="source.path") for done in (first, again)))
    assert json.loads((tmp_path / "out" / "summary.json").read_text())["varied"]["host.idle_power"] == [
        1e-3,
        2e-3,
    ]


def test_set_pins_a_key_of_the_sweep_section(tmp_path):
    settings = ["--set", "source.frames=2", "--set", "sensor.link.type=mipi", "--no-report"]
    assert (
        CliRunner().invoke(app, ["sweep", "link", *settings, "--out", str(tmp_path / "out")]).exit_code == 0
    )
    assert len(pd.read_csv(tmp_path / "out" / "points.csv")) == 4


@pytest.mark.parametrize(
    "vary, message",
    [
        ([], "nothing to sweep"),
        (["sensor.adc.bit=8"], "Did you mean 'sensor.adc.bits'"),
        (["sensor.adc.bits"], "Expected KEY=V1"),
        (["sensor.adc.bits="], "no values"),
        (["sensor.adc.clock=1..10 MHz"], "unit at both ends"),
        (["policy.budget=10%..30"], "unit at both ends"),
        (["policy.budget=0...1"], "two dots"),
        (["seed=1,,2"], "values of seed"),
        (["seed=1", "seed=2"], "varied twice"),
        ({"seed": 3}, "give a list"),
        ({"seed": range(10**15)}, "limit of 100,000"),
        ({"seed": range(200), "sensor.patch": range(200)}, "40,000 simulations"),
    ],
)
def test_a_bad_or_absurd_grid_is_refused_before_any_work(scenario, simulated, vary, message):
    with pytest.raises(InputError, match=message):
        sensor_sim.sweep(scenario(), vary)
    assert simulated == []


def test_an_earlier_result_is_not_overwritten(scenario, clip, simulated):
    with pytest.raises(InputError, match="already exists"):
        sensor_sim.sweep(scenario(), {"seed": [0]}, clip)
    assert simulated == []


@pytest.mark.parametrize("fault", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
def test_a_fault_while_writing_leaves_no_folder_and_loses_no_work(scenario, tmp_path, simulated, fault):
    def fail(*_):
        raise fault

    with pytest.MonkeyPatch.context() as patch, pytest.raises(type(fault)):
        patch.setattr(tables, "parameter_table", fail)
        sensor_sim.sweep(scenario(), {"seed": [0, 1]}, tmp_path / "runs" / "out")
    assert not any((tmp_path / "runs").iterdir())
    simulated.clear()
    assert len(sensor_sim.sweep(scenario(), {"seed": [0, 1]}).points) == 2 and simulated == []


def test_an_oracle_is_marked_and_wins_no_finding(scenario):
    done = sensor_sim.sweep(scenario(), {"policy.name": ["oracle", "random"]})
    assert done.points["oracle"].tolist() == [True, False] and done.summary["oracle"]
    assert "oracle" not in " ".join(done.summary["findings"])


@pytest.mark.parametrize("name", example_names())
def test_every_example_runs_and_its_keys_matter(name, plugins, tmp_path):
    small = {"source.frames": 3, "sensor.height": 96, "sensor.width": 160}
    example = sensor_sim.load_scenario(name, small)
    if example.consumer.name != "none":
        example = sensor_sim.with_overrides(example, {"consumer.name": f"{plugins}:Bright"})
    search = partial(sensor_sim.optimize, trials=4, require="response_p99_s<=2 s")  # the toy scores 0 here
    study = search if example.optimize.require else sensor_sim.sweep
    done = study(example, out=tmp_path / "out", workers=1)
    assert done.summary["failed"] == 0
    assert done.points[["system_power_w", "latency_p50_s"]].nunique().max() > 1
