"""Result files: a header line, then one line per pair, at a path that follows from the model and the signature."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from dataclasses import asdict, fields
from math import isfinite
from pathlib import Path

import jsonlines
import orjson

from ..scoring import METHODS
from ..suites.collector import rare_collections
from .errors import BenchError
from .files import PathLike, atomic
from .results import Identity, Outcome, Result, Signature

FORMAT = "minpairs-result"
FORMAT_VERSION = 1


class DamagedResult(BenchError):
    """A result file is cut off or garbled."""


def slug(text: str) -> str:
    """A safe, short file name that recalls the text. It is not unique: a hash goes beside it."""
    return re.sub(r"[^A-Za-z0-9_]+", "-", text)[-80:].strip("-") or "unnamed"


def digest(value: object) -> str:
    """A short hash of anything that JSON can hold."""
    return hashlib.sha256(orjson.dumps(value)).hexdigest()[:12]


def file_name(signature: Signature) -> str:
    return f"{slug(signature.suite)}.{signature.method}.{digest(signature)}.jsonl"


def model_folder(out: Path, name: str, fingerprint: str | None) -> Path:
    return out / f"{slug(name)}.{(fingerprint or 'unknown')[:12]}"


def result_path(out: Path, result: Result) -> Path:
    return model_folder(out, result.model.name, result.model.fingerprint) / file_name(result.signature)


def write_result(result: Result, path: Path) -> None:
    """Write the whole file or nothing."""
    contexts = any(pair.context for pair in result.outcomes)
    names = [field.name for field in fields(Outcome) if contexts or field.name != "context"]
    header = {
        "format": FORMAT,
        "version": FORMAT_VERSION,
        "signature": str(result.signature),
        "settings": asdict(result.signature),
        "model": asdict(result.model),
        "libraries": result.versions,
        "pairs": len(result.outcomes),
    }
    with atomic(path) as temporary, temporary.open("wb") as file, jsonlines.Writer(file, dumps=orjson.dumps) as writer:
        writer.write(header)
        writer.write_all({name: getattr(pair, name) for name in names} for pair in result.outcomes)


def read_result(path: PathLike) -> Result:
    """The result in one file."""
    try:
        with Path(path).open("rb") as file:
            header = orjson.loads(file.readline())
            if header["format"] != FORMAT:
                raise ValueError(header["format"])
            if header["version"] > FORMAT_VERSION:
                raise BenchError(
                    f"{path} has format version {header['version']}, and this minpairs reads up to "
                    f"{FORMAT_VERSION}. Upgrade minpairs."
                )
            outcomes = [Outcome(**row) for row in map(orjson.loads, file)]
        if len(outcomes) != header["pairs"]:
            raise DamagedResult(f"{path} holds {len(outcomes)} of its {header['pairs']} pairs. Run the model again.")
        if not isfinite(sum(pair.logprob_good + pair.logprob_bad for pair in outcomes)):
            raise ValueError("a score is no number, and would count as a loss")
        if (method := header["settings"]["method"]) not in METHODS:
            raise BenchError(f"{path} has the method {method!r}, which this minpairs lacks. Upgrade minpairs.")
        return Result(Identity(**header["model"]), Signature(**header["settings"]), outcomes, header["libraries"])
    except BenchError:
        raise
    except (ValueError, KeyError, TypeError) as error:
        raise DamagedResult(f"{path} is cut off, or is not a result file. Run the model again.") from error


def result_files(path: Path) -> list[Path]:
    """The file itself, or those in a folder that `run --out` wrote or in one model's folder there."""
    return [path] if path.is_file() else sorted([*path.glob("*.*.*.jsonl"), *path.glob("*/*.*.*.jsonl")])


@rare_collections()
def load_results(*paths: PathLike) -> list[Result]:
    """The results in files, in folders that `run --out` wrote, or in one model's folder there."""
    files: list[Path] = []
    for path in map(Path, paths):
        found = result_files(path)
        if not found:
            raise BenchError(f"There is no finished result in '{path}'. `minpairs run MODEL --out DIR` writes one.")
        files += found
    return list(_sharing_text(map(read_result, dict.fromkeys(file.resolve() for file in files))))


def _sharing_text(results: Iterable[Result]) -> Iterator[Result]:
    """The results, taken one by one so that all models on a suite can hold one copy of its sentences and labels."""
    first: dict[str, Result] = {}
    for result in results:
        known = first.setdefault(result.signature.content, result)
        for pair, same in zip(result.outcomes, known.outcomes, strict=False):
            if pair.id == same.id:
                pair.id, pair.sentence_good, pair.sentence_bad = same.id, same.sentence_good, same.sentence_bad
                pair.phenomenon, pair.paradigm = same.phenomenon, same.paradigm
                pair.group, pair.conditions = same.group, same.conditions
        yield result
