import json

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import sensor_sim
from sensor_sim import InputError
from sensor_sim.cli import groups
from sensor_sim.execution.pool import Pool
from sensor_sim.studies.optimize.goal import Requirement
from sensor_sim.studies.optimize.space import Space
from sensor_sim.studies.yardstick import Yardstick

BUDGETS = {"policy.budget": [0.02, 0.3, 0.6, 1.0]}


def test_a_small_space_gives_the_best_of_a_sweep_and_a_scenario_that_reruns(scenario, tmp_path):
    vary = BUDGETS | {"host.idle_power": ["1 mW", "2 mW"]}
    found = sensor_sim.optimize(scenario(), vary, tmp_path / "out", require="score>=0.6")
    swept = sensor_sim.sweep(scenario(), vary).points
    expected = swept[swept["score"] >= 0.6].sort_values("system_power_w").iloc[0]
    rerun = sensor_sim.run(tmp_path / "out" / "best.yaml").totals
    assert (rerun.system_power_w, rerun.metrics["map"]) == (expected["system_power_w"], expected["score"])
    assert 0.02 < expected["policy.budget"] < 1 and found.summary["requirements"][0]["binds"]
    assert set(swept) - set(pd.read_csv(tmp_path / "out" / "points.csv")) == {"recommended"}
    assert found.front["score"].is_monotonic_increasing and found.points["best"].sum() == 1
    assert "Pareto front" in (tmp_path / "out" / "report.html").read_text()
    again = sensor_sim.optimize(tmp_path / "out" / "scenario.yaml")
    pd.testing.assert_frame_equal(again.points, found.points)


def test_counts_rule_designs_out_before_the_network_runs(scenario, plugins, inferred):
    base = scenario(consumer__name=f"{plugins}:Unfingerprinted", policy__name="random")
    vary = {"policy.budget": np.arange(1, 11) / 10}
    found = sensor_sim.optimize(base, vary, require="delivered_fraction<=30%", maximize="score")
    # Two fit. Three near misses, the yardstick and at most two confirmations are scored too.
    assert found.points["ruled_out"].tolist() == [False] * 5 + [True] * 5
    assert inferred() <= 12 * (2 + 3 + 2 + 2)


def test_if_nothing_fits_the_nearest_is_named_and_no_design_is_written(scenario, tmp_path):
    found = sensor_sim.optimize(scenario(), BUDGETS, tmp_path / "out", require="sensor_power_w<=1 nW")
    assert found.best is None and not (tmp_path / "out" / "best.yaml").exists()
    assert "The nearest is policy.budget = 2%" in found.summary["findings"][1]


def test_a_design_that_drops_frames_does_not_win(scenario):
    vary = {"host.mac_rate": ["5 MMAC/s", "1 TMAC/s"]}
    found = sensor_sim.optimize(scenario(), vary, minimize="adc_conversions")
    assert found.points["adc_conversions"].idxmin() == 0 and found.summary["best"] == 1


def test_a_winner_that_fails_on_later_frames_is_not_confirmed(scenario, clip):
    labels = clip / "gt" / "gt.txt"
    rows = labels.read_text().splitlines(keepends=True)
    vary, base = {"policy.budget": [0.6]}, scenario(source__frames=6)
    assert sensor_sim.optimize(base, vary, require="score>=0.6").summary["confirmation"]["runs"][0]["meets"]
    labels.write_text("".join(rows[:6]) + "".join(rows[6:]).replace(",21,20,20,", ",41,20,20,"))
    summary = sensor_sim.optimize(base, vary, require="score>=0.6").summary
    assert summary["confirmation"]["settings"] == {"seed": 1, "source.skip": 6}
    assert "failed its confirmation" in summary["findings"][0]


def test_a_limit_in_the_middle_of_a_prices_range_holds_in_half_of_the_draws(scenario):
    dominant = {"value": "1 kW", "range": ["100 W", "10 kW"]}
    found = sensor_sim.optimize(scenario(host__idle_power=dominant), {"seed": [0]}, minimize="seed")
    limit_w = found.points["system_power_w"][0] * 1.001
    found = sensor_sim.optimize(found.scenario, require=f"system_power_w<={limit_w}")
    assert found.summary["prices"]["meets"] == pytest.approx(0.5, abs=0.15)


