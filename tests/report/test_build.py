import json
import sys
from itertools import pairwise
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from sensor_sim import InputError
from sensor_sim.cli import main
from sensor_sim.report.build import page_of, write_figures, write_report
from sensor_sim.report.trace import write_trace
from sensor_sim.results.stored import Stored


def charts(folder):
    return {chart.name: chart for chart in page_of(folder).charts()}


def test_a_moved_result_rebuilds_to_the_same_page(run):
    folder = run()
    first = (folder / "report.html").read_bytes()
    folder = folder.rename(folder.with_name("moved"))
    assert write_report(folder).read_bytes() == first


def test_a_page_that_someone_edited_or_wrote_is_kept(run):
    path = run() / "report.html"
    for content in (path.read_bytes().replace(b"<h1>", b"<h1>Draft: "), b"mine", b""):
        path.write_bytes(content)
        with pytest.raises(InputError, match="not a page as sensor-sim wrote it"):
            write_report(path.parent)
        assert path.read_bytes() == content


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"format": 2}', "has format 2.*Upgrade"),
        ('{"format": 1, "kind": "poem"}', "kind 'poem'"),
        ('{"format": 1, "kind": "silicon"}', "run `sensor-sim reproduce silicon` again"),
        ('{"format": 1}', "lacks"),
        ("[1]", "no format number"),
        ('{"form', "cannot be read"),
    ],
)
def test_a_summary_that_cannot_be_understood_is_refused(run, content, message):
    folder = run(report=False)
    (folder / "summary.json").write_text(content)
    with pytest.raises(InputError, match=message):
        write_report(folder)
    assert not (folder / "report.html").exists()


@pytest.mark.parametrize("name", ["frames.parquet", "readout.npz", "patch_energy.npz", "replay.json"])
def test_a_truncated_or_missing_file_is_named(run, name):
    path = run() / name
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(InputError, match=f"{name} cannot be read"):
        write_report(path.parent)
    path.unlink()
    with pytest.raises(InputError, match=f"has no {name}"):
        write_report(path.parent)


def test_the_command_builds_a_small_page_for_a_run_that_had_none(run, monkeypatch):
    folder = run(report=False)
    monkeypatch.setattr(sys, "argv", ["sensor-sim", "report", str(folder), "--static"])
    with pytest.raises(SystemExit) as stopped:
        main()
    page = (folder / "report.html").read_text("utf-8")
    assert stopped.value.code == 0
    assert "kept no pictures" in page
    assert "<script" not in page
    assert len(page) < 500_000


def test_figures_are_exported_with_their_captions_and_overwrite_nothing(run, tmp_path):
    folder = run({"policy.name": "oracle"})
    write_figures(folder, tmp_path / "figures")
    for name in ("power-by-block", "patch-energy", "conversions-by-frame", "timeline"):
        assert ElementTree.parse(tmp_path / "figures" / f"{name}.svg").getroot().tag.endswith("svg")
        assert (tmp_path / "figures" / f"{name}.pdf").read_bytes().startswith(b"%PDF")
    assert "an oracle" in (tmp_path / "figures" / "captions.txt").read_text("utf-8")
    with pytest.raises(InputError, match="already exists"):
        write_figures(folder, tmp_path / "figures")


def test_the_figures_add_up_to_the_ledger(run, summary_of):
    folder = run()
    summary, drawn, ledger = summary_of(folder), charts(folder), pd.read_parquet(folder / "ledger.parquet")
    for name, power in ("power-by-block", "system_power_w"), ("frontend-power-by-block", "frontend_power_w"):
        ours, full = drawn[name].bars
        assert sum(ours.ends) == pytest.approx(summary[power], rel=1e-9, abs=0)
        assert sum(full.ends) == pytest.approx(summary["full_readout"][power], rel=1e-9, abs=0)
    placed = ledger.query(
        "kind == 'dynamic' and block in ['roic', 'adc', 'fifo', 'link'] and item != 'upload'"
    )
    assert drawn["patch-energy"].values.sum() * 8 == pytest.approx(placed["energy_j"].sum(), rel=1e-9, abs=0)
    assert list(drawn["conversions-by-frame"].series[0].y) == [1] + [0.25] * 7


@pytest.mark.parametrize("preset", ["stacked-patch", "column-parallel"])
def test_full_readout_costs_every_patch_the_same(run, preset):
    folder = run({"policy.name": "full", "sensor.preset": preset}, report=False)
    energies_j = charts(folder)["patch-energy"].values
    assert energies_j == pytest.approx(np.full((4, 6), energies_j.mean()), rel=1e-6, abs=0)


def test_streamed_plans_equal_numpys(run):
    folder = run()
    [(clip, plans)] = np.load(folder / "readout.npz").items()
    assert np.array_equal(list(Stored(folder).plans([(clip, 1), (clip, 2), (clip, 7)])), plans[[1, 2, 7]])


def test_the_page_of_a_long_run_is_hardly_larger_than_that_of_a_short_one(run):
    folder = run()
    short_bytes = (folder / "report.html").stat().st_size
    for name in ("frames.parquet", "timeline.parquet"):
        table = pd.read_parquet(folder / name)
        longer = pd.concat([table.assign(frame=table["frame"] + start) for start in range(0, 10_000, 8)])
        longer.to_parquet(folder / name, index=False)
    assert write_report(folder).stat().st_size < short_bytes + 100_000


def test_pictures_that_compress_badly_thin_the_replay(run):
    folder = run()
    snapshots = json.loads((folder / "replay.json").read_text())
    (folder / "replay.json").write_text(
        json.dumps([one | {"scene_jpeg": "A" * 3_000_000} for one in snapshots])
    )
    page = write_report(folder).read_bytes()
    assert len(page) < 20e6
    assert b"3 evenly spaced frames of 8" in page


def test_the_trace_holds_every_span_in_microseconds(run, summary_of):
    folder = run({"host.mac_rate": "100 MMAC/s"}, trace=True)
    events = json.loads((folder / "trace.json").read_text())["traceEvents"]
    tracks = {event["tid"]: event["args"]["name"] for event in events if event["name"] == "thread_name"}
    spans = [event for event in events if event["ph"] == "X"]
    assert len(spans) == len(pd.read_parquet(folder / "timeline.parquet"))
    assert {span["dur"] for span in spans if tracks[span["tid"]] == "consumer"} == {100_000}  # 1e7 MAC
    assert (
        sum(event["name"] == "dropped frame" for event in events) == summary_of(folder)["dropped_frames"] > 0
    )
    with pytest.raises(InputError, match="already exists"):
        write_trace(folder)


def test_clips_follow_each_other_in_the_trace(run):
    folder = run({"source.kind": "stills", "source.labels": None, "host.mac_rate": "100 MMAC/s"}, trace=True)
    events = json.loads((folder / "trace.json").read_text())["traceEvents"]
    spans = [event for event in events if event.get("cat") == "consumer"]
    assert len(spans) == 8
    assert all(first["ts"] + first["dur"] <= second["ts"] for first, second in pairwise(spans))
