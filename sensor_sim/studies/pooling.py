"""Results made from other results: several windows as one, beside any sensor's full readout."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from sensor_sim.errors import InputError
from sensor_sim.execution.cache import key_of
from sensor_sim.results.result import Result
from sensor_sim.scenes.contract import Clip, Source
from sensor_sim.simulation.scored import ScoredSimulation
from sensor_sim.tasks.output import Output


def joined(windows: Sequence[Result], full: Result | None = None) -> Result:
    """As if the windows' clips had been one source. Two windows of one clip are told apart by number.

    With `full`, that is the yardstick, and the windows' own full readouts need not have run the network.
    """
    if len(windows) == 1 and full is None:
        return windows[0]
    names = _unique_names(windows)
    clips: dict[str, Clip] = {}
    for window, renamed in zip(windows, names, strict=True):
        clips |= {renamed[clip.name]: replace(clip, name=renamed[clip.name]) for clip in window.source.clips}
    order = [clip.name for clip in full.source.clips] if full else clips
    source = replace(windows[0].source, clips=[clips[name] for name in order])
    reference = _seen_by(source, full) if full else _chain(source, [w.reference for w in windows], names)
    ours = _chain(source, [w.measurement for w in windows], names)
    return Result.of(windows[0].scenario, source, ours, reference, quiet=windows[0].quiet)


def _unique_names(windows: Sequence[Result]) -> list[dict[str, str]]:
    """For each window, the new name of each of its clips."""
    uses = Counter(clip.name for window in windows for clip in window.source.clips)
    return [
        {
            clip.name: f"{clip.name} #{number}" if uses[clip.name] > 1 else clip.name
            for clip in one.source.clips
        }
        for number, one in enumerate(windows, 1)
    ]


def _chain(source: Source, parts: Sequence[ScoredSimulation], names: Sequence[dict]) -> ScoredSimulation:
    """The simulations one after another, scored anew on `source`."""
    if len(parts) == 1:
        return parts[0]
    runs = [(part.simulation, new) for part, new in zip(parts, names, strict=True)]
    simulation = replace(
        parts[0].simulation,
        frames=pd.concat([run.frames.replace({"clip": new}) for run, new in runs], ignore_index=True),
        counts=np.concatenate([run.counts for run, _ in runs]),
        outputs={new[clip]: outputs for run, new in runs for clip, outputs in run.outputs.items()},
    )
    keys = [part.key for part in parts]
    key = key_of(keys) if all(keys) else None
    facts = replace(parts[0].source, clips=len(source.clips))
    return replace(parts[0], simulation=simulation, source=facts, key=key).with_labels(source)


def _seen_by(source: Source, full: Result) -> ScoredSimulation:
    """Full readout, with its boxes in the pixels of the sensor that saw `source`."""
    outputs = dict(full.outputs)
    for ours, theirs in zip(source.clips, full.source.clips, strict=True):
        if ours.frame_count != theirs.frame_count:
            raise InputError("Compared designs must have the same frames. For a lower rate, use frame-skip.")
        if ours.framing != theirs.framing and outputs:
            outputs[ours.name] = [
                replace(one, boxes_xywh=ours.framing.to_sensor(theirs.framing.to_footage(one.boxes_xywh)))
                if isinstance(one, Output)
                else one
                for one in outputs[ours.name]
            ]
    return replace(full.measurement, simulation=replace(full.measurement.simulation, outputs=outputs))
