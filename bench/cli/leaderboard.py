"""`minpairs leaderboard`: build a board's pages, and verify its entries."""

import logging
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Option, Typer

from ..errors import BenchError
from ..terminal import printable
from .options import Device, flag

if TYPE_CHECKING:
    from ..board.entry import Entry
    from ..board.folder import Board, Fault

logger = logging.getLogger(__name__)
app = Typer(help="Build a leaderboard's pages, and verify its entries.", no_args_is_help=True)

RESCORING = "Rescoring"

BoardFolder = Annotated[
    Path, Option("--board", file_okay=False, help="The folder that holds results/ and leaderboard.md.")
]


@app.command()
def build(
    board: BoardFolder = Path(),
    site: Annotated[
        Path | None, Option(file_okay=False, help="The folder for the static site.", show_default="site/ in the board")
    ] = None,
) -> None:
    """Write leaderboard.md, its figures and a static site from the entries. A new board gets default settings."""
    from ..board import build as pages
    from ..board.folder import Board

    folder, site = Board(board, new=True), site or board / "site"
    pages.build(folder, pages.sound_entries(folder), site)
    print(printable(f"Wrote {folder.page} and {site / 'index.html'}."))


@app.command()
def verify(
    files: Annotated[
        list[Path] | None,
        Argument(metavar="[ENTRY]...", help="The entries to rescore.", show_default="those not yet rescored"),
    ] = None,
    board: BoardFolder = Path(),
    offline: Annotated[
        bool, flag("--offline", help="Download no public set, and only count the wins of further columns.")
    ] = False,
    base: Annotated[
        Path | None,
        Option(file_okay=False, help="A trusted board that this one proposes to change: only entries may differ."),
    ] = None,
    rescore: Annotated[
        bool, flag("--rescore", help="Load the models, and score pairs again.", rich_help_panel=RESCORING)
    ] = False,
    record: Annotated[bool, flag("--record", help="Show the outcome on the board.", rich_help_panel=RESCORING)] = False,
    sample: Annotated[int, Option(min=1, help="Random pairs of each suite.", rich_help_panel=RESCORING)] = 200,
    fresh: Annotated[int, Option(min=2, help="Fresh pairs of each paradigm.", rich_help_panel=RESCORING)] = 20,
    model: Annotated[
        list[Path] | None,
        Option(help="The folder of a model that is not on the Hub. May be repeated.", rich_help_panel=RESCORING),
    ] = None,
    device: Device = None,
) -> None:
    """Check every entry against its per-pair scores, and that leaderboard.md is up to date."""
    if (files or record or model) and not rescore:
        raise BadParameter("ENTRY, --record and --model need --rescore.")

    from ..board import verification
    from ..board.folder import Board
    from ..board.rescore import Effort, by_fingerprint

    folder = Board(board, base=Board(base) if base else None)
    entries, faults = verification.verify(folder, offline=offline)
    _fail_on(faults)
    chosen = verification.changed_entries(entries, folder.base) if folder.base else entries
    if rescore:
        chosen = _named(folder, entries, files) if files else [e for e in chosen if not folder.rescoring_of(e)]
        effort = Effort(sample, fresh, by_fingerprint(model or []), offline, device)
        _fail_on(verification.rescore_entries(folder, entries, chosen, effort, record=record))
        if chosen and not (record or base):
            logger.info("The board's keepers pass --record to show this on the board.")
    if offline:
        logger.warning("Offline: of further columns from public sets, only the counts were checked.")
    rescored = f", rescored: {len(chosen):,}" if rescore else ""
    print(f"Entries verified: {len(entries):,}{rescored}. leaderboard.md is up to date.")


def _named(board: "Board", entries: Sequence["Entry"], files: Sequence[Path]) -> list["Entry"]:
    known = {(board.results / entry.name).resolve(): entry for entry in entries}
    for file in files:
        if file.resolve() not in known:
            raise BenchError(f"'{file}' is not an entry of the board. Name a file below {board.results}.")
    return [known[path] for path in dict.fromkeys(file.resolve() for file in files)]


def _fail_on(faults: Iterable["Fault"]) -> None:
    count = 0
    for fault in faults:
        print(printable(fault), flush=True)
        count += 1
    if count:
        raise BenchError(f"The board does not verify. Faults: {count:,}.")
