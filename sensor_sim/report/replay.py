"""The frames of the page's replay: the stored pictures, each with its plan and what the host did."""

import base64
import io
from collections.abc import Iterator
from math import ceil
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from sensor_sim.clock import PS_PER_S
from sensor_sim.host.processor import ASLEEP
from sensor_sim.report.blocks import Lane, Replay
from sensor_sim.report.terms import FRAME_FLAGS
from sensor_sim.results.stored import Stored
from sensor_sim.wording import count, known, percent, quantity

_MAX_PLAN_SIDE = 480
_MAX_STRETCHES = 600
_MAX_PICTURE_BYTES = 9_000_000
"""Grainy footage compresses badly. With plotly and the plans, this keeps a page under 20 MB."""
# Skipped, full resolution, binned by 2 or 3, binned by more. The legend is in web/replay.html.
_OVERLAY_RGBA = [(16, 21, 28, 215), (0, 0, 0, 0), (86, 180, 233, 120), (230, 159, 0, 120)]
_FIRST_FACTORS = [1, 2, 4]


def replay_of(stored: Stored, frames: pd.DataFrame) -> Replay:
    """The replay of a stored run. Its lanes cover every frame, since the pictures may miss the network's."""
    timeline = pd.concat(part[part["block"].isin(["consumer", ASLEEP])] for part in stored.pieces("timeline"))
    runs = timeline.loc[timeline["block"] == "consumer", ["clip", "frame"]]
    frames = frames.assign(
        place=(np.arange(len(frames)) + 0.5) / len(frames),
        ran=frames.set_index(["clip", "frame"]).index.isin(pd.MultiIndex.from_frame(runs)),
        asleep=_asleep_shares(frames, timeline),
    )
    frames["last_run"] = frames["frame"].where(frames["ran"]).groupby(frames["clip"]).ffill()
    stretch = np.arange(len(frames)) * min(len(frames), _MAX_STRETCHES) // len(frames)
    lanes = [
        Lane(title, frames[column].groupby(stretch).mean().tolist())
        for column, title in (("ran", "Network ran"), ("asleep", "Host asleep"))
        if frames[column].any()
    ]
    return Replay(list(_pictured(stored, frames)), lanes)


def _asleep_shares(frames: pd.DataFrame, timeline: pd.DataFrame) -> np.ndarray:
    """How much of each frame's time the host slept."""
    shares, rows_of = np.zeros(len(frames)), frames.groupby("clip").indices
    starts_s, lengths_s = frames[["time_s", "duration_s"]].to_numpy().T
    for clip, sleeps in timeline[timeline["block"] == ASLEEP].groupby("clip"):
        edges_s, rows = sleeps[["start_ps", "end_ps"]].to_numpy() / PS_PER_S, rows_of[clip]
        slept_s = np.c_[np.zeros(len(edges_s)), np.diff(edges_s)].cumsum()
        before_s, after_s = np.interp(
            [starts_s[rows], starts_s[rows] + lengths_s[rows]], edges_s.ravel(), slept_s
        )
        shares[rows] = (after_s - before_s) / lengths_s[rows]
    return shares.round(3)


def _pictured(stored: Stored, frames: pd.DataFrame) -> Iterator[dict[str, Any]]:
    patch_px = int(stored.table("parameters").set_index("key")["value"]["sensor.patch"])
    snapshots = stored.json("replay.json")
    picture_bytes = sum(len(snapshot["scene_jpeg"]) + len(snapshot["sensed_jpeg"]) for snapshot in snapshots)
    snapshots = snapshots[:: picture_bytes // _MAX_PICTURE_BYTES + 1]
    keys = [(snapshot["clip"], snapshot["frame"]) for snapshot in snapshots]
    rows = frames.set_index(["clip", "frame"], drop=False).loc[keys].to_dict("records") if keys else []
    for snapshot, plan, row in zip(snapshots, stored.plans(keys), rows, strict=True):
        yield snapshot | {
            "plan_png": _overlay_png(plan),
            "plan_size": [plan.shape[1] * patch_px, plan.shape[0] * patch_px],
            "place": row["place"],
            "carried": not row["ran"],
            "status": _status(snapshot, row),
        }


def _overlay_png(plan: np.ndarray) -> str:
    step = ceil(max(plan.shape) / _MAX_PLAN_SIDE)
    image = Image.fromarray(np.digitize(plan[::step, ::step], _FIRST_FACTORS).astype(np.uint8))
    image.putpalette(np.array(_OVERLAY_RGBA, np.uint8).tobytes(), "RGBA")
    content = io.BytesIO()
    image.save(content, "PNG", compress_level=1)
    return base64.b64encode(content.getvalue()).decode()


def _status(snapshot: dict[str, Any], row: dict[Any, Any]) -> str:
    parts = [
        f"{snapshot['clip']}, frame {snapshot['frame']:,}",
        f"{percent(row['adc_conversions'] / row['full_samples'])} converted",
        f"{quantity(row['link_bytes'], 'B')} sent",
        f"{quantity(row['sensor_energy_j'], 'J')} on the sensor",
        _answered(row) if "answer" in snapshot else "",
        f"host asleep {percent(row['asleep'])} of the time" if row["asleep"] else "",
        *(name for flag, name in FRAME_FLAGS.items() if row[flag]),
    ]
    return " · ".join(filter(None, parts))


def _answered(row: dict[Any, Any]) -> str:
    if row["ran"]:
        return "network ran"
    if not known(row["last_run"]):
        return ""
    return f"network last ran {count(int(row['frame'] - row['last_run']), 'frame')} ago"
