"""The pages of sweeps, comparisons and diffs."""

import re
import shutil

import pandas as pd
import pytest

import sensor_sim
from sensor_sim.report.blocks import Note
from sensor_sim.report.build import page_of, write_figures
from sensor_sim.report.compare_findings import comparison_findings
from sensor_sim.report.interactive import plotly_figure
from tests.report.conftest import SPOTTER


def charts(folder):
    return {chart.name: chart for chart in page_of(folder).charts()}


def test_a_comparison_plots_every_design_and_marks_the_oracle(scenario, tmp_path):
    comparison = sensor_sim.compare(scenario(), ["change"], [0.1, 0.5], tmp_path / "out", workers=1)
    points = comparison.points
    marks = {one.name: one for one in charts(tmp_path / "out")["score-against-sensor-power"].series}
    front, star = marks.pop("Pareto front"), marks.pop("Recommended")
    series = marks.values()
    assert list(star.y) == pytest.approx([points["score"][comparison.summary["recommended"]]])
    drawn = sorted((one.name, x, y) for one in series for x, y in zip(one.x, one.y, strict=True))
    expected = sorted(points[["label", "sensor_power_w", "score"]].itertuples(index=False))
    assert [name for name, _, _ in drawn] == [name for name, _, _ in expected]
    assert [xy for _, *xy in drawn] == [pytest.approx(xy, rel=1e-12, abs=0) for _, *xy in expected]
    assert len(front.x) == points["pareto_sensor"].sum()


def test_a_comparison_without_a_consumer_shows_costs_alone(scenario, tmp_path):
    sensor_sim.compare(scenario({"consumer.name": "none"}), ["random"], [0], tmp_path / "out", workers=1)
    assert set(charts(tmp_path / "out")) == {
        f"{scope}-power-against-conversions" for scope in ("sensor", "frontend", "system")
    }


def test_a_sweep_draws_a_curve_for_each_other_setting_and_reports_failures(scenario, tmp_path, open_report):
    vary = {
        "policy.name": ["random", "oracle", "<b>x</b>"],
        "sensor.adc.energy_per_conversion": ["10 pJ", "1 nJ"],
    }
    sweep = sensor_sim.sweep(scenario(), vary, tmp_path / "out", workers=1)
    drawn = charts(tmp_path / "out")
    random, oracle, *_ = drawn["sensor-power"].series
    assert (random.name, oracle.name) == ("policy random", "policy oracle (oracle)")
    assert list(random.x) == [1e-11, 1e-9]
    assert list(random.y) == pytest.approx(list(sweep.points["sensor_power_w"][:2]), rel=1e-12, abs=0)
    for name, power in ("power-by-block", "system_power_w"), ("frontend-power-by-block", "frontend_power_w"):
        stacked_w = list(drawn[name].bars[-1].ends)
        assert stacked_w == pytest.approx(list(sweep.points[power][:4]), rel=1e-9, abs=0)

    text = open_report(tmp_path / "out").locator("main").text_content()
    assert "2 of 6 points failed" in text
    assert "<b>x</b>" in text


@pytest.mark.parametrize(
    "vary",
    [
        {"policy.keyframes": ["none", 4]},
        {"sensor.sequencer.power_gating": [True, False], "sensor.exposure": [None, "1 ms"]},
        {
            "host.idle_power": [i / 100 for i in range(20)],
            "host.energy_per_mac": [i * 1e-13 for i in range(20)],
        },
    ],
)
def test_words_switches_and_large_grids_can_be_drawn(scenario, tmp_path, vary):
    points = sensor_sim.sweep(scenario({"consumer.name": "none"}), vary, tmp_path / "out", workers=1).points
    assert sum(len(one.y) for one in charts(tmp_path / "out")["system-power"].series if one.labels) == len(
        points
    )
    assert (tmp_path / "out" / "report.html").stat().st_size < 6e6


