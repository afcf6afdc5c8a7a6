"""What the blocks of the loop write down about one clip."""

import zlib

import numpy as np

from sensor_sim.clock import PS_PER_S, to_ps
from sensor_sim.energy.ledger import Ledger
from sensor_sim.scenes.contract import Clip
from sensor_sim.sensor.grid import PatchGrid
from sensor_sim.simulation.plans import PlanLog
from sensor_sim.simulation.response import dismissed_frames, longest_waits_s

NO_FRAME = -1


def clip_key(name: str) -> int:
    """Tells one clip's random draws from another's."""
    return zlib.crc32(name.encode(errors="replace"))


class ClipRecord:
    def __init__(self, clip: Clip, grid: PatchGrid) -> None:
        self.clip, self.grid = clip, grid
        self.frames = frames = clip.frame_count
        self.tick_ps = [to_ps(frame / clip.frame_rate_hz) for frame in range(frames + 1)]
        """When each frame's exposure is due, and last the end of the clip."""
        self.overrun_ps = 0
        """How much longer than the clip its busiest block needed."""
        self.ledger = Ledger(frames)
        self.plans = PlanLog.empty(frames, grid.shape)
        self.dropped = np.zeros(frames, bool)
        self.late = np.zeros(frames, bool)
        self.keyframe = np.zeros(frames, bool)
        self.read_samples = np.zeros(frames, np.int64)
        self.delivered_samples = np.zeros(frames, np.int64)
        """Those that crossed the link."""
        self.exposure_s = np.full(frames, np.nan)
        """Of each frame's last read."""
        self.inspected_pixels, self.saturated_pixels = np.zeros((2, frames), np.int64)
        self.stall_ps = np.zeros(frames, np.int64)
        self.answered_ps = np.full(frames, -1, np.int64)
        """When each frame's answer was ready, the network's or a carried one; -1 if it got none."""
        self.coasted_ps = np.full(frames, -1, np.int64)
        """Likewise for the frames that brought no samples, whose boxes were moved on by their velocity."""
        self.scheduled = np.zeros(frames, bool)
        """The frames that the schedule gave to the consumer."""

    def durations_s(self) -> np.ndarray:
        durations_s = np.full(self.frames, float(1 / self.clip.frame_rate_hz))
        durations_s[-1] += self.overrun_ps / PS_PER_S
        return durations_s

    def _newest_answers(self, ticks_ps: np.ndarray) -> np.ndarray:
        """At each tick, the newest frame whose answer was ready."""
        ready_ps = np.maximum(self.answered_ps, self.coasted_ps)
        answered = np.flatnonzero(ready_ps >= 0)
        return np.append(NO_FRAME, answered)[np.searchsorted(ready_ps[answered], ticks_ps, side="right")]

    def columns(self) -> dict[str, np.ndarray]:
        """This clip's part of the table of frames."""
        frame, ticks_ps = np.arange(self.frames), np.array(self.tick_ps[:-1], np.int64)
        answered, counts = self.answered_ps >= 0, self.ledger.counts
        inspected_pixels = np.where(self.inspected_pixels, self.inspected_pixels, np.nan)
        waits_s = longest_waits_s(np.array(self.tick_ps, np.int64), self.scheduled, self.answered_ps)
        waits_s[dismissed_frames(self.read_samples, self.delivered_samples)] = np.nan
        return {
            "clip": np.full(self.frames, self.clip.name, object),
            "frame": frame,
            "source_frame": np.array(self.clip.source_indices),
            "time_s": ticks_ps / PS_PER_S,
            "duration_s": self.durations_s(),
            "dropped": self.dropped,
            "late": self.late,
            "keyframe": self.keyframe,
            "adc_conversions": counts("adc.conversions").astype(np.int64),
            "delivered_samples": self.delivered_samples,
            "full_samples": np.full(self.frames, self.grid.full_samples),
            "link_bytes": (counts("link.payload") + counts("link.overhead")).astype(np.int64),
            "exposure_s": self.exposure_s,
            "saturated_share": self.saturated_pixels / inspected_pixels,
            "stall_s": self.stall_ps / PS_PER_S,
            "latency_s": np.where(self.scheduled, (self.answered_ps - ticks_ps) / PS_PER_S, np.nan),
            "response_s": waits_s,
            "consumer_macs": counts("consumer.macs").astype(np.int64),
            "output_frame": np.maximum.accumulate(np.where(answered, frame, NO_FRAME)),
            "live_output_frame": self._newest_answers(ticks_ps),
        }
