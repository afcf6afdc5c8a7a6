"""Our own tiny networks, exported, against the same networks in PyTorch."""

import warnings

import numpy as np
import onnx
import pytest
import torch
from onnx import TensorProto, helper, numpy_helper
from onnxruntime import quantization
from PIL import Image
from torch import nn

import sensor_sim
from sensor_sim.consumers.classifiers import VitClassifier
from sensor_sim.consumers.contract import ConsumerSettings, DeliveredFrame
from sensor_sim.consumers.detector import Detector
from sensor_sim.consumers.macs import count_macs
from sensor_sim.consumers.onnx.consumer import OnnxClassifier
from sensor_sim.consumers.onnx.detector import OnnxDetector
from sensor_sim.errors import InputError
from tests.consumers.tiny_models import counted_macs, noise, normalized, save_tiny

FRAME = DeliveredFrame(noise(32, 32))
MACS = 16 * 16 * 8 * 27 + 16 * 16 * 8 * 9 + 8 * 16 * 16 * 5
WEIGHTS = 8 * 27 + 8 + 8 * 9 + 8 + 2048 * 5 + 5
ACTIVATIONS = [3072 + 2048, 2048 + 2048, 2048 + 5]


def export(network, path, example, **options):
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(network, (example,), path, dynamo=False, input_names=["image"], **options)
    return path


def opened(kind, path, settings=None, **options):
    return kind(ConsumerSettings(str(path), **settings or {}), **options)


def convnet(seed=0):
    torch.manual_seed(seed)
    layers = nn.Conv2d(3, 8, 3, 2, 1), nn.ReLU(), nn.Conv2d(8, 8, 3, 1, 1, groups=8), nn.Flatten()
    return nn.Sequential(*layers, nn.Linear(2048, 5)).eval()


@pytest.fixture
def small(tmp_path):
    return export(convnet(), tmp_path / "small.onnx", torch.zeros(1, 3, 32, 32))


def graph_of(path, nodes, stored, image=(1, 3, 64, 64), kind=TensorProto.FLOAT, **metadata):
    tensors = [numpy_helper.from_array(np.float32(value), name) for name, value in stored.items()]
    ends = [helper.make_tensor_value_info("image", kind, image)], [onnx.ValueInfoProto(name="out")]
    opsets = [helper.make_opsetid("", 23)]
    model = helper.make_model(
        helper.make_graph(nodes, "test", *ends, tensors), opset_imports=opsets, ir_version=11
    )
    helper.set_model_props(model, metadata)
    onnx.save(model, path)
    return path


def constant(path, output, **options):
    return graph_of(
        path, [helper.make_node("Identity", ["answer"], ["out"])], {"answer": [output]}, **options
    )


def test_a_classifier_answers_and_costs_as_calculated(small):
    consumer = opened(OnnxClassifier, small, mean=0.5, std=[0.1, 0.2, 0.3], channels="bgr")
    expected = convnet()(normalized(FRAME.image[..., ::-1], 0.5, [0.1, 0.2, 0.3]))[0].detach()
    np.testing.assert_allclose(consumer.logits(FRAME.image), expected, atol=1e-4)
    assert consumer.infer([FRAME])[0].class_id == expected.argmax()
    assert (consumer.macs(FRAME), consumer.weight_bytes) == (MACS, 4 * WEIGHTS)
    assert consumer.activation_bytes(FRAME) == [4 * values for values in ACTIVATIONS]


class Calibration(quantization.CalibrationDataReader):
    def __init__(self):
        self.batches = ({"image": normalized(noise(32, 32, seed)).numpy()} for seed in range(4))

    def get_next(self):
        return next(self.batches, None)


@pytest.mark.parametrize("form", ["dynamic", "QDQ", "QOperator"])
def test_quantizing_keeps_the_macs_and_takes_a_byte_a_value(small, form):
    path, types = small.with_name("quantized.onnx"), {"weight_type": quantization.QuantType.QUInt8}
    if form == "dynamic":
        quantization.quantize_dynamic(small, path, **types)
    else:
        types["activation_type"] = types["weight_type"]
        quantization.quantize_static(small, path, Calibration(), quantization.QuantFormat[form], **types)
    exact, consumer = (opened(OnnxClassifier, one, mean=0.5, std=0.3) for one in (small, path))
    assert (consumer.macs(FRAME), consumer.activation_bytes(FRAME)) == (MACS, ACTIVATIONS)
    assert WEIGHTS <= consumer.weight_bytes < 1.05 * WEIGHTS
    assert 0 < np.abs(consumer.logits(FRAME.image) - exact.logits(FRAME.image)).max() < 0.05


