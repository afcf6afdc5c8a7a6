"""How the points of a sweep fall into curves: which key is the x axis, the colour and the shape."""

from dataclasses import dataclass, replace
from functools import partial

import pandas as pd

from sensor_sim.report import points
from sensor_sim.report.charts import GREY, PALETTE, SHAPES, Axis, Plot, Series, Style
from sensor_sim.scenario.schema import price_keys
from sensor_sim.wording import typed_setting

MAX_WITH_BARS = 24
"""With more points, their intervals would hide the curves."""


def point_names(texts: pd.DataFrame) -> pd.Series:
    """Such as `bits 8, type sar`, from each point's settings as text."""
    ends = [key.removesuffix(".name").rpartition(".")[2] for key in texts]
    short = ends if len(set(ends)) == len(ends) else list(texts)
    names = [", ".join(map(" ".join, zip(short, row, strict=True))) for row in texts.to_numpy()]
    return pd.Series(names, texts.index, dtype=object)


@dataclass(frozen=True)
class Curves:
    """The points against the numeric key with the most values. A second key is colour, a third is shape."""

    x: Axis
    x_names: list[str]
    rows: pd.DataFrame
    """With the columns `x`, `curve`, `colour` and `shape`."""
    joined: bool
    legend: list[Series]
    """With both colours and shapes, an entry for each of them stands in for one for each curve."""

    @staticmethod
    def of(good: pd.DataFrame, texts: pd.DataFrame, units: dict[str, str]) -> Curves:
        counts = texts.nunique()
        key = max(units, key=lambda key: (counts[key] > 1, _is_numeric(good[key]), counts[key]))
        styles = _styles(good, texts.drop(columns=key), units)
        rows = good.assign(colour=0, shape=0, curve=point_names(styles) + good["mark"])
        for style, styled_key in zip(("colour", "shape"), styles, strict=False):
            rows[style] = pd.factorize(styles[styled_key])[0]

        if _is_numeric(good[key]):
            axis = replace(points.fitted(Axis(key, units[key]), good[key]), from_zero=False)
            rows["x"] = good[key]
            return Curves(axis, [], rows, not rows.duplicated(["curve", "x"]).any(), _legend(styles))
        places, names = pd.factorize(texts[key] + good["mark"] if key == "policy.name" else texts[key])
        curves = pd.factorize(rows["curve"])[0]
        rows["x"] = places + 0.6 * (curves - curves.max() / 2) / (curves.max() + 1)  # side by side
        return Curves(Axis(key), list(names), rows, False, _legend(styles))

    def series(self, x: str, y: str) -> list[Series]:
        style: Style = "both" if self.joined else "points"
        bars, found = len(self.rows) <= MAX_WITH_BARS, []
        for label, part in self.rows.groupby("curve", sort=False):
            colour, shape = part[["colour", "shape"]].iloc[0]
            one = points.series(str(label) or "points", part.sort_values("x"), x, y, style, PALETTE[colour])
            found.append(replace(one, shape=int(shape), in_legend=not self.legend, bars=bars))
        return found + self.legend

    def plot(self, name: str, column: str, y: Axis, caption: str) -> Plot:
        series = [*self.series("x", column), *points.marks(self.rows, "x", column)]
        return Plot(name, y.title, caption, self.x, y, series, self.x_names)


def _is_numeric(values: pd.Series) -> bool:
    return values.dtype.kind in "if" and bool(values.notna().all())


def _styles(good: pd.DataFrame, texts: pd.DataFrame, units: dict[str, str]) -> pd.DataFrame:
    """Up to two columns of text: what gives a point its colour, and what gives it its shape."""
    counts = texts.nunique()
    keys = [key for key in texts if counts[key] > 1]
    keys.sort(key=lambda key: (counts[key] > len(PALETTE), key in price_keys(), -counts[key]))
    if keys and counts[keys[0]] > len(PALETTE):
        values = good[keys[0]]
        return _banded(values, units[keys[0]]).to_frame() if _is_numeric(values) else texts[[]]
    has_shapes = len(keys) > 1 and counts[keys[1]] <= SHAPES
    return texts[keys[:2] if has_shapes else keys[:1]]


def _legend(styles: pd.DataFrame) -> list[Series]:
    def entry(name: str, colour: str, shape: int = 0) -> Series:
        return Series(name, [None], [None], style="points", colour=colour, shape=shape)

    if styles.shape[1] < 2:
        return []
    colours, shapes = (point_names(styles[[key]]).unique() for key in styles)
    return [
        *(entry(name, PALETTE[place]) for place, name in enumerate(colours)),
        *(entry(name, GREY, place) for place, name in enumerate(shapes)),
    ]


def _banded(values: pd.Series, unit: str) -> pd.Series:
    """Many numbers as a few ranges, such as `1 pJ to 4 pJ`."""
    bands = values.groupby(pd.cut(values.rank(method="dense"), SHAPES, labels=False))
    low, high = (bands.transform(end).map(partial(typed_setting, unit=unit)) for end in ("min", "max"))
    return low + " to " + high
