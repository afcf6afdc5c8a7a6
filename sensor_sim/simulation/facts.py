"""What ran, as the summary states it."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class SourceFacts:
    name: str
    kind: str
    clips: int
    height: int
    width: int
    frame_rate_hz: float
    """The size and the rate are the first clip's."""
    beyond_footage: bool = False
    """Whether the sensor has more pixels or frames than the footage."""
    label_notes: list[str] = field(default_factory=list)
    """Sentences about labels that were passed over, or that may not mean what they were taken for."""


@dataclass(frozen=True)
class PolicyFacts:
    name: str
    budget: float
    oracle: bool


@dataclass(frozen=True)
class ConsumerFacts:
    name: str | None
    fill: str | None
    task: str | None = None
    description: str = "no consumer"
    input_shape: list[int] | None = None
    """None unless every frame is resized to one size."""
    schedule: str | int = "every-frame"
    between: str = "hold"
    confident_score: float | None = None
    """The score from which its boxes count, if it declares one."""


@dataclass(frozen=True)
class Percentiles:
    p50: float | None = None
    p99: float | None = None

    @staticmethod
    def of(values: pd.Series) -> Percentiles:
        known = values.dropna().to_numpy()
        return Percentiles(*np.percentile(known, [50, 99]).tolist()) if len(known) else Percentiles()
