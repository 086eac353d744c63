"""Looking for what would make a suite's score mean less than it seems to."""

import math
import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from itertools import product

from .load import load_suite, locate
from .pairs import Pair, Suite
from .textfile import hidden_character
from .userfiles import CONTEXT_NOTICE, Finding, all_text, label_like_context, read_pairs

ADVICE = ("unbalanced", "empty condition", "hidden character", "short context")
"""Kinds of finding that a sound suite may have."""
BALANCED_SHARE = 0.9
"""A cell is unbalanced if it has less than this share of the largest cell's pairs."""
MAX_LEVELS = 12
"""A condition with more values than this in a paradigm is taken for a note, not for a factor of the design."""

Place = Callable[[Pair], str]


def check_suite(
    spec: str | os.PathLike[str], *, seed: int = 0, good_column: str | None = None, bad_column: str | None = None
) -> tuple[int, list[Finding]]:
    """The number of pairs, and every finding. Unlike loading, this goes on past a row that makes no pair."""
    address = locate(spec)
    if not address.holds_tables:
        pairs = load_suite(spec, seed=seed).pairs
        return len(pairs), list(_findings(pairs, lambda pair: pair.id))
    reading = read_pairs(address.source, good_column, bad_column)
    pairs = tuple(reading.pairs)
    if pairs and address.parts:
        pairs = reduce(Suite.part, address.parts, Suite(str(address.source), pairs)).pairs
    return len(pairs), [*reading.faults, *_findings(pairs, reading.place)]


def _findings(pairs: Sequence[Pair], place: Place) -> Iterator[Finding]:
    yield from _repeats(pairs, place)
    for pair in pairs:
        if hidden := hidden_character(all_text(pair)):
            yield Finding("hidden character", place(pair), f"The pair has {hidden}, which is scored too.")
    for pair in filter(label_like_context, pairs):
        yield Finding("short context", place(pair), CONTEXT_NOTICE.format(pair.context))
    paradigms: dict[str, list[Pair]] = defaultdict(list)
    for pair in pairs:
        paradigms[pair.paradigm].append(pair)
    for members in paradigms.values():
        yield from _empty_conditions(members, place)
        yield from _unbalanced_cells(members, place)
    yield from _smaller({f"paradigm={name}": members for name, members in paradigms.items()}, place)


def _repeats(pairs: Sequence[Pair], place: Place) -> Iterator[Finding]:
    seen: dict[tuple[str, str, str], Pair] = {}
    for pair in pairs:
        if pair.good == pair.bad:
            yield Finding("identical", place(pair), "The two sentences are the same, so every model ties.")
        elif first := seen.get((pair.context, pair.good, pair.bad)):
            yield Finding("duplicate", place(pair), f"The same pair as {place(first)}.")
        elif first := seen.get((pair.context, pair.bad, pair.good)):
            yield Finding("reversed", place(pair), f"The pair of {place(first)}, with good and bad exchanged.")
        seen.setdefault((pair.context, pair.good, pair.bad), pair)


def _empty_conditions(paradigm: Sequence[Pair], place: Place) -> Iterator[Finding]:
    keys = {key for pair in paradigm for key in pair.conditions}
    for pair in paradigm:
        if len(pair.conditions) < len(keys):
            missing = ", ".join(f"'{key}'" for key in sorted(keys - pair.conditions.keys()))
            yield Finding("empty condition", place(pair), f"No value for {missing}, which others of its paradigm have.")


def _unbalanced_cells(paradigm: Sequence[Pair], place: Place) -> Iterator[Finding]:
    """The combinations of conditions that have fewer pairs than others, or none."""
    levels: dict[str, dict[str | int, None]] = defaultdict(dict)
    for pair in paradigm:
        for key, value in pair.conditions.items():
            levels[key][value] = None
    # A condition that differs on every row tells pairs apart; it does not group them.
    factors = [key for key, values in levels.items() if 1 < len(values) <= min(MAX_LEVELS, len(paradigm) - 1)]

    def name(cell: Sequence[object]) -> str:
        return ", ".join(f"{key}={value}" for key, value in zip(factors, cell, strict=True))

    cells: dict[tuple[object, ...], list[Pair]] = defaultdict(list)
    for pair in paradigm:
        if None not in (cell := tuple(map(pair.conditions.get, factors))):
            cells[cell].append(pair)
    yield from _smaller({name(cell): members for cell, members in cells.items()}, place)

    # Where half of the combinations or more are absent, the factors are nested by design, not crossed.
    if 2 * len(cells) > math.prod(len(levels[key]) for key in factors):
        for cell in product(*(levels[key] for key in factors)):
            if cell not in cells:
                message = f"{name(cell)} has no pairs in the paradigm that starts here."
                yield Finding("unbalanced", place(paradigm[0]), message)


def _smaller(cells: dict[str, list[Pair]], place: Place) -> Iterator[Finding]:
    largest = max(cells, key=lambda name: len(cells[name]), default="")
    for name, members in cells.items():
        if len(members) < BALANCED_SHARE * len(cells[largest]):
            message = f"{name}, which starts here, has {len(members):,} pairs; {largest} has {len(cells[largest]):,}."
            yield Finding("unbalanced", place(members[0]), message)
