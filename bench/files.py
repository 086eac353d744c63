"""Writing the files that a user asked for: whole or not at all, and with a plain message if that fails."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile

from ..suites.wholefile import replacing
from .errors import BenchError

PathLike = str | os.PathLike[str]


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Give a temporary path to write to, which becomes `path` once the block has succeeded."""
    try:
        with replacing(path) as temporary:
            yield temporary
    except OSError as error:
        raise BenchError(
            f"Cannot write '{path}' ({error.strerror}). Mend that and run the command again; finished work is kept."
        ) from error


def write_bytes(path: Path, content: bytes) -> None:
    """Write the whole file or nothing."""
    with atomic(path) as temporary:
        temporary.write_bytes(content)


def check_writable(out: Path) -> None:
    """Better to hear of a folder that cannot be written to before the work than after it."""
    try:
        out.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=out).close()
    except OSError as error:
        raise BenchError(f"Cannot write to '{out}' ({error.strerror}). Choose another --out.") from error


def image_format(path: Path) -> str:
    """The format that an image's name asks for."""
    kind = path.suffix.lower().removeprefix(".")
    if kind not in ("png", "svg", "pdf"):
        raise BenchError(f"Cannot tell the format of '{path}'. End its name in .png, .svg or .pdf.")
    return kind
