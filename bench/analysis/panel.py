"""Several models' scores on the same pairs."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations
from typing import NamedTuple, Self

import numpy as np

from ...scoring import METHODS
from ..attractors import with_controls_apart
from ..errors import BenchError
from ..layout import Label, Layout
from ..results import Identity, Outcome, Result, Signature
from ..stats import Effect, Estimate, Flags, Floats, differences
from .choose import OPTIONS, SHORT_HASH, describe_mismatch, mismatch

AREAS = {
    "morphology": ("anaphor_agreement", "determiner_noun_agreement", "irregular_forms", "subject_verb_agreement"),
    "syntax": (
        *("argument_structure", "binding", "control_raising"),
        *("ellipsis", "filler_gap_dependency", "island_effects"),
    ),
    "semantics": ("npi_licensing", "quantifiers"),
}

Match = tuple[int, int]
"""Two models of a panel, by their rows."""


class Model(NamedTuple):
    """A row of a panel."""

    label: str
    """Its name, with whatever else tells it from the others."""
    series: str
    """The label without the training step: what the checkpoints of one run share."""
    identity: Identity
    signature: Signature


@dataclass(frozen=True)
class Panel:
    """One suite, and a row of margins for each model."""

    suite: str
    layout: Layout = field(repr=False)
    models: Sequence[Model]
    margins: Floats = field(repr=False)
    pairs: Sequence[Outcome] = field(default=(), repr=False)
    """For the sentences. A leaderboard has none."""

    @cached_property
    def won(self) -> Flags:
        return self.margins > 0

    @property
    def labels(self) -> list[str]:
        return [model.label for model in self.models]

    def only(self, rows: Sequence[int]) -> Self:
        return replace(self, models=[self.models[row] for row in rows], margins=self.margins[list(rows)])

    def accuracies(self, *keys: str) -> list[dict[Label, Estimate]]:
        """For each model, the accuracy in each cell."""
        return self.layout.accuracies(self.won, *keys)

    def overall(self) -> list[Estimate]:
        return [cells[()] for cells in self.accuracies()]

    def matches(self) -> list[Match]:
        """Every two models that have one signature. No others are ever tested against each other."""
        rows = combinations(range(len(self.models)), 2)
        return [(first, second) for first, second in rows if self.comparable(first, second)]

    def comparable(self, first: int, second: int) -> bool:
        return self.models[first].signature == self.models[second].signature

    def differences(self, matches: Sequence[Match], *keys: str) -> list[dict[Label, Effect]]:
        """For each match, the paired difference in each cell."""
        design, numbers = self.layout.cells(*keys)
        rows = differences(self.won, matches, design)
        return [{label: row[number] for label, number in numbers.items()} for row in rows]


def for_comparison(layout: Layout) -> Layout:
    """The layout with its controls apart and, if it has the usual phenomena, with their `area`."""
    area_of = {phenomenon: area for area, phenomena in AREAS.items() for phenomenon in phenomena}
    phenomena = layout.values("phenomenon")
    if "area" not in layout.columns and len(phenomena) > 1 and all(name in area_of for name in phenomena):
        layout = layout.with_column("area", [area_of[str(name)] for name in layout.columns["phenomenon"]])
    return with_controls_apart(layout)


def panels_of(results: Iterable[Result]) -> list[Panel]:
    """A panel per suite. Results that cannot stand side by side are refused."""
    distinct = _distinct(results)
    if not distinct:
        raise BenchError("There are no results to compare.")
    models = named([(result.model, result.signature) for result in distinct])
    place = {series: number for number, series in enumerate(dict.fromkeys(model.series for model in models))}
    suites: dict[str, list[tuple[Model, Result]]] = defaultdict(list)
    for model, result in zip(models, distinct, strict=True):
        suites[result.signature.suite].append((model, result))
    for rows in suites.values():
        rows.sort(key=lambda row: (place[row[0].series], row[0].identity.step or 0))
    return [_panel(suite, rows) for suite, rows in suites.items()]


def named(runs: Sequence[tuple[Identity, Signature]]) -> list[Model]:
    """A model for each run, with a label that no other model has."""
    fingerprints: dict[tuple[str, int | None], set[str | None]] = defaultdict(set)
    for identity, signature in runs:
        if signature.method != "custom":  # A user's own Scorer has another fingerprint on every suite.
            fingerprints[identity.series, identity.step].add(identity.fingerprint)
    namesakes = Counter((identity.series, identity.step, signature) for identity, signature in runs)
    methods = {signature.method for _, signature in runs}

    models = []
    seen: Counter[object] = Counter()
    for identity, signature in runs:
        series, notes = identity.series, []
        key = series, identity.step, signature
        seen[key] += 1
        if len(methods) > 1 or signature.method == "custom":
            notes.append(signature.method)
        if namesakes[key] > 1 or len(fingerprints[series, identity.step]) > 1:
            notes.append(identity.fingerprint[:SHORT_HASH] if identity.fingerprint else f"no. {seen[key]}")
        step = [f"step {identity.step}"] if identity.step is not None and series == identity.name else []
        models.append(Model(_noted(identity.name, step + notes), _noted(series, notes), identity, signature))
    return models


def _noted(name: str, notes: Sequence[str]) -> str:
    return f"{name} ({', '.join(notes)})" if notes else name


def _distinct(results: Iterable[Result]) -> list[Result]:
    """One copy of a result that lies in several folders."""
    copies = {
        (result.model.name, result.model.step, result.model.fingerprint or id(result), result.signature): result
        for result in results
    }
    return list(copies.values())


def _panel(suite: str, rows: Sequence[tuple[Model, Result]]) -> Panel:
    models, results = [model for model, _ in rows], [result for _, result in rows]
    for first, second in combinations({model.signature: model for model in models}.values(), 2):
        _refuse_mismatch(first, second)
    ids = [pair.id for pair in results[0].outcomes]
    for model, result in rows[1:]:
        if [pair.id for pair in result.outcomes] != ids:
            raise BenchError(f"{models[0].label} and {model.label} hold different pairs of {suite}. Use whole results.")
    margins = np.array([result.margins for result in results])
    return Panel(suite, for_comparison(results[0].layout), models, margins, results[0].outcomes)


def _refuse_mismatch(first: Model, second: Model) -> None:
    """Models of different kinds cannot share a method, and may stand side by side on the same pairs."""
    one_kind = METHODS[first.signature.method].kind == METHODS[second.signature.method].kind
    found = mismatch(first.signature, second.signature, () if one_kind else ("method", "convention", "start token"))
    if found:
        part, (value, _) = next(iter(found.items()))
        remedy = f"Choose one, as with --{part} {value}" if part in OPTIONS else "Name only the files that agree"
        raise BenchError(
            f"{first.label} and {second.label} cannot be compared on {first.signature.suite}: "
            f"they differ in {describe_mismatch(found)}. {remedy}, or run them alike."
        )
