"""Submitting to a board, and what its page says."""

import json
import shutil
import subprocess
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

import pytest
from synthetic import attracted, builtin, made_up, own_board, stored

from minpairs.bench.board.entry import Evidence, Totals
from minpairs.bench.board.folder import Board
from minpairs.bench.present.blocks import percent
from minpairs.suites import DEFAULT_SUITES

ROOT = Path(__file__).parents[2]


@pytest.fixture
def own(tmp_path):
    return own_board(tmp_path / "board")


@pytest.fixture
def submit(cli, tmp_path, own):
    def run(result, *options):
        shutil.rmtree(tmp_path / "runs", ignore_errors=True)
        return cli("submit", stored(tmp_path / "runs", result), "--board", own[0], *options)

    return run


def tables(board):
    """The page's tables by their headings, each a dictionary of rows by model."""
    found, heading = {}, None
    for block in (board / "leaderboard.md").read_text().split("\n\n"):
        if block.startswith("#"):
            heading = block.lstrip("# ")
        elif block.startswith("|"):
            headers, _, *rows = ([cell.strip() for cell in line[1:-1].split("|")] for line in block.splitlines())
            found[heading] = {row[headers.index("model")]: dict(zip(headers, row, strict=True)) for row in rows}
    return found


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_new_board_shows_what_the_results_say(cli, tmp_path):
    suites = [builtin(name).sample(20) for name in DEFAULT_SUITES]
    results = [made_up(suite, "bert", attracted(0.9), method="pll-word", parameters=109_514_298) for suite in suites]
    (grammar, agreement, nonce), board = results, tmp_path / "board"
    assert cli("submit", stored(tmp_path / "runs", *results), "--board", board, "--submitter", "Lab").status == 0
    assert cli("leaderboard", "verify", "--board", board).status == 0

    page = {title: rows["bert"] for title, rows in tables(board).items()}
    paradigms = [cell.accuracy for result in results for cell in result.by("paradigm").values()]
    assert page["Masked track"]["overall"].startswith(f"{100 * sum(paradigms) / len(paradigms):.1f} [")
    assert page["Masked track"]["nonce"] == percent(nonce.overall)
    for phenomenon, found in grammar.by("phenomenon").items():
        assert page["grammar: by phenomenon"][phenomenon.replace("_", " ")] == percent(found)
    for count in range(5):
        expected = agreement.cells("attractors", "interveners")[count, count]
        assert page["agreement: by attractor count"][str(count)] == percent(expected)
    cost = nonce.by("lexicon")["original"].accuracy - nonce.by("lexicon")["invented"].accuracy
    assert page["nonce: original against nonce words"]["cost of invented words"].startswith(f"{100 * cost:+.1f} [")
    assert (page["Models"]["parameters"], page["Models"]["submitter"]) == ("110M", "Lab")

    figures = sorted((board / "results" / "figures").iterdir())
    assert [path.name for path in figures] == [f"masked-{name}.svg" for name in sorted(DEFAULT_SUITES)]
    figures[0].unlink()
    assert "masked-agreement.svg: it is missing" in cli("leaderboard", "verify", "--board", board).out


def test_ranks_are_shared_where_the_test_cannot_separate_and_budgets_have_their_own(submit, own):
    for name, chance, words in [("weak", 0.5, "10M"), ("one", 0.9, "0.1B"), ("two", 0.9, "100,000,001")]:
        assert submit(made_up(own[1], name, chance), "--training-words", words).status == 0
    ranks = {title: {name: row.get("rank") for name, row in rows.items()} for title, rows in tables(own[0]).items()}
    assert ranks["Main track"] == {"one": "1", "two": "1", "weak": "3", "chance": ""}
    assert ranks["Trained on at most 100M words"] == {"one": "1", "weak": "2", "chance": ""}
    assert ranks["Trained on at most 10M words"] == {"weak": "1", "chance": ""}


def test_a_further_suite_has_a_column_and_its_people_but_no_say_in_the_rank(cli, tmp_path):
    board, suite = own_board(tmp_path / "board", further=["rated.csv"])
    rows = "".join(f"Cats {n} purr.,Cats {n} purrs.,0.9\n" for n in range(300))
    (board / "rated.csv").write_text(f"sentence_good,sentence_bad,human\n{rows}")
    rated = made_up(builtin(board / "rated.csv"), "one", 1)
    runs = stored(tmp_path / "runs", made_up(suite, "one", 0.5), rated, made_up(suite, "two", 0.9))
    for name in ("one", "two"):
        assert cli("submit", runs, "--board", board, "--model", name).status == 0
    shown = {name: (row["rank"], row["rated.csv"]) for name, row in tables(board)["Main track"].items()}
    assert shown == {
        "two": ("1", ""),
        "one": ("2", percent(rated.overall)),
        "chance": ("", "50.0"),
        "people": ("", "90.0"),
    }
    assert "from the suite's own file" in (board / "leaderboard.md").read_text()


