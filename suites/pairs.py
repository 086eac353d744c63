"""What is asked of a model: a pair of sentences, and a suite of pairs."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property
from operator import itemgetter
from typing import Any

from .collector import rare_collections

Span = tuple[int, int]
"""Character offsets: `text[start:end]`."""

# A sample keeps the proportions of these conditions, so that a balanced design stays balanced.
DESIGN_CONDITIONS = ("attractors", "interveners", "subject_number", "lexicon")
# Groups of up to this many pairs in a paradigm balance each other, and are sampled whole.
_COUNTERBALANCED = 4


class SuiteError(ValueError):
    """A suite cannot be found, fetched or read. The message names the cause and the remedy."""


@dataclass(frozen=True, slots=True)
class Pair:
    """A grammatical sentence and its ungrammatical twin."""

    id: str
    good: str
    bad: str
    phenomenon: str
    paradigm: str
    group: str
    """Pairs of one group share words, so intervals do not treat them as independent."""
    conditions: Mapping[str, str | int] = field(default_factory=dict)
    """Further keys to group by, such as `attractors`."""
    spans: Mapping[str, tuple[Span, ...]] = field(default_factory=dict)
    """Where the `subject`, the `interveners` and the `verb` stand in the good sentence."""
    targets: tuple[Span, Span] | None = None
    """The word that decides the pair, in the good and in the bad sentence."""
    continuation: str = ""
    """Where both sentences stop at the target: the rest, which models that read in both directions get too."""
    human: float | None = None
    """The share of people who chose the good sentence, for this pair or for its paradigm."""
    context: str = ""
    """What the model reads before either sentence, with one space between. It is not scored."""
    written_prefix: str = ""
    """Where the text before the target has placeholders such as `<unk>`: that text as it was written."""

    def as_written(self) -> "Pair":
        """The pair for models that read in both directions: with its `written_prefix` and its `continuation`."""
        if not (self.written_prefix or self.continuation):
            return self
        sentences, targets = [self.good, self.bad], self.targets
        if self.written_prefix and targets:
            lead = f"{self.written_prefix} "
            sentences = [lead + text[start:] for text, (start, _) in zip(sentences, targets, strict=True)]
            in_good, in_bad = ((len(lead), len(lead) + end - start) for start, end in targets)
            targets = in_good, in_bad
        good, bad = (text + self.continuation for text in sentences)
        return replace(self, good=good, bad=bad, targets=targets, continuation="", written_prefix="")

    def record(self) -> dict[str, Any]:
        """The pair as one JSON object, with BLiMP's names for the sentences."""
        optional = {"spans": self.spans, "targets": self.targets, "continuation": self.continuation}
        optional["written_prefix"] = self.written_prefix
        return {
            "id": self.id,
            **({"context": self.context} if self.context else {}),
            "sentence_good": self.good,
            "sentence_bad": self.bad,
            "phenomenon": self.phenomenon,
            "paradigm": self.paradigm,
            "group": self.group,
            **self.conditions,
            **{key: value for key, value in optional.items() if value},
            **({} if self.human is None else {"human": self.human}),
        }


@dataclass(frozen=True)
class Suite:
    """Pairs under a name. Their ids are distinct."""

    name: str
    pairs: tuple[Pair, ...] = field(repr=False)
    description: str = ""
    licence: str = ""
    citation: str = ""
    limit: int | None = None
    """The pairs per paradigm, if this is a sample."""
    forms: tuple[str, str] | None = None
    """Where neither sentence is simply wrong: the names of what stands as `good` and as `bad`."""

    def __post_init__(self) -> None:
        if not self.pairs:
            raise SuiteError(f"The suite '{self.name}' has no pairs.")
        seen: set[str] = set()
        for pair in self.pairs:
            if pair.id in seen:
                raise SuiteError(f"Two pairs of '{self.name}' have the id '{pair.id}'. Give each pair its own.")
            seen.add(pair.id)

    def __len__(self) -> int:
        return len(self.pairs)

    @cached_property
    def content_hash(self) -> str:
        """SHA-256 of everything that the pairs hold, in their order."""
        digest = hashlib.sha256()
        encode = json.JSONEncoder(sort_keys=True).encode
        for pair in self.pairs:
            digest.update(encode(pair.record()).encode())
        return digest.hexdigest()

    def part(self, name: str) -> "Suite":
        """The pairs of one phenomenon, paradigm or language."""
        pairs = tuple(pair for pair in self.pairs if name in _parts(pair))
        if not pairs:
            known = sorted({part for pair in self.pairs for part in _parts(pair)})
            hint = suggestion(name, known) or f"`minpairs suites show {self.name}` lists its parts."
            raise SuiteError(f"'{self.name}' has no phenomenon, paradigm or language '{name}'. {hint}")
        return replace(self, name=f"{self.name}/{name}", pairs=pairs)

    @rare_collections()
    def sample(self, limit: int) -> "Suite":
        """A fixed pseudo-random sample of `limit` pairs per paradigm. A larger sample contains every smaller one."""
        if limit < 1:
            raise SuiteError(f"The limit must be at least 1, not {limit}.")
        paradigms: dict[str, list[Pair]] = defaultdict(list)
        for pair in self.pairs:
            paradigms[pair.paradigm].append(pair)
        chosen = {pair.id for pairs in paradigms.values() for pair in _sampling_order(pairs)[:limit]}
        if len(chosen) == len(self.pairs):
            return self
        return replace(self, pairs=tuple(pair for pair in self.pairs if pair.id in chosen), limit=limit)


def suggestion(name: str, known: list[str]) -> str:
    """A sentence that offers the nearest known name, or nothing."""
    close = get_close_matches(name.lower(), known, n=1)
    return f"Did you mean '{close[0]}'?" if close else ""


def _sampling_order(pairs: list[Pair]) -> list[Pair]:
    """One paradigm's pairs, shuffled so that any first few keep its design. Groups decide, so twins go together."""
    sizes = Counter(pair.group for pair in pairs)
    units: dict[tuple[str, str], list[Pair]] = defaultdict(list)
    for pair in pairs:
        units[pair.group, "" if sizes[pair.group] <= _COUNTERBALANCED else pair.id].append(pair)
    cells: dict[str, list[tuple[float, list[Pair]]]] = defaultdict(list)
    for name, unit in units.items():
        design = repr([[pair.conditions.get(key) for key in DESIGN_CONDITIONS] for pair in unit])
        cells[design].append((_uniform("".join(name)), unit))

    # Each cell's units are spread evenly over [0, 1), so any cut takes from the cells in proportion.
    placed = []
    for cell in cells.values():
        offset = cell[0][0]
        for rank, (draw, unit) in enumerate(sorted(cell, key=itemgetter(0))):
            turn = int(draw * 2**48) % len(unit)  # A cut through a unit must not always favour its first pair.
            placed.append(((rank + offset) / len(cell), unit[turn:] + unit[:turn]))
    return [pair for _, unit in sorted(placed, key=itemgetter(0)) for pair in unit]


def _parts(pair: Pair) -> tuple[str, ...]:
    language = pair.conditions.get("language")
    return (pair.phenomenon, pair.paradigm) if language is None else (pair.phenomenon, pair.paradigm, str(language))


def _uniform(text: str) -> float:
    """A number in [0, 1) that depends on the text alone, and so is the same on every platform."""
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:6]) / 2**48
