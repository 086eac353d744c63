"""Time `compare` on ten models' whole BLiMP results, and the build of a board of 200 entries.

The scores are random, and every entry has BLiMP and Linzen columns.
"""

import resource
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from minpairs.bench.board.entry import ENTRY_VERSION, Card, Evidence, Totals, entry_text
from minpairs.bench.board.folder import Board
from minpairs.bench.files import write_bytes
from minpairs.suites import load_suite

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from synthetic import made_up, stored

MODELS, ENTRIES = 10, 200


def timed(what: str, *arguments: object) -> None:
    """Run a command as a user would, start-up included."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    command = [sys.executable, "-m", "minpairs.bench", *map(str, arguments)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    print(f"{what}: {wall:.1f} s, of CPU {cpu:.1f} s", flush=True)


def fill_board(board: Board, entries: int) -> None:
    dice = np.random.default_rng(0)
    for number in range(entries):
        suites = []
        for required in board.requirements("causal").values():
            good, margins = dice.normal([[-40], [1 + number / 100]], 3, (2, len(required.suite)))
            good, margins = good.round(2), margins.round(3)
            totals = Totals.of(margins, required.layout)
            suites.append(
                Evidence.model_construct(signature=required.signature, totals=totals, good=good, margins=margins)
            )
        unknown = dict.fromkeys(["commit", "parameters", "training_words", "submitter"])
        card = Card(version=ENTRY_VERSION, model=f"model-{number}", fingerprint=f"{number:012x}", **unknown)
        write_bytes(board.results / "causal" / card.file_name, entry_text(card, suites))


def main() -> None:
    with TemporaryDirectory() as temporary:
        runs, board, blimp = Path(temporary, "runs"), Path(temporary, "board"), load_suite("blimp")
        for number in range(MODELS):
            stored(runs, made_up(blimp, f"model-{number}"))
        fill_board(Board(board, new=True), ENTRIES)
        timed(f"compare, {MODELS} models on BLiMP", "compare", runs)
        timed("the same by paradigm", "compare", runs, "--by", "paradigm")
        timed(f"leaderboard build, {ENTRIES} entries", "leaderboard", "build", "--board", board)
