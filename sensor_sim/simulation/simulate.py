"""One policy over a whole source: counts, times and consumer outputs, with no price on anything."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice, repeat
from typing import Any

import numpy as np
import pandas as pd

from sensor_sim.clock import Spans
from sensor_sim.host.canvas import Canvas
from sensor_sim.policies.baselines import Full
from sensor_sim.scenes.contract import Clip
from sensor_sim.simulation.inference import Inference, Ticket
from sensor_sim.simulation.loop import Loop
from sensor_sim.simulation.plans import PlanLog
from sensor_sim.simulation.replay import chosen_frames, snapshot
from sensor_sim.simulation.setup import Setup
from sensor_sim.simulation.survey import surveyed_frames
from sensor_sim.simulation.timeline import timeline_table
from sensor_sim.tasks.registry import task_of

_PIXELS_AHEAD, _FRAMES_AHEAD = 500_000, 16


@dataclass(frozen=True)
class Simulation:
    frames: pd.DataFrame
    """One row a frame, clip after clip."""
    counts: np.ndarray
    """[frame, ledger item]."""
    patch_counts: dict[str, dict[str, np.ndarray]]
    """By size of the patch grid, such as `34x60`, then by ledger item: counts summed over frames."""
    plans: dict[str, PlanLog]
    """By clip, as are `spans` and `outputs`."""
    spans: dict[str, Spans]
    outputs: dict[str, list[Any]]
    """One a frame. Where the network did not run, its last answer is held or carried on."""
    replay: list[dict[str, Any]]
    runs_free: bool = False
    """Whether the policy never declared any work, though its plans are no mere registers."""
    followed_answers: bool = True
    """If not, the counts would be the same whatever the consumer answered."""

    @cached_property
    def readout(self) -> dict[str, np.ndarray]:
        """The plans, unpacked: by clip, [frame, patch row, patch column]."""
        return {clip: plans.to_array() for clip, plans in self.plans.items()}

    @cached_property
    def timeline(self) -> pd.DataFrame:
        """The spans, unpacked: one row each time a block works."""
        return timeline_table(self.spans).to_pandas().astype({"clip": str, "block": str})


def simulate(setup: Setup, replay: bool = False, advance: Callable[[int], None] | None = None) -> Simulation:
    """`replay` keeps pictures of some frames. `advance` is called with 1 after each frame."""
    source, policy = setup.source, setup.policy
    inference = Inference(setup.consumer) if setup.consumer else None
    shown = chosen_frames(source.clips) if replay else frozenset()
    snapshots: dict[int, dict[str, Any]] = {}

    def watch(clip: Clip, frames_before: int, frame: int, scene: np.ndarray | None, canvas: Canvas) -> None:
        if frames_before + frame in shown and scene is not None:
            snapshots[frames_before + frame] = snapshot(clip.name, frame, scene, canvas)
        if advance:
            advance(1)

    columns, counts = [], []
    plans, spans, tickets = {}, {}, {}
    patch_counts: dict[str, dict[str, np.ndarray]] = {}
    frames_before, runs_free = 0, not policy.open_loop
    for clip in source.clips:
        watcher = partial(watch, clip, frames_before)
        loop = Loop(setup.scenario, clip, source.kind == "stills", policy, inference, watcher)
        if replay or _needs_pictures(setup):
            scenes: Iterable[np.ndarray | None] = _read_ahead(clip, survey=not inference)
        else:
            scenes = repeat(None, clip.frame_count)
        for decision in loop.decisions(scenes):
            decision.leave_to(policy)
            runs_free &= not decision.view.declared_work
        frames_before += clip.frame_count

        record = loop.record
        tickets[clip.name] = loop.host.tickets()
        plans[clip.name], spans[clip.name] = record.plans, loop.clock.spans()
        columns.append(record.columns())
        counts.append(record.ledger.by_frame)
        totals = patch_counts.setdefault("{}x{}".format(*record.grid.shape), {})
        for item, by_patch in record.ledger.by_patch.items():
            totals[item] = totals.get(item, 0.0) + by_patch

    table = {name: _joined([part[name] for part in columns]) for name in columns[0]}
    followed_answers = bool(inference and inference.consulted)  # collecting the outputs consults it too
    return Simulation(
        frames=pd.DataFrame(table, copy=False),
        counts=_joined(counts),
        patch_counts=patch_counts,
        plans=plans,
        spans=spans,
        outputs={name: _redeemed(inference, held) for name, held in tickets.items()} if inference else {},
        replay=[snapshots[place] for place in sorted(snapshots)],
        runs_free=runs_free,
        followed_answers=followed_answers,
    )


def _needs_pictures(setup: Setup) -> bool:
    """Full readout without a consumer is only a yardstick of power: no one looks at its pixels."""
    choice = setup.scenario.consumer
    is_yardstick = isinstance(setup.policy, Full) and setup.consumer is None
    return not is_yardstick or choice.fill == "fuse" or choice.schedule == "adaptive"


def _read_ahead(clip: Clip, survey: bool) -> Iterator[np.ndarray]:
    """Decode the next frames while these are sensed. Small ones come in batches, to spare hand-overs."""
    frames = surveyed_frames(clip) if survey else clip.frames()
    batch = min(max(_PIXELS_AHEAD // (clip.height * clip.width), 1), _FRAMES_AHEAD)
    with ThreadPoolExecutor(1) as decoder:
        coming = decoder.submit(list, islice(frames, batch))
        while decoded := coming.result():
            coming = decoder.submit(list, islice(frames, batch))
            yield from (frame.pixels for frame in decoded)


def _joined(by_clip: Sequence[np.ndarray]) -> np.ndarray:
    """One long clip is not copied."""
    return by_clip[0] if len(by_clip) == 1 else np.concatenate(by_clip)


def _redeemed(inference: Inference, tickets: Sequence[Ticket | None]) -> list[Any]:
    nothing = task_of(inference.consumer.task).no_answer()
    return [inference.redeem(ticket) if ticket else nothing for ticket in tickets]
