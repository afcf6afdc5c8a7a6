"""What the pages call things, and the warnings that they share."""

from sensor_sim.host.processor import ASLEEP, WAKING
from sensor_sim.report.blocks import Cell, Note, Tone
from sensor_sim.results import cautions
from sensor_sim.results.stored import Summary
from sensor_sim.tasks.contract import Metric
from sensor_sim.tasks.registry import metric_of
from sensor_sim.wording import MISSING, TIMES, capitalized, change, count, known, percent, quantity, score

SCOPES = cautions.POWER_TITLES
SCOPE_CONTENTS = {
    "sensor": "The chip and its link",
    "frontend": "Sensor, policy and rebuilding frames",
    "system": "Front end, consumer and host",
}
BLOCK_ORDER = (
    "policy",
    "upload",
    "exposure",
    "adc",
    "link",
    "schedule",
    "canvas",
    "consumer",
    WAKING,
    ASLEEP,
)
FRAME_FLAGS = {"keyframe": "keyframe", "late": "late plan", "dropped": "dropped frame"}
_SLIGHT = 0.005
"""A smaller change gets no colour."""
_NEGLIGIBLE = 0.0005

PROJECTION, AGREEMENT = Note(*cautions.PROJECTION), Note(*cautions.AGREEMENT)


def metric_name(metric: str) -> str:
    return metric_of(metric).title


def metric_title(metric: str) -> str:
    return heading(metric_of(metric))


def heading(metric: Metric) -> str:
    return capitalized(metric.title)


def metric_text(metric: str, value: float | None) -> str:
    return quantity(value, "s") if metric.endswith("_s") else score(value)


def source_facts(source: Summary) -> list[str]:
    if source["kind"] == "stills":
        return [source["name"], count(source["clips"], "still image")]
    video = f"{source['width']} {TIMES} {source['height']} at {source['frame_rate_hz']:.4g} Hz"
    return [
        source["name"],
        video if source["clips"] == 1 else f"{source['clips']:,} clips, the first {video}",
    ]


def relative_change(value: float | None, reference: float | None) -> str:
    """Such as `-12.5%`, `same`, or a factor once the value has doubled."""
    relative = change(value, reference)
    if relative is None:
        return "added" if value and reference == 0 else MISSING
    if abs(relative) < _NEGLIGIBLE:
        return "under 0.1%" if relative else "same"
    return f"{TIMES} {1 + relative:,.1f}" if relative >= 1 else percent(relative, signed=True)


def cost_change(value: float | None, reference: float | None) -> Cell:
    """The relative change of something of which less is better, in the colour that it deserves."""
    tone: Tone = "plain"
    if known(value) and known(reference) and abs(value - reference) > _SLIGHT * reference:
        tone = "good" if value < reference else "bad"
    return Cell(relative_change(value, reference), tone)


def score_change(value: float | None, reference: float | None) -> Cell:
    """No colour: without an interval, a loss or a gain may be noise."""
    if not known(value) or not known(reference):
        return Cell(MISSING)
    if value == reference:
        return Cell("same")
    return Cell(score(value - reference, signed=True))
