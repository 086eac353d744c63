"""Time every command and every public function, with peak memory, at multiples of the usual size. Linux only.

This process imports nothing heavy, since a child's peak memory starts from its parent's.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path
from signal import SIGKILL
from tempfile import TemporaryDirectory, TemporaryFile
from threading import Timer

from functions import GROUPS
from sizes import CAUSAL, MASKED, SEQ2SEQ, STAND_IN, sizes
from tabulate import tabulate

HERE = Path(__file__).resolve().parent
PATIENCE = 600
"""Seconds, after which a command is stopped and its time is given as infinite."""


def commands(size):
    """Each row's name, the unit of its input, and its command. Some read what the one before them wrote."""
    run, board = f"run {STAND_IN} --suite pairs.csv --out out/runs", "--board out/board"
    edit = f"{CAUSAL} --no-cache --layer 1 --limit {size['pairs (limit)']}"
    probe = f"probe {CAUSAL} --no-cache --layer 3 --treebank treebank.conllu --sentences {size['probed sentences']}"
    rescore = f"--rescore --sample {size['rescored pairs']} --model {STAND_IN}"
    return [
        ("--help", "", "--help"),
        ("a usage error", "", "run"),
        ("suites list", "", "suites list"),
        ("suites fetch", "", "suites fetch zorro"),
        ("suites show", "pairs", "suites show pairs.csv"),
        ("suites check", "pairs", "suites check pairs.csv"),
        ("suites export", "pairs", "suites export pairs.csv --out out/pairs.jsonl"),
        ("suites export, templates", "generated pairs", "suites export templates.toml"),
        ("suites extract", "words", "suites extract treebank.conllu"),
        ("suites nonce", "words", "suites nonce treebank.conllu"),
        ("run", "pairs", run),
        ("run, stored", "pairs", run),
        ("run, pythia-14m", "sampled pairs", f"run {CAUSAL} --suite sampled.csv --out out/real"),
        ("run, distilbert", "masked pairs", f"run {MASKED} --suite masked.csv --out out/real"),
        ("run, flan-t5-small", "masked pairs", f"run {SEQ2SEQ} --suite masked.csv --out out/real"),
        ("score", "sentences", f"score {STAND_IN} sentences.txt"),
        ("score --words", "sentences", f"score {STAND_IN} sentences.txt --words"),
        ("compare", "models", "compare results --by paradigm --plot out/figure.pdf"),
        ("report", "models", "report results --out out/report.html"),
        ("submit", "entries", f"submit submitted {board}"),
        ("leaderboard build", "entries", f"leaderboard build {board}"),
        ("leaderboard verify", "entries", f"leaderboard verify {board}"),
        ("submit, a new board", "", "submit submitted --board out/new"),
        ("leaderboard verify --rescore", "rescored pairs", f"leaderboard verify --board out/new {rescore}"),
        ("probe", "probed sentences", f"{probe} --task pos --task tree"),
        *((name, "pairs (limit)", f"{name} {edit}") for name in ("erase", "steer", "neurons")),
        ("diagnose", "pairs (limit)", f"diagnose {edit} --out out/runs"),
        ("judge", "rated items", f"judge {STAND_IN} --suite ratings.csv --out out/judged --plot out/judged.png"),
        ("learnability", "words", "learnability treebank.conllu --language hop --seeds 1 --steps 10 --out out/hop"),
    ]


def measure(command, folder):
    """The seconds and the peak bytes of a command, start-up included."""
    start = time.perf_counter()
    with TemporaryFile("w+") as errors:
        arguments = [sys.executable, "-m", "minpairs.bench", *command.split()]
        child = subprocess.Popen(arguments, cwd=folder, stdout=subprocess.DEVNULL, stderr=errors)
        alarm = Timer(PATIENCE, os.kill, [child.pid, SIGKILL])
        alarm.start()
        _, status, usage = os.wait4(child.pid, 0)
        alarm.cancel()
        if (seconds := time.perf_counter() - start) > PATIENCE:
            return float("inf"), 1024 * usage.ru_maxrss
        if os.waitstatus_to_exitcode(status) != (2 if command == "run" else 0):  # That one is the usage error.
            errors.seek(0)
            sys.exit(f"minpairs {command}\n{errors.read()[-1000:]}")
    return seconds, 1024 * usage.ru_maxrss


def tour(scale, folder, wanted):
    """The name, the unit, the seconds and the peak bytes of each wanted row."""
    if not (folder / "submitted").exists():
        folder.mkdir(parents=True)
        subprocess.run([sys.executable, HERE / "inputs.py", str(scale)], cwd=folder, check=True)
    shutil.rmtree(folder / "out", ignore_errors=True)
    shutil.copytree(folder / "board", folder / "out/board")
    for name, unit, command in commands(sizes(scale)):
        if wanted(name):
            yield f"`{name}`", unit, *measure(command, folder)
    for group in filter(wanted, GROUPS):
        lines = subprocess.check_output([sys.executable, HERE / "functions.py", group, str(scale)], cwd=folder)
        for name, *figures in map(json.loads, lines.splitlines()):
            yield f"Python: `{name}`", *figures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"a command's row, or {', '.join(GROUPS)}")
    parser.add_argument("--scale", type=float, action="append", help="may be repeated; by default 0.1 and 10")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the inputs there for the next time")
    arguments = parser.parse_args()
    scales, rows = arguments.scale or [0.1, 10], defaultdict(list)
    if unknown := set(arguments.rows) - {*GROUPS, *(name for name, *_ in commands(sizes(1)))}:
        parser.error(f"there is no row {min(unknown)}")
    with TemporaryDirectory() as temporary:
        for scale in scales:
            folder = (arguments.keep or Path(temporary)) / f"{scale:g}"
            for name, unit, seconds, peak in tour(scale, folder, lambda name: name in (arguments.rows or [name])):
                rows[name] += [unit and f"{sizes(scale)[unit]:,} {unit.split()[-1]}", f"{seconds:.2f}", peak // 10**6]
                print(name, *rows[name][-3:], sep="\t", file=sys.stderr)
    headers = ["", *(title for scale in scales for title in (f"{scale:g} x usual", "s", "MB"))]
    print(tabulate([[name, *cells] for name, cells in rows.items()], headers, "github", disable_numparse=True))


main()