def test_a_large_space_stops_at_its_limits_and_resumes(scenario, simulated):
    base = scenario(consumer__name="none", source__frames=3)
    vary = ["policy.budget=1%..100%", "sensor.adc.bits=4..12", "sensor.link.type=mipi,micro-tsv"]
    first = sensor_sim.optimize(base, vary, trials=16, workers=1)
    assert first.summary["designs"] == 101 * 9 * 2
    assert len(first.points.drop_duplicates(list(first.summary["units"]))) == 16
    simulated.clear()
    pd.testing.assert_frame_equal(sensor_sim.optimize(base, vary, trials=16, workers=1).points, first.points)
    assert simulated == []
    assert len(sensor_sim.optimize(base, vary, minutes=1e-9, workers=1).points) == 4


@pytest.mark.parametrize("labelled", [True, False])
def test_a_slow_small_sensor_is_scored_on_every_frame_of_the_footage(scenario, clip, pictures, labelled):
    base = scenario(policy__name="full", source__path=clip if labelled else pictures, source__frame_rate=30)
    slow = sensor_sim.with_overrides(base, {"sensor.frame_rate": 7.5, "sensor.size": "48x32"})
    with Pool(1) as pool:
        (result,) = pool.all([slow], "own")
        scored = Yardstick(base, pool).scored(result)
    lefts = [output.boxes_xywh[0, 0] for output in scored.outputs[scored.source.clips[0].name]]
    np.testing.assert_allclose(lefts, np.repeat([4, 20, 36], 4), atol=1)
    assert scored.totals.system_power_w == result.totals.system_power_w
    if not labelled:  # a box of 20 pixels overlaps by a half until it has moved 6.7
        assert scored.totals.metrics["agreement"] == 0.5


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("policy.budget=10%..50%:5", [0.1, 0.2, 0.3, 0.4, 0.5]),
        ("sensor.frame_rate=1 Hz..100 Hz:3", [1, 10, 100]),
        ("sensor.frame_rate=5..15 Hz:3", [5, 10, 15]),
        ("policy.budget=0..50%:3", [0, 0.25, 0.5]),
        ("sensor.adc.bits=12,4..6,5", [4, 5, 6, 12]),
        ("sensor.link.lane_rate=1 Mb/s..3 Mb/s:3", [1e6, 2e6, 3e6]),
        ("policy.options.floor=0.0..1:3", [0, 0.5, 1]),
        ("source.path=1/../2", ["1/../2"]),
    ],
)
def test_ranges(text, values):
    assert Space.of(sensor_sim.load_scenario(), [text]).axes[0].cells == values


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("system_power_w <= 5mW", 0.005),
        ("battery_life_s>=30 days", 30 * 86400),
        ("link_bytes_per_s<8 Mb/s", 1e6),
        ("response_p99_s≤500 ms", 0.5),
        ("score>=95%", 0.95),
    ],
)
def test_requirements_take_units(text, limit):
    assert Requirement.parse(text).limit == limit


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"require": "system_power_w<=5 ms"}, "wrong unit"),
        ({"require": "system_power_w=5"}, "COLUMN<=VALUE"),
        ({"require": "score>=0.5, system_power_w<=5 mW"}, "expected one"),
        ({"require": "sensed_fraction<=30"}, "write the % sign"),
        ({"require": "system_power<=5"}, "Did you mean 'system_power_w'"),
        ({"maximize": "scor"}, "Did you mean 'score'"),
        ({"maximize": "battery_life_s"}, "needs host.battery"),
        ({"maximize": "score", "minimize": "link_bytes"}, "not both"),
        ({"trials": 0}, "optimize.trials"),
        ({"vary": ["policy.budget=0.5..0.1"]}, "low end first"),
        ({"vary": ["policy.name=nobody"]}, "Every design failed"),
    ],
)
def test_mistakes_are_named(scenario, asked, message):
    with pytest.raises(InputError, match=message):
        sensor_sim.optimize(scenario(), **{"vary": ["policy.budget=0.3"]} | asked)


def test_the_rate_is_not_varied_on_footage_that_has_none(scenario, pictures):
    with pytest.raises(InputError, match=r"set source\.frame_rate"):
        sensor_sim.optimize(scenario(source__path=pictures), ["sensor.frame_rate=5,30"])


def test_the_command(scenario, tmp_path):
    scenario_file = tmp_path / "camera.yaml"
    scenario_file.write_text(json.dumps(scenario().model_dump(mode="json")))
    words = ["--vary", "policy.budget=0.3,0.6", "--require", "map>=0.6", "--out", str(tmp_path / "out")]
    done = CliRunner().invoke(groups.app, ["optimize", str(scenario_file), *words])
    assert done.exit_code == 0 and "best.yaml" in done.output and "The best design is" in done.output
