"""What training and exporting both start from."""

import logging
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ..errors import BenchError
from ..files import PathLike
from .corpus import Corpus, corpus_files, is_treebank, read_corpus
from .languages import FAMILIES, Language, choose_languages
from .recipe import Recipe

if TYPE_CHECKING:
    from transformers import PreTrainedConfig

    from .vocabulary import Vocabulary

logger = logging.getLogger(__name__)


class Materials(NamedTuple):
    """The last three do not depend on the languages, so a study can take in more of them later."""

    languages: list[Language]
    corpus: Corpus
    vocabulary: "Vocabulary"
    config: "PreTrainedConfig"


def prepare(corpus: PathLike | Iterable[PathLike], languages: str | Iterable[str], recipe: Recipe) -> Materials:
    files = corpus_files(map(Path, [corpus] if isinstance(corpus, str | os.PathLike) else corpus))
    chosen = _possible([languages] if isinstance(languages, str) else list(languages), files)
    text = read_corpus(files, recipe.held_out, recipe.max_words)
    logger.info("The corpus gives %s words to train on.", f"{text.words:,}")

    from .learner import configure, read_config
    from .vocabulary import Vocabulary

    config = read_config(recipe.config)
    if recipe.tokenizer is None:
        vocabulary = Vocabulary.learn((line.text for line in text.train), recipe.vocabulary)
    else:
        vocabulary = Vocabulary.load(os.fspath(recipe.tokenizer))
    vocabulary = vocabulary.as_loaded_with(configure(config, vocabulary), [line.text for line in text.held_out])
    return Materials(chosen, text, vocabulary, configure(config, vocabulary))


def _possible(names: Sequence[str], files: Sequence[Path]) -> list[Language]:
    chosen = choose_languages(names or FAMILIES)
    plain = next((path for path in files if not is_treebank(path)), None)
    if plain is None:
        return chosen
    without_hop = [language for language in chosen if language.family != "hop"]
    if names and without_hop != chosen:
        raise BenchError(f"The hop family needs lemmas and features, and {plain} is plain text. Give .conllu files.")
    if not names:
        logger.info("The hop family is left out: it needs CoNLL-U.")
    return without_hop
