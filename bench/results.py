"""One model's scores on one suite, and the accuracies that follow from them."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..scoring import METHODS
from .errors import BenchError
from .layout import Label, Layout, Value
from .stats import Estimate, Floats


@dataclass(frozen=True)
class Signature:
    """Everything besides the model that an accuracy depends on. Only equal signatures are comparable."""

    suite: str
    content: str
    limit: int | None
    method: str
    convention: str
    dtype: str
    start_token: str | None
    scoring: int

    def __str__(self) -> str:
        start = "" if self.start_token is None else f"|start:{self.start_token}"
        return (
            f"suite:{self.suite}|hash:{self.content[:12]}|sample:{self.limit or 'all'}|method:{self.method}"
            f"|convention:{self.convention}{start}|dtype:{self.dtype}|scoring:{self.scoring}"
        )


@dataclass(frozen=True)
class Identity:
    """Which model gave the scores. A model that was never stored has no fingerprint."""

    name: str
    fingerprint: str | None
    commit: str | None = None
    step: int | None = None
    parameters: int | None = None

    @property
    def series(self) -> str:
        """The name without the training step: what the checkpoints of one run share."""
        return self.name if self.step is None else re.sub(r"/checkpoint-\d+$|@.*", "", self.name)


@dataclass(slots=True)
class Outcome:
    """A pair and its two scores: summed log-probabilities in nats, and the tokens that they sum over."""

    id: str
    sentence_good: str
    sentence_bad: str
    phenomenon: str
    paradigm: str
    group: str
    conditions: Mapping[str, Value]
    human: float | None
    logprob_good: float
    logprob_bad: float
    tokens_good: int | None
    tokens_bad: int | None
    same_input: bool
    """The model cannot tell the two sentences apart: they have the same token ids."""
    context: str = ""
    """What the model read before either sentence. The scores and the tokens are the sentences' alone."""

    def value(self, key: str) -> Value | None:
        """The pair's phenomenon, paradigm or condition of that name."""
        if key in ("phenomenon", "paradigm"):
            return self.phenomenon if key == "phenomenon" else self.paradigm
        return self.conditions.get(key)


@dataclass(frozen=True)
class Result:
    """What `evaluate` gives for each suite, and what a result file holds."""

    model: Identity
    signature: Signature
    outcomes: list[Outcome] = field(repr=False)
    versions: Mapping[str, str] = field(default_factory=dict, repr=False)

    @cached_property
    def margins(self) -> Floats:
        """How much higher the good sentence scores under the method. A pair is won only above zero."""
        per = METHODS[self.signature.method].per
        good = np.array([pair.logprob_good for pair in self.outcomes], dtype=np.float64)
        bad = np.array([pair.logprob_bad for pair in self.outcomes], dtype=np.float64)
        if per == "token":
            good /= np.array([pair.tokens_good for pair in self.outcomes])
            bad /= np.array([pair.tokens_bad for pair in self.outcomes])
        elif per == "character":
            good /= [len(pair.sentence_good) for pair in self.outcomes]
            bad /= [len(pair.sentence_bad) for pair in self.outcomes]
        return np.where([pair.same_input for pair in self.outcomes], 0.0, good - bad)

    @property
    def ties(self) -> int:
        return int((self.margins == 0).sum())

    @cached_property
    def overall(self) -> Estimate:
        """The mean over paradigms."""
        return self.cells()[()]

    @property
    def accuracy(self) -> float:
        return self.overall.accuracy

    @cached_property
    def layout(self) -> Layout:
        """The pairs' labels."""
        return Layout.of(self.outcomes)

    @property
    def keys(self) -> list[str]:
        """What the pairs can be grouped by."""
        return list(self.layout.columns)

    def by(self, key: str) -> dict[Value, Estimate]:
        """Accuracy for each value of a key."""
        return {value: found for (value,), found in self.cells(key).items()}

    def cells(self, *keys: str) -> dict[Label, Estimate]:
        """Accuracy for each combination of the keys' values. Pairs that lack one of the keys are left out.

        Where the cells consist of whole paradigms, each is the mean over them, as the suite's accuracy is.
        Where they cut across paradigms, each pools its pairs.
        """
        for key in keys:
            if key not in self.keys:
                raise BenchError(f"'{self.signature.suite}' has no key '{key}'. It has {', '.join(self.keys)}.")
        return self.layout.accuracies(self.margins[None] > 0, *keys)[0]

    def where(self, keep: Callable[[Outcome], bool]) -> "Result":
        """The part of this result that passes a test, for looking into: the signature is still the whole's."""
        return replace(self, outcomes=[pair for pair in self.outcomes if keep(pair)])

    def summary(self) -> dict[str, Any]:
        """What `run --json` prints."""
        summary = {
            "model": self.model.name,
            "step": self.model.step,
            "suite": self.signature.suite,
            "signature": str(self.signature),
            **_plain(self.overall),
            "ties": self.ties,
            "ties_same_input": sum(pair.same_input for pair in self.outcomes),
            "by": {key: {str(value): _plain(found) for value, found in self.by(key).items()} for key in self.keys},
        }
        design = [key for key in ("lexicon", "interveners", "attractors", "subject_number") if key in self.keys]
        if "attractors" in design:
            cells = self.cells(*design).items()
            summary["attraction"] = [dict(zip(design, label, strict=True)) | _plain(found) for label, found in cells]
        return summary


def _plain(found: Estimate) -> dict[str, Any]:
    return {key: value for key, value in found._asdict().items() if value is not None} | {"ci": list(found.ci)}
