"""Answers queries on a fast path, for as long as that agrees with the model's own forward pass."""

import logging
from collections.abc import Callable, Sequence
from math import isfinite

import torch
from torch import Tensor
from transformers import PreTrainedModel

from .batches import Budget
from .causal import tree_answers
from .kernels import quick_layers
from .masked import masked_answers
from .plain import pick, plain_answers, plain_logits
from .protocol import ScoringError, first_line
from .queries import Answers, Query
from .settings import Kind

logger = logging.getLogger(__name__)

Path = Callable[[PreTrainedModel, Sequence[Query], Budget], Answers]
_FAST_PATHS: dict[Kind, Path] = {"causal": tree_answers, "masked": masked_answers}

_CPU_TOKENS = 1024
_ACCELERATOR_TOKENS = 16384
_SPOT_CHECKS = 4
_SHAKES = 4
"""Two ways of rounding differ by up to twice what one shake of the embeddings does, as measured on Pythia."""


class Engine:
    """Runs one model. No list of architectures decides on the fast path: a comparison on the real inputs does."""

    def __init__(self, model: PreTrainedModel, kind: Kind, batch_size: int | None) -> None:
        self.fast_path = _FAST_PATHS.get(kind)
        self._model, self._kind, self._batch_size = model, kind, batch_size
        self._budget = Budget(2**62)
        self._checked_length = self._checked_count = 0

    def answer(self, queries: Sequence[Query]) -> Answers:
        """The log-probabilities of the targets of distinct queries."""
        longest = max(queries, key=lambda query: len(query.inputs) + len(query.source))
        if self._kind == "causal" and not self._checked_length:
            self._check_causal(longest)
        budget = self.budget(len(longest.inputs) + len(longest.source))
        tokens = budget.tokens

        answers = self._fast_answers(self.fast_path, queries, longest, budget) if self.fast_path else {}
        # A NaN spreads through a shared batch, so only the plain pass can tell whose it is.
        rest = [query for query in queries if query not in answers or not isfinite(sum(answers[query]))]
        answers |= plain_answers(self._model, rest, budget)
        self._checked_length = max(self._checked_length, len(longest.inputs))
        self._checked_count = max(self._checked_count, len(queries))
        if budget.tokens < tokens:
            self._budget = budget
        return answers

    def budget(self, length: int) -> Budget:
        """The tokens per batch, for inputs of at most this length."""
        default = _CPU_TOKENS if self._model.device.type == "cpu" else _ACCELERATOR_TOKENS
        return Budget(min(self._batch_size * length if self._batch_size else default, self._budget.tokens))

    def _fast_answers(self, path: Path, queries: Sequence[Query], longest: Query, budget: Budget) -> Answers:
        """The fast path's answers; or none, now and from now on, if it fails or differs."""
        try:
            with quick_layers(self._model):
                answers = path(self._model, queries, budget)
        except ScoringError:
            raise
        except Exception as error:  # An architecture that cannot take the fast path may raise anything.
            problem = f"fails on this model ({first_line(error)})"
        else:
            # Windows and position schemes come into play with length, and mixing of neighbours with numbers.
            if len(longest.inputs) <= self._checked_length and len(queries) <= 2 * self._checked_count:
                return answers
            spots = queries[:: -max(1, len(queries) // (_SPOT_CHECKS - 1))][: _SPOT_CHECKS - 1]
            gap = max(self._gap(query, answers[query]) for query in dict.fromkeys([longest, *spots]))
            if not gap:
                return answers
            problem = f"differs from this model's own forward pass by {gap:.2g} nats"
        logger.warning("The fast path %s. Scoring in plain batches instead: exact, but slower.", problem)
        self.fast_path = None
        return {}

    def _gap(self, query: Query, answer: list[float]) -> float:
        """How far a fast answer is from the model's own, or 0 if rounding explains it."""
        logits = plain_logits(self._model, [query])
        own = pick(logits, [query]).cpu()
        gap = self._beyond_noise(own - own.new_tensor(answer), logits)
        return gap if gap and gap > _SHAKES * self._sensitivity(query, logits) else 0.0

    def _sensitivity(self, query: Query, logits: Tensor) -> float:
        """How far the model's own log-probabilities move when its embeddings are off in float32's last digit.

        Some models magnify rounding far more than the size of their logits shows: pythia-14m tenfold.
        """

        def shake(_module: torch.nn.Module, _inputs: object, states: Tensor) -> Tensor:
            noise = torch.randn(states.shape, generator=torch.Generator().manual_seed(0)).to(states)
            return states + states * noise * torch.finfo(torch.float32).eps

        with self._model.get_input_embeddings().register_forward_hook(shake):
            moved = plain_logits(self._model, [query]).log_softmax(-1) - logits.log_softmax(-1)
        return float(moved.nan_to_num(0, 0, 0).abs().max())

    def _check_causal(self, longest: Query) -> None:
        """Refuse a model whose prediction at the start token changes with the tokens that follow it."""
        start, later = longest.inputs[0], longest.targets[0]
        other = later - 1 if later else 1
        both = plain_logits(self._model, [Query((start, *[token] * 3), 0, (later,)) for token in (later, other)])
        if self._beyond_noise(both[0].log_softmax(0) - both[1].log_softmax(0), both):
            raise ScoringError(
                "This model is not causal: later tokens change earlier scores. If it is a masked model, "
                "load it, or name it under `architectures` in its config.json, as a ...ForMaskedLM."
            )

    def _beyond_noise(self, differences: Tensor, logits: Tensor) -> float:
        # Rounding grows with the logits: Pythia's lie near 1,000 and SmolLM2's near 30. Half precision
        # accumulates in float32, so it gets fewer of its own, far larger, steps. Some layers compute in
        # float32 even inside a float64 model.
        step = max(torch.finfo(self._model.dtype).eps * 2, torch.finfo(torch.float32).eps * 64)
        noise = step * max(8.0, float(logits.nan_to_num(0, 0, 0).abs().max()))
        largest = float(differences.nan_to_num(0, 0, 0).abs().max())
        return largest if largest > noise else 0.0
