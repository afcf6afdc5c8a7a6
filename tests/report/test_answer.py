import copy

import pytest

import sensor_sim
from sensor_sim.report import answer
from sensor_sim.report.terminal import print_answer
from sensor_sim.results.summary import RunSummary


@pytest.fixture
def summary(scenario):
    return lambda changes=None: sensor_sim.run(scenario(changes)).summary


@pytest.fixture
def round_figures(summary):
    run = copy.deepcopy(summary())
    full = {"sensor_power_w": 0.010, "frontend_power_w": 0.012, "system_power_w": 0.104}
    run["full_readout"] |= full | {"link_bytes_per_s": 8e6, "metrics": {"map": 0.8}}
    run["full_readout"]["response_s"] = {"p50": 0.025, "p99": 0.03}
    run |= {
        "response_s": {"p50": 0.05, "p99": 0.06},
        "score_difference": {"value": -0.1, "low": -0.15, "high": -0.05},
    }
    ours = {"sensor_power_w": 0.006, "frontend_power_w": 0.008, "system_power_w": 0.100}
    return run | ours | {"link_bytes_per_s": 2e6, "metrics": {"map": 0.7}, "sensed_fraction": 0.25}


def lead(run):
    return answer.lead(RunSummary(**run))


def notes(run):
    return answer.notes(RunSummary(**run))


def cards(run):
    return answer.cards(RunSummary(**run))


def titles(run):
    return [note.title for note in notes(run)]


def test_the_lead_states_the_saving_and_its_cost(round_figures):
    assert lead(round_figures) == (
        "System power falls by 3.8%, from full readout's 104 mW to 100 mW. "
        "The consumer's mAP is 0.700 against 0.800, a loss (95% interval of the change: -0.150 to -0.050). "
        "The median response takes 50 ms, against 25 ms."
    )
    causes = answer.causes(RunSummary(**round_figures))
    assert causes == "With 25% of a full readout's conversions, sensor power falls by 40%."


def test_a_slight_saving_does_not_go_from_a_figure_to_the_same_figure(round_figures):
    run = round_figures | {"system_power_w": 0.1039}
    assert lead(run).startswith("System power falls by 0.1%, and is 104 mW. ")


def test_a_doubt_about_the_labels_is_a_warning_only_if_they_score_something(round_figures):
    round_figures["source"]["label_notes"] = ["They look shifted."]
    assert "Check the labels." in titles(round_figures)
    assert "Check the labels." not in titles(round_figures | {"headline_metric": None})


@pytest.mark.parametrize(("ours", "word"), [(0.81, "gain"), (0.79, "loss")])
def test_a_loss_is_hedged_as_a_gain_is(round_figures, ours, word):
    gap = {"value": ours - 0.8, "low": ours - 0.85, "high": ours - 0.75}
    run = round_figures | {"metrics": {"map": ours}, "score_difference": gap}
    assert f"a {word} that may be noise (95% interval of the change: {ours - 0.85:+.3f} to" in lead(run)
    assert (cards(run)[1].tone, cards(run)[1].details[0][:12]) == ("plain", "95% interval")
    assert f"a {word} that may be noise" in lead(run | {"score_difference": None})


def test_the_summary_holds_the_very_sentences_that_the_terminal_prints(scenario, capsys):
    result = sensor_sim.run(scenario({"host.mac_rate": "100 MMAC/s", "policy.name": "oracle"}))
    print_answer(result.totals)
    warnings = result.summary["warnings"]
    assert len(warnings) > 3
    assert capsys.readouterr().out.splitlines()[-len(warnings) :] == warnings


def test_the_closing_table_sets_the_run_beside_full_readout(round_figures, capsys):
    print_answer(RunSummary(**round_figures))
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert lines[0].startswith("System power falls by 3.8%")
    assert "Median response 50 ms 25 ms \N{MULTIPLICATION SIGN} 2.0" in lines
    assert "Sensor power 6 mW 10 mW -40%" in lines
    assert "mAP 0.700 0.800 -0.100" in lines
    assert "95% interval of the change -0.150 to -0.050" in lines
    assert any("projections" in line for line in lines)


def test_the_ranges_of_power_and_of_the_saving_are_told_apart(round_figures):
    round_figures |= {"power_range_w": {"sensor": [0.002, 0.02]}, "saving_range": {"sensor": [-0.1, 0.6]}}
    ranges = [
        "At the lowest and highest prices: 2 mW to 20 mW",
        "Saving, with both priced alike: -10% to 60%",
    ]
    assert cards(round_figures)[4].details[1:] == ranges
    assert "The saving depends on the assumptions." in titles(round_figures)


@pytest.mark.parametrize(
    ("changes", "warning"),
    [
        ({"policy.placement": "sensor", "sensor.processor.idle_power": "1 W"}, "costs more than it saves."),
        ({"host.mac_rate": "100 MMAC/s"}, "frames dropped."),
        ({"host.mac_rate": "100 MMAC/s"}, "Full readout drops"),
        ({"sensor.link.upload_rate": "1 kbit/s"}, "Late plans"),
        ({"policy.name": "oracle"}, "an oracle"),
        ({"sensor.preset": "column-parallel"}, "More was converted than delivered"),
        ({"source.ignore_labels": True}, "agreement, not accuracy"),
    ],
)
def test_a_warning_appears_only_when_it_is_true(summary, changes, warning):
    assert any(warning in title for title in titles(summary(changes)))
    assert not any(warning in title for title in titles(summary()))


def test_only_chips_that_switch_off_patches_are_projections(summary):
    assert "These savings are projections." in titles(summary())
    assert "These savings are projections." not in titles(summary({"sensor.preset": "column-parallel"}))


def test_a_net_cost_names_the_block_that_causes_it(summary):
    run = summary({"policy.placement": "sensor", "sensor.processor.idle_power": "1 W"})
    assert notes(run)[0].text.endswith("The block that grows most is policy, by 1 W.")
    assert "System power rises" in lead(run)


def test_no_accuracy_is_claimed_without_a_score(summary, round_figures):
    assert "cost in accuracy is unknown" in lead(summary({"consumer.name": "none"}))
    assert "cost in accuracy is unknown" in lead(round_figures | {"metrics": {"map": None}})
