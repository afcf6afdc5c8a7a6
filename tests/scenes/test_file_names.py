"""Names that are not UTF-8, as old cameras and Windows archives leave them."""

import json
import os

import sensor_sim
from sensor_sim import load_scenario

CAFE = os.fsdecode(b"caf\xe9")


def test_such_footage_gives_a_result_that_can_be_run_again(tmp_path, video):
    path = video(2, f"{CAFE}/{CAFE}.mp4")
    scenario = load_scenario({"source.path": path, "policy.name": "full", "consumer.name": "none"})
    sensor_sim.run(scenario, tmp_path / "result")
    assert json.loads((tmp_path / "result/summary.json").read_text())["source"]["name"] == "caf%E9.mp4"
    assert load_scenario(tmp_path / "result/scenario.yaml").source.path == path


def test_such_images_and_classes_keep_apart(tmp_path, picture, opened):
    for name in (CAFE, os.fsdecode(b"caf\xe8")):
        picture(tmp_path / name / f"{name}.png")
    source = opened(tmp_path)
    assert [clip.name for clip in source.clips] == ["caf%E8/caf%E8.png", "caf%E9/caf%E9.png"]
    assert source.class_names == {0: "caf%E8", 1: "caf%E9"}
