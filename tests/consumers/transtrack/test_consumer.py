from dataclasses import replace

import numpy as np
import pytest
import torch
from skimage import data as photos

from sensor_sim.consumers.adapters import Adapter
from sensor_sim.consumers.checkpoint import find_checkpoint
from sensor_sim.consumers.contract import ConsumerSettings, DeliveredFrame
from sensor_sim.consumers.detector import Detector
from sensor_sim.consumers.transtrack.consumer import TransTrack
from sensor_sim.consumers.transtrack.detr_track_decoder import DetrTrackDecoder
from sensor_sim.consumers.transtrack.method import ClipPass, Objects
from sensor_sim.consumers.transtrack.variants import ADAPTER_KIND, SHIPPED_ADAPTER, DetrVariant
from sensor_sim.errors import InputError
from sensor_sim.plugins import construct
from tests.consumers.tiny_models import counted_macs, noise, save_tiny

FRAMES = [DeliveredFrame(noise(70, 130, seed)) for seed in range(5)]
LOW = {"score_threshold": 0.01}


@pytest.fixture(scope="module")
def settings(tmp_path_factory):
    """A tiny DETR, with a track decoder that reads the previous frame's map."""
    folder = tmp_path_factory.mktemp("detr")
    detr = save_tiny("detr", folder)
    detr.model.query_position_embeddings.weight.data *= 30  # or all slots find the same box, and matches tie
    detr.save_pretrained(folder)
    change = np.random.default_rng(0).normal(0, 0.2, (32, 64))
    weights = folder / "tracks.safetensors"
    Adapter({"delta.combine.weight": change}).save(weights, ADAPTER_KIND, find_checkpoint(str(folder)))
    return ConsumerSettings(str(folder), str(weights), precision="float32", device="cpu")


def run_pass(settings, frames, sizes):
    variant = DetrVariant(settings, True)
    clip = ClipPass(variant.network())
    pixels = variant.pixel_values([frame.image for frame in frames], (70, 130))
    with torch.no_grad():
        return torch.cat([clip.advance(batch)[1] for batch in pixels.split(sizes)])


def test_its_detections_are_the_detectors(settings):
    outputs = TransTrack(settings, **LOW).infer(FRAMES[:2])
    for found, expected in zip(
        outputs, Detector(replace(settings, weights=None)).infer(FRAMES[:2]), strict=True
    ):
        np.testing.assert_allclose(found.boxes_xywh, expected.boxes_xywh, atol=1e-3)
        np.testing.assert_allclose(found.scores, expected.scores, atol=1e-5)
        np.testing.assert_array_equal(found.class_ids, expected.class_ids)
        assert len(set(found.track_ids)) == 12


def test_track_boxes_do_not_depend_on_the_batch(settings):
    one_by_one = run_pass(settings, FRAMES, 1)
    for sizes in 5, [2, 3]:
        torch.testing.assert_close(run_pass(settings, FRAMES, sizes), one_by_one, atol=1e-5, rtol=0)


def test_track_boxes_depend_on_two_frames_and_no_more(settings):
    def last_boxes(*indices):
        return run_pass(settings, [FRAMES[index] for index in indices], 1)[-1]

    assert torch.equal(last_boxes(0, 1, 2), last_boxes(4, 1, 2))
    assert not torch.allclose(last_boxes(1, 2), last_boxes(3, 2), atol=1e-4)
    assert not torch.allclose(last_boxes(1, 2), last_boxes(1, 3), atol=1e-4)


def test_ids_do_not_depend_on_the_batch_and_restart_with_a_clip(settings):
    tracker = TransTrack(settings, **LOW)
    one_by_one = [tracker.infer([frame])[0].track_ids.tolist() for frame in FRAMES]
    tracker.reset()
    tracker.batch_size = 3
    assert [output.track_ids.tolist() for output in tracker.infer(FRAMES)] == one_by_one


def test_ids_are_matched_through_the_track_decoders_boxes(settings, monkeypatch):
    tracker = TransTrack(replace(settings, class_names={5: "person"}), **LOW)
    monkeypatch.setattr(DetrTrackDecoder, "forward", lambda _, now, before, found: found.boxes.roll(1, 1))
    first, second = tracker.infer([FRAMES[0], FRAMES[0]])
    assert set(first.class_ids) == {5}
    assert second.track_ids.tolist() == np.roll(first.track_ids, -1).tolist()


