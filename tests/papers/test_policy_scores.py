import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from sensor_sim.assets import SCENARIOS
from sensor_sim.cli.groups import app
from sensor_sim.errors import InputError
from sensor_sim.papers.policies import load_definition
from sensor_sim.report.build import page_of, write_figures, write_report
from sensor_sim.report.policies_page import headline_section
from sensor_sim.report.policy_findings import conclusion
from sensor_sim.results.stored import Stored
from tests.studies.conftest import draw_clip, simulated  # noqa: F401 - a fixture

FIRST_RELEASE = """
tasks:
  - title: Squares
    consumer: toys.py:Bright
    metrics: [map]
    footage: {slow: {path: slow}, fast: {path: fast}}
    designs:
      random: {shares: [0.25], against: [binning], policy: {name: random}}
      binning: {shares: [0.25], policy: {name: binning, keyframes: none}}
"""
CURVES = """
tasks:
  - title: Squares
    consumer: toys.py:Bright
    metrics: [map]
    seeds: 3
    footage: {slow: {path: slow}, fast: {path: fast}}
    new_places: [fast]
    designs:
      scheduled:
        policy: {name: binning}
        set: {consumer.schedule: 2, consumer.between: velocity}
        vary: {policy.budget: [10%, null]}
      slower: {role: rival, policy: {name: frame-skip}, scale: 0.5, vary: {policy.budget: [50%]}}
      floor: {role: floor}
      left-out: {policy: {name: nothing}}
"""


@pytest.fixture
def reproduce(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    draw_clip(tmp_path / "slow", step=2)
    draw_clip(tmp_path / "fast", step=5)
    shutil.copy(Path(__file__).parents[1] / "studies/plugins.py", "toys.py")

    def run(definition, *options):
        Path("d.yaml").write_text(definition)
        words = ["reproduce", "policies", ".", "--file=d.yaml", "--out=out", "--workers=1", *options]
        printed = CliRunner().invoke(app, [*words, "--set=sensor.patch=4"], catch_exceptions=False).output
        return printed, pd.read_csv("out/scores.csv"), pd.read_csv("out/pairs.csv")

    return run


def test_designs_are_scored_at_equal_conversions_with_the_keyframe_counted(reproduce):
    _, scores, pairs = reproduce(FIRST_RELEASE)
    assert scores[scores.design != "full"].sensed_fraction.tolist() == pytest.approx([0.25] * 6, abs=0.003)
    by_design = scores.pivot(index="footage", columns="design", values="score")
    differences = pairs.set_index("footage").difference
    assert differences.to_dict() == pytest.approx((by_design["random"] - by_design["binning"]).to_dict())
    assert len(headline_section(Stored(Path("out"))).blocks[-2].rows) == 3
    assert page_of(Path("out")).facts == ["sensor.patch=4"]


def test_a_subset_of_curves_is_concluded_on_pooled_and_on_the_new_place(reproduce):
    printed, scores, _ = reproduce(CURVES, "--only=scheduled,slower,floor", "--seeds=1")
    pooled = scores[scores.footage == "All sequences"].set_index(["design", "setting"])
    assert set(scores.seeds) == {1}
    assert pooled.macs_share["scheduled", "default"] == pooled.macs_share["slower", "budget 50%"] == 0.5
    assert pooled.sensed_fraction["slower", "budget 50%"] == 0.5 * 0.25
    assert pooled.consumer_runs["floor", "default"] == 2
    assert "Squares, pooled over 2 sequences: scheduled takes" in printed and "Squares, on fast:" in printed
    assert "on slow" not in printed
    assert "The frames of slow continue the clips" in Path("out/report.html").read_text()


def test_a_mistake_costs_no_simulation(reproduce, simulated):  # noqa: F811
    with pytest.raises(InputError, match="Did you mean 'slower'"):
        reproduce(CURVES, "--only=slowr")
    with pytest.raises(InputError, match="nothing"):
        reproduce(CURVES)
    assert simulated == []


def test_the_best_rival_at_an_equal_score_by_hand():
    designs = [
        ("full", "full", 0.6, 1.0),
        ("ours", "candidate", 0.5, 0.1),
        ("slower", "rival", 0.45, 0.1),
        ("slower", "rival", 0.55, 0.4),
        ("smaller", "rival", 0.3, 0.01),  # would need 0.01 * 100 ** (2 / 3) = 0.215 W
        ("every pixel", "full-scheduled", 0.54, 0.11),
    ]
    scores = pd.DataFrame(designs, columns=["design", "role", "score", "system_power_w"])
    scores = scores.assign(
        task="T", footage="F", new_place=None, setting="default", metric="deta", error=None
    )
    scores = scores.assign(higher_is_better=True, objections="", share=np.nan, macs_share=0.08)
    scores = scores.assign(retained=scores.score / 0.6, power_share=scores.system_power_w)
    assert conclusion(scores) == [
        "T, on F: ours takes 10% of full readout's system power and 8% of its MACs, and "
        "keeps 83.3% of its DetA. "
        "For the same DetA the best rival, slower, needs about 200 mW (between 100 mW and 400 mW); "
        "ours takes 100 mW, 50% of that. "
        "With every pixel read, the schedule alone takes 110 mW and keeps 90% of the DetA."
    ]


def test_the_first_releases_tables_have_a_page_and_figures(tmp_path):
    header = "task,footage,design,share,metric,score,score_low,score_high,retained,retained_low,retained_high"
    header += ",sensed_fraction,sensor_power_w,frontend_power_w,system_power_w"
    rows = [
        ["T", "day/night", name, share, "deta", *[score] * 3, *[score / 0.5] * 3, share, 1, 2, watts]
        for name, share, score, watts in (("full", 1, 0.5, 4), ("a", 0.1, 0.4, 3), ("b", 0.1, 0.45, 2))
    ]
    pd.DataFrame(rows, columns=header.split(",")).to_csv(tmp_path / "scores.csv", index=False)
    (tmp_path / "pairs.csv").write_text(
        "task,footage,design,share,metric,rival,difference,difference_low,difference_high\n"
        "T,day/night,a,0.1,deta,b,-0.05,-0.06,-0.04\n"
    )
    assert page_of(tmp_path).opening[0].text == (
        "T, on day/night: a at 10% takes 75% of full readout's system power, and keeps 80% of its DetA. "
        "Its DetA is 0.400. The best rival at these conversions, b, scores 0.450 on 50% of full readout's "
        "power."
    )
    assert "a (10%) minus b (10%)" in write_report(tmp_path).read_text("utf-8")
    write_figures(tmp_path, tmp_path / "figures")
    assert (tmp_path / "figures" / "t-day-night-deta-against-conversions.svg").is_file()


def test_the_shipped_definition_loads_and_reports_on_held_out_frames_only():
    tracking, per_frame, *stills = load_definition(SCENARIOS / "policy-scores.yaml").tasks
    for contest in (tracking, per_frame):
        for _, design in contest.entries(Path("data"), ()):
            assert [window.source.skip for window in design.windows] == [300, 350, 0]
    assert all(dict(contest.entries(Path("data"), ())) for contest in stills)
