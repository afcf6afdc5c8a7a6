"""Nothing that a policy looks at, remembers or is told is free."""

import numpy as np
import pytest

from sensor_sim import Policy
from tests.rig import Recorder, Scripted, counts, grey, play

ALL = [[1, 1], [1, 1]]
DEMOSAIC_MACS = 19 * 32 * 32


class Looks(Policy):
    budget_rule = "none"

    def plan(self, view):
        view.image()
        return np.array(ALL)


@pytest.mark.parametrize(
    ("settings", "frames_drawn_for_it"),
    [({}, 0), ({"policy.placement": "sensor"}, 3), ({"consumer.schedule": 4}, 2)],
)
def test_a_policy_pays_for_the_pictures_that_nobody_else_draws(settings, frames_drawn_for_it):
    _, simulation = play(grey(4), settings, Looks(), Recorder())
    assert counts(simulation)["policy.macs"] == frames_drawn_for_it * DEMOSAIC_MACS


def test_a_policys_state_leaks_like_its_weights():
    policy = Scripted(ALL)
    policy.weight_bytes, policy.state_bytes = 1000, 200
    _, simulation = play(grey(3), {}, policy, rate_hz=30)
    assert counts(simulation)["policy.retention"] == pytest.approx(1200 * 0.1)


@pytest.mark.parametrize("name", ["change", "glance", "rnn"])
def test_policies_that_remember_each_patch_pay_more_on_a_larger_array(name):
    def byte_s(side):
        return counts(play(grey(2, side, side), {"policy.name": name})[1])["policy.retention"]

    assert byte_s(128) > byte_s(64)


def test_a_policy_on_the_sensor_is_told_when_an_adaptive_schedule_is_due():
    def uploaded_bytes(schedule):
        settings = {"policy.placement": "sensor", "consumer.schedule": schedule}
        return counts(play(grey(5), settings, Scripted(ALL))[1])["link.upload"]

    assert (uploaded_bytes("adaptive"), uploaded_bytes(2)) == (5 * 2, 0)
