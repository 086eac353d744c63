"""From what the user typed to a suite."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from pathlib import Path

from .catalog import PublicSet, catalog
from .collector import rare_collections
from .hub import public_name
from .pairs import Suite, SuiteError, suggestion
from .public import load_public
from .userfiles import notice_oddities, read_pairs

DEFAULT_SUITES = ("grammar", "agreement", "nonce")


@rare_collections()
def load_suite(
    spec: str | os.PathLike[str],
    *,
    limit: int | None = None,
    seed: int = 0,
    good_column: str | None = None,
    bad_column: str | None = None,
) -> Suite:
    """A suite by name, from a file or a folder of pairs, from a `.toml` file of templates, or from `hf:ID`.

    `/PART` after a name or a path selects a phenomenon, paradigm or language. `limit` takes a fixed sample of that many
    pairs per paradigm, `seed` draws a generated suite afresh, and the two columns are those of the user's sentences.
    """
    address = locate(spec)
    if public := address.public_set():
        suite = load_public(public)
    else:
        whole = _own_pairs(address, good_column, bad_column) if address.holds_tables else _generate(address, seed)
        suite = reduce(Suite.part, address.parts, whole)
    return suite if limit is None else suite.sample(limit)


@dataclass(frozen=True)
class Address:
    """Where a suite comes from, and the parts to select in turn."""

    source: str | Path
    """A suite's name, `hf:ID`, or a path."""
    parts: Sequence[str] = ()

    @property
    def holds_tables(self) -> bool:
        """Whether these are the user's own pairs."""
        if isinstance(self.source, str):
            return self.source.startswith("hf:")
        return self.source.is_dir() or self.source.suffix.lower() != ".toml"

    def public_set(self) -> PublicSet | None:
        """The catalog's entry, narrowed to the parts, if this is a public set."""
        entry = catalog().get(self.source) if isinstance(self.source, str) else None
        return reduce(PublicSet.part, self.parts, entry) if entry else None


def locate(spec: str | os.PathLike[str]) -> Address:
    """What a spec refers to. A suite's name wins over a folder of that name, which `./name` or a Path reaches."""
    text = os.fspath(spec)
    path = Path(os.path.expanduser(text))  # noqa: PTH111 (Path.expanduser raises on a name such as `~draft.csv`)
    if isinstance(spec, str):
        name, *parts = text.rstrip("/").split("/")
        if text.startswith("hf:"):
            return Address(text)
        if (name in catalog() or name in builtin_suites()) and not (parts and path.is_file()):
            return Address(name, parts)
    if text and path.exists():
        return Address(path)

    # What follows a file is a part. After a folder, a missing file is the likelier meaning if it has a suffix.
    existing = next((parent for parent in path.parents if parent.exists() and parent.name), None)
    if existing and (existing.is_file() or not path.suffix):
        return Address(existing, path.relative_to(existing).parts)
    hint = suggestion(text.partition("/")[0], [*builtin_suites(), *catalog()])
    raise SuiteError(
        f"There is no suite, file or folder '{text}'. {hint or '`minpairs suites list` shows the suites.'}"
    )


def builtin_suites() -> Mapping[str, str]:
    """The descriptions of the generated suites, by name."""
    from .builtin import BUILTIN, GRADED

    return {**BUILTIN, **GRADED}


def _generate(address: Address, seed: int) -> Suite:
    from .builtin import generate
    from .templates import generate_from_file

    return (
        generate(address.source, seed) if isinstance(address.source, str) else generate_from_file(address.source, seed)
    )


def _own_pairs(address: Address, good_column: str | None, bad_column: str | None) -> Suite:
    reading = read_pairs(address.source, good_column, bad_column)
    if reading.faults:
        first, others = reading.faults[0], len(reading.faults) - 1
        more = f" `minpairs suites check` lists this and {others:,} more." if others else ""
        raise SuiteError(f"{first.place}: {first.message}{more}")
    notice_oddities(reading.pairs, reading.place, " `minpairs suites check` lists all such pairs.")
    source = address.source
    name = public_name(source) if isinstance(source, str) else Path(os.path.normpath(source.absolute())).name
    return Suite(name, tuple(reading.pairs))
