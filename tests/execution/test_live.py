"""Objects handed over in Python, and which simulations a run makes."""

import numpy as np
import pytest
from typer.testing import CliRunner

import sensor_sim
from sensor_sim import ConsumerSettings, InputError
from sensor_sim.cli.groups import app
from sensor_sim.execution.pool import Pool
from sensor_sim.scenario.load import scenario_yaml
from tests.studies.conftest import clip, inferred, pictures, plugins, scenario, simulated  # noqa: F401
from tests.studies.plugins import Bright

# ruff: noqa: F811


class First(sensor_sim.Policy):
    def __init__(self, patches=3):
        self.patches = patches

    def fingerprint(self):
        return "the same whatever its state"

    def plan(self, view):
        return self.grid.first(np.arange(self.patches), view.budget)


class Quiet(Bright):
    def fingerprint(self):
        return "the same whatever its state"

    def infer(self, frames):
        return [self.detect(frame.image) for frame in frames]


def test_objects_that_change_are_never_served_from_the_cache(scenario):
    policy, consumer = First(), Quiet(ConsumerSettings())
    for policy.patches, consumer.threshold, boxes in (3, 150, 1), (5, 150, 1), (5, 255, 0):
        result = sensor_sim.run(scenario(), policy=policy, consumer=consumer)
        assert result.readout["square"][-1].sum() == policy.patches
        assert len(result.outputs["square"][0].scores) == boxes


def test_objects_are_compared_by_their_labels_in_this_process(scenario):
    policies = {"few": First(2), "more": First(4)}
    points = sensor_sim.compare(scenario(), policies, [0.3], consumer=Quiet, rivals=False, workers=2).points
    conversions = points.set_index("label")["adc_conversions"]
    assert conversions["more"] - conversions["few"] == 11 * 2 * 64
    twins = sensor_sim.compare(scenario(), [First(2), First(4)], "30%", rivals=False).points
    assert twins["label"].tolist()[:3] == ["full", "First", "First 2"]


def test_an_object_can_be_checked():
    assert all(check.passed for check in sensor_sim.check_policy(First()))


def test_what_an_object_cannot_do_is_refused(scenario, tmp_path):
    sensor_sim.run(scenario(), tmp_path / "out", policy=First(), report=False)
    with pytest.raises(InputError, match="was an object in Python"):
        sensor_sim.run(tmp_path / "out" / "scenario.yaml")
    with pytest.raises(InputError, match="not a subclass"):
        sensor_sim.run(scenario(), policy=object())
    with pytest.raises(InputError, match="built already"):
        sensor_sim.sweep(scenario(), {"policy.options.patches": [1]}, policy=First())
    with pytest.raises(InputError, match="class 1 is 'cat'"):
        sensor_sim.run(scenario(), consumer=Quiet(ConsumerSettings(class_names={1: "cat"})))


def test_full_readout_is_simulated_once(scenario, simulated):
    alone = sensor_sim.run(scenario(policy__name="full")).totals
    assert len(simulated) == 1
    assert alone.system_power_w == sensor_sim.run(scenario()).totals.full_readout.system_power_w


def test_the_command_can_leave_out_full_readouts_network(scenario, inferred, tmp_path):
    (tmp_path / "s.yaml").write_text(scenario_yaml(scenario()))
    words = ["run", str(tmp_path / "s.yaml"), "--no-score-full", "--out", str(tmp_path / "out")]
    assert CliRunner().invoke(app, words).exit_code == 0
    assert inferred() == 12


def test_full_readout_is_priced_without_its_network(scenario, inferred, pictures):
    scheduled = scenario(consumer__schedule=4)
    quick = sensor_sim.run(scheduled, score_full=False).totals
    assert inferred() <= 2 * 3 and not quick.full_readout.metrics
    whole = sensor_sim.run(scheduled).totals
    assert (quick.saving, quick.metrics) == (whole.saving, whole.metrics)
    assert quick.saving_split == whole.saving_split != {}
    with pytest.raises(InputError, match="Without labels"):
        sensor_sim.run(scenario(source__path=pictures), score_full=False)


@pytest.mark.parametrize(("policy", "follows"), [("change", False), ("glance", True)])
def test_counts_without_the_network_say_whether_they_are_exact(scenario, inferred, policy, follows):
    with Pool(1) as pool:
        (counted,) = pool.all([scenario(policy__name=policy)], "none")
        assert inferred() == 0 and counted.measurement.simulation.followed_answers == follows
        (whole,) = pool.all([scenario(policy__name=policy)])
    assert follows or counted.totals.energy_j == whole.totals.energy_j
