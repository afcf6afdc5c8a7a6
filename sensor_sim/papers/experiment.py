"""Running one experiment on a user's data."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

from sensor_sim.assets import MODELS
from sensor_sim.errors import InputError
from sensor_sim.execution.pool import Pool
from sensor_sim.files import atomic_folder, refuse_to_overwrite
from sensor_sim.papers.attention import measure_attention
from sensor_sim.papers.definition import FULL, SAVING, Experiment
from sensor_sim.papers.preparation import Fold, fine_tune, fit_heads, split_stills, train_folds
from sensor_sim.papers.results import RESULTS_FILE, Number, Results, Sensed, read_results
from sensor_sim.scenario.load import load_scenario, with_overrides
from sensor_sim.scenario.schema import Scenario
from sensor_sim.scenes.contract import Source
from sensor_sim.simulation.setup import open_scene
from sensor_sim.studies.points import Design, Point, all_succeeded, run_designs
from sensor_sim.tasks.intervals import Interval
from sensor_sim.wording import count


@dataclass(frozen=True)
class Options:
    """What the command line changes about an experiment."""

    overrides: Sequence[str] = ()
    """`KEY=VALUE` changes to every arm's scenario."""
    models: Mapping[str, str] = field(default_factory=dict)
    """`consumer.model` by consumer name."""
    quick: bool = False
    tune_minutes: float | None = None
    """A cap on each fine-tuning, in place of the experiment's."""
    workers: int | None = None
    progress: bool = False


def run_experiment(experiment: Experiment, data: Path, out: Path, options: Options) -> Results:
    """`data` is the data set, or a folder that holds it under the experiment's `folder`."""
    refuse_to_overwrite(out)
    experiment = _as_run(experiment, options)
    arms = {name: _scenario(experiment, name, data, options) for name in experiment.arms}
    first = next(iter(arms.values()))
    if experiment.kind == "attention":
        source, (numbers, readouts) = open_scene(first), measure_attention(experiment, first)
        weights = first.policy.options.get("weights", "the policy's default")
        notes = [f"The weights were {weights}."]
    else:
        with TemporaryDirectory() as scratch, Pool(options.workers, progress=options.progress) as pool:
            windows, notes = _prepare(experiment, arms, Path(scratch), options)
            keys = list(product(arms, experiment.budgets))
            designs = [Design(arm, "candidate", windows[arm]).at(budget) for arm, budget in keys]
            points = dict(zip(keys, all_succeeded(run_designs(designs, 1, pool)), strict=True))
        numbers, source = _numbers(experiment, points), points[keys[0]].runs[0].source
        readouts = [Sensed.of(*key, point.runs[0].frames) for key, point in points.items()]
        ran = (point.runs[0].summary["consumer"]["description"] for point in points.values())
        notes = [f"Networks: {'; '.join(dict.fromkeys(ran))}.", *notes]
    results = Results(
        experiment=experiment,
        quick=options.quick,
        overrides=list(options.overrides),
        data=_describe(source),
        notes=notes,
        numbers=numbers,
        readouts=readouts,
    )
    with atomic_folder(out) as folder:
        results.write(folder)
    return results


def is_finished(experiment: Experiment, out: Path, options: Options) -> bool:
    """Whether `out` holds the results of this very run. Those of another size or setting are refused."""
    if not (out / RESULTS_FILE).is_file():
        return False
    stored = read_results(out)
    if stored.experiment != _as_run(experiment, options) or stored.overrides != list(options.overrides):
        raise InputError(f"{out} holds a run of another size or with other settings. Choose another --out.")
    return True


def _as_run(experiment: Experiment, options: Options) -> Experiment:
    if options.quick:
        experiment = experiment.rehearsal()
    if options.tune_minutes:
        tuning = experiment.tuning.model_copy(update={"minutes": options.tune_minutes})
        experiment = experiment.model_copy(update={"tuning": tuning})
    return experiment


