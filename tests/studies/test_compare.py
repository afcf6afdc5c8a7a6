import json

import pandas as pd
import pytest
from typer.testing import CliRunner

import sensor_sim
from sensor_sim import InputError
from sensor_sim.cli.groups import app
from sensor_sim.execution.pool import Pool
from sensor_sim.results.paired import paired
from sensor_sim.results.verdicts import break_even, pareto_front
from sensor_sim.scenario.load import scenario_yaml


def by_label(comparison):
    return comparison.points.set_index("label")


@pytest.mark.parametrize(
    "settings",
    [{}, {"policy__keyframes": 4}, {"sensor__preset": "column-parallel"}, {"host__mac_rate": "15 MMAC/s"}],
)
def test_rivals_get_the_conversions_that_the_candidate_really_made(scenario, plugins, settings):
    done = sensor_sim.compare(scenario(**settings), [f"{plugins}:Stripes"], [0.2])
    points = by_label(done)
    ours = points.loc["Stripes"]
    assert ours["sensed_fraction"] > 0.25 or ours["dropped_frames"]
    assert points.loc["binning", "adc_conversions"] == pytest.approx(ours["adc_conversions"], rel=0.03)
    assert points.loc["random", "adc_conversions"] == pytest.approx(ours["adc_conversions"], rel=0.25)
    assert (
        0 <= ours["sensed_fraction"] - points.loc["frame-skip", "sensed_fraction"] <= 1 / 12
        or ours["dropped_frames"]
    )
    assert (
        points.loc["smaller", "adc_conversions"] == pytest.approx(ours["adc_conversions"], rel=0.08)
        or ours["dropped_frames"]
    )
    assert points.loc[["binning", "binning+fuse", "frame-skip"], "keyframes"].tolist() == [0, 0, 0]
    for _, pair in done.pairs[done.pairs["label"] == "Stripes"].iterrows():
        ratio = points.loc[pair["rival"], "adc_conversions"] / ours["adc_conversions"]
        assert pair["conversions_ratio"] == pytest.approx(ratio)
        assert pair["matched"] == (abs(ratio - 1) <= 0.05)
        assert pair["difference"] == pytest.approx(ours["score"] - points.loc[pair["rival"], "score"])


def test_a_point_is_the_mean_of_cold_runs_and_a_repeat_does_no_work(scenario, cold, simulated, inferred):
    done = sensor_sim.compare(scenario(seed=5), ["random"], ["25 %"], seeds=2, rivals=False)
    simulated.clear(), inferred()
    again = sensor_sim.compare(scenario(seed=5), ["random"], ["25 %"], seeds=2, rivals=False)
    assert (simulated, inferred()) == ([], 0)
    pd.testing.assert_frame_equal(done.points, again.points)
    assert done.summary == again.summary and done.points["label"].tolist() == ["full", "random"]

    a, b = (cold(scenario(policy__name="random", policy__budget=0.25, seed=seed)).summary for seed in (5, 6))
    point = by_label(done).loc["random"]
    assert point["score"] == pytest.approx((a["metrics"]["map"] + b["metrics"]["map"]) / 2)
    assert point["score_low"] < point["score"] < point["score_high"]
    assert point["retained"] == pytest.approx(point["score"] / by_label(done).loc["full", "score"])
    assert point["sensor_power_w"] == pytest.approx((a["sensor_power_w"] + b["sensor_power_w"]) / 2, abs=0)
    expected = point["system_power_w"] / 30 * point["latency_p50_s"]
    assert point["energy_delay_j_s"] == pytest.approx(expected, rel=1e-9, abs=0)


def test_the_cheapest_design_keeps_the_score_and_is_no_oracle(scenario):
    done = sensor_sim.compare(scenario(), budgets=[0.15, 0.6])
    points = done.points
    oracles = points[points["oracle"]]
    assert set(oracles["label"]) == {"oracle (oracle)"} and (oracles["retained"] >= 0.95).any()
    assert not oracles.filter(like="pareto").any(axis=None)
    assert "oracle" not in " ".join([*done.summary["findings"], *done.pairs["rival"]])
    enough = points[~points["oracle"] & (points["score"] >= 0.95 * points["score"][0])]
    assert done.summary["cheapest"]["sensor"] == enough["sensor_power_w"].idxmin()


def test_footage_on_which_the_floor_scores_as_well_decides_nothing(scenario, clip, draw):
    done = sensor_sim.compare(scenario(sensor__noise=False, source__path=draw(clip, step=0)), budgets=[0.1])
    floor = by_label(done).loc["floor"]
    assert (floor["role"], floor["sensed_fraction"], floor["score"]) == ("floor", 1 / 12, pytest.approx(1))
    assert done.summary["findings"][0].startswith("This footage decides nothing")
    assert "rival" not in " ".join(done.summary["findings"])
    assert done.summary["recommended"] is None and not done.points["recommended"].any()


def test_rivals_that_do_not_apply_are_left_out_and_named(scenario, pictures):
    done = sensor_sim.compare(scenario(source__path=pictures, source__kind="stills"), budgets=[0.3])
    assert done.points["label"].tolist() == ["full", "change", "random", "binning", "smaller"]
    notes = " ".join(done.summary["notes"])
    assert "frame-skip is left out" in notes and "oracle is left out" in notes
    assert done.summary["metric"] == "agreement" and done.clips.empty


