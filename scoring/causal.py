"""The fast path for causal models: every distinct prefix is computed once."""

from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np
import torch
from torch import Tensor
from transformers import PreTrainedModel

from .attention import tree_attention, tree_mask
from .batches import Budget
from .head import head_input, head_logprobs
from .plain import split
from .queries import Answers, Query
from .tree import Indices, PrefixTree, build_tree

# A full mask makes attention quadratic in the nodes, so its batches are short. This many, with their ancestors,
# also stay within GPT-Neo's local window of 256, which counts places in the batch and not positions.
_MASKED_NODES = 192


def tree_answers(model: PreTrainedModel, queries: Sequence[Query], budget: Budget) -> Answers:
    """Feed the queries' prefix tree through the model, a stretch of its nodes at a time."""
    tree, paths = build_tree([query.inputs for query in queries])
    nodes = _flat(path[query.first :] for path, query in zip(paths, queries, strict=True))
    order = nodes.argsort(kind="stable")
    nodes, targets = nodes[order], _flat(query.targets for query in queries)[order]
    blocked = model.is_backend_compatible()  # Whether its attention function can be replaced.

    def run(start: int, stop: int) -> Tensor:
        asked = slice(*nodes.searchsorted([start, stop]))
        if asked.start == asked.stop:
            return torch.zeros(0, device=model.get_output_embeddings().weight.device)
        needed, rows = np.unique(nodes[asked], return_inverse=True)
        hidden = tree_states(model, tree.window(start, stop), blocked)[needed - start + tree.depth[start]]
        return head_logprobs(model, hidden, torch.from_numpy(rows), torch.from_numpy(targets[asked]))

    cost = 1 if blocked else -(-budget.tokens // _MASKED_NODES)
    logprobs = torch.cat(list(budget.batches(run, len(tree), cost))).cpu()
    return split(logprobs[order.argsort()], queries)


def tree_states(model: PreTrainedModel, tree: PrefixTree, blocked: bool) -> Tensor:
    """What the output layer reads at each node: [nodes, width]."""
    inputs = {
        "input_ids": torch.from_numpy(tree.token)[None].to(model.device),
        "position_ids": torch.from_numpy(tree.depth)[None].to(model.device),
        "use_cache": False,
    }
    if blocked:
        with tree_attention(model, tree):
            return head_input(model, **inputs)[0]
    nodes = np.arange(len(tree))
    mask = tree_mask(tree, nodes[:, None], nodes, like=next(model.get_input_embeddings().parameters()))
    return head_input(model, **inputs, attention_mask=mask[None, None])[0]


def _flat(parts: Iterable[Sequence[int]]) -> Indices:
    return np.fromiter(chain.from_iterable(parts), np.int64)
