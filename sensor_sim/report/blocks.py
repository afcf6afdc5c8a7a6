"""What a page is made of. Every string here is plain text: the page escapes it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from sensor_sim.report.charts import Chart

Tone = Literal["plain", "good", "warning", "bad"]


@dataclass(frozen=True)
class Lead:
    """The answer, in large type."""

    text: str


@dataclass(frozen=True)
class Link:
    """A bullet that begins with a link to one of the page's sections."""

    text: str
    section: int
    """Its place, from 0."""
    after: str = ""


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str | Link]


@dataclass(frozen=True)
class Note:
    """Something the reader must know before quoting a number."""

    title: str
    text: str
    tone: Tone = "warning"


@dataclass(frozen=True)
class Card:
    """One figure beside the figure it is measured against."""

    title: str
    value: str
    reference: str = ""
    change: str = ""
    tone: Tone = "plain"
    details: Sequence[str] = ()


@dataclass(frozen=True)
class Cell:
    """A table cell with a colour."""

    text: str
    tone: Tone = "plain"

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[Any]]
    text_columns: Sequence[int] = (0,)
    """Set flush left and wrapped. The other columns hold numbers."""
    caption: str = ""


@dataclass(frozen=True)
class Picture:
    """An SVG, PNG, JPEG, GIF or WebP file, which the page embeds."""

    path: Path
    caption: str


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Lane:
    """A strip under the replay."""

    title: str
    shares: Sequence[float]
    """How much of each equal stretch of the run it holds for."""


@dataclass(frozen=True)
class Replay:
    frames: Sequence[dict[str, Any]]
    lanes: Sequence[Lane] = ()


@dataclass(frozen=True)
class Row:
    """Blocks side by side, as far as the window is wide enough."""

    blocks: Sequence[Block]


@dataclass(frozen=True)
class Folded:
    """Blocks that open on a click."""

    title: str
    blocks: Sequence[Block]


Block = str | Lead | Bullets | Note | Card | Table | Picture | Code | Replay | Row | Folded | Chart
"""A string is a paragraph."""


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Page:
    title: str
    facts: Sequence[str]
    """Short phrases under the title, on what was run."""
    opening: Sequence[Block]
    sections: Sequence[Section] = field(default_factory=list)

    def charts(self) -> list[Chart]:
        return _charts([*self.opening, *(block for section in self.sections for block in section.blocks)])


def _charts(blocks: Sequence[Block]) -> list[Chart]:
    found: list[Chart] = []
    for block in blocks:
        if isinstance(block, Row | Folded):
            found += _charts(block.blocks)
        elif isinstance(block, Chart):
            found.append(block)
    return found