def test_an_exported_vit_takes_its_labels_and_preprocessing_from_the_files_beside_it(tmp_path):
    reference = save_tiny("vit", tmp_path)
    path = export(reference, tmp_path / "model.onnx", torch.zeros(1, 3, 32, 32))
    consumer, frame = opened(OnnxClassifier, path), DeliveredFrame(noise(50, 70))
    ours = VitClassifier(ConsumerSettings(str(tmp_path), precision="float32"))
    np.testing.assert_allclose(consumer.logits(frame.image), ours.logits([frame])[0], atol=1e-4)
    assert consumer.class_names == ours.class_names
    assert consumer.macs(frame) == counted_macs(lambda: reference(torch.zeros(1, 3, 32, 32)))


@pytest.mark.parametrize("architecture", ["detr", "conditional_detr"])
def test_an_exported_detr_of_free_size_finds_the_same_boxes(architecture, tmp_path):
    reference, path = save_tiny(architecture, tmp_path), tmp_path / "model.onnx"
    export(reference, path, torch.zeros(1, 3, 64, 64), dynamic_axes={"image": {2: "height", 3: "width"}})
    classes, frame = {"class_names": {0: "Person", 4: "motorcycle"}}, DeliveredFrame(noise(70, 130))
    ours = Detector(ConsumerSettings(str(tmp_path), precision="float32", **classes))
    consumer = opened(OnnxDetector, path, classes)
    (found,), (expected,) = consumer.infer([frame]), ours.infer([frame])
    assert found.class_ids.tolist() == expected.class_ids.tolist() != []
    np.testing.assert_allclose(found.scores, expected.scores, atol=1e-4)
    np.testing.assert_allclose(found.boxes_xywh, expected.boxes_xywh, atol=1e-2)
    assert consumer.macs(frame) == pytest.approx(ours.macs(frame), rel=0.02)  # export folds some constants


# Centre, size and two classes, in a 64x64 input. The second box repeats the first, and the last is too faint.
ANCHORS = np.array(
    [[20, 30, 10, 8, 0.9, 0], [21, 30, 10, 8, 0.8, 0], [20, 30, 10, 8, 0, 0.7], [60, 44, 20, 20, 0.6, 0.1]]
    + [[5, 20, 4, 4, 0, 0]] * 5
)
YOLO_OUTPUTS = {
    "yolov8": ANCHORS.T,
    "yolov8 in shares": ANCHORS / [64, 64, 64, 64, 1, 1],
    "yolov5": np.insert(ANCHORS * [1, 1, 1, 1, 1 / 0.95, 1 / 0.95], 4, 0.95, axis=1),
    "end-to-end": [[15, 26, 25, 34, 0.9, 0], [15, 26, 25, 34, 0.7, 1], [50, 34, 70, 54, 0.6, 0], [0] * 6],
}


@pytest.mark.parametrize("layout", YOLO_OUTPUTS)
def test_yolo_boxes_come_back_from_the_padded_input(layout, tmp_path):
    path = constant(tmp_path / "yolo.onnx", YOLO_OUTPUTS[layout], names="{0: 'person', 1: 'car'}")
    consumer = opened(OnnxDetector, path, {"class_names": {1: "person", 3: "car"}})
    (found,) = consumer.infer([DeliveredFrame(noise(64, 128))])  # halved, below 16 rows of grey
    assert layout.split()[0] in consumer.description and found.class_ids.tolist() == [1, 3, 1]
    np.testing.assert_allclose(found.scores, [0.9, 0.7, 0.6], atol=1e-6)
    np.testing.assert_allclose(found.boxes_xywh, [[30, 20, 20, 16], [30, 20, 20, 16], [100, 36, 28, 28]])


def test_a_yolo_of_free_size_is_padded_with_grey_to_its_stride(tmp_path):
    path = constant(tmp_path / "yolo.onnx", ANCHORS.T, image=("n", 3, "h", "w"), imgsz="[128, 128]")
    pixels = opened(OnnxDetector, path)._input(np.full((90, 160, 3), 255, np.uint8))
    assert pixels.shape == (96, 128, 3)
    assert pixels[:, 0, 0].tolist() == pytest.approx([114 / 255] * 12 + [1] * 72 + [114 / 255] * 12)


def test_a_grey_uint8_input_with_channels_last_gets_unscaled_luma(tmp_path):
    nodes = [helper.make_node("Flatten", ["image"], ["out"])]
    path = graph_of(tmp_path / "grey.onnx", nodes, {}, (1, 32, 32, 1), TensorProto.UINT8)
    found = opened(OnnxClassifier, path).logits(FRAME.image)
    np.testing.assert_allclose(found, np.ravel(Image.fromarray(FRAME.image).convert("L")).astype(int), atol=1)


