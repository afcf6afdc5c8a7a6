"""The figures of a run."""

from math import ceil

import numpy as np
import pandas as pd
from PIL import Image

from sensor_sim.clock import PS_PER_S
from sensor_sim.energy.prices import BEYOND_FRONT_END
from sensor_sim.host.processor import ASLEEP
from sensor_sim.report.charts import GREY, PALETTE, Axis, BarChart, Bars, PatchMap, Plot, Series
from sensor_sim.report.terms import BLOCK_ORDER
from sensor_sim.results.stored import Stored
from sensor_sim.results.summary import RunTotals
from sensor_sim.wording import count

_MAX_MAP_SIDE = 240
_MAX_POINTS = 600
_TIMELINE_FRAMES = 4


def power_by_block(runs: dict[str, RunTotals]) -> list[BarChart]:
    """Of two named runs, of which the second is the reference: the system, and its front end enlarged."""

    def chart(name: str, title: str, caption: str, blocks: list[str]) -> BarChart:
        bars = [
            Bars(label, blocks, [run.block_power_w(block) for block in blocks], colour=colour)
            for (label, run), colour in zip(runs.items(), (PALETTE[0], GREY), strict=True)
        ]
        return BarChart(name, title, caption, Axis("Power", "W"), bars)

    every = list(dict.fromkeys(block for run in runs.values() for block in run.energy_j))
    front_end = [block for block in every if block not in BEYOND_FRONT_END]
    enlarged = "The same on a larger scale, without the consumer, its schedule and its host."
    return [
        chart("power-by-block", "System power by block", "Mean power of every block.", every),
        chart("frontend-power-by-block", "Front-end power by block", enlarged, front_end),
    ]


def patch_map(energies_j: dict[str, np.ndarray], frames: int, first_release: bool) -> PatchMap:
    """`energies_j` has a sum over frames for each size of the patch grid."""
    size = max(energies_j, key=lambda size: energies_j[size].sum())
    caption = "Pixel reads, conversions, FIFO and link. Standing costs belong to no patch."
    if first_release:
        caption += " In this older result a row's first patch carries the row's packet, so it looks too hot."
    if len(energies_j) == 1:
        values, colours = energies_j[size] / frames, Axis("Energy per frame", "J")
    else:
        values, colours = energies_j[size], Axis("Energy of the run", "J")
        caption += f" The frames come in {len(energies_j)} sizes; these are the ones of {size} patches."
    if (step := ceil(max(values.shape) / _MAX_MAP_SIDE)) > 1:
        values = np.asarray(Image.fromarray(values.astype(np.float32)).reduce(step), float)
        caption += f" Each cell is the mean of {step} x {step} patches."
    return PatchMap("patch-energy", "Energy per patch", caption, colours, values)


def conversions_by_frame(frames: pd.DataFrame) -> Plot:
    step = ceil(len(frames) / _MAX_POINTS)
    shares = frames[["dropped", "late"]].assign(
        converted=frames["adc_conversions"] / frames["full_samples"],
        delivered=frames["delivered_samples"] / frames["full_samples"],
    )
    means = shares.groupby(np.arange(len(frames)) // step * step).mean()
    x, converted, delivered = means.reset_index()[["index", "converted", "delivered"]].to_numpy().T
    series = [Series("Converted", x, converted, style="line" if len(means) > 30 else "both")]
    if (delivered != converted).any():
        series.append(Series("Delivered", x, delivered, style="dashed", colour=PALETTE[2]))
    for column, name, colour in (("dropped", "Dropped frame", PALETTE[1]), ("late", "Late plan", PALETTE[4])):
        if (hit := means[column].to_numpy() > 0).any():
            series.append(Series(name, x[hit], converted[hit], style="points", colour=colour))
    caption = "Keyframes and previews are included, and clips follow each other."
    if step > 1:
        caption += f" Each point is the mean of {step:,} frames."
    share = Axis("Share of full readout", "%", from_zero=True)
    return Plot("conversions-by-frame", "Conversions, frame by frame", caption, Axis("Frame"), share, series)


def timelines(stored: Stored, frames: pd.DataFrame) -> list[BarChart]:
    """A few frames, from just before the first trouble if there is any, and one readout enlarged."""
    trouble = frames[frames["dropped"] | frames["late"]]
    clip, frame = (trouble if len(trouble) else frames).iloc[0][["clip", "frame"]]
    first = max(frame - 2, 0)
    spans = pd.concat(
        part[(part["clip"] == clip) & part["frame"].between(first, first + _TIMELINE_FRAMES - 1)]
        for part in stored.pieces("timeline")
    )
    if spans.empty:
        return []
    where = "around the first dropped frame or late plan" if len(trouble) else "at the start"
    caption = f"When each block works, {where} of the clip “{clip}”."
    charts = [
        _timeline("timeline", f"Blocks over {count(spans['frame'].nunique(), 'frame')}", caption, spans)
    ]
    if len(reads := spans[spans["block"] == "adc"]):
        answered = reads[reads["frame"].isin(spans.loc[spans["block"] == "consumer", "frame"])]
        last = (answered if len(answered) else reads).iloc[-1]
        after = spans[(spans["frame"] == last["frame"]) & (spans["end_ps"] > last["start_ps"])]
        after = after[after["block"] != ASLEEP]
        after = after.assign(**{edge: after[edge] - last["start_ps"] for edge in ("start_ps", "end_ps")})
        caption = "From the end of its exposure to its answer."
        charts.append(_timeline("timeline-of-a-frame", f"Readout of frame {last['frame']:,}", caption, after))
    return charts


def _timeline(name: str, title: str, caption: str, spans: pd.DataFrame) -> BarChart:
    bars = []
    for frame, part in spans.groupby("frame"):
        ends_s, starts_s = part[["end_ps", "start_ps"]].to_numpy().T / PS_PER_S
        colour = PALETTE[frame % _TIMELINE_FRAMES]
        bars.append(Bars(f"Frame {frame}", list(part["block"]), ends_s, starts_s, colour))
    return BarChart(name, title, caption, Axis("Time", "s"), bars, grouped=False, order=BLOCK_ORDER)
