import pickle
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from torch.utils.data import DataLoader

import sensor_sim
from sensor_sim import InputError, load_scenario
from sensor_sim.simulation.setup import prepare
from sensor_sim.simulation.simulate import simulate
from tests.rig import Recorder

SMALL = {"sensor.size": "96x48", "source.frames": 6, "consumer.name": "none"}


@pytest.mark.parametrize("policy", ["change", "frame-skip"])
def test_it_streams_what_a_runs_consumer_gets(policy):
    scenario, recorder = load_scenario(SMALL, {"policy.name": policy}), Recorder()
    setup = prepare(scenario)
    simulate(replace(setup, consumer=recorder))
    items, (clip,) = list(sensor_sim.frames(scenario)), setup.source.clips
    scenes = [frame.pixels for frame in clip.frames()]
    assert len(items) == (6 if policy == "change" else 2)
    for item, frame in zip(items, recorder.frames, strict=True):
        np.testing.assert_equal([item["image"], item["plan"]], [frame.image, frame.plan.factors])
        np.testing.assert_array_equal(item["clean"], scenes[frame.index])
        boxes = item["labels"]["boxes_xywh"][: item["labels"]["box_count"]]
        np.testing.assert_allclose(boxes, clip.labels(frame.index).boxes_xywh, rtol=1e-6)


def test_a_loader_stacks_frames_and_their_labels():
    batch = next(iter(DataLoader(sensor_sim.frames(SMALL, max_boxes=5, salience=True), batch_size=4)))
    assert batch["image"].shape == batch["clean"].shape == (4, 48, 96, 3)
    assert batch["labels"]["salience"].shape == (4, 48, 96)
    assert batch["labels"]["track_ids"][0].tolist() == [1, 2, 3, -1, -1]
    with pytest.raises(InputError, match="Raise max_boxes"):
        list(sensor_sim.frames(SMALL, max_boxes=2))


@pytest.mark.filterwarnings("ignore:.*use of fork.*:DeprecationWarning")
def test_workers_share_the_stills_and_change_none(tmp_path):
    for index in range(5):
        (folder := tmp_path / f"class-{index % 2}").mkdir(exist_ok=True)
        Image.new("RGB", (32, 32), (40 * index, 90, 0)).save(folder / f"{index}.png")
    frames = sensor_sim.frames({"source.path": tmp_path, "policy.name": "random"})
    # Forked workers need not import PyTorch again. Others would get a pickled copy, so these do too.
    copy = pickle.loads(pickle.dumps(frames))
    loader = DataLoader(copy, batch_size=None, num_workers=2, multiprocessing_context="fork")
    shared = sorted(loader, key=lambda item: item["clip"])
    assert [item["labels"]["class_id"] for item in shared] == [0, 0, 0, 1, 1]
    alone = {item["clip"]: item["image"] for item in frames}
    np.testing.assert_equal({item["clip"]: item["image"].numpy() for item in shared}, alone)
