"""`minpairs suites ...`"""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from minpairs.bench.cli.suites import app
from minpairs.suites import load_suite

MIRROR = Path(__file__).resolve().parents[3] / "shared/mirror"
needs_mirror = pytest.mark.skipif(not MIRROR.is_dir(), reason="needs ../shared/mirror")

FAULTY = """\
My pairs
good,bad,number,distance
it is,it are,singular,near
they are,they is,plural,near
it is,it are,singular,near

we are,we are,singular,far
you are,,plural,far
they is,they are,plural,near
I am,I is,,near
"""


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MINPAIRS_MIRROR", str(MIRROR))
    monkeypatch.setenv("MINPAIRS_CACHE", str(tmp_path / "cache"))


def run(*arguments, status=0):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.stdout


def test_list_names_every_suite_and_imports_nothing_heavy():
    heavy = "{'torch', 'datasets', 'pyarrow', 'pooch', 'conllu', 'numpy'} & set(sys.modules)"
    script = f"import sys; from minpairs.bench.cli.suites import list_suites; list_suites(); assert not {heavy}"
    lines = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    names = [line.split()[0] for line in lines.splitlines()[2:]]
    assert names[:5] == ["grammar", "agreement", "nonce", "causatives", "wug"]
    assert names[5:] == ["blimp", "linzen", "gulordava", "clams", "zorro", "rublimp", "dais"]


@pytest.mark.parametrize(
    "spec",
    [
        "grammar",
        "nonce",
        "wug",
        pytest.param("blimp/argument_structure", marks=needs_mirror),
        pytest.param("gulordava", marks=needs_mirror),
    ],
)
def test_an_export_loads_as_the_same_pairs(spec):
    Path("a.jsonl").write_text(run("export", spec, "--limit", 20), encoding="utf-8")
    assert load_suite("a.jsonl").content_hash == load_suite(spec, limit=20).content_hash


def test_export_to_a_file():
    Path("a.csv").write_text("x,y,Language\nné,nés,French\n", encoding="utf-8")
    assert run("export", "a.csv", "--good-column", "x", "--bad-column", "y", "--out", "b.jsonl") == ""
    record = json.loads(Path("b.jsonl").read_text(encoding="utf-8"))
    assert (record["sentence_good"], record["sentence_bad"], record["language"]) == ("né", "nés", "french")


def test_check_gives_every_finding_its_line():
    Path("a.csv").write_text(FAULTY)
    findings = [json.loads(line) for line in run("check", "a.csv", "--json", status=1).splitlines()]
    assert [(finding["kind"], int(finding["place"].removeprefix("a.csv, line "))) for finding in findings] == [
        ("empty cell", 8),
        ("duplicate", 5),
        ("identical", 7),
        ("reversed", 9),
        ("empty condition", 10),
        ("unbalanced", 7),
        ("unbalanced", 3),
    ]
    report = run("check", "a.csv", status=1)
    assert "a.csv, line 5: duplicate: The same pair as a.csv, line 3." in report
    assert "number=plural, distance=far has no pairs" in report


def test_check_passes_a_sound_file_and_only_advises_on_balance():
    Path("a.csv").write_text("good,bad,paradigm\na,b,x\nc,d,y\n")
    assert run("check", "a.csv") == "Pairs: 2. Findings: none.\n"
    Path("a.csv").write_text("good,bad,paradigm\na,b,x\nc,d,y\ne,f,y\n")
    assert "line 2: unbalanced: paradigm=x" in run("check", "a.csv")


@needs_mirror
def test_after_fetch_a_set_needs_no_source(monkeypatch):
    run("fetch", "linzen", "agreement")
    monkeypatch.setenv("MINPAIRS_MIRROR", "nowhere")
    shown = run("show", "linzen")
    assert all(fact in shown for fact in ("7,489", "CC BY-NC 4.0", "Linzen, Dupoux", "By attractors: 0, 1, 2, 3, 4"))


@needs_mirror
def test_treebank_commands_write_suites():
    [treebank] = MIRROR.glob("*/UD_Hebrew-HTB/*/*-dev.conllu")
    run("extract", treebank, "--out", "a.jsonl")
    run("nonce", treebank, "--variants", 1, "--out", "b.jsonl")
    extracted, nonce = load_suite("a.jsonl"), load_suite("b.jsonl")
    assert [pair.bad for pair in nonce.part("original").pairs] == [pair.bad for pair in extracted.pairs]
    assert len(nonce) == 2 * len(extracted)
