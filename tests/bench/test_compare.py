import csv
import io
import subprocess
import sys
from dataclasses import replace

import pytest
from synthetic import attracted, builtin, made_up, stored

from minpairs.bench import BenchError, compare
from minpairs.bench.analysis.choose import load_chosen
from minpairs.bench.stats import holm
from minpairs.suites import Pair, Suite


@pytest.fixture(scope="module")
def agreement():
    return builtin("agreement").sample(100)


@pytest.fixture(scope="module")
def results(agreement):
    return [made_up(agreement, name, attracted(skill)) for name, skill in [("a", 0.7), ("b", 0.7), ("c", 0.98)]]


@pytest.fixture(scope="module")
def runs(tmp_path_factory, results):
    return stored(tmp_path_factory.mktemp("runs"), *results)


def of_kind(records, kind):
    return [record for record in records if record["record"] == kind]


def test_accuracies_are_the_shares_won_with_controls_apart(cli, runs, results):
    records = of_kind(cli("compare", runs, "--by", "attractors", "--json").json, "accuracy")
    found = {record["by"].get("attractors"): record for record in records if record["model"] == "a"}
    assert found.pop(None)["accuracy"] == results[0].accuracy
    assert list(found) == [0, 1, 2, 3, 4, *(f"{n} (control)" for n in (1, 2, 3, 4))]
    for value, counts in [(0, (0, 0)), (3, (3, 3)), ("3 (control)", (0, 3))]:
        won = [
            pair.logprob_good > pair.logprob_bad
            for pair in results[0].outcomes
            if (pair.conditions["attractors"], pair.conditions["interveners"]) == counts
        ]
        assert (found[value]["n"], found[value]["accuracy"]) == (len(won), sum(won) / len(won))


def test_every_test_of_a_suite_is_corrected_together(cli, runs, results):
    tests = of_kind(cli("compare", runs, "--by", "subject_number", "--json").json, "difference")
    assert len(tests) == 3 * 3
    assert [test["p_holm"] for test in tests] == holm([test["p"] for test in tests])
    overall = {(test["model"], test["against"]): test for test in tests if not test["by"]}
    assert overall["c", "a"]["difference"] == pytest.approx(results[2].accuracy - results[0].accuracy)
    assert overall["c", "a"]["p_holm"] < 0.001
    assert overall["b", "a"]["p_holm"] > 0.05


def test_a_baseline_is_the_only_rival(cli, runs):
    tests = of_kind(cli("compare", runs, "--baseline", "b", "--json").json, "difference")
    assert [(test["model"], test["against"]) for test in tests] == [("a", "b"), ("c", "b")]


def test_all_formats_hold_the_same_figures(cli, runs):
    first, *_ = records = cli("compare", runs, "--json").json
    low, high = (f"{100 * end:.1f}" for end in first["ci"])
    accuracy = f"{100 * first['accuracy']:.1f}"
    assert f"{accuracy} [{low}, {high}]" in cli("compare", runs).out
    assert f"| {accuracy} [{low}, {high}] |" in cli("compare", runs, "--format", "markdown").out
    assert rf"& ${accuracy}\ [{low}, {high}]$ &" in cli("compare", runs, "--format", "latex").out
    rows = list(csv.DictReader(io.StringIO(cli("compare", runs, "--format", "csv").out)))
    assert [[float(row["ci_low"]), float(row["ci_high"])] for row in rows] == [record["ci"] for record in records]


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"dtype": "float16"}, "dtype (float32 against float16)"),
        ({"convention": "blimp"}, "convention (default against blimp)"),
        ({"method": "mean"}, "method (sum against mean)"),
        ({"limit": 7}, "limit (100 against 7)"),
        ({"content": "f" * 64}, f"against {'f' * 12})"),
        ({"scoring": 99}, "against 99)"),
        ({"method": "pll", "dtype": "float16"}, "differ in dtype (float32 against float16)."),
    ],
)
def test_different_signatures_are_refused_by_name(results, change, named):
    with pytest.raises(BenchError) as refusal:
        compare([results[0], replace(results[1], signature=replace(results[1].signature, **change))])
    assert named in str(refusal.value)


def test_the_remedy_that_a_refusal_names_works(cli, tmp_path, runs, agreement):
    other = stored(tmp_path, made_up(agreement, "d", dtype="float16"))
    assert "as with --dtype float32" in cli("compare", runs, other).err
    assert {record["model"] for record in cli("compare", runs, other, "--dtype", "float32", "--json").json} == set(
        "abc"
    )


