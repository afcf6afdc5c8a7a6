"""Charts as vector files, drawn by matplotlib."""

import io
from math import ceil
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import AutoLocator, LogLocator, NullFormatter

from sensor_sim.report.charts import BarChart, Chart, PatchMap, Plot, colour_of, scaled

_STYLES: dict[str, dict[str, Any]] = {
    "both": {"marker": "o", "markersize": 3.5},
    "line": {},
    "dashed": {"linestyle": "--"},
    "points": {"marker": "o", "markersize": 5, "linestyle": ""},
    "rings": {"marker": "o", "markersize": 9, "linestyle": "", "fillstyle": "none", "markeredgewidth": 0.7},
    "star": {"marker": "*", "markersize": 16, "linestyle": "", "fillstyle": "none"},
    "crosses": {"marker": "x", "markersize": 7, "linestyle": "", "markeredgewidth": 0.8},
}
_SHAPES = "os^Dv"
_LEGEND_ROW_INCHES = 0.19
_UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
_SETTINGS = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e6e9ee",
    "text.parse_math": False,  # a name may hold dollar signs
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "svg.hashsalt": "sensor-sim",  # the same chart gives the same bytes
}


def draw(chart: Chart, file_type: str) -> bytes:
    """The content of an `svg` or a `pdf` file. It has no title: in a paper the caption does that."""
    with matplotlib.rc_context(_SETTINGS):  # type: ignore[arg-type]
        figure = Figure(figsize=(5.6, 3.2), layout="constrained")
        axes = figure.subplots()
        match chart:
            case Plot():
                _plot(chart, axes, figure)
            case BarChart():
                figure.set_figheight(0.9 + 0.27 * len(chart.categories))
                _bars(chart, axes, figure)
            case PatchMap():
                _patch_map(chart, axes, figure)
        content = io.BytesIO()
        figure.savefig(content, format=file_type, metadata=_UNDATED[file_type])
    return content.getvalue()


def _legend(figure: Figure, marks: list, names: list[str]) -> None:
    if len(marks) > 1:
        columns = max(1, 76 // (8 + max(map(len, names))))
        figure.set_figheight(figure.get_figheight() + _LEGEND_ROW_INCHES * ceil(len(names) / columns))
        figure.legend(marks, names, loc="outside upper center", ncols=columns, frameon=False)


def _scale_axis(axes: Axes, which: str, log: bool, from_zero: bool) -> None:
    if log:
        axes.set(**{f"{which}scale": "log"})
        # The default labels are written as mathematics, which is switched off.
        axis = getattr(axes, f"{which}axis")
        low, high = axis.get_view_interval()
        if high < 10 * low:
            axis.set_major_locator(AutoLocator())
        elif high < 1000 * low:
            axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axis.set_major_formatter("{x:g}")
        axis.set_minor_formatter(NullFormatter())
    elif from_zero:
        lowest, highest = getattr(axes.dataLim, f"interval{which}")
        if 0 <= lowest <= highest and highest > 0:
            axes.set(**{f"{which}lim": (0, 1.05 * highest)})


def _plot(chart: Plot, axes: Axes, figure: Figure) -> None:
    (x_scale, x_title), (y_scale, y_title) = chart.scales()
    lines = []
    for index, series in enumerate(chart.series):
        x, y, colour = scaled(series.x, x_scale), scaled(series.y, y_scale), colour_of(series, index)
        style = dict(_STYLES[series.style])
        if series.shape:
            style["marker"] = _SHAPES[series.shape]
        lines += axes.plot(x, y, color=colour, linewidth=1.3, **style)
        if series.bars and series.low is not None and series.high is not None:
            axes.vlines(x, scaled(series.low, y_scale), scaled(series.high, y_scale), colour, alpha=0.5)
    axes.set(xlabel=x_title, ylabel=y_title)
    axes.grid()
    _scale_axis(axes, "x", chart.x.log, chart.x.from_zero)
    _scale_axis(axes, "y", chart.y.log, chart.y.from_zero)
    if chart.x_names:
        axes.set_xticks(range(len(chart.x_names)), chart.x_names)
    listed = {line: one.name for line, one in zip(lines, chart.series, strict=True) if one.in_legend}
    _legend(figure, list(listed), list(listed.values()))


def _bars(chart: BarChart, axes: Axes, figure: Figure) -> None:
    marks = []
    for index, bars in enumerate(chart.bars):
        centres, thickness, starts, lengths = chart.geometry(index)
        colour = colour_of(bars, index)
        marks.append(
            axes.barh(centres, lengths, thickness, starts, color=colour, ec=colour, lw=0.4 * (lengths != 0))
        )
    axes.set_yticks(range(len(chart.categories)), chart.categories)
    axes.set(xlabel=chart.scale()[1], ylim=(len(chart.categories) - 0.5, -0.5))
    axes.grid(axis="x")
    _scale_axis(axes, "x", chart.x.log, chart.x.from_zero)
    _legend(figure, marks, [bars.name for bars in chart.bars])


def _patch_map(chart: PatchMap, axes: Axes, figure: Figure) -> None:
    scale, title = chart.scale()
    figure.colorbar(axes.imshow(chart.values / scale, vmin=0, interpolation="none"), label=title)
    axes.set(xlabel="Patch column", ylabel="Patch row")
