"""Seeded properties of the readers: what is written is read back, and what is damaged gets a message, not a crash."""

import csv
import io
import json
import logging
import os
from contextlib import suppress
from pathlib import Path

import conllu
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from typer import BadParameter

from minpairs.bench import BenchError, compare, load_results
from minpairs.bench.board.entry import parse_entry
from minpairs.bench.board.rules import read_rules
from minpairs.bench.cli.options import word_count
from minpairs.bench.cli.score import _read_lines
from minpairs.bench.diagnostics.words import read_words
from minpairs.bench.errors import USER_ERRORS
from minpairs.bench.judgments import Prompt
from minpairs.bench.learnability.corpus import read_corpus
from minpairs.suites import SuiteError, conll, load_suite
from minpairs.suites.conll import read_treebank
from minpairs.suites.ratings import load_study
from minpairs.suites.targets import differing_word

ROOT = Path(__file__).parents[1]
FIXTURES = ROOT / "tests/bench/fixtures"
seeded = settings(derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])

WORDS = st.text("abéж猫'", min_size=1, max_size=4)
SENTENCES = st.text("ab ,;|\t\"'\\é猫=#.", min_size=1, max_size=12).map(str.strip).filter(bool)


def saved(path, rows, delimiter=",", end="\n", encoding="utf-8"):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator=end).writerows(rows)
    path.write_bytes(text.getvalue().encode(encoding))
    return path


@seeded
@given(
    st.lists(st.tuples(SENTENCES, SENTENCES), min_size=1, max_size=5),
    st.sampled_from(",;\t"),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["utf-8", "utf-8-sig"]),
    st.sampled_from([[], [["My pairs"], []]]),
)
def test_pairs_come_back_from_any_spreadsheet_and_from_json(tmp_path, pairs, delimiter, end, encoding, title):
    table = saved(tmp_path / "a.csv", [*title, ["Good", "BAD"], *pairs, ["", ""]], delimiter, end, encoding)
    lines = tmp_path / "a.jsonl"
    lines.write_text("".join(json.dumps({"good": good, "bad": bad}) + end for good, bad in pairs), encoding)
    for path in (table, lines):
        assert [(pair.good, pair.bad) for pair in load_suite(path).pairs] == pairs


@seeded
@given(st.lists(st.integers(-9999, 9999), min_size=1, max_size=6), st.sampled_from(".,"))
def test_ratings_come_back_with_either_decimal_mark(tmp_path, hundredths, mark):
    rows = [(f"Sentence {n}.", f"{value / 100:.2f}".replace(".", mark)) for n, value in enumerate(hundredths)]
    study = load_study(saved(tmp_path / "a.csv", [["sentence", "rating"], *rows], ";"))
    assert [rating.value for rating in study.ratings] == [value / 100 for value in hundredths]


@seeded
@given(st.lists(WORDS.map(lambda word: word.replace("'", "c")), min_size=2, max_size=6), st.data())
def test_a_labelled_word_is_found_at_its_occurrence(tmp_path, words, data):
    place, sentence = data.draw(st.integers(0, len(words) - 1)), " ".join(words)
    occurrence = words[: place + 1].count(words[place]) if words.count(words[place]) > 1 else "NA"
    rows = [["sentence", "word", "label", "occurrence"], [sentence, words[place], "x", occurrence]]
    start = sum(len(word) + 1 for word in words[:place])
    assert read_words(saved(tmp_path / "a.csv", rows))[sentence].labels == {(start, start + len(words[place])): "x"}


@seeded
@given(st.lists(st.just("") | SENTENCES, max_size=5), SENTENCES, st.sampled_from(["\n", "\r\n", "\r"]))
def test_sentences_keep_their_line_numbers(tmp_path, lines, last, end):
    (tmp_path / "a.txt").write_bytes(end.join([*lines, last]).encode("utf-8-sig"))
    assert _read_lines(tmp_path / "a.txt") == {number: line for number, line in enumerate([*lines, last], 1) if line}


@st.composite
def trees(draw):
    order = draw(st.permutations(range(1, draw(st.integers(1, 7)) + 1)))
    heads = {word: draw(st.sampled_from(order[:place] or [0])) for place, word in enumerate(order)}
    features, misc = (
        st.sampled_from(["_", "Number=Sing", "Case=Acc,Dat|Person=3"]),
        st.sampled_from(["_", "SpaceAfter=No"]),
    )
    rows = (
        [n, draw(WORDS), draw(WORDS), "X", "_", draw(features), heads[n], "dep", "_", draw(misc)] for n in sorted(heads)
    )
    return "".join("\t".join(map(str, row)) + "\n" for row in rows)


@seeded
@given(st.lists(trees(), min_size=1, max_size=3).map("\n".join))
def test_a_treebank_reads_as_the_conllu_library_reads_it(tmp_path, text):
    (tmp_path / "a.conllu").write_text(text, "utf-8")
    for ours, theirs in zip(read_treebank(tmp_path / "a.conllu"), conllu.parse(text), strict=True):
        assert [
            (ours.text[slice(*word.span)], word.lemma, word.features, 0 if word.head is None else word.head + 1)
            for word in ours.words
        ] == [(token["form"], token["lemma"], token["feats"] or {}, token["head"]) for token in theirs]


