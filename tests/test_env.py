import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from PIL import Image

import sensor_sim
from sensor_sim import Consumer, Env, InputError, Output
from sensor_sim.energy.prices import scope_energies_j
from sensor_sim.scenario.load import load_scenario
from sensor_sim.simulation.setup import prepare
from sensor_sim.simulation.simulate import simulate


class Brightest(Consumer):
    """A box around the brightest pixel, so that an answer tells one picture from another."""

    task = "detection"

    def macs(self, frame):
        return 1000

    def infer(self, frames):
        return [self.around(frame.image.sum(axis=2)) for frame in frames]

    def around(self, grey):
        y, x = np.unravel_index(grey.argmax(), grey.shape)
        return Output(None, np.array([[x, y, 8, 8]]), np.array([0.8 + grey.mean() / 1e4]), np.array([1]))


class Slow(Brightest):
    def macs(self, frame):
        return 10**11


def scenario(**settings):
    small = {"sensor.size": "96x48", "source.frames": 8, "consumer.name": f"{__file__}:Brightest"}
    return load_scenario(
        small | {"policy.name": "random"}, {k.replace("__", "."): v for k, v in settings.items()}
    )


def episode(env, act, **reset):
    observation, _ = env.reset(**reset)
    steps, ended = [], False
    while not ended:
        observation, reward, ended, _, info = env.step(act(observation))
        steps.append(info | {"reward": reward})
    return steps


def total(steps, key):
    return sum(step[key] for step in steps)


@pytest.mark.filterwarnings("error", "ignore:.*alternative render modes")
@pytest.mark.parametrize(("policy", "actions"), [("random", "plans"), ("glance", "priorities")])
def test_gymnasium_accepts_it(policy, actions):
    check_env(Env(scenario(policy__name=policy), actions=actions))


@pytest.mark.parametrize("vector", [gymnasium.vector.SyncVectorEnv, gymnasium.vector.AsyncVectorEnv])
def test_vector_environments_step_and_restart_like_single_ones(vector):
    small, action = scenario(source__frames=3), np.linspace(-1, 1, 18, dtype=np.float32)
    envs = vector([lambda: Env(small)] * 2)
    envs.reset(seed=4)
    steps = [envs.step(np.stack([action] * 2)) for _ in range(5)]
    envs.close()
    assert [step[2].all() for step in steps] == [False, False, True, False, False]
    alone = episode(Env(small), lambda _: action, seed=5)
    assert [step[1][1] for step in steps[:3]] == [step["reward"] for step in alone]


@pytest.mark.parametrize(
    "settings",
    [
        *(
            {"policy__name": name}
            for name in ("random", "change", "glance", "binning", "frame-skip", "oracle", "pursuit")
        ),
        {"policy__name": "change", "policy__placement": "sensor"},
        {"policy__name": "change", "consumer__schedule": 3, "consumer__between": "motion"},
        {"consumer__name": f"{__file__}:Slow"},
    ],
    ids=str,
)
def test_a_built_in_policys_plans_give_exactly_its_run(settings):
    chosen = scenario(**settings)
    env, run = Env(chosen, scope="system"), simulate(prepare(chosen))
    steps = episode(env, lambda _: env.policy.plan(env.view))
    np.testing.assert_array_equal(env._loop.record.plans.to_array(), run.readout["built-in"])
    np.testing.assert_array_equal(env._loop.record.ledger.by_frame, run.counts)
    answers = [answer for step in steps for answer in step["answers"]]
    np.testing.assert_equal(answers, list(map(vars, run.outputs["built-in"])))
    energy_j = scope_energies_j(run.counts, chosen)["system"].sum()
    assert total(steps, "energy_j") == pytest.approx(energy_j, rel=1e-9, abs=0)


def test_a_policy_that_asks_to_run_on_the_sensor_is_priced_there():
    waking = scenario(policy__name="wake-on-motion")
    env = Env(waking, scope="sensor")
    steps = episode(env, lambda _: env.policy.plan(env.view))
    expected_j = sensor_sim.run(waking).frames["sensor_energy_j"].sum()
    assert total(steps, "energy_j") == pytest.approx(expected_j, rel=1e-9, abs=0)


def test_the_reward_is_the_f1_less_the_weighted_share_of_full_readouts_energy():
    class FirstLabel(Brightest):
        def infer(self, frames):
            truth = [labels(frame.index) for frame in frames]
            return [Output(None, one.boxes_xywh[:1], np.ones(1), one.class_ids[:1]) for one in truth]

    full = scenario(policy__name="full", policy__keyframes="none", source__frames=4)
    labels = prepare(full).source.clips[0].labels
    env = Env(full, consumer=FirstLabel, energy_weight=0.3)
    steps = episode(env, lambda _: env.grid.uniform(1))
    assert total(steps, "reward") == pytest.approx(4 * (2 * 1 / (1 + 3) - 0.3))
    np.testing.assert_array_equal(steps[-1]["labels"][-1]["boxes_xywh"], labels(3).boxes_xywh)


def test_unlabelled_clips_take_turns_and_are_scored_against_full_readout(tmp_path):
    for name, side in ("a", 32), ("b", 32), ("c", 48):
        image = np.zeros((side, side, 3), np.uint8)
        image[20:22, 20:22] = 255
        Image.fromarray(image).save(tmp_path / f"{name}.png")
    stills = {"source": {"path": tmp_path, "kind": "stills"}, "policy.name": "random", "sensor.noise": False}
    env = Env(stills, consumer=Brightest)
    (found,), (missed,) = (
        episode(env, lambda _, p=p: np.array(p, float)) for p in ([0, 0, 0, 1], [1, 0, 0, 0])
    )
    assert [(step["clip"][0], step["score"]) for step in (found, missed)] == [("a", 1), ("b", 0)]
    assert env.reset(options={"clip": found["clip"]})[1]["clip"] == found["clip"]
    with pytest.raises(InputError, match=r"Set sensor\.size"):
        env.reset(options={"clip": "c" + found["clip"][1:]})


def test_nothing_of_an_unread_scene_is_observed():
    env = Env(scenario(policy__keyframes="none"))
    env.reset()
    observation, *_ = env.step(np.r_[1.0, -np.ones(17)])
    assert observation["thumbnail"][:2, :2].all()
    assert np.count_nonzero(observation["thumbnail"]) == 2 * 2 * 3


def test_plans_are_trimmed_to_the_budget_and_bad_actions_are_named():
    env = Env(scenario(policy__keyframes="none", policy__budget=0.25))
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(np.zeros(18))
    env.reset()
    for action, message in (
        (np.zeros(5), "one number a patch"),
        (np.full(18, 99), "0 to 16"),
        ([np.nan] * 18, "NaN"),
    ):
        with pytest.raises(InputError, match=message):
            env.step(action)
    assert env.step(np.ones(18, int))[4]["read"].ravel().tolist() == [1] * 4 + [0] * 14


def oldest_and_brightest(observation):
    return observation["age"] + observation["thumbnail"][::2, ::2, 1] + observation["boxes"]


def test_an_agent_reads_in_a_run_what_it_read_in_training_and_pays_for_it():
    env = Env(scenario())
    steps = episode(env, oldest_and_brightest)
    policy = env.as_policy(oldest_and_brightest, macs=5000)
    result = sensor_sim.run(scenario(), policy=policy)
    np.testing.assert_array_equal(result.readout["built-in"], [step["read"] for step in steps])
    assert result.ledger.set_index(["block", "item"])["count"]["policy", "macs"] > 8 * 5000
