"""Hidden states of words at every layer, from one pass over their sentences."""

import hashlib
import os
from bisect import bisect_left
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import accumulate
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ..scoring import Request, SentenceError
from ..scoring.queries import Ids
from ..scoring.tokens import Encoding
from ..suites import Span
from ..suites.download import cache_folder
from ..suites.wholefile import replacing
from .errors import ProbingError
from .passes import Row
from .progress import progress
from .specimen import Specimen

FORMAT_VERSION = 1
"""Part of each cached file's name, so that no version reads another's."""
CACHE_BYTES = 8 * 10**9
"""Past this, the files that were used longest ago are removed."""
_IN_MEMORY_BYTES = 2**28
_SLICE = 256

States = NDArray[np.float32]
"""[layers, words, width]"""


class Text(NamedTuple):
    """A sentence, and the words in it whose states are wanted. A word's state is that of its last piece."""

    text: str
    words: tuple[Span, ...]
    blank: Span | None = None
    """A word that the model must not see. Its state is the one that predicts it: the mask's, or the token before's."""


def word_states(specimen: Specimen, texts: Sequence[Text], *, untrained: bool = False) -> States:
    """The states of the texts' words, in order. Large or cached ones are mapped from a file."""
    if not any(text.words for text in texts):
        raise ProbingError("There are no words to read. Give at least one text with a span.")
    encodings = specimen.scorer.encode([Request(text.text) for text in texts], aligned=True)
    inputs = [_input(specimen, text, encoding) for text, encoding in zip(texts, encodings, strict=True)]
    shape = (specimen.blocks.depth + 1, sum(len(text.words) for text in texts), specimen.blocks.width)

    def fill(states: States) -> States:
        _fill(states, specimen, texts, inputs, untrained)
        return states

    size = 4 * int(np.prod(shape))
    if specimen.cache and size <= CACHE_BYTES:
        key = repr((specimen.fingerprint, specimen.source.settings.dtype, untrained, inputs))
        return _cached(f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.v{FORMAT_VERSION}.f32", shape, size, fill)
    if size <= _IN_MEMORY_BYTES:
        return fill(np.empty(shape, np.float32))
    with TemporaryFile() as file:
        return fill(_mapped(file.fileno(), shape, size))


def last_piece(encoding: Encoding, text: str, span: Span) -> int:
    """The position of the last token that overlaps the span."""
    # `words` ends with the sentence, so this leaves out the special tokens after it. Those before it end at 0.
    position = bisect_left(encoding.offsets, span[1], hi=len(encoding.words), key=lambda offsets: offsets[0]) - 1
    if position < 0 or encoding.offsets[position][1] <= span[0]:
        raise SentenceError(text, f"the tokenizer has no token for its word {text[span[0] : span[1]]!r}. Remove it.")
    return position


def _input(specimen: Specimen, text: Text, encoding: Encoding) -> tuple[Ids, list[int]]:
    """The ids to feed, and the words' positions in them."""
    ids, positions = encoding.ids, [last_piece(encoding, text.text, word) for word in text.words]
    if text.blank:
        # Many vocabularies count the space before a word as part of it.
        start = len(text.text[: text.blank[0]].rstrip())
        first = next(position for position, (_, end) in enumerate(encoding.offsets) if end > start)
        last = last_piece(encoding, text.text, text.blank)
        if specimen.kind == "causal":
            if max(positions) > last or first == 1:
                raise SentenceError(text.text, "a causal model's blank must come last, and after at least one word.")
            positions = [min(position, first - 1) for position in positions]
        else:  # One mask whatever the word's length, which would give its form away.
            ids = (*ids[:first], specimen.scorer.tokenizer.mask_token_id, *ids[last + 1 :])
            positions = [at if at < first else max(first, at - last + first) for at in positions]
    if specimen.kind == "causal":
        ids = ids[: max(positions, default=0) + 1]
    if (context := specimen.scorer.context) and len(ids) > context:
        raise SentenceError(text.text, f"it has {len(ids)} tokens, and the model reads at most {context}. Shorten it.")
    return ids, positions


def _fill(
    states: States, specimen: Specimen, texts: Sequence[Text], inputs: list[tuple[Ids, list[int]]], untrained: bool
) -> None:
    starts = [0, *accumulate(len(positions) for _, positions in inputs)]
    # Neighbours share prefixes in a causal model, and lengths in a masked one.
    order = sorted(range(len(inputs)), key=lambda i: (specimen.kind == "masked" and len(inputs[i][0]), inputs[i][0]))
    part: list[int] = []

    def tap(members: Sequence[int], slots: Sequence[Sequence[int]]) -> Callable[[int, Tensor], Tensor]:
        batch = [part[member] for member in members]
        source = [path[position] for index, path in zip(batch, slots, strict=True) for position in inputs[index][1]]
        target = np.concatenate([np.arange(starts[index], starts[index + 1]) for index in batch])

        def keep(layer: int, hidden: Tensor) -> Tensor:
            wanted = hidden[source].to("cpu", torch.float32)
            if not wanted.sum().isfinite():
                raise ProbingError(f"The states at layer {layer} are not finite. Try --dtype float32.")
            states[layer, target] = wanted.numpy()
            return hidden

        return keep

    label = "Reading the untrained model" if untrained else "Reading activations"
    with specimen.running(specimen.running_scorer(untrained), [Request(text.text) for text in texts]) as passes:
        for start in progress(range(0, len(order), _SLICE), label):
            part = order[start : start + _SLICE]
            passes.read([Row(inputs[index][0]) for index in part], tap)


def _mapped(descriptor: int, shape: tuple[int, ...], size: int) -> States:
    """A file as an array. Its space is taken now: a full disk would kill the process at a later write."""
    if hasattr(os, "posix_fallocate"):
        os.posix_fallocate(descriptor, 0, size)
    with os.fdopen(descriptor, "r+b", closefd=False) as file:
        return np.memmap(file, np.float32, "r+", shape=shape)


def _cached(name: str, shape: tuple[int, ...], size: int, fill: Callable[[States], States]) -> States:
    path = cache_folder() / "activations" / name
    if not (path.is_file() and path.stat().st_size == size):
        path.parent.mkdir(parents=True, exist_ok=True)
        _make_room(path.parent, size)
        with replacing(path) as temporary, temporary.open("w+b") as file:
            fill(_mapped(file.fileno(), shape, size))
    with suppress(OSError):
        path.touch()
    return np.memmap(path, np.float32, "c", shape=shape)


def _make_room(folder: Path, size: int) -> None:
    with suppress(FileNotFoundError):  # Another process is doing the same.
        for path in sorted(folder.iterdir(), key=lambda path: -path.stat().st_mtime):
            if (size := size + path.stat().st_size) > CACHE_BYTES:
                path.unlink()
