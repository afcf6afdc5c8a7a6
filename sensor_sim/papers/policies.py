"""Our own policies on held-out footage: the file that defines the contests, and their tables."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, JsonValue, model_validator

from sensor_sim.errors import InputError, suggest
from sensor_sim.execution.pool import Pool
from sensor_sim.files import atomic_folder
from sensor_sim.papers.definition import faults_of
from sensor_sim.report.build import write_report
from sensor_sim.report.policy_findings import conclusion
from sensor_sim.report.policy_tables import DEFAULT, POOLED, SCORES_FILE, read_tables
from sensor_sim.results.stored import Stored
from sensor_sim.results.summary import RESULT_FORMAT
from sensor_sim.scenario.load import Overrides, load_scenario, with_overrides
from sensor_sim.scenario.replacing import replaced
from sensor_sim.scenario.schema import Fill, Scenario
from sensor_sim.scenario.section import Section
from sensor_sim.scenario.settings import flatten
from sensor_sim.scenario.units import Share
from sensor_sim.scenario.yaml_text import read_mapping
from sensor_sim.simulation.setup import full_readout
from sensor_sim.spreadsheet import write_csv
from sensor_sim.studies.matching import Conversions
from sensor_sim.studies.points import Design, Point, all_succeeded, run_designs
from sensor_sim.studies.rivals import FLOOR, scaled
from sensor_sim.studies.tables import Row, interval_columns, table_of
from sensor_sim.wording import percent

MAX_SEEDS = 100
_FIRST = ["task", "footage", "new_place", "design", "role", "setting", "share", "metric", "error"]
_PAIR_COLUMNS = ["task", "footage", "design", "setting", "share", "metric", "rival"]
_SHARES = {"power_share": "system_power_w", "macs_share": "consumer_macs"}


class Entrant(Section):
    """A design, or a curve of designs."""

    role: Literal["candidate", "rival", "smaller", "floor", "full-scheduled"] = "candidate"
    """`smaller` is a fully read sensor of each of `shares`. It and `floor` need no policy."""
    policy: dict[str, JsonValue] = Field(default_factory=dict)
    fill: Fill | None = None
    set: dict[str, JsonValue] = Field(default_factory=dict)
    """Any other changes to the scenario."""
    shares: list[Share] = Field(default_factory=list)
    """Of full readout's conversions, keyframes and previews included. The budget follows from each."""
    vary: dict[str, Annotated[list[JsonValue], Field(min_length=1)]] = Field(default_factory=dict)
    """Values by key, as in a sweep. `null` is the default."""
    scale: Annotated[float, Field(gt=0, le=1)] = 1
    """Of the sensor's sides. The network's input follows only if `set` has `consumer.input_size: null`."""
    against: list[str] = Field(default_factory=list)
    """Designs to give the paired difference from, at the shares that both have."""

    def settings(self) -> Iterator[tuple[str, float | None, dict[str, Any]]]:
        """Each point of the curve: its name, its share and its changes to the scenario."""
        shares: Sequence[float | None] = self.shares or [None]
        for share, values in product(shares, product(*self.vary.values())):
            changes = {key: value for key, value in zip(self.vary, values, strict=True) if value is not None}
            named = [f"{key.rpartition('.')[2]} {value}" for key, value in changes.items()]
            if share is not None:
                named.insert(0, percent(share))
            yield ", ".join(named) or DEFAULT, share, changes


@dataclass(frozen=True)
class Entry:
    """What names one point of a contest in its tables."""

    design: str
    setting: str
    share: float | None


class Contest(Section):
    """One task of the file: a consumer, its footage, and the designs that compete on it."""

    title: str
    consumer: str
    metrics: list[str] = Field(min_length=1)
    """Rivals are compared at an equal score of the first."""
    seeds: Annotated[int, Field(ge=1, le=MAX_SEEDS)] = 1
    footage: dict[str, dict[str, JsonValue]] = Field(min_length=1)
    """`source` sections, with paths inside the data folder."""
    new_places: list[str] = Field(default_factory=list)
    """If some of the footage continues the clips that policies were tuned on: that which does not."""
    designs: dict[str, Entrant] = Field(min_length=1)

    @model_validator(mode="after")
    def _names_exist(self) -> Self:
        if unknown := {name for one in self.designs.values() for name in one.against} - {*self.designs}:
            raise ValueError(f"against names no design: {', '.join(sorted(unknown))}")
        if unknown := {*self.new_places} - {*self.footage}:
            raise ValueError(f"new_places names no footage: {', '.join(sorted(unknown))}")
        if "full" in self.designs or POOLED in self.footage:
            raise ValueError(f"the design 'full' and the footage '{POOLED}' are added for you")
        return self

    def windows(self, data: Path, overrides: Overrides, changes: Mapping[str, Any]) -> list[Scenario]:
        """A scenario for each footage."""
        sources = [{**source, "path": data / str(source.get("path", ""))} for source in self.footage.values()]
        bases = [
            load_scenario({"source": source, "consumer.name": self.consumer}, changes) for source in sources
        ]
        return [with_overrides(base, overrides) for base in bases]

    def entries(self, data: Path, overrides: Overrides) -> Iterator[tuple[Entry, Design]]:
        """Every design at every setting, still at the footage's size."""
        for name, entrant in self.designs.items():
            own = flatten({"policy": entrant.policy, "consumer.fill": entrant.fill}) | flatten(entrant.set)
            for setting, share, changes in entrant.settings():
                windows = self.windows(data, overrides, own | changes)
                if entrant.role in ("smaller", "floor"):
                    windows = [
                        replaced(full_readout(w), FLOOR if entrant.role == "floor" else {}) for w in windows
                    ]
                target = None if share is None or entrant.role == "smaller" else Conversions(share)
                yield Entry(name, setting, share), Design(name, entrant.role, windows, target)

    def resized(self, entry: Entry, design: Design, full: Point) -> Design:
        """The design on its smaller sensor, if it has one. Full readout's run tells the footage's size."""
        entrant = self.designs[entry.design]
        scale = (entry.share or 1) ** 0.5 if entrant.role == "smaller" else entrant.scale
        if scale == 1:
            return design
        pairs = zip(design.windows, full.by_window, strict=True)
        windows = [small for window, runs in pairs for small in scaled(window, runs[0], scale)]
        if len(windows) > len(self.footage) > 1:
            raise InputError(f"{entry.design}: with several footages, each must have frames of one size.")
        if flatten(entrant.set).get("consumer.input_size", 0) is None:
            windows = [replaced(window, {"consumer.input_size": None}) for window in windows]
        return replace(design, windows=windows)


