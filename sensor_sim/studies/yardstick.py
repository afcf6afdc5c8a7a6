"""One yardstick for designs of any size and rate: the footage itself, frame by frame."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from sensor_sim.execution.cache import key_of
from sensor_sim.execution.pool import Pool
from sensor_sim.host.matching import Matcher
from sensor_sim.host.tracks import Tracks
from sensor_sim.results.result import Result
from sensor_sim.scenario.load import load_scenario, structure
from sensor_sim.scenario.replacing import replaced
from sensor_sim.scenario.schema import Scenario
from sensor_sim.scenes.contract import Clip
from sensor_sim.simulation.setup import full_readout
from sensor_sim.tasks.contract import AGREEMENT, Scores
from sensor_sim.tasks.events import Events
from sensor_sim.tasks.output import Output

_AS_THE_FOOTAGE = {"sensor.height": None, "sensor.width": None, "sensor.frame_rate": None}
_FAST_HOST = {"host.mac_rate": 1e18}


def _on_footage(result: Result, seen: Clip, footage: Clip) -> list[Any]:
    """For each frame of the footage, the result's newest answer, with its boxes in the footage's pixels.

    `seen` is the footage as the sensor saw it.
    """
    answers = result.outputs[seen.name]
    newest = (np.searchsorted(seen.source_indices, footage.source_indices, side="right") - 1).clip(0)
    moves_boxes = result.scenario.consumer.between != "hold" and isinstance(answers[0], Output)
    if moves_boxes and seen.frame_count < footage.frame_count:
        ran = result.measurement.ran[result.measurement.simulation.frames["clip"] == seen.name]
        shown = list(_coasting(answers, newest, ran, seen, float(footage.frame_rate_hz)))
    else:
        shown = [answers[place] for place in newest]
    if isinstance(answers[0], Output) and (seen.height, seen.width) != (footage.height, footage.width):
        return [replace(one, boxes_xywh=seen.framing.to_footage(one.boxes_xywh)) for one in shown]
    return shown


def _coasting(
    answers: Sequence[Output], newest: np.ndarray, ran: np.ndarray, seen: Clip, footage_rate_hz: float
) -> Iterator[Output]:
    """Between a slow sensor's frames its boxes go on at constant velocity, just as `frame-skip`'s do.

    `newest` is the sensor's frame at each frame of the footage, and `ran` where the network ran.
    """
    tracks, matcher, last = Tracks(seen.height, seen.width), Matcher(followed=False), None
    gap_s = 1.5 / footage_rate_hz
    for frame, place in enumerate(newest):
        time_s = frame / footage_rate_hz
        if place != last:
            # The host mends ids and misses only where the network skips frames. Do it for the sensor's gaps.
            needs_mending = place > 0 and ran[place - 1] and ran[place] and time_s - tracks.time_s > gap_s
            tracks = matcher.joined(tracks.coasted(time_s), answers[place], consecutive=not needs_mending)
            last = place
        yield tracks.coasted(time_s).answer() if len(tracks.shapes) else answers[place]


class Yardstick:
    """Full readout of `base` at the footage's own size and rate.

    Against its own full readout, a sensor of few pixels, few frames or two bits would look perfect. With
    labels, a slow sensor would be excused the frames that it never saw.
    """

    def __init__(self, base: Scenario, pool: Pool) -> None:
        self._base, self._pool = base, pool
        self._known: dict[str, Result] = {}

    def _full(self, scenario: Scenario) -> Result:
        """Where this hardware would drop frames, the default chip and a fast host stand in."""
        scenario = full_readout(replaced(scenario, _AS_THE_FOOTAGE))
        if (name := key_of(structure(scenario))) not in self._known:
            if self._pool.result(scenario, "none").totals.dropped_frames:
                kept = {part: getattr(scenario, part) for part in ("source", "consumer", "seed")}
                scenario = full_readout(replaced(load_scenario(_FAST_HOST), kept))
            self._known[name] = self._pool.result(scenario)
        return self._known[name]

    def of(self, result: Result) -> Result:
        """The yardstick for a result. Other footage, or another task, needs one of its own."""
        base = replaced(self._base, {"source": result.scenario.source})
        if base.consumer.name != "none":
            full = self._full(base)
            if full.totals.consumer.task == result.totals.consumer.task:
                return full
        return self._full(replaced(base, {"consumer": result.scenario.consumer}))

    def scored(self, result: Result) -> Result:
        """The result with the yardstick's footage, and its answers in place of full readout's.

        Counts and powers stay its own, so its own full readout need not have run the network.
        """
        if result.task is None:
            return result
        full, run = self.of(result), result.measurement
        task = full.task or result.task
        answers = {
            seen.name: _on_footage(result, seen, footage)
            for seen, footage in zip(result.source.clips, full.source.clips, strict=True)
        }
        keys = run.key, full.measurement.key
        key = key_of("on footage", keys, result.scenario.consumer.between) if all(keys) else None

        def score() -> tuple[Scores, Events | None]:
            events = run.events_seen_by(full.measurement, result.source, full.source)
            if run.labelled:
                return task.score(full.source, answers), events
            return Scores({AGREEMENT.name: task.agreement(answers, full.outputs)}), events

        scores, events = self._pool.cache.remember(key, score)
        simulation = replace(run.simulation, outputs=answers)
        run = replace(run, simulation=simulation, task=task, scores=scores, events=events, key=key)
        counted = replace(result.reference.simulation, outputs=full.outputs)
        reference = replace(full.measurement, simulation=counted, events=None)
        return replace(
            result, source=full.source, measurement=replace(run, live_metrics={}), reference=reference
        )
