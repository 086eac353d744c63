"""A model's judgment of a sentence from asking it for a rating."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, cast

import numpy as np

from ...scoring import METHODS, SCORING_VERSION, Source
from ...suites import Suite
from ...suites.textfile import read_toml
from ..errors import BenchError
from ..journal import Journal
from ..stats import Floats
from ..store import digest, model_folder

if TYPE_CHECKING:
    from ...scoring.scorer import ModelScorer

SCALE = (1, 2, 3, 4, 5)
STORE_VERSION = 1
"""Part of the name of the folder that holds the answers, so that those of another version are never read."""

_CPU_CHUNK, _ACCELERATOR_CHUNK = 256, 4096
"""Sentences per stored file."""


@dataclass(frozen=True)
class Prompt:
    """What the model is told, and the rated examples that it is shown: once in this order, and once in reverse."""

    instruction: str
    examples: Mapping[str, int]

    def __post_init__(self) -> None:
        if not isinstance(self.instruction, str) or not self.instruction.strip():
            raise BenchError("A prompt needs an `instruction` in quotes, which asks for a rating from 1 to 5.")
        ratings = list(self.examples.values()) if isinstance(self.examples, Mapping) else [None]
        if not all(type(rating) is int and rating in SCALE for rating in ratings):
            raise BenchError('Write each of the [examples] as "The sentence." = 4, with a rating from 1 to 5.')
        if (counts := Counter(ratings)) != Counter({6 - rating: count for rating, count in counts.items()}):
            raise BenchError("The examples lean to one end of the scale. Give as many 1s as 5s, and 2s as 4s.")

    @classmethod
    def read(cls, path: Path = Path(__file__).parent / "data" / "prompt.toml") -> "Prompt":
        """From a TOML file; by default, the built-in English one."""
        document = read_toml(path)
        try:
            if unknown := document.keys() - {"instruction", "examples"}:
                raise BenchError(f"Unknown key '{min(unknown)}'. Use `instruction` and [examples].")
            return cls(document.get("instruction", ""), document.get("examples", {}))
        except BenchError as error:
            raise BenchError(f"{path}: {error}") from None

    def orders(self) -> list[list[tuple[str, str]]]:
        examples = [(sentence, str(rating)) for sentence, rating in self.examples.items()]
        return [examples, examples[::-1]] if len(examples) > 1 else [examples]


class Answers(NamedTuple):
    ratings: Floats
    """[pairs, 2]: each sentence's expected rating, averaged over the orders of the examples."""
    mass: float
    """The mean probability that the model answers with one of the five digits at all."""
    name: str
    """For the signature: `chat` or `plain`, and a hash of the prompts as the model reads them."""


def prompted_ratings(
    source: Source, suite: Suite, prompt: Prompt, chat: bool, out: Path | None, progress: bool
) -> Answers:
    """Ask for each distinct sentence's rating. With `out`, answers are stored as they come, and asked for only once."""
    from scipy.special import logsumexp, softmax
    from tqdm import tqdm

    from ...scoring.prompts import Frame, prompted, question

    if METHODS[source.settings.method].kind != "causal":
        raise BenchError("Only a causal transformers model can be prompted. Use --measure sum, mean or slor.")
    if (source.settings.method, source.settings.convention) != ("sum", "default"):
        raise BenchError("A prompt has its own form. Leave out --method and --convention.")
    sides = [
        f"{pair.context}\n{sentence}{pair.continuation}".lstrip()
        for pair in suite.pairs
        for sentence in (pair.good, pair.bad)
    ]
    texts, digits = sorted(set(sides)), list(map(str, SCALE))
    scorer = cast("ModelScorer", source.load())
    chat = chat and bool(scorer.tokenizer.chat_template)
    frames = [Frame.of(scorer.tokenizer, prompt.instruction, order, chat) for order in prompt.orders()]
    stride = _CPU_CHUNK if scorer.on_cpu else _ACCELERATOR_CHUNK
    folder = out and source.fingerprint and model_folder(out, source.name, source.fingerprint().whole)

    logprobs = []
    with tqdm(desc=source.name, total=len(frames) * len(texts), unit=" ratings", disable=not progress) as bar:
        for frame in frames:
            name = f"answers.v{STORE_VERSION}.{digest([*frame, source.settings, SCORING_VERSION])}"
            journal, asking = Journal(folder / name if folder else None), prompted(scorer, frame, digits)
            journal.refresh()
            todo = [text for text in texts if question(text, digits[0]) not in journal.scores]
            bar.update(len(texts) - len(todo))
            for chunk in (todo[start : start + stride] for start in range(0, len(todo), stride)):
                requests = [question(text, digit) for text in chunk for digit in digits]
                journal.add(dict(zip(requests, asking.score_requests(requests), strict=True)), scorer.parameters)
                bar.update(len(chunk))
            logprobs.append([[journal.scores[question(text, digit)].logprob for digit in digits] for text in sides])

    answers = np.array(logprobs)  # [orders, sentences, digits]
    ratings = (softmax(answers, axis=-1) @ SCALE).mean(axis=0).reshape(-1, 2)
    mass = float(np.exp(logsumexp(answers, axis=-1)).mean())
    return Answers(ratings, mass, f"{'chat' if chat else 'plain'}.{digest(list(map(list, frames)))}")