def test_an_entry_holds_scores_and_no_sentence_or_path(submit, own, tmp_path):
    result = made_up(own[1])
    submit(result)
    [text] = (path.read_text() for path in own[0].glob("results/main/*"))
    assert json.loads(text.splitlines()[1])["margins"] == pytest.approx(result.margins, abs=5e-4)
    assert "dog" not in text
    assert tmp_path.name not in text


def test_rounding_keeps_the_narrowest_wins_losses_and_ties(own):
    result = made_up(own[1])
    for pair, margin in zip(result.outcomes, [1e-9, -1e-9, 0], strict=False):
        pair.logprob_bad = pair.logprob_good - margin
    assert Evidence.of(result).margins[:3].tolist() == [1e-9, -1e-9, 0]


def test_an_entry_is_overwritten_only_on_request(submit, own):
    submit(made_up(own[1]))
    before = contents(own[0])
    assert "Pass --replace" in submit(made_up(own[1]), "--submitter", "Other").err
    assert contents(own[0]) == before
    assert submit(made_up(own[1]), "--submitter", "Other", "--replace").status == 0
    assert tables(own[0])["Models"]["model"]["submitter"] == "Other"


@pytest.mark.parametrize(
    "text",
    ["/home/me/model", "~/model", r"C:\models\mine", "see /data/run", f"hf_{'x' * 34}", "https://me:pw@host/model"],
)
@pytest.mark.parametrize("option", ["--name", "--submitter"])
def test_paths_and_tokens_are_refused_without_being_repeated(submit, own, option, text):
    error = submit(made_up(own[1]), option, text).err
    assert "a local path or an access token" in error
    assert text not in error


@pytest.mark.parametrize("name", ["lab/sk-bert-base-uncased-finetuned", "lab/hf_gpt2_babylm_strict_small", "a / b"])
def test_names_that_only_resemble_them_are_taken(submit, own, name):
    assert submit(made_up(own[1], name)).status == 0


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda suite: made_up(suite.sample(10)), "limit (10 against all)"),
        (lambda suite: made_up(suite, dtype="float16"), "dtype (float16 against float32)"),
        (lambda suite: made_up(suite, method="mean"), "the board takes sum (main)"),
        (lambda suite: made_up(replace(suite, pairs=suite.pairs[1:])), "signature in hash"),
        (lambda suite: made_up(replace(suite, name="other")), "no finished result on own.csv"),
        (lambda suite: made_up(suite).where(lambda pair: "7" not in pair.sentence_good), "and should have 300"),
    ],
)
def test_a_run_that_is_incomplete_or_otherwise_made_is_refused_and_nothing_is_written(submit, own, make, message):
    before = contents(own[0])
    assert message in submit(make(own[1])).err
    assert contents(own[0]) == before


def test_a_copy_under_another_name_is_refused(submit, own):
    submit(made_up(own[1]))
    assert "duplicate those of main/model." in submit(made_up(own[1]), "--name", "mine").err


def test_a_board_of_format_version_1_still_opens():
    """The files are never to be written anew. Boards verify stored intervals, so this pins their formula too."""
    board = Board(Path(__file__).parent / "fixtures" / "board-v1")
    [entry], faults = board.entries()
    evidence, required = entry.suites["pairs.csv"], board.requirements("causal")["pairs.csv"]
    assert (faults, entry.card.model, entry.card.training_words) == ([], "tiny", 10_000_000)
    assert board.rescoring_of(entry).pairs == evidence.totals.n == 12
    totals = Totals.of(evidence.margins, required.layout)
    assert [totals.accuracy, *totals.ci] == pytest.approx([evidence.totals.accuracy, *evidence.totals.ci], abs=1e-6)


def test_new_boards_have_the_public_boards_settings():
    assert (files("minpairs.bench") / "data" / "board.toml").read_text() == (ROOT / "results/board.toml").read_text()


def test_the_workflow_has_no_secrets_and_runs_only_the_bases_code():
    import yaml

    text = (ROOT / ".github/workflows/leaderboard.yml").read_text()
    workflow = yaml.safe_load(text)
    assert list(workflow[True]) == ["pull_request"]  # YAML reads `on` as true.
    assert workflow["permissions"] == {"contents": "read"}
    assert "secrets." not in text
    assert {step["working-directory"] for step in workflow["jobs"]["verify"]["steps"] if "run" in step} == {"base"}


@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint on PATH")
def test_the_workflow_passes_actionlint():
    assert subprocess.run(["actionlint", ROOT / ".github/workflows/leaderboard.yml"]).returncode == 0
