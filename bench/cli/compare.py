"""`minpairs compare`."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from ..terminal import printable
from . import choosing
from .options import Format, Plot, flag, printing, sharing

if TYPE_CHECKING:
    from ..analysis.comparison import Comparison

logger = logging.getLogger(__name__)


@sharing(form=printing, wanted=choosing.wanted)
def compare(
    *,
    results: choosing.Results,
    by: Annotated[
        list[str] | None,
        Option(
            metavar="KEY",
            help="phenomenon, area, paradigm, attractors, lexicon or any other column; step or parameters. "
            "May be repeated.",
        ),
    ] = None,
    baseline: Annotated[str | None, Option(metavar="MODEL", help="Test every model against this one alone.")] = None,
    errors: Annotated[bool, flag("--errors", help="List the pairs that models fail worst, or differ on.")] = False,
    top: Annotated[int, Option(min=1, help="How many pairs each list of --errors has.")] = 20,
    plot: Plot = None,
    form: Format,
    wanted: dict[str, choosing.Values],
) -> None:
    """Put stored results side by side, with intervals and paired tests."""
    from ..analysis import comparison
    from ..analysis.choose import load_chosen

    comparisons = comparison.compare(load_chosen(results, **wanted), by or (), baseline)
    if plot:
        _plot(comparisons, plot)
    print(_mistakes(comparisons, top, form) if errors else _figures(comparisons, form), end="")


def _figures(comparisons: Sequence["Comparison"], form: Format) -> str:
    from ..present.formats import DOCUMENTS, RECORDS
    from ..present.tables import comparison_blocks

    if form in RECORDS:
        return RECORDS[form](record for comparison in comparisons for record in comparison.records())
    return DOCUMENTS[form](block for comparison in comparisons for block in comparison_blocks(comparison))


def _mistakes(comparisons: Sequence["Comparison"], top: int, form: Format) -> str:
    from ..analysis.mistakes import mistake_records, mistakes
    from ..present.formats import DOCUMENTS, RECORDS
    from ..present.tables import pairs_table

    panels = [comparison.panel for comparison in comparisons]
    lists = [(panel, kind, pairs) for panel in panels for kind, pairs in mistakes(panel, top).items() if pairs]
    if not lists:
        logger.info("No model fails any pair.")
        return ""
    if form in RECORDS:
        return RECORDS[form](record for found in lists for record in mistake_records(*found))
    return DOCUMENTS[form](pairs_table(f"{panel.suite}: {kind}", panel, pairs) for panel, kind, pairs in lists)


def _plot(comparisons: Sequence["Comparison"], path: Path) -> None:
    """One file holds one figure: that of the suite with most to show."""
    from ..present.curves import plot
    from ..present.drawing import save_figure

    def richness(comparison: "Comparison") -> tuple[bool, int]:
        keys = comparison.keys or ("phenomenon",)
        return "attractors" in keys, len(comparison.panel.layout.codes(*keys)[1])

    chosen = max(comparisons, key=richness)
    save_figure(plot(chosen), path)
    if len(comparisons) > 1:
        logger.info("The figure shows %s. Choose another with --suite.", printable(chosen.panel.suite))
