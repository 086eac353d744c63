"""What the diagnostic commands share: their options, opening the model, and printing what they find."""

import json
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from . import options as shared

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ...probing import Specimen
    from ..present.blocks import Block

TASKS = "Tasks"
TASK_HELP = "number, word-start, a file of labelled words, or from a treebank: pos, deprel, or a feature such as Tense."


Model = Annotated[str, Argument(metavar="MODEL", help="A Hub id, id@revision or folder, causal or masked.")]
Layers = Annotated[
    list[int] | None, Option("--layer", help="0 is the embeddings, and k the output of k blocks. May be repeated.")
]
Sites = Annotated[list[str] | None, Option("--site", help="subject, verb or all (every token). May be repeated.")]
Task = Annotated[str, Option(help=TASK_HELP, rich_help_panel=TASKS)]
Treebank = Annotated[
    list[Path] | None, Option(metavar="FILE", help="CoNLL-U files, or their folder.", rich_help_panel=TASKS)
]
Sentences = Annotated[int, Option(min=1, help="How many of the treebank's to use, at most.", rich_help_panel=TASKS)]
FitOn = Annotated[
    str | None,
    Option(metavar="SUITE", help="The suite of number and word-start, if not built in.", rich_help_panel=TASKS),
]
Suite = Annotated[str, Option(help="The suite that edits are measured on.", rich_help_panel=shared.SUITES)]
Limit = Annotated[
    int | None,
    Option(min=1, help="Test this many pairs per paradigm, and not some 160 in all.", rich_help_panel=shared.SUITES),
]
Cache = Annotated[bool, shared.flag(help="Keep activations on disk for later commands.", rich_help_panel=shared.MODEL)]


def open_specimen(model: str, loading: Mapping[str, Any], cache: bool) -> "Specimen":
    from ...scoring import open_model

    source = open_model(model, **loading)

    from ...probing import Specimen  # Only now, so that a wrong name is refused before torch is imported.

    return Specimen(source, cache=cache)


def show(as_json: bool, lines: Iterable[Mapping[str, Any]], blocks: Iterable["Block"]) -> None:
    from ..present.formats import as_terminal

    print("".join(f"{json.dumps(line)}\n" for line in lines) if as_json else as_terminal(blocks), end="", flush=True)


def draw(path: Path | None, make: Callable[[Any], "Figure"]) -> None:
    """`make` is given the module of figures, which imports matplotlib and so is loaded only if one is wanted."""
    if path:
        from ..diagnostics import figures
        from ..present.drawing import save_figure

        save_figure(make(figures), path)
