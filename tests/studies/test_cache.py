import importlib
import os
import sqlite3
import subprocess
import sys
import tracemalloc
from contextlib import closing
from pathlib import Path

import diskcache
import numpy as np
import pandas as pd
import pytest

import sensor_sim
from sensor_sim.consumers.contract import Output
from sensor_sim.execution import cached_consumer
from sensor_sim.execution.cache import Cache
from sensor_sim.execution.packing import pack, unpack


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def boxes(result):
    return [output.boxes_xywh.tolist() for outputs in result.outputs.values() for output in outputs]


def database():
    return closing(sqlite3.connect(Path(os.environ["SENSOR_SIM_CACHE"], "cache.db"), isolation_level=None))


@pytest.mark.parametrize("consumer", ["Bright", "Smoothing"])
def test_a_cached_run_writes_the_same_files_and_does_no_work(
    scenario, plugins, tmp_path, cold, simulated, inferred, consumer
):
    chosen = scenario(consumer__name=f"{plugins}:{consumer}")
    cold(chosen, tmp_path / "cold")
    sensor_sim.run(chosen, tmp_path / "first")
    simulated.clear(), inferred()
    sensor_sim.run(chosen, tmp_path / "again")
    assert (simulated, inferred()) == ([], 0)
    assert contents(tmp_path / "cold") == contents(tmp_path / "first") == contents(tmp_path / "again")


def test_a_price_only_reprices(scenario, cold, simulated):
    before = sensor_sim.run(scenario())
    simulated.clear()
    dearer = scenario(sensor__adc__energy_per_conversion="2 nJ")
    after = sensor_sim.run(dearer)
    assert simulated == []
    assert after.summary["energy_j"]["adc"]["dynamic"] == before.summary["adc_conversions"] * 2e-9
    assert after.summary == cold(dearer).summary


@pytest.mark.parametrize(
    "change",
    [
        {"sensor__adc__bits": 3},
        {"sensor__noise": False},
        {"sensor__link__lane_rate": "200 kb/s"},
        {"seed": 1},
    ],
)
def test_a_change_of_what_is_sensed_or_when_is_rerun(scenario, cold, simulated, change):
    sensor_sim.run(scenario())
    simulated.clear()
    result = sensor_sim.run(scenario(**change))
    assert len(simulated) == 2
    assert result.summary == cold(scenario(**change)).summary


def test_full_readout_and_equal_frames_are_shared(scenario, simulated, inferred):
    sensor_sim.run(scenario(policy__name="random"))
    simulated.clear(), inferred()
    sensor_sim.run(scenario(policy__name="full", policy__placement="sensor", policy__keyframes="none"))
    assert [one.policy.name for one in simulated] == ["full"]
    assert inferred() == 0


def test_editing_the_footage_in_place_is_noticed(scenario, clip, draw, cold):
    before = sensor_sim.run(scenario())
    times = {path: path.stat() for path in clip.rglob("*.*")}
    draw(clip, top=30)
    for path, stat in times.items():
        os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    after = sensor_sim.run(scenario())
    assert boxes(before) != boxes(after) == boxes(cold(scenario()))


def test_editing_the_labels_in_place_is_noticed(scenario, clip, inferred):
    assert sensor_sim.run(scenario(policy__name="full")).summary["metrics"]["map"] > 0.5
    labels = clip / "gt" / "gt.txt"
    labels.write_text(labels.read_text().replace(",21,20,20,", ",41,20,20,"))
    inferred()
    assert sensor_sim.run(scenario(policy__name="full")).summary["metrics"]["map"] == 0
    assert inferred() == 0


def test_editing_a_plugins_weights_or_code_is_noticed(scenario, plugins, tmp_path):
    weights = tmp_path / "weights.txt"
    weights.write_text("150")
    chosen = scenario(consumer__weights=str(weights))
    assert boxes(sensor_sim.run(chosen))[0]
    weights.write_text("255")
    assert not boxes(sensor_sim.run(chosen))[0]
    plugins.write_text(plugins.read_text().replace("> self.threshold", "< self.threshold"))
    assert boxes(sensor_sim.run(chosen))[0] == [[0, 0, 96, 64]]


def test_a_module_that_is_edited_and_reloaded_is_not_served_stale(scenario, plugins, monkeypatch):
    file = plugins.rename(plugins.with_name("edited_in_a_notebook.py"))
    monkeypatch.syspath_prepend(file.parent)
    chosen = scenario(consumer__name="edited_in_a_notebook:Bright")
    module = importlib.import_module("edited_in_a_notebook")
    file.write_text(file.read_text().replace("else 150", "else 255  # blind"))
    assert boxes(sensor_sim.run(chosen))[0]
    importlib.reload(module)
    assert not boxes(sensor_sim.run(chosen))[0]


def test_a_plugin_without_a_fingerprint_of_its_own_is_never_cached(scenario, plugins, inferred):
    for count in (3, 5):
        plugins.with_name("count.txt").write_text(str(count))
        result = sensor_sim.run(scenario(policy__name=f"{plugins}:FromFile"))
        assert result.readout["square"][-1].sum() == count
    inferred()
    for _ in range(2):
        sensor_sim.run(scenario(consumer__name=f"{plugins}:Unfingerprinted"))
        assert inferred() == 24


@pytest.mark.parametrize("backlog_bytes", [10**9, 1])
def test_a_tracker_goes_on_correctly_after_a_cached_start(
    scenario, plugins, cold, inferred, monkeypatch, backlog_bytes
):
    monkeypatch.setattr(cached_consumer, "MAX_BACKLOG_BYTES", backlog_bytes)
    tracked = {"consumer__name": f"{plugins}:Smoothing", "policy__name": f"{plugins}:Stripes"}
    sensor_sim.run(scenario(**tracked))
    inferred()
    sensor_sim.run(scenario(**tracked, policy__placement="sensor"))
    assert inferred() == 0
    diverging = scenario(**tracked, policy__options__until=6)
    result, expected = sensor_sim.run(diverging), cold(diverging)
    assert boxes(result) == boxes(expected)
    assert result.summary == expected.summary


