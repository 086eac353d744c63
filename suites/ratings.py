"""People's graded judgments: from a user's table of ratings, or from a suite's `human` figures."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, NamedTuple

from .collector import rare_collections
from .load import load_suite, locate
from .pairs import Pair, Suite, SuiteError
from .tables import ColumnError, Table, read_table
from .userfiles import NO_NUMBER, label_text, notice_oddities, spelling_key

Slot = Literal["first", "second", "preference"]
"""What a rating is of: one of a pair's sentences, or how far the first is preferred to the second."""

SINGLE = ("sentence", "rating")
LAYOUTS: Mapping[tuple[str, ...], Mapping[str, Slot]] = {
    SINGLE: {"rating": "first"},
    ("sentence_a", "sentence_b", "rating_a", "rating_b"): {"rating_a": "first", "rating_b": "second"},
    ("sentence_a", "sentence_b", "preference"): {"preference": "preference"},
}
RATER_COLUMNS = ("rater", "rater_id", "participant", "participant_id", "annotator", "worker_id")
LABELS = ("verb", "class", "group", "pair", "form")

_NUMBER = re.compile(r"[-+]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)(e[-+]?[0-9]{1,2})?", re.IGNORECASE)
_MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2},[0-9]{3}")


class Rating(NamedTuple):
    pair: str
    slot: Slot
    rater: str
    """Empty where the value is already a mean over people."""
    value: float


@dataclass(frozen=True)
class Study:
    """Sentences, and what people made of them. A sentence that has no counterpart is paired with itself."""

    suite: Suite
    ratings: Sequence[Rating] = field(default=(), repr=False)

    @classmethod
    def of(cls, suite: Suite) -> "Study":
        """A suite with its `human` figures, if it has any, as preferences from 0 to 100."""
        if any(key in pair.conditions for pair in suite.pairs for key in ("rating", "preference")):
            raise SuiteError(f"'{suite.name}' has ratings under other column names than these: {_layouts()}.")
        ratings = [
            Rating(pair.id, "preference", "", 100 * pair.human) for pair in suite.pairs if pair.human is not None
        ]
        if ratings and (unrated := next((pair for pair in suite.pairs if pair.human is None), None)):
            raise SuiteError(
                f"{len(suite) - len(ratings):,} pairs of '{suite.name}' have no `human` figure, such as "
                f"'{unrated.id}'. Fill them in, or choose a part that has them all."
            )
        return cls(suite, ratings)

    def sample(self, limit: int) -> "Study":
        """`Suite.sample`, with the ratings that go with it."""
        suite = self.suite.sample(limit)
        kept = {pair.id for pair in suite.pairs}
        return Study(suite, [rating for rating in self.ratings if rating.pair in kept])


@rare_collections()
def load_study(spec: str | os.PathLike[str], *, seed: int = 0) -> Study:
    """A table of ratings, or whatever `load_suite` takes."""
    address = locate(spec)
    if not (address.holds_tables and isinstance(address.source, Path) and address.source.is_file()):
        return Study.of(load_suite(spec, seed=seed))
    try:
        table = read_table(address.source, list(LAYOUTS))
    except ColumnError as not_ratings:
        try:
            return Study.of(load_suite(spec, seed=seed))
        except SuiteError as error:
            raise (not_ratings if isinstance(error.__cause__, ColumnError) else error) from None
    if address.parts:
        raise SuiteError(f"A table of ratings has no parts. Give {address.source} alone.")
    return _read(table, address.source)


@dataclass
class _Item:
    """What one or more rows rate."""

    row: int
    sentences: tuple[str, ...]
    context: str
    labels: Mapping[str, str]
    cells: dict[str, tuple[int, list[str]]] = field(default_factory=dict)
    """By rater: the row, and its ratings as typed."""


def _read(table: Table, path: Path) -> Study:
    items = _items(table)
    _check_spellings(table, items)
    slots: list[list[Slot]] = [list(LAYOUTS[table.layout].values()), ["second"]]  # Of an item, and of its counterpart.
    numbers = _numbers(table, [(row, cell) for item in items for row, cells in item.cells.values() for cell in cells])
    forms, groups = _counterparts(table, items)
    pairs: list[Pair] = []
    ratings: list[Rating] = []
    for members in groups:
        first, id_ = members[0], str(len(pairs) + 1)
        labels = first.labels
        name = labels.get("class", path.stem)
        conditions = {"verb": labels["verb"]} if "verb" in labels else {}
        sentences = first.sentences[0], members[-1].sentences[-1]
        group = labels.get("verb") or labels.get("group") or id_
        pairs.append(Pair(id_, *sentences, name, name, group, conditions, context=first.context))
        for item, own in zip(members, slots, strict=False):
            for rater, (_, cells) in item.cells.items():
                ratings += [Rating(id_, slot, rater, numbers[cell]) for slot, cell in zip(own, cells, strict=True)]
    rows = {pair.id: members[0].row for pair, members in zip(pairs, groups, strict=True)}
    notice_oddities(pairs, lambda pair: table.place(rows[pair.id]))
    return Study(Suite(path.name, tuple(pairs), forms=forms), ratings)


