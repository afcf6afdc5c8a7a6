"""What a comparison runs: the candidates, and the cheap designs that they have to beat."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, get_args

from sensor_sim.consumers.detections import detector_input_shape
from sensor_sim.errors import InputError, suggest
from sensor_sim.results.result import Result
from sensor_sim.scenario.load import with_overrides
from sensor_sim.scenario.replacing import replaced
from sensor_sim.scenario.schema import Fill, Scenario
from sensor_sim.scenes.contract import Source
from sensor_sim.studies.matching import SystemPower
from sensor_sim.studies.points import Design, Point, Role
from sensor_sim.tasks.registry import TASKS

PolicyOptions = Mapping[str, Mapping[str, Any]]
"""`policy.options` by a policy's name."""

RIVALS = ("random", "random+fuse", "binning", "binning+fuse", "frame-skip")
_WHOLE_ARRAY: dict[str, Any] = {
    "policy.keyframes": "none",
    "policy.placement": "host",
    "consumer.fill": "hold",
}
"""Reading it all leaves no hole, so it needs no keyframe, and no processor on the sensor."""
LOWER_RATE = _WHOLE_ARRAY | {"policy.name": "frame-skip", "policy.options": {}}
LOWER_RATE |= {"consumer.schedule": "every-frame", "consumer.between": "velocity"}
FLOOR = LOWER_RATE | {"policy.keyframes": "first", "policy.budget": 0.0, "consumer.between": "hold"}
_MAX_SIZES = 256
_MIN_SIDE = 8
_MIN_INPUT, _MAX_INPUT = 16, 4096  # what consumer.input_size allows


@dataclass(frozen=True)
class LineUp:
    """The designs that are known before anything has run."""

    leaders: list[Design]
    """The candidates and the oracle, which run at the given budgets."""
    rivals: list[Design]
    adds_rivals: bool
    """Whether the user wants more than the policies that were named."""
    notes: list[str]
    """On what is left out."""


def _design(base: Scenario, spec: str, role: Role, options: PolicyOptions) -> Design:
    """`spec` is a policy's name, or `NAME+FILL`."""
    name, plus, fill = spec.rpartition("+")
    if not plus or ":" in fill:
        name, fill = spec, ""
    elif fill not in get_args(Fill):
        raise InputError(f"--policies: '{fill}' in '{spec}' is no fill. {suggest(fill, get_args(Fill))}")
    short = name.rpartition(":")[2]
    settings: dict[str, Any] = {"policy.name": name, "policy.options": dict(options.get(short, {}))}
    settings |= {"binning": _WHOLE_ARRAY, "frame-skip": LOWER_RATE}.get(name, {})
    scenario = with_overrides(base, settings | ({"consumer.fill": fill} if fill else {}))
    return Design(f"{short}+{fill}" if fill else short, role, [scenario])


def _why_not(spec: str, base: Scenario, source: Source) -> str | None:
    if source.kind == "stills" and (spec == "frame-skip" or spec.endswith("+fuse")):
        return "stills have no earlier frames"
    if spec.endswith("+fuse") and base.consumer.name == "none":
        return "without a consumer, fusing frames only costs"
    first = source.clips[0]
    if spec == "oracle" and not (first.labels and first.labels(first.source_indices[0]).salience):
        return "the source has no masks, boxes or fixations"
    return None


def line_up(
    base: Scenario, source: Source, policies: Sequence[str], add_rivals: bool, options: PolicyOptions
) -> LineUp:
    """A named policy that is one of our rivals runs as a rival, unless nothing else is left to compare."""
    named = [spec for spec in dict.fromkeys(policies) if spec not in ("full", "oracle")]
    candidates = [spec for spec in named if spec not in RIVALS] or named[:1] or ["random"]
    leaders = [_design(base, spec, "candidate", options) for spec in candidates]
    rivals, notes = [], []
    added = [*RIVALS, "oracle"] if add_rivals else []
    for spec in dict.fromkeys([*named, *policies, *added]):
        if spec == "full" or spec in candidates:
            continue
        if why := _why_not(spec, base, source):
            notes.append(f"{spec} is left out: {why}.")
        elif spec == "oracle":
            leaders.append(_design(base, spec, "oracle", options))
        else:
            rivals.append(_design(base, spec, "rival", options))
    _check_labels([design.label for design in leaders + rivals], options)
    return LineUp(leaders, rivals, add_rivals, notes)


def _check_labels(labels: list[str], options: PolicyOptions) -> None:
    if twice := next((label for label in labels if labels.count(label) > 1), None):
        raise InputError(f"--policies: two policies are called {twice}. Rename one class.")
    names = {label.partition("+")[0] for label in labels}
    if unknown := next((name for name in options if name not in names), None):
        raise InputError(f"--option: '{unknown}' is not being compared. {suggest(unknown, names)}")


