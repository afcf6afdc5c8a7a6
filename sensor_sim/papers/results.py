"""What an experiment measured, on disk, and what that says about a claim."""

from pathlib import Path
from typing import Literal

import pandas as pd
from pydantic import BaseModel

from sensor_sim.papers.definition import Criterion, Experiment, faults_of
from sensor_sim.spreadsheet import write_csv

RESULTS_FILE = "results.json"
Standing = Literal["held", "did not hold", "undecided"]


class Number(BaseModel):
    """A score, or its paired difference from a rival's, with a 95% interval where the data gives one."""

    arm: str
    budget: float
    """1 is full readout."""
    metric: str
    against: str | None = None
    value: float | None
    low: float | None
    high: float | None


class Sensed(BaseModel):
    """What the sensor really did at one point."""

    arm: str
    budget: float
    sensed_fraction: float
    dropped_frames: int
    late_plans: int

    @staticmethod
    def of(arm: str, budget: float, frames: pd.DataFrame) -> Sensed:
        share = frames["adc_conversions"].sum() / frames["full_samples"].sum()
        dropped, late = (int(frames[column].sum()) for column in ("dropped", "late"))
        return Sensed(arm=arm, budget=budget, sensed_fraction=share, dropped_frames=dropped, late_plans=late)


class Results(BaseModel):
    format: Literal[1] = 1
    experiment: Experiment
    quick: bool
    overrides: list[str]
    data: str
    notes: list[str]
    """What really ran: networks, and what was trained on what."""
    numbers: list[Number]
    readouts: list[Sensed]

    def number(self, test: Criterion) -> Number:
        key = (test.arm, test.budget, test.metric, test.against)
        return next(n for n in self.numbers if (n.arm, n.budget, n.metric, n.against) == key)

    def standing(self, test: Criterion) -> Standing:
        """A rehearsal decides nothing."""
        number = self.number(test)
        return "undecided" if self.quick else decide(number.low, number.high, test.above, test.below)

    def write(self, folder: Path) -> None:
        numbers = pd.DataFrame(number.model_dump() for number in self.numbers)
        readouts = pd.DataFrame(readout.model_dump() for readout in self.readouts)
        write_csv(numbers.merge(readouts, "left", on=["arm", "budget"]), folder / "numbers.csv")
        (folder / RESULTS_FILE).write_text(self.model_dump_json() + "\n", "utf-8")


def decide(low: float | None, high: float | None, above: float | None, below: float | None) -> Standing:
    """Only an interval that lies wholly on one side of the bound decides."""
    if low is None or high is None:
        return "undecided"
    if above is not None:
        return "held" if low > above else "did not hold" if high <= above else "undecided"
    assert below is not None
    return "held" if high < below else "did not hold" if low >= below else "undecided"


def read_results(folder: Path) -> Results:
    with faults_of(folder / RESULTS_FILE):
        return Results.model_validate_json((folder / RESULTS_FILE).read_bytes())
