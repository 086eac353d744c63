"""`minpairs learnability`."""

from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, BadParameter, Option, Typer

from .options import Format, Plot, flag, printing, sharing, word_count

app = Typer()


def _setting(panel: str, help_: str, default: object = None, **more: Any) -> Any:
    """An option that is left to `Recipe` unless it is given."""
    return Option(help=help_, show_default=str(default) if default else False, rich_help_panel=panel, **more)


@app.command()
@sharing(form=printing)
def learnability(
    *,
    corpus: Annotated[
        list[Path] | None,
        Argument(
            metavar="CORPUS",
            help="Text with a sentence a line, or CoNLL-U; files or folders. Leave it out to see what --out holds.",
        ),
    ] = None,
    language: Annotated[
        list[str] | None,
        Option(help="shuffle, reverse, hop, or one of their languages. May be repeated.", show_default="all 15"),
    ] = None,
    seeds: Annotated[int | None, Option(min=1, help="Models per language.", show_default="3")] = None,
    preset: Annotated[Literal["full", "quick"], Option(help="quick is five shuffle languages and one seed.")] = "full",
    out: Annotated[Path, Option(file_okay=False, help="Where runs are stored, and resumed.")] = Path(
        "minpairs-runs/learnability"
    ),
    export: Annotated[
        Path | None, Option(file_okay=False, help="Write the languages to this folder, and train nothing.")
    ] = None,
    plot: Plot = None,
    form: Format,
    max_words: Annotated[
        int | None, _setting("Data", "Train on a sample, such as 10M or 100M.", metavar="N", parser=word_count)
    ] = None,
    held_out: Annotated[int | None, _setting("Data", "Sentences to test on; a tenth at most.", 1000)] = None,
    vocabulary: Annotated[int | None, _setting("Data", "Tokens to learn from the corpus.", 1024)] = None,
    tokenizer: Annotated[str | None, _setting("Data", "A Hub id or folder, in place of --vocabulary.")] = None,
    config: Annotated[
        str | None, _setting("Training", "A causal model's config.json, folder or Hub id.", "a two-layer Llama")
    ] = None,
    steps: Annotated[int | None, _setting("Training", "Updates of the weights.", 1000)] = None,
    batch_tokens: Annotated[int | None, _setting("Training", "Tokens per batch, at most.", 1024)] = None,
    accumulate: Annotated[int | None, _setting("Training", "Batches per step.", 1)] = None,
    learning_rate: Annotated[float | None, _setting("Training", "At its peak.", "0.46 / width")] = None,
    evaluations: Annotated[int | None, _setting("Training", "Points on each curve.", 5)] = None,
    precision: Annotated[
        str | None, _setting("Training", "float32 or bfloat16.", "bfloat16 where the hardware has it")
    ] = None,
    device: Annotated[str | None, _setting("Training", "cpu, cuda, cuda:N or mps. Chosen if left out.")] = None,
    keep_checkpoints: Annotated[
        bool, flag("--keep-checkpoints", help="Of every point, not only the last.", rich_help_panel="Training")
    ] = False,
) -> None:
    """Train small models from scratch on a corpus and on impossible versions of it."""
    if tokenizer and vocabulary:
        raise BadParameter("--tokenizer and --vocabulary exclude each other.")
    if export and plot:
        raise BadParameter("--export trains nothing, so there is nothing for --plot to draw.")
    given = {
        "max_words": max_words,
        "held_out": held_out,
        "vocabulary": vocabulary,
        "tokenizer": tokenizer,
        "config": config,
        "steps": steps,
        "batch_tokens": batch_tokens,
        "accumulate": accumulate,
        "learning_rate": learning_rate,
        "evaluations": evaluations,
        "precision": precision,
    }
    settings: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    if not corpus and (export or settings):
        raise BadParameter("Give a corpus: text with a sentence a line, or CoNLL-U.", param_hint="CORPUS")

    from ..learnability import QUICK, export_languages, learn, load_study
    from ..learnability.tables import study_blocks
    from ..present.formats import DOCUMENTS, RECORDS
    from ..shards import torchrun_shard

    languages = language or (QUICK if preset == "quick" else ())
    seeds = seeds or (1 if preset == "quick" else None)
    first = torchrun_shard().rank == 0
    if corpus and export:
        if first:
            export_languages(corpus, export, languages, **settings)
        return
    if corpus:
        settings |= {"seeds": seeds} if seeds else {}
        study = learn(corpus, languages, out=out, device=device, keep_checkpoints=keep_checkpoints, **settings)
    else:
        study = load_study(out, languages, seeds)
    if first:
        rows = study.records(curves=form == "json")
        print(RECORDS[form](rows) if form in RECORDS else DOCUMENTS[form](study_blocks(study)), end="")
        if plot:
            from ..learnability import plot_study
            from ..present.drawing import save_figure

            save_figure(plot_study(study), plot)
