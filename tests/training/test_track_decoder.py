import math
from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image
from typer.testing import CliRunner

from sensor_sim.cli.groups import app
from sensor_sim.consumers.contract import ConsumerSettings, DeliveredFrame
from sensor_sim.consumers.detector import Detector
from sensor_sim.consumers.transtrack.consumer import TransTrack
from sensor_sim.consumers.transtrack.method import Objects
from sensor_sim.consumers.transtrack.variants import ADAPTER_KIND
from sensor_sim.errors import InputError
from sensor_sim.scenario.source import SourceSettings
from sensor_sim.scenes.contract import Labels
from sensor_sim.scenes.open import open_source
from sensor_sim.training import track_pairs
from sensor_sim.training.track_decoder import tracking_loss, train_transtrack
from sensor_sim.training.track_pairs import SeenFrame, holding_slots, stack_pairs, usable_pairs, window_boxes
from sensor_sim.weights import load_weights
from tests.consumers.tiny_models import noise, save_tiny


def box(x, width=0.1):
    return torch.tensor([x, 0.5, width, 0.4])


def objects(centres_x, scores):
    count = len(scores)
    return Objects(
        torch.zeros(count, 2), torch.stack([box(x) for x in centres_x]), torch.tensor(scores)[:, None]
    )


def test_labels_follow_the_mirror_and_the_crop():
    labels = Labels(boxes_xywh=np.array([[20.0, 10, 40, 30]]), track_ids=np.array([8]))
    boxes = window_boxes(labels, 100, 200, np.array([0.5, 0, 1, 0.5]), mirror=True)
    assert boxes[8].tolist() == pytest.approx([0.6, 0.5, 0.4, 0.6])


def test_a_label_is_held_by_its_surest_detection_even_past_the_frames_edge():
    found = objects([0.3, 0.31, 0.6, 0.05], [0.81, 0.99, 0.7, 0.9])
    labels = {4: box(0.3), 5: box(0.6), 6: box(-0.1, width=0.4), 7: box(0.9)}
    assert holding_slots(labels, found, [0]) == {4: 1, 6: 3}


def test_the_target_is_the_new_detection_else_the_labels_motion():
    found = objects([0.9, 0.2, 0.5, 0.7], [0.1, 0.85, 0.95, 0.9])
    before = SeenFrame(
        torch.zeros(2, 1, 1), found, {1: box(0.21), 2: box(0.52), 3: box(0.7)}, {1: 1, 2: 2, 3: 3}
    )
    found = objects([0.25, 0.9, 0.9, 0.9], [0.9, 0.1, 0.1, 0.1])
    current = SeenFrame(torch.ones(2, 1, 1), found, {1: box(0.27), 2: box(0.62)}, {1: 0})
    pairs = stack_pairs([(before, current)], torch.device("cpu"))
    assert pairs.slots.tolist() == [[2, 3, 1]]
    assert pairs.previous.boxes[tuple(pairs.places.T)][:, 0].tolist() == pytest.approx([0.2, 0.5])
    assert pairs.targets[:, 0].tolist() == pytest.approx([0.25, 0.6])
    assert (pairs.before.max(), pairs.current.min()) == (0, 1)
    assert len(usable_pairs([before, current])) == 2


def test_the_loss_by_hand():
    targets = torch.stack([box(0.2), box(0.3)])  # they touch: GIoU 0
    assert tracking_loss(targets, targets, torch.tensor([0, 1])) == pytest.approx(0, abs=1e-5)
    swapped = tracking_loss(targets.flip(0), targets, torch.tensor([0, 0]))
    assert swapped == pytest.approx(5 * 0.1 + 2 + 2 * math.log(1 + math.exp(1 / 0.15)), rel=1e-4)


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    """A tiny DETR that sees people everywhere, and frames labelled with two of its own boxes."""
    folder = tmp_path_factory.mktemp("clip")
    detr = save_tiny("detr", folder / "detr")
    detr.class_labels_classifier.bias.data[1] = 20
    detr.model.query_position_embeddings.weight.data *= 30
    detr.save_pretrained(folder / "detr")
    settings = ConsumerSettings(str(folder / "detr"), precision="float32", device="cpu")
    (folder / "frames").mkdir()
    detector, rows = Detector(settings), []
    for frame in range(1, 7):
        Image.fromarray(noise(64, 96, frame)).save(folder / "frames" / f"{frame}.png")
        (output,) = detector.infer([DeliveredFrame(noise(64, 96, frame))])
        for track, (x, y, width, height) in enumerate(output.boxes_xywh[:2], 1):
            rows.append(f"{frame},{track},{x + 1},{y + 1},{width},{height},1,1,1")
    (folder / "gt.txt").write_text("\n".join(rows))
    return SourceSettings(path=folder / "frames", labels=folder / "gt.txt"), settings


