"""ONNX detectors with the outputs of DETR or of YOLO."""

from collections.abc import Sequence
from math import ceil
from typing import Literal

import numpy as np
from PIL import Image

from sensor_sim.consumers.contract import ConsumerSettings, DeliveredFrame, Output
from sensor_sim.consumers.detections import Found, detector_input_shape, from_anchors, from_queries, from_rows
from sensor_sim.consumers.labels import NO_OBJECT_ARCHITECTURES, detected_class_ids
from sensor_sim.consumers.onnx.consumer import UNIT_SCALING, Channels, Deviation, Labels, Mean, OnnxConsumer
from sensor_sim.consumers.stated_cost import Macs

Layout = Literal["detr", "detr-sigmoid", "yolov5", "yolov8", "end-to-end"]
_YOLO_SIDE, _YOLO_STRIDE, _YOLO_PADDING = 640, 32, 114
_YOLO_CONFIDENT_SCORE = 0.25  # Ultralytics' own default
_MOST_ROWS = 1000
"""Of finished detections. A YOLO has more anchors than this from 128x128 pixels."""


def _holds_finished_detections(output: np.ndarray) -> bool:
    """A few rows of corners, a score and a whole class number."""
    return output.shape[1] == 6 and len(output) <= _MOST_ROWS and not (output[:, 5] % 1).any()


