"""Number agreement in a treebank, as minimal pairs."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from .conll import Sentence, Word
from .morphology import (
    APOSTROPHES,
    CLEAR_SHARE,
    OPPOSITE,
    Inflections,
    cased_like,
    is_plain,
    is_replaceable,
    number,
    onset,
)
from .pairs import Pair, Span, Suite, SuiteError

MIN_CONTEXT = 3
"""The words that must stand between cue and target in one of Gulordava's constructions."""
MIN_PATTERN_COUNT = 5
"""How often a pattern must occur in each number for its agreement not to be chance."""


class Constructions(StrEnum):
    """Which dependencies to make pairs of."""

    SUBJECT_VERB = "subject-verb"
    GULORDAVA = "gulordava"


@dataclass(frozen=True)
class Dependency:
    """A cue, and a later target that agrees with it."""

    sentence: Sentence
    cue: Word
    target: Word
    construction: str = ""
    """The pattern of parts of speech, if it was found by that. Otherwise these are a subject and its verb."""

    @property
    def id(self) -> str:
        return f"{self.sentence.id}.{self.cue.index + 1}-{self.target.index + 1}"

    @property
    def between(self) -> Sequence[Word]:
        return self.sentence.words[self.cue.index + 1 : self.target.index]

    def pair(self, wrong: str, *, whole: bool, replacements: Mapping[int, str] | None = None) -> Pair:
        """The pair whose bad sentence has `wrong` as its target, after replacing some words, given by index."""
        text, spans = _rewrite(self.sentence, replacements or {})
        start, end = spans[self.target.index]
        wrong = cased_like(self.target.form, wrong)
        rest = text[end:] if whole else ""
        interveners = [word for word in self.between if word.upos == self.cue.upos and number(word)]
        conditions: dict[str, str | int] = {
            "attractors": sum(number(word) != number(self.cue) for word in interveners),
            "interveners": len(interveners),
            "subject_number": "singular" if number(self.cue) == "Sing" else "plural",
        }
        roles = {"subject": [self.cue], "interveners": interveners, "verb": [self.target]}
        if self.construction:
            conditions["construction"], roles = self.construction, {}
        return Pair(
            id=self.id,
            good=text[:end] + rest,
            bad=text[:start] + wrong + rest,
            phenomenon="number_agreement" if self.construction else "subject_verb_agreement",
            paradigm="original",
            group=self.sentence.id,
            conditions=conditions,
            spans={role: tuple(spans[word.index] for word in words) for role, words in roles.items()},
            targets=((start, end), (start, start + len(wrong))),
            continuation="" if whole else text[end:],
        )


class Place(NamedTuple):
    """All that decides which forms can stand as the wrong one in a target's place."""

    number: str | None
    gender: str
    """The cue's."""
    vowel: bool | None
    """Whether the form must begin with a vowel, if the word before it is spelt according to that."""
    subordinate: bool


class Treebank:
    """Sentences, with what they show about their language."""

    def __init__(self, sentences: Sequence[Sentence]) -> None:
        self.sentences = sentences
        self.inflections = Inflections(sentences)
        self._subjects = [found for sentence in sentences for found in _subjects_and_verbs(sentence)]
        clauses = Counter(found.cue.lemma for found in self._subjects)
        agreeing = Counter(found.cue.lemma for found in self._subjects if number(found.cue) == number(found.target))
        self._collectives = {lemma for lemma, count in clauses.items() if agreeing[lemma] < CLEAR_SHARE * count}

    def items(self, constructions: Constructions) -> list[tuple[Dependency, str]]:
        """The dependencies that make a sound pair, each with its target's wrong form. Repeats are left out."""
        candidates = self._subjects if constructions == Constructions.SUBJECT_VERB else _patterns(self.sentences)
        items: dict[str, tuple[Dependency, str]] = {}
        for found in candidates:
            sound = number(found.cue) == number(found.target) and self.fixes_number(found.cue)
            usable = sound and is_plain(found.target) and is_replaceable(found.target, found.sentence)
            if usable and (wrong := self.wrong_form(self.place(found), found.target)):
                items.setdefault(found.sentence.text[: found.target.span[1]], (found, wrong))
        if not items:
            raise SuiteError(
                "The treebank gives no agreement pairs. They need lemmas, the feature Number on both words, and "
                "enough text to show forms and patterns in both numbers. Give all of the treebank's files together."
            )
        return list(items.values())

    def fixes_number(self, cue: Word) -> bool:
        """Whether a cue allows one number only. `sheep` does not, nor `team` if it is seen with plural verbs."""
        return self.inflections.shows_number(cue) and cue.lemma not in self._collectives

    def place(self, found: Dependency) -> Place:
        sentence, target = found.sentence, found.target
        before = sentence.words[target.index - 1]
        elided = before.form.endswith(APOSTROPHES) or self.inflections.elides(before)
        clause = target if target.upos != "AUX" or target.head is None else sentence.words[target.head]
        subordinate = any(child.relation == "mark" for child in sentence.children(clause))
        gender = found.cue.features.get("Gender", "")
        return Place(number(target), gender, _vowel_first(target.form) if elided else None, subordinate)

    def wrong_form(self, place: Place, word: Word) -> str | None:
        """The other number of a word in the target's place, if it is wrong there, and for its number alone."""
        wrong = self.inflections.other_form(word, place.gender)
        if wrong is None or place.vowel not in (None, _vowel_first(wrong)):
            return None  # n'est, but not n'sont
        if place.subordinate and self.inflections.is_subjunctive(wrong, place.number):
            return None  # if the price was, and also if the price were
        return wrong


