"""Asking a causal model a question about each text, and scoring the possible answers."""

from collections.abc import Sequence
from copy import copy
from datetime import date
from os.path import commonprefix
from typing import NamedTuple, Self

from transformers import PreTrainedTokenizerBase

from .protocol import Request, ScoringError, SentenceError, first_line
from .scorer import ModelScorer
from .settings import Settings
from .tokens import Encoder, Encoding

_TEXT, _ANSWER = "MINPAIRSTEXT", "MINPAIRSANSWER"
# Some chat templates tell the model the date, and its answers must not change overnight. This macro shadows the clock.
_FIELDS = "".join(f" | replace('%{code}', '{date(2025, 1, 1):%{code}}')" for code in "YymdBbAaHMS")
_FIXED_DATE = "{% macro strftime_now(format) %}{{ format" + _FIELDS + " }}{% endmacro %}\n"


class Frame(NamedTuple):
    """A prompt as the model reads it: `before`, the text, `after`, the answer."""

    before: str
    after: str
    chat: bool
    """Whether it came from a chat template, and so spells out its own special tokens."""

    @classmethod
    def of(
        cls, tokenizer: PreTrainedTokenizerBase, instruction: str, examples: Sequence[tuple[str, str]], chat: bool
    ) -> Self:
        """The instruction and the answered examples: as turns of a conversation, or as lines of plain text."""
        turns = [*examples, (_TEXT, _ANSWER)]
        if chat:
            whole = _conversation(tokenizer, [(f"{instruction}\n\n{turns[0][0]}", turns[0][1]), *turns[1:]])
        else:
            whole = "\n\n".join([instruction, *(f"{text}\n=> {answer}" for text, answer in turns)])
        before, _, rest = whole.rpartition(_TEXT)
        after, answered, _ = rest.partition(_ANSWER)
        if not (before and answered):
            raise ScoringError("The chat template drops a part of the conversation. Pass --no-chat to do without it.")
        return cls(before, after, chat)


def question(text: str, answer: str) -> Request:
    """What to ask of a `prompted` scorer: how probable is this answer to the prompt about this text?"""
    return Request(f"{text} {answer}", (len(text) + 1, len(text) + 1 + len(answer)))


def prompted(scorer: ModelScorer, frame: Frame, answers: Sequence[str]) -> ModelScorer:
    """The scorer, now for `question`s. The frame is a shared prefix, and all answers come from one position."""
    asking = copy(scorer)
    asking._encoder = _FrameEncoder(scorer.tokenizer, scorer.settings, frame, answers)
    return asking


def _conversation(tokenizer: PreTrainedTokenizerBase, turns: Sequence[tuple[str, str]]) -> str:
    # The last answer is rendered too, since templates differ in what stands right before one.
    roles = "user", "assistant"
    messages = [{"role": role, "content": text} for turn in turns for role, text in zip(roles, turn, strict=True)]
    try:
        template = _FIXED_DATE + tokenizer.get_chat_template()
        return str(
            tokenizer.apply_chat_template(messages, chat_template=template, tokenize=False, enable_thinking=False)
        )
    except Exception as error:  # A template is a program, and may raise anything.
        raise ScoringError(
            f"The chat template fails ({first_line(error)}). Pass --no-chat to do without it."
        ) from error


class _FrameEncoder(Encoder):
    def __init__(
        self, tokenizer: PreTrainedTokenizerBase, settings: Settings, frame: Frame, answers: Sequence[str]
    ) -> None:
        super().__init__(tokenizer, settings)
        self._frame, self._first = frame, answers[0]
        self._markers = [token.content for token in tokenizer.added_tokens_decoder.values() if token.special]
        # Whole prompts are tokenised, so that an answer has the token that it has in running text.
        answered = self._prompts([("a.", answer) for answer in answers])
        shared = len(commonprefix(answered))  # noqa: RUF071
        self._endings = {answer: ids[shared:] for answer, ids in zip(answers, answered, strict=True)}
        if not all(self._endings.values()) or len(set(self._endings.values())) < len(answers):
            raise ScoringError(
                f"The tokenizer cannot tell the answers {', '.join(answers)} apart. Use another measure."
            )

    def encode(self, requests: Sequence[Request], aligned: bool) -> list[Encoding]:
        asked = [request.text.rpartition(" ")[::2] for request in requests]
        texts, ending = list(dict.fromkeys(text for text, _ in asked)), self._endings[self._first]
        prompts = {}
        for text, ids in zip(texts, self._prompts([(text, self._first) for text in texts]), strict=True):
            if ids[-len(ending) :] != ending:
                raise SentenceError(text, "the tokenizer joins it to the answer that follows it.")
            prompts[text] = ids[: -len(ending)]
        parts = ((prompts[text], self._endings[answer]) for text, answer in asked)
        return [Encoding(prompt + own, range(len(prompt), len(prompt) + len(own))) for prompt, own in parts]

    def _prompts(self, asked: Sequence[tuple[str, str]]) -> list[tuple[int, ...]]:
        before, after, chat = self._frame
        wholes = [before + text + after + answer for text, answer in asked]
        if not chat:
            return [(*self._before, *ids) for ids in self._as_text(wholes)]
        prompts = self._as_markup(wholes)
        for index, (text, answer) in enumerate(asked):
            if any(marker in text for marker in self._markers):  # Only the template's own markers are special.
                start, end = self._as_markup([before, after + answer])
                prompts[index] = start + self._as_text([text])[0] + end
        return prompts

    def _as_text(self, texts: list[str]) -> list[tuple[int, ...]]:
        return [tuple(tokens.ids) for tokens in self._tokenise(texts, aligned=False)]

    def _as_markup(self, texts: list[str]) -> list[tuple[int, ...]]:
        batch = self._tokenizer(texts, add_special_tokens=False, split_special_tokens=False, verbose=False)
        return list(map(tuple, batch["input_ids"]))