def _items(table: Table) -> list[_Item]:
    """The distinct things that are rated. Every row must be complete, and agree with the others on its item."""
    rated = list(LAYOUTS[table.layout])
    rows = list(table.rows)
    filled = {column for _, row in rows for column, cell in row.items() if cell.strip()}
    labelled = [column for column in LABELS if column in filled]
    rater_column = next((column for column in RATER_COLUMNS if column in filled), None)
    items: dict[tuple[str, ...], _Item] = {}
    for number, row in rows:
        for column in (*table.layout, *labelled, *filter(None, [rater_column])):
            cell = row.get(column, "").strip()
            if not cell or (column in rated and cell.lower() in NO_NUMBER):
                raise SuiteError(f"{table.place(number)}: '{column}' is missing. Fill it in, or delete the row.")
        sentences = tuple(row[column].strip() for column in table.layout if column not in rated)
        if len(set(sentences)) < len(sentences):
            raise SuiteError(f"{table.place(number)}: the two sentences are the same. Change one, or delete the row.")
        context, labels = row.get("context", "").strip(), {key: label_text(row[key]) for key in labelled}
        scope = context, labels.get("pair", "")  # One sentence may be the counterpart of several.
        if sentences[1:] and (mirror := items.get((*scope, *sentences[::-1]))):
            raise SuiteError(
                f"{table.place(number)} has the sentences of {table.unit} {mirror.row} in the other order. "
                "Put one form under sentence_a throughout, whatever order people saw."
            )
        item = items.setdefault((*scope, *sentences), _Item(number, sentences, context, labels))
        earlier = f"{table.unit} {item.row}"
        if differing := next((key for key in labelled if labels[key] != item.labels[key]), None):
            raise SuiteError(
                f"{table.place(number)}: the item of {earlier} has another '{differing}'. Make them agree."
            )
        rater = label_text(row[rater_column]) if rater_column else ""
        if rater in item.cells:
            earlier = f"{table.unit} {item.cells[rater][0]}"
            remedy = "Keep one of the two." if rater_column else "Say whose rating each is, in a column `rater`."
            raise SuiteError(f"{table.place(number)} rates the item of {earlier} again. {remedy}")
        item.cells[rater] = number, [row[column].strip() for column in rated]
    return list(items.values())


def _check_spellings(table: Table, items: Sequence[_Item]) -> None:
    """`Laugh` beside `laugh` would count as two verbs."""
    spellings: dict[tuple[str, str], str] = {}
    for item in items:
        for key, name in item.labels.items():
            if (other := spellings.setdefault((key, spelling_key(name)), name)) != name:
                raise SuiteError(
                    f"{table.place(item.row)}: the {key} {name!r} is {other!r} elsewhere. Spell them alike."
                )


def _numbers(table: Table, cells: Sequence[tuple[int, str]]) -> dict[str, float]:
    """The value of each distinct cell. A file writes its decimals with points, or with commas."""
    rows = {cell: row for row, cell in sorted(cells, reverse=True)}
    plain = {cell: cell.replace("\u2212", "-") for cell in sorted(rows, key=rows.__getitem__)}
    for cell, text in plain.items():
        if not _NUMBER.fullmatch(text):
            place = table.place(rows[cell])
            raise SuiteError(f"{place}: the rating {cell[:40]!r} is not a number. Write it as in 4 or 3.5.")
    commas = [cell for cell in plain if "," in cell]
    if commas and (any("." in cell for cell in plain) or all(_MAYBE_THOUSANDS.fullmatch(plain[c]) for c in commas)):
        raise SuiteError(
            f"{table.place(rows[commas[0]])}: the comma in {commas[0]!r} may mark decimals or thousands. "
            "Write all decimals with a point, and thousands with no mark."
        )
    return {cell: float(text.replace(",", ".")) for cell, text in plain.items()}


def _counterparts(table: Table, items: list[_Item]) -> tuple[tuple[str, str] | None, list[list[_Item]]]:
    """The names of the two forms, and the items of each pair. Single sentences pair up if they have a `form`."""
    labels = items[0].labels
    if table.layout != SINGLE or "form" not in labels:
        return (None if table.layout == SINGLE else ("sentence_a", "sentence_b")), [[item] for item in items]
    forms = sorted({item.labels["form"] for item in items})  # Sorted, so that the order of the rows changes no sign.
    key = next((key for key in ("pair", "verb") if key in labels), None)
    if len(forms) != 2 or key is None:
        raise SuiteError(
            f"{table.source}: `form` must have two values (it has {len(forms)}), and go with a `pair` or `verb` column "
            "that says which two sentences belong together. Rename it to rate the sentences singly."
        )
    groups: dict[tuple[str, str], list[_Item]] = {}
    for item in items:
        groups.setdefault((item.labels.get("verb", ""), item.labels[key]), []).append(item)
    for (_, name), members in groups.items():
        members.sort(key=lambda item: item.labels["form"])
        place = table.place(members[0].row)
        if [item.labels["form"] for item in members] != forms:
            found = ", ".join(f"{item.labels['form']} on {table.unit} {item.row}" for item in members[:4])
            raise SuiteError(
                f"{place}: the {key} {name!r} must have one sentence of each form, and has {found}. "
                "Correct them, or tell its pairs apart in the column `pair`."
            )
        first, second = (replace(item, labels={**item.labels, "form": ""}) for item in members)
        if (first.context, first.labels) != (second.context, second.labels):
            raise SuiteError(f"{place}: the sentences of the {key} {name!r} differ in context, class or group.")
    return (forms[0], forms[1]), list(groups.values())


def _layouts() -> str:
    return " or ".join(map("/".join, LAYOUTS))