@pytest.mark.parametrize(
    ("node", "weight", "macs"),
    [
        (helper.make_node("ConvTranspose", ["image", "w"], ["x"], strides=[2, 2]), (3, 5, 2, 2), 192 * 20),
        (helper.make_node("Einsum", ["image", "w"], ["x"], equation="...ij,jk->...ik"), (8, 7), 192 * 7),
        (helper.make_node("Attention", ["image", "w", "w"], ["x"]), (1, 3, 6, 8), 2 * 192 * 6),
    ],
)
def test_other_operators_are_counted(node, weight, macs, tmp_path):
    nodes = [node, helper.make_node("Flatten", ["x"], ["out"])]
    path = graph_of(tmp_path / "one.onnx", nodes, {"w": np.ones(weight)}, (1, 3, 8, 8))
    assert opened(OnnxClassifier, path).macs(FRAME) == macs


class Recurrent(nn.Module):
    def __init__(self):
        super().__init__()
        self.rows = nn.LSTM(32, 4, batch_first=True)

    def forward(self, image):
        return self.rows(image[:, 0])[0][:, -1]


def test_work_that_cannot_be_counted_has_to_be_stated(tmp_path):
    path = export(Recurrent(), tmp_path / "lstm.onnx", torch.zeros(1, 3, 32, 32))
    with pytest.raises(InputError, match=r"LSTM.*consumer.options.macs"):
        opened(OnnxClassifier, path)
    macs = count_macs(Recurrent(), torch.zeros(1, 3, 32, 32))
    assert opened(OnnxClassifier, path, macs=macs).macs(FRAME) == 32 * 4 * 4 * (32 + 4)


def test_mistakes_are_named(small, tmp_path):
    (broken := tmp_path / "broken.onnx").write_text("version https://git-lfs")
    yolo, raw = constant(tmp_path / "yolo.onnx", ANCHORS.T), constant(tmp_path / "raw.onnx", ANCHORS.T - 9)
    grey = constant(tmp_path / "grey.onnx", [1, 2], image=(1, 1, 8, 8))
    for kind, path, settings, options, message in [
        (OnnxClassifier, grey, {}, {"mean": [0.4, 0.5, 0.6]}, "one number each"),
        (OnnxClassifier, broken, {}, {}, "cannot be loaded"),
        (OnnxClassifier, tmp_path / "gone.onnx", {}, {}, "no file"),
        (OnnxClassifier, small, {"input_size": 64}, {}, "only 32x32"),
        (OnnxClassifier, small, {"class_names": {0: "cat"}}, {}, "consumer.options.labels"),
        (OnnxClassifier, small, {"class_names": {0: "cat"}}, {"labels": list("abcde")}, "such as 'cat'"),
        (OnnxClassifier, small, {}, {"labels": list("abcdef")}, "has 5 classes"),
        (OnnxClassifier, yolo, {}, {}, "onnx-detector"),
        (OnnxDetector, small, {}, {}, "onnx-classifier"),
        (OnnxDetector, yolo, {}, {"labels": list("abc")}, "for 3 classes"),
        (OnnxDetector, raw, {}, {}, "raw outputs"),
    ]:
        with pytest.raises(InputError, match=message):
            opened(kind, path, settings, **options)


def test_a_run_follows_new_weights_in_the_file_beside_the_graph(small, tmp_path):
    (tmp_path / "labels.txt").write_text("a\r\nb\r\nc\r\nd\r\ne\r\n\r\n", "utf-8-sig")
    consumer = {"name": "resnet18", "model": str(small), "options": {"labels": str(tmp_path / "labels.txt")}}
    settings = {"consumer": consumer, "source.frames": 2, "sensor.size": "64x48", "policy.name": "full"}
    scenario = sensor_sim.load_scenario(settings)
    model = onnx.load(small)
    for favourite in (1, 3):
        bias = next(tensor for tensor in model.graph.initializer if list(tensor.dims) == [5])
        bias.raw_data = np.float32(100 * np.eye(5)[favourite]).tobytes()
        (tmp_path / "small.data").unlink(missing_ok=True)
        copy = onnx.load_from_string(model.SerializeToString())
        onnx.save(copy, small, save_as_external_data=True, location="small.data", size_threshold=0)
        result = sensor_sim.run(scenario)
        assert [output.class_id for clip in result.outputs.values() for output in clip] == [favourite] * 2
    assert result.measurement.class_names["3"] == "d"