def test_built_in_networks_are_cached_by_their_weights_and_recalled_without_torch(clip, tmp_path, cold):
    from tests.consumers.tiny_models import save_tiny

    save_tiny("detr", tmp_path / "model")
    settings = {"source.path": str(clip), "source.frames": 2, "consumer.model": str(tmp_path / "model")}
    before = sensor_sim.run(settings)
    script = f"import sensor_sim, sys; sensor_sim.run({settings!r}).summary; print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"
    save_tiny("detr", tmp_path / "model", seed=1)
    after, expected = sensor_sim.run(settings), cold(settings)
    assert after.measurement.key != before.measurement.key
    assert boxes(after) == boxes(expected)


def test_a_plain_run_without_a_consumer_leaves_the_cache_alone(scenario):
    sensor_sim.run(scenario(consumer__name="none"))
    assert not any(Path(os.environ["SENSOR_SIM_CACHE"]).iterdir())


def test_packing_keeps_types_and_values():
    table = pd.DataFrame(
        {"clip": ["a\n", "\ud7ff"], "frame": [0, 1], "late": [True, False], "s": [0.1, np.nan]}
    )
    output = Output(np.int64(3), np.ones((2, 4), np.float32)[:, ::-1], [0.5, 0.25], np.zeros(0, np.int64))
    got_table, got = unpack(pack([table, output]))
    pd.testing.assert_frame_equal(got_table, table)
    assert (got.class_id, got.scores, got.track_ids, got.class_ids.shape) == (3, [0.5, 0.25], None, (0,))
    np.testing.assert_array_equal(got.boxes_xywh, output.boxes_xywh, strict=True)


def test_packing_keeps_what_json_would_change_and_refuses_the_rest():
    tree = {1: (2, [3]), "kind": bytearray(b"a\nb"), (4, 5): np.float32(0.1)}
    assert repr(unpack(pack(tree))) == repr(tree)
    with pytest.raises(TypeError):
        pack({1, 2})


def test_packing_and_unpacking_each_copy_an_array_once():
    array = np.ones(1_000_000)
    tracemalloc.start()
    try:
        packed = pack([array])
        assert tracemalloc.get_traced_memory()[1] < 1.3 * array.nbytes
        unpack(packed)
        assert tracemalloc.get_traced_memory()[1] < 2.3 * array.nbytes
    finally:
        tracemalloc.stop()


def test_the_cache_stays_within_its_size_and_keeps_what_is_in_use(monkeypatch):
    monkeypatch.setenv("SENSOR_SIM_CACHE_SIZE", "2 MB")
    cache = Cache()
    for index in range(200):
        cache.put(str(index), np.full(50_000, index, np.uint8))
        assert cache.get("0") is not None
    with database() as db:
        (pages,), (page_bytes,) = (
            db.execute(f"PRAGMA {name}").fetchone() for name in ("page_count", "page_size")
        )
    assert pages * page_bytes <= 2_000_000
    assert cache.get("1") is None and cache.get("199")[0] == 199


def test_a_pickle_or_a_damaged_entry_is_a_miss():
    cache = Cache()
    cache.put("damaged", [1, 2, 3])
    with diskcache.Cache(cache.folder) as plain:
        plain["damaged"] = plain["damaged"].replace(b"2", b"7")
        plain["pickled"] = bytearray(pack([4]))
    assert cache.get("damaged") is None and cache.get("pickled") is None
    assert cache.remember("damaged", lambda: [5]) == cache.get("damaged") == [5]


def test_a_full_disk_spoils_neither_the_run_nor_the_cache(caplog):
    cache = Cache()
    cache.put("earlier", [1])
    cache._store._sql("PRAGMA max_page_count = 1")  # SQLite then answers as it does on a full disk
    assert len(cache.remember("large", lambda: np.zeros(1_000_000))) == 1_000_000
    assert "without the cache" in caplog.text
    assert Cache().get("earlier") == [1] and Cache().get("large") is None


@pytest.mark.parametrize("obstacle", ["cache/cache.db", "cache"])
def test_an_unusable_cache_costs_only_a_warning(scenario, tmp_path, monkeypatch, caplog, cold, obstacle):
    (tmp_path / obstacle).parent.mkdir(exist_ok=True)
    (tmp_path / obstacle).write_text("not a database " * 100)
    monkeypatch.setenv("SENSOR_SIM_CACHE", str(tmp_path / "cache"))
    assert sensor_sim.run(scenario()).summary == cold(scenario()).summary
    assert caplog.text.count("without the cache") == 1


def test_a_mistyped_size_is_refused(monkeypatch):
    monkeypatch.setenv("SENSOR_SIM_CACHE_SIZE", "lots")
    with pytest.raises(sensor_sim.InputError, match="SENSOR_SIM_CACHE_SIZE"):
        Cache()


def test_a_consumer_that_reads_a_frames_index_gets_no_answer_meant_for_an_equal_picture(
    scenario, plugins, draw, clip
):
    draw(clip, step=0)
    code = "    task = 'classification'\n    def fingerprint(self): return ''\n"
    code += "    def infer(self, frames): return [Output(frame.index) for frame in frames]\n"
    plugins.write_text(f"{plugins.read_text()}\nclass Counting(Bright):\n{code}")
    result = sensor_sim.run(scenario(consumer__name=f"{plugins}:Counting", sensor__noise=False))
    assert [output.class_id for output in result.outputs["square"]] == list(range(12))
