"""A run's timeline in Chrome's Trace Event Format, which Perfetto opens."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from sensor_sim.clock import PS_PER_S
from sensor_sim.files import atomic_file, refuse_to_overwrite
from sensor_sim.report.terms import BLOCK_ORDER, FRAME_FLAGS
from sensor_sim.results.stored import Stored

_PS_PER_US = 1e6


def write_trace(folder: Path) -> Path:
    """Add `trace.json` to the folder of a run."""
    path = folder / "trace.json"
    refuse_to_overwrite(path)
    with atomic_file(path) as staging, staging.open("w", encoding="utf-8") as file:
        file.write('{"displayTimeUnit": "ns", "traceEvents": [')
        for index, event in enumerate(_events(Stored(folder))):
            file.write(f"{',' if index else ''}\n{json.dumps({'pid': 1} | event)}")
        file.write("\n]}\n")
    return path


def _events(stored: Stored) -> Iterator[dict[str, Any]]:
    stored.run()  # refuses a newer format, and a study
    frames = stored.table("frames")
    tracks = {name: number for number, name in enumerate(["frames", *BLOCK_ORDER], 1)}
    yield {"ph": "M", "name": "process_name", "args": {"name": "sensor-sim"}}
    for name, track in tracks.items():
        yield {"ph": "M", "name": "thread_name", "tid": track, "args": {"name": name}}
        yield {"ph": "M", "name": "thread_sort_index", "tid": track, "args": {"sort_index": track}}

    starts_ps = _clip_starts_ps(stored, frames)
    for spans in stored.pieces("timeline"):
        for span in spans.itertuples():
            yield {
                "ph": "X",
                "name": f"frame {span.frame}",
                "cat": span.block,
                "tid": tracks[span.block],
                "ts": (starts_ps[span.clip] + span.start_ps) / _PS_PER_US,
                "dur": (span.end_ps - span.start_ps) / _PS_PER_US,
                "args": {"clip": span.clip},
            }
    for frame in frames.itertuples():
        time_us = (starts_ps[frame.clip] + frame.time_s * PS_PER_S) / _PS_PER_US
        yield {"ph": "C", "name": "adc", "ts": time_us, "args": {"conversions": frame.adc_conversions}}
        for flag, name in FRAME_FLAGS.items():
            if getattr(frame, flag):
                yield {"ph": "i", "s": "t", "name": name, "tid": tracks["frames"], "ts": time_us}


def _clip_starts_ps(stored: Stored, frames: pd.DataFrame) -> dict[Any, float]:
    """Each clip has its own clock. In the trace it starts once the clip before it has its last answer."""
    lengths_ps = frames.groupby("clip", sort=False)["duration_s"].sum() * PS_PER_S
    ends_ps = pd.concat(spans.groupby("clip")["end_ps"].max() for spans in stored.pieces("timeline"))
    last_work_ps = ends_ps.groupby("clip").max().reindex(lengths_ps.index, fill_value=0)
    return lengths_ps.clip(lower=last_work_ps).round().cumsum().shift(fill_value=0).to_dict()
