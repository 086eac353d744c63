"""The parts of a document, before it gets a format. A plain string is a paragraph."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

from ..stats import Effect, Estimate

MOST_LINES = 8
"""More models than this cannot be told apart in one figure."""


class Number(NamedTuple):
    """A figure as it is printed, and the value that it sorts by. Unlike a string, it holds nothing of a user's."""

    text: str
    value: float


Cell = str | Number


class Heading(NamedTuple):
    text: str
    level: int = 2


class Table(NamedTuple):
    title: str
    headers: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    note: str = ""

    def numeric(self) -> list[bool]:
        """Which columns hold figures alone."""
        return [
            all(isinstance(row[column], Number) or not row[column] for row in self.rows)
            for column in range(len(self.headers))
        ]

    def without_empty_columns(self) -> "Table":
        kept = [any(row[column] for row in self.rows) for column in range(len(self.headers))]
        rows = [list(compress(row, kept)) for row in self.rows]
        return self._replace(headers=list(compress(self.headers, kept)), rows=rows)


class Image(NamedTuple):
    description: str
    source: str
    """A relative path or a data URL."""


class Fold(NamedTuple):
    """Blocks that a page shows on a click."""

    summary: str
    blocks: Sequence["Block"]


Block = str | Heading | Table | Image | Fold


def percent(found: Estimate) -> str:
    """`84.1 [82.9, 85.3]`."""
    return f"{100 * found.accuracy:.1f} [{100 * found.ci[0]:.1f}, {100 * found.ci[1]:.1f}]"


def points(found: Effect) -> str:
    """`+2.4 [-0.3, +5.1]`."""
    return f"{100 * found.difference:+z.1f} [{100 * found.ci[0]:+.1f}, {100 * found.ci[1]:+.1f}]"


def figure(found: Estimate | Effect | None) -> Cell:
    """An accuracy in percent or a difference in points, with its interval."""
    if found is None:
        return ""
    if isinstance(found, Estimate):
        return Number(percent(found), found.accuracy)
    return Number(points(found), found.difference)


def share(fraction: float | None) -> Cell:
    """A percentage without an interval."""
    return "" if fraction is None else Number(f"{100 * fraction:.1f}", fraction)


def count(number: int | None) -> Cell:
    return "" if number is None else Number(f"{number:,}", number)


def rounded(number: float) -> str:
    """`124M`, `1.5B`."""
    for unit, size in (("T", 1e12), ("B", 1e9), ("M", 1e6), ("k", 1e3)):
        if float(f"{number:.3g}") >= size:
            return f"{float(f'{number / size:.3g}'):g}{unit}"
    return f"{number:g}"


def text_of(cell: Cell) -> str:
    return cell.text if isinstance(cell, Number) else cell
