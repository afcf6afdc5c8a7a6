"""What a result offers in Python."""

from pathlib import Path

import av
import numpy as np
import pandas as pd
import pytest
from PIL import Image

import sensor_sim


def test_a_result_shows_its_answer_and_offers_its_timeline_and_charts(scenario, tmp_path):
    result = sensor_sim.run(scenario(), tmp_path / "run", report=False)
    assert "<td>System power</td>" in result._repr_html_()
    assert "System power is unchanged" in repr(result.full)
    pd.testing.assert_frame_equal(result.timeline, pd.read_parquet(tmp_path / "run" / "timeline.parquet"))
    drawing = result.charts()["power-by-block"]
    drawing.save(tmp_path / "power.svg")
    assert (tmp_path / "power.svg").read_text("utf-8") == drawing._repr_svg_()
    with pytest.raises(sensor_sim.InputError, match="exists"):
        drawing.save(tmp_path / "power.svg")


def test_a_study_shows_its_findings_and_keeps_names_as_text(scenario):
    sweep = sensor_sim.sweep(scenario(), {"policy.name": ["random", "<b>"]}, workers=1)
    assert "System power" in (shown := sweep._repr_html_())
    assert "&lt;b&gt;" in shown
    assert "<b>" not in shown
    assert sweep.charts()


def test_the_replay_is_saved_as_mp4_and_gif(run, tmp_path):
    folder = run()
    with av.open(str(sensor_sim.save_replay(folder, tmp_path / "replay.mp4"))) as video:
        frames = [frame.to_ndarray(format="gray") for frame in video.decode(video=0)]
    # In the first panel, the square moves by 8 of 96 pixels a frame.
    rights = [np.flatnonzero(frame[170, :480] > 240).max() for frame in frames]
    assert np.diff(rights) == pytest.approx([40] * 7, abs=5)
    assert Image.open(sensor_sim.save_replay(folder, tmp_path / "replay.gif")).n_frames == 8
    for name, fault in (("replay.gif", "exists"), ("replay.avi", "mp4 or")):
        with pytest.raises(sensor_sim.InputError, match=fault):
            sensor_sim.save_replay(folder, tmp_path / name)


def test_a_paired_test_tells_designs_apart_but_not_one_from_itself(scenario):
    frozen = sensor_sim.run(scenario({"policy.budget": 0}))
    test = sensor_sim.paired_test(frozen.full, frozen, "mar")
    assert test.difference.value == pytest.approx(1 - frozen.totals.metrics["mar"], abs=0.01)
    assert (test.outcome, sensor_sim.paired_test([frozen], [frozen]).outcome) == ("better", "unresolved")
    with pytest.raises(sensor_sim.InputError, match="same `source`"):
        sensor_sim.paired_test(frozen, sensor_sim.run(scenario({"source.frames": 6})))


@pytest.mark.parametrize("labels", [{}, {"source.ignore_labels": True}])
def test_a_paired_test_charges_a_slow_sensor_for_the_frames_that_it_never_saw(scenario, labels):
    settings = labels | {"policy.name": "full", "source.frame_rate": 30}
    fast, slow = (sensor_sim.run(scenario(settings | {"sensor.frame_rate": hz})) for hz in (30, 7.5))
    assert slow.totals.metrics == pytest.approx(fast.totals.metrics)
    assert sensor_sim.paired_test(slow, fast).ratio.value < 0.6


def test_every_public_name_has_a_type_and_exists():
    package = Path(sensor_sim.__file__).parent
    assert (package / "py.typed").is_file()
    assert all(getattr(sensor_sim, name) for name in sensor_sim.__all__)
    assert {"run", "Policy", "Task"} <= set(sensor_sim.__all__)
