"""Reading a user's text."""

import gzip
import logging
import tomllib
import unicodedata
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from io import BufferedReader, TextIOWrapper
from pathlib import Path
from typing import IO, Any, TypeVar

from .pairs import SuiteError

logger = logging.getLogger(__name__)
T = TypeVar("T")

MAX_BYTES = 2_000_000_000
MAX_TOML_BYTES = 1_000_000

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


def read_toml(path: Path) -> dict[str, Any]:
    """Templates, a prompt, or a board's settings."""
    try:
        if path.stat().st_size > MAX_TOML_BYTES:
            raise SuiteError(f"{path}: A TOML file may have at most {MAX_TOML_BYTES:,} bytes. Split it.")
        with open_text(path) as file:
            return tomllib.loads(file.read())
    except OSError as error:
        raise SuiteError(f"{path}: Cannot read it ({error.strerror}). Check the path.") from error
    except tomllib.TOMLDecodeError as error:
        raise SuiteError(f"{path}: It is not valid TOML: {error}.") from error


def hidden_character(text: str) -> str:
    """What a tokenizer sees in a text and a reader does not, such as a no-break space; or nothing."""
    if not text.isprintable():
        character = next(character for character in text if not character.isprintable())
        return f"U+{ord(character):04X} {unicodedata.name(character, 'CONTROL CHARACTER')}"
    return "" if unicodedata.is_normalized("NFC", text) else "accents that are not composed (NFC)"


def notice_hidden(lines: Iterable[tuple[T, str]], place: Callable[[T], str], advice: str = "") -> None:
    """Warn of the first text that a model would not read as its author may think."""
    for where, text in lines:
        if hidden := hidden_character(text):
            logger.warning("%s has %s. Sentences are scored as typed.%s", place(where), hidden, advice)
            return