def test_empty_slots_do_not_change_an_objects_track_box(tmp_path):
    """Training relies on it to leave them out."""
    decoder = DetrTrackDecoder(save_tiny("detr", tmp_path)).eval()
    maps, slots = torch.randn(2, 1, 32, 3, 5), torch.tensor([[7, 2, 9]])
    objects = Objects(torch.randn(1, 12, 32), 0.4 + torch.rand(1, 12, 4) / 5, torch.zeros(1, 12, 4))
    objects.probabilities[0, [2, 7], 1] = 0.9
    few = decoder(*maps, Objects(*(part[:, slots[0]] for part in objects)), slots)
    torch.testing.assert_close(few, decoder(*maps, objects)[:, slots[0]])
    assert not torch.allclose(few, objects.boxes[:, slots[0]], atol=1e-3)


@pytest.mark.parametrize("track_decoder", [True, False])
def test_macs_are_those_that_torch_counts_in_every_frame(settings, monkeypatch, track_decoder):
    monkeypatch.setattr("sensor_sim.consumers.acceleration.has_onednn", lambda dtype: False)  # not counted
    tracker = TransTrack(settings if track_decoder else replace(settings, weights=None), track_decoder)
    assert tracker.infer([]) == []
    assert counted_macs(lambda: tracker.infer(FRAMES[:2])) == 2 * tracker.macs(FRAMES[0])


def test_a_frame_without_detections_has_no_ids(settings):
    (output,) = TransTrack(settings, score_threshold=0.999).infer(FRAMES[:1])
    assert output.boxes_xywh.shape == (0, 4)
    assert output.track_ids.shape == output.class_ids.shape == (0,)


def test_reports_and_the_cache_tell_the_variants_apart(settings):
    full, plain = TransTrack(settings), TransTrack(replace(settings, weights=None), track_decoder=False)
    assert full.description.startswith(f"TransTrack on {settings.model} with tracks.safetensors")
    assert "without a track decoder" in plain.description
    others = [TransTrack(settings, **LOW), TransTrack(settings, max_missed_frames=3)]
    others += [
        TransTrack(replace(settings, input_size=64)),
        TransTrack(replace(settings, class_names={1: "person"})),
    ]
    assert len({tracker.fingerprint() for tracker in (full, plain, *others)}) == 6
    assert full.fingerprint() == TransTrack(settings).fingerprint()


@pytest.mark.parametrize(
    "options",
    [{"track_decoder": "no"}, {"track_decoder": False}, {"score_threshold": 90}, {"max_missed_frames": -1}],
)
def test_a_bad_option_is_named(settings, options):
    with pytest.raises(InputError, match=next(iter(options))):
        construct("consumer.options", TransTrack, settings, options=options)


def test_models_that_do_not_fit_are_refused(settings, tmp_path):
    save_tiny("detr", tmp_path / "other", seed=1)
    with pytest.raises(InputError, match="train transtrack"):
        TransTrack(replace(settings, model=str(tmp_path / "other")))
    save_tiny("yolos", tmp_path / "yolos")
    with pytest.raises(InputError, match="needs a DETR"):
        TransTrack(replace(settings, model=str(tmp_path / "yolos")))


def test_the_shipped_track_decoder_follows_a_person_it_never_saw():
    """The photograph moves by a tenth of the frame, and the track box must move with it."""
    frames = np.full((2, 256, 480, 3), 128, np.uint8)
    frames[0, :, 80:336] = frames[1, :, 128:384] = photos.astronaut()[::2, ::2]
    variant = DetrVariant(ConsumerSettings(), True)
    with variant.runtime.inference():
        found, moved = ClipPass(variant.network()).advance(variant.pixel_values(list(frames), (256, 480)))
    slot = found.probabilities[0, :, 1].argmax()
    assert float(moved[1, slot, 0] - found.boxes[0, slot, 0]) == pytest.approx(0.1, abs=0.03)
    assert SHIPPED_ADAPTER.stat().st_size <= 10e6
