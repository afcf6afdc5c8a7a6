"""Linear heads on a frozen classifier's features, and their cross-validation by clip."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import batched
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from sensor_sim.consumers.adapters import Adapter
from sensor_sim.consumers.classifiers import Classifier, VitClassifier
from sensor_sim.consumers.contract import ConsumerSettings, DeliveredFrame
from sensor_sim.errors import InputError
from sensor_sim.files import refuse_to_overwrite
from sensor_sim.progress import progress_bar
from sensor_sim.scenario.source import SourceSettings
from sensor_sim.scenes.contract import Source
from sensor_sim.training.examples import frame_count, in_order, open_labelled

WEIGHT_DECAY = 0.1
_MOST_SINGLE_CLIP_FOLDS = 50
_SHARED_FOLDS = 5


@dataclass(frozen=True)
class Head:
    weight: np.ndarray
    """[class, feature]."""
    bias: np.ndarray

    def predict(self, features: np.ndarray) -> np.ndarray:
        return (features @ self.weight.T + self.bias).argmax(-1)


@dataclass(frozen=True)
class LabelledFeatures:
    features: np.ndarray
    """[frame, feature]."""
    targets: np.ndarray
    """Each frame's place in `classes`."""
    clips: list[str]
    """Each frame's clip."""
    classes: list[str]


@dataclass(frozen=True)
class HeadResult:
    frames: int
    training_top1: float
    cross_validated_top1: float


def fit_head(
    features: np.ndarray, targets: np.ndarray, classes: int, weight_decay: float = WEIGHT_DECAY
) -> Head:
    """Multinomial logistic regression for targets 0..classes-1, in which every class weighs the same.

    Features are centred and scaled to unit mean square first, so that one `weight_decay` suits any network.
    """
    mean = features.mean(0, dtype=np.float64)
    inputs = features - mean
    scale = np.sqrt(np.mean(inputs**2)) or 1.0
    inputs /= scale
    rows, counts = np.arange(len(targets)), np.bincount(targets)
    importance = 1 / (counts[targets] * np.count_nonzero(counts))

    def loss_and_gradient(flat: np.ndarray) -> tuple[float, np.ndarray]:
        weight, bias = flat[classes:].reshape(classes, -1), flat[:classes]
        log_chances = log_softmax(inputs @ weight.T + bias, axis=1)
        error = np.exp(log_chances)
        error[rows, targets] -= 1
        error *= importance[:, None]
        loss = -importance @ log_chances[rows, targets] + weight_decay / 2 * np.sum(weight**2)
        return loss, np.concatenate([error.sum(0), (error.T @ inputs + weight_decay * weight).ravel()])

    best = minimize(loss_and_gradient, np.zeros(classes * (len(mean) + 1)), jac=True, method="L-BFGS-B").x
    weight = best[classes:].reshape(classes, -1) / scale
    return Head(weight.astype(np.float32), (best[:classes] - weight @ mean).astype(np.float32))


def cross_validate(
    features: np.ndarray,
    targets: np.ndarray,
    clips: Sequence[str],
    classes: int,
    weight_decay: float = WEIGHT_DECAY,
) -> np.ndarray:
    """Each frame's target, predicted by a head that never saw its clip. Past 50 clips, five folds."""
    names, first, clip_of_frame = np.unique(clips, return_index=True, return_inverse=True)
    if len(names) < 2:
        raise InputError("Cross-validation needs at least two clips or stills.")
    folds = len(names) if len(names) <= _MOST_SINGLE_CLIP_FOLDS else _SHARED_FOLDS
    fold_of_clip = np.empty(len(names), int)
    fold_of_clip[np.argsort(targets[first], kind="stable")] = np.arange(len(names)) % folds  # class by class
    predicted = np.empty(len(targets), int)
    for unseen in (fold_of_clip[clip_of_frame] == fold for fold in range(folds)):
        head = fit_head(features[~unseen], targets[~unseen], classes, weight_decay)
        predicted[unseen] = head.predict(features[unseen])
    return predicted


def labelled_features(classifier: Classifier, source: Source, progress: bool = True) -> LabelledFeatures:
    """The features of every labelled frame, unmasked. Only classes that occur are listed."""
    features, class_ids, clips = [], [], []
    with progress_bar("Features", frame_count(source), progress) as advance:
        for batch in batched(in_order(source.clips), classifier.batch_size):
            labelled = [example for example in batch if example.labels.class_id is not None]
            features.append(classifier.features([DeliveredFrame(example.image) for example in labelled]))
            class_ids += [example.labels.class_id for example in labelled]
            clips += [example.clip for example in labelled]
            advance(len(batch))
    present, targets = np.unique(np.array(class_ids, int), return_inverse=True)
    if len(present) < 2:
        raise InputError(f"A head needs frames of two classes or more; {source.name} has {len(present)}.")
    return LabelledFeatures(
        np.concatenate(features), targets, clips, [source.class_names[i] for i in present]
    )


def save_head(head: Head, classes: list[str], classifier: Classifier, out: Path, **record: float) -> None:
    """Write a head on this classifier's features as a file for `consumer.weights`."""
    details = {"classes": classes, "input_size": classifier.input_size, **record}
    adapter = Adapter({"head.weight": head.weight, "head.bias": head.bias}, details)
    adapter.save(out, classifier.task, classifier.checkpoint)


def train_head(
    source: SourceSettings | Source,
    out: Path | str,
    settings: ConsumerSettings | None = None,
    weight_decay: float = WEIGHT_DECAY,
    progress: bool = True,
) -> HeadResult:
    """Fit a head for the source's classes to `settings.model` (ViT by default), for `consumer.weights`."""
    refuse_to_overwrite(Path(out))
    if not 0 < weight_decay < np.inf:
        raise InputError(f"The weight decay must be a positive number, not {weight_decay}.")
    if settings and settings.weights:
        raise InputError("A head is fitted to the model as it was published; leave out `weights`.")
    opened = open_labelled(source, "classes")
    classifier = VitClassifier(settings or ConsumerSettings())
    data = labelled_features(classifier, opened, progress)
    head = fit_head(data.features, data.targets, len(data.classes), weight_decay)
    held_out = cross_validate(data.features, data.targets, data.clips, len(data.classes), weight_decay)
    result = HeadResult(
        frames=len(data.targets),
        training_top1=float(np.mean(head.predict(data.features) == data.targets)),
        cross_validated_top1=float(np.mean(held_out == data.targets)),
    )
    save_head(head, data.classes, classifier, Path(out), weight_decay=weight_decay, **vars(result))
    return result