def test_a_diff_shows_both_causes_and_the_warnings_of_each_run(run, tmp_path, open_report):
    a = run({"sensor.adc.energy_per_conversion": "20 pJ", "policy.keyframes": "none"}, "a", report=False)
    changes = {"sensor.adc.energy_per_conversion": "40 pJ", "sensor.preset": "column-parallel"}
    b = run(changes | {"policy.name": "full"}, "b", report=False)
    sensor_sim.diff(a, b, tmp_path / "out")
    page = open_report(tmp_path / "out")
    # 30 frames a second of 96 x 64 pixels, of which A reads a quarter.
    row = page.locator("tr", has_text="adc.conversions").inner_text().replace("\N{MULTIPLICATION SIGN}", "x")
    assert row.split("\t")[1:4] == [
        "46,080 conversions/s x 20 pJ = 922 nW",
        "184,320 conversions/s x 40 pJ = 7.37 µW",
        "+6.45 µW",
    ]
    notes = [block.title for block in page_of(tmp_path / "out").opening if isinstance(block, Note)]
    assert "A: These savings are projections." in notes

    write_figures(tmp_path / "out", tmp_path / "figures")
    assert (tmp_path / "figures" / "causes.pdf").read_bytes().startswith(b"%PDF")


def test_a_diff_of_equal_runs_says_so(run, tmp_path):
    folder = run(report=False)
    sensor_sim.diff(folder, folder, tmp_path / "out")
    assert pd.read_csv(tmp_path / "out" / "settings.csv").empty
    assert "The two scenarios are the same." in (tmp_path / "out" / "report.html").read_text("utf-8")


def test_a_tracker_on_several_clips_is_scored_clip_by_clip(scenario, clip, tmp_path, open_report):
    for name in ("007", "=cmd"):
        shutil.copytree(clip, tmp_path / "set" / name / "img1")
        (tmp_path / "set" / name / "gt").mkdir()
        shutil.copy(clip.with_name("gt.txt"), tmp_path / "set" / name / "gt")
    source = {"source.path": str(tmp_path / "set"), "source.labels": None}
    tracked = scenario(source | {"consumer.name": f"{SPOTTER}:Follower"})

    sensor_sim.run(tracked, tmp_path / "run")
    page = open_report(tmp_path / "run")
    page.locator("output", has_text="=cmd, frame 0").wait_for()
    page.get_by_text("HOTA by clip").click()
    assert page.locator("details td:first-child").all_inner_texts() in (["007", "=cmd"], ["=cmd", "007"])

    sensor_sim.compare(tracked, ["random"], [0.5], tmp_path / "out", rivals=False, workers=1)
    html = (tmp_path / "out" / "report.html").read_text("utf-8")
    assert ">007</td>" in html
    assert ">=cmd</td>" in html


def test_a_large_sweep_draws_a_sample_with_its_recommended_point_and_tooltips_in_units(scenario, tmp_path):
    vary = {
        "host.idle_power": [i / 100 for i in range(40, 0, -1)],
        "host.energy_per_mac": [i * 1e-13 for i in range(20)],
    }
    sweep = sensor_sim.sweep(scenario({"policy.name": "binning"}), vary, tmp_path / "out", workers=1)
    chart = charts(tmp_path / "out")["score-against-cost"]
    assert sum(len(one.labels) for one in chart.series) == 600
    assert len({one.colour for one in chart.series if one.labels}) == 5
    star = chart.series[-1]
    assert list(star.x) == pytest.approx([sweep.points["system_power_w"].min()], rel=1e-9, abs=0)
    first = plotly_figure(chart)["data"][0]
    assert first["hoverinfo"] == "text" and re.search(
        r"System power: [\d.]+ mW<br>mAP: ", first["hovertext"][0]
    )


def test_a_study_of_a_consumer_that_only_costs_says_that_nothing_was_scored(scenario):
    costing = scenario({"consumer.name": "cost", "consumer.options.macs": 1000})
    notes = sensor_sim.sweep(costing, {"policy.budget": [0.1, 0.5]}, workers=1).summary["notes"]
    assert any(note.startswith("Nothing was scored") for note in notes)
    assert not any("no consumer" in note for note in notes)


def test_scopes_that_break_even_at_one_budget_are_named_together():
    powers_w = {"sensor": [0.5, 1.5], "frontend": [0.5, 1.5], "system": [0.25, 0.5]}
    points = pd.DataFrame({f"{scope}_power_w": watts for scope, watts in powers_w.items()})
    points = points.assign(**{f"full_{scope}_power_w": 1.0 for scope in powers_w})
    points = points.assign(label="ours", role="candidate", budget=[0.1, 0.3], error=None, objections="")
    assert comparison_findings(points, pd.DataFrame(), None, "system") == [
        "ours costs more than it saves in sensor power and front-end power above a budget of about 20%; "
        "in system power above a budget of about 70% (extrapolated)."
    ]
