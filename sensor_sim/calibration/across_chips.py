"""Prices in two steps: those of a type of chip, from all its chips, and from there those of one chip."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from sensor_sim.calibration.coefficients import choose_coefficients
from sensor_sim.calibration.fitting import Estimate, fit_prices
from sensor_sim.calibration.mode_model import ModeModel, Values
from sensor_sim.calibration.published import EXACT, Chip, start_of

BETWEEN_CHIPS, WITHIN_CHIP = 0.3, 0.02
"""The relative scatter that each step expects. Neither was tuned on the errors."""


def fit_type(chip_type: str, chips: Iterable[Chip], kinds: Sequence[str] = EXACT) -> Estimate:
    """Fit prices to these `kinds` of figure. A chip counts once, however many modes it has."""
    start = start_of(chip_type)
    groups = [chip.benches(*kinds) for chip in chips if chip.type == chip_type and not chip.outside_model]
    benches = [bench.priced_for(start.sensor.link.type) for group in groups for bench in group]
    weights = [len(group) ** -0.5 for group in groups for _ in group]
    prices, _ = choose_coefficients(start, columns=())
    return fit_prices(benches, prices, {}, BETWEEN_CHIPS, weights)


def from_others(chip: Chip, chips: Iterable[Chip]) -> Values:
    """The prices of its type, fitted without its family. Those of another link stay that link's own."""
    return for_chip(chip, fit_type(chip.type, (other for other in chips if other.family != chip.family)))


def for_chip(chip: Chip, of_type: Estimate) -> Values:
    """The prices of its type that apply to it: those of the link only if it has the same one."""
    same_link = chip.scenario.sensor.link.type == start_of(chip.type).sensor.link.type
    return {key: value for key, value in of_type.values.items() if same_link or ".link." not in key}


def fit_chip(chip: Chip, benches: Sequence[ModeModel], starts: Values) -> Estimate:
    """Fit prices to some of a chip's own modes, starting from `starts`."""
    prices, _ = choose_coefficients(chip.scenario, columns=())
    prices = [replace(one, start=starts.get(one.key, one.start)) for one in prices]
    return fit_prices(benches, prices, {}, WITHIN_CHIP)
