"""Picking results out of folders that hold many models, suites and settings."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any

from ..errors import BenchError
from ..files import PathLike
from ..results import Identity, Result, Signature
from ..store import load_results

SHORT_HASH = 12

Spelling = Callable[[Result], Collection[str]]
"""The ways in which a result can be asked for. The first is the one that messages show."""

OPTIONS: Mapping[str, Spelling] = {
    "suite": lambda result: [result.signature.suite],
    "model": lambda result: names_of(result.model),
    "method": lambda result: [result.signature.method],
    "limit": lambda result: [settings(result.signature)["limit"]],
    "convention": lambda result: [result.signature.convention],
    "dtype": lambda result: [result.signature.dtype],
    "hash": lambda result: [settings(result.signature)["hash"], result.signature.content],
}


def load_chosen(paths: Iterable[PathLike], **wanted: Sequence[str] | None) -> list[Result]:
    """The stored results that have one of the wanted values for each of the `OPTIONS`."""
    results = load_results(*paths)
    for option, values in wanted.items():
        if values:
            results = _matching(results, option, values)
    return results


def names_of(model: Identity) -> list[str]:
    """What `--model` may call a model."""
    return [model.name, model.series, (model.fingerprint or "")[:SHORT_HASH]]


def settings(signature: Signature) -> dict[str, str]:
    """A signature's parts, under the names of the options that set or choose them."""
    return {
        "method": signature.method,
        "limit": str(signature.limit or "all"),
        "convention": signature.convention,
        "start token": signature.start_token or "default",
        "dtype": signature.dtype,
        "scoring version": str(signature.scoring),
        "hash": signature.content[:SHORT_HASH],
    }


def mismatch(first: Signature, second: Signature, ignore: Collection[str] = ()) -> dict[str, tuple[str, str]]:
    """The parts in which two signatures of a suite differ."""
    ours, theirs = settings(first), settings(second)
    found = {part: (ours[part], theirs[part]) for part in ours if ours[part] != theirs[part] and part not in ignore}
    if "limit" in found:
        found.pop("hash", None)  # Another sample has another hash, which says nothing more.
    return found


def describe_mismatch(found: Mapping[str, tuple[str, str]]) -> str:
    """`limit (20 against all) and dtype (float16 against float32)`."""
    return " and ".join(f"{part} ({first} against {second})" for part, (first, second) in found.items())


def listing(values: Iterable[Any], most: int = 12) -> str:
    """The distinct values, for a one-line message."""
    distinct = list(dict.fromkeys(map(str, values)))
    return ", ".join(distinct[:most]) + (f" and {len(distinct) - most} more" if len(distinct) > most else "")


def _matching(results: Sequence[Result], option: str, values: Sequence[str]) -> list[Result]:
    """The results with one of the values, in the order of those."""
    spell = OPTIONS[option]
    kept: dict[int, Result] = {}
    for value in values:
        found = {id(result): result for result in results if value in spell(result)}
        if not found:
            known = listing(next(iter(spell(result))) for result in results)
            raise BenchError(f"No result here has --{option} {value}. Choose from {known}.")
        kept |= found
    return list(kept.values())