class Definition(Section):
    format: Literal[1] = 1
    tasks: list[Contest] = Field(min_length=1)

    def subset(self, only: Sequence[str], seeds: int | None) -> list[Contest]:
        """`only` holds titles of tasks and names of designs."""
        known = [name for task in self.tasks for name in (task.title, *task.designs)]
        if unknown := next((name for name in only if name not in known), None):
            raise InputError(f"--only: there is no task or design '{unknown}'. {suggest(unknown, known)}")
        chosen = []
        for task in self.tasks:
            whole = not only or task.title in only
            if designs := {name: one for name, one in task.designs.items() if whole or name in only}:
                chosen.append(task.model_copy(update={"designs": designs, "seeds": seeds or task.seeds}))
        return chosen


def load_definition(file: Path) -> Definition:
    with faults_of(file):
        return Definition.model_validate(read_mapping(file))


def score_policies(
    contests: Sequence[Contest], data: Path, out: Path, overrides: Sequence[str], workers: int | None
) -> list[str]:
    """Writes the tables and the page, and returns the conclusion."""
    with atomic_folder(out) as folder, Pool(workers, progress=True) as pool:
        # All is loaded first, so that a mistake costs no simulation.
        entries = [dict(contest.entries(data, overrides)) for contest in contests]
        for designs in entries:
            for design in designs.values():
                _check_loads(design, pool)
        rows: list[Row] = []
        for contest, designs in zip(contests, entries, strict=True):
            whole = Design("full", "full", list(map(full_readout, contest.windows(data, overrides, {}))))
            (full,) = all_succeeded(run_designs([whole], contest.seeds, pool))
            resized = [contest.resized(entry, design, full) for entry, design in designs.items()]
            ran = all_succeeded(run_designs(resized, contest.seeds, pool, full))
            rows += _rows(contest, {Entry("full", DEFAULT, 1.0): full} | dict(zip(designs, ran, strict=True)))
        return _write(rows, overrides, folder)


def _check_loads(design: Design, pool: Pool) -> None:
    pool.simulator.policy_identity(design.windows[0].policy)
    for window in design.windows:
        pool.simulator.source(window)


def _write(rows: Sequence[Row], overrides: Sequence[str], folder: Path) -> list[str]:
    write_csv(table_of([row for row in rows if "rival" not in row], _FIRST), folder / SCORES_FILE)
    write_csv(table_of([row for row in rows if "rival" in row], _PAIR_COLUMNS), folder / "pairs.csv")
    scores, _ = read_tables(Stored(folder))
    findings = conclusion(scores)
    summary = {"format": RESULT_FORMAT, "kind": "policies", "overrides": [*overrides], "findings": findings}
    (folder / "summary.json").write_text(json.dumps(summary, indent=2) + "\n", "utf-8")
    write_report(folder, interactive=False)
    return findings


def _rows(contest: Contest, pooled: Mapping[Entry, Point]) -> Iterator[Row]:
    """For each footage, design and metric: a row of its score, and one against each rival."""
    views = dict.fromkeys(contest.footage, pooled)
    if len(views) > 1:
        views = {name: {e: point.window(n) for e, point in pooled.items()} for n, name in enumerate(views)}
        views[POOLED] = pooled
    for footage, points in views.items():
        full = next(iter(points.values()))
        new_place = footage in contest.new_places if contest.new_places else None
        for (entry, point), metric in product(points.items(), contest.metrics):
            head = {"task": contest.title, "footage": footage, **vars(entry), "metric": metric}
            row = point.row(metric, full)
            shares = {name: _ratio(row[cost], full.figures[cost]) for name, cost in _SHARES.items()}
            yield head | {"role": point.design.role, "new_place": new_place} | row | shares
            against = contest.designs[entry.design].against if point is not full else ()
            rivals = [other for other in points if other.design in against and other.share == entry.share]
            for rival in rivals:
                gap = interval_columns("difference", point.score(metric, points[rival]))
                yield head | {"rival": rival.design, "rival_setting": rival.setting} | gap


def _ratio(ours: float, full: float) -> float | None:
    return ours / full if full else None