def _scenario(experiment: Experiment, arm: str, data: Path, options: Options) -> Scenario:
    path = data / experiment.folder if (data / experiment.folder).is_dir() else data
    scenario = load_scenario(experiment.scenario, {"source.path": path} | experiment.arms[arm].set)
    if weights := experiment.arms[arm].weights:
        scenario = with_overrides(scenario, {"consumer.weights": MODELS / f"{weights}.safetensors"})
    if model := options.models.get(scenario.consumer.name or ""):
        scenario = with_overrides(scenario, {"consumer.model": model})
    return with_overrides(scenario, options.overrides)


def _prepare(
    experiment: Experiment, arms: Mapping[str, Scenario], scratch: Path, options: Options
) -> tuple[dict[str, list[Scenario]], list[str]]:
    """Train what the arms need. Returns each arm's scenarios, one a fold, and notes on the training."""
    first = next(iter(arms.values()))
    if experiment.kind == "video-classes":
        folds, note = train_folds(first, experiment.folds, scratch, options.workers, options.progress)
        by_fold = {name: [_for_fold(scenario, fold) for fold in folds] for name, scenario in arms.items()}
        return by_fold, [note]
    if not any(arm.tuned for arm in experiment.arms.values()):
        return {name: [with_overrides(arms[name], part) for part in experiment.parts] for name in arms}, []

    reported, training = split_stills(first.source)
    # Without a class set no shipped head is picked up, so every network starts as it was published.
    training = replace(training, clips=training.clips[: experiment.tuning_images], class_set=None)
    parts, notes = {}, []
    for name, scenario in arms.items():
        scenario = with_overrides(scenario, {"source.frames": reported.frames})
        if experiment.arms[name].tuned:
            consumer = scenario.consumer
            weights = scratch / f"{consumer.name}-{consumer.fill}-{scenario.sensor.patch}px.safetensors"
            if not weights.exists():
                notes.append(fine_tune(scenario, training, experiment.tuning, weights, options.progress))
            scenario = with_overrides(scenario, {"consumer.weights": weights})
        elif "classes" in training.label_kinds:
            head = scratch / f"{scenario.consumer.name}-head.safetensors"
            if not head.exists():
                fit_heads(scenario, training, [Fold((), head, None)], options.progress)
            scenario = with_overrides(scenario, {"consumer.weights": head})
        parts[name] = [scenario]
    return parts, notes


def _for_fold(scenario: Scenario, fold: Fold) -> Scenario:
    changes: dict[str, object] = {"source.clips": list(fold.clips), "consumer.weights": fold.head}
    if fold.rnn:
        changes["source.split"] = "train"
        if scenario.policy.name == "rnn":
            changes["policy.options.weights"] = fold.rnn
    return with_overrides(scenario, changes)


def _numbers(experiment: Experiment, points: dict[tuple[str, float], Point]) -> list[Number]:
    points = {(arm, 1.0): points[arm, experiment.budgets[0]].full for arm in experiment.arms} | points
    at_full = [(arm, 1.0, m, None) for arm in experiment.arms for m in experiment.metrics if SAVING not in m]
    numbers = []
    for arm, budget, metric, against in dict.fromkeys([*experiment.wanted(), *at_full]):
        point = points[arm, budget]
        if metric == "link" + SAVING:  # a count, so it has no uncertainty
            found = Interval(*[1 - point.figures["link_bytes"] / point.full.figures["link_bytes"]] * 3)
        elif metric.endswith(SAVING):
            found = Interval(*(point.figures[metric + end] for end in ("", "_low", "_high")))
        else:
            rival = point.full if against == FULL else points[against, budget] if against else None
            found = point.score(metric, rival)
        numbers.append(Number(arm=arm, budget=budget, metric=metric, against=against, **asdict(found)))
    return numbers


def _describe(source: Source) -> str:
    clips = source.clips
    if source.kind == "stills":
        return f"{source.name}: {count(len(clips), 'image')}"
    frames = count(sum(clip.frame_count for clip in clips), "frame")
    sizes = ", ".join(dict.fromkeys(f"{clip.width}x{clip.height}" for clip in clips))
    return f"{source.name}: {count(len(clips), 'clip')}, {frames} at {sizes}"
