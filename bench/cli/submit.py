"""`minpairs submit`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from ..terminal import printable
from . import choosing
from .leaderboard import BoardFolder
from .options import flag, word_count

CARD = "The entry's card"


def submit(
    results: choosing.Results,
    board: BoardFolder = Path(),
    model: Annotated[
        str | None, Option(help="Which model, if there are several: its name, or the fingerprint in its folder's name.")
    ] = None,
    track: Annotated[str | None, Option(help="Which track, if the results suit several.")] = None,
    replace: Annotated[bool, flag("--replace", help="Overwrite the model's earlier entry.")] = False,
    submitter: Annotated[str | None, Option(help="Your name or your lab's.", rich_help_panel=CARD)] = None,
    training_words: Annotated[
        int | None,
        Option(metavar="N", parser=word_count, help="The training data's size, as in 10M.", rich_help_panel=CARD),
    ] = None,
    name: Annotated[str | None, Option(help="The Hub id of a model run from a folder.", rich_help_panel=CARD)] = None,
    commit: Annotated[str | None, Option(help="Its full commit hash on the Hub.", rich_help_panel=CARD)] = None,
) -> None:
    """Add a model's results to a leaderboard, with the scores of every pair."""
    from ..analysis.choose import load_chosen
    from ..board import submission
    from ..board.folder import Board
    from ..diagnostics.diagnosis import load_diagnoses

    folder = Board(board, new=True)
    chosen = load_chosen(results, model=None if model is None else [model])
    details = submission.Details(name, commit, training_words, submitter)
    entry = submission.submit(folder, chosen, details, track, replace, load_diagnoses(*results))
    parts = ", ".join([*entry.suites, *["diagnostics"] * bool(entry.diagnosis)])
    print(printable(f"Added {folder.results / entry.name} with {parts}, and rebuilt {folder.page}."))
    print("For a pull request:\n")
    for command in submission.git_commands(folder, entry):
        print(f"  {printable(command)}")
