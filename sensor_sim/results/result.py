"""The result of a run, and its files."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from sensor_sim.energy.prices import SCOPES, ledger_table, patch_energy_j, scope_energies_j
from sensor_sim.energy.ranges import METHOD, PriceModel
from sensor_sim.results.cautions import cautions
from sensor_sim.results.summary import RunSummary, SavingSplit
from sensor_sim.results.totals import totals_of
from sensor_sim.scenario.load import scenario_yaml
from sensor_sim.scenario.parameters import parameter_table
from sensor_sim.scenario.replacing import replaced, repriced
from sensor_sim.scenario.schema import Scenario
from sensor_sim.scenes.contract import Source
from sensor_sim.simulation.plans import PlanLog
from sensor_sim.simulation.scored import ScoredSimulation
from sensor_sim.simulation.setup import full_readout
from sensor_sim.simulation.timeline import write_timeline
from sensor_sim.tasks.contract import Task
from sensor_sim.tasks.evidence import Evidence, evidence
from sensor_sim.tasks.intervals import Interval

_ROWS_PER_GROUP = 8192
"""Parquet is written and read a group at a time, so small groups keep the memory of a long run flat."""


@dataclass(frozen=True, repr=False)
class Result:
    """A run beside its full readout, scored and priced."""

    scenario: Scenario
    """With the consumer and the fill named, where they were left to the data and the policy."""
    source: Source
    measurement: ScoredSimulation
    reference: ScoredSimulation
    """Full readout of the same footage."""
    prices: PriceModel
    scheduled: ScoredSimulation | None = None
    """Full readout on this run's schedule, unless that is every frame."""
    quiet: ScoredSimulation | None = None
    """This design on a quiet scene, if the scenario has a usage profile."""
    score_difference: Interval | None = None
    """Of the headline score from full readout's. Only single runs have it: studies compute their own."""

    @staticmethod
    def of(
        scenario: Scenario,
        source: Source,
        measurement: ScoredSimulation,
        reference: ScoredSimulation,
        scheduled: ScoredSimulation | None = None,
        quiet: ScoredSimulation | None = None,
    ) -> Result:
        scenario = replaced(scenario, measurement.settled)
        runs = measurement.with_agreement(reference), reference.with_agreement(reference)
        scheduled = scheduled and scheduled.with_agreement(reference)
        return Result(scenario, source, *runs, PriceModel.of(scenario, *runs), scheduled, quiet)

    def repriced(self, prices: Mapping[str, float]) -> Self:
        """The same simulation with other energies and powers, in joules and watts by dotted key."""
        scenario = repriced(self.scenario, prices)
        if prices.keys() <= set(self.prices.keys):
            return replace(self, scenario=scenario, prices=self.prices.fixing(prices))
        return replace(
            self, scenario=scenario, prices=PriceModel.of(scenario, self.measurement, self.reference)
        )

    @cached_property
    def full(self) -> Self:
        """Full readout, as a result of its own."""
        scenario, runs = full_readout(self.scenario), (self.reference, self.reference)
        return type(self)(scenario, self.source, *runs, PriceModel.of(scenario, *runs), quiet=self.reference)

    @cached_property
    def totals(self) -> RunSummary:
        """The summary, typed."""
        ours = totals_of(self.scenario, self.measurement, self.quiet, self.prices.power_range_w())
        # Full readout does the same whatever it sees, so it is its own quiet scene.
        reading_all, reference = full_readout(self.scenario), self.reference
        full = totals_of(reading_all, reference, reference, self.prices.power_range_w(full=True))
        scheduled = totals_of(reading_all, self.scheduled, None, {}) if self.scheduled else None
        every_frame = ours.consumer.schedule in ("every-frame", 1)
        on_schedule = full if every_frame else scheduled
        saving: dict[str, float | None] = dict.fromkeys(SCOPES)
        split = {}
        for scope in SCOPES:
            if full_w := full.power_w(scope):
                saving[scope] = saved = 1 - ours.power_w(scope) / full_w
                if on_schedule:
                    by_schedule = 1 - on_schedule.power_w(scope) / full_w
                    split[scope] = SavingSplit(schedule=by_schedule, readout=saved - by_schedule)
        summary = RunSummary(
            **vars(ours),
            saving=saving,
            saving_range=self.prices.saving_range(),
            saving_split=split,
            range_method=METHOD,
            full_readout=full,
            same_schedule=scheduled,
            score_difference=self.score_difference,
            full_finds_nothing=self.measurement.finds_nothing,
        )
        return summary.model_copy(update={"warnings": list(map(str, cautions(summary)))})

    @cached_property
    def summary(self) -> dict[str, Any]:
        """The content of `summary.json`."""
        return self.totals.model_dump(mode="json")

    @property
    def task(self) -> Task[Any] | None:
        return self.measurement.task

    @cached_property
    def class_names(self) -> dict[int, str]:
        return {int(class_id): name for class_id, name in self.measurement.class_names.items()}

    @cached_property
    def frames(self) -> pd.DataFrame:
        """One row a frame."""
        simulation = self.measurement.simulation
        energies = scope_energies_j(simulation.counts, self.scenario)
        return simulation.frames.assign(**{f"{scope}_energy_j": joules for scope, joules in energies.items()})

    @cached_property
    def ledger(self) -> pd.DataFrame:
        """One row for each thing that costs energy: count, unit cost and their product."""
        return ledger_table(self.measurement.ledger_totals, self.scenario)

    @property
    def timeline(self) -> pd.DataFrame:
        """One row each time a block works."""
        return self.measurement.simulation.timeline

    @property
    def readout(self) -> dict[str, np.ndarray]:
        """By clip, [frame, patch row, patch column]: the finest read."""
        return self.measurement.simulation.readout

    @property
    def outputs(self) -> dict[str, list[Any]]:
        """By clip, the consumer's output that each frame is scored with."""
        return self.measurement.simulation.outputs

    @cached_property
    def _evidence(self) -> dict[tuple[str, str | None], Evidence]:
        return {}

    def evidence(self, metric: str, clip: str | None = None) -> Evidence:
        """What an interval on a metric is computed from, for the whole source or for one clip."""
        assert self.task
        if (metric, clip) not in self._evidence:
            source = self.source
            if clip is not None:
                source = replace(source, clips=[one for one in source.clips if one.name == clip])
            full = self.reference.simulation.outputs
            self._evidence[metric, clip] = evidence(source, self.task, metric, self.outputs, full)
        return self._evidence[metric, clip]

    def write(self, folder: Path) -> None:
        """Fill an empty folder with all but the report."""
        simulation = self.measurement.simulation
        (folder / "scenario.yaml").write_text(scenario_yaml(self.scenario), "utf-8")
        _save_table(folder / "frames.parquet", self.frames)
        _save_table(folder / "ledger.parquet", self.ledger)
        write_timeline(simulation.spans, folder / "timeline.parquet")
        _save_table(folder / "parameters.parquet", parameter_table(self.scenario))
        _save_arrays(folder / "readout.npz", simulation.plans)
        by_patch = simulation.patch_counts.items()
        energies = {size: patch_energy_j(counts, self.scenario) for size, counts in by_patch if counts}
        _save_arrays(folder / "patch_energy.npz", energies)
        (folder / "replay.json").write_text(json.dumps(list(map(self._with_answers, simulation.replay))))
        if self.task:
            (folder / "exports").mkdir()
            names = self.source.class_names if self.measurement.labelled else self.class_names
            self.task.export(self.source, self.outputs, folder / "exports", names)
        (folder / "summary.json").write_text(json.dumps(self.summary, indent=2, allow_nan=False) + "\n")
        pa.default_memory_pool().release_unused()  # or the report's memory comes on top of the writers'

    def _with_answers(self, snapshot: dict[str, Any]) -> dict[str, Any]:
        if self.task is None:
            return snapshot
        return snapshot | {
            key: self.task.shown(
                run.simulation.outputs[snapshot["clip"]][snapshot["frame"]], self.class_names
            )
            for key, run in (("answer", self.measurement), ("full_answer", self.reference))
            if run.simulation.outputs
        }


def _save_table(path: Path, table: pd.DataFrame) -> None:
    # DataFrame.to_parquet converts on threads, each of which keeps megabytes of its own.
    columns = pa.Table.from_pandas(table, preserve_index=False, nthreads=1)
    pq.write_table(columns, path, row_group_size=_ROWS_PER_GROUP)


def _save_arrays(path: Path, arrays: Mapping[str, np.ndarray | PlanLog]) -> None:
    # np.savez takes the names as keywords, so it fails on a clip that is called `file`.
    with ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                if isinstance(array, PlanLog):
                    array.write_npy(member)
                else:
                    np.save(member, array, allow_pickle=False)
