"""The names of a network's outputs, and their match with a source's classes."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Any

from sensor_sim.assets import MODELS
from sensor_sim.consumers.contract import ConsumerSettings
from sensor_sim.errors import InputError

IMAGENET_CLASSES = 1000
COCO_CLASSES = (  # noqa: SIM905
    "person bicycle car motorcycle airplane bus train truck boat traffic_light fire_hydrant stop_sign "
    "parking_meter bench bird cat dog horse sheep cow elephant bear zebra giraffe backpack umbrella handbag "
    "tie suitcase frisbee skis snowboard sports_ball kite baseball_bat baseball_glove skateboard surfboard "
    "tennis_racket bottle wine_glass cup fork knife spoon bowl banana apple sandwich orange broccoli carrot "
    "hot_dog pizza donut cake chair couch potted_plant bed dining_table toilet tv laptop mouse remote "
    "keyboard cell_phone microwave oven toaster sink refrigerator book clock vase scissors teddy_bear "
    "hair_drier toothbrush"
).split()
NO_OBJECT_ARCHITECTURES = ("detr", "table-transformer", "yolos")
"""transformers detectors with one more logit than classes."""
# PASCAL VOC's words for COCO's classes, which some COCO checkpoints use.
_SAME_CLASS = {"aeroplane": "airplane", "motorbike": "motorcycle", "sofa": "couch", "tvmonitor": "tv"}


def imagenet_labels() -> list[str]:
    return (MODELS / "imagenet-classes.txt").read_text("utf-8").splitlines()


def by_index(names: Any, where: str) -> dict[int, str]:
    """From a list, or from a mapping whose keys are indices as numbers or text."""
    try:
        pairs = enumerate(names) if isinstance(names, list) else names.items()
        return {int(index): str(name) for index, name in pairs}
    except AttributeError, ValueError:
        raise InputError(f"{where} must be a list of names, or give each name its output's index.") from None


def output_labels(names: Mapping[int, str], outputs: int) -> list[str]:
    """An output without a name is called as transformers would call it."""
    return [names.get(index, f"LABEL_{index}") for index in range(outputs)]


def match_classes(labels: Iterable[str], class_names: Mapping[int, str]) -> list[int | None]:
    """For each of a model's labels, the id of the class of that name, if any.

    Case, spaces and punctuation do not count, and a label may list synonyms between commas.
    """

    def plain(name: str) -> str:
        letters = "".join(filter(str.isalnum, name.casefold())) or name
        return _SAME_CLASS.get(letters, letters)

    exact = {name: int(class_id) for class_id, name in class_names.items()}
    loose = {plain(name): class_id for name, class_id in exact.items()}

    def match(label: str) -> int | None:
        synonyms = (plain(name) for name in (label, *label.split(",")))
        return exact.get(label, next((loose[name] for name in synonyms if name in loose), None))

    return [match(label) for label in labels]


def class_ids(labels: Sequence[str], settings: ConsumerSettings) -> list[int | None]:
    """The class id of each of a network's outputs; None if the source has no such class."""
    # ImageNet goes by index: its names vary between lists, and two classes share "crane".
    if settings.class_set == "imagenet" and len(labels) - IMAGENET_CLASSES in (0, 1):
        background: list[int | None] = [None] * (len(labels) - IMAGENET_CLASSES)
        return [*background, *range(IMAGENET_CLASSES)]
    return match_classes(labels, settings.class_names) if settings.class_names else list(range(len(labels)))


def detected_class_ids(labels: Sequence[str], settings: ConsumerSettings, model: str) -> list[int | None]:
    """Like `class_ids`, but a detector that knows none of the source's classes is refused."""
    ids = class_ids(labels, settings)
    if all(class_id is None for class_id in ids):
        raise InputError(
            f"consumer.model: {model} detects none of the source's classes "
            f"({', '.join(islice(settings.class_names.values(), 5))}). Classes are matched by name, "
            "and source.classes renames them."
        )
    return ids


def unknown_classes(ids: Iterable[int | None], settings: ConsumerSettings) -> list[str]:
    """The source's classes that no output stands for."""
    known = set(ids)
    return [name for class_id, name in settings.class_names.items() if class_id not in known]
