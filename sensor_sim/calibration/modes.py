"""A chip's measured modes, from a CSV file or a table."""

import csv
import io
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, get_args

import pandas as pd

from sensor_sim.energy.supply import Rail
from sensor_sim.errors import InputError
from sensor_sim.scenario.load import parse_value
from sensor_sim.scenario.schema import fields, units
from sensor_sim.scenario.settings import anchor_paths, check_key
from sensor_sim.scenario.units import parse_quantity

MAX_BYTES = 1_000_000
MAX_MODES = 200
RAILS = get_args(Rail)
_RAIL_POWERS = [f"{rail}_power" for rail in RAILS]
_MEASURED = {"power": "W", "frame_time": "s"} | dict.fromkeys(_RAIL_POWERS, "W")
_ALIASES = {"sensor_power_w": "power (W)", "power_w": "power (W)", "frame_time_s": "frame_time (s)"}
_IGNORED = "note"
_TEXT = ("mode", "source", _IGNORED)
_NOT_MEASURED = ("", "-", "\N{EN DASH}", "\N{EM DASH}", "n/a", "#n/a", "na", "nan", "null")
_BOUND_SIGNS = "<=≤ "
_HEADING = re.compile(r"(.*?)\s*(?:[(\[]\s*(.*?)\s*[)\]])?", re.DOTALL)
_NUMBER = re.compile(r"[-+]?[.,]?\d")
_MAYBE_THOUSANDS = re.compile(r"[1-9]\d{0,2}([.,]\d{3})+(?![\d.,])")
_DECIMAL_COMMA = re.compile(r"\d+,\d+(?![\d.,])")

Rows = Sequence[tuple[int, Sequence[str]]]
"""Line number and cells."""


@dataclass(frozen=True)
class Mode:
    name: str
    settings: Mapping[str, Any]
    power_w: float = math.nan
    """NaN where it was not measured."""
    power_is_bound: bool = False
    frame_time_s: float = math.nan
    """The shortest frame period that the chip sustains in this mode."""
    source: str = ""
    rails_w: tuple[float, ...] = (math.nan,) * len(RAILS)
    """The parts of `power_w`, in the order of RAILS."""


@dataclass(frozen=True)
class _Column:
    key: str
    unit: str = ""

    @classmethod
    def of(cls, heading: str) -> _Column:
        match = _HEADING.fullmatch(_ALIASES.get(heading.lower(), heading))
        assert match
        key, unit = re.sub(r"[\s-]+", "_", match[1].lower()), (match[2] or "").replace(" ", "")
        if key in _MEASURED:  # in a heading in capitals, MW is still milliwatts
            unit = unit.lower().replace("w", "W")
        return cls(key, unit.replace("HZ", "Hz"))

    @property
    def is_setting(self) -> bool:
        return self.key not in ("", *_TEXT, *_MEASURED)


def read_modes(table: str | Path | pd.DataFrame) -> list[Mode]:
    """Columns are `sensor.*` and `policy.*` keys, `power` or `frame_time` or both, and optional text."""
    if isinstance(table, pd.DataFrame):
        name, folder, text = "The table of modes", Path.cwd(), table.to_csv(index=False)
    else:
        name, folder, text = str(table), Path(table).parent, _read_text(Path(table))
    try:
        return _modes(*_split(text), folder)
    except (InputError, csv.Error) as error:
        raise InputError(f"{name}: {error}") from None


def _read_text(path: Path) -> str:
    if not path.is_file():
        raise InputError(f"{path}: no such file.")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_BYTES:,} bytes for a table of modes.")
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8'.") from None


def _split(text: str) -> tuple[list[_Column], Rows]:
    """The header is the first line that names a measurement; it also shows the delimiter."""
    for delimiter in ",;\t|":
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        rows = [(reader.line_num, [" ".join(cell.split()) for cell in row]) for row in reader]
        for place, (_, header) in enumerate(rows):
            columns = [_Column.of(heading[:200]) for heading in header]
            if any(column.key in _MEASURED for column in columns) and sum(map(bool, header)) > 1:
                body = [row for row in rows[place + 1 :] if row[1] != header and not _is_filler(row[1])]
                return columns, body
    raise InputError(
        "found no header with a `power` or `frame_time` column, "
        "such as: mode,sensor.height,sensor.width,sensor.frame_rate,power (mW)"
    )


def _is_filler(cells: Sequence[str]) -> bool:
    """A blank line or a comment. `#1` may name a mode."""
    return not any(cells) or bool(re.match(r"#(\s|$)", cells[0]))


def _is_remark(column: _Column, cells: Sequence[str]) -> bool:
    """A column of the user's own words. One that may be a misnamed setting is refused instead."""
    names = {key.rpartition(".")[2] for key in fields()}
    may_be_setting = "." in column.key or column.key in names
    return column.is_setting and not may_be_setting and not any(_NUMBER.match(cell) for cell in cells)


