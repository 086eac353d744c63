"""The result of `diagnose`, and its file. Reading one needs no torch."""

import json
import os
from functools import cache
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, PositiveInt

from ...scoring import SCORING_VERSION, Settings
from ...suites import load_suite
from ..files import PathLike, write_bytes
from ..results import Identity
from ..schema import Strict, check_version, validating
from ..store import digest, model_folder
from .records import Edited, Name, Probed

FORMAT_VERSION = 1
PROCEDURE_VERSION = 1
"""Raised whenever the same settings would give other figures."""
SUITE = "agreement"


class Procedure(Strict):
    """Everything besides the model that a diagnosis depends on."""

    content: Name
    limit: PositiveInt | None
    layers: list[int] | None
    dtype: Name
    start_token: Name | None
    scoring: int
    procedure: int

    @classmethod
    def of(cls, settings: Settings, limit: int | None = None, layers: list[int] | None = None) -> "Procedure":
        return cls(
            content=_suite_hash(),
            limit=limit,
            layers=sorted(set(layers)) if layers else None,
            dtype=settings.dtype,
            start_token=settings.start_token,
            scoring=SCORING_VERSION,
            procedure=PROCEDURE_VERSION,
        )

    @property
    def standard(self) -> bool:
        """Whether this is what `diagnose` does today when it is given no option."""
        return self == self.of(Settings(method=""))

    def __str__(self) -> str:
        layers = ",".join(map(str, self.layers)) if self.layers else "all"
        start = "" if self.start_token is None else f"|start:{self.start_token}"
        return (
            f"diagnose:{self.procedure}|suite:{SUITE}|hash:{self.content[:12]}|sample:{self.limit or 'standard'}"
            f"|layers:{layers}{start}|dtype:{self.dtype}|scoring:{self.scoring}"
        )


class Diagnosis(Strict):
    """For one model: how well number can be decoded at each layer, and what removing or reflecting it does."""

    format: Literal["minpairs-diagnosis"] = "minpairs-diagnosis"
    version: PositiveInt = FORMAT_VERSION
    model: Identity
    procedure: Procedure
    probes: Annotated[list[Probed], Field(min_length=1, max_length=2_000)]
    edits: Annotated[list[Edited], Field(min_length=1, max_length=6_000)]

    def to_bytes(self) -> bytes:
        """JSON with a line for each record, so that a change to it can be read."""
        parts = self.model_dump(mode="json")
        lines = [
            f'"{key}": ' + (_listed(value) if isinstance(value, list) else json.dumps(value))
            for key, value in parts.items()
        ]
        return ("{" + ",\n".join(lines) + "}\n").encode()


def diagnosis_path(out: Path, model: Identity, procedure: Procedure) -> Path:
    return model_folder(out, model.name, model.fingerprint) / f"diagnosis.{digest(procedure.model_dump())}.json"


def write_diagnosis(diagnosis: Diagnosis, out: Path) -> None:
    write_bytes(diagnosis_path(out, diagnosis.model, diagnosis.procedure), diagnosis.to_bytes())


def parse_diagnosis(content: bytes) -> Diagnosis:
    """The version comes first: a newer file may well have fields that would only be called unknown."""
    _Header.model_validate_json(content)
    return Diagnosis.model_validate_json(content)


def read_diagnosis(path: PathLike) -> Diagnosis:
    with validating(f"{os.fspath(path)} cannot be read as a diagnosis. Remove it to have it made again"):
        return parse_diagnosis(Path(path).read_bytes())


def load_diagnoses(*paths: PathLike) -> list[Diagnosis]:
    """Those in files, in folders that `diagnose --out` wrote, or in one model's folder there. There may be none."""
    files = [
        file.resolve()
        for path in map(Path, paths)
        for file in sorted([*path.glob("diagnosis.*.json"), *path.glob("*/diagnosis.*.json")] or [path])
        if file.match("diagnosis.*.json")
    ]
    return [read_diagnosis(file) for file in dict.fromkeys(files)]


class _Header(Strict, extra="ignore"):
    version: Annotated[PositiveInt, AfterValidator(lambda found: check_version(found, FORMAT_VERSION))]


@cache
def _suite_hash() -> str:
    return load_suite(SUITE).content_hash


def _listed(records: list[object]) -> str:
    return "[\n" + ",\n".join(json.dumps(record, separators=(",", ":")) for record in records) + "\n]"
