import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import sensor_sim
from sensor_sim.simulation import scored

HEIGHT, WIDTH, SIDE = 64, 96, 20


def draw_clip(folder, frames=12, step=4, top=20):
    """A bright square that crosses a dark picture, as a MOT sequence."""
    (folder / "img1").mkdir(parents=True, exist_ok=True)
    (folder / "gt").mkdir(exist_ok=True)
    rows = []
    for frame in range(frames):
        pixels = np.full((HEIGHT, WIDTH, 3), 30, np.uint8)
        left = 4 + step * frame
        pixels[top : top + SIDE, left : left + SIDE] = 240
        Image.fromarray(pixels).save(folder / "img1" / f"{frame + 1:06}.png")
        rows.append(f"{frame + 1},1,{left + 1},{top + 1},{SIDE},{SIDE},1,1,1\n")
    (folder / "gt" / "gt.txt").write_text("".join(rows))
    facts = f"name={folder.name}\nimDir=img1\nframeRate=30\nseqLength={frames}\nimExt=.png\n"
    (folder / "seqinfo.ini").write_text(f"[Sequence]\n{facts}imWidth={WIDTH}\nimHeight={HEIGHT}\n")
    return folder


@pytest.fixture
def draw():
    return draw_clip


@pytest.fixture
def clip(tmp_path):
    return draw_clip(tmp_path / "footage" / "square")


@pytest.fixture
def pictures(clip, tmp_path):
    """The clip's frames alone, with no labels and no frame rate."""
    return shutil.copytree(clip / "img1", tmp_path / "elsewhere" / "pictures")


@pytest.fixture
def plugins(tmp_path):
    """A user's file of plug-ins, in a folder of its own."""
    (tmp_path / "code").mkdir()
    return Path(shutil.copy(Path(__file__).with_name("plugins.py"), tmp_path / "code"))


@pytest.fixture
def scenario(clip, plugins):
    """Makes scenarios on the clip, by default with the toy detector."""

    def make(**settings):
        base = {"source.path": clip, "sensor.patch": 8, "consumer.name": f"{plugins}:Bright"}
        base["policy.name"] = "change"
        return sensor_sim.load_scenario(base, {key.replace("__", "."): v for key, v in settings.items()})

    return make


@pytest.fixture
def inferred(plugins):
    """Returns how many frames the toy consumers have looked at since it was last called."""
    log = plugins.with_name("inferred.log")

    def count():
        frames = len(log.read_text()) if log.exists() else 0
        log.unlink(missing_ok=True)
        return frames

    return count


@pytest.fixture
def simulated(monkeypatch):
    """The scenarios that this process really simulates."""
    scenarios, simulate = [], scored.simulate

    def spy(setup, *arguments):
        scenarios.append(setup.scenario)
        return simulate(setup, *arguments)

    monkeypatch.setattr(scored, "simulate", spy)
    return scenarios


@pytest.fixture
def cold(monkeypatch):
    """Runs a scenario with no cache."""

    def run(scenario, *arguments, **options):
        with monkeypatch.context() as patch:
            patch.setenv("SENSOR_SIM_CACHE_SIZE", "0")
            return sensor_sim.run(scenario, *arguments, **options)

    return run
