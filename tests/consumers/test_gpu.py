"""On a GPU, each network answers as on the CPU and each trainer runs. All weights and images are generated.

SENSOR_SIM_TEST_DEVICE names another device to try, such as `mps`, or `cpu` to check these tests themselves.
"""

import os
from dataclasses import replace

import numpy as np
import pytest
import torch

from sensor_sim.consumers.adapters import Adapter
from sensor_sim.consumers.checkpoint import find_checkpoint
from sensor_sim.consumers.classifiers import VitClassifier
from sensor_sim.consumers.contract import ConsumerSettings, DeliveredFrame
from sensor_sim.consumers.detector import Detector
from sensor_sim.consumers.transtrack.consumer import TransTrack
from sensor_sim.consumers.transtrack.method import ClipPass
from sensor_sim.consumers.transtrack.variants import ADAPTER_KIND, choose_variant
from sensor_sim.scenes.contract import Labels, Source
from sensor_sim.training.examples import clip_of
from sensor_sim.training.fine_tuning import train_classifier, train_detr
from sensor_sim.training.heads import train_head
from sensor_sim.training.track_decoder import train_transtrack
from sensor_sim.training.tuning_settings import Tuning
from tests.consumers.tiny_models import noise, save_mobilenet, save_tiny
from tests.consumers.transtrack.authors_layout import authors_tensors, generate

DEVICE = os.environ.get("SENSOR_SIM_TEST_DEVICE", "cuda")
pytestmark = pytest.mark.skipif(DEVICE == "cuda" and not torch.cuda.is_available(), reason="needs CUDA")

# `auto` is bfloat16 on a recent card, and float16 on an older one.
any_precision = pytest.mark.parametrize("precision", ["float32", "auto", "bfloat16", "float16"])
IMAGES = [noise(64, 96, seed) for seed in range(10)]
FRAMES = [DeliveredFrame(image) for image in IMAGES]


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    """Settings for the CPU in float32, by network."""
    folders = {
        name: tmp_path_factory.mktemp(name) for name in ("vit", "resnet", "mobilenet", "detr", "yolos")
    }
    for name in "vit", "resnet", "yolos":
        save_tiny(name, folders[name])
    save_mobilenet(folders["mobilenet"])
    detr = save_tiny("detr", folders["detr"])
    detr.class_labels_classifier.bias.data[1] = 5  # it sees people everywhere
    detr.model.query_position_embeddings.weight.data *= 30  # or all slots find the same box
    detr.save_pretrained(folders["detr"])
    settings = {
        name: ConsumerSettings(str(folder), precision="float32", device="cpu")
        for name, folder in folders.items()
    }

    weights = folders["detr"] / "tracks.safetensors"
    change = np.random.default_rng(0).normal(0, 0.2, (32, 64))
    Adapter({"delta.combine.weight": change}).save(
        weights, ADAPTER_KIND, find_checkpoint(str(folders["detr"]))
    )
    settings["transtrack on detr"] = replace(settings["detr"], weights=str(weights))
    authors = tmp_path_factory.mktemp("authors") / "checkpoint.pth"
    torch.save({"model": authors_tensors(generate(slots=30))}, authors)
    settings["deformable transtrack"] = replace(settings["detr"], model=str(authors))
    return settings


def on_device(settings, precision):
    return replace(settings, device=DEVICE, precision=precision)


def assert_close(found, expected, precision):
    """For values of about 1. In float32 the bound is too tight for TF32, which must be off."""
    errors = np.abs(np.asarray(found) - np.asarray(expected))
    if precision == "float32":
        assert errors.max() < 2e-4
    else:
        assert errors.mean() < 0.03


def with_dropped_tokens(images):
    """From none kept to all."""
    rng = np.random.default_rng(0)
    for image, share in zip(images, np.linspace(0, 1, len(images)), strict=True):
        keep = (rng.random((4, 4)) < share).repeat(16, 0).repeat(24, 1)
        yield DeliveredFrame(image * keep[..., None], keep)


@any_precision
@pytest.mark.parametrize(
    ("name", "drop"), [("vit", False), ("vit", True), ("resnet", False), ("mobilenet", False)]
)
def test_a_classifier_answers_as_on_the_cpu(models, name, drop, precision):
    frames = list(with_dropped_tokens(IMAGES)) if drop else FRAMES
    reference, consumer = VitClassifier(models[name]), VitClassifier(on_device(models[name], precision))
    assert consumer.description.endswith(f"on {DEVICE}")
    assert consumer.macs(frames[3]) == reference.macs(frames[3])
    assert_close(consumer.logits(frames), reference.logits(frames), precision)


