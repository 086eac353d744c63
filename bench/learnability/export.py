"""The languages as files, for other training code."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import jsonlines
import orjson

from ..errors import BenchError
from ..files import PathLike, atomic
from .materials import prepare
from .recipe import Recipe
from .records import write_record


def export_languages(
    corpus: PathLike | Iterable[PathLike], folder: PathLike, languages: str | Iterable[str] = (), **settings: Any
) -> None:
    """Write the sentences that `learn` would use with the same settings, and their tokenizer.

    Each language gets `train.jsonl` and `held-out.jsonl`. A line has `input_ids`, with the start and the end token,
    and `text`, which is for reading only: reordered pieces of words would not be tokenised the same again.
    """
    recipe, folder = Recipe(**settings), Path(folder)
    if folder.exists() and any(folder.iterdir()):
        raise BenchError(f"'{folder}' is not empty, and two exports must not mix. Choose a new folder for --export.")
    chosen, text, vocabulary, config = prepare(corpus, languages, recipe)

    from .family import Family
    from .learner import longest_sentence

    names = dict.fromkeys(language.family for language in chosen)
    families = {name: Family.of(name, text, vocabulary, longest_sentence(config)) for name in names}
    decode = vocabulary.tokenizer.backend_tokenizer.decode
    for language in chosen:
        for name, rows in zip(("train", "held-out"), families[language.family].speak(language), strict=True):
            with (
                atomic(folder / language.name / f"{name}.jsonl") as temporary,
                temporary.open("wb") as file,
                jsonlines.Writer(file, dumps=orjson.dumps) as writer,
            ):
                writer.write_all({"input_ids": ids, "text": decode(ids[1:-1], False)} for ids in rows)
    vocabulary.tokenizer.save_pretrained(folder / "tokenizer")
    contents = {"corpus": text.digest(), "words": text.words, "languages": [language.name for language in chosen]}
    write_record(folder / "export.json", contents)
