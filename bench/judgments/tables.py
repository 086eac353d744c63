"""A judgment as blocks of a document."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from ..layout import Value
from ..present.blocks import Block, Cell, Number, Table, count
from .intervals import FEWEST_UNITS, Bounded
from .preferences import MEASURES, Preference

if TYPE_CHECKING:
    from .judgment import Judgment

LOW_MASS = 0.5


def blocks(judgment: "Judgment") -> Iterator[Block]:
    """The correlations if people rated the items, and otherwise the model's preferences."""
    units = judgment.units
    size = f"{len(judgment.suite):,} {'pairs' if judgment.paired else 'sentences'}"
    size += "" if units.kind == "item" else f" of {len(units.names):,} {units.kind}s"
    size += f", {judgment.people.raters:,} raters" if judgment.people.raters > 1 else ""
    yield f"{judgment.model} on {judgment.suite.name}, by {MEASURES[judgment.measure]}: {size}"
    if judgment.correlations:
        yield _correlations(judgment)
    else:
        yield from _preferences(judgment)
    if (mass := judgment.answer_mass) is not None:
        doubt = " It mostly does not answer with a rating, so these say little." if mass < LOW_MASS else ""
        yield f"The five answers have {100 * mass:.1f}% of the model's probability.{doubt}"
    yield judgment.signature


def verbs_in_classes(judgment: "Judgment") -> dict[Value, str]:
    """Each verb's class, if each has just one. The invented verbs of the wug test do not."""
    found = dict.fromkeys((pair.conditions.get("verb"), pair.paradigm) for pair in judgment.suite.pairs)
    classes = {verb: name for verb, name in found if verb is not None}
    return classes if len(classes) == len(found) else {}


def _correlations(judgment: "Judgment") -> Table:
    rows = [
        [
            *(found.scores, found.level, count(found.n)),
            *(_cell(figure, ".3f") for figure in (found.pearson, found.spearman, found.kendall)),
            "" if found.reliability is None else _cell(Bounded(found.reliability), ".3f"),
        ]
        for found in judgment.correlations
    ]
    notes = [_interval_note(judgment)]
    if judgment.paired:
        notes.append("A difference is {} less {}.".format(*judgment.forms))
    if any(found.reliability is not None for found in judgment.correlations):
        notes.append("The ceiling is the raters' split-half reliability.")
    if any(found.pearson.value is None for found in judgment.correlations):
        notes.append("Where the model's scores or people's do not vary, no correlation is defined.")
    headers = ["scores", "by", "n", "Pearson", "Spearman", "Kendall", "ceiling"]
    return Table("Correlation with people", headers, rows, " ".join(notes)).without_empty_columns()


def _preferences(judgment: "Judgment") -> Iterator[Block]:
    first, second = judgment.forms
    yield (
        f"No ratings by people. The preference runs from 0, {second}, to 100, {first}; "
        f"a difference is {first} less {second}. {_interval_note(judgment)}"
    )
    by = dict(judgment.by)
    verbs, classes = by.pop("verb", {}), verbs_in_classes(judgment)
    if classes:
        order = list(dict.fromkeys(classes.values()))
        ranked = sorted(verbs, key=lambda verb: (order.index(classes[verb]), -(verbs[verb].difference.value or 0)))
        rows = [[classes[verb], str(verb), *_figures(verbs[verb])] for verb in ranked]
        yield Table("By verb", ["class", "verb", *_HEADERS], rows).without_empty_columns()
    if list(by.get("phenomenon", ())) == list(by.get("paradigm", ())):
        by.pop("phenomenon", None)
    for key in sorted(by, key=lambda key: key != "paradigm"):
        yield _by_key(f"By {key}", key, by[key])
    if judgment.overall:
        yield _by_key("Overall", "suite", {judgment.suite.name: judgment.overall})


_HEADERS = ("pairs", "preference", "difference", "test less control")


def _by_key(title: str, key: str, cells: Mapping[Value, Preference]) -> Table:
    rows = [[str(value), *_figures(found)] for value, found in cells.items()]
    return Table(title, [key, *_HEADERS], rows).without_empty_columns()


def _figures(found: Preference) -> list[Cell]:
    effect = _cell(found.effect, "+z.1f") if found.effect else ""
    return [count(found.n), _cell(found.preference, ".1f"), _cell(found.difference, "+z.2f"), effect]


def _cell(figure: Bounded, style: str) -> Cell:
    if figure.value is None:
        return "undefined"
    interval = f" [{figure.ci[0]:{style}}, {figure.ci[1]:{style}}]" if figure.ci else ""
    return Number(f"{figure.value:{style}}{interval}", figure.value)


def _interval_note(judgment: "Judgment") -> str:
    if len(judgment.units.names) < FEWEST_UNITS:
        return f"Intervals need {FEWEST_UNITS} {judgment.units.kind}s or more."
    return f"The 95% intervals resample {judgment.units.kind}s."