def test_the_mirrored_view_moves_pixels_and_labels_alike(tmp_path):
    image = np.zeros((200, 300, 3), np.uint8)
    image[40:120, 30:90] = 255
    Image.fromarray(image).save(tmp_path / "1.png")
    (tmp_path / "gt.txt").write_text("1,1,31,41,60,80,1,1,1")
    (clip,) = open_source(SourceSettings(path=tmp_path, labels=tmp_path / "gt.txt")).clips
    ((pixels, boxes),) = track_pairs._mirrored(clip, (160, 240), np.random.default_rng(1))
    rows, columns = np.nonzero(pixels[..., 0] > 127)
    drawn = [columns.mean() + 0.5, rows.mean() + 0.5, np.ptp(columns) + 1, np.ptp(rows) + 1]
    np.testing.assert_allclose(boxes[1].numpy() * [240, 160, 240, 160], drawn, atol=1)


def test_the_command_learns_an_adapter_that_the_consumer_loads(clip, tmp_path):
    source, settings = clip
    out = tmp_path / "tracks.safetensors"
    arguments = [
        source.path,
        "--labels",
        source.labels,
        "--frames",
        5,
        "--model",
        settings.model,
        "--out",
        out,
    ]
    arguments += ["--steps", 30, "--rank", 2, "--learning-rate", 0.005, "--precision", "float32"]
    CliRunner().invoke(app, ["train", "transtrack", *map(str, arguments)], catch_exceptions=False)
    tensors, details = load_weights(out, ADAPTER_KIND)
    assert details["last_loss"] < 0.9 * details["first_loss"]
    assert details["frames"] == {"frames": 5}
    for name in "up.combine.weight", "up.box_position.weight", "up.gate.weight", "delta.focus.1":
        assert np.abs(tensors[name]).max() > 0
    tracker = TransTrack(ConsumerSettings(settings.model, str(out)))
    first, second = tracker.infer([DeliveredFrame(noise(64, 96, seed)) for seed in (1, 2)])
    assert set(first.track_ids) == set(second.track_ids) == set(range(1, 13))
    with pytest.raises(InputError, match="already exists"):
        train_transtrack([source], out, settings)


def test_a_class_is_learnt_though_another_source_gives_its_id_to_another(clip, tmp_path):
    source, settings = clip
    people = open_source(source)
    others = replace(people, clips=[], class_names=dict.fromkeys(people.class_names, "motorbike"))
    assert train_transtrack([people, others], tmp_path / "out", settings, steps=1).steps == 1


@pytest.mark.parametrize(
    ("changes", "message"),
    [({"ignore_labels": True}, "no labelled tracks"), ({"frames": 1}, "Nothing to train on")],
)
def test_clips_that_teach_nothing_are_refused(clip, tmp_path, changes, message):
    source, settings = clip
    with pytest.raises(InputError, match=message):
        train_transtrack([source.model_copy(update=changes)], tmp_path / "out", settings)


def test_too_many_frames_are_refused_before_any_is_read(clip, tmp_path, monkeypatch):
    monkeypatch.setattr(track_pairs, "MAX_KEPT_BYTES", 1000)
    monkeypatch.setattr(track_pairs, "in_order", None)
    with pytest.raises(InputError, match="Lower --frames"):
        train_transtrack([clip[0]], tmp_path / "out", clip[1])