def test_a_masked_model_stands_beside_causal_ones_labelled_and_untested(results, agreement):
    [comparison] = compare([*results[:2], made_up(agreement, "bert", method="pll-word")])
    assert comparison.panel.labels == ["a (sum)", "b (sum)", "bert (pll-word)"]
    assert [(test.model.label, test.against.label) for test in comparison.differences] == [("b (sum)", "a (sum)")]


def test_namesakes_are_told_apart_and_copies_count_once(results, agreement):
    [comparison] = compare([results[0], results[0], made_up(agreement, "a", seed=1)])
    assert len(set(comparison.panel.labels)) == len(comparison.panel.labels) == 2


def test_checkpoints_go_by_step_and_are_tested_against_their_neighbours(agreement):
    steps = [made_up(agreement, f"run/checkpoint-{step}", step=step) for step in (100, 20, 3)]
    [comparison] = compare(steps, by="step")
    assert [(test.model.identity.step, test.against.identity.step) for test in comparison.differences] == [
        (20, 3),
        (100, 20),
    ]


def test_a_training_run_is_chosen_by_the_name_that_its_curve_has(cli, agreement, tmp_path):
    runs = [made_up(agreement, f"{name}/checkpoint-{step}", step=step) for name in ("a", "b") for step in (1, 2)]
    records = cli("compare", stored(tmp_path, *runs), "--model", "a", "--json").json
    assert {record["model"] for record in records} == {"a/checkpoint-1", "a/checkpoint-2"}


def test_areas_are_means_over_their_phenomena():
    result = made_up(builtin("grammar").sample(10))
    [[areas]] = (comparison.accuracies for comparison in compare([result], by="area"))
    phenomena = result.by("phenomenon")
    assert list(areas) == [(), ("morphology",), ("syntax",), ("semantics",)]
    assert areas["semantics",].accuracy == pytest.approx(
        (phenomena["npi_licensing"].accuracy + phenomena["quantifiers"].accuracy) / 2
    )


def test_errors_lists_the_worst_failures_and_the_clearest_disagreements(cli, tmp_path):
    suite = Suite("own", tuple(Pair(f"p{n}", f"good {n}", f"bad {n}", "x", "x", str(n)) for n in range(6)))
    for name, margins in {"a": [1, -1, -5, 9, -3, 0], "b": [2, -8, -4, -1, 2, 0]}.items():
        result = made_up(suite, name)
        for pair, margin in zip(result.outcomes, margins, strict=True):
            pair.logprob_good, pair.logprob_bad = -20.0, -20.0 - margin
        stored(tmp_path, result)
    records = cli("compare", tmp_path, "--errors", "--json").json
    assert [record["id"] for record in of_kind(records, "failed by all")] == ["p2", "p1", "p5"]
    assert [record["id"] for record in of_kind(records, "models differ")] == ["p4", "p3"]
    assert records[0]["margins"] == {"a": -5, "b": -4}
    table = cli("compare", tmp_path, "--errors", "--top", 1).out
    assert [n for n in range(6) if f"good {n}" in table] == [2, 4]


def test_errors_shows_what_the_model_read_first(cli, tmp_path):
    result = made_up(Suite("own", (Pair("p", "It tams.", "It tam.", "x", "x", "p"),)), chance=0)
    result.outcomes[0].context = "To tam is to laugh."
    stored(tmp_path, result)
    for form in ("terminal", "json"):
        assert "To tam is to laugh." in cli("compare", tmp_path, "--errors", "--format", form).out


def test_results_share_their_sentences_in_memory_and_keep_their_own_scores(runs, results):
    loaded = load_chosen([runs])
    assert loaded == results
    assert loaded[0].outcomes[7].sentence_good is loaded[2].outcomes[7].sentence_good


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--by", "colour"], "The keys are phenomenon, paradigm, attractors"),
        (["--by", "step"], "does not record its step"),
        (["--model", "z"], "Choose from a, b, c."),
        (["--baseline", "z"], "Choose from a, b, c."),
        (["--plot", "figure.gif"], "End its name in .png, .svg or .pdf."),
        (["--json", "--format", "csv"], "exclude each other"),
        (["nowhere"], "no finished result in 'nowhere'"),
    ],
)
def test_a_mistake_gets_one_line(cli, runs, options, message):
    finished = cli("compare", runs, *options)
    assert (finished.status > 0, finished.out, finished.err.count("\n")) == (True, "", 1)
    assert message in finished.err


def test_reading_results_imports_no_torch(runs):
    script = (
        "import sys, minpairs.bench.board.verification, minpairs.bench.board.submission, minpairs.bench.report;"
        "from minpairs.bench.cli import main;"
        "sys.exit(main(sys.argv[1:]) or any(name in sys.modules for name in ('torch', 'transformers')))"
    )
    assert subprocess.run([sys.executable, "-c", script, "compare", runs], capture_output=True).returncode == 0
