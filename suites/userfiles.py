"""The user's own pairs: from the rows of tables to Pairs."""

import json
import logging
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from .hub import read_dataset
from .pairs import Pair, Span, SuiteError
from .tables import SUFFIXES, ColumnError, Layout, Table, check_rows, column_name, read_table
from .targets import ONE_PREFIX, TWO_PREFIX, Targets, differing_word, prefix_targets
from .textfile import notice_hidden

logger = logging.getLogger(__name__)

SENTENCE_COLUMNS = (
    ("sentence_good", "sentence_bad"),
    ("good_sentence", "bad_sentence"),
    ("good", "bad"),
    ("grammatical", "ungrammatical"),
    ("sen", "wrong_sen"),
)
LABELS = ("id", "phenomenon", "paradigm", "group")
FIELDS = ("context", "spans", "targets", "continuation", "written_prefix", "human")
NOT_CONDITIONS = frozenset({"sentence_good", "sentence_bad", *LABELS, *FIELDS, *ONE_PREFIX, *TWO_PREFIX})
LOWER_CASE_CONDITIONS = ("language", "subject_number", "lexicon")
NO_NUMBER = ("na", "n/a", "#n/a", "nan")
"""How R, pandas and spreadsheets write a gap in a column of numbers."""
CONTEXT_NOTICE = "The model reads the context {!r} before each sentence. If it is a label, rename the column."

_LABEL = re.compile(r"[A-Za-z0-9_#/+-]+")
_WHOLE_NUMBER = re.compile(r"(0|-?[1-9][0-9]{0,17})(\.0+)?")  # pandas writes 2 as 2.0 in a column that has a gap.
_SURROGATE = re.compile("[\ud800-\udfff]")


class Finding(NamedTuple):
    """Something amiss in a suite."""

    kind: str
    place: str
    message: str


class _RowError(ValueError):
    """A row makes no pair. The arguments are a Finding's kind and message."""


@dataclass
class Reading:
    """The pairs of some tables, where each stands, and the rows that make no pair."""

    pairs: list[Pair] = field(default_factory=list)
    faults: list[Finding] = field(default_factory=list)
    _rows: dict[str, tuple[Table, int]] = field(default_factory=dict)
    _conditions: dict[tuple[tuple[str, str], ...], dict[str, str | int]] = field(default_factory=dict)

    def place(self, pair: Pair) -> str:
        """The file and line of a pair."""
        table, number = self._rows[pair.id]
        return table.place(number)

    def add(self, table: Table, name: str, id_prefix: str) -> None:
        """Read a table. `name` stands in for a phenomenon and paradigm that it does not give."""
        reserved = NOT_CONDITIONS.union(table.layout)
        labelled: set[str] = set()
        unlabelled: dict[str, list[int]] = defaultdict(list)
        for serial, (number, row) in enumerate(table.rows, 1):
            labels = _labels(row)
            for label, value in zip(LABELS, labels, strict=True):
                if value:
                    labelled.add(label)
                else:
                    unlabelled[label].append(number)
            own_id, phenomenon, paradigm, group = labels
            id_ = f"{id_prefix}{own_id or serial}"
            try:
                if id_ in self._rows:
                    first = Table.place(*self._rows[id_])
                    remedy = "Give each pair its own, or rename the column: `group` if it marks related pairs."
                    raise _RowError("duplicate id", f"The id {id_!r} is also that of {first}. {remedy}")
                good, bad = (_sentence(row, column) for column in table.layout)
                pair = Pair(
                    id=id_,
                    good=good,
                    bad=bad,
                    phenomenon=phenomenon or paradigm or name,
                    paradigm=paradigm or phenomenon or name,
                    group=group or id_,
                    conditions=self._shared_conditions(row, reserved),
                    spans=_spans(row, good),
                    targets=_targets(row, good, bad),
                    continuation=_continuation(row, good),
                    written_prefix=_written_prefix(row, good, bad),
                    human=_human(row),
                    context=_text(row, "context"),
                )
            except _RowError as error:
                self.faults.append(Finding(error.args[0], table.place(number), error.args[1]))
            else:
                self.pairs.append(pair)
                self._rows[id_] = table, number

        # A label on some rows only is most often a merged cell, and a default would put its rows in the wrong place.
        for label in filter(labelled.__contains__, unlabelled):
            message = f"'{label}' is empty here but not in other rows. Fill it in on every row, or on none."
            self.faults.extend(Finding("empty cell", table.place(number), message) for number in unlabelled[label])

    def settle_types(self) -> None:
        """Make integers of the conditions that hold nothing else, and spell truth values one way."""
        values: dict[str, set[str]] = defaultdict(set)
        for cells in self._conditions:
            for key, value in cells:
                values[key].add(value)
        typed = {key: _typed(key, texts) for key, texts in values.items()}
        for cells, conditions in self._conditions.items():
            conditions.update((key, typed[key][value]) for key, value in cells if value in typed[key])

    def find_variant_labels(self) -> None:
        """Two spellings of one paradigm would count twice in the mean over paradigms."""
        for label in ("paradigm", "phenomenon"):
            spellings: dict[str, str] = {}
            for name, pair in {getattr(pair, label): pair for pair in self.pairs}.items():
                other = spellings.setdefault(spelling_key(name), name)
                if other != name:
                    message = f"The {label} {name!r} is {other!r} elsewhere. Spell them alike, or set them well apart."
                    self.faults.append(Finding("spelling", self.place(pair), message))
                    return

    def _shared_conditions(self, row: Mapping[str, str], reserved: frozenset[str]) -> Mapping[str, str | int]:
        """One mapping for all pairs that have the same conditions. `settle_types` fills it."""
        cells = tuple((key, text) for key, value in row.items() if key not in reserved and (text := label_text(value)))
        return self._conditions.setdefault(cells, {})


