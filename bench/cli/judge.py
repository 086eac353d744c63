"""`minpairs judge`."""

import json
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, BadParameter, Option, Typer

from . import options as shared

app = Typer()

MEASURE = "The model's judgment"


@app.command()
@shared.sharing(loading=shared.loading)
def judge(
    *,
    model: Annotated[str, Argument(metavar="MODEL", help="A Hub id, id@revision, or a folder.")],
    suite: Annotated[
        str,
        Option(help="dais, causatives, wug, your table of ratings, or any other suite.", rich_help_panel=shared.SUITES),
    ],
    limit: shared.Limit = None,
    seed: shared.Seed = 0,
    measure: Annotated[
        Literal["sum", "mean", "slor", "prompt"],
        Option(
            help="Log-probability: summed, per token, or less word frequency. Or a rating that the model is asked for.",
            rich_help_panel=MEASURE,
        ),
    ] = "sum",
    corpus: Annotated[
        Path | None, Option(help="For slor: text or CoNLL-U to count words in.", rich_help_panel=MEASURE)
    ] = None,
    prompt: Annotated[
        Path | None,
        Option(dir_okay=False, help="For prompt: a TOML file in place of the English one.", rich_help_panel=MEASURE),
    ] = None,
    chat: Annotated[
        bool, shared.flag(help="For prompt: use the chat template, if the model has one.", rich_help_panel=MEASURE)
    ] = True,
    method: Annotated[
        str | None, Option(help="For masked models: pll-word (default) or pll.", rich_help_panel=shared.SCORING)
    ] = None,
    convention: shared.Convention = "default",
    loading: dict[str, Any],
    out: Annotated[Path, Option(help="Where scores are stored, and found again.")] = Path("minpairs-runs/judgments"),
    plot: shared.Plot = None,
    items: Annotated[Path | None, Option(dir_okay=False, help="Write every item's scores to this CSV file.")] = None,
    as_json: shared.Json = False,
) -> None:
    """Measure a model's graded preferences, and correlate them with people's ratings."""
    if method in ("mean", "slor", "prompt"):
        raise BadParameter(f"That is a measure: write --measure {method}.", param_hint="--method")
    if items and items.resolve() == Path(suite).resolve():
        raise BadParameter("That would overwrite the suite. Name another file.", param_hint="--items")

    from .. import judgments
    from ..files import write_bytes
    from ..judgments.tables import blocks
    from ..present.formats import as_csv, as_terminal

    found = judgments.judge(
        model,
        suite,
        measure=measure,
        corpus=corpus,
        prompt=prompt,
        chat=chat,
        limit=limit,
        seed=seed,
        out=out,
        method=method,
        convention=convention,
        **loading,
    )
    print(json.dumps(found.summary()) if as_json else as_terminal(blocks(found)).rstrip(), flush=True)
    if items:
        write_bytes(items, as_csv(found.items()).encode())
    if plot:
        from ..present.drawing import save_figure

        save_figure(found.plot(), plot)
