"""The figures of `summary.json`. docs/results.md says what each means."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from sensor_sim.simulation.facts import ConsumerFacts, Percentiles, PolicyFacts, SourceFacts
from sensor_sim.tasks.contract import Metric, Metrics
from sensor_sim.tasks.intervals import Interval
from sensor_sim.tasks.registry import metric_of

RESULT_FORMAT = 1


class RunTotals(BaseModel):
    """One simulation, priced. Fields that older results lack have defaults."""

    model_config = ConfigDict(frozen=True)

    format: int = RESULT_FORMAT
    kind: Literal["run"] = "run"
    frames: int
    duration_s: float
    dropped_frames: int
    late_plans: int
    keyframes: int
    stall_s: float
    adc_conversions: int
    delivered_samples: int
    sensed_fraction: float
    delivered_fraction: float
    link_bytes: int
    link_bytes_per_s: float
    sensor_power_w: float
    frontend_power_w: float
    system_power_w: float
    battery_life_s: float | None
    latency_s: Percentiles
    energy_j: dict[str, dict[str, float]]
    projection: bool
    regions: str = "patches"
    source: SourceFacts
    policy: PolicyFacts
    consumer: ConsumerFacts
    headline_metric: str | None
    metrics: Metrics
    live_metrics: Metrics
    metrics_by_clip: dict[str, Metrics]
    own_metrics: dict[str, tuple[str, bool]] = {}
    """By name, the title and `higher_is_better` of each metric that a user's task brought."""
    power_range_w: dict[str, list[float]] = {}
    steady_power_w: dict[str, float] = {}
    floor_metrics: Metrics = {}
    runs_free: bool = False
    consumer_runs: int | None = None
    consumer_macs: int | None = None
    host_wakes: int | None = None
    response_s: Percentiles = Percentiles()
    saturated_share: float | None = None
    confident_score: float | None = None
    events: int | None = None
    missed_events: int | None = None
    live_first_detection_s: float | None = None
    slowest_detection_s: float | None = None
    false_wakes: int | None = None
    empty_frames: int | None = None
    runs_on_empty_frames: int | None = None
    idle_power_w: float | None = None
    event_power_w: float | None = None
    daily_power_w: float | None = None

    def metric(self, name: str) -> Metric:
        return Metric(name, *self.own_metrics[name]) if name in self.own_metrics else metric_of(name)

    def power_w(self, scope: str) -> float:
        return float(getattr(self, f"{scope}_power_w"))

    def block_power_w(self, block: str) -> float:
        return sum(self.energy_j.get(block, {}).values()) / self.duration_s


class SavingSplit(BaseModel):
    """Shares of full readout's power, which add up to the saving."""

    schedule: float
    readout: float


class RunSummary(RunTotals):
    """A run beside its full readout."""

    saving: dict[str, float | None] = {}
    saving_range: dict[str, list[float] | None] = {}
    range_method: str = ""
    full_readout: RunTotals
    same_schedule: RunTotals | None = None
    saving_split: dict[str, SavingSplit] = {}
    score_difference: Interval | None = None
    full_finds_nothing: bool = False
    warnings: list[str] = []
