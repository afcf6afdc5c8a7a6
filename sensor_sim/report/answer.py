"""The answer of a run in words and figures, beside full readout. It needs only the summary."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from sensor_sim.report import terms
from sensor_sim.report.blocks import Card, Cell, Note, Tone
from sensor_sim.results.cautions import cautions
from sensor_sim.results.summary import RunSummary, RunTotals
from sensor_sim.results.verdicts import outcome
from sensor_sim.wording import MISSING, change, count, duration, known, percent, quantity, score

_TONES: dict[str, Tone] = {"better": "good", "worse": "bad"}
_watts, _seconds = partial(quantity, unit="W"), partial(quantity, unit="s")


class Figure(NamedTuple):
    title: str
    value: str
    reference: str
    change: Cell


def figures(run: RunTotals, reference: RunTotals) -> dict[str, Figure]:
    """The headline figures of one run beside those of another, the weightiest first."""
    found = {}

    def add(key: str, title: str, of: Callable[[RunTotals], float | None], text: Callable[..., str]) -> None:
        ours, theirs = of(run), of(reference)
        if known(ours) or known(theirs):
            found[key] = Figure(title, text(ours), text(theirs), terms.cost_change(ours, theirs))

    def whole(number: float | None) -> str:
        return MISSING if number is None else f"{number:,}"

    add("system", terms.SCOPES["system"], lambda one: one.system_power_w, _watts)
    if abs(change(run.steady_power_w.get("system"), run.system_power_w) or 0) > 0.01:
        add("steady", "System power, steady state", lambda one: one.steady_power_w.get("system"), _watts)
    found |= _scores(run, reference)
    add("response", "Median response", lambda one: one.response_s.p50, _seconds)
    add("response_p99", "Response, 99th percentile", lambda one: one.response_s.p99, _seconds)
    if run.events:
        add("detection", "First detection, live", lambda one: one.live_first_detection_s, _seconds)
        add("missed", f"Missed, of {count(run.events, 'event')}", lambda one: one.missed_events, whole)
    if run.empty_frames:
        add("false_wakes", "False wakes", lambda one: one.false_wakes, whole)
    add("idle", "Idle power", lambda one: one.idle_power_w, _watts)
    add("battery", "Battery life", lambda one: one.battery_life_s, duration)
    if "battery" in found:
        longer = terms.relative_change(run.battery_life_s, reference.battery_life_s)
        found["battery"] = found["battery"]._replace(change=Cell(longer))
    if run.consumer_runs or reference.consumer_runs:
        if run.frames == reference.frames:
            add("runs", "Runs of the network", lambda one: one.consumer_runs, whole)
        else:
            add("runs", "Runs of the network", _runs_per_s, partial(quantity, unit="Hz"))
    add("frontend", terms.SCOPES["frontend"], lambda one: one.frontend_power_w, _watts)
    add("sensor", terms.SCOPES["sensor"], lambda one: one.sensor_power_w, _watts)
    add(
        "conversions",
        "Conversions",
        lambda one: one.adc_conversions / one.duration_s,
        partial(quantity, unit="S/s"),
    )
    add("bandwidth", "Bandwidth", lambda one: one.link_bytes_per_s, partial(quantity, unit="B/s"))
    add("latency", "Median latency", lambda one: one.latency_s.p50, _seconds)
    return found


def _runs_per_s(run: RunTotals) -> float | None:
    return run.consumer_runs and run.consumer_runs / run.duration_s


def _scores(run: RunTotals, reference: RunTotals) -> dict[str, Figure]:
    if not (name := run.headline_metric or reference.headline_metric):
        return {}
    metric, found = (run if run.headline_metric else reference).metric(name), {}
    heading = "Agreement with full readout" if name == "agreement" else terms.heading(metric)
    for key, title, mine, other in (
        ("metrics", heading, run.metrics, reference.metrics),
        ("live_metrics", f"Live {metric.title}", run.live_metrics, reference.live_metrics),
    ):
        if mine or other:
            ours, theirs = mine.get(name), other.get(name)
            found[key] = Figure(title, score(ours), score(theirs), terms.score_change(ours, theirs))
    return found


def run_figures(run: RunSummary) -> dict[str, Figure]:
    """Beside full readout. The change of the score has its interval, and a colour only if that excludes 0."""
    found, gap = {}, run.score_difference
    for key, figure in figures(run, run.full_readout).items():
        found[key] = figure
        if key == "metrics" and gap and (gap.value or gap.low != gap.high):
            tone = _TONES.get(outcome(gap, run.metric(run.headline_metric or "")), "plain")
            found[key] = figure._replace(change=Cell(figure.change.text, tone))
            ends = " to ".join(score(end, signed=True) for end in (gap.low, gap.high))
            found["interval"] = Figure(
                "95% interval of the change", "", "", Cell("too little data" if gap.low is None else ends)
            )
    return found


def cards(run: RunSummary) -> list[Card]:
    """System power, accuracy and response; then the front end, the sensor and bandwidth."""
    found = run_figures(run)

    def card(key: str, *details: str) -> Card:
        title, value, reference, moved = found[key]
        shown = "" if moved.text == MISSING else moved.text
        return Card(title, value, f"Full readout: {reference}", shown, moved.tone, [*filter(None, details)])

    def aside(key: str, title: str | None = None) -> str:
        figure = found.get(key)
        return f"{title or figure.title}: {figure.value} against {figure.reference}" if figure else ""

    def power(scope: str, *details: str) -> Card:
        watts = " to ".join(map(_watts, run.power_range_w.get(scope, ())))
        savings = " to ".join(map(percent, run.saving_range.get(scope) or ()))
        ranges = (
            watts and f"At the lowest and highest prices: {watts}",
            savings and f"Saving, with both priced alike: {savings}",
        )
        return card(scope, terms.SCOPE_CONTENTS[scope], *ranges, *details)

    spread = f"{one.title}: {one.change}" if (one := found.get("interval")) else ""
    timing = [aside("response_p99", "99th percentile"), aside("detection"), aside("latency")]
    return [
        power("system", aside("steady", "Steady state"), aside("idle"), aside("battery")),
        card("metrics", spread, aside("live_metrics"), aside("missed"), aside("false_wakes"))
        if "metrics" in found
        else Card("Accuracy", "not scored", "Nothing here gives a score."),
        card("response", *timing) if "response" in found else card("latency"),
        power("frontend"),
        power("sensor"),
        card("bandwidth", aside("conversions"), aside("runs")),
    ]


def _moved(ours: float, theirs: float) -> str:
    relative = change(ours, theirs)
    if relative is None:
        return "rises"  # from nothing
    if relative == 0:
        return "is unchanged"
    return f"{'rises' if relative > 0 else 'falls'} by {percent(abs(relative))}"


def lead(run: RunSummary) -> str:
    """The system's saving, its cost in accuracy, and the response."""
    full = run.full_readout
    ours_w, full_w = run.system_power_w, full.system_power_w
    looks_equal = _watts(ours_w) == _watts(full_w)
    power = "and is" if looks_equal else f"from full readout's {_watts(full_w)} to"
    sentences = [f"System power {_moved(ours_w, full_w)}, {power} {_watts(ours_w)}.", _accuracy_sentence(run)]
    if known(run.response_s.p50):
        ours, theirs = _seconds(run.response_s.p50), _seconds(full.response_s.p50)
        beside = "as with full readout" if ours == theirs else f"against {theirs}"
        sentences.append(f"The median response takes {ours}, {beside}.")
    return " ".join(sentences)


