"""One page for a set of results: from the overall scores down to the pairs that were failed."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from matplotlib.figure import Figure

from .analysis.comparison import Comparison
from .analysis.mistakes import failures
from .analysis.panel import Panel, panels_of
from .diagnostics.diagnosis import Diagnosis
from .diagnostics.figures import main_figure
from .diagnostics.tables import diagnosis_blocks, summary_table
from .diagnostics.tables import labels as diagnosis_labels
from .files import PathLike, write_bytes
from .layout import Value
from .present.blocks import MOST_LINES, Block, Fold, Heading, Image, Table, figure, share
from .present.curves import MOST_CELLS, attractor_curves, growth, has_attractors, heat_map, lexicon_curves
from .present.drawing import render
from .present.formats import as_html, data_url
from .present.tables import comparison_blocks, pairs_table
from .results import Result

LONG_TABLE = 20


def write_report(results: Iterable[Result], path: PathLike, top: int = 25, diagnoses: Sequence[Diagnosis] = ()) -> None:
    """Write one self-contained HTML file, with the `top` worst failures of each paradigm, and then the diagnoses."""
    results = list(results)
    panels = panels_of(results) if results or not diagnoses else []
    blocks = [_overview(panels), *(block for panel in panels for block in _section(panel, top))] if panels else []
    page = as_html("minpairs report", [*blocks, *_diagnostics(diagnoses)])
    write_bytes(Path(path), page.encode())


def _figures(panel: Panel) -> Iterator[tuple[str, Figure]]:
    """The figures that a suite allows, by what they break accuracy down by."""
    layout = panel.layout
    if layout.varying("lexicon"):
        yield "lexicon", lexicon_curves(panel)
    if has_attractors(panel):
        yield "attractors", attractor_curves(panel)
    if 1 < len(layout.values("phenomenon")) < MOST_CELLS // 2:
        yield "phenomenon", heat_map(panel)


def _overview(panels: Sequence[Panel]) -> Table:
    columns = [dict(zip(panel.labels, panel.overall(), strict=True)) for panel in panels]
    labels = dict.fromkeys(label for column in columns for label in column)
    rows = [[label, *(figure(column.get(label)) for column in columns)] for label in labels]
    people = [share(next(iter(column.values())).human) for column in columns]
    rows += [["people", *people]] if any(people) else []
    note = "Percent, with 95% intervals. Chance is 50. A click on the head of any column sorts by it."
    return Table("Accuracy", ["model", *(panel.suite for panel in panels)], rows, note)


def _section(panel: Panel, top: int) -> Iterator[Block]:
    yield Heading(panel.suite)
    sweep = len({model.series for model in panel.models}) < len(panel.models)
    axis = "step" if sweep and all(model.identity.step is not None for model in panel.models) else None
    if axis and len(panel.layout.values("phenomenon")) < MOST_CELLS // 2:
        yield _image("Accuracy over training", growth(panel, axis))
    drawn = _leaders(panel)
    images = [_image(f"Accuracy on {panel.suite} by {key}", made) for key, made in _figures(drawn)]
    if images and drawn is not panel:
        yield f"The figures below show the {MOST_LINES} models with the highest accuracy."
    yield from images
    for block in comparison_blocks(Comparison(panel, axis=axis)):
        if isinstance(block, Table) and len(block.rows) > LONG_TABLE:
            block = Fold(block.title, [block._replace(title="")])
        yield block
    yield Heading(f"{panel.suite}: failed pairs", 3)
    yield from _failed_pairs(panel, top)


def _diagnostics(diagnoses: Sequence[Diagnosis]) -> Iterator[Block]:
    if diagnoses:
        yield Heading("Diagnostics")
        yield summary_table(diagnoses, title="")
    for label, found in zip(diagnosis_labels(diagnoses), diagnoses, strict=True):
        yield _image(f"Number in {label} by layer: how well it is decoded, and how much it is used", main_figure(found))
        yield Fold(f"{label}: every layer", [*diagnosis_blocks(found), str(found.procedure)])


def _leaders(panel: Panel) -> Panel:
    if len(panel.models) <= MOST_LINES:
        return panel
    overall = panel.overall()
    return panel.only(sorted(sorted(range(len(overall)), key=lambda row: -overall[row].accuracy)[:MOST_LINES]))


def _image(description: str, made: Figure) -> Image:
    return Image(description, data_url(render(made, "svg")))


def _failed_pairs(panel: Panel, top: int) -> Iterator[Fold]:
    """A fold for each phenomenon, and inside it one for each paradigm."""
    tree: dict[Value | None, dict[Value | None, list[int]]] = {name: {} for name in panel.layout.values("phenomenon")}
    columns = panel.layout.columns
    for number, (phenomenon, paradigm) in enumerate(zip(columns["phenomenon"], columns["paradigm"], strict=True)):
        tree[phenomenon].setdefault(paradigm, []).append(number)
    for phenomenon, paradigms in tree.items():
        folds, all_failed = [], 0
        for paradigm, pairs in paradigms.items():
            failed = failures(panel, pairs)
            all_failed += len(failed)
            table = pairs_table(f"The worst {top:,}" if len(failed) > top else "", panel, failed[:top])
            folds.append(Fold(_summary(panel, paradigm, len(failed), len(pairs)), [table] if failed else []))
        yield Fold(_summary(panel, phenomenon, all_failed, sum(map(len, paradigms.values()))), folds)


def _summary(panel: Panel, name: Value | None, failed: int, total: int) -> str:
    return f"{name}: {failed:,} of {total:,} pairs failed" + (" by some model" if len(panel.models) > 1 else "")
