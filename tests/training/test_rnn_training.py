from fractions import Fraction

import numpy as np
import pytest
import torch
from scipy.stats import mannwhitneyu

from sensor_sim.errors import InputError
from sensor_sim.policies.rnn.network import GainNetwork
from sensor_sim.policies.rnn.paper_policy import PaperRnn
from sensor_sim.policies.rnn.policy import RnnPolicy
from sensor_sim.scenes.contract import Clip, Frame, Labels, Source
from sensor_sim.training import footage, gain_lessons, rnn
from sensor_sim.training.attention_scores import around_mask, auroc, score_clip
from sensor_sim.training.footage import draw_segment, hold_out, load_footage
from sensor_sim.training.gain_lessons import GainLessons
from sensor_sim.training.rnn import Recipe, train_rnn
from sensor_sim.weights import load_weights


@pytest.fixture(autouse=True)
def small_sensor(monkeypatch):
    monkeypatch.setattr(gain_lessons, "GRID_SHAPE", (4, 6))


def square_clip(left, frames=6, labelled=True):
    """A white square that moves right over black."""

    def mask(index):
        square = np.zeros((45, 80), np.float32)
        square[5:20, left + 2 * index : left + 2 * index + 12] = 1
        return square

    def stream():
        return (Frame(np.dstack([255 * mask(index)] * 3).astype(np.uint8), index) for index in range(frames))

    labels = (lambda index: Labels(salience=lambda: mask(index))) if labelled else None
    return Clip(f"at-{left}", 45, 80, Fraction(30), frames, stream, labels)


SQUARES = Source("squares", "clip", [square_clip(left) for left in (30, 55, 15, 2)])


def test_auroc_is_the_mann_whitney_statistic():
    rng = np.random.default_rng(0)
    heat, share = rng.integers(0, 6, (9, 11)), rng.random((9, 11))
    positive = share >= share.max() / 2
    expected = mannwhitneyu(heat[positive], heat[~positive]).statistic / positive.sum() / (~positive).sum()
    assert auroc(heat, share) == pytest.approx(expected)


def test_scores_of_a_clip_worked_by_hand():
    shares = np.array([[[1, 0, 0, 0, 0]], [[0, 1, 0, 0, 0]], [[0, 0, 0, 0, 0]]], float)
    heat, plans = np.array([[[0, 5, 1, 2, 3]]] * 2), np.array([[[0, 1, 0, 0, 1]]] * 2)
    scores = score_clip(heat, plans, shares)
    assert scores == pytest.approx({"rnn": 1, "rnn_plan": 3.5 / 4, "centre": 2.5 / 4, "first_mask": 3 / 4})
    assert around_mask(shares[0]).tolist() == [[1, -1, -2, -3, -4]]


def test_augmented_masks_and_boxes_stay_on_their_objects():
    still = Source("still", "stills", [square_clip(30, frames=1)])
    clips, rng = (
        [clip for source in load_footage([SQUARES, still], 10**6) for clip in source],
        np.random.default_rng(0),
    )
    frames = [frame for _ in range(16) for frame in draw_segment(clips, (60, 90), 9, 2, rng)]
    shown = [frame for frame in frames if frame.mask.mean() > 2]
    assert len(shown) > 30
    for frame in shown:
        assert np.corrcoef(frame.image[..., 1].ravel(), frame.mask.ravel())[0, 1] > 0.98
        ((left, top, width, height),) = frame.labels.boxes_xywh
        rows, columns = np.nonzero(frame.mask > 127)
        expected = np.clip([left, top, left + width, top + height], 0, [90, 60] * 2)
        assert [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1] == pytest.approx(
            expected, abs=1.5
        )


def test_held_out_frames_are_never_trained_on():
    kept, held = hold_out([torch.full((1,), index) for index in range(9)])
    assert ([int(clip) for clip in kept], [int(clip) for clip in held]) == ([0, 1, 2, 4, 5, 6, 8], [3, 7])
    kept, held = hold_out([torch.arange(8)])
    assert (kept[0].tolist(), held[0].tolist()) == ([0, 1, 2, 3, 4, 5], [6, 7])


def test_long_data_is_cut_to_an_equal_share_of_each_clip(monkeypatch):
    monkeypatch.setattr(footage, "MAX_PIXELS", 12 * 900)
    clips = load_footage([SQUARES], 900)[0]
    assert [len(clip) for clip in clips] == [3, 3, 3, 3]
    assert clips[0][0].image.shape == (23, 40, 3)


