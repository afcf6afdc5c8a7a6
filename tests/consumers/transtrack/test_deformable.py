import argparse
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import torch

from sensor_sim.consumers.contract import ConsumerSettings, DeliveredFrame
from sensor_sim.consumers.runtime import Runtime, choose_runtime
from sensor_sim.consumers.transtrack.checkpoint import read_checkpoint
from sensor_sim.consumers.transtrack.consumer import TransTrack
from sensor_sim.consumers.transtrack.deformable_network import load_deformable
from sensor_sim.consumers.transtrack.method import ClipPass
from sensor_sim.errors import InputError
from tests.consumers.tiny_models import counted_macs, noise, normalized
from tests.consumers.transtrack.authors_layout import authors_tensors, generate, reference_pass

IMAGES = [noise(72, 136, seed) for seed in range(3)]
PIXELS = [normalized(image, [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]) for image in IMAGES]
FLOAT32 = Runtime(torch.device("cpu"), torch.float32)


@pytest.fixture(scope="module")
def detr():
    return generate(slots=30)


@pytest.fixture(scope="module")
def expected(detr):
    return reference_pass(detr, PIXELS)


def load(tensors, runtime=FLOAT32):
    return load_deformable(tensors, Path("checkpoint.pth"), runtime)


def test_the_generated_layout_has_the_size_of_the_authors_network(detr):
    tensors = authors_tensors(detr)
    learnt = [
        tensor.numel()
        for name, tensor in tensors.items()
        if not any(part in name for part in (".bn", "downsample.1", "decoder.bbox_embed"))
    ]
    assert len(tensors) == 731
    assert sum(learnt) + (500 - 30) * 512 == 47_097_170


@pytest.mark.parametrize("batches", [[1, 2], [2, 1]])
def test_a_wide_clip_matches_transformers_whatever_the_batch(detr, expected, batches):
    clip = ClipPass(load(authors_tensors(detr)))
    with torch.no_grad():
        results = [clip.advance(pixels) for pixels in torch.cat(PIXELS).split(batches)]
    boxes, probabilities, moved = zip(*expected, strict=True)
    close = {"atol": 1e-4, "rtol": 0}
    torch.testing.assert_close(torch.cat([found.boxes for found, _ in results]), torch.cat(boxes), **close)
    torch.testing.assert_close(
        torch.cat([found.probabilities for found, _ in results]), torch.cat(probabilities), **close
    )
    torch.testing.assert_close(torch.cat([boxes for _, boxes in results])[1:], torch.cat(moved[1:]), **close)


def test_that_comparison_would_notice_offsets_scaled_by_the_usual_axes(detr, expected):
    usual = reference_pass(detr, PIXELS[:1], flip_shapes=False)
    assert (usual[0][0] - expected[0][0]).abs().max() > 0.01


def test_reduced_precision_stays_close(detr, expected):
    clip = ClipPass(load(authors_tensors(detr), choose_runtime("cpu", "bfloat16")))
    with torch.no_grad():
        found, moved = clip.advance(torch.cat(PIXELS[:2]))
    assert (found.boxes[1] - expected[1][0]).abs().mean() < 0.02
    assert (moved[1] - expected[1][2]).abs().mean() < 0.02


def test_macs_are_torchs_count_plus_the_sampling(detr, monkeypatch):
    monkeypatch.setattr("sensor_sim.consumers.acceleration.has_onednn", lambda dtype: False)  # not counted
    network = load(authors_tensors(detr))
    for with_track_decoder in True, False:
        counted = counted_macs(partial(ClipPass(network, with_track_decoder).advance, PIXELS[0]))
        queries = 9 * 17 + 5 * 9 + 3 * 5 + 2 * 3 + 30 * (1 + with_track_decoder)
        assert network.macs(72, 136, with_track_decoder) == counted + 6 * queries * 16 * 256 * 5


