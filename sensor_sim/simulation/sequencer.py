"""The sensor block: at each tick of the frame clock it exposes, converts and sends what was planned."""

import bisect
import math
from collections.abc import Callable, Iterable

import numpy as np
import simpy

from sensor_sim.clock import PS_PER_S, Clock, Steps, to_ps
from sensor_sim.host.canvas import Canvas
from sensor_sim.policies.baselines import FrameSkip
from sensor_sim.policies.contract import Policy
from sensor_sim.scenario.schema import Scenario
from sensor_sim.sensor.architectures import architecture_of
from sensor_sim.sensor.exposure import row_delays
from sensor_sim.sensor.photometry import exposure_s as chosen_exposure_s
from sensor_sim.sensor.plan import Exposure, Plan
from sensor_sim.sensor.readout import Readout
from sensor_sim.simulation.host import Delivery, Host, Watcher
from sensor_sim.simulation.imager import Imager
from sensor_sim.simulation.record import ClipRecord

_PLANNING_SHARE = 0.1  # of the frame time, that a plan may always take after its preview


class Turn:
    """The registers that the planner fills for the next frame that reaches readout."""

    def __init__(self, clock: Clock) -> None:
        self.preview: Plan | None = None
        self.previewed = clock.event()
        """Fires when the preview has been read, or its moment has passed."""
        self.uploaded = clock.event()
        """Fires when the plan has arrived."""

    @property
    def planned(self) -> bool:
        return self.uploaded.triggered