def test_stills_that_just_fill_the_memory_are_all_kept(monkeypatch):
    monkeypatch.setattr(footage, "MAX_PIXELS", 2 * 900)
    stills = Source("stills", "stills", [square_clip(left, frames=1) for left in (2, 30)])
    assert [len(clip) for clip in load_footage([stills], 900)[0]] == [1, 1]


def test_the_oracle_sees_gains_where_the_picture_is_wrong_and_nowhere_else():
    (clips,) = load_footage([SQUARES], 10**6)
    rng, shares = np.random.default_rng(0), []
    for _ in range(6):
        _, gains = GainLessons().practise(GainNetwork(), clips, 4, rng)
        totals = gains.sum(dim=1).flatten()
        shares.append(float(totals.topk(len(totals) // 2).values.sum() / totals.abs().sum().clamp(min=1e-6)))
    assert np.median(shares) > 0.9


def test_the_loss_is_least_at_the_mean_gain():
    gains, output = torch.tensor([[-1.0, 0, 0, 9]]), torch.tensor(2.0).asinh().requires_grad_()
    GainLessons().loss(lambda frame, state: (output.expand(4), state), gains, gains).backward()
    assert output.grad == pytest.approx(0, abs=1e-6)


def test_training_brings_the_plans_closer_to_the_oracles(tmp_path, monkeypatch):
    monkeypatch.setattr(GainLessons, "segment_frames", 5)
    untrained, trained = (
        train_rnn([SQUARES], Recipe(steps=steps, hold_out=True), tmp_path / str(steps))["held_out"]
        for steps in (1, 80)
    )
    share = "share of the oracle's gain"
    assert untrained[share] + 0.1 < trained[share] <= 1
    assert type(RnnPolicy(tmp_path / "80")) is RnnPolicy


def test_the_papers_variant_learns_to_find_a_square_that_the_centre_prior_misses(tmp_path):
    recipe = Recipe(steps=30, hold_out=True, variant="paper")
    scores = train_rnn([SQUARES], recipe, tmp_path / "w")["held_out"]
    assert scores["AUROC, rnn"] > 0.9 > 0.6 > scores["AUROC, centre"]
    assert type(RnnPolicy(tmp_path / "w")) is PaperRnn


def test_the_variant_is_that_of_the_weights_started_from(tmp_path):
    assert train_rnn([SQUARES], Recipe(1, start_from="salient"), tmp_path / "w")["variant"] == "paper"
    with pytest.raises(InputError, match="of the variant paper"):
        train_rnn([SQUARES], Recipe(1, start_from="salient", variant="gains"), tmp_path / "other")


def test_an_interrupted_training_resumes_to_the_same_weights(tmp_path, monkeypatch):
    monkeypatch.setattr(rnn, "ROUND_STEPS", 2)
    monkeypatch.setattr(GainLessons, "segments_a_round", 2)
    whole, resumed = tmp_path / "whole.safetensors", tmp_path / "resumed.safetensors"
    train_rnn([SQUARES], Recipe(4, 3), whole)
    loss, calls = GainLessons.loss, []

    def interrupt_the_fourth_step(*arguments):
        calls.append(None)
        if len(calls) == 4:
            raise KeyboardInterrupt
        return loss(*arguments)

    monkeypatch.setattr(GainLessons, "loss", interrupt_the_fourth_step)
    with pytest.raises(KeyboardInterrupt):
        train_rnn([SQUARES], Recipe(4, 3), resumed)
    assert not resumed.exists()
    with pytest.raises(InputError, match="other seed"):
        train_rnn([SQUARES], Recipe(4, 3, seed=1), resumed)
    train_rnn([SQUARES], Recipe(4, 3), resumed)

    assert len(calls) == 4 + 2
    np.testing.assert_equal(load_weights(resumed, "rnn")[0], load_weights(whole, "rnn")[0])
    assert sorted(tmp_path.iterdir()) == [resumed, whole]


def test_unlabelled_footage_and_existing_files_are_refused(tmp_path):
    with pytest.raises(InputError, match="'at-3' has no masks"):
        train_rnn([Source("bare", "clip", [square_clip(3, labelled=False)])], Recipe(), tmp_path / "w")
    (tmp_path / "w").write_text("mine")
    with pytest.raises(InputError, match="already exists"):
        train_rnn([SQUARES], Recipe(), tmp_path / "w")
