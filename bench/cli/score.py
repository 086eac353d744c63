"""`minpairs score`."""

import json
import sys
from io import BufferedReader, BytesIO
from math import fsum
from pathlib import Path
from typing import Annotated, Any

from typer import Argument

from ...scoring import METHODS, Request, SentenceError, check_choices, load_scorer
from ...suites.textfile import as_text, notice_hidden
from ..errors import BenchError
from ..terminal import table
from . import options as shared

MAX_BYTES = 2**28


@shared.sharing(loading=shared.loading)
def score(
    *,
    model: Annotated[str, Argument(help="A Hub id, id@revision, or a folder.")],
    file: Annotated[Path | None, Argument(help="One sentence a line.", show_default="standard input")] = None,
    words: Annotated[bool, shared.flag("--words", help="Also give each word's surprisal.")] = False,
    method: shared.Method = None,
    convention: shared.Convention = "default",
    loading: dict[str, Any],
    as_json: shared.Json = False,
) -> None:
    """Give the log-probability of sentences, in nats."""
    check_choices(method, convention, loading["dtype"])
    if method and METHODS[method].scope != "sentence":
        raise BenchError(f"--method {method} needs pairs with a target word. Use it with `run`, or use --words here.")
    lines = _read_lines(file)
    texts = list(lines.values())
    scorer = load_scorer(model, method=method, convention=convention, **loading)
    try:
        if words:
            rows = list(map(_row_with_words, texts, scorer.score_words(texts)))
        else:
            scores = zip(texts, scorer.score_requests([Request(text) for text in texts]), strict=True)
            rows = [{"text": text, "logprob": found.logprob, "tokens": found.tokens} for text, found in scores]
    except SentenceError as error:
        raise BenchError(f"Line {list(lines)[texts.index(error.text)]}: {error}") from error

    per = METHODS[scorer.settings.method].per
    for row in rows if per else ():
        row["mean"] = row["logprob"] / (row["tokens"] if per == "token" else len(row["text"]))
    print("\n".join(map(json.dumps, rows)) if as_json else _tables(rows))


def _read_lines(file: Path | None) -> dict[int, str]:
    """The sentences by line number, without the white space around them. Blank lines are no sentences."""
    piped = file is None or str(file) == "-"
    name = "Standard input" if piped else f"'{file}'"
    with sys.stdin.buffer if file is None or piped else file.open("rb") as stream:
        data = stream.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise BenchError(f"{name} is over {MAX_BYTES // 2**20} MiB. Split it into parts.")
    # All of it in the buffer, since that is where zero bytes are looked for.
    with as_text(BufferedReader(BytesIO(data), len(data) + 1), name) as text:
        # Files that were joined have a byte-order mark at each joint.
        lines = {number: line.removeprefix("\ufeff").strip() for number, line in enumerate(text, 1)}
    if not any(lines.values()):
        raise BenchError(f"{name} holds no sentence. Give one sentence a line.")
    notice_hidden(lines.items(), "Line {}".format)
    return {number: line for number, line in lines.items() if line}


def _row_with_words(text: str, words: list[tuple[str, float, int]]) -> dict[str, Any]:
    return {
        "text": text,
        "logprob": fsum(logprob for _, logprob, _ in words),
        "tokens": sum(tokens for *_, tokens in words),
        "words": [{"word": word, "surprisal": -logprob, "tokens": tokens} for word, logprob, tokens in words],
    }


def _tables(rows: list[dict[str, Any]]) -> str:
    figures = [key for key in ("logprob", "mean") if key in rows[0]]

    def sentences(shown: list[dict[str, Any]]) -> str:
        cells = [[*(f"{row[key]:.3f}" for key in figures), row["tokens"], row["text"]] for row in shown]
        return table(cells, [*figures, "tokens", "sentence"])

    if "words" not in rows[0]:
        return sentences(rows)
    blocks = []
    for row in rows:
        cells = [[f"{word['surprisal']:.3f}", word["tokens"], word["word"]] for word in row["words"]]
        blocks += [sentences([row]), table(cells, ["surprisal", "tokens", "word"])]
    return "\n\n".join(blocks)
