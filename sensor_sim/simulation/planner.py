"""The policy block: it waits for what the policy needs, stops the loop for a plan, and uploads that."""

import math
from contextlib import nullcontext

import numpy as np

from sensor_sim.clock import Clock, Steps, to_ps
from sensor_sim.errors import InputError
from sensor_sim.host.canvas import Canvas
from sensor_sim.host.processor import Processor
from sensor_sim.policies.contract import Oracle, Policy
from sensor_sim.scenario.schema import Scenario
from sensor_sim.sensor.link import plan_bytes
from sensor_sim.sensor.plan import Plan
from sensor_sim.simulation.decision import Decision, Method, PlanChecker
from sensor_sim.simulation.host import Host
from sensor_sim.simulation.record import ClipRecord
from sensor_sim.simulation.sequencer import Sequencer
from sensor_sim.simulation.view import CanvasView


class Planner:
    def __init__(
        self,
        clock: Clock,
        scenario: Scenario,
        policy: Policy,
        processor: Processor,
        canvas: Canvas,
        sequencer: Sequencer,
        host: Host,
        record: ClipRecord,
    ) -> None:
        """`processor` and `canvas` are the host's or the sensor's, wherever the policy is placed."""
        self._clock, self.policy, self._canvas, self._record = clock, policy, canvas, record
        self.processor, self._sequencer, self._host = processor, sequencer, host
        self._upload_rate = scenario.sensor.link.upload_rate
        self._one_window = scenario.sensor.roic.regions == "window"
        self._checker = PlanChecker(scenario, policy, record)
        self._budget = math.floor(scenario.policy.budget * record.grid.full_samples + 1e-6)
        self._uploaded = dict.fromkeys(("preview", "plan"), Plan(record.grid.uniform(0)))
        self._on_host = processor is host.processor
        self._feedback_bytes = 0
        self.decision: Decision | None = None
        """Set when the loop has to stop for an answer."""
        self.saw_pixels = False
        self.uploads_ps: list[tuple[int, int]] = []
        self.planned_ps: list[int] = []
        """When each plan that could not be known ahead reached the sequencer."""

    def run(self) -> Steps:
        clock, sequencer, record = self._clock, self._sequencer, self._record
        while True:
            turn = yield sequencer.turns.get()
            tick_ps = record.tick_ps[min(sequencer.coming_frame(), record.frames)]
            if self.policy.waits_for_consumer and tick_ps > clock.now:
                yield self._host.answered | clock.timeout(tick_ps - clock.now)
            with (yield from self._claim_core()):
                if (frame := sequencer.coming_frame()) >= record.frames:
                    return
                if isinstance(self.policy, Oracle):
                    self.policy.reveal(self._salience(frame))
                preview, spent = yield from self._decide("preview", frame, self._budget)
                if not spent:
                    plan, _ = yield from self._decide("plan", frame, self._budget)
            yield from self._upload("preview", frame, preview)
            if spent:
                turn.preview = preview
                yield turn.previewed
                with (yield from self._claim_core()):
                    plan, _ = yield from self._decide("plan", frame, max(self._budget - spent, 0))
            yield from self._upload("plan", frame, plan)
            sequencer.plan = plan
            turn.uploaded.succeed()
            if not self.policy.open_loop:
                self.planned_ps.append(clock.now_ps)

    def _claim_core(self) -> Steps:
        """Wait for the newest samples and then for the processor. Returns the claim, for a `with`."""
        if self.policy.open_loop:
            return nullcontext()
        if self._on_host and not self._host.drawn.processed:
            yield self._host.drawn
        claim = self.processor.core.request()
        yield claim
        return claim

    def _decide(self, method: Method, frame: int, budget: int) -> Steps:
        """Returns the plan and its samples."""
        view = CanvasView(self._canvas, self._host, frame, budget, self._checker.allowance(budget))
        is_keyframe = frame >= self._sequencer.next_keyframe
        decision = Decision(method, view)
        if method == "plan" or not is_keyframe:
            self.decision = decision
            yield self._clock.timeout(0)
        checked = self._checker.checked(decision, is_keyframe)
        self.saw_pixels |= view.saw_pixels
        self._feedback_bytes += view.feedback_bytes
        yield from self.processor.compute(frame, "policy", view.work)
        return checked

    def _upload(self, method: Method, frame: int, plan: Plan) -> Steps:
        """From the host, what changed in the plan. To a policy on the sensor, what it read of the host's."""
        upload_bytes = self._feedback_bytes
        if self._on_host:
            upload_bytes = plan_bytes(plan, self._uploaded[method], self._one_window)
        self._uploaded[method], self._feedback_bytes = plan, 0
        # A frame rate or a binning mode is a register that was set long ago.
        if upload_bytes and not (self.policy.open_loop and plan.factors.min() == plan.factors.max()):
            start_ps, duration_ps = self._clock.now_ps, to_ps(8 * upload_bytes / self._upload_rate)
            self._host.processor.use_link(frame, duration_ps)
            self._record.ledger.add("link.upload", frame, upload_bytes)
            yield self._clock.spend(frame, "upload", duration_ps)
            self.uploads_ps.append((start_ps, self._clock.now_ps))

    def _salience(self, frame: int) -> np.ndarray:
        clip = self._record.clip
        labels = clip.labels(clip.source_indices[frame]) if clip.labels else None
        if labels is None or labels.salience is None:
            raise InputError(
                "policy.name: an oracle needs masks, boxes or fixations, and this source has none."
            )
        return self._record.grid.patch_means(labels.salience())
