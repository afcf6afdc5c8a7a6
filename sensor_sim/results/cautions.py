"""All that qualifies a run's answer. The summary, the terminal and the page give the same sentences."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from sensor_sim.energy.prices import BEYOND_FRONT_END
from sensor_sim.results.summary import RunSummary, RunTotals
from sensor_sim.results.verdicts import FLOOR_SHARE, STEADY_GAP, floor_share
from sensor_sim.tasks.detection import CONFIDENT_SCORE
from sensor_sim.wording import change, count, percent, quantity, score

POWER_TITLES = {"sensor": "Sensor power", "frontend": "Front-end power", "system": "System power"}
_NEGLIGIBLE = 0.001
_MOST_SATURATED = 1 / 3
BEYOND_FOOTAGE = (
    "Skipping detail that the footage lacks costs no accuracy, so there is no verdict on accuracy between "
    "designs. The figures of power still hold."
)


class Caution(NamedTuple):
    title: str
    text: str
    tone: Literal["bad", "warning", "plain"] = "warning"

    def __str__(self) -> str:
        return f"{self.title} {self.text}"


PROJECTION = Caution(
    "These savings are projections.",
    "They assume a chip that switches off single patches, priced from published and assumed parameters.",
    "plain",
)
AGREEMENT = Caution(
    "The score is agreement, not accuracy.",
    "There are no labels for this task, so answers are compared with those of full readout, right or wrong.",
)


def cautions(run: RunSummary) -> list[Caution]:
    """The gravest first."""
    found = [*_net_cost(run), *_about_full_readout(run), *_doubtful_saving(run), *own_cautions(run)]
    return sorted(found, key=lambda caution: ("bad", "warning", "plain").index(caution.tone))


def own_cautions(run: RunTotals) -> list[Caution]:
    """Those that hold whatever the run is compared with."""
    return [*_timing(run), *_design(run), *_scoring(run), *_power(run)]


def _timing(run: RunTotals) -> Iterator[Caution]:
    frames = count(run.frames, "frame")
    if dropped := run.dropped_frames:
        text = "They are scored with the last answer. Power is lower than if every frame had been handled."
        yield Caution(f"{dropped:,} of {frames} dropped.", text, "bad")
    if late := run.late_plans:
        text = "The policy was not ready by readout, so the sensor used the previous plan."
        yield Caution(f"Late plans on {late:,} of {frames}.", text)


def _design(run: RunTotals) -> Iterator[Caution]:
    if run.policy.oracle:
        text = "It chooses patches from the labels, which no real sensor has. This design cannot be built."
        yield Caution("The policy is an oracle.", text)
    elif run.runs_free:
        text = "It declares no work, so it takes no time and no energy here. Count it with view.charge()."
        yield Caution("The policy runs free.", text)
    if run.adc_conversions > run.delivered_samples and not run.projection:
        text = (
            f"The chip converted {percent(run.sensed_fraction)} of full readout's samples to deliver "
            f"{percent(run.delivered_fraction)}. Row addressing converts every column of a row that it "
            "touches, and a read may be binned after conversion or stay on the chip."
        )
        yield Caution("More was converted than delivered.", text)
    allowed = run.policy.budget + (run.keyframes + 1) / run.frames
    if run.regions != "patches" and run.policy.name != "full" and run.delivered_fraction > allowed:
        text = (
            f"It reads {'one window' if run.regions == 'window' else 'its whole array'} at one of its own "
            f"factors, so {percent(run.delivered_fraction)} of full readout was delivered on a budget of "
            f"{percent(run.policy.budget)}."
        )
        yield Caution("This chip cannot read the plans as they are.", text)
    if (run.saturated_share or 0) > _MOST_SATURATED:
        text = f"{percent(run.saturated_share)} of samples clip. Lower sensor.exposure or sensor.illuminance."
        yield Caution("The sensor is overexposed.", text)


def _scoring(run: RunTotals) -> Iterator[Caution]:
    if run.headline_metric and run.source.beyond_footage:
        yield Caution("The sensor has more pixels or frames than the footage.", BEYOND_FOOTAGE)
    if run.headline_metric:
        yield from (Caution("Check the labels.", note) for note in run.source.label_notes)
    if run.headline_metric == "agreement":
        yield AGREEMENT
        threshold = run.confident_score
        if threshold and threshold < CONFIDENT_SCORE and not run.consumer.confident_score:
            text = f"Its boxes count from a score of {threshold:.2g}. Set its confident_score to change that."
            yield Caution(f"The detector's scores stay under {CONFIDENT_SCORE}.", text, "plain")


def _power(run: RunTotals) -> Iterator[Caution]:
    powers = [
        f"{POWER_TITLES[scope].lower()} is {quantity(watts, 'W')}"
        for scope, watts in run.steady_power_w.items()
        if abs(watts - run.power_w(scope)) > STEADY_GAP * run.power_w(scope)
    ]
    if powers:
        text = f"In the steady state, {', '.join(powers)}."
        yield Caution("This clip is so short that its first frame skews the mean power.", text, "plain")
    if run.battery_life_s and run.idle_power_w is None:
        text = "Set usage.events_per_day for a camera that is idle between events."
        yield Caution("Battery life assumes that this footage repeats all day.", text, "plain")
    if run.projection:
        yield PROJECTION


def _about_full_readout(run: RunSummary) -> Iterator[Caution]:
    full, name = run.full_readout, run.headline_metric or ""
    if dropped := full.dropped_frames:
        text = "This hardware cannot keep up with it, which lowers its power and can lower its score."
        yield Caution(f"Full readout drops {dropped:,} of {count(run.frames, 'frame')}.", text)
    if run.full_finds_nothing:
        text = "Agreement says only whether this run raises false alarms: it is 0 with any, and 1 with none."
        yield Caution("Full readout finds nothing in this footage.", text)
    elif (floor_share(run) or 0) >= FLOOR_SHARE:
        title = "The score says little about this design."
        if (floor_share(run, full) or 0) >= FLOOR_SHARE:
            title = "This footage decides nothing."
        floor = score(full.floor_metrics[name])
        yield Caution(title, f"The floor, which keeps the first frame's answer for ever, scores {floor}.")


def _net_cost(run: RunSummary) -> Iterator[Caution]:
    full = run.full_readout
    dearer = [scope for scope in POWER_TITLES if (change(run.power_w(scope), full.power_w(scope)) or 0) > 0]
    if not dearer:
        return
    scope = dearer[-1]  # the widest
    extra_w = run.power_w(scope) - full.power_w(scope)
    growth_w = {
        block: run.block_power_w(block) - full.block_power_w(block)
        for block in run.energy_j
        if block not in BEYOND_FRONT_END or scope == "system"
    }
    block = max(growth_w, key=growth_w.__getitem__)
    where = {"sensor": " on the sensor", "frontend": " in the front end", "system": ""}[scope]
    yield Caution(
        f"The policy costs more than it saves{where}.",
        f"{POWER_TITLES[scope]} is {quantity(extra_w, 'W')} above that of full readout. "
        f"The block that grows most is {block}, by {quantity(growth_w[block], 'W')}.",
        "bad" if scope == "system" else "warning",
    )


def _doubtful_saving(run: RunSummary) -> Iterator[Caution]:
    """Of the widest scope whose saving could turn into a loss."""
    for scope in reversed(POWER_TITLES):
        ends = run.saving_range.get(scope)
        if ends and ends[0] < -_NEGLIGIBLE and (run.saving[scope] or 0) > 0:
            power = POWER_TITLES[scope].lower()
            text = f"Within the prices' ranges, {power} can be {percent(-ends[0])} above full readout's."
            yield Caution("The saving depends on the assumptions.", text)
            return
