"""How long each part of the chip was powered, counted once a clip has run."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence

import numpy as np

from sensor_sim.clock import to_ps
from sensor_sim.scenario.sensor import SensorSettings
from sensor_sim.sensor.gating import Capture, Span, gate_pixels, sleep
from sensor_sim.simulation.record import ClipRecord


def chip_counts(
    sensor: SensorSettings,
    record: ClipRecord,
    captures_ps: Sequence[Span],
    uploads_ps: Sequence[Span],
    planned_ps: Sequence[int],
) -> dict[str, np.ndarray]:
    """By ledger item, a count for each frame. A capture runs from an exposure to the end of its read."""
    frame_s, pixels = record.durations_s(), record.grid.full_samples
    edges_ps = [*record.tick_ps[:-1], record.tick_ps[-1] + record.overrun_ps]
    asleep_s, wakes = sleep(sensor.sequencer, [*captures_ps, *uploads_ps], edges_ps)
    sending_ps = [span for span in captures_ps if record.delivered_samples[_frame_of(record, span)]]
    link_asleep_s, _ = sleep(sensor.sequencer, sending_ps, edges_ps)
    awake_s = (frame_s - asleep_s).clip(min=0)

    powered_pixel_s, pixel_wakes = frame_s * pixels, np.zeros_like(frame_s)
    if sensor.pixel.power_gating:
        captures = _captures(record, captures_ps, planned_ps, to_ps(sensor.sequencer.wake_time))
        powered_pixel_s, pixel_wakes = gate_pixels(sensor.sequencer, record.grid, captures, record.frames)
    roic, columns = sensor.roic, max(sensor.roic.columns or 0, record.grid.width) * record.grid.channels
    has_memory = sensor.shutter == "global"
    return {
        "pixels.leakage": powered_pixel_s,
        "pixels.memory_leakage": powered_pixel_s * has_memory,
        "pixels.memory_writes": record.ledger.counts("pixels.resets") * has_memory,
        "pixels.gated_leakage": (frame_s * pixels - powered_pixel_s).clip(min=0),
        "pixels.wakes": pixel_wakes,
        "roic.idle": awake_s * columns,
        "adc.bias": awake_s,
        "fifo.leakage": awake_s * sensor.fifo.capacity,
        "link.idle": (frame_s - link_asleep_s).clip(min=0),
        "sequencer.awake": awake_s,
        "sequencer.clock": awake_s * (roic.pixel_clock or roic.sample_rate),
        "sequencer.asleep": asleep_s,
        "wake.wakes": wakes,
    }


def _frame_of(record: ClipRecord, capture_ps: Span) -> int:
    return bisect_right(record.tick_ps, capture_ps[0]) - 1


def _captures(
    record: ClipRecord, captures_ps: Sequence[Span], planned_ps: Sequence[int], wake_ps: int
) -> Iterator[Capture]:
    """A chip that does not have its plan when the pixels must wake has to wake them all."""
    for start_ps, end_ps in sorted(captures_ps):
        frame = _frame_of(record, (start_ps, end_ps))
        planned_meanwhile = bisect_right(planned_ps, start_ps - wake_ps) < bisect_left(planned_ps, end_ps)
        unknown = planned_meanwhile or record.late[frame] or record.dropped[frame]
        yield Capture(frame, start_ps, end_ps, (record.plans[frame] > 0) | unknown)
