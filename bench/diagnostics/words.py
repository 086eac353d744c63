"""Reading the user's own labelled words."""

import re
import unicodedata
from pathlib import Path
from typing import NamedTuple

from ...suites import Span
from ...suites.tables import read_table
from ...suites.textfile import notice_hidden
from ...suites.userfiles import NO_NUMBER
from ..errors import BenchError


class Labelled(NamedTuple):
    """One sentence's labelled words, and the group that it is held out with."""

    labels: dict[Span, str]
    group: str


def read_words(path: Path) -> dict[str, Labelled]:
    """By sentence, the rows of a table with the columns `word` and `label`.

    It may also have `sentence`, `occurrence` and `group`. Without that first column, each word is read alone.
    """
    table = read_table(path, [("word", "label")])
    spans: dict[str, dict[Span, str]] = {}
    groups: dict[str, str] = {}
    spellings: dict[str, str] = {}
    lines = []
    for number, row in table.rows:
        place = table.place(number)
        cells = {column: row.get(column, row.get("word", "")).strip() for column in ("word", "sentence")}
        cells["label"] = row.get("label", "").strip()
        if empty := next((column for column, cell in cells.items() if not cell), None):
            raise BenchError(f"{place}: the {empty} is empty. Fill it in, or remove the row.")
        word, sentence, label = cells.values()
        if (first := spellings.setdefault(_plain(label), label)) != label:
            raise BenchError(f"{place}: the label {label!r} is all but {first!r}. Spell them alike, or rename one.")
        occurrence = row.get("occurrence", "").strip()
        span = _locate(word, sentence, "" if occurrence.lower() in NO_NUMBER else occurrence, place)
        lines.append((number, sentence))
        if spans.setdefault(sentence, {}).setdefault(span, label) != label:
            raise BenchError(f"{place}: an earlier row gives {word!r} another label in this sentence. Keep one.")
        group = row.get("group", "").strip() or sentence
        if groups.setdefault(sentence, group) != group:
            raise BenchError(f"{place}: an earlier row puts this sentence in another group. Give it one.")
    notice_hidden(lines, table.place)
    return {sentence: Labelled(found, groups[sentence]) for sentence, found in spans.items()}


def _plain(label: str) -> str:
    """What `Noun`, `noun` and `noun.` have in common, or `1` and `1.0`. As classes of their own they would mislead."""
    return re.sub(r"(?<=\w)\.0?$", "", unicodedata.normalize("NFKC", label).casefold())


def _locate(word: str, sentence: str, occurrence: str, place: str) -> Span:
    """Where a word stands. In a script without spaces, it need not stand alone."""
    alone = re.finditer(rf"(?<!\w){re.escape(word)}(?!\w)", sentence)
    found = list(alone if len(sentence.split()) > 1 else re.finditer(re.escape(word), sentence))
    if not found:
        raise BenchError(f"{place}: {word!r} is not a word of {sentence[:80]!r}. Spell it as the sentence does.")
    choices = [str(count) for count in range(1, len(found) + 1)]
    if (chosen := occurrence.removesuffix(".0") or ("1" if len(found) == 1 else "")) not in choices:
        raise BenchError(
            f"{place}: the sentence has {word!r} {len(found)} time{'s' * (len(found) > 1)}. "
            f"Say which is meant in the column `occurrence`, from 1 to {len(found)}"
            + (f", and not as {occurrence[:40]!r}." if occurrence else ".")
        )
    return found[int(chosen) - 1].span()
