"""What is paid for being powered, counted once a clip has run."""

from sensor_sim.scenario.schema import Scenario
from sensor_sim.simulation.chip_power import chip_counts
from sensor_sim.simulation.host import Host
from sensor_sim.simulation.planner import Planner
from sensor_sim.simulation.record import ClipRecord
from sensor_sim.simulation.sequencer import Sequencer

_NEXT_RUN_BYTES = 2
"""After each frame that it gets, the host tells a policy on the sensor when the network is next due."""


def count_standing_costs(
    scenario: Scenario, record: ClipRecord, sequencer: Sequencer, planner: Planner, host: Host
) -> None:
    # Work may end after the last tick, as the next frame's would overlap it. But it has to fit in the time
    # that its energy is divided by.
    end_ps = record.tick_ps[-1]
    record.overrun_ps = (
        max(end_ps, host.processor.busy_ps, planner.processor.busy_ps, sequencer.reading_ps) - end_ps
    )
    frame_s, samples = record.durations_s(), record.grid.full_samples
    record.ledger.add_to_each_frame(
        chip_counts(scenario.sensor, record, sequencer.captures_ps, planner.uploads_ps, planner.planned_ps)
    )
    policy, on_sensor = planner.policy, scenario.policy.placement == "sensor"
    copied_bytes = host.canvas.sample_bytes * (on_sensor and planner.saw_pixels)
    kept_bytes = samples * copied_bytes + policy.weight_bytes + policy.state_bytes
    hears_schedule = on_sensor and scenario.consumer.schedule == "adaptive"
    record.ledger.add_to_each_frame(
        {
            "link.upload": (record.delivered_samples > 0) * _NEXT_RUN_BYTES * hears_schedule,
            "policy.idle": frame_s * on_sensor,
            "policy.memory": record.read_samples * copied_bytes,
            "policy.retention": frame_s * kept_bytes,
            "canvas.retention": frame_s * host.canvas.memory_bytes,
            "schedule.retention": frame_s * (host.carrier.memory_bytes if host.carrier else 0),
            **host.processor.close([*record.tick_ps[:-1], end_ps + record.overrun_ps]),
        }
    )
