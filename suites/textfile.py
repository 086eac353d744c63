"""Opening a user's text file."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader, TextIOWrapper
from pathlib import Path
from typing import IO, Any

from .pairs import SuiteError

MAX_BYTES = 2_000_000_000

_RESAVE = 'Save it as UTF-8 ("CSV UTF-8" in a spreadsheet), or convert it with `iconv -f ITS_ENCODING -t UTF-8`.'


def check_size(path: Path) -> None:
    """Refuse a file that would not fit in memory once read."""
    if path.stat().st_size > MAX_BYTES:
        raise SuiteError(f"{path} is larger than {MAX_BYTES / 1e9:g} GB. Split it, and use one part at a time.")


@contextmanager
def open_text(path: Path) -> Iterator[IO[str]]:
    """A text file, gzipped if its name ends in `.gz`."""
    check_size(path)
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rb") as raw, as_text(raw, str(path)) as file:
            yield file
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise SuiteError(f"{path} is not a whole gzip file ({error}). Download or pack it again.") from error


@contextmanager
def as_text(raw: BufferedReader, name: str) -> Iterator[IO[str]]:
    """UTF-8, without its byte-order mark and with Unix line ends."""
    if b"\0" in raw.peek(4096):
        raise SuiteError(f"{name} is not UTF-8 text: it has zero bytes, as UTF-16 does. {_RESAVE}")
    with TextIOWrapper(raw, "utf-8-sig") as file:
        try:
            yield file
        except UnicodeDecodeError as error:
            raw.seek(0)
            line = next(n for n, data in enumerate(raw, 1) if data.decode(errors="ignore").encode() != data)
            raise SuiteError(f"{name}, line {line}: the encoding is not UTF-8. {_RESAVE}") from error
