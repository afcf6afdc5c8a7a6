"""When the network runs, and what the frames between its runs are scored with."""

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from sensor_sim import Consumer, ConsumerSettings, InputError, Output
from sensor_sim.simulation.scored import ScoredSimulation
from tests.rig import Recorder, Scripted, counts, grey, play

HEIGHT, WIDTH, SIDE = 96, 192, 32
_NOISE = np.random.default_rng(0).normal(size=(2, HEIGHT, WIDTH))
GROUND, COAT = (
    gaussian_filter(noise, 2.5) * 250 + level for noise, level in zip(_NOISE, (90, 170), strict=True)
)


def footage(lefts, top=32):
    """A textured square at each left edge in turn, on textured ground. None leaves it out."""
    frames = []
    for left in lefts:
        plane = GROUND.copy()
        if left is not None:
            plane[top : top + SIDE, left : left + SIDE] = COAT[:SIDE, :SIDE]
        frames.append(plane.clip(0, 255).astype(np.uint8)[..., None].repeat(3, axis=2))
    return frames


class Knows(Consumer):
    """Answers with the square's true box. As a tracker it gives a new id every time."""

    def __init__(self, lefts, task="detection"):
        super().__init__(ConsumerSettings())
        self.lefts, self.task, self.seen = lefts, task, []

    def macs(self, frame):
        return 10**9

    def infer(self, frames):
        (frame,) = frames
        self.seen.append(frame.index)
        boxes = np.float32([[left, 32, SIDE, SIDE] for left in [self.lefts[frame.index]] if left is not None])
        ones = np.ones(len(boxes), int)
        return [Output(None, boxes, ones, ones, ones * len(self.seen) if self.task == "tracking" else None)]


def follow(lefts, settings, task="detection", policy=None):
    consumer = Knows(lefts, task)
    _, simulation = play(footage(lefts), settings, policy, consumer)
    found = [output.boxes_xywh[0, 0] if len(output.scores) else None for output in simulation.outputs["clip"]]
    return found, consumer.seen, simulation


def test_every_nth_delivered_frame_is_run_and_paid_for():
    everything, nothing = [[1, 1], [1, 1]], [[0, 0], [0, 0]]
    policy, consumer = Scripted(everything, nothing, *[everything] * 6), Recorder(macs=1000)
    _, simulation = play(grey(8), {"consumer.schedule": 3}, policy, consumer)
    assert simulation.frames.consumer_macs.tolist() == [1000, 0, 0, 0, 1000, 0, 0, 1000]
    assert [output.class_id for output in simulation.outputs["clip"]] == [1, 1, 1, 1, 2, 2, 2, 3]
    assert simulation.frames.latency_s.notna().sum() == 3


STEADY = list(range(10, 58, 4))


def test_held_boxes_stand_still_for_nothing():
    found, _, simulation = follow(STEADY, {"consumer.schedule": 4, "consumer.between": "hold"})
    assert found == [10] * 4 + [26] * 4 + [42] * 4
    assert counts(simulation)["schedule.macs"] == 0


@pytest.mark.parametrize(
    "settings", [{"consumer.schedule": 4}, {"policy.name": "frame-skip", "policy.budget": 0.25}]
)
def test_two_runs_give_a_velocity_whether_or_not_frames_come_between(settings):
    found, seen, simulation = follow(STEADY, settings | {"consumer.between": "velocity"})
    assert seen == [0, 4, 8]
    assert found == pytest.approx([10] * 4 + STEADY[4:], abs=1e-3)
    assert counts(simulation)["schedule.macs"] > 0


def test_boxes_that_coast_through_skipped_frames_are_live_as_soon_as_followed_ones():
    settings = {"policy.name": "frame-skip", "policy.budget": 0.25}
    coasted, held = (
        follow(STEADY, settings | {"consumer.between": between})[2].frames.live_output_frame.tolist()
        for between in ("velocity", "hold")
    )
    assert coasted == list(range(-1, 11))
    assert held == [-1, 0, 0, 0, 0, 4, 4, 4, 4, 8, 8, 8]