def test_a_training_checkpoint_tracks_people_and_is_named(detr, expected, tmp_path):
    path = tmp_path / "authors.pth"
    extras = {"args": argparse.Namespace(lr=2e-4), "epoch": 19, "optimizer": {"state": {}}}
    torch.save({"model": authors_tensors(detr), **extras}, path)
    boxes, scores = expected[0][0][0].numpy(), expected[0][1][0, :, 1].numpy()
    threshold = float(np.sort(scores)[14:16].mean())
    settings = ConsumerSettings(str(path), device="cpu", class_names={7: "person"})
    tracker = TransTrack(settings, score_threshold=threshold)
    (output,) = tracker.infer([DeliveredFrame(IMAGES[0])])
    kept = boxes[scores > threshold] * [136, 72, 136, 72]
    np.testing.assert_allclose(output.boxes_xywh[:, :2], kept[:, :2] - kept[:, 2:] / 2, atol=0.02)
    np.testing.assert_allclose(output.boxes_xywh[:, 2:], kept[:, 2:], atol=0.02)
    assert output.track_ids.tolist() == list(range(1, 16))
    assert set(output.class_ids) == {7}
    stored_once = {tensor.data_ptr(): tensor.numel() for tensor in detr.state_dict().values()}
    assert tracker.weight_bytes == sum(stored_once.values())
    assert "original deformable network from authors.pth, float32" in tracker.description


@pytest.mark.parametrize(
    ("name", "tensor", "message"),
    [
        ("combine.weight", None, "lacks 1 tensors, such as 'combine.weight'"),
        ("transformer.decoder.bbox_embed.0.layers.0.weight", None, "lacks 'transformer.decoder.bbox_embed"),
        ("combine.bias", torch.zeros(3), r"'combine.bias' of shape \[3\]"),
        ("combine.bias", torch.full([256], torch.nan), "not finite"),
        ("bbox_embed.2.layers.2.bias", torch.zeros(4), "two copies"),
        ("transformer.enc_output.bias", torch.zeros(256), "enc_output"),
    ],
)
def test_a_checkpoint_of_another_network_is_refused(detr, name, tensor, message):
    tensors = {
        key: value for key, value in (authors_tensors(detr) | {name: tensor}).items() if value is not None
    }
    with pytest.raises(InputError, match=message):
        load(tensors)


class _MakesFile:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def test_code_in_a_checkpoint_is_not_run(tmp_path):
    args = argparse.Namespace(hook=_MakesFile(tmp_path / "ran"))
    torch.save({"model": {}, "args": args}, tmp_path / "bad.pth")
    with pytest.raises(InputError, match="could run code"):
        read_checkpoint(tmp_path / "bad.pth")
    assert not (tmp_path / "ran").exists()


def test_the_format_before_torch_1_6_is_refused_with_a_way_to_convert_it(tmp_path):
    content = {"model": {"a": torch.ones(2)}, "args": argparse.Namespace(lr=1)}
    torch.save(content, tmp_path / "old.pth", _use_new_zipfile_serialization=False)
    with pytest.raises(InputError, match=r"before PyTorch 1\.6.*torch\.save"):
        read_checkpoint(tmp_path / "old.pth")
    torch.save(torch.load(tmp_path / "old.pth", map_location="cpu", weights_only=False), tmp_path / "new.pth")
    assert read_checkpoint(tmp_path / "new.pth")["a"].tolist() == [1, 1]


@pytest.mark.parametrize("content", [None, b"", b"<html>Sign in</html>", b"PK\x03\x04 cut short", [1, 2]])
def test_other_files_are_named_in_the_error(tmp_path, content):
    path = tmp_path / "download.pth"
    if isinstance(content, bytes):
        path.write_bytes(content)
    elif content:
        torch.save(content, path)
    with pytest.raises(InputError, match=r"download\.pth"):
        TransTrack(ConsumerSettings(str(path)))
