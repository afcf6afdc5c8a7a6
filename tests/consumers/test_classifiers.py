import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from skimage import data as photos

from sensor_sim.consumers.classifiers import ResNetClassifier, VitClassifier
from sensor_sim.consumers.contract import ConsumerSettings, DeliveredFrame
from sensor_sim.consumers.vit import sensed_tokens
from sensor_sim.errors import InputError
from sensor_sim.plugins import construct
from sensor_sim.scenario.source import SourceSettings
from sensor_sim.scenes.open import open_source
from tests.consumers.tiny_models import counted_macs, noise, normalized, save_tiny


def classifier(folder, min_sensed=0.0, **changes):
    chosen = {"model": str(folder), "precision": "float32", "input_size": 32, **changes}
    return VitClassifier(ConsumerSettings(**chosen), min_sensed)


def frame_keeping(tokens, seed=0):
    keep = np.isin(np.arange(16), tokens).reshape(4, 4).repeat(8, 0).repeat(8, 1)
    return DeliveredFrame(noise(32, 32, seed) * keep[..., None], keep)


@pytest.mark.parametrize("architecture", ["vit", "resnet", "deit"])
def test_logits_are_those_of_transformers_for_mixed_sizes_and_any_batch(architecture, tmp_path):
    reference = save_tiny(architecture, tmp_path)
    images = [noise(20 + 3 * i, 50 - i, seed=i) for i in range(11)]
    resample = Image.BICUBIC if architecture == "deit" else Image.BILINEAR
    resized = [np.asarray(Image.fromarray(image).resize((32, 32), resample)) for image in images]
    expected = reference(torch.cat([normalized(image) for image in resized])).logits.detach().numpy()
    consumer, frames = classifier(tmp_path), [DeliveredFrame(image) for image in images]
    np.testing.assert_allclose(consumer.logits(frames), expected, atol=2e-5)
    np.testing.assert_allclose(consumer.logits(frames[4:5]), expected[4:5], atol=2e-5)
    assert [output.class_id for output in consumer.infer(frames)] == expected.argmax(1).tolist()
    assert consumer.infer([]) == []


@pytest.mark.parametrize("consumer_class", [VitClassifier, ResNetClassifier])
def test_published_models_answer_as_plain_transformers_does(consumer_class):
    from transformers import AutoModelForImageClassification

    consumer = consumer_class(ConsumerSettings(precision="float32"))
    image, stats = photos.chelsea()[20:244, 100:324].copy(), consumer.checkpoint.preprocessor
    reference = AutoModelForImageClassification.from_pretrained(consumer.checkpoint.folder)
    with torch.no_grad():
        expected = reference(normalized(image, stats["image_mean"], stats["image_std"])).logits.numpy()
    np.testing.assert_allclose(consumer.logits([DeliveredFrame(image)]), expected, atol=2e-4)
    assert "cat" in consumer.class_names[expected.argmax()]


def test_another_input_size_interpolates_positions_as_transformers_does(tmp_path):
    reference, image = save_tiny("vit", tmp_path), noise(48, 48)
    expected = reference(normalized(image), interpolate_pos_encoding=True).logits.detach().numpy()
    found = classifier(tmp_path, input_size=48).logits([DeliveredFrame(image)])
    np.testing.assert_allclose(found, expected, atol=2e-5)
    with pytest.raises(InputError, match="multiple of the model's patch, 8"):
        classifier(tmp_path, input_size=50)


def test_dropping_tokens_equals_removing_them_after_the_embedding_in_transformers(tmp_path):
    reference = save_tiny("vit", tmp_path)
    choices = [[0, 5, 15], [1, 2, 7], [], list(range(16)), [9], [3, 4, 8]]
    frames = [frame_keeping(tokens, seed) for seed, tokens in enumerate(choices)]
    for frame, tokens, found in zip(frames, choices, classifier(tmp_path).logits(frames), strict=True):
        rows = [0, *(token + 1 for token in tokens)]
        with reference.vit.embeddings.register_forward_hook(lambda _m, _i, out, rows=rows: out[:, rows]):
            expected = reference(normalized(frame.image)).logits[0].detach().numpy()
        np.testing.assert_allclose(found, expected, atol=2e-5)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(1, 40), st.integers(1, 40), st.integers(1, 14), st.sampled_from([0, 0.25, 0.5]))
