"""Write the tour's inputs at one scale into the current folder. Text comes from Zorro and UD English EWT."""

import csv
import sys
from itertools import count, islice, product
from pathlib import Path
from string import ascii_lowercase

import numpy as np
import torch
import transformers
from sizes import STAND_IN, sizes

from minpairs.bench import evaluate
from minpairs.bench.board.folder import Board
from minpairs.suites import load_suite
from minpairs.suites.download import Remote, fetch

sys.path += [str(Path(__file__).parents[1]), str(Path(__file__).parents[2] / "tests")]
from board_speed import fill_board
from synthetic import made_up, stored
from tiny import tiny_tokenizer

EWT = Remote(
    "UniversalDependencies/UD_English-EWT/15d613d8447b3478787d4c278730a1e48a945efb/en_ewt-ud-dev.conllu",
    "531a54ff90d6ab12201c5a50c3e78e6ddac4de69abc4bce5d275d3cd29efe2b6",
)
RATERS = 5
TEMPLATE = """
[paradigms.agreement]
pairs = {}
templates = [["The {{adult}} by the {{adult2:plural}} <is|are> near the {{ornament}} on the {{surface}}."]]
"""


def marks():
    """What sets one copy of a text apart from the others: nothing, then a, b, ..., aa, ab, ..."""
    return ("".join(letters) for length in count() for letters in product(ascii_lowercase, repeat=length))


def pairs(zorro):
    """Zorro over and over, each time after another first word."""
    for mark, pair in ((mark, pair) for mark in marks() for pair in zorro):
        good, bad = (f"{mark} {text}".strip() for text in (pair.good, pair.bad))
        yield good, bad, pair.paradigm, mark + pair.group


def treebank_lines(words):
    """EWT over and over, each time with other nouns."""
    sentences = fetch(EWT).read_text().strip().split("\n\n")
    for mark, sentence in ((mark, sentence) for mark in marks() for sentence in sentences):
        for cells in (line.split("\t") for line in sentence.splitlines() if not line.startswith("#")):
            if cells[3] == "NOUN":
                cells[1:3] = mark + cells[1], mark + cells[2]
            words -= 1
            yield "\t".join(cells) + "\n"
        yield "\n"
        if words <= 0:
            return


def write_table(name, header, rows):
    with Path(name).open("w", newline="") as file:
        csv.writer(file).writerows([header.split(), *rows])


def save_stand_in(texts):
    tokenizer = tiny_tokenizer().train_new_from_iterator(texts, 2048, show_progress=False)
    shape = {"hidden_size": 64, "intermediate_size": 192, "num_hidden_layers": 2, "head_dim": 16}
    config = transformers.Qwen3Config(vocab_size=2048, num_attention_heads=4, num_key_value_heads=4, **shape)
    torch.manual_seed(0)
    for part in (transformers.Qwen3ForCausalLM(config), tokenizer):
        part.save_pretrained(STAND_IN)


def main(scale):
    size, dice, suite = sizes(scale), np.random.default_rng(0), load_suite("zorro")
    zorro = [suite.pairs[index] for index in dice.permutation(len(suite))]
    if not Path(STAND_IN).exists():
        save_stand_in([pair.good for pair in zorro])
    for unit in ("pairs", "sampled pairs", "masked pairs"):
        write_table(f"{unit.split()[0]}.csv", "good bad paradigm group", islice(pairs(zorro), size[unit]))
    distinct = {pair.good: pair for pair in zorro if pair.good != pair.bad}.values()
    items = list(islice(pairs(distinct), max(size["sentences"], size["rated items"])))
    Path("sentences.txt").write_text("".join(f"{good}\n" for good, *_ in items[: size["sentences"]]))
    ratings = (
        (f"{good} !", bad, f"verb {number // 25}", rater, dice.integers(100))
        for number, (good, bad, *_) in enumerate(items[: size["rated items"]])
        for rater in range(RATERS)
    )
    write_table("ratings.csv", "sentence_a sentence_b verb rater preference", ratings)
    Path("templates.toml").write_text(TEMPLATE.format(size["generated pairs"]))
    Path("treebank.conllu").write_text("".join(treebank_lines(size["words"])))

    stored(Path("results"), *(made_up(suite, f"model-{number}") for number in range(size["models"])))
    fill_board(Board(Path("board"), new=True), size["entries"])
    evaluate(STAND_IN, out="submitted", progress=False)


if __name__ == "__main__":
    main(float(sys.argv[1]))
