"""Exported files, scored by pycocotools and TrackEval themselves, give our numbers."""

import csv
import json
from fractions import Fraction

import numpy as np
import pytest
import trackeval
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from sensor_sim.consumers.contract import Output
from sensor_sim.errors import InputError
from sensor_sim.scenario.source import SourceSettings
from sensor_sim.scenes.open import open_source
from sensor_sim.tasks.registry import task_of


def coco_scores(labels, results):
    truth = COCO(labels)
    evaluation = COCOeval(truth, truth.loadRes(str(results)), "bbox")
    evaluation.evaluate()
    evaluation.accumulate()
    evaluation.summarize()
    return {"map": evaluation.stats[0], "mar": evaluation.stats[8]}


def trackeval_scores(labels_pattern, results, lengths, benchmark):
    dataset = trackeval.datasets.MotChallenge2DBox(
        {
            "GT_LOC_FORMAT": labels_pattern,
            "TRACKERS_FOLDER": str(results.parent),
            "TRACKERS_TO_EVAL": [results.name],
            "TRACKER_SUB_FOLDER": "",
            "SKIP_SPLIT_FOL": True,
            "SEQ_INFO": lengths,
            "BENCHMARK": benchmark,
        }
    )
    quiet = dict.fromkeys(
        ["PRINT_RESULTS", "OUTPUT_SUMMARY", "OUTPUT_DETAILED", "PLOT_CURVES", "TIME_PROGRESS"]
    )
    scorers = [trackeval.metrics.HOTA(), trackeval.metrics.CLEAR(), trackeval.metrics.Identity()]
    found, _ = trackeval.Evaluator(quiet | {"LOG_ON_ERROR": None}).evaluate([dataset], scorers)
    return {
        name: {
            "hota": fields["pedestrian"]["HOTA"]["HOTA"].mean(),
            "deta": fields["pedestrian"]["HOTA"]["DetA"].mean(),
            "mota": fields["pedestrian"]["CLEAR"]["MOTA"],
            "idf1": fields["pedestrian"]["Identity"]["IDF1"],
            "motp_iou": fields["pedestrian"]["CLEAR"]["MOTP"],
            "motp_distance": 1 - fields["pedestrian"]["CLEAR"]["MOTP"],
        }
        for name, fields in found["MotChallenge2DBox"][results.name].items()
    }


def assert_same_tracking_scores(scores, expected):
    for name, metrics in (scores.by_clip | {"COMBINED_SEQ": scores.metrics}).items():
        assert {key: metrics[key] for key in expected[name]} == pytest.approx(expected[name], abs=1e-9)
    assert 0.1 < scores.metrics["hota"] < 0.9


@pytest.mark.parametrize("size", [None, (64, 96)])
def test_coco_results_score_the_same_against_the_original_labels(coco_set, sloppy_outputs, tmp_path, size):
    source = open_source(SourceSettings(path=coco_set, fit="stretch"), size)
    outputs = sloppy_outputs(source)
    results, exported_labels = task_of("detection").export(
        source, outputs, tmp_path / "out", source.class_names
    )

    original = json.loads((coco_set / "annotations" / "instances_val2017.json").read_text())
    for annotation in original["annotations"]:
        annotation["id"] += 1  # pycocotools cannot match id 0
    (tmp_path / "shifted.json").write_text(json.dumps(original))
    metrics = task_of("detection").score(source, outputs).metrics
    assert 0.1 < metrics["map"] < 0.9
    assert metrics == pytest.approx(coco_scores(tmp_path / "shifted.json", results), abs=1e-12)
    assert metrics == pytest.approx(coco_scores(exported_labels, results), abs=1e-12)


