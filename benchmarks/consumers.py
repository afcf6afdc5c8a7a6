"""The consumers beside plain float32 transformers, on the same frames at the same input size.

The consumers' times include preprocessing and decoding the answers; those of transformers do not.
Times are CPU time on one thread: first on this processor, then with it held to AVX2, as most laptops are.
With `--cifar10 FOLDER` it instead scores ViT at 30% of its tokens in both precisions, which takes minutes.
"""

import argparse
import os
import subprocess
import sys
import time
from functools import partial
from itertools import batched

import numpy as np
import torch
from PIL import Image
from skimage import data
from timing import seconds

from sensor_sim.consumers.classifiers import ResNetClassifier, VitClassifier
from sensor_sim.consumers.contract import ConsumerSettings, DeliveredFrame
from sensor_sim.consumers.detector import Detector
from sensor_sim.consumers.networks import load_classifier, load_detector
from sensor_sim.scenario.source import SourceSettings
from sensor_sim.scenes.open import open_source
from sensor_sim.training.sensed_examples import SensedExamples
from sensor_sim.training.tuning_settings import Tuning

ROUNDS = 3
AVX2_ONLY = {"ONEDNN_MAX_CPU_ISA": "AVX2", "ATEN_CPU_CAPABILITY": "avx2", "MKL_ENABLE_INSTRUCTIONS": "AVX2"}
ON_CPU = ConsumerSettings(device="cpu")
THIRTY_PERCENT = Tuning(sensed=(0.302, 0.302), fill="drop")  # 59 of 196 patches


def photographs(count, height, width):
    photos = [data.astronaut(), data.chelsea(), data.coffee(), data.rocket()]
    return [np.asarray(Image.fromarray(photos[i % 4]).resize((width, height))) for i in range(count)]


def compare(name, consumer, plain, frames):
    """Both sides take turns, so that a busy machine slows them alike. transformers gets its best batch."""
    images, device = [frame.image for frame in frames], consumer.runtime.device
    pixel_values = consumer.checkpoint.pixel_values(images, images[0].shape[:2], device).contiguous()
    plain.to(device)

    def run_plain(batch_size):
        with consumer.runtime.inference():
            return [plain(batch).logits.cpu() for batch in pixel_values.split(batch_size)]

    runs = [partial(consumer.infer, frames), partial(run_plain, 1), partial(run_plain, len(frames))]
    consumer.infer(frames)
    best_s = np.min([[seconds(run, clock=time.process_time) for run in runs] for _ in range(ROUNDS)], axis=0)
    ours_ms, plain_ms = 1e3 * best_s[0] / len(frames), 1e3 * best_s[1:].min() / len(frames)
    print(
        f"{name:22} transformers {plain_ms:6.1f} ms, consumer {ours_ms:6.1f} ms a frame "
        f"({consumer.runtime}): {plain_ms / ours_ms:4.1f}x"
    )


def compare_accuracy(folder):
    source = open_source(SourceSettings(path=folder), size=(224, 224))
    classes = {"class_names": source.class_names, "class_set": source.class_set}
    vits = {
        name: VitClassifier(ConsumerSettings(precision=name, **classes)) for name in ("float32", "bfloat16")
    }
    hits = {name: [] for name in vits}
    for batch in batched(SensedExamples(source, THIRTY_PERCENT).in_order(source.clips), 8):
        frames, labels = zip(*batch, strict=True)
        for name, vit in vits.items():
            answers = zip(vit.infer(frames), labels, strict=True)
            hits[name] += [output.class_id == truth.class_id for output, truth in answers]
    for name, right in hits.items():
        print(f"ViT, 59 of 196 tokens, {name}: top-1 {np.mean(right):.3f} on {len(right)} images")


def compare_speed():
    torch.set_num_threads(1)
    print(f"torch {torch.__version__}, {torch.backends.cpu.get_cpu_capability()}")
    images = photographs(8, 224, 224)
    vit = VitClassifier(ON_CPU)
    source = open_source(SourceSettings(frames=8), size=(224, 224))
    masked = [frame for frame, _ in SensedExamples(source, THIRTY_PERCENT).in_order(source.clips)]
    compare("ViT, 59 of 196 tokens", vit, load_classifier(vit.checkpoint), masked)
    resnet = ResNetClassifier(ON_CPU)
    compare("ResNet-18", resnet, load_classifier(resnet.checkpoint), [DeliveredFrame(i) for i in images])
    detr = Detector(ON_CPU)
    frames = [DeliveredFrame(image) for image in photographs(2, 480, 640)]
    compare("DETR, 640x480", detr, load_detector(detr.checkpoint), frames)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cifar10", metavar="FOLDER")
    if folder := parser.parse_args().cifar10:
        compare_accuracy(folder)
    else:
        compare_speed()
        if torch.backends.cpu.get_cpu_capability() == "AVX512":  # libraries read these limits as they load
            sys.stdout.flush()
            subprocess.run([sys.executable, __file__], env=os.environ | AVX2_ONLY, check=True)
