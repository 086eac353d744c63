"""Suites from template files, whose format docs/templates.md describes. `grammar` is one such file."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from .dice import Dice
from .lexicon import CATEGORIES, Lexicon, builtin_lexicon, table
from .pairs import Pair, Suite, SuiteError, suggestion
from .patterns import Filler, Filling, Pattern, Sentence
from .textfile import read_toml

MAX_PAIRS = 100_000
DEFAULT_PAIRS = 100

_CONTEXT_END = " || "
_CHOICE = re.compile(r"\[(?P<good>[^][|]*)\|(?P<bad>[^][|]*)\]")
_TARGET_CHOICE = re.compile(r"<(?P<good>[^<>|]*)\|(?P<bad>[^<>|]*)>")


class Template:
    """Lines that are filled with the same words. Each gives one pair, and together they are a group."""

    def __init__(self, lines: Sequence[str], lexicon: Lexicon) -> None:
        self.lines = lines
        self._lexicon = lexicon
        parts = [line.rpartition(_CONTEXT_END) for line in lines]
        self._contexts = [_context(context) if mark else Pattern(()) for context, mark, _ in parts]
        self._patterns = [(_side(sentence, "good"), _side(sentence, "bad")) for _, _, sentence in parts]
        self._filler = Filler([*(pattern for sides in self._patterns for pattern in sides), *self._contexts], lexicon)
        for context in self._contexts:
            self._check_forms(context)
        for line, (good, bad) in zip(lines, self._patterns, strict=True):
            if good == bad:
                raise SuiteError(f"{line!r} has no contrast. Mark one as [good|bad] or <good|bad>.")
            if ("<" in good.pieces) != ("<" in bad.pieces):
                raise SuiteError(f"{line!r} marks a target in one sentence only. Mark it in both or in neither.")
            self._check_forms(good)
            self._check_forms(bad)

    def draw(self, dice: Dice, seen: set[tuple[str, ...]]) -> list[tuple[Sentence, ...]]:
        """A context, a good and a bad sentence for each line, such that no such three have been `seen`."""

        def texts(words: Filling) -> list[tuple[str, ...]]:
            return [tuple(sentence.text for sentence in line) for line in self._render(words)]

        return self._render(self._filler.fresh(dice, seen, texts))

    def _render(self, words: Filling) -> list[tuple[Sentence, ...]]:
        lines = [
            tuple(pattern.render(words, self._lexicon) for pattern in (context, *sides))
            for context, sides in zip(self._contexts, self._patterns, strict=True)
        ]
        for _, good, bad in lines:
            if good.text == bad.text:
                raise SuiteError(f"Both sentences are {good.text!r}. Take out the word whose two forms are the same.")
        return lines

    def _check_forms(self, pattern: Pattern) -> None:
        """Every word that a slot may take must have its form, or the file would work with some seeds only."""
        for slot in pattern.slots:
            try:
                for word in self._lexicon.members(slot.word_class):
                    self._lexicon.inflect(word, slot.form)
            except SuiteError as error:
                raise SuiteError(f"In the slot {{{slot.name}:{slot.form}}}, {error}") from None


def _context(text: str) -> Pattern:
    if re.search(r"[][<>|]", text):
        raise SuiteError(f"The context {text!r} is the same for both sentences. Put choices and targets after the ||.")
    return Pattern.parse(text)


def _side(line: str, side: str) -> Pattern:
    """The good or the bad sentence of a line."""
    return Pattern.parse(_TARGET_CHOICE.sub(rf"<\g<{side}>>", _CHOICE.sub(rf"\g<{side}>", line)))


@dataclass(frozen=True)
class Paradigm:
    name: str
    phenomenon: str
    size: int
    templates: Sequence[Template]

    @classmethod
    def read(cls, name: str, entry: Mapping[str, Any], lexicon: Lexicon) -> "Paradigm":
        _check_keys(entry, ["phenomenon", "pairs", "templates"])
        phenomenon, size = entry.get("phenomenon", name), entry.get("pairs", DEFAULT_PAIRS)
        if not isinstance(phenomenon, str) or not phenomenon:
            raise SuiteError("`phenomenon` must be a name in quotes.")
        if type(size) is not int or size < 1:
            raise SuiteError(f"`pairs` must be a whole number of at least 1, not {size!r}.")
        templates = [Template(lines, lexicon) for lines in _template_lines(entry.get("templates"))]
        twins = len(templates[0].lines)
        if any(len(template.lines) != twins for template in templates):
            raise SuiteError("Its templates differ in their number of lines. Give each as many twins as the others.")
        if size % twins:
            raise SuiteError(f"Its pairs come in groups of {twins}, so `pairs` must be a multiple of {twins}.")
        if size < twins * len(templates):
            raise SuiteError(f"Some templates would go unused. Set `pairs` to at least {twins * len(templates)}.")
        return cls(name, phenomenon, size, templates)

    def pairs(self, seed: int) -> Iterator[Pair]:
        """The templates take turns. The dice are the paradigm's own, so that editing another leaves it alone."""
        dice = Dice(seed, self.name)
        seen: set[tuple[str, ...]] = set()
        groups = self.size // len(self.templates[0].lines)
        for number, template in enumerate(islice(cycle(self.templates), groups)):
            group = f"{self.name}-{number}"
            for twin, (context, good, bad) in enumerate(template.draw(dice, seen)):
                targets = (good.target, bad.target) if good.target and bad.target else None
                labels = self.phenomenon, self.name, group
                yield Pair(f"{group}-{twin}", good.text, bad.text, *labels, targets=targets, context=context.text)


def _template_lines(entries: object) -> list[list[str]]:
    """A template is one line, or a list of twin lines."""
    if isinstance(entries, list) and entries:
        templates = [entry if isinstance(entry, list) else [entry] for entry in entries]
        if all(lines and all(isinstance(line, str) for line in lines) for lines in templates):
            return templates
    raise SuiteError('It needs a list of templates, such as: templates = ["The {adult} <is|are> here."]')


def _check_keys(entry: Mapping[str, Any], known: list[str]) -> None:
    for key in entry:
        if key not in known:
            raise SuiteError(f"Unknown key '{key}'. {suggestion(key, known) or 'Use ' + ', '.join(known) + '.'}")


def generate_pairs(document: Mapping[str, Any], seed: int) -> tuple[Pair, ...]:
    """The pairs of a parsed template file."""
    _check_keys(document, ["description", "paradigms", "forms", *CATEGORIES])
    lexicon = builtin_lexicon().extended(document)
    entries = table(document.get("paradigms", {}), "[paradigms]")
    if not entries:
        raise SuiteError("It has no paradigm. Add a [paradigms.NAME] table with `templates`.")
    pairs: list[Pair] = []
    for name, entry in entries.items():
        try:
            paradigm = Paradigm.read(name, table(entry, "It"), lexicon)
            if len(pairs) + paradigm.size > MAX_PAIRS:
                raise SuiteError(f"A template file gives at most {MAX_PAIRS:,} pairs. Lower `pairs`, or split it.")
            pairs.extend(paradigm.pairs(seed))
        except SuiteError as error:
            raise SuiteError(f"Paradigm '{name}': {error}") from None
    return tuple(pairs)


def generate_from_file(path: Path, seed: int = 0) -> Suite:
    """The suite of a user's template file, named after the file."""
    document = read_toml(path)
    try:
        description = document.get("description", f"Generated from {path.name}.")
        if not isinstance(description, str):
            raise SuiteError("`description` must be text in quotes.")
        return Suite(path.stem, generate_pairs(document, seed), description)
    except SuiteError as error:
        raise SuiteError(f"{path}: {error}") from None