@any_precision
@pytest.mark.parametrize("name", ["detr", "yolos"])
def test_a_detector_answers_as_on_the_cpu(models, name, precision):
    frames = [*FRAMES, DeliveredFrame(noise(72, 40))]
    reference, consumer = Detector(models[name]), Detector(on_device(models[name], precision))
    assert consumer.macs(frames[0]) == reference.macs(frames[0])
    for found, expected in zip(consumer.infer(frames), reference.infer(frames), strict=True):
        assert_close(found.scores, expected.scores, precision)
        assert_close(found.boxes_xywh / 96, expected.boxes_xywh / 96, precision)


def tracking_pass(settings):
    """Detected boxes, their probabilities, and the track decoder's boxes, over two batches of frames."""
    variant = choose_variant(settings, use_track_decoder=True)
    clip = ClipPass(variant.network())
    with variant.runtime.inference():
        clip.advance(variant.pixel_values(IMAGES[:1], (64, 96)))
        objects, moved = clip.advance(variant.pixel_values(IMAGES[1:3], (64, 96)))
    return [part.float().cpu().numpy() for part in (objects.boxes, objects.probabilities, moved)]


@any_precision
@pytest.mark.parametrize("name", ["transtrack on detr", "deformable transtrack"])
def test_a_tracker_answers_as_on_the_cpu(models, name, precision):
    settings = on_device(models[name], precision)
    for found, expected in zip(tracking_pass(settings), tracking_pass(models[name]), strict=True):
        assert_close(found, expected, precision)
    first, second = TransTrack(settings, score_threshold=0.01).infer(FRAMES[:2])
    assert set(first.track_ids) & set(second.track_ids)


def stills(labels, kind, class_names):
    clips = [
        replace(clip_of(str(index), [IMAGES[index]]), labels=lambda _index, one=one: one)
        for index, one in enumerate(labels)
    ]
    return Source("noise", "stills", clips, frozenset({kind}), class_names)


def classified_stills():
    return stills([Labels(class_id=index % 2) for index in range(6)], "classes", {0: "even", 1: "odd"})


def assert_two_steps(result, out, task, precision):
    assert result.steps == 2
    assert np.isfinite([result.first_loss, result.last_loss]).all()
    if precision != "float16":  # whose first steps are skipped while the scale of the loss is found
        tensors = Adapter.load(out, task).tensors
        assert any(tensor.any() for name, tensor in tensors.items() if name.startswith("up."))


def test_a_head_is_fitted(models, tmp_path):
    settings = on_device(models["resnet"], "auto")
    assert train_head(classified_stills(), tmp_path / "head", settings, progress=False).frames == 6


@any_precision
@pytest.mark.parametrize(
    ("name", "fill"), [("vit", "black"), ("vit", "drop"), ("resnet", "black"), ("mobilenet", "black")]
)
def test_a_classifier_is_tuned(models, name, fill, precision, tmp_path):
    settings, out = replace(on_device(models[name], precision), input_size=64), tmp_path / "tuned"
    tuning = Tuning(fill=fill, epochs=1, batch_size=2, hold_out=2)
    result = train_classifier(classified_stills(), out, settings, tuning, progress=False)
    assert_two_steps(result, out, "classification", precision)
    assert len(VitClassifier(replace(settings, weights=str(out))).infer(FRAMES)) == len(FRAMES)


@any_precision
def test_detr_is_tuned(models, precision, tmp_path):
    person = Labels(boxes_xywh=np.array([[16.0, 4, 32, 20]]), class_ids=np.array([8]))
    source = stills([person, Labels(), person, person, person], "boxes", {8: "person"})
    settings, out = on_device(models["detr"], precision), tmp_path / "tuned"
    result = train_detr(source, out, settings, Tuning(epochs=1, batch_size=2, hold_out=1), progress=False)
    assert_two_steps(result, out, "detection", precision)
    assert len(Detector(replace(settings, weights=str(out))).infer(FRAMES)) == len(FRAMES)


@any_precision
def test_a_track_decoder_is_trained(models, precision, tmp_path):
    """The labels are two of the detector's own boxes, since it learns only from objects that it detects."""
    labels = [
        Labels(boxes_xywh=found.boxes_xywh[:2], class_ids=np.array([1, 1]), track_ids=np.array([1, 2]))
        for found in Detector(models["detr"]).infer(FRAMES)
    ]
    clip = replace(clip_of("noise", IMAGES), labels=labels.__getitem__)
    source = Source("noise", "clip", [clip], frozenset({"boxes", "tracks"}), {1: "person"})
    settings, out = on_device(models["detr"], precision), tmp_path / "tracks"
    result = train_transtrack([source], out, settings, steps=2, progress=False)
    assert_two_steps(result, out, ADAPTER_KIND, precision)