def extract(
    sentences: Sequence[Sentence], constructions: Constructions = Constructions.SUBJECT_VERB, *, whole: bool = False
) -> Suite:
    """The treebank's agreement pairs. They stop at the target unless they are `whole`."""
    items = Treebank(sentences).items(constructions)
    return Suite("treebank", tuple(found.pair(wrong, whole=whole) for found, wrong in items))


def _vowel_first(form: str) -> bool:
    return onset(form) in ("vowel", "h")


def _subjects_and_verbs(sentence: Sentence) -> Iterator[Dependency]:
    """Each common noun that is a subject by itself, with the later finite verb of its clause."""
    for subject in sentence.words:
        if subject.relation not in ("nsubj", "nsubj:pass") or subject.upos != "NOUN" or subject.head is None:
            continue
        # Coordinated and counted subjects follow other rules: `two weeks is enough`.
        if not number(subject) or any(map(_adds_or_counts, sentence.children(subject))):
            continue
        predicate = sentence.words[subject.head]
        auxiliaries = [word for word in sentence.children(predicate) if word.relation.split(":")[0] in ("aux", "cop")]
        verb = next(filter(_is_finite, [*auxiliaries, predicate]), None)
        if verb and verb.index > subject.index and number(verb) and "3" in verb.features.get("Person", "3"):
            yield Dependency(sentence, subject, verb)


def _adds_or_counts(child: Word) -> bool:
    return child.relation.split(":")[0] in ("conj", "nummod") or child.relation.endswith(":numgov")


def _is_finite(word: Word) -> bool:
    """Hebrew marks finite verbs, and the participles that serve as its present tense, with Person alone."""
    return word.upos in ("VERB", "AUX") and (word.features.get("VerbForm") == "Fin" or "Person" in word.features)


def _patterns(sentences: Sequence[Sentence]) -> list[Dependency]:
    """Long arcs whose pattern of parts of speech always agrees, in both numbers (Gulordava et al. 2018)."""
    arcs = [found for sentence in sentences for found in _long_arcs(sentence)]
    seen: dict[str, Counter[str | None]] = defaultdict(Counter)
    for arc in arcs:
        seen[arc.construction][number(arc.cue) if number(arc.cue) == number(arc.target) else None] += 1
    agreeing = {
        pattern
        for pattern, counts in seen.items()
        if not counts[None] and all(counts[value] >= MIN_PATTERN_COUNT for value in OPPOSITE)
    }
    return [arc for arc in arcs if arc.construction in agreeing]


def _long_arcs(sentence: Sentence) -> Iterator[Dependency]:
    """A pattern is the side of the dependent, and the parts of speech of the ends and of the top nodes between them."""
    for word in sentence.words:
        if word.head is None or abs(word.head - word.index) <= MIN_CONTEXT:
            continue
        left, right = sorted((word.index, word.head))
        cue, *between, target = sentence.words[left : right + 1]
        if number(cue) and number(target):
            tops = [other for other in between if other.head is None or not left < other.head < right]
            pattern = "_".join(node.upos for node in (cue, *tops, target))
            yield Dependency(sentence, cue, target, f"{'L' if word is cue else 'R'}__{pattern}")


def _rewrite(sentence: Sentence, replacements: Mapping[int, str]) -> tuple[str, list[Span]]:
    """The text with some words replaced, and every word's span in it."""
    pieces: list[str] = []
    spans: list[Span] = []
    copied = shift = 0
    for word in sentence.words:
        start, end = word.span
        new_start = start + shift
        if (form := replacements.get(word.index)) is not None:
            pieces += sentence.text[copied:start], form
            copied, shift = end, shift + len(form) - (end - start)
        spans.append((new_start, end + shift))
    return "".join(pieces) + sentence.text[copied:], spans
