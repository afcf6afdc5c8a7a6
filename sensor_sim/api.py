"""What both `import sensor_sim` and the command line offer: a study, its files and its report."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sensor_sim.consumers.contract import Consumer
from sensor_sim.errors import InputError
from sensor_sim.execution.pool import Pool
from sensor_sim.execution.single_run import run_one
from sensor_sim.files import atomic_folder
from sensor_sim.plugins import lent
from sensor_sim.policies.contract import Policy
from sensor_sim.report.build import write_report
from sensor_sim.report.notebook import Result
from sensor_sim.report.trace import write_trace
from sensor_sim.results.verdicts import RANK_BY
from sensor_sim.scenario.load import load_scenario, with_overrides
from sensor_sim.scenario.schema import Scenario
from sensor_sim.studies.axes import Vary, varied_keys
from sensor_sim.studies.compare import BUDGETS, Comparison, run_comparison
from sensor_sim.studies.diff import Diff, Side, diff_sides
from sensor_sim.studies.optimize.study import Optimization, run_optimization
from sensor_sim.studies.paired_test import PairedTest, run_paired_test
from sensor_sim.studies.rivals import PolicyOptions
from sensor_sim.studies.sweep import Sweep, run_sweep
from sensor_sim.studies.tables import Study

AnyScenario = Scenario | Mapping[str, Any] | str | Path | None
"""A scenario, or anything that `load_scenario` takes."""
AnyPolicy = str | Policy | type[Policy]
AnyConsumer = str | Consumer | type[Consumer]


@contextmanager
def _using(
    scenario: AnyScenario, policy: AnyPolicy | None, consumer: AnyConsumer | None, vary: Vary = ()
) -> Iterator[Scenario]:
    """The scenario, loaded, with this policy and consumer. Objects can be found only within the block."""
    if not isinstance(scenario, Scenario):
        scenario = load_scenario(scenario, varied=varied_keys(vary))
    with lent([policy, consumer]) as names:
        given = {key: name for key, name in zip(("policy.name", "consumer.name"), names, strict=True) if name}
        yield with_overrides(scenario, given) if given else scenario


def _delivered[Kind: Study](make: Callable[[], Kind], out: str | Path | None, report: bool) -> Kind:
    """Make a study and write it. The folder is claimed first, so that a bad `out` costs no simulation."""
    if out is None:
        return make()
    with atomic_folder(Path(out)) as folder:
        study = make()
        study.write(folder)
        if report:
            write_report(folder)
    return study


def run(
    scenario: AnyScenario = None,
    out: str | Path | None = None,
    *,
    policy: AnyPolicy | None = None,
    consumer: AnyConsumer | None = None,
    score_full: bool = True,
    report: bool = True,
    trace: bool = False,
    progress: bool = False,
) -> Result:
    """Simulate and score a scenario. With `out`, also write its files, and its report, to that new folder.

    `policy` and `consumer` replace the scenario's: each is a name, a class or an object.
    With labels, `score_full=False` counts full readout's cost without running its network.
    """
    with _using(scenario, policy, consumer) as chosen:
        if out is None:
            return Result(**vars(run_one(chosen, progress=progress, score_full=score_full)))
        with atomic_folder(Path(out)) as folder:
            result = Result(**vars(run_one(chosen, report, progress, score_full)))
            result.write(folder)
            if report:
                write_report(folder)
            if trace:
                write_trace(folder)
    return result


def sweep(
    scenario: AnyScenario = None,
    vary: Vary = (),
    out: str | Path | None = None,
    *,
    policy: AnyPolicy | None = None,
    consumer: AnyConsumer | None = None,
    rank_by: str = RANK_BY,
    workers: int | None = None,
    scheduler: str | None = None,
    report: bool = True,
    progress: bool = False,
) -> Sweep:
    """Run every combination of the values in `vary` and in the scenario's `sweep` section.

    A point that fails has its message in the column `error`. `scheduler` is a Dask scheduler's address.
    """

    def make() -> Sweep:
        with _using(scenario, policy, consumer, vary) as base, Pool(workers, scheduler, progress) as pool:
            return run_sweep(base, vary, pool, rank_by)

    return _delivered(make, out, report)


def optimize(
    scenario: AnyScenario = None,
    vary: Vary = (),
    out: str | Path | None = None,
    *,
    require: str | Sequence[str] = (),
    minimize: str | None = None,
    maximize: str | None = None,
    trials: int | None = None,
    minutes: float | None = None,
    policy: AnyPolicy | None = None,
    consumer: AnyConsumer | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    report: bool = True,
    progress: bool = False,
) -> Optimization:
    """Find the best design among the values in `vary`, which may be ranges such as `"2%..30%"`.

    `require` holds texts such as `"system_power_w<=5 mW"`. What is given replaces that part of the
    scenario's `optimize` section.
    """
    asked: dict[str, Any] = {}
    if require:
        asked["require"] = [require] if isinstance(require, str) else list(require)
    if minimize or maximize:
        asked |= {"minimize": minimize, "maximize": maximize}
    if trials is not None or minutes is not None:
        asked |= {"trials": trials, "minutes": minutes}

    def make() -> Optimization:
        with _using(scenario, policy, consumer, vary) as base, Pool(workers, scheduler) as pool:
            return run_optimization(with_overrides(base, {"optimize": asked}), vary, pool, progress)

    return _delivered(make, out, report)


def compare(
    scenario: AnyScenario = None,
    policies: AnyPolicy | Sequence[AnyPolicy] | Mapping[str, Policy] = (),
    budgets: float | str | Sequence[float | str] = BUDGETS,
    out: str | Path | None = None,
    *,
    consumer: AnyConsumer | None = None,
    seeds: int = 1,
    metric: str | None = None,
    rivals: bool = True,
    options: PolicyOptions | None = None,
    rank_by: str = RANK_BY,
    workers: int | None = None,
    scheduler: str | None = None,
    report: bool = True,
    progress: bool = False,
) -> Comparison:
    """Compare policies, by default the scenario's, with full readout, the cheap rivals and the oracle.

    A policy is a name, `NAME+FILL`, a class or an object; a mapping gives objects their labels.
    `options` holds the `policy.options` of each by its name.
    """
    given = [policies] if isinstance(policies, str | Policy | type) else policies
    shares = [budgets] if isinstance(budgets, str | int | float) else list(budgets)

    def make() -> Comparison:
        with (
            _using(scenario, None, consumer) as base,
            lent(given) as named,
            Pool(workers, scheduler, progress) as pool,
        ):
            return run_comparison(base, named, shares, seeds, metric, rivals, options or {}, pool, rank_by)

    return _delivered(make, out, report)


def _side(given: Result | AnyScenario, name: str, progress: bool) -> Side:
    if isinstance(given, str | Path):
        if Path(given).is_dir():
            return Side.stored(Path(given))
        name = Path(given).stem
    return Side.of(given if isinstance(given, Result) else run(given, progress=progress), name)


def diff(
    a: Result | AnyScenario,
    b: Result | AnyScenario,
    out: str | Path | None = None,
    *,
    report: bool = True,
    progress: bool = False,
) -> Diff:
    """Explain what changes from `a` to `b`. Each is a result, a result's folder, or a scenario to run."""
    return _delivered(lambda: diff_sides(_side(a, "a", progress), _side(b, "b", progress)), out, report)


def paired_test(
    a: Result | Sequence[Result], b: Result | Sequence[Result], metric: str | None = None
) -> PairedTest:
    """Whether `a` scores better than `b` on the same footage. Each is a result, or one result a seed.

    Sensors that differ in size or rate are scored against the footage at its own, which may need a run.
    """
    ours, theirs = ([*side] if isinstance(side, Sequence) else [side] for side in (a, b))
    if not all(isinstance(one, Result) for one in (*ours, *theirs)):
        raise InputError(
            "paired_test takes what sensor_sim.run returns. Run a folder's scenario.yaml to get one."
        )
    with Pool(workers=1) as pool:
        return run_paired_test(ours, theirs, metric, pool)
