"""How strongly a model prefers the first form: overall, by class, by condition and by verb."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...suites import Suite
from ...suites.check import MAX_LEVELS
from ..layout import Layout, Value
from ..stats import Codes, Flags, Floats
from .correlation import Units
from .intervals import Bounded, resampled

MEASURES = {
    "sum": "log-probability (nats)",
    "mean": "log-probability per token (nats)",
    "slor": "SLOR (nats per word)",
    "prompt": "prompted rating (1 to 5)",
}
CONTROL = "control"
"""The phenomenon that the other pairs of a suite are measured against, if it has one of this name."""


@dataclass(frozen=True)
class Preference:
    """Means over some pairs."""

    n: int
    preference: Bounded
    """From 0, always the second form, to 100, always the first."""
    difference: Bounded
    """The first sentence's score less the second's."""
    effect: Bounded | None = None
    """The preference on the pairs that are no controls, less that on the controls."""

    def record(self) -> dict[str, Any]:
        figures = {"preference": self.preference, "difference": self.difference, "effect": self.effect}
        given = {name: figure for name, figure in figures.items() if figure}
        intervals = {name: figure.ci for name, figure in given.items()}
        return {"n": self.n, **{name: figure.value for name, figure in given.items()}, "ci": intervals}


def on_scale(differences: Floats, measure: str) -> Floats:
    """Each pair's preference from 0 to 100, where 50 is indifference."""
    from scipy.special import expit

    if measure == "sum":  # The first sentence's share of the probability that the two have together.
        return np.asarray(100 * expit(differences), dtype=np.float64)
    if measure == "prompt":  # Ratings from 1 to 5 differ by at most 4.
        return 50 + 12.5 * differences
    # Scores per word are no probabilities, so only the choice counts.
    return np.asarray(50 + 50 * np.sign(differences), dtype=np.float64)


class Preferences:
    """A suite's differences, summarised for any of its parts."""

    def __init__(self, suite: Suite, differences: Floats, measure: str) -> None:
        self._layout, self._units = Layout.of(suite.pairs), Units.of(suite)
        self._values = np.stack([on_scale(differences, measure), differences])
        self._control = self._layout.having("phenomenon", CONTROL)

    def overall(self) -> Preference:
        return self._of(np.arange(len(self._layout)))

    def by(self) -> dict[str, dict[Value, Preference]]:
        """For each key that has a few values, and for the verbs. Values keep the suite's order."""
        return {
            key: {value: self._of(rows) for value, rows in self._cells(key).items()}
            for key in self._layout.columns
            if key == "verb" or 1 < len(self._layout.values(key)) <= MAX_LEVELS
        }

    def _cells(self, key: str) -> dict[Value, Codes]:
        rows: dict[Value, list[int]] = defaultdict(list)
        for row, value in enumerate(self._layout.columns[key]):
            if value is not None:
                rows[value].append(row)
        return {value: np.array(members) for value, members in rows.items()}

    def _of(self, rows: Codes) -> Preference:
        preference, difference = self._means(rows, np.ones(len(rows), dtype=bool))
        if self._control[rows].all() or not self._control.any():
            return Preference(len(rows), preference, difference)
        # A class is measured against all controls, and a wording or a verb against its own.
        both = rows if self._control[rows].any() else np.concatenate([rows, np.flatnonzero(self._control)])
        return Preference(len(rows), preference, difference, self._means(both, ~self._control[both])[0])

    def _means(self, rows: Codes, added: Flags) -> list[Bounded]:
        """The means of the rows that are `added`, less those of the others, if there are any."""
        names, unit = np.unique(self._units.codes[rows], return_inverse=True)
        columns = np.vstack([np.ones(len(rows)), self._values[:, rows]])
        # For each side, [count, preference, difference] x units
        sides = [
            (sign, np.stack([np.bincount(unit[side], column[side], len(names)) for column in columns]))
            for sign, side in ((+1, added), (-1, ~added))
            if side.any()
        ]

        def means(counts: Codes) -> list[float]:
            with np.errstate(invalid="ignore"):
                return list(np.sum([sign * (sums[1:] @ counts) / (sums[0] @ counts) for sign, sums in sides], axis=0))

        return resampled(means, len(names))
