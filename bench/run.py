"""One model on some suites: reuse what is stored, score the rest, and assemble the results."""

import logging
import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

from ..scoring import METHODS, SCORING_VERSION, Request, SentenceError, Source, open_model
from ..suites import DEFAULT_SUITES, Pair, Suite, load_suite
from ..suites.collector import rare_collections
from .errors import BenchError
from .files import PathLike, check_writable
from .journal import Journal
from .plan import Chunk, applicable, check_contexts, chunks_of, requests_of
from .results import Identity, Outcome, Result, Signature
from .shards import Shard
from .store import DamagedResult, digest, file_name, model_folder, read_result, result_path, write_result

logger = logging.getLogger(__name__)

SuiteSpec = Suite | PathLike

_ACCELERATOR_CHUNKS = 16
"""Chunks per call on a GPU, which one chunk would not fill."""


class Unfinished(BenchError):
    """Some chunks have no scores yet."""

    def __init__(self, missing: list[int], total: int) -> None:
        super().__init__(f"{len(missing)} of {total} chunks are not scored. Run the command again to complete them.")
        self.missing = missing


def evaluate(
    model: Any,
    suites: SuiteSpec | Iterable[SuiteSpec] = DEFAULT_SUITES,
    *,
    tokenizer: Any = None,
    limit: int | None = None,
    seed: int = 0,
    out: PathLike | None = None,
    progress: bool = True,
    **options: Any,
) -> list[Result]:
    """One result per suite, for a model's name, a loaded model with its `tokenizer`, or any Scorer.

    With `out`, results are stored in that folder, and what is already there is not scored again.
    The other options are those of `load_scorer`.
    """
    loaded = load_suites(suites, limit, seed=seed)
    run = Run(open_model(model, tokenizer, **options), loaded, None if out is None else Path(out))
    run.score(progress=progress)
    return run.results()


def load_suites(specs: SuiteSpec | Iterable[SuiteSpec], limit: int | None = None, **options: Any) -> list[Suite]:
    """Suites from names, paths or Suite objects, each cut down to the limit."""
    specs = [specs] if isinstance(specs, Suite | str | os.PathLike) else specs
    suites = [spec if isinstance(spec, Suite) else load_suite(spec, **options) for spec in specs]
    return suites if limit is None else [suite.sample(limit) for suite in suites]