def causes(run: RunSummary) -> str:
    """Where the saving comes from."""
    sensor = (
        f"With {percent(run.sensed_fraction)} of a full readout's conversions, sensor power "
        f"{_moved(run.sensor_power_w, run.full_readout.sensor_power_w)}."
    )
    return f"{_split_sentence(run)} {sensor}".lstrip()


def _split_sentence(run: RunSummary) -> str:
    """Empty if the network runs on every frame, since readout then gives the whole saving."""
    if not (run.same_schedule and (split := run.saving_split.get("system"))):
        return ""
    ours_w, middle_w = run.system_power_w, run.same_schedule.system_power_w
    sentence = (
        f"With every pixel read, the schedule alone {'saves' if split.schedule >= 0 else 'adds'} "
        f"{percent(abs(split.schedule))} and leaves {_watts(middle_w)}."
    )
    if change(ours_w, middle_w):
        verb = "saves" if ours_w < middle_w else "adds"
        sentence += f" The policy's readout then {verb} {_watts(abs(ours_w - middle_w))}."
    return sentence


def _accuracy_sentence(run: RunSummary) -> str:
    if (name := run.headline_metric) is None:
        return "Nothing was scored, so the cost in accuracy is unknown."
    ours, theirs, metric = run.metrics.get(name), run.full_readout.metrics.get(name), run.metric(name)
    if not known(ours):
        return f"The cost in accuracy is unknown: {metric.title} is undefined on this footage."
    if not known(theirs):
        return f"The consumer's {metric.title} is {score(ours)}; full readout has no score to set beside it."
    gap = run.score_difference
    if name == "agreement":
        ends = []
        if gap and known(gap.low) and known(gap.high):
            ends = [max(theirs + gap.low, 0), min(theirs + gap.high, 1)]
        return f"The consumer's agreement with full readout is {score(ours, *ends)}."
    if ours == theirs:
        return f"The consumer's {metric.title} stays at {score(ours)}."
    what = "gain" if (ours > theirs) == metric.higher_is_better else "loss"
    stated = f"The consumer's {metric.title} is {score(ours)} against {score(theirs)}, a {what}"
    if gap is None or gap.low is None:
        return f"{stated} that may be noise: there is no interval."
    doubt = " that may be noise" if outcome(gap, metric) == "unresolved" else ""
    low, high = (score(end, signed=True) for end in (gap.low, gap.high))
    return f"{stated}{doubt} (95% interval of the change: {low} to {high})."


def notes(run: RunSummary) -> list[Note]:
    return [Note(*caution) for caution in cautions(run)]
