"""The shipped presets of real chips, and of their types, from the published figures."""

import json
import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

from sensor_sim.calibration.across_chips import fit_chip, fit_type, from_others
from sensor_sim.calibration.fitting import Estimate
from sensor_sim.calibration.identify import describe
from sensor_sim.calibration.mode_model import ModeModel, Values
from sensor_sim.calibration.preset import written
from sensor_sim.calibration.published import EXACT, STARTS, Chip
from sensor_sim.wording import quantity

_ALL_FIGURES = (*EXACT, "second-hand", "standby")
_FIGURES_OF_A_TYPE = {"streaming": (*EXACT, "standby"), "always-on": _ALL_FIGURES}
_MADE_BY = "Written by `sensor-sim reproduce silicon` from scenarios/silicon/chips.yaml."


def _file(paragraphs: Sequence[str], chip_type: str, settings: dict[str, Any]) -> str:
    lines = [f"# {line}" for text in (*paragraphs, _MADE_BY) for line in textwrap.wrap(text, 116)]
    lines += [f"extends: {STARTS[chip_type]}"]
    lines += [f"{key}: {json.dumps(value, ensure_ascii=False)}" for key, value in settings.items()]
    return "\n".join(lines) + "\n"


def _prices(estimate: Estimate, source: str) -> dict[str, Any]:
    return {
        row["key"]: {
            "value": written(row["key"], row["value"], 3),
            "range": [written(row["key"], row[end], 3) for end in ("low", "high")],
            "source": f"{source}; {row['status']}",
        }
        for row in describe(estimate)
    }


def _of_type(chip_type: str, chips: Sequence[Chip]) -> Estimate:
    return fit_type(chip_type, chips, _FIGURES_OF_A_TYPE[chip_type])


def _type_preset(chip_type: str, chips: Sequence[Chip]) -> str:
    kinds = _FIGURES_OF_A_TYPE[chip_type]
    names = [c.name for c in chips if c.type == chip_type and not c.outside_model and c.benches(*kinds)]
    about = (
        f"For any {chip_type} sensor, from the first page of its data sheet. Give its size, "
        "roic.pixel_clock, adc.bits, link.type and supply voltages."
    )
    prices = _prices(_of_type(chip_type, chips), f"fitted to {len(names)} {chip_type} chips")
    return _file([about, f"Fitted to: {', '.join(names)}."], chip_type, prices)


def _described(bench: ModeModel, prices: Values) -> str:
    mode, fitted_w = bench.mode, bench.activity({}).power_w(prices)
    bound = "a bound of " if mode.power_is_bound else ""
    return f"{mode.name} ({bound}{quantity(mode.power_w, 'W')}, fit {quantity(fitted_w, 'W')})"


def _chip_preset(chip: Chip, chips: Sequence[Chip]) -> str:
    """A chip with no better figures is fitted to its vendor's bounds, so it errs on the dear side."""
    has_better = chip.benches(*EXACT, "second-hand")
    kinds = _ALL_FIGURES if has_better else ("bound", "standby")
    benches = [bench.at_its_bound() for bench in chip.benches(*kinds)]
    starts = from_others(chip, chips)
    estimate = fit_chip(chip, benches, starts)
    modes = [_described(bench, {**starts, **estimate.values}) for bench in chip.benches(*kinds)]
    facts = {
        key: value if isinstance(value, dict) else {"value": value, "source": chip.source}
        for key, value in chip.settings.items()
    }
    names = "; ".join(bench.mode.name for bench in benches)
    paragraphs = [
        f"{chip.name}. Source: {chip.source}.",
        f"Fitted to: {'; '.join(modes)}.",
        f"It can: {chip.can}",
        chip.note,
    ]
    return _file(paragraphs, chip.type, facts | _prices(estimate, f"fitted to the {chip.name}: {names}"))


def chip_presets(chips: Sequence[Chip]) -> Iterator[tuple[str, str]]:
    """The name and text of each."""
    yield from ((chip_type, _type_preset(chip_type, chips)) for chip_type in _FIGURES_OF_A_TYPE)
    yield from ((chip.preset, _chip_preset(chip, chips)) for chip in chips if chip.preset)