class Run:
    """The model is loaded inside `score`, and only if something is left to score."""

    def __init__(self, source: Source, suites: Sequence[Suite], out: Path | None) -> None:
        self._source, self._out, self._method = source, out, source.settings.method
        self._suites = [applicable(suite, self._method) for suite in suites]
        check_contexts(self._suites, source.settings)
        self._fingerprint = source.fingerprint().whole if out and source.fingerprint else None
        self._folder = out and model_folder(out, source.name, self._fingerprint)
        self._results = [self._stored(suite) for suite in self._suites]
        self._pending = [suite for suite, result in zip(self._suites, self._results, strict=True) if result is None]
        partial = f"partial.{digest([source.settings, SCORING_VERSION])}"
        self._journal = Journal(self._folder / partial if self._folder and self._fingerprint else None)

    @rare_collections()
    def score(self, shard: Shard | None = None, progress: bool = True) -> None:
        """Score this process's share of the chunks that are not in the journal yet."""
        rank, size = shard or Shard()
        self._journal.refresh()
        mine = self._chunks[rank::size]
        todo = [chunk for chunk in mine if self._unscored([chunk])]
        if not todo:
            return
        if len(todo) < len(mine):
            logger.info("Resuming: %d of %d chunks are already scored.", len(mine) - len(todo), len(mine))
        if self._out:
            check_writable(self._out)
        try:
            self._score_chunks(todo, progress)
        except SentenceError as error:
            raise self._naming_the_pair(error) from error

    @rare_collections()
    def results(self) -> list[Result]:
        """Every suite's result, stored if there is a folder. Nothing is ever averaged over missing chunks."""
        self._journal.refresh()
        missing = [index for index, chunk in enumerate(self._chunks) if self._unscored([chunk])]
        results = []
        for suite, known in zip(self._suites, self._results, strict=True):
            # Another process may have just assembled the result and cleared the journal.
            result = known or (self._stored(suite) if missing else self._assemble(suite))
            if result is None:
                raise Unfinished(missing, len(self._chunks))
            if self._out and not result_path(self._out, result).exists():
                write_result(result, result_path(self._out, result))
            results.append(result)
        self._journal.clear({request for chunk in self._chunks for request in chunk.requests})
        return results

    @cached_property
    def _chunks(self) -> list[Chunk]:
        return chunks_of((pair for suite in self._pending for pair in suite.pairs), self._method)

    def _unscored(self, chunks: list[Chunk]) -> list[Request]:
        return [request for chunk in chunks for request in chunk.requests if request not in self._journal.scores]

    def _score_chunks(self, chunks: list[Chunk], progress: bool) -> None:
        from tqdm import tqdm

        scorer = self._source.load()
        stride = 1 if scorer.on_cpu else _ACCELERATOR_CHUNKS
        if hasattr(scorer, "check"):  # Better to hear of an overlong sentence now than in an hour.
            scorer.check(self._unscored(chunks[stride:]))
        layout = "{desc} {percentage:3.0f}% |{bar:30}| {elapsed}, {remaining} left"
        total = sum(chunk.work for chunk in chunks)
        with tqdm(desc=self._source.name, total=total, bar_format=layout, smoothing=0, disable=not progress) as bar:
            for start in range(0, len(chunks), stride):
                requests = self._unscored(chunks[start : start + stride])
                self._journal.add(dict(zip(requests, scorer.score_requests(requests), strict=True)), scorer.parameters)
                bar.update(sum(chunk.work for chunk in chunks[start : start + stride]))

    def _signature(self, suite: Suite) -> Signature:
        return Signature(
            suite.name, suite.content_hash, suite.limit, **vars(self._source.settings), scoring=SCORING_VERSION
        )

    def _identity(self, fingerprint: str | None, parameters: int | None) -> Identity:
        return Identity(self._source.name, fingerprint, self._source.commit, self._source.step, parameters)

    def _stored(self, suite: Suite) -> Result | None:
        """The same scores, if they are stored: under any name for this model, and however they were normalised."""
        if not (self._out and self._fingerprint):
            return None
        signature = self._signature(suite)
        sums = [name for name, method in METHODS.items() if method[:2] == ("causal", "sentence")]
        for method in sums if self._method in sums else [self._method]:
            for path in self._out.glob(f"*.{self._fingerprint[:12]}/{file_name(replace(signature, method=method))}"):
                try:
                    found = read_result(path)
                except DamagedResult:
                    logger.warning("%s is damaged, and is replaced.", path)
                    path.unlink(missing_ok=True)
                    continue
                if found.model.fingerprint == self._fingerprint:
                    return replace(
                        found, model=self._identity(self._fingerprint, found.model.parameters), signature=signature
                    )
        return None

    def _assemble(self, suite: Suite) -> Result:
        outcomes = [self._outcome(pair) for pair in suite.pairs]
        # A user's own Scorer is known by its scores alone, so that two of one name never share a file.
        fingerprint = digest(outcomes) if self._source.fingerprint is None else self._fingerprint
        versions = {name: version(name) for name in ("minpairs", "torch", "transformers", "tokenizers")}
        return Result(self._identity(fingerprint, self._journal.parameters), self._signature(suite), outcomes, versions)

    def _outcome(self, pair: Pair) -> Outcome:
        good, bad = (self._journal.scores[request] for request in requests_of(pair, self._method))
        if same_input := good.seen == bad.seen:
            bad = good  # They may have been in different chunks, and so rounded differently.
        labels = pair.id, pair.good, pair.bad, pair.phenomenon, pair.paradigm, pair.group, dict(pair.conditions)
        scores = good.logprob, bad.logprob, good.tokens, bad.tokens
        return Outcome(*labels, pair.human, *scores, same_input, pair.context)

    def _naming_the_pair(self, error: SentenceError) -> BenchError:
        suite, pair = next(
            (suite, pair)
            for suite in self._pending
            for pair in suite.pairs
            if any(request.text == error.text for request in requests_of(pair, self._method))
        )
        return BenchError(f"Pair '{pair.id}' of {suite.name}: {error}")
