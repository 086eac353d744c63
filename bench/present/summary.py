"""One result, as `run` prints it."""

from ..attractors import VARIANTS, control, control_lengths, subject_numbers, with_controls_apart
from ..layout import Label
from ..results import Result
from ..stats import Estimate
from ..terminal import printable
from .blocks import Table, count, figure, share
from .formats import as_terminal
from .tables import CONTROL_NOTE


def describe(result: Result) -> str:
    """The headline, then the tables that suit the suite, then the signature."""
    several = result.layout.varying("language", "phenomenon", "paradigm")
    if "paradigm" in several and len(several) > 1 and len(result.layout.values("paradigm")) > 12:
        several.remove("paradigm")
    tables = [_by_attractors(result)] if "attractors" in result.keys else []
    tables += [_by_key(result, key) for key in several]
    return f"{_headline(result)}\n\n{as_terminal([*map(Table.without_empty_columns, tables), str(result.signature)])}"


def _headline(result: Result) -> str:
    overall = result.overall
    low, high = overall.ci
    ties = f"{result.ties:,} tied"
    if same := sum(pair.same_input for pair in result.outcomes):
        ties += f" ({same:,} because both sentences have the same tokens)"
    human = "" if overall.human is None else f"; people {100 * overall.human:.1f}%"
    return (
        f"{printable(result.model.name)} on {printable(result.signature.suite)}: {100 * overall.accuracy:.1f}% "
        f"(95% interval {100 * low:.1f} to {100 * high:.1f}){human}\n"
        f"{overall.wins:,} of {overall.n:,} pairs won, {ties}"
    )


def _by_key(result: Result, key: str) -> Table:
    rows = [[str(value), count(found.n), figure(found), share(found.human)] for value, found in result.by(key).items()]
    return Table("", [key, "pairs", "accuracy", "people"], rows)


def _by_attractors(result: Result) -> Table:
    """A row per attractor count. A control stands in the row of the items that are as long as it is."""
    layout, won = with_controls_apart(result.layout), result.margins[None] > 0
    outer, numbers = layout.varying(*VARIANTS), subject_numbers(layout)
    controls = [control(length) for length in control_lengths(layout)]
    [totals] = layout.accuracies(won, *outer, "attractors")
    [cells] = layout.accuracies(won, *outer, "attractors", "subject_number") if numbers else [{}]

    def figures(label: Label) -> dict[str, Estimate | None]:
        matched = (*label[:-1], control(label[-1]))
        found = {} if numbers and controls else {"accuracy": totals[label], "control": totals.get(matched)}
        for number in numbers:
            found[f"{number} subject"] = cells.get((*label, number))
            found[f"{number} control"] = cells.get((*matched, number))
        return found

    items = {label: figures(label) for label in totals if label[-1] not in controls}
    rows = [
        [*map(str, label), count(totals[label].n), *map(figure, found.values()), share(totals[label].human)]
        for label, found in items.items()
    ]
    headers = [*outer, "attractors", "pairs", *next(iter(items.values()), {}), "people"]
    return Table("", headers, rows, CONTROL_NOTE if controls else "")
