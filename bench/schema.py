"""Reading files that strangers wrote: every field is checked, and a fault is told in one line."""

from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import BaseModel, ConfigDict, ValidationError

from .errors import BenchError


class Strict(BaseModel):
    """A record with no unknown field, no coerced value and no number that is not finite."""

    model_config = ConfigDict(strict=True, extra="forbid", frozen=True, allow_inf_nan=False)


@contextmanager
def validating(what: str) -> Iterator[None]:
    """Turn a failed validation into an error that names the first bad field, and not its value."""
    try:
        yield
    except ValidationError as error:
        # A newer format may differ in any field, and then its version is what to tell.
        first = min(error.errors(), key=lambda found: found["loc"] != ("version",))
        place = ".".join(map(str, first["loc"]))
        reason = first["msg"].removeprefix("Value error, ").removesuffix(".")
        raise BenchError(f"{what}: {f'{place}: ' if place else ''}{reason}.") from error


def check_version(version: int, known: int) -> int:
    if version > known:
        raise ValueError(f"it is {version}, and this minpairs reads up to {known}. Upgrade minpairs")
    return version
