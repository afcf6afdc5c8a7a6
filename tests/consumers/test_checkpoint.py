import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch

from sensor_sim.consumers import checkpoint, runtime
from sensor_sim.consumers.adapters import Adapter
from sensor_sim.consumers.classifiers import ResNetClassifier, VitClassifier
from sensor_sim.consumers.contract import ConsumerSettings, DeliveredFrame
from sensor_sim.consumers.detector import Detector
from sensor_sim.errors import InputError
from tests.consumers.tiny_models import noise, save_tiny

FRAME = DeliveredFrame(noise(32, 32))


def no_network(*_args, **_options):
    raise ConnectionError("no route to the hub")


def test_a_failed_download_says_how_to_use_a_folder(monkeypatch):
    monkeypatch.setattr(checkpoint, "snapshot_download", no_network)
    with pytest.raises(InputError, match=r"no route to the hub.*--set consumer.model=FOLDER"):
        Detector(ConsumerSettings(model="someone/some-detector"))


def test_a_cached_model_needs_no_network(monkeypatch):
    folder = checkpoint.find_checkpoint("microsoft/resnet-18").folder
    monkeypatch.setattr(checkpoint, "snapshot_download", no_network)
    assert checkpoint.find_checkpoint("microsoft/resnet-18").folder == folder


def edit_config(folder, **changes):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize("architecture", ["vit", "resnet"])
@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda f: (f / "model.safetensors").rename(f / "pytorch_model.bin"), "Only safetensors"),
        (lambda f: (f / "model.safetensors").write_bytes(b"version https://git-lfs"), "damaged"),
        (lambda f: (f / "config.json").write_text("{"), "not a JSON object"),
        (lambda f: (f / "preprocessor_config.json").write_text("{}"), "image_mean"),
        (lambda f: edit_config(f, num_hidden_layers=4, depths=[2, 2, 2, 2]), "missing or misshapen"),
        (lambda f: edit_config(f, id2label={"0": "one"}), "missing or misshapen"),
        (shutil.rmtree, "there is no folder"),
    ],
)
def test_a_bad_folder_is_refused_with_the_cause(architecture, damage, message, tmp_path):
    save_tiny(architecture, tmp_path)
    damage(tmp_path)
    with pytest.raises(InputError, match=message):
        VitClassifier(ConsumerSettings(str(tmp_path))).infer([FRAME])


def test_a_model_for_another_task_is_refused(tmp_path):
    save_tiny("resnet", tmp_path)
    with pytest.raises(InputError, match="'resnet' model, not an object detector"):
        Detector(ConsumerSettings(str(tmp_path))).infer([FRAME])


def test_sharded_float16_weights_and_a_config_with_a_bom_load(tmp_path):
    whole, shards = tmp_path / "whole", tmp_path / "shards"
    save_tiny("vit", whole, dtype=torch.float16).save_pretrained(shards, max_shard_size="20KB")
    text = (whole / "preprocessor_config.json").read_text()
    (shards / "preprocessor_config.json").write_text(text, encoding="utf-8-sig")
    first, second = (VitClassifier(ConsumerSettings(str(folder))) for folder in (whole, shards))
    assert len(second.checkpoint.files) > 3
    np.testing.assert_array_equal(first.logits([FRAME]), second.logits([FRAME]))


def test_fingerprint_follows_weights_and_settings_but_not_the_path(tmp_path):
    save_tiny("vit", tmp_path / "a")
    shutil.copytree(tmp_path / "a", tmp_path / "b")
    base = ConsumerSettings(str(tmp_path / "a"), precision="float32")
    first = VitClassifier(base).fingerprint()
    assert VitClassifier(replace(base, model=str(tmp_path / "b"))).fingerprint() == first

    changes = [{"precision": "bfloat16"}, {"input_size": 16}, {"class_names": {5: "person"}}]
    others = [VitClassifier(replace(base, **change)).fingerprint() for change in changes]
    others.append(VitClassifier(base, min_sensed=0.5).fingerprint())
    for value in (0, 1):
        head = {"head.weight": np.zeros((2, 32), np.float32), "head.bias": np.full(2, value, np.float32)}
        path = tmp_path / "head.safetensors"
        path.unlink(missing_ok=True)
        Adapter(head, {"classes": ["x", "y"]}).save(path, "classification", VitClassifier(base).checkpoint)
        others.append(VitClassifier(replace(base, weights=str(path))).fingerprint())
    with (tmp_path / "a" / "model.safetensors").open("r+b") as file:
        file.seek(-4, 2)
        file.write(np.float32(0.25).tobytes())
    others.append(VitClassifier(base).fingerprint())
    assert len({first, *others}) == 8


def test_an_adapter_fits_a_16_bit_copy_of_its_model_but_no_other_model(tmp_path):
    for name, seed, dtype in (
        ("base", 0, torch.float32),
        ("copy", 0, torch.bfloat16),
        ("other", 1, torch.float32),
    ):
        save_tiny("vit", tmp_path / name, seed, dtype)
    path = tmp_path / "head.safetensors"
    head = {"head.weight": np.zeros((2, 32), np.float32), "head.bias": np.float32([0, 1])}
    base = checkpoint.find_checkpoint(str(tmp_path / "base"))
    Adapter(head, {"classes": ["x", "y"]}).save(path, "classification", base)
    assert VitClassifier(ConsumerSettings(str(tmp_path / "copy"), str(path))).infer([FRAME])[0].class_id == 1
    with pytest.raises(InputError, match="was trained on"):
        VitClassifier(ConsumerSettings(str(tmp_path / "other"), str(path)))


@pytest.mark.parametrize("consumer_class", [VitClassifier, ResNetClassifier, Detector])
def test_counting_and_fingerprinting_read_no_tensor(consumer_class, monkeypatch):
    monkeypatch.delattr(checkpoint.Checkpoint, "tensors")
    consumer = consumer_class(ConsumerSettings())
    assert len(consumer.fingerprint()) == 32
    assert consumer.macs(FRAME) > 1e8


def test_auto_precision_is_float32_without_bfloat16_instructions(monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx2": True, "avx512_f": True})
    assert runtime.choose_runtime("cpu").dtype == torch.float32
    with pytest.raises(InputError, match="no 'cuda:99' here"):
        runtime.choose_runtime("cuda:99")


@pytest.mark.parametrize(("major", "dtype"), [(9, torch.bfloat16), (7, torch.float16), (6, torch.float32)])
def test_a_gpu_is_taken_in_the_precision_of_its_tensor_cores(major, dtype, monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _device: (major, 0))
    monkeypatch.setattr(runtime, "_computes", lambda _device: True)
    assert runtime.choose_runtime() == runtime.Runtime(torch.device("cuda:0"), dtype)
