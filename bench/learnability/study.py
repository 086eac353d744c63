"""From a corpus to one trained model per language and seed, in one process or in many."""

import logging
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ..errors import BenchError
from ..files import PathLike
from ..shards import gathered, torchrun_shard
from .materials import prepare
from .recipe import Recipe
from .records import claim, read_curve, run_folder
from .summary import Study, load_study

logger = logging.getLogger(__name__)

DEFAULT_OUT = Path("minpairs-runs/learnability")
_MANY_PASSES = 20


def learn(
    corpus: PathLike | Iterable[PathLike],
    languages: str | Iterable[str] = (),
    *,
    seeds: int = 3,
    out: PathLike = DEFAULT_OUT,
    device: str | None = None,
    keep_checkpoints: bool = False,
    progress: bool = True,
    **settings: Any,
) -> Study:
    """Train what `out` does not hold yet, and give the curves of these languages (by default, all) and seeds.

    The other settings are the fields of `Recipe`. Under torchrun, the runs are dealt out among the processes.
    """
    recipe, out = Recipe(**settings), Path(out)
    if seeds < 1:
        raise BenchError(f"--seeds must be at least 1, not {seeds}.")
    if find_spec("accelerate") is None:
        raise BenchError("The transformers Trainer needs accelerate: pip install 'minpairs[accelerate]'")
    chosen, text, vocabulary, config = prepare(corpus, languages, recipe)

    from ...scoring.loading import choose_device
    from .family import Family
    from .learner import longest_sentence, usual_learning_rate, usual_precision
    from .training import Training

    place = choose_device(device)
    recipe = replace(
        recipe,
        learning_rate=recipe.learning_rate or usual_learning_rate(config),
        precision=usual_precision(place) if recipe.precision == "auto" else recipe.precision,
    )
    described = {name: value for name, value in config.to_diff_dict().items() if name != "transformers_version"}
    contents = {"corpus": text.digest(), "words": text.words, "tokenizer": vocabulary.digest(), "config": described}
    claim(out, {name: value for name, value in vars(recipe).items() if name not in contents} | contents)

    rank, processes = torchrun_shard()
    runs = [(language, seed) for language in chosen for seed in range(seeds)][rank::processes]
    todo = [(language, seed) for language, seed in runs if not _finished(run_folder(out, language.name, seed))]
    if len(todo) < len(runs):
        logger.info("Resuming: %d of %d runs are finished.", len(runs) - len(todo), len(runs))
    # All of them now, so that one that is too small is refused before hours of training.
    names = dict.fromkeys(language.family for language, _ in todo)
    families = {name: Family.of(name, text, vocabulary, longest_sentence(config)) for name in names}
    del text

    training = Training(recipe, config, place, out, keep_checkpoints, progress and rank == 0)
    speak = lru_cache(maxsize=1)(lambda language: families[language.family].speak(language))
    for language, seed in todo:
        training.run(families[language.family], language.name, speak(language), seed)
    if processes > 1:
        gathered(None)

    study = load_study(out, [language.name for language in chosen], seeds)
    if (passes := max(curve.passes for curve in study.curves)) > _MANY_PASSES:
        logger.warning(
            "After %d passes, a model may know the corpus by heart. Give more text or fewer --steps.", passes
        )
    return study


def _finished(folder: Path) -> bool:
    curve = read_curve(folder)
    return curve is not None and curve.finished
