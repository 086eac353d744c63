"""An entry's file: a line with the model's card, then a line for each suite with its totals and per-pair scores.

A last line may hold the model's diagnosis.
"""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import AfterValidator, Field, NonNegativeInt, PlainSerializer, PositiveInt, ValidateAs

from ..diagnostics.diagnosis import Diagnosis, parse_diagnosis
from ..errors import BenchError
from ..layout import Layout
from ..results import Identity, Result, Signature
from ..schema import Strict, check_version, validating
from ..stats import Estimate, Floats
from ..store import slug

ENTRY_VERSION = 1
MOST_BYTES = 50_000_000
"""Some four million pairs. All of BLiMP takes under one megabyte."""

_PATH = r"(?<![^\s\"'=(])(?:/[^\s/]|~\w*[/\\]|[A-Za-z]:[/\\]|\\\\\w|file:/)"
_TOKEN = r"\b(?:hf_|gh[pousr]_|github_pat_|sk-)[\w-]*[A-Za-z0-9]{20}|://[^/\s]+@|[?&](?:\w+_)?(?:token|key)="


def _publishable(text: str) -> str:
    if re.search(f"{_PATH}|{_TOKEN}", text):
        raise ValueError("it looks like a local path or an access token, which must not be published")
    return text


Text = Annotated[str, Field(min_length=1, max_length=200), AfterValidator(_publishable)]
Count = Annotated[PositiveInt, Field(lt=10**18)]
Score = Annotated[float, Field(gt=-1e12, lt=1e12)]
Scores = Annotated[Floats, ValidateAs(list[Score], np.array), PlainSerializer(np.ndarray.tolist)]


class Card(Strict):
    """Which model an entry is about, and who sent it."""

    format: Literal["minpairs-entry"] = "minpairs-entry"
    version: Annotated[PositiveInt, AfterValidator(lambda version: check_version(version, ENTRY_VERSION))]
    model: Text
    commit: Annotated[str, Field(pattern=r"^[0-9a-f]{40}$")] | None
    fingerprint: Annotated[str, Field(pattern=r"^[0-9a-f]{12,64}$")]
    parameters: Count | None
    training_words: Count | None
    submitter: Text | None

    @property
    def identity(self) -> Identity:
        return Identity(self.model, self.fingerprint, self.commit, parameters=self.parameters)

    @property
    def file_name(self) -> str:
        return f"{slug(self.model)}.{self.fingerprint[:12]}.jsonl"


class Totals(Strict):
    """What an entry claims for a suite."""

    n: PositiveInt
    wins: NonNegativeInt
    ties: NonNegativeInt
    accuracy: float
    ci: tuple[float, float]
    human: float | None

    @classmethod
    def of(cls, margins: Floats, layout: Layout) -> Self:
        [cells] = layout.accuracies(margins[None] > 0)
        return cls(**cells[()]._asdict(), ties=int((margins == 0).sum()))

    @property
    def estimate(self) -> Estimate:
        return Estimate(self.n, self.wins, self.accuracy, self.ci, self.human)


class Evidence(Strict):
    """An entry's scores on one suite, in the suite's order."""

    signature: Signature
    totals: Totals
    good: Scores
    """The good sentences' log-probabilities."""
    margins: Scores

    @classmethod
    def of(cls, result: Result) -> Self:
        good = [round(pair.logprob_good, 2) for pair in result.outcomes]
        # Rounding must not turn the narrowest win into a tie.
        margins = [round(margin, 3) or float(f"{margin:.0e}") for margin in result.margins.tolist()]
        totals = Totals.of(result.margins, result.layout)
        return cls.model_validate({"signature": result.signature, "totals": totals, "good": good, "margins": margins})


@dataclass(frozen=True)
class Entry:
    """One model in one track."""

    track: str
    card: Card
    suites: Mapping[str, Evidence]
    sha256: str
    diagnosis: Diagnosis | None = None

    @property
    def name(self) -> str:
        """Its path below the board's `results/`."""
        return f"{self.track}/{self.card.file_name}"


def entry_text(card: Card, suites: list[Evidence], diagnosis: Diagnosis | None = None) -> bytes:
    parts: list[Strict] = [card, *suites]
    if diagnosis:  # Under the card's name, and without the breakdown that is most of its size.
        edits = [edit.model_copy(update={"by_attractors": {}}) for edit in diagnosis.edits]
        parts.append(diagnosis.model_copy(update={"model": card.identity, "edits": edits}))
    return "".join(f"{part.model_dump_json()}\n" for part in parts).encode()


def parse_entry(track: str, content: bytes) -> Entry:
    first, *rest = content.splitlines() or [b""]
    with validating("line 1"):
        card = Card.model_validate_json(first)
    suites: dict[str, Evidence] = {}
    diagnosis = None
    for number, line in enumerate(rest, start=2):
        with validating(f"line {number}"):
            if number == len(rest) + 1 and re.match(rb'{\s*"format"', line):
                diagnosis = parse_diagnosis(line)
                break
            evidence = Evidence.model_validate_json(line)
        if suites.setdefault(evidence.signature.suite, evidence) is not evidence:
            raise BenchError(f"it holds {evidence.signature.suite} twice.")
    # Git may change the ends of lines, and that must not make it another entry.
    return Entry(track, card, suites, hashlib.sha256(b"\n".join([first, *rest])).hexdigest(), diagnosis)


def read_entry(path: Path) -> Entry:
    if path.is_symlink() or path.parent.is_symlink() or not path.is_file():
        raise BenchError("it is a link or a folder, and not a file.")
    if path.stat().st_size > MOST_BYTES:
        raise BenchError(f"it is larger than {MOST_BYTES // 10**6} MB, the most that an entry may be.")
    entry = parse_entry(path.parent.name, path.read_bytes())
    if path.name != entry.card.file_name:
        raise BenchError(f"its card belongs in a file called {entry.card.file_name}.")
    return entry