def _check_columns(columns: Sequence[_Column]) -> None:
    keys = [column.key for column in columns if column.key not in ("", _IGNORED)]
    for column in columns:
        if keys.count(column.key) > 1:
            raise InputError(f"there are two columns named {column.key}.")
        if column.is_setting:
            try:
                check_key(column.key)
            except InputError as error:
                raise InputError(f"{error} To keep a column of your own, name it `{_IGNORED}`.") from None
            if column.key not in fields() or not column.key.startswith(("sensor.", "policy.")):
                raise InputError(f"column {column.key} is not a single setting of `sensor` or `policy`.")


def _has_decimal_commas(columns: Sequence[_Column], rows: Rows) -> bool:
    numbers = [
        cell.lstrip(_BOUND_SIGNS)
        for _, cells in rows
        for column, cell in zip(columns, cells, strict=False)
        if column.key not in _TEXT
    ]
    return any(_DECIMAL_COMMA.match(cell) and not _MAYBE_THOUSANDS.match(cell) for cell in numbers)


def _modes(columns: Sequence[_Column], rows: Rows, folder: Path) -> list[Mode]:
    columns = list(columns)
    for index, column in enumerate(columns):
        if _is_remark(column, [cells[index] for _, cells in rows if index < len(cells)]):
            columns[index] = _Column(_IGNORED)
    _check_columns(columns)
    if not 0 < len(rows) <= MAX_MODES:
        raise InputError(f"it has {len(rows):,} modes. Give from 1 to {MAX_MODES}.")
    decimal_comma = _has_decimal_commas(columns, rows)
    modes = []
    for line, cells in rows:
        try:
            modes.append(_mode(columns, cells, f"line {line}", decimal_comma, folder))
        except InputError as error:
            raise InputError(f"line {line}: {error}") from None
    return modes


def _mode(
    columns: Sequence[_Column], cells: Sequence[str], place: str, decimal_comma: bool, folder: Path
) -> Mode:
    if any(cells[len(columns) :]):
        raise InputError("it has more cells than the header. Put quotes around a cell that holds a comma.")
    given = dict.fromkeys((*_TEXT, *_MEASURED), "")
    settings = {}
    for index, column in enumerate(columns):
        cell = cells[index] if index < len(cells) else ""
        if not column.key and cell and index:  # a first column with no name is a row number
            raise InputError(f"'{cell}' is in a column that has no name.")
        if column.key in _TEXT:
            given[column.key] = cell
        elif column.key in _MEASURED:
            given[column.key] = _number(column, cell, decimal_comma)
        elif column.key and cell:
            text = _number(column, cell, decimal_comma)
            settings[column.key] = text if column.key == "sensor.preset" else parse_value(column.key, text)
        elif column.key and fields()[column.key].default is not None:
            raise InputError(f"{column.key} is empty. Each row under the header must be one whole mode.")
    return build_mode(given["mode"] or place, anchor_paths(settings, folder), given)


def _number(column: _Column, cell: str, decimal_comma: bool) -> str:
    """A numeric cell with a decimal point and the column's unit. Other text is left as it is."""
    number = cell.lstrip(_BOUND_SIGNS)
    if not _NUMBER.match(number):
        return cell
    counts_things = column.key not in _MEASURED and column.key not in units()
    foreign_mark = "." if decimal_comma else ","
    if foreign_mark in number or (counts_things and _MAYBE_THOUSANDS.match(number)):
        raise InputError(
            f"{column.key}: cannot tell the decimal mark in '{cell}'. "
            "Write no thousands separators, and use decimal points throughout."
        )
    takes_unit = column.unit and not counts_things and number[-1] in "0123456789."
    return cell.replace(",", ".") + (f" {column.unit}" if takes_unit else "")


def build_mode(name: str, settings: Mapping[str, Any], given: Mapping[str, str]) -> Mode:
    """`given` holds the measurements and `source` as they are written. `<4 mW` is a bound."""
    power = given.get("power", "")
    mode = Mode(
        name,
        settings,
        _measurement("power", power.lstrip(_BOUND_SIGNS)),
        power.startswith(("<", "≤")),
        _measurement("frame_time", given.get("frame_time", "")),
        given.get("source", ""),
        tuple(_measurement(key, given.get(key, "")) for key in _RAIL_POWERS),
    )
    if math.isnan(mode.power_w):
        mode = replace(mode, power_w=sum(mode.rails_w))
    if math.isnan(mode.power_w) and math.isnan(mode.frame_time_s):
        raise InputError("it has neither a power nor a frame_time.")
    return mode


def _measurement(key: str, text: str) -> float:
    if text.lower() in _NOT_MEASURED:
        return math.nan
    unit = _MEASURED[key]
    try:
        value = parse_quantity(text, unit)
    except ValueError as error:
        raise InputError(f"{key} = '{text}': {error}.") from None
    if not text[-1].isalpha():
        raise InputError(
            f"{key} = '{text}' has no unit. Write '{text} m{unit}', or '{key} (m{unit})' on top."
        )
    if not 1e-12 <= value <= 1e4:
        raise InputError(f"{key} = '{text}' must be between 1 p{unit} and 10 k{unit}.")
    return value