class Sequencer:
    def __init__(
        self,
        clock: Clock,
        scenario: Scenario,
        still: bool,
        policy: Policy,
        host: Host,
        chip_canvas: Canvas | None,
        record: ClipRecord,
        watcher: Watcher,
    ) -> None:
        """`chip_canvas` is where a policy on the sensor keeps its copy of the samples."""
        self._clock, self._scenario, self._record, self._watcher = clock, scenario, record, watcher
        self._host, self._chip_canvas, self._grid = host, chip_canvas, record.grid
        self._imager = Imager(scenario, record)
        self._readout = Readout(architecture_of(scenario.sensor), record.grid)
        self._whole = Plan(record.grid.uniform(1))
        self._whole_read_ps = self._readout.transfer(self._whole).sent_ps
        self._rolling = scenario.sensor.shutter == "rolling"
        share_read = scenario.policy.budget if isinstance(policy, FrameSkip) else 1
        self._ticks_a_read = math.floor(1 / share_read + 1e-6) if share_read else 1
        """A lower frame rate has the time of the frames that it skips."""
        self._frame_time_s = float(self._ticks_a_read / record.clip.frame_rate_hz)
        self._due_frame = self._read_ends_ps = self._last_exposure_ps = 0
        self._converters = simpy.Resource(clock)
        self._exposing: int | None = None
        self._last_ticked = -1
        self._turn = Turn(clock)
        self.turns = simpy.Store(clock)
        """Holds the coming turn from the end of one read to the start of the next."""
        self.turns.put(self._turn)
        self.plan = Plan(record.grid.uniform(0))
        """The newest upload. A turn whose own plan is late uses it again."""
        self.next_keyframe = math.inf if still or scenario.policy.keyframes == "none" else 0
        self.captures_ps: list[tuple[int, int]] = []
        """Each from the start of an exposure to the end of its read."""
        self.reading_ps = 0

    def coming_frame(self) -> int:
        """The first frame that a plan made now can reach."""
        if self._exposing is not None:
            return self._exposing
        return max(self._last_ticked + 1, bisect.bisect_left(self._record.tick_ps, self._clock.now))

    def run(self, scenes: Iterable[np.ndarray | None]) -> Steps:
        """A scene of None is counted and timed, but no picture is computed."""
        clock = self._clock
        for frame, scene in enumerate(scenes):
            yield clock.timeout(self._record.tick_ps[frame] - clock.now)
            while clock.peek() == clock.now:
                yield clock.timeout(0)  # what ends at this very tick does not block the frame
            self._last_ticked = frame
            holds_charge = self._converters.count and not self._rolling
            blocked = holds_charge or self._exposing is not None or self._host.full
            if frame < self._due_frame and (blocked or self._converters.count):  # it was to be skipped anyway
                self._watcher(frame, scene, self._host.canvas)
            elif blocked:
                self._drop(frame, scene)
            else:
                clock.process(self._capture(frame, scene))

    def _drop(self, frame: int, scene: np.ndarray | None) -> None:
        self._record.dropped[frame] = True
        self._watcher(frame, scene, self._host.canvas)

    def _capture(self, frame: int, scene: np.ndarray | None) -> Steps:
        """Expose and read one frame, with its preview if it has one."""
        if self._wants_nothing(frame):
            yield from self._take_turn(frame, scene, None)  # the chip sleeps on
            return
        start_ps, self._due_frame = self._clock.now_ps, frame + self._ticks_a_read
        exposure = yield from self._expose(frame, self._turn.preview or self.plan)
        if self._converters.count:  # a rolling shutter started in the hope that the last read would be over
            self._drop(frame, scene)
        else:
            with self._converters.request():
                if self._turn.preview and frame < self.next_keyframe:
                    yield from self._read(frame, scene, self._turn.preview, exposure, is_preview=True)
                    exposure = yield from self._expose_again(frame)
                yield from self._take_turn(frame, scene, exposure)
        self.captures_ps.append((start_ps, self._clock.now_ps))

    def _wants_nothing(self, frame: int) -> bool:
        return self._turn.planned and not self.plan.factors.any() and frame < self.next_keyframe

    def _expose_again(self, frame: int) -> Steps:
        """A preview destroys the charge. Wait for the plan as long as exposure and read would still fit."""
        clock = self._clock
        self._turn.previewed.succeed()
        room_ps = self._room_ps(frame, clock.now_ps)
        slack_ps = room_ps - self._exposure_ps(self.plan, room_ps)
        yield self._turn.uploaded | clock.timeout(max(slack_ps, to_ps(_PLANNING_SHARE * self._frame_time_s)))
        return None if self._wants_nothing(frame) else (yield from self._expose(frame, self.plan))

    def _take_turn(self, frame: int, scene: np.ndarray | None, exposure: Exposure | None) -> Steps:
        """Close the registers, make the frame's main read, and ask the planner for the next."""
        turn, self._turn = self._turn, Turn(self._clock)
        self.turns.items.clear()
        if not turn.previewed.triggered:
            turn.previewed.succeed()
        plan = self.plan
        if frame >= self.next_keyframe:
            plan, every = self._whole, self._scenario.policy.keyframes
            self.next_keyframe = (frame // every + 1) * every if isinstance(every, int) else math.inf
            self._record.keyframe[frame] = True
        else:
            self._record.late[frame] = not turn.planned
        yield from self._read(frame, scene, plan, exposure, is_preview=False)
        if not self._record.delivered_samples[frame]:
            self._watcher(frame, scene, self._host.canvas)
        self.turns.put(self._turn)

    def _expose(self, frame: int, plan: Plan) -> Steps:
        """Auto-exposure goes on for as long as it wants and what is known by then leaves room."""
        clock, start_ps = self._clock, self._clock.now_ps
        self._exposing = frame
        self._record.ledger.add("pixels.resets", frame, self._grid.full_samples)
        end_ps = start_ps + self._exposure_ps(plan, self._room_ps(frame, start_ps))
        if not (plan.exposure_s or self._scenario.sensor.exposure):
            # Under a rolling shutter, a sudden cut would end the exposure before the last read has.
            end_ps = max(end_ps, min(self._read_ends_ps, start_ps + self._last_exposure_ps))
        while end_ps > clock.now:
            yield clock.timeout(end_ps - clock.now)
            end_ps = start_ps + self._exposure_ps(plan, self._room_ps(frame, start_ps))
        clock.note(frame, "exposure", start_ps, clock.now_ps)
        self._exposing, self._last_exposure_ps = None, clock.now_ps - start_ps
        start_s = (start_ps - self._record.tick_ps[frame]) / PS_PER_S
        return Exposure(np.array([start_s]), self._last_exposure_ps / PS_PER_S, bool(plan.exposure_s))

    def _exposure_ps(self, plan: Plan, room_ps: int) -> int:
        sensor, white_e_per_s = self._scenario.sensor, self._imager.white_e_per_s
        chosen_s = chosen_exposure_s(sensor, self._frame_time_s, room_ps / PS_PER_S, white_e_per_s)
        return max(to_ps(plan.exposure_s or chosen_s), 1)

    def _room_ps(self, frame: int, start_ps: int) -> int:
        """The longest exposure from `start_ps` that drops no frame, by what is known of the turn so far."""
        turn, keyframe = self._turn, frame >= self.next_keyframe
        ticks_ps, due = self._record.tick_ps, frame + self._ticks_a_read
        end_ps = ticks_ps[due] if due < len(ticks_ps) else ticks_ps[frame] + to_ps(self._frame_time_s)
        left_ps = end_ps - start_ps
        may_preview = turn.preview or (not turn.planned and self._clock.now == start_ps)
        if may_preview and not (keyframe or turn.previewed.triggered):
            return round((1 - _PLANNING_SHARE) * left_ps / 2) - self._whole_read_ps
        if self._wants_nothing(frame):
            return 0
        if self._rolling and not turn.preview:
            return left_ps
        room_ps = left_ps - self._whole_read_ps
        if turn.planned and not keyframe and room_ps < self._exposure_ps(self.plan, left_ps):
            return left_ps - self._readout.transfer(self.plan).sent_ps
        return room_ps

    def _read(
        self, frame: int, scene: np.ndarray | None, plan: Plan, exposure: Exposure | None, is_preview: bool
    ) -> Steps:
        store: Callable[[Canvas], None] | None = None
        if exposure and plan.factors.any():
            converted_ps = yield from self._transfer(frame, plan, exposure.duration_s)
            if self._rolling:
                delays = row_delays(self._scenario.sensor, self._grid, plan.factors)
                exposure = exposure._replace(starts_s=exposure.starts_s + delays * converted_ps / PS_PER_S)
            self._record.exposure_s[frame] = exposure.duration_s
            samples = self._imager.read(frame, scene, plan.factors, exposure, is_preview)
            if self._chip_canvas:
                samples(self._chip_canvas)
            store = None if plan.on_chip else samples
        if self._record.delivered_samples[frame]:
            self._host.receive(Delivery(frame, plan, store, not is_preview, scene))

    def _transfer(self, frame: int, plan: Plan, exposure_s: float) -> Steps:
        """Count one read and take its time. Returns how long the converters were busy, in picoseconds."""
        clock, record, transfer = self._clock, self._record, self._readout.transfer(plan)
        start_ps = clock.now_ps
        for item, count in transfer.counts.items():
            record.ledger.add(item, frame, count)
        record.plans.add(frame, plan.factors)
        record.read_samples[frame] += transfer.samples
        record.delivered_samples[frame] += 0 if plan.on_chip else transfer.samples
        record.stall_ps[frame] += transfer.stall_ps
        clock.note(frame, "adc", start_ps, start_ps + transfer.converted_ps)
        clock.note(frame, "link", start_ps + transfer.first_queued_ps, start_ps + transfer.sent_ps)
        if not plan.on_chip:
            self._host.processor.use_link(frame, transfer.sent_ps, notice_ps=to_ps(exposure_s))
        self.reading_ps += transfer.sent_ps
        self._read_ends_ps = start_ps + transfer.sent_ps
        yield clock.timeout(transfer.sent_ps)
        return transfer.converted_ps
