"""`sensor-sim sweep`, `compare` and `diff`."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sensor_sim.cli.groups import app
from sensor_sim.cli.options import OutOption, ScenarioArgument, SetOption, new_folder
from sensor_sim.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from sensor_sim.scenario.schema import Scenario

_FAILURES_SHOWN = 10

WorkersOption = Annotated[
    int | None, typer.Option(metavar="N", help="Local worker processes. The default uses all cores.")
]
SchedulerOption = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers instead.")
]
ReportOption = Annotated[bool, typer.Option(help="Write report.html.")]
RankOption = Annotated[
    str, typer.Option(metavar="COST", help="system, frontend or sensor power; conversions; or bandwidth.")
]
SideArgument = Annotated[str, typer.Argument(help="The folder of a run, or a scenario to run.")]


def conclude(summary: Mapping[str, Any], out: Path, report: bool) -> None:
    for sentence in summary["findings"]:
        typer.echo(f"- {sentence}")
    for sentence in summary["notes"]:
        typer.echo(f"Note: {sentence}")
    if summary.get("projection"):
        typer.echo(
            "Note: No chip that powers single patches or columns was measured: savings are projections."
        )
    typer.echo(f"Report: {out / 'report.html'}" if report else f"Result: {out}")


def _exit_if_any_failed(summary: Mapping[str, Any], points: pd.DataFrame) -> None:
    if not summary["failed"]:
        return
    typer.echo(f"sensor-sim: {summary['failed']} of {len(points)} points failed; see points.csv.", err=True)
    for point, error in points["error"].dropna().drop_duplicates().head(_FAILURES_SHOWN).items():
        typer.echo(f"  point {point}: {error}", err=True)
    raise typer.Exit(2 if summary["bad_input"] else 1)


def unpinned(scenario: str | None, overrides: list[str], vary: list[str]) -> Scenario:
    """The scenario, with the keys that `--set` names taken out of its `sweep` section."""
    from sensor_sim.scenario.load import load_scenario

    loaded = load_scenario(scenario, overrides, varied=[text.partition("=")[0].strip() for text in vary])
    pinned = {text.partition("=")[0].strip() for text in overrides}
    return loaded.model_copy(update={"sweep": {k: v for k, v in loaded.sweep.items() if k not in pinned}})


def comma_separated(lists: list[str] | None) -> list[str]:
    return [item.strip() for text in lists or () for item in text.split(",") if item.strip()]


@app.command()
def sweep(
    scenario: ScenarioArgument = None,
    vary: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=V1,V2,...", help="Values to try, such as sensor.adc.bits=8,10."),
    ] = None,
    rank_by: RankOption = "system",
    overrides: SetOption = None,
    out: OutOption = None,
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
    report: ReportOption = True,
) -> None:
    """Run a grid of settings. If it is stopped, the same command resumes it."""
    loaded = unpinned(scenario, overrides or [], vary or [])
    from sensor_sim import api

    out = out or new_folder("sweep")
    done = api.sweep(
        loaded,
        vary or (),
        out,
        rank_by=rank_by,
        workers=workers,
        scheduler=scheduler,
        report=report,
        progress=True,
    )
    conclude(done.summary, out, report)
    _exit_if_any_failed(done.summary, done.points)


def _policy_options(texts: list[str]) -> dict[str, dict[str, Any]]:
    from sensor_sim.scenario.load import parse_value

    options: dict[str, dict[str, Any]] = {}
    for text in texts:
        key, equals, value = (part.strip() for part in text.partition("="))
        policy, _, name = key.partition(".")
        if not (equals and name):
            raise InputError(f"Expected POLICY.OPTION=VALUE, such as rnn.weights=pedestrians, not '{text}'.")
        options.setdefault(policy, {})[name] = parse_value(key, value)
    return options


@app.command()
def compare(
    scenario: ScenarioArgument = None,
    policies: Annotated[
        list[str] | None,
        typer.Option(metavar="A,B,...", help="Each a name or NAME+FILL. The default is the scenario's."),
    ] = None,
    budgets: Annotated[
        list[str] | None, typer.Option(metavar="B1,B2,...", help="The default is 5%,15%,30%.")
    ] = None,
    seeds: Annotated[
        int, typer.Option(metavar="N", help="Runs of each design, from the scenario's seed up.")
    ] = 1,
    metric: Annotated[
        str | None, typer.Option(metavar="NAME", help="The default is top1, map, hota or agreement.")
    ] = None,
    rivals: Annotated[
        bool,
        typer.Option(help="Add random, binning, frame-skip, a smaller sensor, the floor and the oracle."),
    ] = True,
    options: Annotated[
        list[str] | None,
        typer.Option("--option", metavar="POLICY.OPTION=VALUE", help="Set an option of one policy."),
    ] = None,
    rank_by: RankOption = "system",
    overrides: SetOption = None,
    out: OutOption = None,
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
    report: ReportOption = True,
) -> None:
    """Compare policies across budgets with full readout and the cheap rivals."""
    from sensor_sim.scenario.load import load_scenario

    loaded = load_scenario(scenario, overrides or ())
    from sensor_sim import api

    out = out or new_folder("compare")
    done = api.compare(
        loaded,
        comma_separated(policies),
        comma_separated(budgets) if budgets else api.BUDGETS,
        out,
        seeds=seeds,
        metric=metric,
        rivals=rivals,
        options=_policy_options(options or []),
        rank_by=rank_by,
        workers=workers,
        scheduler=scheduler,
        report=report,
        progress=True,
    )
    conclude(done.summary, out, report)
    _exit_if_any_failed(done.summary, done.points)


@app.command()
def diff(a: SideArgument, b: SideArgument, out: OutOption = None, report: ReportOption = True) -> None:
    """Explain each change in power from run A to run B as count a second x unit cost."""
    from sensor_sim import api

    out = out or new_folder("diff")
    conclude(api.diff(a, b, out, report=report, progress=True).summary, out, report)