class OnnxDetector(OnnxConsumer):
    """DETR gets the resized frame. YOLO gets it in the middle of a grey input, with its shape kept."""

    task = "detection"
    reads_only_pixels = True

    def __init__(
        self,
        settings: ConsumerSettings,
        layout: Layout | None = None,
        labels: Labels = None,
        mean: Mean = None,
        std: Deviation = None,
        channels: Channels = None,
        macs: Macs | None = None,
    ) -> None:
        super().__init__(settings, labels, mean, std, channels, macs)
        self._trained_shape = self.graph.fixed_shape or (
            self._preprocessing and self._preprocessing.fixed_shape
        )
        probe_shape = self._trained_shape or (256, 256)
        noise = np.random.default_rng(0).integers(0, 256, (*probe_shape, 3), np.uint8)
        outputs = self._outputs(self._pixels(noise, probe_shape))
        is_detr = layout.startswith("detr") if layout else self._has_queries(outputs)
        self._is_yolo = not is_detr
        if self._is_yolo:
            self._usual_scaling, self.confident_score = UNIT_SCALING, _YOLO_CONFIDENT_SCORE
            self._layout, classes = self._yolo_layout(outputs[0], layout)
        else:
            self._check_input_size()
            self._layout, classes = self._detr_layout(outputs, layout)
        names = self._labels(classes)
        self.class_names = settings.class_names or dict(enumerate(names))
        self._label_ids = self.known_class_ids = detected_class_ids(names, settings, self.graph.path.name)
        self._describe(f"a {self._layout} detector")

    def _outputs(self, pixels: np.ndarray) -> list[np.ndarray]:
        """Without their batch axis."""
        outputs = (np.asarray(output, np.float32) for output in self.graph.run(pixels))
        return [output[0] if output.ndim == 3 else output for output in outputs]

    def _unknown_layout(self, outputs: list[np.ndarray]) -> Exception:
        shapes = " and ".join(str(list(output.shape)) for output in outputs)
        return self.graph.fault(
            f"gives {shapes} for an image, which is not what DETR or YOLO gives"
            + (f" for {len(self._names)} classes" if self._names else "")
            + ". If it classifies, set consumer.name=onnx-classifier."
        )

    @staticmethod
    def _has_queries(outputs: list[np.ndarray]) -> bool:
        """Whether the first two are a DETR's logits and boxes, in either order."""
        pair = outputs[:2]
        return (
            [one.ndim for one in pair] == [2, 2]
            and len(pair[0]) == len(pair[1])
            and any(one.shape[1] == 4 for one in pair)
        )

    @property
    def _named_classes(self) -> int:
        """How many classes the labels reach; 0 without labels."""
        return max(self._names, default=-1) + 1

    def _detr_layout(self, outputs: list[np.ndarray], layout: Layout | None) -> tuple[Layout, int]:
        """The layout, unless it is given, and the number of classes."""
        if not self._has_queries(outputs):
            raise self._unknown_layout(outputs)
        first_is_named_boxes = any(word in self.graph.output_names[0].lower() for word in ("box", "dets"))
        self._boxes_at = 1 if outputs[1].shape[1] == 4 and not first_is_named_boxes else 0
        logits = outputs[1 - self._boxes_at].shape[1]
        if not layout and self._beside:
            layout = "detr" if self._beside.architecture in NO_OBJECT_ARCHITECTURES else "detr-sigmoid"
        layout = layout or ("detr-sigmoid" if self._named_classes == logits else "detr")
        if layout == "detr":
            self._names.pop(logits - 1, None)  # some lists name "no object" too
        return layout, logits - (layout == "detr")

    def _yolo_layout(self, output: np.ndarray, layout: Layout | None) -> tuple[Layout, int]:
        """The layout, unless it is given, and the number of classes."""
        classes = self._named_classes
        if output.ndim != 2 or (len(output) == 1 and not layout):
            raise self._unknown_layout([output])
        if layout == "end-to-end" or (not layout and _holds_finished_detections(output)):
            if not classes:
                raise self.graph.fault("does not name its classes. Give them in consumer.options.labels.")
            if output.shape[1] != 6:
                raise self._unknown_layout([output])
            return "end-to-end", classes
        # An anchor has a box, perhaps an objectness, and a score a class. Failing that, anchors are the more.
        fits_first, fits_last = (side - classes in (4, 5) for side in output.shape)
        labels_decide = classes > 0 and fits_first != fits_last
        self._anchors_last = fits_first if labels_decide else output.shape[0] < output.shape[1]
        anchors = output.T if self._anchors_last else output
        has_objectness = anchors.shape[1] == 5 + classes if classes else not self._anchors_last
        layout = layout or ("yolov5" if has_objectness else "yolov8")
        found = anchors.shape[1] - 4 - (layout == "yolov5")
        if found < 1 or classes not in (0, found):
            raise self._unknown_layout([output])
        if anchors[:, 4:].min() < -0.01 or anchors[:, 4:].max() > 1.01 or (anchors[:, 2:4] < 0).mean() > 0.1:
            raise self.graph.fault(
                "gives raw outputs. Export it with the step that decodes boxes and scores."
            )
        self._in_shares = anchors[:, :2].max() <= 2  # anchors in pixels spread over the whole input
        return layout, found

    def input_shape(self, height: int, width: int) -> tuple[int, int]:
        size, fixed = self.settings.input_size, self.graph.fixed_shape
        if not self._is_yolo:
            rows, columns = self._trained_shape or (height, width)
            return fixed or detector_input_shape(rows, columns, size)
        if fixed:
            fitting = int(max(height, width) * min(fixed[0] / height, fixed[1] / width) + 1e-6)
            if size and size > max(fixed):
                self._check_input_size()
            return detector_input_shape(height, width, min(size or fitting, fitting))
        return detector_input_shape(height, width, size or max(self._stated("imgsz") or [_YOLO_SIDE]))

    def _padded_shape(self, height: int, width: int) -> tuple[int, int]:
        rows, columns = self.input_shape(height, width)
        stride = (self._stated("stride") or _YOLO_STRIDE) if self._is_yolo else 1
        return self.graph.fixed_shape or (ceil(rows / stride) * stride, ceil(columns / stride) * stride)

    def _margins(self, height: int, width: int) -> np.ndarray:
        """Above and left of the frame, in the input."""
        return np.subtract(self._padded_shape(height, width), self.input_shape(height, width)) // 2

    def _input(self, image: np.ndarray) -> np.ndarray:
        if not self._is_yolo:
            return super()._input(image)
        size = image.shape[:2]
        shape, (top, left) = self._padded_shape(*size), self._margins(*size).tolist()
        padded = Image.new("RGB", shape[::-1], (_YOLO_PADDING,) * 3)
        resized = Image.fromarray(image).resize(self.input_shape(*size)[::-1], Image.Resampling.BILINEAR)
        padded.paste(resized, (left, top))
        return self._pixels(np.asarray(padded), shape)

    def infer(self, frames: Sequence[DeliveredFrame]) -> list[Output]:
        return [self._detect(frame.image) for frame in frames]

    def _detect(self, image: np.ndarray) -> Output:
        height, width, _ = image.shape
        outputs = self._outputs(self._input(image))
        if not self._is_yolo:
            found = from_queries(outputs[1 - self._boxes_at], outputs[self._boxes_at], len(self._label_ids))
            return found.output((width, height), self._label_ids)
        found = self._yolo_boxes(outputs[0], self._padded_shape(height, width))
        rows, columns = self.input_shape(height, width)
        near = found.boxes_xywh[:, :2] - self._margins(height, width)[::-1]
        far = near + found.boxes_xywh[:, 2:].clip(min=0)
        near, far = near.clip(0, [columns, rows]), far.clip(0, [columns, rows])
        inside = found._replace(boxes_xywh=np.hstack([near, far - near]).astype(np.float32))
        return inside.output((width / columns, height / rows), self._label_ids)

    def _yolo_boxes(self, output: np.ndarray, shape: tuple[int, int]) -> Found:
        """In the input's pixels."""
        if self._layout == "end-to-end":
            found = from_rows(output)
            if found.labels.max(initial=0) >= len(self._label_ids):
                raise self.graph.fault(f"found class {found.labels.max()}, which its labels do not reach.")
            return found
        anchors = output.T if self._anchors_last else output
        probabilities = anchors[:, 4:5] * anchors[:, 5:] if self._layout == "yolov5" else anchors[:, 4:]
        boxes = anchors[:, :4] * np.tile(shape[::-1], 2) if self._in_shares else anchors[:, :4]
        return from_anchors(boxes, probabilities)