@pytest.mark.parametrize("labelled", [True, False])
def test_a_smaller_sensor_is_added_where_the_consumer_shrinks_its_input(scenario, clip, pictures, labelled):
    chosen = scenario(consumer__input_size=48, source__path=clip if labelled else pictures)
    points = by_label(sensor_sim.compare(chosen, budgets=[0.3]))
    small, full = points.loc["full 48x32"], points.loc["full"]
    assert small["sensed_fraction"] == 0.25 and small["score"] > 0.6
    assert small["sensor_saving"] == pytest.approx(1 - small["sensor_power_w"] / full["sensor_power_w"])


def test_trackers_are_scored_clip_by_clip(scenario, plugins, clip, draw, cold):
    draw(clip.with_name("slow"), step=1)
    chosen = scenario(source__path=clip.parent, consumer__name=f"{plugins}:Smoothing")
    done = sensor_sim.compare(chosen, budgets=[0.3], metric="deta", rivals=False)
    expected = cold(chosen).summary
    clips = done.clips[done.clips["label"] == "change"].set_index("clip")
    assert clips["score"].to_dict() == pytest.approx(
        {n: m["deta"] for n, m in expected["metrics_by_clip"].items()}
    )
    assert (clips["score_low"] <= clips["score"]).all() and "first_detection_s" in done.points


def test_the_command_reports_a_failing_policy_and_finishes_the_others(scenario, plugins, tmp_path):
    (tmp_path / "s.yaml").write_text(scenario_yaml(scenario()))
    arguments = ["--policies", f"{plugins}:Stripes,change+black", "--option", "Stripes.trouble=raise"]
    arguments += ["--budgets", "20%", "--out", str(tmp_path / "out")]
    done = CliRunner().invoke(app, ["compare", str(tmp_path / "s.yaml"), *arguments])
    assert done.exit_code == 1 and "ZeroDivisionError" in done.output and "change+black" in done.output
    points = pd.read_csv(tmp_path / "out" / "points.csv").set_index("label")
    assert points["error"].dropna().index.tolist() == ["Stripes"]
    assert points.loc["change+black", "fill"] == "black"
    assert json.loads((tmp_path / "out" / "summary.json").read_text())["failed"] == 1
    assert (tmp_path / "out" / "report.html").is_file()


@pytest.mark.parametrize(
    "arguments, message",
    [
        ({"policies": ["chnage"]}, "Did you mean 'change'"),
        ({"policies": ["change+fuze"]}, "Did you mean 'fuse'"),
        ({"budgets": [30]}, "policy.budget"),
        ({"metric": "accuracy"}, "--metric"),
        ({"seeds": 0}, "a seed"),
        ({"seeds": 10**9}, "10,000"),
        ({"options": {"rnn": {"weights": "salient"}}}, "not being compared"),
        ({"workers": 0}, "--workers"),
    ],
)
def test_mistakes_cost_no_simulation(scenario, simulated, arguments, message):
    with pytest.raises(InputError, match=message):
        sensor_sim.compare(scenario(), **arguments)
    assert simulated == []


def test_the_pareto_front_keeps_ties_and_drops_the_beaten():
    costs, scores = [1, 2, 2, 3, 3, 0.5, 0.1], [0.2, 0.5, 0.5, 0.5, 0.9, 1.0, None]
    points = pd.DataFrame({"cost": costs, "score": scores, "error": None, "higher_is_better": True})
    points["objections"] = ["oracle" * (place == 5) for place in points.index]
    assert pareto_front(points, "cost").tolist() == [True, True, True, False, True, False, False]


@pytest.mark.parametrize(
    "excess_w, budget, how",
    [
        ([-3, -1, 3], 0.25, "interpolated"),
        ([1, 2, 3], 0.1, "already"),
        ([-4, -3, -1], 0.5, "extrapolated"),
        ([-9, -8, -7], None, "never"),
        ([-1, -1, -1], None, "never"),
    ],
)
def test_break_even_by_hand(excess_w, budget, how):
    assert break_even([0.1, 0.2, 0.4], excess_w) == (pytest.approx(budget), how)


def test_any_two_results_can_be_paired(scenario):
    low, high, same = Pool(1).all([scenario(policy__budget=budget) for budget in (0.05, 0.9, 0.9)])
    gap = paired([low], [high])
    assert gap.value == pytest.approx(low.summary["metrics"]["map"] - high.summary["metrics"]["map"])
    assert gap.low < gap.value < gap.high < 0
    assert paired([high], [same], "mar").high == 0


def test_verdicts_follow_the_direction_of_the_metric(scenario, plugins):
    tracked = scenario(consumer__name=f"{plugins}:Smoothing")
    overlap, distance = (
        sensor_sim.compare(tracked, budgets=[0.1, 0.6], metric=name) for name in ("motp_iou", "motp_distance")
    )
    # One is 1 minus the other, so they must rank alike.
    assert {"better", "worse"} & set(overlap.pairs["outcome"])
    assert distance.pairs["outcome"].tolist() == overlap.pairs["outcome"].tolist()
    front = distance.points[distance.points["pareto_sensor"]].sort_values("sensor_power_w")
    assert len(front) > 1 and front["score"].is_monotonic_decreasing
    assert (distance.points["retained"] < 1).tolist() == (overlap.points["retained"] < 1).tolist()
    rivals = [
        [text.partition(" with ")[0] for text in done.summary["findings"] if "rival" in text]
        for done in (overlap, distance)
    ]
    assert rivals[0] == rivals[1] != []
