"""`sensor-sim report`."""

from pathlib import Path
from typing import Annotated

import typer

from sensor_sim.cli.groups import app


@app.command()
def report(
    result: Annotated[
        Path, typer.Argument(metavar="DIR", help="The folder of a run, a study or `reproduce policies`.")
    ],
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Where to write the page. The default is DIR/report.html."),
    ] = None,
    static: Annotated[bool, typer.Option("--static", help="Draw charts as pictures: 5 MB smaller.")] = False,
    figures: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Write only the figures, as SVG and PDF, to a new folder."),
    ] = None,
    trace: Annotated[
        bool, typer.Option("--trace", help="Write only a run's trace.json, for Perfetto.")
    ] = False,
    replay: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write only a run's replay, as a new .mp4 or .gif.")
    ] = None,
) -> None:
    """Rebuild the page of a stored result, or export its figures or its replay."""
    from sensor_sim.report.build import write_figures, write_report
    from sensor_sim.report.trace import write_trace

    if figures:
        write_figures(result, figures)
        typer.echo(f"Figures: {figures}")
    if trace:
        typer.echo(f"Trace: {write_trace(result)}")
    if replay:
        from sensor_sim.report.video import save_replay

        typer.echo(f"Replay: {save_replay(result, replay)}")
    if out or static or not (figures or trace or replay):
        typer.echo(f"Report: {write_report(result, out, interactive=not static)}")