def test_only_the_best_hundred_boxes_of_a_class_count(coco_set, sloppy_outputs, tmp_path):
    source = open_source(SourceSettings(path=coco_set, frames=4))
    rng = np.random.default_rng(0)
    outputs = {
        clip.name: [Output(None, rng.uniform(10, 50, (600, 4)), rng.random(600), rng.choice([1, 3, 17], 600))]
        for clip in source.clips
    }
    results, labels = task_of("detection").export(source, outputs, tmp_path / "out", source.class_names)
    assert task_of("detection").score(source, outputs).metrics == pytest.approx(
        coco_scores(labels, results), abs=1e-12
    )


def test_detection_on_mot_labels_scores_the_same(crowded_mot, sloppy_outputs, tmp_path):
    source = open_source(SourceSettings(path=crowded_mot(), skip=2), (60, 100), Fraction(15))
    outputs = sloppy_outputs(source)
    results, labels = task_of("detection").export(source, outputs, tmp_path / "out", source.class_names)
    assert task_of("detection").score(source, outputs).metrics == pytest.approx(
        coco_scores(labels, results), abs=1e-12
    )


@pytest.mark.parametrize("benchmark", ["MOT15", "MOT17", "MOT20"])
def test_tracks_score_the_same_against_the_original_labels(crowded_mot, sloppy_outputs, tmp_path, benchmark):
    root = crowded_mot(benchmark)
    source = open_source(SourceSettings(path=root, fit="stretch"), (60, 100))
    outputs = sloppy_outputs(source)
    task_of("tracking").export(source, outputs, tmp_path / "out", source.class_names)
    lengths = {clip.name: clip.frame_count for clip in source.clips}
    expected = trackeval_scores(f"{root}/{{seq}}/gt/gt.txt", tmp_path / "out", lengths, benchmark)
    assert_same_tracking_scores(task_of("tracking").score(source, outputs), expected)


@pytest.mark.parametrize("rate", [4, 10, 25])
def test_cut_and_resampled_tracks_score_the_same(crowded_mot, sloppy_outputs, tmp_path, rate):
    source = open_source(SourceSettings(path=crowded_mot(), skip=3, frames=20), None, Fraction(rate))
    outputs = sloppy_outputs(source)
    task_of("tracking").export(source, outputs, tmp_path / "out", source.class_names)
    lengths = {clip.name: 60 for clip in source.clips}
    expected = trackeval_scores(f"{tmp_path}/out/{{seq}}.gt.txt", tmp_path / "out", lengths, "MOT17")
    assert_same_tracking_scores(task_of("tracking").score(source, outputs), expected)


@pytest.mark.parametrize(
    ("path", "labels", "benchmark"),
    [("mot17-video", "mot17-video/{seq}.gt.txt", "MOT17"), ("mot15", "mot15/train/{seq}/gt/gt.txt", "MOT15")],
)
def test_real_mot_labels_score_the_same(data, sloppy_outputs, tmp_path, path, labels, benchmark):
    source = open_source(SourceSettings(path=data / path))
    outputs = sloppy_outputs(source)
    task_of("tracking").export(source, outputs, tmp_path / "out", source.class_names)
    lengths = {clip.name: clip.frame_count for clip in source.clips}
    expected = trackeval_scores(f"{data}/{labels}", tmp_path / "out", lengths, benchmark)
    assert_same_tracking_scores(task_of("tracking").score(source, outputs), expected)


def test_real_coco_labels_score_the_same(data, sloppy_outputs, tmp_path):
    source = open_source(SourceSettings(path=data / "coco"))
    outputs = sloppy_outputs(source)
    results, _ = task_of("detection").export(source, outputs, tmp_path / "out", source.class_names)
    expected = coco_scores(data / "coco/annotations/instances_val2017.json", results)
    assert task_of("detection").score(source, outputs).metrics == pytest.approx(expected, abs=1e-12)