@pytest.mark.parametrize("policy", ["full", "pursuit"])
def test_motion_follows_a_turn_that_velocity_cannot_know(policy):
    lefts = [*range(40, 64, 3), *range(64, 28, -3)]
    settings = {
        "consumer.schedule": 20,
        "consumer.between": "motion",
        "policy": {"name": policy, "budget": 1},
    }
    found, seen, _ = follow(lefts, settings)
    assert seen == [0]
    assert found == pytest.approx(lefts, abs=2)


def test_a_box_that_leaves_the_frame_is_dropped():
    policy = Scripted(*[np.full((6, 12), factor) for factor in (1, 0, 1, 0)])
    found, _, _ = follow([130, 0, 150] + [0] * 5, {"consumer.between": "velocity"}, policy=policy)
    assert found[2:] == [150, pytest.approx(160), pytest.approx(170), None, None, None]


def test_ids_survive_the_gaps_between_runs_but_are_the_consumers_own_without_gaps():
    for schedule, expected in ((4, [1] * 12), ("every-frame", list(range(1, 13)))):
        *_, simulation = follow(
            STEADY, {"consumer.schedule": schedule, "consumer.between": "motion"}, "tracking"
        )
        assert [output.track_ids[0] for output in simulation.outputs["clip"]] == expected


def test_a_missed_track_outlives_one_run_and_a_missed_detection_none():
    lefts, settings = [40] * 10 + [None] * 20, {"consumer.schedule": 10, "consumer.between": "motion"}
    for task, frames_shown in (("detection", 10), ("tracking", 24)):
        found, _, _ = follow(lefts, settings, task)
        assert [left is not None for left in found] == [True] * frames_shown + [False] * (30 - frames_shown)


def test_an_adaptive_schedule_rests_until_a_newcomer_and_then_keeps_to_its_rate():
    lefts = [None] * 40 + [20 + frame for frame in range(110)]
    for policy, delay in (("full", 0), ("pursuit", 1)):
        settings = {"consumer.schedule": "adaptive", "consumer.between": "motion", "policy.name": policy}
        found, seen, _ = follow(lefts, settings)
        assert seen[:2] == [0, 40 + delay]
        assert 8 <= len(seen) <= 1 + 2.5 * 5
        assert found[41:] == pytest.approx(lefts[41:], abs=2)


def test_pursuit_reads_detail_only_for_the_network_and_stays_under_its_budget():
    lefts = list(range(20, 80))
    _, seen, simulation = follow(lefts, {"policy": {"name": "pursuit", "budget": 0.3, "keyframes": "first"}})
    readout = simulation.readout["clip"]
    assert [frame for frame in range(60) if (readout[frame] == 1).any()] == seen
    assert readout[5, 3, 2] < readout[5, 0, 11]
    for budget in (0.02, 0.1):
        frames = follow(lefts, {"policy": {"name": "pursuit", "budget": budget}})[2].frames
        assert frames.delivered_samples.sum() <= budget * frames.full_samples.sum()


@pytest.mark.parametrize(
    ("frames", "rate_hz", "settings"),
    [
        (4, 0.2, {}),
        (40, 2, {"consumer.schedule": 10}),
        (40, 2, {"policy": {"name": "frame-skip", "budget": 0.1}}),
    ],
)
def test_a_camera_that_looks_every_five_seconds_responds_in_half_that(frames, rate_hz, settings):
    _, simulation = play(
        grey(frames), settings | {"sensor.exposure": "1 ms"}, consumer=Recorder(), rate_hz=rate_hz
    )
    run = ScoredSimulation(simulation, None, None, None)
    latency_s = run.latency_s.p50
    assert latency_s < 0.01
    assert (run.response_s.p50, run.response_s.p99) == pytest.approx(
        (2.5 + latency_s, 4.95 + latency_s), abs=2e-3
    )


def test_a_policy_that_asks_for_an_unknown_schedule_is_named(tmp_path):
    (tmp_path / "odd.py").write_text(
        "from sensor_sim import Policy\nclass Odd(Policy):\n    schedule = 'adaptiv'\n    plan = None\n"
    )
    with pytest.raises(InputError, match=r"Odd\.schedule.*adaptive"):
        play(grey(1), {"policy.name": f"{tmp_path}/odd.py:Odd"})
