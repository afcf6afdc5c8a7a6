import json

import numpy as np
import pytest
import torch
import transformers as hf
from skimage import data as photos

from sensor_sim.consumers import acceleration
from sensor_sim.consumers.adapters import Adapter
from sensor_sim.consumers.contract import ConsumerSettings, DeliveredFrame
from sensor_sim.consumers.detections import detector_input_shape
from sensor_sim.consumers.detector import Detector
from sensor_sim.errors import InputError
from tests.consumers.tiny_models import counted_macs, noise, normalized, save_tiny

PROCESSORS = {
    "detr": "DetrImageProcessorPil",
    "conditional_detr": "ConditionalDetrImageProcessorPil",
    "yolos": "YolosImageProcessorPil",
}


def detector(folder, **changes):
    return Detector(ConsumerSettings(**{"model": folder and str(folder), "precision": "float32", **changes}))


def assert_same_detections(output, reference, pixel_values, tolerance=1e-4):
    with torch.no_grad():
        raw = reference(pixel_values)
    processor = getattr(hf, PROCESSORS[reference.config.model_type])()
    (expected,) = processor.post_process_object_detection(raw, 0.0, [pixel_values.shape[2:]])
    corners = np.hstack([output.boxes_xywh[:, :2], output.boxes_xywh[:, :2] + output.boxes_xywh[:, 2:]])
    np.testing.assert_allclose(output.scores, expected["scores"], atol=tolerance)
    np.testing.assert_allclose(corners, expected["boxes"], atol=100 * tolerance)
    assert output.class_ids.tolist() == expected["labels"].tolist()


@pytest.mark.parametrize("architecture", PROCESSORS)
@pytest.mark.parametrize("batch_size", [1, 2])
def test_detections_are_those_of_transformers_for_mixed_sizes(architecture, batch_size, tmp_path):
    reference = save_tiny(architecture, tmp_path)
    images = [noise(*shape, seed) for seed, shape in enumerate([(64, 96), (72, 40), (64, 96), (64, 96)])]
    consumer = detector(tmp_path)
    consumer.batch_size = batch_size
    for image, output in zip(images, consumer.infer([DeliveredFrame(i) for i in images]), strict=True):
        assert_same_detections(output, reference, normalized(image))


@pytest.mark.parametrize(("architecture", "size"), [("deformable_detr", None), ("rt_detr", 96)])
def test_multi_scale_detectors_load_with_their_own_preprocessing(architecture, size, tmp_path):
    reference, image = save_tiny(architecture, tmp_path), noise(96, 96)
    preprocessing = {"do_normalize": False, "size": {"height": size, "width": size}}
    (tmp_path / "preprocessor_config.json").write_text(json.dumps(preprocessing))
    consumer = detector(tmp_path)
    expected = reference(normalized(image, 0, 1)).logits.sigmoid().flatten().sort(descending=True).values
    np.testing.assert_allclose(
        consumer.infer([DeliveredFrame(image)])[0].scores, expected.detach(), atol=1e-4
    )
    assert consumer.input_shape(50, 70) == ((size, size) if size else (50, 70))
    assert consumer.macs(DeliveredFrame(image)) == counted_macs(lambda: reference(normalized(image, 0, 1)))


def test_the_path_for_gpus_and_other_processors_gives_the_same(tmp_path, monkeypatch):
    monkeypatch.setattr(acceleration, "has_onednn", lambda dtype: False)
    reference, image = save_tiny("detr", tmp_path), noise(70, 90)
    assert_same_detections(detector(tmp_path).infer([DeliveredFrame(image)])[0], reference, normalized(image))


def test_published_detr_loads_without_timm_and_finds_the_astronaut():
    consumer, image = detector(None), photos.astronaut()[::2, ::2][:224].copy()
    (output,) = consumer.infer([DeliveredFrame(image)])
    stats = consumer.checkpoint.preprocessor
    pixel_values = normalized(image, stats["image_mean"], stats["image_std"])
    assert_same_detections(output, consumer.load_network(), pixel_values, tolerance=1e-3)
    best = output.scores.argmax()
    assert consumer.class_names[output.class_ids[best]] == "person"
    assert output.scores[best] > 0.95
    assert output.boxes_xywh[best] == pytest.approx([10, 8, 175, 214], abs=20)


@pytest.mark.parametrize("architecture", PROCESSORS)
def test_macs_are_what_torch_counts(architecture, tmp_path):
    reference, image = save_tiny(architecture, tmp_path), noise(67, 131)
    expected = counted_macs(lambda: reference(normalized(image)))
    assert detector(tmp_path).macs(DeliveredFrame(image)) == expected


def test_applying_trained_changes_is_not_counted_as_a_frames_work(tmp_path):
    save_tiny("conditional_detr", tmp_path)
    plain, frame = detector(tmp_path), DeliveredFrame(noise(64, 64))
    name = "class_labels_classifier.weight"
    changes = Adapter({f"up.{name}": np.zeros((4, 2)), f"down.{name}": np.zeros((2, 32))})
    changes.save(tmp_path / "tuned", "detection", plain.checkpoint)
    assert detector(tmp_path, weights=str(tmp_path / "tuned")).macs(frame) == plain.macs(frame)


@pytest.mark.parametrize("architecture", PROCESSORS)
def test_reduced_precision_stays_close(architecture, tmp_path):
    save_tiny(architecture, tmp_path)
    frames = [DeliveredFrame(noise(64, 96))]
    exact, reduced = (detector(tmp_path, precision=p).infer(frames)[0] for p in ("float32", "bfloat16"))
    assert 0 < np.abs(reduced.scores - exact.scores).max() < 0.03


def test_input_is_the_sensors_size_capped_at_1333():
    assert detector_input_shape(480, 640, None) == (480, 640)
    assert detector_input_shape(1080, 1920, None) == (750, 1333)
    assert detector_input_shape(640, 480, 320) == (320, 240)
    assert detector_input_shape(2, 4000, None) == (1, 1333)


def test_boxes_are_in_the_sensors_pixels_when_the_input_is_smaller(tmp_path):
    save_tiny("detr", tmp_path)
    frames = [DeliveredFrame(np.full((32 * scale, 64 * scale, 3), 90, np.uint8)) for scale in (1, 3)]
    small, large = detector(tmp_path, input_size=64).infer(frames)
    np.testing.assert_allclose(large.boxes_xywh, 3 * small.boxes_xywh, atol=1e-3)


def test_classes_are_renumbered_by_name_and_the_rest_dropped(tmp_path):
    save_tiny("conditional_detr", tmp_path)
    frames = [DeliveredFrame(noise(64, 64))]
    (own,) = detector(tmp_path).infer(frames)
    (named,) = detector(tmp_path, class_names={0: "Person", 4: "motorcycle", 9: "yeti"}).infer(frames)
    wanted = np.isin(own.class_ids, [1, 2])
    assert named.class_ids.tolist() == [{1: 0, 2: 4}[label] for label in own.class_ids[wanted]]
    assert len(named.scores) == 24
    np.testing.assert_array_equal(named.boxes_xywh, own.boxes_xywh[wanted])
    with pytest.raises(InputError, match=r"none of the source's classes \(yeti\)"):
        detector(tmp_path, class_names={9: "yeti"})
