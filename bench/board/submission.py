"""Turning one model's stored results into an entry of a board."""

import logging
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..analysis.choose import SHORT_HASH, describe_mismatch, listing, mismatch
from ..diagnostics.diagnosis import Diagnosis
from ..errors import BenchError
from ..files import write_bytes
from ..results import Result
from ..schema import validating
from .build import build
from .checks import check_entries, check_entry, duplicates
from .entry import ENTRY_VERSION, Card, Entry, Evidence, entry_text, parse_entry
from .folder import Board, Requirement

logger = logging.getLogger(__name__)


class Details(NamedTuple):
    """What a submitter adds to what the results say of the model."""

    name: str | None = None
    commit: str | None = None
    training_words: int | None = None
    submitter: str | None = None


def submit(
    board: Board,
    results: Sequence[Result],
    details: Details,
    track: str | None,
    replace: bool,
    diagnoses: Sequence[Diagnosis] = (),
) -> Entry:
    """Add the model's entry and rebuild the board. Nothing is written unless all is well."""
    _require_one_model(results)
    track = _track_for(board, results, track)
    chosen = [
        result for spec, required in board.requirements(track).items() if (result := _result(results, spec, required))
    ]
    with validating("Cannot submit this model"):
        card = _card(chosen[0], details)
        content = entry_text(card, [Evidence.of(result) for result in chosen], _diagnosis(diagnoses, card))
    entry = parse_entry(track, content)
    path = board.results / entry.name
    if path.exists() and not replace and path.read_bytes() != content:  # The same again completes a stopped submission.
        raise BenchError(f"The board has {entry.name} already. Pass --replace to overwrite it.")
    if reason := next(check_entry(board, entry, offline=False), None):
        raise BenchError(f"Cannot submit this model: {reason}")

    others = _others(board, path)
    for suite, twin, _ in duplicates([*others, entry]):
        raise BenchError(f"These scores on {suite} duplicate those of {twin.name}. Remove that entry to replace it.")
    board.save_settings()
    write_bytes(path, content)
    build(board, [*others, entry])
    return entry


def git_commands(board: Board, entry: Entry) -> list[str]:
    """What makes a pull request of the entry."""
    git = ["git"] if board.root.resolve() == Path.cwd().resolve() else ["git", "-C", str(board.root.resolve())]
    branch = f"submit-{Path(entry.name).stem.replace('.', '-')}"
    commands = [
        ["switch", "-c", branch],
        ["add", "results", "leaderboard.md"],
        ["commit", "-m", f"Add {entry.card.model} to the {entry.track} track"],
        ["push", "-u", "origin", branch],
    ]
    return [shlex.join(git + command) for command in commands]


def _require_one_model(results: Sequence[Result]) -> None:
    # A user's own Scorer has another fingerprint on every suite, so its name is all there is to go by.
    models = {
        (result.model.name, "" if result.signature.method == "custom" else result.model.fingerprint or "")
        for result in results
    }
    if len(models) > 1:
        found = listing(f"{name} {fingerprint[:SHORT_HASH]}".strip() for name, fingerprint in sorted(models))
        raise BenchError(f"An entry is of one model, and there are {found}. Choose a name or fingerprint with --model.")


def _track_for(board: Board, results: Sequence[Result], asked: str | None) -> str:
    tracks = board.rules.tracks
    if asked is not None and asked not in tracks:
        raise BenchError(f"The board has no track '{asked}'. Choose from {listing(tracks)}.")
    methods = {result.signature.method for result in results}
    suitable = [asked] if asked else [name for name, track in tracks.items() if track.method in methods]
    if not suitable:
        taken = listing(f"{track.method} ({name})" for name, track in tracks.items())
        raise BenchError(f"These results have the method {listing(sorted(methods))}, and the board takes {taken}.")
    if len(suitable) > 1:
        raise BenchError(f"These results may suit the tracks {listing(suitable)}. Choose one with --track.")
    return suitable[0]


def _result(results: Sequence[Result], spec: str, required: Requirement) -> Result | None:
    """The result that meets a requirement. Only a further suite may go without."""
    candidates = [result for result in results if result.signature.suite == required.name]
    fitting = {result.model.fingerprint: result for result in candidates if result.signature == required.signature}
    if len(fitting) > 1:
        raise BenchError(f"Several results on {required.name} have this model's name. Name the files of one.")
    if fitting:
        return next(iter(fitting.values()))

    problem = f"There is no finished result on {required.name}"
    if candidates:
        nearest = min((mismatch(result.signature, required.signature) for result in candidates), key=len)
        problem = f"The result on {required.name} differs from the board's signature in {describe_mismatch(nearest)}"
    remedy = f"Run the model with {shlex.join(['--suite', str(required.source), *required.track.options(spec)])}."
    if required.ranked:
        raise BenchError(f"{problem}. {remedy}")
    if candidates:
        logger.warning("%s, so it is left out. %s", problem, remedy)
    return None


def _diagnosis(diagnoses: Sequence[Diagnosis], card: Card) -> Diagnosis | None:
    own = [found for found in diagnoses if found.model.fingerprint == card.fingerprint]
    standard = next((found for found in own if found.procedure.standard), None)
    if own and not standard:
        logger.warning(
            "The diagnosis is not the standard one, so it is left out. Run `minpairs diagnose` without options."
        )
    return standard


def _card(result: Result, details: Details) -> Card:
    model = result.model
    return Card(
        version=ENTRY_VERSION,
        model=details.name or model.name,
        commit=details.commit or model.commit,
        fingerprint=model.fingerprint or "",
        parameters=model.parameters,
        training_words=details.training_words,
        submitter=details.submitter,
    )


def _others(board: Board, path: Path) -> list[Entry]:
    """The entries that stay. The one that is being replaced may well be faulty."""
    entries, faults = board.entries()
    others = [entry for entry in entries if board.results / entry.name != path]
    faults = [fault for fault in faults if board.root / fault.file != path] + check_entries(board, others, offline=True)
    if faults:
        raise BenchError(f"The board does not verify. {faults[0]} Mend or remove that entry.")
    return others
