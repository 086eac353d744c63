"""The model's scores against people's: raw and as differences, by item and by verb."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ...suites import Suite
from ..errors import BenchError
from ..stats import Codes, Floats, encode
from .intervals import Bounded, resampled
from .people import People

COEFFICIENTS = ("pearson", "spearman", "kendall")
FEWEST_POINTS = 3


class Units(NamedTuple):
    """What intervals resample, and which of them each pair belongs to."""

    kind: str
    codes: Codes
    names: Sequence[str]

    @classmethod
    def of(cls, suite: Suite) -> "Units":
        pairs = suite.pairs
        figures = {(pair.paradigm, pair.human) for pair in pairs}
        if all("verb" in pair.conditions for pair in pairs):
            return cls("verb", *encode(str(pair.conditions["verb"]) for pair in pairs))
        if pairs[0].human is not None and len(figures) == len(dict(figures)) < len(pairs):
            return cls("paradigm", *encode(pair.paradigm for pair in pairs))  # BLiMP has one figure for each.
        codes, names = encode(pair.group for pair in pairs)
        return cls("group" if len(names) < len(pairs) else "item", codes, names)


@dataclass(frozen=True)
class View:
    """One way to make points of a table like `People.means`. A point is the mean of some of its cells."""

    scores: str
    level: str
    cells: Codes
    point: Codes
    """Which point each of the cells goes into."""
    row: Codes
    """For each point, one of its pairs."""
    column: Codes

    def points(self, table: Floats) -> Floats:
        return np.bincount(self.point, table.ravel()[self.cells]) / np.bincount(self.point)


def views(people: People, units: Units) -> list[View]:
    """Those that the ratings allow, the headline first. Ratings that allow no correlation are an error."""
    found = []
    for scores, columns in (("difference", [2]), ("raw", [0, 1])):
        rated = np.isin(np.arange(3), columns) & ~np.isnan(people.means)
        if not rated.any():
            continue
        cells, (rows, sides) = np.flatnonzero(rated), rated.nonzero()
        found.append(View(scores, "item", cells, np.arange(len(cells)), rows, sides))
        # A verb's two forms stay apart: their mean would cancel the very preference that is studied.
        _, first, point = np.unique(units.codes[rows] * 3 + sides, return_index=True, return_inverse=True)
        if units.kind != "item" and len(units.names) >= FEWEST_POINTS:
            found.append(View(scores, units.kind, cells, point, rows[first], sides[first]))
    if found:
        given = [view.points(people.means) for view in found if view.level == "item"][-1]
        if len(people.means) < FEWEST_POINTS:
            raise BenchError(f"A correlation needs at least {FEWEST_POINTS} rated items, not {len(people.means)}.")
        if _constant(given):
            raise BenchError(
                f"Every item has the same mean rating, {given[0]:g}, so nothing can be correlated with them. "
                "Check the column of ratings."
            )
    return found


@dataclass(frozen=True)
class Correlation:
    """How far a model and people agree, in one view."""

    scores: str
    """`raw`, a point per sentence; or `difference`, a point per pair: the first sentence less the second."""
    level: str
    """`item`, or `verb` and the like, whose points are means."""
    pearson: Bounded
    spearman: Bounded
    kendall: Bounded
    """Tau-b, which allows for ties."""
    reliability: float | None
    """The raters' split-half reliability, if single raters are known."""
    model: Floats = field(repr=False)
    people: Floats = field(repr=False)
    view: View = field(repr=False)

    @property
    def n(self) -> int:
        return len(self.model)

    def record(self) -> dict[str, Any]:
        figures: dict[str, Bounded] = {name: getattr(self, name) for name in COEFFICIENTS}
        return {
            "scores": self.scores,
            "level": self.level,
            "n": self.n,
            **{name: figure.value for name, figure in figures.items()},
            "ci": {name: figure.ci for name, figure in figures.items()},
            "reliability": self.reliability,
        }


def correlate(scores: Floats, people: People, units: Units) -> list[Correlation]:
    """`scores` is [pairs, 2]: the model's score for each sentence."""
    table, chosen = np.column_stack([scores, scores[:, 0] - scores[:, 1]]), views(people, units)
    splits = [[_half_against_half(view, *halves) for view in chosen] for halves in people.halves()]
    return [
        _correlation(view, view.points(table), view.points(people.means), units, [split[index] for split in splits])
        for index, view in enumerate(chosen)
    ]


def _correlation(view: View, model: Floats, people: Floats, units: Units, halves: list[float]) -> Correlation:
    from scipy.stats import kendalltau

    unit = units.codes[view.row]
    model_places, people_places = _places(model), _places(people)

    def coefficients(counts: Codes) -> list[float]:
        drawn = np.repeat(np.arange(len(unit)), counts[unit])
        if np.isnan(linear := _pearson(model[drawn], people[drawn])):
            return [np.nan] * len(COEFFICIENTS)
        x, y = model_places[drawn], people_places[drawn]
        return [linear, _pearson(_ranks(x), _ranks(y)), float(kendalltau(x, y, method="asymptotic").statistic)]

    pearson, spearman, kendall = resampled(coefficients, len(units.names))
    return Correlation(view.scores, view.level, pearson, spearman, kendall, _reliability(halves), model, people, view)


def _half_against_half(view: View, one: Floats, other: Floats) -> float:
    """Cells with a single rater have no two halves, and are left out."""
    x, y = one.ravel()[view.cells], other.ravel()[view.cells]
    both = ~np.isnan(x + y)
    counts = np.bincount(view.point[both])
    return _pearson(*(np.bincount(view.point[both], half[both])[counts > 0] / counts[counts > 0] for half in (x, y)))


def _reliability(halves: list[float]) -> float | None:
    """The mean correlation of two halves, stepped up to the whole panel by the Spearman-Brown formula."""
    if np.isnan(halves).all():
        return None
    half = max(0.0, float(np.nanmean(halves)))
    return 2 * half / (1 + half)


def _pearson(x: Floats, y: Floats) -> float:
    if len(x) < FEWEST_POINTS or _constant(x) or _constant(y):
        return np.nan
    return float(np.corrcoef(x, y)[0, 1])


def _constant(values: Floats) -> bool:
    return bool(np.ptp(values) <= 1e-11 * abs(values).max())


def _places(values: Floats) -> Codes:
    """Each value's place among the distinct ones. Means that are equal on paper, as 4.3 - 4.1 and 3.3 - 3.1, tie."""
    order = np.argsort(values)
    places = np.empty(len(values), np.min_scalar_type(len(values)))  # Short integers are sorted in linear time.
    places[order] = np.append(0, np.cumsum(np.diff(values[order]) > 1e-11 * abs(values).max()))
    return places


def _ranks(places: Codes) -> Floats:
    """Ranks without sorting, up to a constant. Ties share their mean rank."""
    counts = np.bincount(places)
    ranks: Floats = (np.cumsum(counts) - counts / 2)[places]
    return ranks
