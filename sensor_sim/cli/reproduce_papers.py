"""`sensor-sim reproduce` for the saccade paper's experiments, and the page on both papers."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from sensor_sim.cli.groups import reproduce
from sensor_sim.cli.options import OutOption, SetOption, new_folder
from sensor_sim.errors import InputError

_EXPERIMENTS = {
    "cifar10": "ViT against ResNet-18 under random masking, pretrained and fine-tuned.",
    "cifar10-tokens": "Fine-tuned ViT with 40% of its tokens sensed: the paper's headline.",
    "coco": "DETR with random against foreground patches, with and without fine-tuning.",
    "attention": "The AUROC of the rnn policy, beside a centre prior and the first mask.",
    "video": "Four-class video accuracy with random, oracle and RNN patches.",
    "mot17": "TransTrack's MOTA and MOTP with random against RNN patches.",
    "savings": "The data and the power that saccades save on each architecture.",
}


def _add_command(command: str, names: Sequence[str], summary: str) -> None:
    @reproduce.command(command, help=summary)
    def run(
        data: Annotated[
            Path,
            typer.Argument(
                help="The data set, or a folder that holds cifar10/, coco/, davis2016/ and mot17-video/."
            ),
        ],
        out: OutOption = None,
        overrides: SetOption = None,
        model: Annotated[
            list[str] | None,
            typer.Option(metavar="CONSUMER=MODEL", help="Another network, such as vit=FOLDER."),
        ] = None,
        file: Annotated[
            Path | None, typer.Option(help="An edited copy of the file in scenarios/papers/.")
        ] = None,
        quick: Annotated[bool, typer.Option("--quick", help="Rehearse on a few frames.")] = False,
        small: Annotated[
            bool, typer.Option("--small", help="A size for one CPU core: minutes each.")
        ] = False,
        tune_minutes: Annotated[
            float | None, typer.Option(min=0.01, help="Cap on each fine-tuning. Default: 20.")
        ] = None,
        workers: Annotated[int | None, typer.Option(min=1, help="Processes. Default: one a core.")] = None,
    ) -> None:
        from sensor_sim.papers.claims import saccade_findings
        from sensor_sim.papers.definition import load_experiment
        from sensor_sim.papers.experiment import Options, is_finished, run_experiment
        from sensor_sim.papers.page import write_papers_page

        if file and len(names) > 1:
            raise InputError("--file replaces one experiment's file; name that experiment.")
        options = Options(overrides or (), _models(model or ()), quick, tune_minutes, workers, progress=True)
        out = out or new_folder("papers")
        experiments = {name: load_experiment(file or name, small) for name in names}
        missing = sorted({one.folder for one in experiments.values() if not (data / one.folder).is_dir()})
        if missing and len(names) > 1:
            raise InputError(f"{data} lacks {', '.join(missing)}. Run the experiments one by one.")
        finished = [name for name, one in experiments.items() if is_finished(one, out / name, options)]
        for name, experiment in experiments.items():
            if name in finished and len(names) > 1:
                typer.echo(f"Kept the finished {out / name}.")
                continue
            results = run_experiment(experiment, data, out / name, options)
            typer.echo(f"{experiment.title} ({results.data})")
            for finding in saccade_findings(results):
                typer.echo(f"  {finding.standing:<14}{finding.ours:<27}{finding.says}")
        typer.echo(f"Report: {write_papers_page(out)}")


def _models(texts: Sequence[str]) -> dict[str, str]:
    from sensor_sim.consumers.registry import CONSUMERS

    pairs = [text.partition("=") for text in texts]
    if not all(name in CONSUMERS and model for name, _, model in pairs):
        raise InputError(f"--model takes CONSUMER=MODEL, for one of: {', '.join(CONSUMERS)}.")
    return {name: model for name, _, model in pairs}


for _name, _summary in _EXPERIMENTS.items():
    _add_command(_name, [_name], _summary)
_add_command("all", list(_EXPERIMENTS), "All of the saccade paper. Repeat it with the same --out to resume.")


@reproduce.command()
def page(folder: Annotated[Path, typer.Argument(help="Holds the results, up to two levels down.")]) -> None:
    """Rebuild papers.html from the results of the experiments, of pvm-fovea and of `compare`."""
    from sensor_sim.papers.page import write_papers_page

    typer.echo(f"Report: {write_papers_page(folder)}")
