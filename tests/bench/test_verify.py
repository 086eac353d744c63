"""Forgeries that show without a model."""

import json
import shutil

import numpy as np
import pytest
from synthetic import forging, made_up, own_board, stored

from minpairs.bench.board import entry as entry_format
from minpairs.bench.board.folder import Board, Rescoring


@pytest.fixture
def entry(cli, tmp_path):
    board, suite = own_board(tmp_path / "board")
    assert cli("submit", stored(tmp_path / "runs", made_up(suite, "honest")), "--board", board).status == 0
    return next(board.glob("results/main/*"))


@pytest.fixture
def faults(cli, entry):
    """What `verify` prints of a board that fails it."""

    def run(*options):
        finished = cli("leaderboard", "verify", "--board", entry.parents[2], *options)
        assert finished.status == 1
        return finished.out

    assert cli("leaderboard", "verify", "--board", entry.parents[2]).status == 0
    return run


@pytest.mark.parametrize(
    ("total", "value"), [("accuracy", 0.99), ("wins", 299), ("ties", 1), ("n", 299), ("ci", [0.8, 0.9]), ("human", 0.5)]
)
def test_a_changed_total(cli, entry, faults, total, value):
    with forging(entry) as (_, suite):
        suite["totals"][total] = value
    assert f"own.csv claims {total} = " in faults()
    assert cli("leaderboard", "build", "--board", entry.parents[2]).status == 1


def test_a_dropped_item_even_with_totals_to_match(entry, faults):
    with forging(entry) as (_, suite):
        lost = int(np.argmin(suite["margins"]))
        del suite["good"][lost], suite["margins"][lost]
        suite["totals"] |= {"n": 299, "accuracy": suite["totals"]["wins"] / 299}
    assert "has scores for 299 pairs, and should have 300" in faults()


@pytest.mark.parametrize(("factor", "noise"), [(1, 0), (2, 0), (1, 0.005)])
def test_a_copied_entry_even_scaled_or_jittered(entry, faults, factor, noise):
    copy = shutil.copy(entry, entry.with_name(f"mine.{'0' * 12}.jsonl"))
    with forging(copy) as (card, suite):
        card |= {"model": "mine", "fingerprint": "0" * 64}
        suite["margins"] = np.random.default_rng(0).normal(factor * np.array(suite["margins"]), noise).tolist()
    assert faults() == f"results/main/{copy.name}: its scores on own.csv duplicate those of main/{entry.name}.\n"


@pytest.mark.parametrize(
    ("forge", "message"),
    [
        (lambda lines: lines[1]["margins"].append(1.0), "has scores for 301 pairs"),
        (lambda lines: lines[1].update(margins=[], good=[]), "has scores for 0 pairs"),
        (lambda lines: lines[1].update(margins=[float("nan")] * 300), "margins.0: Input should be a finite number"),
        (lambda lines: lines[1].update(good=[-float("inf")] * 300), "good.0: Input should be a finite number"),
        (lambda lines: lines[1].update(margins=["1"] * 300), "margins.0: Input should be a valid number"),
        (lambda lines: lines[1]["signature"].update(content="0" * 64), "signature in hash (000000000000 against"),
        (lambda lines: lines[1]["signature"].update(convention="blimp"), "convention (blimp against default)"),
        (lambda lines: lines[1]["signature"].update(suite="easy"), "the main track has no suite easy"),
        (lambda lines: lines.pop(), "it has no scores on own.csv"),
        (lambda lines: lines.append(lines[1]), "it holds own.csv twice"),
        (lambda lines: lines.clear(), "line 1: Invalid JSON"),
        (lambda lines: lines[0].update(rescored=True), "rescored: Extra inputs are not permitted"),
        (lambda lines: lines[0].update(model="another"), "its card belongs in a file called another."),
        (lambda lines: lines[0].update(submitter="/home/me"), "a local path or an access token"),
        (lambda lines: lines[0].update(version=2, novelty=1), "it is 2, and this minpairs reads up to 1"),
    ],
)
def test_other_faults_of_an_entry(entry, faults, forge, message):
    with forging(entry) as lines:
        forge(lines)
    assert message in faults()


def test_no_damage_to_an_entry_ends_in_a_traceback(entry):
    dice, content = np.random.default_rng(0), entry.read_bytes()
    for end in dice.integers(0, len(content) - 1, 50):
        entry.write_bytes(content[:end] + dice.bytes(3))
        entries, [fault] = Board(entry.parents[2]).entries()
        assert (entries, fault.reason[:4]) == ([], "line")


def test_links_strays_and_huge_files(entry, faults, monkeypatch):
    entry.with_name("link.jsonl").symlink_to(entry)
    shutil.copy(entry, entry.parents[1])
    monkeypatch.setattr(entry_format, "MOST_BYTES", 100)
    found = faults()
    assert all(part in found for part in ("it is a link", "not in the folder of a track", "the most that an entry"))


def test_a_page_edited_by_hand(cli, entry, faults):
    page = entry.parents[2] / "leaderboard.md"
    page.write_text(page.read_text().replace("| no |", "| yes |"))
    assert faults().startswith("leaderboard.md: it is out of date.")
    cli("leaderboard", "build", "--board", page.parent)
    assert cli("leaderboard", "verify", "--board", page.parent).status == 0


def test_a_checkout_with_windows_line_ends_verifies(cli, entry):
    board = entry.parents[2]
    before = Board(board).entries()[0][0].sha256
    for path in (entry, board / "leaderboard.md", board / "results/board.toml", board / "own.csv"):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert cli("leaderboard", "verify", "--board", board).status == 0
    assert Board(board).entries()[0][0].sha256 == before


def test_a_pull_request_cannot_change_the_rules_or_claim_a_rescoring(entry, faults, tmp_path):
    board = Board(entry.parents[2])
    base = shutil.copytree(board.root, tmp_path / "base")
    [honest], _ = board.entries()
    board.record(honest, Rescoring(sha256=honest.sha256, pairs=200, worse_on_fresh=False))
    board.settings.write_text(board.settings.read_text() + "\nlimit = 1")
    assert [line.partition(":")[0] for line in faults("--base", base).splitlines()] == [
        "results/board.toml",
        "results/rescored.json",
    ]


def test_a_pull_request_does_not_remove_an_entry_in_silence(cli, entry, tmp_path):
    board = entry.parents[2]
    base = shutil.copytree(board, tmp_path / "base")
    entry.unlink()
    cli("leaderboard", "build", "--board", board)
    assert f"{entry.name} is removed" in cli("leaderboard", "verify", "--board", board, "--base", base).err


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("board.toml", "version = 2\nnovelty = 1", "Upgrade minpairs"),
        ("board.toml", "version = ", "is not valid TOML"),
        ("board.toml", "version = 1\ntitle = ''\n[tracks.a]\nmethod = 'best'\nsuites = ['nonce']", "no method 'best'"),
        ("board.toml", "version = 1\ntitle = ''\n[tracks.'../a']\nmethod = 'sum'\nsuites = ['nonce']", "should match"),
        ("rescored.json", json.dumps({"version": 2, "novelty": 1}), "Upgrade minpairs"),
    ],
)
def test_faulty_settings_get_one_line(cli, entry, name, text, message):
    (entry.parents[1] / name).write_text(text)
    [line] = cli("leaderboard", "verify", "--board", entry.parents[2]).err.splitlines()
    assert message in line
