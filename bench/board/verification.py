"""All that `leaderboard verify` does, in order: the files, the page, and then the models."""

import logging
from collections.abc import Iterator, Sequence

from ..errors import USER_ERRORS
from ..present.blocks import points
from .build import build, check_page
from .checks import check_entries, entry_fault
from .entry import Entry
from .folder import Board, Fault
from .rescore import Effort, rescore

logger = logging.getLogger(__name__)


def verify(board: Board, *, offline: bool) -> tuple[list[Entry], list[Fault]]:
    """The entries, and every fault that shows without a model."""
    if board.base and (faults := _beyond_entries(board, board.base)):
        return [], faults
    entries, faults = board.entries()
    faults += check_entries(board, entries, offline=offline)
    return entries, faults or check_page(board, entries)


def changed_entries(entries: Sequence[Entry], base: Board) -> list[Entry]:
    """The entries that the base lacks, or has otherwise. Whatever it would lose is said aloud."""
    known = {entry.name: entry.sha256 for entry in base.entries()[0]}
    proposed = {entry.name: entry.sha256 for entry in entries}
    for name, sha256 in known.items():
        if proposed.get(name) != sha256:
            logger.warning("The entry %s is %s.", name, "replaced" if name in proposed else "removed")
    return [entry for entry in entries if known.get(entry.name) != entry.sha256]


def rescore_entries(
    board: Board, entries: Sequence[Entry], chosen: Sequence[Entry], effort: Effort, *, record: bool
) -> Iterator[Fault]:
    """Rescore the chosen entries one by one. With `record`, the board shows it from then on."""
    for entry in chosen:
        outcome = None
        try:
            outcome, gap = rescore(board, entry, effort)
        except USER_ERRORS as error:
            yield entry_fault(entry, str(error))
        else:
            fresh = f"; on fresh sentences it scores {points(gap)} points" if gap else ""
            logger.info("%s: %s rescored pairs agree%s.", entry.name, f"{outcome.pairs:,}", fresh)
            if outcome.worse_on_fresh:
                yield entry_fault(entry, "the model is significantly worse on fresh sentences, as if trained on these.")
        if record:
            board.record(entry, outcome)
            build(board, entries)


def _beyond_entries(board: Board, base: Board) -> list[Fault]:
    """A proposed board may differ from its base in entries alone."""
    changed = {"board.toml": board.rules != base.rules, "rescored.json": board.rescorings != base.rescorings}
    reason = "it differs from the base's, and only the board's keepers change it."
    return [Fault(f"results/{name}", reason) for name, differs in changed.items() if differs]
