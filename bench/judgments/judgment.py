"""One model on one study: its scores, and all that follows from them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ...scoring import SCORING_VERSION, open_model
from ...suites import Suite
from ...suites.ratings import Study, load_study
from ...suites.unigrams import Unigrams
from ..errors import BenchError
from ..files import PathLike
from ..layout import Value
from ..results import Signature
from ..stats import Floats
from ..store import digest
from .correlation import COEFFICIENTS, Correlation, Units, correlate, views
from .logprobs import logprob_scores
from .people import People
from .preferences import MEASURES, Preference, Preferences, on_scale
from .prompting import Prompt, prompted_ratings

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Judgment:
    """What `judge` gives."""

    model: str
    measure: str
    signature: str
    study: Study = field(repr=False)
    scores: Floats = field(repr=False)
    """[pairs, 2]: the model's score for the first and for the second sentence."""
    answer_mass: float | None = None
    """If it was prompted: the mean probability that it answers with one of the five digits."""

    @property
    def suite(self) -> Suite:
        return self.study.suite

    @cached_property
    def people(self) -> People:
        return People(self.study)

    @cached_property
    def units(self) -> Units:
        return Units.of(self.suite)

    @property
    def paired(self) -> bool:
        """Whether there are two sentences to choose between."""
        return any(pair.good != pair.bad for pair in self.suite.pairs)

    @property
    def forms(self) -> tuple[str, str]:
        return self.suite.forms or ("good", "bad")

    @property
    def differences(self) -> Floats:
        return self.scores[:, 0] - self.scores[:, 1]

    @cached_property
    def correlations(self) -> list[Correlation]:
        """With people's ratings, if there are any. The first is by item, and on differences if there are pairs."""
        return correlate(self.scores, self.people, self.units)

    @cached_property
    def overall(self) -> Preference | None:
        return Preferences(self.suite, self.differences, self.measure).overall() if self.paired else None

    @cached_property
    def by(self) -> dict[str, dict[Value, Preference]]:
        """The preference by key and value, as in `by["verb"]["laugh"]`."""
        return Preferences(self.suite, self.differences, self.measure).by() if self.paired else {}

    def summary(self) -> dict[str, Any]:
        """What `judge --json` prints."""
        records = [correlation.record() for correlation in self.correlations]
        return {
            "model": self.model,
            "suite": self.suite.name,
            "signature": self.signature,
            "measure": self.measure,
            **(records[0] if records else {"n": len(self.suite), **dict.fromkeys(COEFFICIENTS)}),
            "resampled": self.units.kind,
            "raters": self.people.raters or None,
            "answer_mass": self.answer_mass,
            "correlations": records,
            "forms": self.forms if self.paired else None,
            "overall": self.overall and self.overall.record(),
            "by": {key: {str(value): cell.record() for value, cell in cells.items()} for key, cells in self.by.items()},
        }

    def items(self) -> Iterator[dict[str, Any]]:
        """A record per item, for a statistical model of one's own."""
        preferences = on_scale(self.differences, self.measure)
        figures = np.column_stack([self.scores, self.differences, preferences, self.people.means])
        names = ["score_a", "score_b", "difference", "preference", "people_a", "people_b", "people_preference"]
        kept = ~np.isnan(figures).all(axis=0) & [self.paired or name.endswith("_a") for name in names]
        paired = self.paired
        for pair, row in zip(self.suite.pairs, figures.tolist(), strict=True):
            texts = {"context": pair.context, "sentence_a": pair.good, "sentence_b": pair.bad if paired else ""}
            yield {
                "id": pair.id,
                "class": pair.paradigm,
                **pair.conditions,
                **{name: text for name, text in texts.items() if text},
                **{name: value for name, value, keep in zip(names, row, kept, strict=True) if keep},
            }

    def plot(self) -> "Figure":
        """The model against people; or, without ratings, each verb's preference by class."""
        from .figures import draw

        return draw(self)


def judge(
    model: Any,
    suite: Study | Suite | PathLike,
    *,
    measure: str = "sum",
    corpus: Unigrams | PathLike | None = None,
    prompt: Prompt | PathLike | None = None,
    chat: bool = True,
    tokenizer: Any = None,
    limit: int | None = None,
    seed: int = 0,
    out: PathLike | None = None,
    progress: bool = True,
    **options: Any,
) -> Judgment:
    """A model's graded judgments of a suite or a table of ratings. The model and the options are as for `evaluate`.

    `corpus` gives SLOR its word frequencies. `prompt` replaces the built-in one, and `chat=False` leaves out the
    model's chat template.
    """
    if measure not in MEASURES:
        raise BenchError(f"There is no measure '{measure}'. Choose from {', '.join(MEASURES)}.")
    if (measure == "slor") != (corpus is not None):
        raise BenchError("--measure slor and --corpus go together: it takes word frequencies from that text.")
    if measure != "prompt" and (prompt is not None or not chat):
        raise BenchError("--prompt and --no-chat need --measure prompt.")
    study = _study(suite, seed)
    study = study if limit is None else study.sample(limit)
    views(People(study), Units.of(study.suite))  # Useless ratings are refused before any model is loaded.
    unigrams = corpus if isinstance(corpus, Unigrams | None) else Unigrams.read(Path(corpus))
    wording = prompt if isinstance(prompt, Prompt | None) else Prompt.read(Path(prompt))

    source, folder = open_model(model, tokenizer, **options), None if out is None else Path(out)
    pairs, mass, details = study.suite, None, {"measure": measure}
    if measure == "prompt":
        scores, mass, details["prompt"] = prompted_ratings(
            source, pairs, wording or Prompt.read(), chat, folder, progress
        )
    else:
        scores = logprob_scores(source, pairs, measure, unigrams, folder, progress)
    if unigrams:
        details["corpus"] = unigrams.content_hash[:12]
    if study.ratings:
        details["ratings"] = digest(sorted(map(tuple, study.ratings)))
    scored = Signature(pairs.name, pairs.content_hash, pairs.limit, **vars(source.settings), scoring=SCORING_VERSION)
    signature = "|".join([str(scored), *(f"{key}:{value}" for key, value in details.items())])
    return Judgment(source.name, measure, signature, study, scores, mass)


def _study(suite: Study | Suite | PathLike, seed: int) -> Study:
    if isinstance(suite, Suite):
        return Study.of(suite)
    return suite if isinstance(suite, Study) else load_study(suite, seed=seed)