@seeded
@given(st.lists(WORDS, max_size=3), st.sets(st.text("abж", min_size=1), min_size=2, max_size=2), st.sampled_from(".,)"))
def test_the_differing_word_is_found_without_its_punctuation(before, forms, mark):
    sentences = [" ".join([*before, form + mark]) for form in sorted(forms)]
    spans = differing_word(*sentences)
    assert [text[slice(*span)] for text, span in zip(sentences, spans, strict=True)] == sorted(forms)


@seeded
@given(st.integers(0, 10**12), st.text("0123456789.,_kMB e-", max_size=6))
def test_word_counts_come_back_and_the_rest_is_refused(number, typed):
    assert word_count(f"{number:,}") == word_count(f"{number / 1000:.3f}k") == number
    with suppress(BadParameter):
        assert word_count(typed) >= 0


SAMPLES = {
    "pairs.csv": (load_suite, b'good,bad,attractors,human,targets\n"a, b",a c,1,0.5,"[[0, 1], [0, 1]]"\nd,e,0,1,\n'),
    "pairs.jsonl": (load_suite, b'{"good": "a b", "bad": "a c", "spans": {"verb": [[2, 3]]}, "n": 1}\n' * 2),
    "ratings.csv": (load_study, b"verb,form,rater,sentence,rating\ngo,a,1,x,4.5\ngo,b,1,y,2\ngo,a,2,x,3\n"),
    "sentences.txt": (_read_lines, b"One here.\n\nAnd two.\n"),
    "corpus.txt": (lambda path: read_corpus([path], 10), b"".join(b"Line %d.\n" % n for n in range(201))),
    "words.csv": (read_words, b"sentence,word,label,occurrence\na b a,a,x,2\nc d,d,y,\n"),
    "mine.toml": (
        load_suite,
        b'[nouns]\nx = "cat, @fruit"\n[paradigms.p]\npairs = 2\ntemplates = ["A {x} <is|are>."]\n',
    ),
    "prompt.toml": (Prompt.read, (ROOT / "bench/judgments/data/prompt.toml").read_bytes()),
    "board.toml": (read_rules, (FIXTURES / "board-v1/results/board.toml").read_bytes()),
    "a.conllu": (
        read_treebank,
        b"1-2\tdu\t_\t_\t_\t_\t_\t_\t_\t_\n1\tde\tde\tADP\t_\t_\t2\tcase\t_\t_\n2\tle\tle\tDET\t_\tA=b\t0\troot\t_\t_\n",
    ),
    "result.jsonl": (lambda path: compare(load_results(path)), (FIXTURES / "result-v1.jsonl").read_bytes()),
    "entry.jsonl": (
        lambda path: parse_entry("main", path.read_bytes()),
        next(FIXTURES.glob("board-v1/results/*/*.jsonl")).read_bytes(),
    ),
}
SLIPS = st.sampled_from([b"", *(bytes([byte]) for byte in b'"\n\t,.-_09{}[]:=@ x\xff\0')])


@pytest.mark.parametrize("name", SAMPLES)
@settings(seeded, max_examples=200)
@given(st.data())
def test_a_damaged_file_is_read_or_refused_in_one_line(tmp_path, name, data):
    read, content = SAMPLES[name]
    (path := tmp_path / name).write_bytes(content)
    assert read(path)
    start = data.draw(st.integers(0, len(content)))
    path.write_bytes(
        content[:start] + data.draw(SLIPS) + content[start + data.draw(st.sampled_from([0, 1, 3, 9999])) :]
    )
    message = ""
    try:
        read(path)
    except USER_ERRORS as error:
        message = str(error)
    assert "\n" not in message


def test_hidden_characters_are_announced_in_sentences_and_labelled_words(tmp_path, caplog):
    (tmp_path / "a.txt").write_text("Fine.\nNo\u00a0break.", "utf-8")
    with caplog.at_level(logging.WARNING):
        _read_lines(tmp_path / "a.txt")
        read_words(saved(tmp_path / "a.csv", [["word", "label"], ["cafe\u0301", "x"]]))
    assert "Line 2 has U+00A0" in caplog.text
    assert "line 2 has accents that are not composed" in caplog.text


def test_too_large_a_treebank_is_refused_before_it_is_parsed(tmp_path, monkeypatch):
    monkeypatch.setattr(conll, "MAX_WORDS", 2)
    (tmp_path / "a.conllu").write_text("Not CoNLL-U\n" + ("\t" * 9 + "\n") * 3)
    with pytest.raises(SuiteError, match="more than 2 words"):
        read_treebank(tmp_path / "a.conllu")


def test_a_result_without_a_score_is_refused_and_not_counted_as_a_loss(tmp_path):
    header, first, *rest = (FIXTURES / "result-v1.jsonl").read_text().splitlines()
    (tmp_path / "a.jsonl").write_text(
        "\n".join([header, json.dumps(json.loads(first) | {"logprob_good": None}), *rest])
    )
    with pytest.raises(BenchError, match="not a result file"):
        load_results(tmp_path / "a.jsonl")


def test_a_treebank_can_come_through_a_pipe():
    source, sink = os.pipe()
    os.write(sink, SAMPLES["a.conllu"][1])
    os.close(sink)
    assert [sentence.text for sentence in read_treebank(Path(f"/dev/fd/{source}"))] == ["du"]
    os.close(source)


def test_a_zero_byte_is_refused_anywhere_among_the_sentences(tmp_path):
    (tmp_path / "a.txt").write_bytes(b"Fine.\n" * 10_000 + b"Not\0 so.")
    with pytest.raises(SuiteError, match="not UTF-8"):
        _read_lines(tmp_path / "a.txt")
