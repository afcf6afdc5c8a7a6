"""From a simulation and its prices to the figures of a summary."""

from typing import Any

import numpy as np

from sensor_sim.energy.prices import block_energies_j, scope_energies_j
from sensor_sim.energy.usage import daily_power_w
from sensor_sim.results.summary import RunTotals
from sensor_sim.scenario.schema import Scenario
from sensor_sim.sensor.architectures import architecture_of
from sensor_sim.simulation.scored import ScoredSimulation
from sensor_sim.tasks.registry import metric_of


def totals_of(
    scenario: Scenario,
    run: ScoredSimulation,
    quiet: ScoredSimulation | None,
    power_range_w: dict[str, list[float]],
) -> RunTotals:
    """`scenario` may differ from the one that was simulated in its prices and usage alone."""
    total, counts = run.frame_totals, run.ledger_totals
    duration_s, steady = total["duration_s"], run.steady_counts_per_s
    power_w = {scope: float(j) / duration_s for scope, j in scope_energies_j(counts, scenario).items()}
    own = [metric for metric in (run.task.metrics if run.task else ()) if metric != metric_of(metric.name)]
    return RunTotals(
        frames=len(run.simulation.frames),
        duration_s=duration_s,
        dropped_frames=total["dropped"],
        late_plans=total["late"],
        keyframes=total["keyframe"],
        stall_s=total["stall_s"],
        adc_conversions=total["adc_conversions"],
        delivered_samples=total["delivered_samples"],
        sensed_fraction=total["adc_conversions"] / total["full_samples"],
        delivered_fraction=total["delivered_samples"] / total["full_samples"],
        link_bytes=total["link_bytes"],
        link_bytes_per_s=total["link_bytes"] / duration_s,
        sensor_power_w=power_w["sensor"],
        frontend_power_w=power_w["frontend"],
        system_power_w=power_w["system"],
        latency_s=run.latency_s,
        energy_j=block_energies_j(counts, scenario),
        projection=not architecture_of(scenario.sensor).converts_skipped_patches,
        regions=scenario.sensor.roic.regions,
        source=run.source,
        policy=run.policy,
        consumer=run.consumer,
        headline_metric=run.headline.name if run.headline else None,
        metrics=run.scores.metrics,
        live_metrics=run.live_metrics,
        metrics_by_clip=run.scores.by_clip,
        own_metrics={metric.name: (metric.title, metric.higher_is_better) for metric in own},
        power_range_w=power_range_w,
        steady_power_w={} if steady is None else _power_w(steady, scenario),
        floor_metrics=run.floor_metrics,
        runs_free=run.simulation.runs_free,
        consumer_runs=int(run.ran.sum()),
        consumer_macs=total["consumer_macs"],
        host_wakes=run.host_wakes,
        response_s=run.response_s,
        saturated_share=run.saturated_share,
        confident_score=getattr(run.task, "confident_score", None),
        **_event_figures(run),
        **_battery_figures(scenario, run, quiet, power_w["system"]),
    )


def _power_w(counts_per_s: np.ndarray, scenario: Scenario) -> dict[str, float]:
    return {scope: float(watts) for scope, watts in scope_energies_j(counts_per_s, scenario).items()}


def _event_figures(run: ScoredSimulation) -> dict[str, Any]:
    if (events := run.events) is None:
        return {}
    noticed, empty = not events.missed.all(), ~events.occupied
    return {
        "events": len(events.missed),
        "missed_events": int(events.missed.sum()),
        "live_first_detection_s": float(events.delays_s.mean()) if noticed else None,
        "slowest_detection_s": float(events.delays_s.max()) if noticed else None,
        "false_wakes": events.false_wakes,
        "empty_frames": int(empty.sum()),
        "runs_on_empty_frames": int((run.ran & empty).sum()),
    }


def _battery_figures(
    scenario: Scenario, run: ScoredSimulation, quiet: ScoredSimulation | None, mean_w: float
) -> dict[str, Any]:
    figures = {}
    if scenario.usage.events_per_day is not None:
        if quiet is None:
            return {"battery_life_s": None}
        rates = quiet.idle_counts_per_s, run.event_counts_per_s
        idle_w, event_w = (_power_w(counts_per_s, scenario)["system"] for counts_per_s in rates)
        mean_w = daily_power_w(scenario.usage, idle_w, event_w)
        figures = {"idle_power_w": idle_w, "event_power_w": event_w, "daily_power_w": mean_w}
    battery_j = scenario.host.battery
    return figures | {"battery_life_s": battery_j / mean_w if battery_j and mean_w else None}
