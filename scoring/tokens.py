"""From text to token ids, and from character spans to the tokens that are scored."""

from collections.abc import Iterator, Sequence
from os.path import commonprefix
from typing import NamedTuple

from transformers import PreTrainedTokenizerBase

from .protocol import Request, ScoringError, SentenceError, Span
from .settings import CONVENTIONS, METHODS, Settings


class Encoding(NamedTuple):
    """A sentence as the model reads it, special tokens included."""

    ids: tuple[int, ...]
    scored: range
    offsets: Sequence[Span] = ()
    words: Sequence[int | None] = ()


class _Tokens(NamedTuple):
    """A text's own tokens. Their offsets and words are there only if they were asked for."""

    ids: list[int]
    offsets: Sequence[Span] = ()
    words: Sequence[int | None] = ()


class Encoder:
    """Tokenises whole sentences, and adds the special tokens itself: tokenizers differ in what they add."""

    def __init__(self, tokenizer: PreTrainedTokenizerBase, settings: Settings) -> None:
        self._tokenizer = tokenizer
        self._special = set(tokenizer.all_special_ids) - {tokenizer.unk_token_id}
        self._lead, self._closed = CONVENTIONS[settings.convention]
        if METHODS[settings.method].kind == "causal":
            self._before = [_start_token(tokenizer, settings.start_token)]
            self._after = [tokenizer.eos_token_id] if self._closed else []
            if None in self._after:
                raise ScoringError(f"The tokenizer has no end token, which --convention {settings.convention} scores.")
        else:  # [CLS] and [SEP], or whatever else this tokenizer puts around a sentence.
            wrapped = tokenizer("a", return_special_tokens_mask=True)
            added = wrapped["special_tokens_mask"]
            self._before = wrapped["input_ids"][: added.index(0)]
            self._after = wrapped["input_ids"][len(added) - added[::-1].index(0) :]

    def encode(self, requests: Sequence[Request], aligned: bool) -> list[Encoding]:
        """One encoding per request. `aligned` says that the caller needs their offsets or words."""
        aligned = aligned or any(request.span for request in requests)
        if aligned and not self._tokenizer.is_fast:
            raise ScoringError(
                "Finding words needs character offsets, which this tokenizer lacks. Use a tokenizer.json."
            )
        texts = list(dict.fromkeys(text for request in requests for text in (request.text, request.rival)))
        tokens = dict(zip(texts, self._tokenise(texts, aligned), strict=True))
        return [self._encoding(request, tokens[request.text], tokens[request.rival]) for request in requests]

    def _tokenise(self, texts: list[str], aligned: bool) -> Iterator[_Tokens]:
        batch = self._tokenizer(
            [self._lead + text for text in texts],
            add_special_tokens=False,
            split_special_tokens=True,
            return_attention_mask=False,
            verbose=False,
        )
        shift, fast = len(self._lead), self._tokenizer.is_fast
        for index, ids in enumerate(batch["input_ids"]):
            tokens = _Tokens(ids)
            if aligned:
                found = batch.encodings[index]
                tokens = _Tokens(ids, [(start - shift, end - shift) for start, end in found.offsets], found.word_ids)
            yield self._as_plain_text(tokens) if fast and not self._special.isdisjoint(ids) else tokens

    def _as_plain_text(self, tokens: _Tokens) -> _Tokens:
        pieces = [self._spelt_out(id_) if id_ in self._special else [id_] for id_ in tokens.ids]
        return _Tokens(
            [piece for own in pieces for piece in own],
            [span for span, own in zip(tokens.offsets, pieces, strict=False) for _ in own],
            [word for word, own in zip(tokens.words, pieces, strict=False) for _ in own],
        )

    def _spelt_out(self, special: int) -> list[int]:
        """Ordinary pieces for text that spells a special token, where the vocabulary itself lists that as a piece."""
        backend = self._tokenizer.backend_tokenizer
        name = backend.id_to_token(special)
        return [piece.id for part in (name[:1], name[1:]) for piece in backend.model.tokenize(part)]

    def _encoding(self, request: Request, tokens: _Tokens, rival: _Tokens) -> Encoding:
        own = _tokens_in(request, tokens, rival) if request.span else range(len(tokens.ids))
        if not own or not request.text.strip():
            raise SentenceError(request.text, "the tokenizer finds no token to score in it.")
        before, end = len(self._before), len(request.text)
        ids = (*self._before, *tokens.ids, *self._after)
        scored = range(before + own.start, before + own.stop + (self._closed and not request.span))
        if not tokens.offsets:
            return Encoding(ids, scored)
        offsets = [*[(0, 0)] * before, *tokens.offsets, *[(end, end + 1)] * len(self._after)]
        return Encoding(ids, scored, offsets, [*[None] * before, *tokens.words])


def _tokens_in(request: Request, tokens: _Tokens, rival: _Tokens) -> range:
    """The tokens that overlap the span or the space before it, which many vocabularies count as part of a word."""
    start, end = request.span or (0, 0)
    start = len(request.text[:start].rstrip())
    inside = [index for index, (left, right) in enumerate(tokens.offsets) if right > start and left < end]
    if not inside:
        return range(0)
    first = inside[0] if start else 0
    if request.rival:
        first = len(commonprefix([tokens.ids[:first], rival.ids]))  # noqa: RUF071
    return range(first, inside[-1] + 1)


def _start_token(tokenizer: PreTrainedTokenizerBase, chosen: str | None) -> int:
    if chosen is not None:
        vocabulary = tokenizer.get_vocab()
        if chosen not in vocabulary:
            raise ScoringError(f"--start-token {chosen!r} is not a token of this vocabulary.")
        return vocabulary[chosen]
    for token in (tokenizer.bos_token_id, tokenizer.eos_token_id):
        if token is not None:
            return int(token)
    raise ScoringError(
        "The tokenizer has neither a BOS nor an EOS token. Name the one to start from with --start-token."
    )
