"""The host block: for each delivered frame it runs the consumer, or else carries the last answer on."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import simpy

from sensor_sim.clock import PS_PER_S, Clock, Steps
from sensor_sim.consumers.contract import DeliveredFrame
from sensor_sim.host.canvas import Canvas
from sensor_sim.host.carrier import MACS_PER_BOX, Carrier
from sensor_sim.host.processor import HostProcessor
from sensor_sim.host.schedule import schedule_of
from sensor_sim.scenario.schema import ConsumerChoice
from sensor_sim.sensor.plan import Plan
from sensor_sim.simulation.inference import Inference, Ticket
from sensor_sim.simulation.record import ClipRecord
from sensor_sim.tasks.output import Output

_NO_ANSWER = Ticket(Output())
Watcher = Callable[[int, np.ndarray | None, Canvas], None]
"""Told of each frame and its scene once it has been drawn, skipped or dropped."""


class Delivery(NamedTuple):
    """What comes over the link: a preview, or the read that ends a frame."""

    frame: int
    plan: Plan
    store: Callable[[Canvas], None] | None
    """Puts the samples, if any came, into a canvas. Until it is called they wait in the receive buffer."""
    ends_frame: bool
    scene: np.ndarray | None
    """For the watcher alone."""


class Host:
    """Works on one frame at a time, and has room for one more to wait."""

    def __init__(
        self,
        clock: Clock,
        choice: ConsumerChoice,
        processor: HostProcessor,
        canvas: Canvas,
        inference: Inference | None,
        record: ClipRecord,
        watcher: Watcher,
    ) -> None:
        self._clock, self._inference, self._record, self._watcher = clock, inference, record, watcher
        self.processor, self.canvas = processor, canvas
        self.frame_rate_hz = float(record.clip.frame_rate_hz)
        self.schedule = schedule_of(choice, self.frame_rate_hz)
        # Without a carrier nothing needs an answer at once, so the network can work in batches.
        carries = choice.schedule == "adaptive" or choice.between in ("velocity", "motion")
        self.carrier = Carrier(record.grid, choice) if carries and record.frames > 1 else None
        self._inbox = simpy.Store(clock)
        self._newest: tuple[int, Ticket] | None = None
        self._tickets: list[Ticket | None] = []
        self._finished = -1
        self.motion = canvas.motion
        """Of the last search that has finished."""
        self.drawn: simpy.Event = clock.timeout(0)
        """Fires when the canvas holds the last delivery."""
        self.answered: simpy.Event = clock.timeout(0)
        """Fires when the last delivery has been answered."""

    @property
    def full(self) -> bool:
        return bool(self._inbox.items)

    def receive(self, delivery: Delivery) -> None:
        self.drawn, self.answered = self._clock.event(), self._clock.event()
        self._inbox.put((delivery, self.drawn, self.answered))

    def newest_output(self) -> tuple[int, Output] | None:
        if self._newest is None or self._inference is None:
            return None
        return self._newest[0], self._inference.redeem(self._newest[1])

    def tickets(self) -> list[Ticket | None]:
        """Once the clip has run: what each frame is scored with."""
        self._fill_in_before(self._record.frames)
        return self._tickets

    def has_settled(self, frame: int) -> bool:
        """Whether a frame that is past, like all before it, has the answer that it will be scored with."""
        return frame <= self._finished or not self._record.delivered_samples[frame]

    def ticket_of(self, frame: int) -> Ticket | None:
        """A frame without an answer keeps the last. Whoever uses it moves its boxes on, so nothing wakes."""
        if frame < len(self._tickets):
            return self._tickets[frame]
        if self.carrier and len(self.carrier.tracks.shapes):
            return Ticket(self.carrier.answer(self._time_s(frame)))
        return self._newest[1] if self._newest else None

    def delivered(self, frame: int, exposure_s: float | None = None) -> DeliveredFrame:
        """The frame that has just been drawn, as a consumer gets it."""
        canvas = self.canvas
        keep = canvas.sensed_in(frame) if canvas.fill == "drop" else None
        plan = Plan(canvas.factors_in(frame), exposure_s)
        return DeliveredFrame(
            canvas.picture(frame), keep, frame, self._time_s(frame), plan, canvas.age(frame)
        )

    def run(self) -> Steps:
        while True:
            delivery, drawn, answered = yield self._inbox.get()
            with self.processor.core.request() as core:
                yield core
                if delivery.store:
                    delivery.store(self.canvas)
                if delivery.ends_frame:
                    yield from self._end_frame(delivery)
                # A policy that waits for this gets the core before the consumer does.
                yield drawn.succeed()
            if delivery.ends_frame and self._record.scheduled[delivery.frame]:
                with self.processor.core.request() as core:
                    yield core
                    yield from self._run_consumer(delivery)
            self._finished = delivery.frame if delivery.ends_frame else self._finished
            answered.succeed()

    def _end_frame(self, delivery: Delivery) -> Steps:
        """Carry the last answer up to the frame, and draw the frame if the network is to run on it."""
        frame, carrier, schedule = delivery.frame, self.carrier, self.schedule
        self._fill_in_before(frame)
        if carrier:
            news, work = carrier.advance(self.canvas, self._time_s(frame))
            yield from self.processor.compute(frame, "schedule", work)
            schedule.hear(news)
        self._record.scheduled[frame] = runs = schedule.is_due(frame) and not delivery.plan.follow_only
        schedule.passed(frame, runs)
        yield from self.processor.compute(frame, "canvas", self.canvas.finish(frame, draw=runs))
        self.motion = self.canvas.motion
        self._watcher(frame, delivery.scene, self.canvas)
        if carrier and carrier.moves_boxes and self._newest and not runs:
            self._publish(frame, Ticket(carrier.answer()))

    def _run_consumer(self, delivery: Delivery) -> Steps:
        frame, inference, ticket = delivery.frame, self._inference, _NO_ANSWER
        if inference:
            seen = self.delivered(frame, delivery.plan.exposure_s)
            work, ticket = inference.work(seen), inference.submit(seen)
            yield from self.processor.compute(frame, "consumer", work)
        if self.carrier:
            answer = inference.redeem(ticket) if inference else Output()
            work = self.carrier.take(answer, consecutive=bool(frame and self._record.scheduled[frame - 1]))
            yield from self.processor.compute(frame, "schedule", work)
            ticket = Ticket(self.carrier.answer())
        self._publish(frame, ticket)

    def _publish(self, frame: int, ticket: Ticket) -> None:
        self._newest = frame, ticket
        self._tickets.append(ticket)
        self._record.answered_ps[frame] = self._clock.now_ps

    def _fill_in_before(self, frame: int) -> None:
        """Give an answer to each earlier frame that has none."""
        record = self._record
        for blind in range(len(self._tickets), frame):
            self._tickets.append(self.ticket_of(blind))
            if self.carrier and self._newest and (boxes := len(self.carrier.tracks.shapes)):
                record.ledger.add("schedule.macs", blind, MACS_PER_BOX * boxes)
                # Like any answer it comes after its frame's tick, so that it has no lead on followed boxes.
                record.coasted_ps[blind] = max(record.tick_ps[blind] + 1, record.answered_ps[self._newest[0]])

    def _time_s(self, frame: int) -> float:
        return self._record.tick_ps[frame] / PS_PER_S