def test_mot_text_is_one_based_in_the_labels_pixels_and_frames(mot_sequence, tmp_path):
    folder = mot_sequence([(3, 1, 21, 41, 20, 40, 1, 1, 1)], frames=3)
    source = open_source(SourceSettings(path=folder, skip=2), size=(60, 80))
    output = Output(None, np.array([[10.0, 20, 10, 20]]), np.array([0.5]), np.array([1]), np.array([4]))
    results, _ = task_of("tracking").export(
        source, {"SEQ-01": [output]}, tmp_path / "out", source.class_names
    )
    assert results.read_text() == "3,4,21.0,41.0,20.0,40.0,0.5,-1,-1,-1\n"


def test_tracks_of_several_classes_state_them_and_score_the_same_class_by_class(
    mot_sequence, sloppy_outputs, tmp_path
):
    rows = [
        (frame, one, 20 * one + frame, 30, 30, 40, 1, 1 + one % 3, 1)
        for frame in range(1, 21)
        for one in range(1, 6)
    ]
    folder = mot_sequence(rows, frames=20)
    (folder / "gt" / "labels.txt").write_text("car\nbus\ncat\n")
    source = open_source(SourceSettings(path=folder))
    outputs = sloppy_outputs(source)
    results, labels, names = task_of("tracking").export(source, outputs, tmp_path / "out", source.class_names)
    assert names.read_text() == "car\nbus\ncat\n"
    assert np.loadtxt(labels, delimiter=",").tolist() == [list(row) for row in rows]

    (split := tmp_path / "split").mkdir()
    for line, name in enumerate(names.read_text().split(), 1):
        for path, suffix in (results, "txt"), (labels, "gt.txt"):
            table = np.loadtxt(path, delimiter=",")
            table = table[table[:, 7] == line]
            table[:, 7] = 1
            np.savetxt(split / f"{name}.{suffix}", table, "%.17g", ",")
    lengths = dict.fromkeys(["car", "bus", "cat"], 20)
    expected = trackeval_scores(f"{split}/{{seq}}.gt.txt", split, lengths, "MOT17")["COMBINED_SEQ"]
    metrics = task_of("tracking").score(source, outputs).metrics
    for name in "hota", "deta", "idf1":
        assert 0.1 < metrics[name] == pytest.approx(expected[name], abs=1e-9)


def test_without_labels_only_the_classes_that_were_tracked_are_listed(mot_sequence, tmp_path):
    source = open_source(SourceSettings(path=mot_sequence([], frames=1) / "img1", ignore_labels=True))
    output = Output(None, np.ones((2, 4)), np.ones(2), np.array([17, 3]), np.array([1, 2]))
    known = {1: "person", 3: "car", 17: "cat"}
    results, names = task_of("tracking").export(source, {source.clips[0].name: [output]}, tmp_path, known)
    assert names.read_text() == "car\ncat\n"
    assert np.loadtxt(results, delimiter=",")[:, 7].tolist() == [2, 1]


def test_no_detections_export_as_an_empty_list_and_nothing_is_overwritten(coco_set, tmp_path):
    source = open_source(SourceSettings(path=coco_set))
    outputs = {clip.name: [Output()] for clip in source.clips}
    results, _ = task_of("detection").export(source, outputs, tmp_path / "out", source.class_names)
    assert json.loads(results.read_text()) == []
    with pytest.raises(InputError, match="already exists"):
        task_of("detection").export(source, outputs, tmp_path / "out", source.class_names)


def test_class_names_stay_text_in_the_csv(tmp_path):
    for name in ("=1+1", 'b, "c"'):
        (tmp_path / "set" / name).mkdir(parents=True)
        Image.new("RGB", (4, 4)).save(tmp_path / "set" / name / "x.png")
    source = open_source(SourceSettings(path=tmp_path / "set"))
    outputs = {"=1+1/x.png": [Output(1)], 'b, "c"/x.png': [Output()]}
    (path,) = task_of("classification").export(source, outputs, tmp_path / "out", source.class_names)
    assert list(csv.reader(path.read_text().splitlines()))[1:] == [
        ["'=1+1/x.png", "1", "1", 'b, "c"', "0", "'=1+1"],
        ['b, "c"/x.png', "1", "", "", "1", 'b, "c"'],
    ]
