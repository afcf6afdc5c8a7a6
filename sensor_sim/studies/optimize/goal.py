"""What a search asks for: requirements on the columns of `points.csv`, and one column to make best."""

import math
import re
from collections.abc import Collection
from dataclasses import dataclass

from sensor_sim.errors import InputError, suggest
from sensor_sim.results.verdicts import KEEP, RANK_BY, cost_column
from sensor_sim.scenario.schema import units
from sensor_sim.scenario.search import SearchSettings
from sensor_sim.scenario.units import parse_quantity
from sensor_sim.studies.tables import Row

_REQUIREMENT = re.compile(r"\s*([\w.]+)\s*(<=|>=|<|>)([^<>]+)")
_SHARE_COLUMN = re.compile("^retained|_saving|_fraction$")
_SURELY_PERCENT = 2  # a share may be a little over 1, as when a design beats full readout
_UNIT_BY_ENDING = {"bytes_per_s": "B/s", "_w": "W", "_s": "s", "_bytes": "B", "_macs": "MAC", "_hz": "Hz"}


def unit_of(column: str) -> str:
    """The unit of a column of `points.csv`. `%` stands for a share."""
    if column in units():
        return units()[column]
    for ending, unit in _UNIT_BY_ENDING.items():
        if column.endswith(ending):
            return unit
    return "%" if _SHARE_COLUMN.search(column) else ""


def number(row: Row, column: str) -> float | None:
    """The cell, or None if it holds no number."""
    value = row.get(column)
    return float(value) if isinstance(value, int | float) and not math.isnan(value) else None


@dataclass(frozen=True)
class Requirement:
    column: str
    relation: str
    limit: float

    @staticmethod
    def parse(text: str) -> Requirement:
        if not (match := _REQUIREMENT.fullmatch(text.replace("≤", "<=").replace("≥", ">="))):
            raise InputError(
                f"--require: expected one COLUMN<=VALUE or COLUMN>=VALUE, such as 'system_power_w<=5 mW', "
                f"not '{text}'. In a shell, put it in quotes."
            )
        column, relation, value = match.groups()
        try:
            limit = parse_quantity(value, unit_of(column) or "%")
            if not math.isfinite(limit):
                raise ValueError("the limit must be finite")
            if _SHARE_COLUMN.search(column) and limit >= _SURELY_PERCENT and "%" not in value:
                raise ValueError("this column holds a share. For a percentage, write the % sign")
        except ValueError as error:
            raise InputError(f"--require '{text}': {error}.") from None
        return Requirement(column, relation, limit)

    def miss(self, row: Row) -> float:
        """0 if the row meets it; else by how much it does not, as a share of the larger of the two."""
        if (value := number(row, self.column)) is None:
            return 1.0
        excess = value - self.limit if "<" in self.relation else self.limit - value
        if excess == 0:
            return 0.0 if "=" in self.relation else 1e-12
        return max(excess / max(abs(value), abs(self.limit)), 0.0)


@dataclass(frozen=True)
class Goal:
    column: str
    minimize: bool
    requirements: list[Requirement]

    @staticmethod
    def of(settings: SearchSettings, has_score: bool) -> Goal:
        """With nothing asked, the least system power that keeps the score, as a sweep recommends."""
        if settings.minimize and settings.maximize:
            raise InputError("Give --minimize or --maximize, not both. Make the other a --require.")
        required = list(dict.fromkeys(map(Requirement.parse, settings.require)))
        if has_score and not (required or settings.minimize or settings.maximize):
            required = [Requirement("retained", ">=", KEEP)]
        column = settings.minimize or settings.maximize or cost_column(RANK_BY)
        return Goal(column, minimize=not settings.maximize, requirements=required)

    @property
    def columns(self) -> list[str]:
        return [self.column, *(requirement.column for requirement in self.requirements)]

    def check(self, known: Collection[str]) -> None:
        if unknown := next((column for column in self.columns if column not in known), None):
            raise InputError(f"points.csv has no column of numbers '{unknown}'. {suggest(unknown, known)}")

    def cost(self, row: Row) -> float:
        """Less is better."""
        if (value := number(row, self.column)) is None:
            return math.inf
        return value if self.minimize else -value
