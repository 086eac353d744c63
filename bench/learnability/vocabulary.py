"""The one tokenizer that all languages of a study share."""

import hashlib
import json
import logging
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unicodedata import normalize

import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

from ...scoring.protocol import first_line
from ..errors import BenchError

logger = logging.getLogger(__name__)

BORDER = "<|endoftext|>"
MARKERS = "<|reverse|>", "<|singular|>", "<|plural|>"

_SLICE = 4096


class Vocabulary:
    """A tokenizer, with the markers added to it."""

    def __init__(self, tokenizer: Any) -> None:
        if tokenizer.eos_token is None:
            tokenizer.add_special_tokens({"eos_token": BORDER})
        tokenizer.add_tokens(list(MARKERS), special_tokens=True)
        self.tokenizer = tokenizer
        self.end: int = tokenizer.eos_token_id
        self.start: int = self.end if tokenizer.bos_token_id is None else tokenizer.bos_token_id  # As `run` starts.
        self.reverse, self.singular, self.plural = map(int, tokenizer.convert_tokens_to_ids(list(MARKERS)))
        self.size: int = max(tokenizer.get_vocab().values()) + 1

    @classmethod
    def learn(cls, texts: Iterable[str], size: int) -> "Vocabulary":
        """Byte-level BPE, like GPT-2's: it has no unknown token, which would make rare words look easy."""
        backend = Tokenizer(models.BPE())
        backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        backend.decoder = decoders.ByteLevel()
        trainer = trainers.BpeTrainer(
            vocab_size=size,
            special_tokens=[BORDER, *MARKERS],
            initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
            show_progress=False,
        )
        backend.train_from_iterator(texts, trainer)
        return cls(transformers.TokenizersBackend(tokenizer_object=backend, bos_token=BORDER, eos_token=BORDER))

    @classmethod
    def load(cls, name: str) -> "Vocabulary":
        tokenizer = pretrained(transformers.AutoTokenizer, name, "--tokenizer")
        if not tokenizer.is_fast or len(tokenizer) <= len(tokenizer.all_special_ids) + 1:
            raise BenchError(f"--tokenizer '{name}' has no vocabulary that can be used. It needs a tokenizer.json.")
        return cls(tokenizer)

    def as_loaded_with(self, config: Any, sample: Sequence[str]) -> "Vocabulary":
        """What a checkpoint will give back. `transformers` forces its own rules on the tokenizer of a Qwen2, say."""
        with TemporaryDirectory() as folder:
            config.save_pretrained(folder)
            self.tokenizer.save_pretrained(folder)
            loaded = Vocabulary.load(folder)
        if loaded.digest() == self.digest():
            return self
        own, forced = (each.tokenizer.decode([found.ids for found in each.encode(sample)]) for each in (self, loaded))
        if [normalize("NFC", text) for text in own] != [normalize("NFC", text) for text in forced]:
            raise BenchError(
                f"A {config.model_type} checkpoint cannot hold this tokenizer. Choose another --tokenizer."
            )
        logger.info("The tokenizer divides text by the rules that transformers sets for %s.", config.model_type)
        return loaded

    def encode(self, texts: Sequence[str]) -> Iterator[Any]:
        """The `ids` and `offsets` of each text. One that spells a marker stays text."""
        for start in range(0, len(texts), _SLICE):
            yield from self.tokenizer(
                texts[start : start + _SLICE],
                add_special_tokens=False,
                split_special_tokens=True,
                return_attention_mask=False,
                verbose=False,
            ).encodings

    def digest(self) -> str:
        rules = json.loads(self.tokenizer.backend_tokenizer.to_str())
        parts = [rules["normalizer"], rules["pre_tokenizer"], rules["model"], self.start, self.end, self.size]
        return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


def pretrained(auto: Any, name: str | Path, option: str) -> Any:
    """A tokenizer or a configuration, from a path, a Hub id or `id@revision`."""
    repository, _, revision = (name, "", "") if Path(name).exists() else str(name).partition("@")
    try:
        return auto.from_pretrained(repository, revision=revision or "main", trust_remote_code=False)
    except Exception as error:  # The Hub's client and damaged files may raise anything.
        raise BenchError(f"Cannot load {option} '{name}' ({first_line(error)}). Give a path or a Hub id.") from error
