"""A study's curves, and how far each language is from its control. Reading them needs no torch."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from statistics import fmean, geometric_mean
from typing import Any, NamedTuple

import numpy as np

from ..errors import BenchError
from ..files import PathLike
from ..stats import ALPHA, Floats, holm
from .languages import FAMILIES, LANGUAGES, choose_languages
from .records import Curve, Point, read_curve, read_settings


class Gap(NamedTuple):
    """A language's last perplexity over its control's, on the seeds that both have, with its 95% interval."""

    ratio: float
    ci: tuple[float, float]
    p: float | None
    """Two-sided. None with one seed, where the interval covers only the choice of held-out sentences."""


@dataclass(frozen=True)
class Study:
    """The finished runs, and the settings that they share."""

    settings: Mapping[str, Any]
    curves: Sequence[Curve] = field(repr=False)

    @cached_property
    def runs(self) -> dict[str, list[Curve]]:
        """Each language's curves."""
        found = {name: [curve for curve in self.curves if curve.language == name] for name in LANGUAGES}
        return {name: sorted(curves, key=lambda curve: curve.seed) for name, curves in found.items() if curves}

    @property
    def families(self) -> dict[str, list[str]]:
        found = {family: [name for name in self.runs if LANGUAGES[name].family == family] for family in FAMILIES}
        return {family: names for family, names in found.items() if names}

    def points(self, language: str) -> list[Point]:
        """The mean curve over the seeds: geometric for perplexity, and so arithmetic for every surprisal."""
        return [
            Point(
                same[0].step,
                geometric_mean(point.perplexity for point in same),
                _mean(point.marker for point in same),
                _mean(point.absence for point in same),
            )
            for same in zip(*(curve.points for curve in self.runs[language]), strict=True)
        ]

    @cached_property
    def gaps(self) -> dict[str, Gap]:
        """For each language but the controls. The p-values are adjusted for their number by Holm's method."""
        gaps = {}
        for name, curves in self.runs.items():
            control = {curve.seed: curve for curve in self.runs.get(LANGUAGES[name].control, ())}
            paired = [
                np.subtract(own.surprisals, control[own.seed].surprisals) for own in curves if own.seed in control
            ]
            if paired and name != LANGUAGES[name].control:
                gaps[name] = gap(np.array(paired), np.array(curves[0].lengths, dtype=np.float64))
        tested = {name: found.p for name, found in gaps.items() if found.p is not None}
        adjusted = dict(zip(tested, holm(list(tested.values())), strict=True))
        return {name: found._replace(p=adjusted.get(name)) for name, found in gaps.items()}

    def verdict(self, language: str) -> str | None:
        """`harder` or `easier` than the control, or `within noise`. One seed gives none."""
        found = self.gaps.get(language)
        if found is None or found.p is None:
            return None
        return "within noise" if found.p >= ALPHA else "harder" if found.ratio > 1 else "easier"

    def records(self, curves: bool = True) -> list[dict[str, Any]]:
        """What `learnability --json` prints. Without `curves`, one row of a table for each language."""
        records = []
        for name, runs in self.runs.items():
            points = self.points(name)
            record = {"language": name, "family": LANGUAGES[name].family, "n": len(runs[0].lengths), "seeds": len(runs)}
            record |= {"unigram": runs[0].unigram, "bigram": runs[0].bigram, **vars(points[-1])}
            if name in self.gaps:
                record |= {**self.gaps[name]._asdict(), "verdict": self.verdict(name)}
            if curves:
                record["curve"] = [vars(point) for point in points]
                record["by_seed"] = {str(run.seed): [point.perplexity for point in run.points] for run in runs}
            records.append(record)
        return records


def gap(differences: Floats, lengths: Floats) -> Gap:
    """From the differences in surprisal (seeds x sentences), and each sentence's number of tokens.

    Seeds and sentences are both samples, so their variances add, with Satterthwaite's degrees of freedom.
    """
    from scipy.special import stdtr, stdtrit

    seeds = len(differences)
    by_seed = differences.sum(1) / lengths.sum()
    mean = by_seed.mean()
    by_sentence = (differences.mean(0) - mean * lengths) / lengths.mean()
    samples = [by_sentence, by_seed] if seeds > 1 else [by_sentence]
    variances = [(sample.var(ddof=1) / len(sample), len(sample) - 1) for sample in samples]
    variance = sum(part for part, _ in variances)
    if variance == 0:  # The two languages are the same on these sentences.
        return Gap(float(np.exp(mean)), (float(np.exp(mean)),) * 2, float(mean == 0) if seeds > 1 else None)
    freedom = variance**2 / sum(part**2 / own for part, own in variances)
    half = stdtrit(freedom, 1 - ALPHA / 2) * np.sqrt(variance)
    low, ratio, high = np.exp([mean - half, mean, mean + half]).tolist()
    return Gap(ratio, (low, high), float(2 * stdtr(freedom, -abs(mean) / np.sqrt(variance))) if seeds > 1 else None)


def load_study(out: PathLike, languages: Iterable[str] = (), seeds: int | None = None) -> Study:
    """The finished runs in a folder: all of them, or those of some languages and of the first so many seeds."""
    settings = read_settings(Path(out))
    wanted = {language.name for language in choose_languages(list(languages) or FAMILIES)}
    stored = filter(None, (read_curve(folder) for name in wanted for folder in Path(out).glob(f"{name}-seed*")))
    # Keyed, so that a copy of a run's folder does not pass for another seed.
    runs = {(run.language, run.seed): run for run in stored if run.finished and (seeds is None or run.seed < seeds)}
    if not runs:
        raise BenchError(f"No run in '{out}' is finished. Give the corpus again to go on.")
    return Study(settings, [runs[key] for key in sorted(runs)])


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None