def read_pairs(source: Path | str, good_column: str | None = None, bad_column: str | None = None) -> Reading:
    """The pairs in a file or a folder (a Path), or in a data set (`hf:ID`)."""
    reading = Reading()
    try:
        for table, name, id_prefix in _tables(source, _layouts(good_column, bad_column)):
            reading.add(table, name, id_prefix)
            check_rows(source, len(reading.pairs))
    except ColumnError as error:
        raise SuiteError(f"{error} Name the two sentence columns with --good-column and --bad-column.") from error
    reading.settle_types()
    reading.find_variant_labels()
    return reading


def all_text(pair: Pair) -> str:
    """What the model reads of a pair, as one line. A context may have several."""
    return " ".join([pair.good, pair.bad, *pair.context.split("\n")])


def label_like_context(pair: Pair) -> bool:
    """Whether the context is one bare word, as in a column that was meant as a condition."""
    return bool(_LABEL.fullmatch(pair.context))


def notice_oddities(pairs: Sequence[Pair], place: Callable[[Pair], str], advice: str = "") -> None:
    """Warn of the first pair that the model would not read as its author may think."""
    notice_hidden(((pair, all_text(pair)) for pair in pairs), place, advice)
    if odd := next(filter(label_like_context, pairs), None):
        logger.warning("%s: %s", place(odd), CONTEXT_NOTICE.format(odd.context))


def _layouts(good_column: str | None, bad_column: str | None) -> Sequence[Layout]:
    """The usual pairs of columns, with the user's names in place of the usual ones."""
    good_column, bad_column = (name and column_name(name) for name in (good_column, bad_column))
    layouts = dict.fromkeys((good_column or good, bad_column or bad) for good, bad in SENTENCE_COLUMNS)
    if any(good == bad for good, bad in layouts):
        raise SuiteError("One column cannot hold both sentences. Name two with --good-column and --bad-column.")
    return list(layouts)


def _tables(source: Path | str, layouts: Sequence[Layout]) -> Iterator[tuple[Table, str, str]]:
    """Each table with its name, and what keeps its ids apart from those of other tables."""
    if isinstance(source, str):
        name, table = read_dataset(source, layouts)
        yield table, name, ""
    elif source.is_dir():
        for path in _table_files(source):
            name = "_".join(path.relative_to(source).with_suffix("").parts)
            yield read_table(path, layouts), name, f"{name}."
    else:
        yield read_table(source, layouts), source.stem, ""


def _table_files(folder: Path) -> list[Path]:
    """The tables in a folder and below it, in the same order on every platform."""
    files = [
        path
        for path in sorted(folder.rglob("*"), key=lambda path: path.parts)
        if path.is_file() and not any(part.startswith((".", "~$")) for part in path.relative_to(folder).parts)
    ]
    tables = [path for path in files if path.suffix.lower() in SUFFIXES]
    if not tables:
        raise SuiteError(f"The folder {folder} has no pair files. Their names end in {', '.join(SUFFIXES)}.")
    if others := [path.name for path in files if path.suffix.lower() not in SUFFIXES]:
        logger.info("Not read as pairs in %s: %s%s", folder, ", ".join(others[:5]), ", ..." if others[5:] else "")
    return tables


def _labels(row: dict[str, str]) -> list[str]:
    """The row's LABELS. BLiMP's names for them are understood, and taken out of the row."""
    if "linguistics_term" in row and "uid" in row and not ("phenomenon" in row or "paradigm" in row):
        row["phenomenon"], row["paradigm"] = row.pop("linguistics_term"), row.pop("uid")
        if "id" not in row and (number := row.pop("pairid", "") or row.pop("pair_id", "")):
            row["id"] = f"{row['paradigm']}.{number}"
    return [label_text(row.get(label, "")) for label in LABELS]


