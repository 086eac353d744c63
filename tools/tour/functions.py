"""Call the public functions of one group, and print a JSON line for each: name, unit, seconds and peak bytes."""

import json
import re
import sys
import time
from pathlib import Path

from sizes import CAUSAL, STAND_IN, sizes


def timed(name, unit, function, *arguments, **options):
    Path("/proc/self/clear_refs").write_text("5")  # The peak starts again from what the process now holds.
    start = time.perf_counter()
    result = function(*arguments, **options)
    seconds = time.perf_counter() - start
    peak = 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])
    print(json.dumps([name, unit, seconds, peak]), flush=True)
    return result


def scoring(size):
    from minpairs.bench import evaluate
    from minpairs.scoring import load_scorer
    from minpairs.suites import load_suite

    scorer = timed("load_scorer", "", load_scorer, STAND_IN)
    sentences = Path("sentences.txt").read_text().splitlines()
    timed("score", "sentences", scorer.score, sentences)
    timed("score_words", "sentences", scorer.score_words, sentences)
    suite = timed("load_suite", "pairs", load_suite, "pairs.csv")
    timed("Suite.sample", "pairs", suite.sample, 100)
    [result] = timed("evaluate", "pairs", evaluate, scorer, suite, progress=False)
    timed("Result.summary", "pairs", result.summary)


def training(size):
    from transformers import PrinterCallback, Trainer, TrainingArguments

    from minpairs.bench import MinpairsCallback
    from minpairs.scoring import load_scorer

    scorer, data = load_scorer(STAND_IN), [{"input_ids": [5, 6, 7], "labels": [5, 6, 7]}]
    settings = TrainingArguments("out/trained", max_steps=1, use_cpu=True, report_to="none", disable_tqdm=True)
    trainer = Trainer(scorer.model, settings, train_dataset=data, processing_class=scorer.tokenizer)
    trainer.remove_callback(PrinterCallback)  # Standard output is for the timings.
    trainer.add_callback(MinpairsCallback(trainer, "sampled.csv"))
    timed("MinpairsCallback", "sampled pairs", trainer.train)


def comparing(size):
    from minpairs.bench import compare, load_results, plot, save_figure, write_report

    results = timed("load_results", "models", load_results, "results")
    [comparison] = timed("compare", "models", compare, results, "paradigm")
    timed("plot, save_figure", "models", lambda: save_figure(plot(comparison), "out/figure.pdf"))
    timed("write_report", "models", write_report, results, "out/report.html")


def judging(size):
    from minpairs.bench.judgments import Unigrams, judge, load_study
    from minpairs.scoring import load_scorer

    study = timed("load_study (ratings)", "rated items", load_study, "ratings.csv")
    timed("Unigrams.read", "sentences", Unigrams.read, Path("sentences.txt"))
    judgment = timed("judge", "rated items", judge, load_scorer(STAND_IN), study, progress=False)
    timed("Judgment.summary", "rated items", judgment.summary)
    timed("Judgment.plot", "rated items", judgment.plot)


def learning(size):
    from minpairs.bench.learnability import export_languages, learn, load_study, plot_study

    timed("export_languages", "sentences", export_languages, "sentences.txt", "out/languages", "reverse")
    timed("learn", "sentences", learn, "sentences.txt", "reverse", seeds=1, steps=10, out="out/study", progress=False)
    timed("load_study, plot_study", "", lambda: plot_study(load_study("out/study")))


def probing(size):
    import numpy as np
    import torch

    from minpairs import probing
    from minpairs.scoring import Request

    specimen, count = probing.Specimen(CAUSAL, cache=False), size["states"]
    sentences = Path("sentences.txt").read_text().splitlines()[:count]
    texts = [probing.Text(text, ((text.rindex(" ") - 1, text.rindex(" ")),)) for text in sentences]
    specimen.layers()  # That loads the model.
    states = timed("word_states", "states", probing.word_states, specimen, texts)
    middle, labels = torch.from_numpy(states[3]), torch.tensor([int(text[:-2].endswith("s")) for text in sentences])
    held_out = np.arange(count) % 5 == 0
    train, test = (probing.Sample(middle[rows], labels[rows]) for rows in (~held_out, held_out))
    features = probing.Features(train.states)
    trees = [probing.Tree([None, *range(9)], [False] * 10) for _ in range(len(train.labels) // 10)]

    timed("Features.fit", "states", features.fit, train.labels, 2)
    timed("fit_mlp", "states", probing.fit_mlp, features, train.labels, 2)
    timed("fit_mixture", "states", probing.fit_mixture, states, np.arange(count), labels, held_out)
    timed("fit_structural", "states", probing.fit_structural, features, trees)
    timed("inlp", "states", probing.inlp, train, test)
    eraser = timed("leace", "states", probing.leace, train)
    timed("fresh_accuracy", "states", probing.fresh_accuracy, eraser, train, test)
    rankings = [timed(rank.__name__, "states", rank, train) for rank in (probing.rank_by_weight, probing.rank_by_means)]
    timed("ablation, overlap", "states", lambda: (probing.ablation(middle, rankings[0]), probing.overlap(*rankings, 8)))
    trials = [probing.Trial((Request(text), Request(f"{text} !")), {}) for text in sentences[: size["edited pairs"]]]
    edits = [probing.Edit(layer, "all", eraser) for layer in (1, 3, 5)]
    timed("edited_scores", "edited pairs", probing.edited_scores, specimen, trials, edits, whole=True)


GROUPS = {group.__name__: group for group in (scoring, training, comparing, judging, learning, probing)}

if __name__ == "__main__":
    GROUPS[sys.argv[1]](sizes(float(sys.argv[2])))
