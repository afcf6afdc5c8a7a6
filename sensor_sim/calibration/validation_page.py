"""The check against published chips, in words and as a page."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from sensor_sim.calibration.calibration_page import bound_verdict, parity_series, with_error
from sensor_sim.calibration.published import Chip
from sensor_sim.calibration.validation import Validation
from sensor_sim.report.blocks import Block, Lead, Note, Page, Row, Section, Table
from sensor_sim.report.charts import Axis, Plot, Series
from sensor_sim.wording import count, percent, quantity

_SEEN = " \N{DAGGER}"


def _held_out_finding(summary: dict[str, Any], how: str, subject: str) -> str:
    every, unseen = summary["power_error"][how], summary["power_error_of_unseen_chips"][how]
    text = (
        f"The power of {subject} is off by {percent(every['mean'])} on average (median "
        f"{percent(every['median'])}, worst {percent(every['worst'])}), over "
        f"{count(every['points'], 'mode')} of {count(every['chips'], 'chip')}. "
    )
    if not unseen["points"]:
        return text + "All of those chips were known when the model's form was chosen."
    return text + (
        f"On the {count(unseen['chips'], 'chip')} found after the model's form was fixed, it is off by "
        f"{percent(unseen['mean'])}."
    )


def findings(validation: Validation) -> list[str]:
    summary = validation.summary
    rises = [name.replace("_", " ") for name, holds in summary["energy_per_pixel_rises"].items() if holds]
    exceeded, timing = summary["bounds_exceeded"], summary["frame_time_error"]
    return [
        _held_out_finding(summary, "chip_held_out", "a chip predicted from the others"),
        _held_out_finding(summary, "mode_held_out", "a mode predicted from its chip's other modes"),
        f"Of {count(summary['bounds'], 'vendor bound')}, the predictions from other chips exceed "
        f"{exceeded['chip_held_out']}.",
        f"Frame times are within {percent(timing['from_inputs']['worst'])} with the row time and blanking as "
        f"inputs. Without them, one mode predicts the other to {percent(timing['held_out']['mean'])}.",
        f"Energy per pixel rises {' and '.join(rises)}." if rises else "Energy per pixel does not rise.",
    ]


def _power_table(power: pd.DataFrame, predictions: dict[str, str], caption: str) -> Table:
    rows = [
        [
            point["chip"] + _SEEN * point["seen"],
            point["mode"],
            point["kind"],
            quantity(point["published_w"], "W"),
            *(with_error(point[f"{how}_w"], point[f"{how}_error"], "W") for how in predictions),
        ]
        for _, point in power.iterrows()
    ]
    header = ["Chip", "Mode", "Figure", "Published", *predictions.values()]
    return Table(header, rows, text_columns=(0, 1, 2), caption=caption)


def _held_out(validation: Validation) -> Sequence[Block]:
    scored = validation.power.query("role == 'scored'")
    series = [
        Series(chip_type, points["published_w"], points["chip_held_out_w"], style="points")
        for chip_type, points in scored.groupby("type")
    ]
    return [
        "Chip held out: the prices are fitted to the other chips of the same type, and the model is told the "
        "chip's size, rate, pixel clock, bits, link and supplies. Mode held out: from there they are fitted "
        "to the chip's other modes, rail by rail where the source gives rails.",
        Plot(
            "held-out",
            "Power of each chip, from a fit to the others",
            "Each point is one mode. The dashed line is a perfect prediction.",
            Axis("Published", "W", log=True),
            Axis("Predicted", "W", log=True),
            [*series, parity_series(scored["published_w"])],
        ),
        _power_table(
            scored,
            {"chip_held_out": "Chip held out", "mode_held_out": "Mode held out"},
            f"The figures of a chip marked{_SEEN} were known when the model's form and starting values were "
            "chosen, so it is not wholly held out.",
        ),
    ]


def _bounds(power: pd.DataFrame) -> Table:
    rows = [
        [
            point.chip + _SEEN * point.seen,
            point.mode,
            quantity(point.published_w, "W"),
            *(
                cell
                for watts in (point.preset_w, point.chip_held_out_w)
                for cell in (quantity(watts, "W"), bound_verdict(watts, point.published_w))
            ),
        ]
        for point in power.query("role == 'bound'").itertuples()
    ]
    header = ["Chip", "Mode", "Bound", "Starting values", "Verdict", "Chip held out", "Verdict"]
    return Table(header, rows, (0, 1), "A bound can refute a prediction but not confirm it. None is fitted.")


def _timing(timing: pd.DataFrame) -> Table:
    rows = [
        [
            point.chip,
            point.mode,
            quantity(point.measured_s, "s", digits=6),
            with_error(point.simulated_s, point.error, "s", 6),
            with_error(point.without_blanking_s, point.without_blanking_s / point.measured_s - 1, "s", 6),
            with_error(point.held_out_s, point.held_out_error, "s"),
        ]
        for point in timing.itertuples()
    ]
    return Table(
        ["Chip", "Mode", "Measured", "From inputs", "Without blank rows", "Mode held out"],
        rows,
        (0, 1),
        "The inputs are the row time, the blank rows and the port's speed, from the same bench log, so that "
        "column only checks how the simulator adds them up. The held-out fit is given none of them.",
    )


def _trend(trend: pd.DataFrame, gated: bool) -> Plot:
    sizes = trend[trend["power_gating"] == gated].groupby(["width", "height"])
    return Plot(
        f"per-pixel-{'gated' if gated else 'awake'}",
        "Asleep between frames" if gated else "Always awake",
        "Full readout on the column-parallel preset.",
        Axis("Frame rate", "Hz", log=True),
        Axis("Energy per pixel", "J", log=True),
        [Series(f"{w}x{h}", curve["frame_rate_hz"], curve["j_per_pixel"]) for (w, h), curve in sizes],
    )


def validation_page(validation: Validation, chips: Sequence[Chip]) -> Page:
    power, summary = validation.power, validation.summary
    lead, *others = findings(validation)
    everything = summary["chip_held_out_error_of_all_chips"]
    fitted = _power_table(
        power.query("role == 'scored'"),
        {"fitted": "Fitted to all chips", "preset": "Starting values"},
        "Neither column is validation. The first has seen the point that it predicts.",
    )
    unscored = _power_table(
        power.query("role in ('second-hand', 'outside')"),
        {"chip_held_out": "Chip held out", "preset": "Starting values"},
        "Second-hand figures, and chips that work in a way the model does not describe. With them, the mean "
        f"held-out error would be {percent(everything['mean'])} over {count(everything['points'], 'mode')}.",
    )
    trend: list[Block] = [
        "LiKamWa et al. (MobiSys 2013) measured five sensors and found that energy per pixel rises as "
        "resolution or frame rate falls, and that standby between frames flattens the rise. Only that "
        "direction is compared here.",
        Row([_trend(validation.trend, False), _trend(validation.trend, True)]),
    ]
    sources = [[chip.name, chip.type, chip.source, chip.note] for chip in chips]
    return Page(
        "The model against silicon",
        [count(summary["chips"], "chip"), f"{summary['scored_chips']} scored"],
        [
            Lead(lead),
            *others,
            Note(
                "A real chip's own preset is a fit, not a prediction.",
                f"The model's form was chosen knowing the figures of the chips marked{_SEEN}. "
                "No chip here skips patches, so no saving is checked.",
            ),
        ],
        [
            Section("Held out", _held_out(validation)),
            Section("Fitted", [fitted]),
            Section("Bounds", [_bounds(power)]),
            Section("Not scored", [unscored]),
            Section("Frame times", [_timing(validation.timing)]),
            Section("Energy per pixel", trend),
            Section("Sources", [Table(["Chip", "Type", "Source", "Modelling"], sources, range(4))]),
        ],
    )