def variants(candidate: Point) -> list[Design]:
    """The candidate with the fills that its rivals get, unless the user chose its fill."""
    (chosen,), ran = candidate.design.windows, candidate.runs[0]
    if chosen.consumer.fill or ran.source.kind == "stills" or ran.task is None:
        return []
    return [
        Design(f"{candidate.design.label}+{fill}", "variant", [replaced(chosen, {"consumer.fill": fill})])
        for fill in ("hold", "fuse")
        if fill != ran.scenario.consumer.fill
    ]


def on_schedule_of(candidate: Point, rival: Design) -> Design:
    """A rival that delivers every frame runs the network when the candidate does."""
    consumer = candidate.runs[0].scenario.consumer
    if consumer.schedule == "every-frame" or rival.windows[0].policy.name == "frame-skip":
        return rival
    changes: dict[str, Any] = {"consumer.schedule": consumer.schedule, "consumer.between": consumer.between}
    changes["consumer.run_rate"] = consumer.run_rate
    when = consumer.schedule if isinstance(consumer.schedule, str) else f"every {consumer.schedule}"
    label = f"{rival.label} ({when}, {consumer.between})"
    return replace(rival, label=label, windows=[replaced(window, changes) for window in rival.windows])


def at_same_power(candidate: Point, full: Result) -> Iterator[Design]:
    """Lower frame rates, for a candidate that saves by running the network less often."""
    ours, slow = candidate.figures, with_overrides(full.scenario, LOWER_RATE)
    runs_less = ours["consumer_runs"] + ours["dropped_frames"] < full.totals.consumer_runs
    if full.source.kind == "stills" or not runs_less:
        return
    target, clip = SystemPower(ours["system_power_w"], ours["consumer_runs"]), full.source.clips[0]
    yield Design("frame-skip", "rival", [slow], target)
    if len(_by_size(full.source)) == 1 and not why_no_smaller(full):
        (half,) = scaled(slow, full, 0.5)
        yield Design("frame-skip, half size", "rival", [half], target)
        if slow.consumer.input_size is None and full.totals.consumer.input_shape == [clip.height, clip.width]:
            half = replaced(half, {"consumer.input_size": None})
            yield Design("frame-skip, half size and input", "rival", [half], target)


def smaller(full: Result, share: float) -> Design:
    """A fully read sensor that makes this share of the conversions."""
    return Design("smaller", "smaller", scaled(full.scenario, full, math.sqrt(share)))


def why_no_smaller(full: Result) -> str | None:
    """Why a smaller sensor cannot be compared, or None if it can."""
    if len(_by_size(full.source)) > _MAX_SIZES:
        return f"the footage has over {_MAX_SIZES} sizes; set sensor.size"
    if full.task and not full.measurement.labelled and full.task.name not in TASKS:
        return "the answers of your own task cannot be brought to one size"
    return None


def _by_size(source: Source) -> dict[tuple[int, int], list[str]]:
    """The names of the clips of each height and width."""
    names = defaultdict(list)
    for clip in source.clips:
        names[clip.height, clip.width].append(clip.name)
    return names


def scaled(scenario: Scenario, full: Result, scale: float) -> list[Scenario]:
    """With each side of `full`'s sensor scaled and the network's input unchanged: a window for each size."""
    windows, groups = [], _by_size(full.source)
    for size, names in groups.items():
        # Even sides hold whole Bayer cells. The long one follows the short one, to keep the shape.
        short = max(2 * round(scale * min(size) / 2), min(_MIN_SIDE, *size))
        height, width = (2 * round(short * side / min(size) / 2) or 1 for side in size)
        changes: dict[str, Any] = {"sensor.height": min(height, size[0]), "sensor.width": min(width, size[1])}
        if not any(clip.framing.cropped for clip in full.source.clips):
            changes["source.fit"] = "stretch"  # by the rounding alone, so that both see the same objects
        if full.task and scenario.consumer.input_size is None:
            shape = full.totals.consumer.input_shape or detector_input_shape(*size, None)
            changes["consumer.input_size"] = min(max(*shape, _MIN_INPUT), _MAX_INPUT)
        if len(groups) > 1:
            changes["source.clips"] = names
            if full.source.kind == "stills":  # there these count pictures, which are now named
                changes |= {"source.skip": 0, "source.frames": None}
        windows.append(with_overrides(scenario, changes))
    return windows


def fixed_rivals(full: Result) -> Iterator[Design]:
    """Those that depend on no candidate: the floor, and a sensor of the size of the consumer's input."""
    if full.source.kind == "clip":
        yield Design("floor", "floor", [with_overrides(full.scenario, FLOOR)])
    shape, (size, *other_sizes) = full.totals.consumer.input_shape, _by_size(full.source)
    scale = max(shape[0] / size[0], shape[1] / size[1]) if shape else 1
    if scale < 1 and not other_sizes and not why_no_smaller(full):
        (scenario,) = scaled(full.scenario, full, scale)
        yield Design(f"full {scenario.sensor.width}x{scenario.sensor.height}", "input-size", [scenario])
