"""A range of values to try, written as `LOW..HIGH` or `LOW..HIGH:STEPS`."""

import math
import re
from typing import Any

import numpy as np

from sensor_sim.errors import InputError
from sensor_sim.scenario.schema import price_keys, units
from sensor_sim.scenario.units import parse_quantity

STEPS, PRICE_STEPS, MAX_STEPS = 101, 11, 10_000
_NUMBER = re.compile(r"[-+]?[\d.]+(?:[eE][-+]?\d+)?")
_END = r"[-+]?\.?\d[^:/\\]*?(?:/s)?"  # a number and its unit, but not a path such as 1/../2
_RANGE = re.compile(rf"\s*(?P<low>{_END})\s*\.\.\s*(?P<high>{_END})\s*(?::\s*(?P<steps>\d{{1,9}}))?\s*")


def is_range(value: Any) -> bool:
    return isinstance(value, str) and _RANGE.fullmatch(value) is not None


def _in_si_units(low: str, high: str, unit: str) -> tuple[float, float]:
    """`1..10 kHz` is refused: its low end would be 1 Hz here, but 1 kHz to most readers."""
    low_unit, high_unit = (_NUMBER.sub("", end, count=1) for end in (low, high))
    for end, own, other in (low, low_unit, high_unit), (high, high_unit, low_unit):
        if other and not own and parse_quantity(end + other, unit) != parse_quantity(end, unit):
            raise ValueError("write the unit at both ends")
    return parse_quantity(low, unit), parse_quantity(high, unit)


def expanded(key: str, value: Any) -> list[Any]:
    """The steps of a range, or else the value alone. Over a decade or more, steps have equal ratios."""
    if not (isinstance(value, str) and (match := _RANGE.fullmatch(value))):
        return [value]
    ends, unit = (match["low"], match["high"]), units().get(key, "%")
    steps = int(match["steps"] or (PRICE_STEPS if key in price_keys() else STEPS))
    try:
        if "..." in value:
            raise ValueError("put two dots between its ends")
        low, high = _in_si_units(*ends, unit)
        if not (low < high < math.inf and 2 <= steps <= MAX_STEPS):
            raise ValueError(f"give the low end first, and 2 to {MAX_STEPS:,} steps")
    except ValueError as error:
        raise InputError(f"{key}: '{value}' is no range: {error}.") from None
    spaced = np.geomspace if 0 < 10 * low <= high else np.linspace
    inner = spaced(low, high, steps)[1:-1]
    counts_things = key not in units() and all(end.lstrip("+-").isdigit() for end in ends)
    if counts_things or unit == "B":
        return sorted({round(one) for one in (low, *inner, high)})
    rounded = (float(f"{one:.4g}") for one in inner)
    return sorted({low, high, *(one for one in rounded if low < one < high)})
