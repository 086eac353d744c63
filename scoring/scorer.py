"""The scorer for `transformers` models of every kind."""

import hashlib
import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from math import fsum, isfinite

import torch
from transformers import PreTrainedConfig, PreTrainedModel, PreTrainedTokenizerBase

from .borrow import borrowed
from .engine import Engine
from .protocol import Request, Score, ScoringError, SentenceError
from .queries import Query, infilled_words, masked_tokens, next_tokens
from .settings import METHODS, Settings
from .tokens import Encoder, Encoding

_SLICE = 4096
"""Sentences in work at one time. They are sorted first, so next to no shared prefix is lost between slices."""


class ModelScorer:
    """A model, its tokenizer and the settings. `load_scorer` makes one."""

    def __init__(
        self,
        model: PreTrainedModel,
        tokenizer: PreTrainedTokenizerBase,
        settings: Settings,
        device: torch.device | None = None,
        batch_size: int | None = None,
        name: str | None = None,
    ) -> None:
        self.model, self.tokenizer, self.settings, self.name = model, tokenizer, settings, name
        self.kind = METHODS[settings.method].kind
        self._device, self._batch_size = device, batch_size
        self._encoder = Encoder(tokenizer, settings)
        self._engine = Engine(model, self.kind, batch_size)
        self.budget = self._engine.budget
        self.questions = self._choose_questions()
        self.context = _context_length(model)

    @property
    def fast(self) -> bool:
        """Whether the fast path is in use."""
        return self._engine.fast_path is not None

    @property
    def parameters(self) -> int:
        return self.model.num_parameters()

    @property
    def on_cpu(self) -> bool:
        return (self._device or self.model.device).type == "cpu"

    def score(self, sentences: Sequence[str]) -> list[float]:
        """The log-probability of each sentence in nats, summed over its tokens."""
        if isinstance(sentences, str):
            raise ScoringError("score() takes a list of sentences, not one string.")
        return [score.logprob for score in self.score_requests([Request(text) for text in sentences])]

    def score_requests(self, requests: Sequence[Request]) -> list[Score]:
        """Scores of whole sentences or of spans in them, with token counts."""
        scores: dict[Request, Score] = {}
        alike: dict[str, Score] = {}  # Batches round differently, and yet the same ids must tie exactly.
        for request, encoding, logprobs in self._token_logprobs(requests, aligned=False):
            seen = hashlib.blake2b(repr((encoding.ids, encoding.scored)).encode(), digest_size=12).hexdigest()
            scores[request] = alike.setdefault(seen, Score(fsum(logprobs), len(logprobs), seen))
        return [scores[request] for request in requests]

    def score_words(self, sentences: Sequence[str]) -> list[list[tuple[str, float, int]]]:
        """For each sentence, its words (split at white space) with their log-probabilities and token counts."""
        results = {}
        for request, encoding, logprobs in self._token_logprobs([Request(text) for text in sentences], aligned=True):
            found = list(re.finditer(r"\S+", request.text))
            ends = [word.end() for word in found]
            parts: list[list[float]] = [[] for _ in found]
            for position, logprob in zip(encoding.scored, logprobs, strict=True):
                # A token counts for the word that it ends in; a space for the next; an end token for the last.
                parts[min(bisect_left(ends, encoding.offsets[position][1]), len(found) - 1)].append(logprob)
            results[request.text] = [(word[0], fsum(part), len(part)) for word, part in zip(found, parts, strict=True)]
        return [results[text] for text in sentences]

    def check(self, requests: Sequence[Request]) -> None:
        """Raise now what would be raised on reaching a request that is too long for the model."""
        # A token takes at least a byte, so most sentences need not be tokenised twice. Half is left for special tokens.
        doubtful = [one for one in requests if self.context and 2 * len(one.text.encode()) > self.context]
        for start in range(0, len(doubtful), _SLICE):
            self.encode(doubtful[start : start + _SLICE], aligned=False)

    def like(self, model: PreTrainedModel | None = None, method: str | None = None) -> "ModelScorer":
        """The same scorer, but for another model or method."""
        settings = replace(self.settings, method=method or self.settings.method)
        return ModelScorer(
            self.model if model is None else model, self.tokenizer, settings, self._device, self._batch_size
        )

    def borrowed(self) -> AbstractContextManager[None]:
        """Inside the block, the model is as it is scored: without dropout, in its dtype and on its device."""
        dtype = getattr(torch, self.settings.dtype)
        return borrowed(self.model, None if self.model.dtype == dtype else dtype, self._device)

    def encode(self, requests: Sequence[Request], aligned: bool) -> list[Encoding]:
        """The requests as the model reads them. `aligned` asks for their offsets and words too."""
        encodings = self._encoder.encode(requests, aligned or self.settings.method in ("pll-word", "infill"))
        vocabulary = self.model.config.get_text_config().vocab_size
        for request, encoding in zip(requests, encodings, strict=True):
            length = encoding.scored.stop - 1 if self.kind == "causal" else len(encoding.ids)
            if self.context and length > self.context:
                reason = f"it has {length} tokens, and the model reads at most {self.context}. Shorten or remove it."
                raise SentenceError(request.text, reason)
            if max(encoding.ids) >= vocabulary:
                reason = (
                    f"token {max(encoding.ids)} is past the model's {vocabulary}. Is this the model's own tokenizer?"
                )
                raise SentenceError(request.text, reason)
        return encodings

    def _token_logprobs(
        self, requests: Sequence[Request], aligned: bool
    ) -> Iterator[tuple[Request, Encoding, list[float]]]:
        distinct = sorted(dict.fromkeys(requests), key=lambda request: request.text)
        dtype = getattr(torch, self.settings.dtype)
        for start in range(0, len(distinct), _SLICE):
            batch = distinct[start : start + _SLICE]
            encodings = self.encode(batch, aligned)
            asked = [list(self.questions(encoding)) for encoding in encodings]
            with self.borrowed():
                answers = self._engine.answer(list(dict.fromkeys(query for queries in asked for query in queries)))
            for request, encoding, queries in zip(batch, encodings, asked, strict=True):
                logprobs = [logprob for query in queries for logprob in answers[query]]
                if not isfinite(total := sum(logprobs)):
                    remedy = "Are its weights sound?" if dtype.itemsize > 2 else "Try --dtype float32."
                    raise SentenceError(request.text, f"the model gives it a log-probability of {total}. {remedy}")
                yield request, encoding, logprobs

    def _choose_questions(self) -> Callable[[Encoding], Iterator[Query]]:
        if self.kind == "causal":
            return next_tokens
        mask = self.tokenizer.mask_token_id
        sentinel = self.tokenizer.get_vocab().get("<extra_id_0>") if self.kind == "seq2seq" else None
        if mask is None and sentinel is None:
            raise ScoringError("The tokenizer has no mask token, so the model cannot be asked to fill in a word.")
        if self.kind == "masked":
            return partial(masked_tokens, method=self.settings.method, mask=mask)
        start = getattr(self.model.config, "decoder_start_token_id", None)
        if start is None:
            raise ScoringError("The model's config.json names no decoder_start_token_id, which its decoder needs.")
        return partial(
            infilled_words, blank=mask if sentinel is None else sentinel, start=(start,), copies=sentinel is None
        )


def _context_length(model: PreTrainedModel) -> int | None:
    """The most tokens that the model reads, if it has a limit."""
    for name, module in model.named_modules():
        # RoBERTa and its kin count positions from their padding index on.
        if name.endswith("position_embeddings") and isinstance(module, torch.nn.Embedding) and module.padding_idx:
            return module.num_embeddings - module.padding_idx - 1
    return positions_of(model.config)


def positions_of(config: PreTrainedConfig) -> int | None:
    """The number of positions that a configuration states, under any of its names."""
    config = config.get_text_config()
    limits = (getattr(config, name, None) for name in ("max_position_embeddings", "n_positions", "max_seq_len"))
    return next((limit for limit in limits if limit and limit > 0), None)
