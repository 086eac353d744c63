"""A board's settings file: its tracks, and what an entry of each must have been run with."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, Field, PositiveInt, model_validator

from ...scoring import check_choices
from ...suites.textfile import read_toml
from ..schema import Strict, check_version, validating

RULES_VERSION = 1


class Track(Strict):
    """Entries that are ranked together."""

    method: str
    convention: str = "default"
    dtype: str = "float32"
    limit: PositiveInt | None = None
    suites: Annotated[list[str], Field(min_length=1)]
    further: list[str] = Field(default_factory=list)
    limits: dict[str, PositiveInt] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        check_choices(self.method, self.convention, self.dtype)
        specs = [*self.suites, *self.further]
        if len(set(specs)) < len(specs):
            raise ValueError("a suite is named twice")
        if unknown := self.limits.keys() - specs:
            raise ValueError(f"`limits` names {min(unknown)}, which is not among the track's suites")
        return self

    def limit_of(self, spec: str) -> int | None:
        return self.limits.get(spec, self.limit)

    def options(self, spec: str) -> list[str]:
        """What `minpairs run` needs, besides --suite, for a result that this track takes."""
        options = ["--method", self.method]
        options += ["--convention", self.convention] if self.convention != "default" else []
        options += ["--dtype", self.dtype] if self.dtype != "float32" else []
        return options + (["--limit", str(limit)] if (limit := self.limit_of(spec)) else [])


class Rules(Strict):
    version: Annotated[PositiveInt, AfterValidator(lambda version: check_version(version, RULES_VERSION))]
    title: str
    tracks: Annotated[dict[Annotated[str, Field(pattern=r"^[a-z0-9][a-z0-9-]*$")], Track], Field(min_length=1)]


def read_rules(path: Path) -> Rules:
    document = read_toml(path)
    with validating(str(path)):
        return Rules.model_validate(document)