def test_a_token_is_kept_by_the_exact_share_of_its_area_that_was_sensed(height, width, side, least):
    keep = np.random.default_rng(height * width).random((height, width)) < 0.3
    fine = keep.repeat(side, 0).repeat(side, 1).reshape(side, height, side, width)
    assert sensed_tokens(keep, side, least).tolist() == (fine.mean((1, 3)) > least).ravel().tolist()


@pytest.mark.parametrize("min_sensed", [-0.1, 1, "half"])
def test_min_sensed_must_be_a_share_below_one(min_sensed):
    with pytest.raises(InputError, match=r"consumer\.options\.min_sensed"):
        construct("consumer.options", VitClassifier, ConsumerSettings(), options={"min_sensed": min_sensed})


@pytest.mark.parametrize(
    ("architecture", "tokens", "size"),
    [("vit", range(16), 32), ("vit", [2, 3, 9], 32), ("vit", [], 32), ("resnet", [1], 45), ("deit", [1], 32)],
)
def test_macs_are_what_torch_counts(architecture, tokens, size, tmp_path):
    save_tiny(architecture, tmp_path)
    consumer, frame = classifier(tmp_path, input_size=size), frame_keeping(list(tokens))
    network, head = consumer.load_network()
    assert consumer.macs(frame) == counted_macs(lambda: head(network(*consumer.network_inputs([frame]))))


@pytest.mark.parametrize("architecture", ["vit", "resnet", "deit"])
@pytest.mark.parametrize("precision", ["bfloat16", "float16"])
def test_reduced_precision_stays_close(architecture, precision, tmp_path):
    save_tiny(architecture, tmp_path)
    frames = [frame_keeping(range(9)), frame_keeping([]), DeliveredFrame(noise(32, 32))]
    exact, reduced = (classifier(tmp_path, precision=p).logits(frames) for p in ("float32", precision))
    assert 0 < np.abs(reduced - exact).max() < 0.1


def test_classes_are_matched_by_name_and_others_still_compete(tmp_path):
    save_tiny("vit", tmp_path)
    frames = [frame_keeping([token], token) for token in range(16)]
    own = [output.class_id for output in classifier(tmp_path).infer(frames)]
    named = classifier(tmp_path, class_names={7: "Tench", 3: "traffic_light"})
    assert named.label_ids == [7, None, None, 3]
    assert [output.class_id for output in named.infer(frames)] == [named.label_ids[best] for best in own]


@pytest.mark.parametrize("class_set", [None, "cifar10"])
def test_unknown_classes_say_how_to_train_a_head_and_no_other_models_head_is_used(class_set, tmp_path):
    save_tiny("vit", tmp_path)
    with pytest.raises(InputError, match=r"'frog'.*sensor-sim train head.*consumer.weights"):
        classifier(tmp_path, class_names={0: "frog", 1: "ship"}, class_set=class_set)


@pytest.mark.parametrize(("consumer_class", "least"), [(VitClassifier, 17), (ResNetClassifier, 13)])
def test_shipped_cifar_heads_are_picked_and_work(consumer_class, least, data):
    source = open_source(SourceSettings(path=data / "cifar10", frames=20))
    consumer = consumer_class(ConsumerSettings(class_names=source.class_names, class_set=source.class_set))
    stills = [(next(clip.frames()), clip.labels) for clip in source.clips]
    outputs = consumer.infer([DeliveredFrame(frame.pixels) for frame, _ in stills])
    truth = [labels(frame.source_index).class_id for frame, labels in stills]
    assert sum(output.class_id == label for output, label in zip(outputs, truth, strict=True)) >= least
    assert "cifar10-head" in consumer.description


@pytest.mark.parametrize("consumer_class", [VitClassifier, ResNetClassifier])
def test_shipped_four_class_heads_follow_the_sources_numbering(consumer_class, data):
    names = {10: "vehicle", 11: "artifact", 12: "animal", 13: "human"}
    consumer = consumer_class(ConsumerSettings(class_names=names, class_set="davsod"))
    source = open_source(SourceSettings(path=data / "davis2016", clips=("bear", "bus", "hike", "soccerball")))
    answers = {
        clip.name: consumer.infer([DeliveredFrame(next(clip.frames()).pixels)])[0].class_id
        for clip in source.clips
    }
    assert answers == {"bus": 10, "soccerball": 11, "bear": 12, "hike": 13}
