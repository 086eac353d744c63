"""Nonce variants of a treebank's pairs: real words in a meaningless sentence (Gulordava et al. 2018)."""

import random
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import islice

from .conll import Sentence, Word
from .extract import Constructions, Dependency, Place, Treebank
from .morphology import CLEAR_SHARE, cased_like, is_plain, is_replaceable, number, onset
from .pairs import Pair, Suite

CONTENT_WORDS = ("NOUN", "VERB", "ADJ", "PROPN", "NUM", "ADV")
ATTEMPTS = 20
"""Draws per variant, before concluding that the sentence has no further one."""


def nonce_variants(
    sentences: Sequence[Sentence],
    constructions: Constructions = Constructions.SUBJECT_VERB,
    *,
    variants: int = 9,
    seed: int = 0,
    whole: bool = False,
) -> Suite:
    """Each pair that `extract` gives, followed by its distinct variants. All are in the group of their sentence."""
    treebank = Treebank(sentences)
    vocabulary = Vocabulary(treebank)
    pairs = []
    for found, wrong in treebank.items(constructions):
        original = found.pair(wrong, whole=whole)
        versions = {original.good: original}
        draws = vocabulary.variants(found, wrong, random.Random(f"{seed} {found.id}"), whole=whole)
        for variant in islice(draws, ATTEMPTS * variants):
            versions.setdefault(variant.good, variant)
            if len(versions) > variants:
                break
        for version, pair in enumerate(versions.values()):
            lexicon = "nonce" if version else "original"
            conditions = {**pair.conditions, "lexicon": lexicon}
            pairs.append(replace(pair, id=f"{pair.id}.{version}", paradigm=lexicon, conditions=conditions))
    return Suite("treebank", tuple(pairs))


class Vocabulary:
    """A treebank's content words, in classes whose members can stand for each other."""

    def __init__(self, treebank: Treebank) -> None:
        self._treebank = treebank
        tags: dict[str, Counter[str]] = defaultdict(Counter)
        classes: dict[Hashable, dict[str, Word]] = defaultdict(dict)
        for sentence in treebank.sentences:
            for word in sentence.words:
                tags[word.form.lower()][word.upos] += 1
                if key := _word_class(word, sentence):
                    classes[key].setdefault(word.form.lower(), word)

        def unambiguous(form: str, word: Word) -> bool:
            if word.upos == "NOUN" and number(word) and not treebank.inflections.shows_number(word):
                return False
            return tags[form][word.upos] >= CLEAR_SHARE * tags[form].total()

        self._classes = {
            key: [word for form, word in sorted(words.items()) if unambiguous(form, word)]
            for key, words in classes.items()
        }
        # Classes grow with the treebank, so to sift one anew for each pair would take quadratic time.
        self._cues, self._targets = cache(self._sift_cues), cache(self._sift_targets)

    def variants(self, found: Dependency, wrong: str, rng: random.Random, *, whole: bool) -> Iterator[Pair]:
        """Endless random variants of a pair. A word that nothing can stand for stays."""
        sentence, target, place = found.sentence, found.target, self._treebank.place(found)
        keys = [_word_class(word, sentence) for word in sentence.words]
        choices = [self._classes.get(key, []) for key in keys]
        choices[found.cue.index] = self._cues(keys[found.cue.index])
        choices[target.index] = self._targets(keys[target.index], place)
        while True:
            drawn = {word.index: other for word in sentence.words if (other := _draw(choices[word.index], word, rng))}
            forms = {index: cased_like(sentence.words[index].form, word.form) for index, word in drawn.items()}
            new_wrong = self._treebank.wrong_form(place, drawn.get(target.index, target))
            yield found.pair(new_wrong or wrong, whole=whole, replacements=forms)

    def _sift_cues(self, key: Hashable) -> list[Word]:
        return list(filter(self._treebank.fixes_number, self._classes.get(key, [])))

    def _sift_targets(self, key: Hashable, place: Place) -> list[Word]:
        return [word for word in self._classes.get(key, []) if self._treebank.wrong_form(place, word)]


def _draw(choices: Sequence[Word], word: Word, rng: random.Random) -> Word | None:
    """A random word other than this one. `random()` is the one draw that Python keeps the same in every version."""
    start = int(rng.random() * len(choices))
    for step in range(min(2, len(choices))):
        if (other := choices[(start + step) % len(choices)]).form.lower() != word.form.lower():
            return other
    return None


def _word_class(word: Word, sentence: Sentence) -> Hashable | None:
    """What a replacement must share with the word; None for a word that is neither replaced nor drawn."""
    spelt = is_plain(word) or (word.upos == "NUM" and word.form.isdigit())
    if not (word.upos in CONTENT_WORDS and spelt and is_replaceable(word, sentence)):
        return None
    grammatical = "PronType" in word.features or word.features.get("Polarity") == "Neg"  # where, never, French pas
    if grammatical or any(part.relation == "fixed" for part in (word, *sentence.children(word))):
        return None
    capitals = word.lemma[0].isupper(), word.lemma.isupper()
    digits = len(word.form) if word.form.isdigit() else 0
    features = frozenset(word.features.items())
    return word.upos, word.xpos, features, onset(word.form), capitals, digits, _unmarked_agreement(word, sentence)


def _unmarked_agreement(word: Word, sentence: Sentence) -> Hashable:
    """What the word's form depends on, though its own features do not say so."""
    if word.head is None:
        return None
    noun = sentence.words[word.head]
    if word.upos == "NUM" and word.relation.startswith("nummod"):  # one dog, two dogs; Russian два стола, пять столов
        return noun.features.get("Number"), noun.features.get("Case")
    if word.relation == "amod" and "Case" in word.features:  # German der große Hund, ein großer Hund
        return tuple(child.features.get("Definite") for child in sentence.children(noun) if child.upos == "DET")
    return None
