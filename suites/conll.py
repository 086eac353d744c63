"""Reading Universal Dependencies treebanks in the CoNLL-U format."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import accumulate, groupby, islice, pairwise
from pathlib import Path
from sys import intern
from typing import Any, NamedTuple

from .collector import rare_collections
from .pairs import Span, SuiteError
from .textfile import open_text

MAX_WORDS = 10_000_000
MAX_SENTENCE_LINES = 5_000
_COLUMNS = 10
_NOTHING: Mapping[str, str] = {}


@dataclass(frozen=True, slots=True)
class Word:
    """A node of the tree. A written token may hold several, as French `du` holds `de` and `le`."""

    index: int
    """The position in `Sentence.words`: one less than the file's ID."""
    form: str
    lemma: str
    upos: str
    xpos: str
    features: Mapping[str, str]
    head: int | None
    """The head's index; None for the root."""
    relation: str
    misc: Mapping[str, str]
    span: Span
    """The word's characters in `Sentence.text`. Words that are fused in writing share one span."""


@dataclass(frozen=True)
class Sentence:
    """A tree, with the text as it was written. Empty nodes are left out."""

    id: str
    """Its `sent_id`, or else its number in the treebank. Distinct within one reading."""
    text: str
    words: tuple[Word, ...]

    def children(self, word: Word) -> Sequence[Word]:
        """The dependents of a word, from left to right."""
        return self._children[word.index]

    @cached_property
    def _children(self) -> list[list[Word]]:
        children: list[list[Word]] = [[] for _ in self.words]
        for word in self.words:
            if word.head is not None:
                children[word.head].append(word)
        return children


class _Node(NamedTuple):
    """A line of the file. The `id` of a multiword token or an empty node is as in (3, "-", 4) or (3, ".", 1)."""

    id: Any
    form: str
    lemma: str
    upos: str
    xpos: str
    features: Mapping[str, str]
    head: int | None
    relation: str
    misc: Mapping[str, str]


@rare_collections()
def read_treebank(*paths: Path) -> list[Sentence]:
    """The sentences of `.conllu` or `.conllu.gz` files, or of the folders that hold them."""
    sentences: dict[str, Sentence] = {}
    files = list(_files(paths))
    _count_words(filter(Path.is_file, files))  # A pipe can be read only once.
    size = 0
    for path in files:
        before = len(sentences)
        for block in _blocks(path):
            serial = str(len(sentences) + 1)
            id_ = _sent_id(block) or serial
            sentence = _sentence(f"{id_}#{serial}" if id_ in sentences else id_, block, path)
            if sentence.words:
                sentences[sentence.id] = sentence
            _check_words(path, size := size + len(sentence.words))
        if len(sentences) == before:
            raise SuiteError(f"{path} has no sentences. Give a treebank in the CoNLL-U format.")
    return list(sentences.values())


def _files(paths: Iterable[Path]) -> Iterator[Path]:
    for path in paths:
        if not path.exists():
            raise SuiteError(f"There is no file or folder '{path}'. Give a .conllu file, or a treebank's folder.")
        found = sorted([*path.glob("[!.]*.conllu"), *path.glob("[!.]*.conllu.gz")]) if path.is_dir() else [path]
        if not found:
            raise SuiteError(f"The folder {path} has no .conllu files. Give the folder that holds them.")
        yield from found


def _check_words(path: Path, count: int) -> None:
    if count > MAX_WORDS:
        raise SuiteError(f"With {path}, the treebank has more than {MAX_WORDS:,} words. Use a part of it.")