def label_text(cell: str) -> str:
    """A label or a condition. Unlike sentences, those that look the same are the same."""
    return unicodedata.normalize("NFC", cell.strip())


def spelling_key(label: str) -> str:
    """Labels that have one key are most likely one label, typed in two ways."""
    return unicodedata.normalize("NFKC", label).casefold().rstrip(".")


def _text(row: Mapping[str, str], column: str) -> str:
    text = row.get(column, "").strip()
    if not text.isascii() and _SURROGATE.search(text):
        raise _RowError("unreadable", f"'{column}' holds something that is not a Unicode character. Type it again.")
    return text


def _sentence(row: Mapping[str, str], column: str) -> str:
    sentence = _text(row, column)
    if not sentence:
        raise _RowError("empty cell", f"There is no sentence under '{column}'. Fill it in, or delete the row.")
    if row[column][0].isspace() and (row.get("spans") or row.get("targets")):
        raise _RowError("unreadable", f"'{column}' begins with a space, which makes its offsets unclear. Remove it.")
    return sentence


def _spans(row: Mapping[str, str], good: str) -> dict[str, tuple[Span, ...]]:
    if not (cell := row.get("spans", "").strip()):
        return {}
    try:
        roles = json.loads(cell).items()
        return {role: tuple(_span(span, good) for span in spans) for role, spans in roles if spans is not None}
    except (ValueError, TypeError, AttributeError) as error:
        raise _misused("spans", cell, 'offsets into the good sentence, as in {"verb": [[8, 10]]}') from error


def _targets(row: Mapping[str, str], good: str, bad: str) -> Targets | None:
    """What the row declares, which may be that it has none; or else the one word that differs."""
    if "targets" in row:
        if not (cell := row["targets"].strip()):
            return None
        try:
            in_good, in_bad = json.loads(cell)
            return _span(in_good, good), _span(in_bad, bad)
        except (ValueError, TypeError) as error:
            raise _misused("targets", cell, "offsets into the two sentences, as in [[8, 10], [8, 11]]") from error
    try:
        return prefix_targets(row, good, bad) or differing_word(good, bad)
    except ValueError as error:
        raise _RowError("unreadable", f"In the prefix columns, {error}. Correct them, or delete them.") from error


def _span(offsets: Any, sentence: str) -> Span:
    start, end = offsets
    if not (type(start) is type(end) is int and 0 <= start < end <= len(sentence)):
        raise ValueError(offsets)
    return start, end


def _continuation(row: Mapping[str, str], good: str) -> str:
    cell = row.get("continuation", "").rstrip()
    if cell[:1].isalnum() and good[-1].isalnum() and " " in good:
        raise _misused("continuation", cell, "the rest of the sentence with its leading space (in CSV, in quotes)")
    return cell


def _written_prefix(row: Mapping[str, str], good: str, bad: str) -> str:
    cell = row.get("written_prefix", "").strip()
    if cell and not ((targets := _targets(row, good, bad)) and good[: targets[0][0]] == bad[: targets[1][0]]):
        raise _misused("written_prefix", cell, "the text that both sentences have before their target")
    return cell


def _human(row: Mapping[str, str]) -> float | None:
    cell = row.get("human", "").strip()
    if not cell or cell.lower() in NO_NUMBER:
        return None
    try:
        number = cell.replace(",", ".")  # No share has a thousands separator.
        share = float(number.removesuffix("%").rstrip() + "e-2") if number.endswith("%") else float(number)
    except ValueError:
        share = -1
    if not 0 <= share <= 1:
        raise _misused("human", cell, "the share of people who chose the good sentence, as in 0.85 or 85%")
    return share


def _misused(column: str, cell: str, meaning: str) -> _RowError:
    return _RowError("unreadable", f"'{column}' is {cell[:60]!r}, not {meaning}. Correct it, or rename the column.")


def _typed(key: str, texts: set[str]) -> Mapping[str, str | int]:
    """The value for each text of a column that has one. All are of one type, so that they can be sorted."""
    filled = [text for text in texts if text.lower() not in NO_NUMBER]
    if filled and all(map(_WHOLE_NUMBER.fullmatch, filled)):
        return {text: int(text.partition(".")[0]) for text in filled}
    if key in LOWER_CASE_CONDITIONS or all(text.lower() in ("true", "false") for text in texts):
        return {text: text.lower() for text in texts}
    return {text: text for text in texts}
