"""One page on both papers, built from result files alone."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sensor_sim.errors import InputError
from sensor_sim.papers.claims import (
    Finding,
    bits_text,
    findings_table,
    fovea_findings,
    metric_name,
    number_text,
    saccade_findings,
)
from sensor_sim.papers.definition import EXPERIMENTS, SAVING
from sensor_sim.papers.pvm_fovea.summary import condition_title
from sensor_sim.papers.results import RESULTS_FILE, Number, Results, read_results
from sensor_sim.report.blocks import (
    Block,
    Bullets,
    Folded,
    Lead,
    Link,
    Note,
    Page,
    Picture,
    Row,
    Section,
    Table,
)
from sensor_sim.report.build import page_of
from sensor_sim.report.charts import GREY, Axis, BarChart, Bars, Plot, Series
from sensor_sim.report.page import replace_page
from sensor_sim.report.policies_page import headline_section
from sensor_sim.report.policy_tables import SCORES_FILE
from sensor_sim.results.stored import Stored
from sensor_sim.wording import count, percent

PAGE_FILE = "papers.html"
_PAPERS = (
    "Saccade Mechanisms for Image Classification, Object Detection and Tracking",
    "Saccadic Predictive Vision Model with a Fovea",
)
_METHOD = (
    "Scores are fractions with 95% intervals over images, clips or blocks of frames; differences "
    "are paired. A saving of power has the range that the prices allow in place of an interval. "
    "A claim held if its whole interval lies on the claimed side of the bound, did not hold if "
    "the whole interval lies on the other, and is otherwise undecided. Where a paper says “minimal” or "
    "“slightly”, the margin of 5 points is ours. Each run uses one seed, and small subsets are not "
    "comparable with published benchmarks."
)
_FOVEA_DIFFERS = (
    "The paper trains on the PVM tracking videos and tests on a toy car on a carpet; our clips are others.",
    "Intervals cover the saccades' noise from trial to trial, not the training or the choice of video. Any "
    "further rows of the table show how much the training matters.",
)


@dataclass(frozen=True)
class _Part:
    section: Section
    findings: Sequence[Finding]
    data: str


def write_papers_page(folder: Path) -> Path:
    """Gather the results up to two levels under `folder`, and write the page there."""
    path = folder / PAGE_FILE
    replace_page(papers_page(folder), path, interactive=False)
    return path


def papers_page(folder: Path) -> Page:
    order = {name: place for place, name in enumerate(EXPERIMENTS)}
    homes = sorted(_folders_with(folder, RESULTS_FILE), key=lambda home: order.get(home.name, len(order)))
    experiments = {home: read_results(home) for home in homes}
    summaries = {home: Stored(home).summary() for home in _folders_with(folder, "summary.json")}
    parts = [_experiment_part(home.name, results) for home, results in experiments.items()]
    parts += [_fovea_part(home, summary) for home, summary in summaries.items() if "conditions" in summary]
    if not parts:
        raise InputError(f"{folder} holds no folder from `sensor-sim reproduce`.")
    comparisons = [
        _comparison(home) for home, summary in summaries.items() if summary.get("kind") == "compare"
    ]
    comparisons += [headline_section(Stored(home)) for home in _folders_with(folder, SCORES_FILE)]

    opening = _opening(parts)
    if any(results.quick for results in experiments.values()):
        opening.append(Note("A rehearsal.", "Runs with --quick use a few frames, and decide no claim."))
    if missing := [name for name in EXPERIMENTS if name not in {home.name for home in homes}]:
        opening.append(Note("Not here.", f"There is no result folder named {', '.join(missing)}."))
    rows = [(p.section.title, p.data, _tally(p.findings, True), _tally(p.findings, False)) for p in parts]
    opening += [Table(("Experiment", "Data", "Claims", "Our checks"), rows, text_columns=range(4)), _METHOD]
    return Page("The papers, rerun", _PAPERS, opening, [*(part.section for part in parts), *comparisons])


def _opening(parts: Sequence[_Part]) -> list[Block]:
    """The tally, then each claim and each check of ours that failed."""
    findings = [finding for part in parts for finding in part.findings]
    blocks: list[Block] = [Lead(f"The papers' claims: {_tally(findings, of_paper=True)}.")]
    for of_paper, heading in (
        (True, "These claims did not hold:"),
        (False, "These checks of our own failed:"),
    ):
        failed = [
            Link(finding.says, place, f"{part.section.title}. {finding.measure}: {finding.ours}.")
            for place, part in enumerate(parts)
            for finding in part.findings
            if (finding.of_paper, finding.standing) == (of_paper, "did not hold")
        ]
        blocks += [heading, Bullets(failed)] if failed else []
    return blocks


def _folders_with(folder: Path, name: str) -> list[Path]:
    files = [*folder.glob(f"*/{name}"), *folder.glob(f"*/*/{name}")]
    return sorted(f.parent for f in files if not any(p.startswith(".") for p in f.relative_to(folder).parts))


def _tally(findings: Sequence[Finding], of_paper: bool) -> str:
    standings: Counter[str] = Counter(
        finding.standing or "not tested" for finding in findings if finding.of_paper == of_paper
    )
    order = ("held", "did not hold", "undecided", "not tested")
    return ", ".join(f"{standings[one]} {one}" for one in order if standings[one]) or "none"


def _experiment_part(name: str, results: Results) -> _Part:
    experiment, findings = results.experiment, saccade_findings(results)
    blocks: list[Block] = [findings_table(findings)]
    if bars := _saving_bars(name, results):
        blocks += [*bars, _scores_table(results)]
    else:
        draw = _curves if len(experiment.budgets) > 1 else _dots
        plots = Row([draw(name, results, metric) for metric in experiment.metrics])
        blocks += [plots, Folded("Scores", [_scores_table(results)])]
    if troubled := [readout for readout in results.readouts if readout.dropped_frames or readout.late_plans]:
        points = (
            f"{experiment.arms[r.arm].label} at {percent(r.budget)} "
            f"({r.dropped_frames} dropped, {r.late_plans} late)"
            for r in troubled
        )
        blocks.append(Note("Dropped frames or late plans.", "; ".join(points) + "."))
    changed = [f"Changed settings: {' '.join(results.overrides)}."] if results.overrides else []
    blocks += [
        " ".join([f"Data: {results.data}.", *results.notes, *changed]),
        "What differs from the paper:",
        Bullets(experiment.differs),
    ]
    return _Part(Section(experiment.title, blocks), findings, results.data)


def _scores(results: Results, arm: str, metric: str) -> dict[float, Number]:
    chosen = (n for n in results.numbers if (n.arm, n.metric, n.against) == (arm, metric, None))
    return {number.budget: number for number in sorted(chosen, key=lambda number: number.budget)}


def _scores_table(results: Results) -> Table:
    metrics, rows = results.experiment.metrics, []
    for name, arm in results.experiment.arms.items():
        columns = [_scores(results, name, metric) for metric in metrics]
        for budget in sorted({budget for column in columns for budget in column}):
            cells = (number_text(column[budget]) if budget in column else "" for column in columns)
            rows.append((arm.label, "full readout" if budget == 1 else percent(budget), *cells))
    return Table(("", "Budget", *map(metric_name, metrics)), rows)


def _saving_bars(name: str, results: Results) -> list[BarChart]:
    experiment = results.experiment
    budget, labels = min(experiment.budgets), [arm.label for arm in experiment.arms.values()]
    bars = [
        Bars(
            metric_name(metric),
            labels,
            [_scores(results, arm, metric)[budget].value for arm in experiment.arms],
        )
        for metric in experiment.metrics
        if metric.endswith(SAVING)
    ]
    title = f"Saved at a budget of {percent(budget)}"
    caption = (
        "Against full readout of the same chip. The table has the ranges, and the accuracy that is left."
    )
    return [BarChart(f"{name}-savings", title, caption, Axis("Saved", "%"), bars)] if bars else []


def _curves(name: str, results: Results, metric: str) -> Plot:
    sensed = {(readout.arm, readout.budget): readout.sensed_fraction for readout in results.readouts}
    series = []
    for key, arm in results.experiment.arms.items():
        numbers = _scores(results, key, metric).values()
        x = [sensed.get((key, number.budget), number.budget) for number in numbers]
        y, low, high = ([getattr(number, end) for number in numbers] for end in ("value", "low", "high"))
        series.append(Series(arm.label, x, y, low, high))
    title = metric_name(metric)
    caption = "Against the conversions really made, keyframes included, with 95% intervals."
    return Plot(
        f"{name}-{metric}", title, caption, Axis("Sensed", "%", from_zero=True), Axis(title, "%"), series
    )


def _dots(name: str, results: Results, metric: str) -> Plot:
    """For an experiment with one budget: the arms side by side."""
    arms, (budget,) = results.experiment.arms, results.experiment.budgets
    series = []
    for place, (key, arm) in enumerate(arms.items()):
        number = _scores(results, key, metric)[budget]
        series.append(Series(arm.label, [place], [number.value], [number.low], [number.high], "points"))
    if full := _scores(results, next(iter(arms)), metric).get(1.0):
        across = [-0.4, len(arms) - 0.6]
        series.append(Series("Full readout", across, [full.value] * 2, style="dashed", colour=GREY))
    title, caption = metric_name(metric), f"At a budget of {percent(budget)}, with 95% intervals."
    return Plot(f"{name}-{metric}", title, caption, Axis(""), Axis(title, "%"), series, list(arms))


def _fovea_part(home: Path, summary: dict[str, Any]) -> _Part:
    findings, clips, conditions = fovea_findings(summary), summary["test_clips"], summary["conditions"]
    sizes = {"clip": len(clips), "frame": sum(clips.values()), "trial": summary["trials"]}
    data = ", ".join(count(size, noun) for noun, size in sizes.items())
    pairs = ("foveated - base", "foveated - uhr", "uhr - base")
    rows = [
        (
            condition_title(name),
            f"{one['training_frames']:,}",
            *(bits_text(one["differences_bits"][pair]) for pair in pairs),
        )
        for name, one in conditions.items()
    ]
    blocks: list[Block] = [
        findings_table(findings),
        Picture(home / "entropy.svg", "Mean entropy of the view in each trial."),
        Table(("Our training", "Frames", *pairs), rows, caption="In bits. The first row decides the claims."),
        f"Data: {data}. The clips are {', '.join(clips)}.",
        "What differs from the paper:",
        Bullets(_FOVEA_DIFFERS),
    ]
    return _Part(Section("PVM fovea", blocks), findings, data)


def _comparison(home: Path) -> Section:
    """The answer and the first figures of that comparison's own report."""
    page = page_of(home)
    facts = f"{'; '.join(page.facts)}."
    return Section(f"Comparison: {home.name}", [facts, *page.opening, Row(page.charts()[:2])])