def _count_words(files: Iterable[Path]) -> None:
    """Count words by their tabs, so that too many are refused in seconds and not after all have been parsed."""
    tabs = 0
    for path in files:
        with open_text(path) as file:
            while text := file.read(1 << 20):
                tabs += text.count("\t")
                _check_words(path, tabs // (_COLUMNS - 1))


def _blocks(path: Path) -> Iterator[list[tuple[int, str]]]:
    """The numbered lines of each sentence."""
    with open_text(path) as file:
        lines = ((number, line.strip().removeprefix("\ufeff")) for number, line in enumerate(file, 1))
        for filled, group in groupby(lines, key=lambda numbered: bool(numbered[1])):
            if filled:
                yield list(islice(group, MAX_SENTENCE_LINES + 1))


def _sent_id(block: Iterable[tuple[int, str]]) -> str:
    comments = (line[1:].partition("=") for _, line in block if line.startswith("#"))
    return next((value.strip() for key, _, value in comments if key.strip() == "sent_id"), "")


def _sentence(id_: str, block: Sequence[tuple[int, str]], path: Path) -> Sentence:
    def error(line: int, cause: str) -> SuiteError:
        return SuiteError(f"{path}, line {line}: {cause}. Correct it, as universaldependencies.org/format describes.")

    nodes: list[_Node] = []
    lines: list[int] = []
    ranges: dict[int, _Node] = {}  # Multiword tokens, by the index of their first word.
    for number, line in block:
        if line.startswith("#"):
            continue
        try:
            node = _node(line)
        except ValueError as cause:
            raise error(number, str(cause)) from cause
        first, mark, _ = node.id if isinstance(node.id, tuple) else (node.id, "", None)
        if mark == ".":
            continue
        if first != len(nodes) + 1:
            raise error(number, f"word {len(nodes) + 1} should come next, or an empty line and a new sentence")
        if mark:
            ranges[len(nodes)] = node
        else:
            nodes.append(node)
            lines.append(number)

    if len(block) > MAX_SENTENCE_LINES:
        raise error(block[0][0], f"the sentence that starts here has more than {MAX_SENTENCE_LINES:,} lines")
    if any(token.id[2] > len(nodes) for token in ranges.values()):
        raise error(block[-1][0], "the sentence ends inside a multiword token")
    if (stray := _outside_tree([node.head for node in nodes])) is not None:
        raise error(lines[stray], "the heads from this word do not lead to the root of its sentence")

    text, spans = _surface(nodes, ranges)
    words = tuple(
        Word(index, form, lemma, upos, xpos, features, head - 1 if head else None, relation, misc, spans[index])
        for index, (_, form, lemma, upos, xpos, features, head, relation, misc) in enumerate(nodes)
    )
    return Sentence(id_, text, words)


def _node(line: str) -> _Node:
    """Cells repeat a great deal, so each is parsed once and all words that have it share the value."""
    cells = line.split("\t")
    if len(cells) != _COLUMNS:
        raise ValueError(f"CoNLL-U has {_COLUMNS} columns with tabs between them, and this has {len(cells)}")
    id_, form, lemma, upos, xpos, feats, head, relation, _, misc = map(intern, cells)
    xpos = "" if xpos == "_" else xpos
    features, notes = _parsed("feats", feats) or _NOTHING, _parsed("misc", misc) or _NOTHING
    return _Node(_parsed("id", id_), form, lemma, upos, xpos, features, _parsed("head", head), relation, notes)


@lru_cache(2**14)
def _parsed(field: str, cell: str) -> Any:
    from conllu.exceptions import ParseException
    from conllu.parser import DEFAULT_FIELD_PARSERS

    try:
        return DEFAULT_FIELD_PARSERS[field]([cell], 0)
    except ParseException as error:
        raise ValueError(f"the {field} {cell[:40]!r} is not a word's number") from error


def _outside_tree(heads: Sequence[int | None]) -> int | None:
    """The index of a word whose chain of heads (IDs, with 0 above the root) breaks off or runs in a circle."""
    rooted = {0}
    for start in range(1, len(heads) + 1):
        chain: set[int] = set()
        current = start
        while current not in rooted:
            chain.add(current)
            head = heads[current - 1]
            if head is None or not 0 <= head <= len(heads) or head in chain:
                return current - 1
            current = head
        rooted |= chain
    return None


def _surface(nodes: Sequence[_Node], ranges: Mapping[int, _Node]) -> tuple[str, list[Span]]:
    """The written text, from the tokens and their `SpaceAfter`, and each word's span in it."""
    text = ""
    spans: list[Span] = []
    while (index := len(spans)) < len(nodes):
        token = ranges.get(index, nodes[index])
        if index in ranges:
            forms = [node.form for node in nodes[index : token.id[2]]]
            spans += [(len(text) + start, len(text) + end) for start, end in _divide(token.form, forms)]
        else:
            spans.append((len(text), len(text) + len(token.form)))
        text += token.form + ("" if token.misc.get("SpaceAfter") == "No" else " ")
    return text.removesuffix(" "), spans


def _divide(token: str, forms: Sequence[str]) -> list[Span]:
    """Share a token out among its words, as far as it spells them."""
    if "".join(forms) == token:  # do + n't
        return list(pairwise(accumulate(map(len, forms), initial=0)))
    border = len(token) - len(forms[-1])
    if border > 0 and token.endswith(forms[-1]):  # Hebrew preposition + unwritten article + noun
        return [(0, border)] * (len(forms) - 1) + [(border, len(token))]
    return [(0, len(token))] * len(forms)
