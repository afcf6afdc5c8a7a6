"""The claims of both papers as rows of a table, each with our number and the verdict that follows from it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from scipy.special import stdtrit

from sensor_sim.papers.definition import FULL, SAVING, Criterion
from sensor_sim.papers.results import Number, Results, Standing, decide
from sensor_sim.report.blocks import Cell, Table, Tone
from sensor_sim.report.terms import SCOPES, metric_title
from sensor_sim.wording import percent, score

_OWN_METRICS = {"auroc": "AUROC", "link_saving": "Link bytes saved"} | {
    scope + SAVING: f"{power} saved" for scope, power in SCOPES.items()
}
_ENTROPY = "View entropy in bits, as a difference"
_TONES: dict[str, Tone] = {"held": "good", "did not hold": "bad", "undecided": "warning"}


@dataclass(frozen=True)
class Finding:
    """A claim of a paper, or a check of our own, beside what was measured."""

    says: str
    of_paper: bool
    measure: str
    """What `ours` is a figure of."""
    test: str
    ours: str
    standing: Standing | None
    """None where nothing here tests the claim."""


def metric_name(metric: str) -> str:
    return _OWN_METRICS.get(metric) or metric_title(metric)


def number_text(number: Number) -> str:
    ends = () if number.low == number.high else (number.low, number.high)
    return score(number.value, *ends, signed=number.against is not None)


def saccade_findings(results: Results) -> list[Finding]:
    findings = []
    for claim in results.experiment.claims:
        test = claim.test
        finding = Finding(
            says=claim.says,
            of_paper=claim.origin == "paper",
            measure=metric_name(test.metric) + (", as a difference" if test.against else ""),
            test=_in_words(test, results),
            ours=number_text(results.number(test)),
            standing=results.standing(test),
        )
        findings.append(finding)
    return findings


def _in_words(test: Criterion, results: Results) -> str:
    labels = {name: arm.label for name, arm in results.experiment.arms.items()} | {FULL: "full readout"}
    subject = labels[test.arm] + (f" minus {labels[test.against]}" if test.against else "")
    bound = f"above {test.above:g}" if test.above is not None else f"below {test.below:g}"
    return f"{metric_name(test.metric)} at a budget of {percent(test.budget)}: {subject}, {bound}"


def fovea_findings(summary: dict[str, Any]) -> list[Finding]:
    """From the `summary.json` of `sensor-sim reproduce pvm-fovea`."""
    main_run = summary["conditions"]["paper"]

    def lead_over(other: str, says: str, of_paper: bool = True) -> Finding:
        bits = main_run["differences_bits"][f"foveated - {other}"]
        test = f"View entropy in bits: foveated minus {other}, above 0"
        standing = decide(bits["low"], bits["high"], above=0, below=None)
        return Finding(says, of_paper, _ENTROPY, test, bits_text(bits), standing)

    def untested(says: str, why: str) -> Finding:
        return Finding(says, of_paper=True, measure="", test=why, ours="", standing=None)

    return [
        lead_over("base", "The foveated model keeps more detail in view than the base model."),
        lead_over("uhr", "The foveated model beats the model with high resolution everywhere (UHR)."),
        _overlap(main_run, summary["trials"]),
        untested("On a still face, the gaze alternates between the eyes.", "No measure"),
        untested("The fovea helps because errors are larger in the periphery.", "A hypothesis"),
        lead_over("random-walk", "The foveated model beats a random walk.", of_paper=False),
    ]


def _overlap(condition: dict[str, Any], trials: int) -> Finding:
    def deviation(bits: dict[str, float]) -> float:
        """Of the trials, worked back from Student's interval of their mean."""
        return (bits["high"] - bits["mean"]) * math.sqrt(trials) / stdtrit(trials - 1, 0.975)

    spread = deviation(condition["entropy_bits"]["base"]) + deviation(condition["entropy_bits"]["uhr"])
    gap = condition["differences_bits"]["uhr - base"]
    least, most = max(gap["low"], -gap["high"], 0), max(gap["high"], -gap["low"])  # of the gap's size
    test = f"View entropy in bits: uhr minus base, within their standard deviations' sum, {spread:.3f}"
    standing = decide(least, most, above=None, below=spread)
    return Finding("The base and UHR models overlap.", True, _ENTROPY, test, bits_text(gap), standing)


def bits_text(bits: dict[str, float]) -> str:
    return score(bits["mean"], bits["low"], bits["high"], signed=True)


def findings_table(findings: Sequence[Finding]) -> Table:
    rows = [
        (
            finding.says,
            "the authors" if finding.of_paper else "us",
            finding.test,
            finding.ours,
            Cell(finding.standing, _TONES[finding.standing]) if finding.standing else "not tested",
        )
        for finding in findings
    ]
    return Table(("Claim", "Asked by", "Test", "Ours (interval)", "Verdict"), rows, text_columns=(0, 1, 2))
