"""A board on disk: where its files lie, and the suites that its tracks ask for."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Annotated, NamedTuple

from pydantic import AfterValidator, PositiveInt

from ...scoring import SCORING_VERSION
from ...suites import Suite, load_suite
from ...suites.load import locate
from ..errors import BenchError
from ..files import write_bytes
from ..layout import Layout
from ..plan import applicable
from ..results import Signature
from ..schema import Strict, check_version, validating
from .entry import Entry, read_entry
from .rules import Track, read_rules

logger = logging.getLogger(__name__)

LOG_VERSION = 1
DEFAULT_SETTINGS = Path(__file__).parents[1] / "data" / "board.toml"


class Fault(NamedTuple):
    """Why a file below the board's folder does not verify."""

    file: str
    reason: str

    def __str__(self) -> str:
        return f"{self.file}: {self.reason}"


class Rescoring(Strict):
    """What rescoring found. It holds for the entry's file as it then was."""

    sha256: str
    pairs: PositiveInt
    worse_on_fresh: bool


class Log(Strict):
    """The file of rescorings."""

    version: Annotated[PositiveInt, AfterValidator(lambda version: check_version(version, LOG_VERSION))]
    entries: dict[str, Rescoring]


@dataclass(frozen=True)
class Requirement:
    """One suite as a track asks for it. It is loaded when it is first needed."""

    source: str | Path
    track: Track
    limit: int | None
    ranked: bool

    @cached_property
    def name(self) -> str:
        """As signatures have it."""
        return str(self.source) if self.public else self.suite.name

    @cached_property
    def public(self) -> bool:
        """Whether it has to be downloaded."""
        return locate(self.source).public_set() is not None

    @property
    def generated(self) -> bool:
        return not self.public and not locate(self.source).holds_tables

    @cached_property
    def suite(self) -> Suite:
        return self.draw(0, self.limit)

    @cached_property
    def layout(self) -> Layout:
        return Layout.of(self.suite.pairs)

    @cached_property
    def signature(self) -> Signature:
        settings = self.track.method, self.track.convention, self.track.dtype, None, SCORING_VERSION
        return Signature(self.suite.name, self.suite.content_hash, self.suite.limit, *settings)

    def draw(self, seed: int, limit: int | None) -> Suite:
        return applicable(load_suite(self.source, limit=limit, seed=seed), self.track.method)


class Board:
    """A folder with `results/` and `leaderboard.md`.

    One that may be `new` has the default rules until it is saved. One that is proposed as a change to a trusted `base`
    takes its suites from there.
    """

    def __init__(self, root: Path, *, new: bool = False, base: "Board | None" = None) -> None:
        self.root, self.results, self.page = root, root / "results", root / "leaderboard.md"
        self.settings, self.log = self.results / "board.toml", self.results / "rescored.json"
        if not (new or self.settings.is_file()):
            raise BenchError(f"'{root}' is not a board: it has no results/board.toml. Name one with --board.")
        self.rules = read_rules(self.settings if self.settings.is_file() else DEFAULT_SETTINGS)
        self.base = base
        self.requirements = cache((base or self)._requirements)

    def save_settings(self) -> None:
        if not self.settings.exists():
            write_bytes(self.settings, DEFAULT_SETTINGS.read_bytes())
            logger.info("Started a new board, with default settings in %s. --board names another.", self.settings)

    def entries(self) -> tuple[list[Entry], list[Fault]]:
        """The entries that can be read, and what is wrong with the others."""
        entries, faults = [], []
        for path in sorted(self.results.rglob("*.jsonl")):
            name = path.relative_to(self.results)
            try:
                if str(name.parent) not in self.rules.tracks:
                    raise BenchError(f"it is not in the folder of a track ({', '.join(self.rules.tracks)}).")
                entries.append(read_entry(path))
            except BenchError as error:
                faults.append(Fault(f"results/{name.as_posix()}", str(error)))
        return entries, faults

    @cached_property
    def rescorings(self) -> dict[str, Rescoring]:
        """By the entries' names. They are kept apart from the entries, so that no submitter can claim one."""
        with validating(str(self.log)):
            return Log.model_validate_json(self.log.read_bytes()).entries if self.log.is_file() else {}

    def rescoring_of(self, entry: Entry) -> Rescoring | None:
        found = self.rescorings.get(entry.name)
        return found if found and found.sha256 == entry.sha256 else None

    def record(self, entry: Entry, rescoring: Rescoring | None) -> None:
        """Keep an entry's latest rescoring. One that failed takes the earlier away."""
        self.rescorings.pop(entry.name, None)
        self.rescorings.update({entry.name: rescoring} if rescoring else {})
        content = Log(version=LOG_VERSION, entries=dict(sorted(self.rescorings.items())))
        write_bytes(self.log, f"{content.model_dump_json(indent=2)}\n".encode())

    def _requirements(self, name: str) -> Mapping[str, Requirement]:
        """A track's suites, by their specs in the settings."""
        track = self.rules.tracks[name]
        return {
            spec: Requirement(self._source(spec), track, track.limit_of(spec), spec in track.suites)
            for spec in [*track.suites, *track.further]
        }

    def _source(self, spec: str) -> str | Path:
        file = self.root / spec
        return file if file.suffix and file.is_file() else spec
