"""Numbers as an engineer writes them."""

import math
from collections.abc import Sequence
from typing import TypeGuard

from sensor_sim.csv_cells import NUMBER

MISSING = "n/a"
TIMES = "\N{MULTIPLICATION SIGN}"
_PREFIXES = dict(zip(range(-18, 16, 3), [*"afpnµm", "", *"kMGTP"], strict=True))


def known(value: float | None) -> TypeGuard[float]:
    """False for JSON's null and a table's NaN."""
    return value is not None and math.isfinite(value)


def prefix_for(value: float) -> tuple[float, str]:
    """The scale and SI prefix that put three digits of `value` between 1 and 999."""
    exponent = int(f"{value:.2e}".partition("e")[2]) // 3 * 3
    exponent = min(max(exponent, min(_PREFIXES)), max(_PREFIXES))
    return 10.0**exponent, _PREFIXES[exponent]


def quantity(value: float | None, unit: str, *, signed: bool = False, digits: int = 3) -> str:
    """0.0041 W as `4.1 mW`."""
    if not known(value):
        return MISSING
    scale, prefix = prefix_for(value)
    sign = "+" if signed and value else ""
    return f"{value / scale or 0:{sign}.{digits}g} {prefix}{unit}".rstrip()


def percent(fraction: float | None, *, signed: bool = False) -> str:
    """0.357 as `35.7%`. What is not exactly none or all is never rounded to 0% or 100%."""
    if not known(fraction):
        return MISSING
    decimals = 1
    while decimals < 6 and abs(fraction) not in (0, 1) and round(abs(fraction) * 100, decimals) in (0, 100):
        decimals += 1
    sign = "+" if signed and fraction else ""
    return f"{fraction * 100:{sign},.{decimals}f}".rstrip("0").rstrip(".") + "%"


def score(
    value: float | None, low: float | None = None, high: float | None = None, *, signed: bool = False
) -> str:
    """A fraction with its interval, if it has one: `0.747 (0.702 to 0.790)`."""
    if not known(value):
        return MISSING
    style = "+.3f" if signed else ".3f"
    interval = f" ({low:{style}} to {high:{style}})" if known(low) and known(high) else ""
    return f"{value:{style}}{interval}"


def capitalized(text: str) -> str:
    """With a capital first letter, unless the first word has a capital of its own, as mAP does."""
    return text[0].upper() + text[1:] if text[:2].islower() else text


def listed(words: Sequence[str]) -> str:
    """`a, b and c`."""
    *others, last = words
    return f"{', '.join(others)} and {last}" if others else last


def count(number: int, noun: str) -> str:
    """`1 frame`, `1,200 frames`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def duration(seconds: float | None) -> str:
    """Like `quantity`, but in hours or days once it is long."""
    for unit, unit_s in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if known(seconds) and seconds >= 2 * unit_s:
            return f"{seconds / unit_s:,.1f} {unit}"
    return quantity(seconds, "s")


def change(value: float | None, reference: float | None) -> float | None:
    """The relative change from `reference`, or None where there is none to state."""
    if not known(value) or not known(reference):
        return None
    if math.isclose(value, reference, rel_tol=1e-9):
        return 0.0
    return value / reference - 1 if reference else None


def setting(value: float, unit: str) -> str:
    """A parameter, with enough digits to type it back in."""
    if unit == "%":
        return f"{value * 100:.6g}%"
    return quantity(value, unit, digits=7) if unit else f"{value:.15g}"


def typed_setting(value: object, unit: object) -> str:
    """A cell of a table whose settings may be numbers, numbers as text, switches, words or unset."""
    text = str(value)
    if text in ("None", "null") or (isinstance(value, float) and math.isnan(value)):
        return "default"
    if NUMBER.fullmatch(text):
        return setting(float(text), unit if isinstance(unit, str) else "")
    return text.lower() if text in ("True", "False") else text


def amount(number: float) -> str:
    """A count of the ledger, which may be a fraction of a second."""
    return f"{number:,.0f}" if number >= 1000 else f"{number:.4g}"
