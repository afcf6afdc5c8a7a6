"""Detections and their labels as COCO JSON."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from sensor_sim.scenes.contract import Role, Source, Truth
from sensor_sim.tasks.boxes import truth_at
from sensor_sim.tasks.export import new_text_file
from sensor_sim.tasks.output import Output


def write_coco(
    folder: Path, source: Source, found: Iterable[Output], class_names: Mapping[int, str], labelled: bool
) -> list[Path]:
    """Write the results, and the file that their image ids refer to. `found` runs through all the frames."""
    images: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    for clip in source.clips:
        height, width = clip.source_size or (clip.height, clip.width)
        for index in clip.source_indices:
            truth = truth_at(clip, index) if labelled else None
            image_id = len(images) + 1 if truth is None or truth.image_id is None else truth.image_id
            name = clip.name if source.kind == "stills" else f"{clip.name}/{index + 1:06d}"
            images.append({"id": image_id, "file_name": name, "height": height, "width": width})
            if truth:
                annotations += _annotations(truth, image_id, first_id=len(annotations) + 1)

    results_path = _write_results(folder / "detections.json", [image["id"] for image in images], found)
    categories = [{"id": int(class_id), "name": name} for class_id, name in class_names.items()]
    content = {"info": {}, "images": images, "annotations": annotations, "categories": categories}
    with new_text_file(images_path := folder / ("labels.json" if labelled else "images.json")) as file:
        file.write(json.dumps(content))
    return [results_path, images_path]


def _write_results(path: Path, image_ids: Iterable[int], found: Iterable[Output]) -> Path:
    """One JSON list, written frame by frame, since a long clip has millions of boxes."""
    with new_text_file(path) as file:
        file.write("[")
        separator = ""
        for image_id, one in zip(image_ids, found, strict=True):
            rows = zip(one.class_ids.tolist(), one.boxes_xywh.tolist(), one.scores.tolist(), strict=True)
            results = [
                {"image_id": image_id, "category_id": class_id, "bbox": box, "score": score}
                for class_id, box, score in rows
            ]
            if results:
                file.write(separator + json.dumps(results).removeprefix("[").removesuffix("]"))
                separator = ",\n"
        file.write("]\n")
    return path


def _annotations(truth: Truth, image_id: int, first_id: int) -> list[dict[str, Any]]:
    kept = truth.roles != Role.IGNORED
    rows = zip(
        truth.boxes_xywh[kept].tolist(), truth.class_ids[kept].tolist(), truth.roles[kept], strict=True
    )
    return [
        {
            "id": annotation_id,
            "image_id": image_id,
            "category_id": class_id,
            "bbox": box,
            "area": box[2] * box[3],
            "iscrowd": int(role == Role.EXCUSED),
        }
        for annotation_id, (box, class_id, role) in enumerate(rows, first_id)
    ]
