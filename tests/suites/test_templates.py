import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from minpairs.suites import textfile
from minpairs.suites.lexicon import Word, builtin_lexicon
from minpairs.suites.pairs import SuiteError
from minpairs.suites.templates import generate_from_file, generate_pairs


@pytest.fixture
def generate(tmp_path):
    def generate(text, seed=0):
        path = tmp_path / "mine.toml"
        path.write_text(text, encoding="utf-8")
        return generate_from_file(path, seed)

    return generate


def paradigm(template, pairs=1):
    return f'[paradigms.p]\npairs = {pairs}\ntemplates = ["{template}"]\n'


def target_words(pair):
    return tuple(text[slice(*span)] for text, span in zip((pair.good, pair.bad), pair.targets, strict=True))


def test_a_template_gives_every_combination_that_its_words_permit_and_no_other(generate):
    words = """
        [nouns]
        food = "egg, potato, soup"
        [verbs.cook]
        "boil" = "@food"
        "peel, chop" = "potato"
    """
    suite = generate(words + paradigm("She <{cook:singular}|{cook}> {food:a with cook}.", pairs=5))
    assert suite.name == "mine"
    assert sorted((pair.good, pair.bad) for pair in suite.pairs) == [
        ("She boils a potato.", "She boil a potato."),
        ("She boils a soup.", "She boil a soup."),
        ("She boils an egg.", "She boil an egg."),
        ("She chops a potato.", "She chop a potato."),
        ("She peels a potato.", "She peel a potato."),
    ]


def test_twins_share_their_words_and_their_group(generate):
    suite = generate("""
        [paradigms.p]
        phenomenon = "agreement"
        pairs = 20
        templates = [["The {worker} <is|are> here.", "The {worker:plural} <are|is> here."]]
    """)
    assert len({pair.group for pair in suite.pairs}) == 10
    for singular, plural in zip(suite.pairs[::2], suite.pairs[1::2], strict=True):
        assert (singular.group, singular.phenomenon) == (plural.group, "agreement")
        assert plural.good.startswith(singular.good.removesuffix(" is here.")[:-1])


def test_slots_of_one_name_hold_one_word_and_other_slots_another(generate):
    suite = generate('[nouns]\npet = "cat, dog"\n' + paradigm("{pet} {pet2} {pet} [a|b].", pairs=2))
    assert {pair.good for pair in suite.pairs} == {"Cat dog cat a.", "Dog cat dog a."}


@pytest.mark.parametrize(
    ("line", "good", "bad", "targets"),
    [
        ("<is|are> it?", "Is it?", "Are it?", ("Is", "Are")),
        ("[only |]she has <ever> left.", "Only she has ever left.", "She has ever left.", ("ever", "ever")),
        ("She [<is> not|not <is>] here.", "She is not here.", "She not is here.", ("is", "is")),
        ("Who did [she and |]he see[| and she]?", "Who did she and he see?", "Who did he see and she?", None),
    ],
)
def test_choices_and_targets(generate, line, good, bad, targets):
    [pair] = generate(paradigm(line)).pairs
    assert (pair.good, pair.bad) == (good, bad)
    assert (pair.targets and target_words(pair)) == targets


def test_a_file_extends_classes_and_overrides_forms_without_touching_the_built_in_lexicon(generate):
    words = '[nouns]\nkey = ["@key", "cactus"]\n[forms.nouns]\ncactus.plural = "cacti"\nkey.plural = "keyes"\n'
    suite = generate(words + paradigm("Two <{key:plural}|{key}>.", pairs=2))
    assert {pair.good for pair in suite.pairs} == {"Two cacti.", "Two keyes."}
    lexicon = builtin_lexicon()
    assert [lexicon.inflect(word, "plural") for word in lexicon.members("key")] == ["keys"]


def test_another_language_with_its_own_forms_and_a_byte_order_mark(generate):
    words = '\ufeff[others]\n"bête" = "éléphant"\n[forms.others]\n"éléphant".pluriel = "éléphants"\n'
    [pair] = generate(words + paradigm("{bête:pluriel} <dorment|dort> ?")).pairs
    assert (pair.good, target_words(pair)) == ("Éléphants dorment ?", ("dorment", "dort"))


def test_editing_one_paradigm_leaves_the_others_alone(generate):
    kept = paradigm("The {adult} <is|are> {trait}.", pairs=30)
    before = generate(kept).pairs
    assert generate('[paradigms.new]\ntemplates = ["{name} <is|are> {trait}."]\n' + kept).pairs[100:] == before
    assert generate(kept, seed=1).pairs != before


@pytest.mark.parametrize(
    ("category", "word", "forms"),
    [
        ("nouns", "lady", {"plural": "ladies", "a": "a lady"}),
        ("nouns", "old church", {"plural": "old churches", "a": "an old church"}),
        ("nouns", "young woman", {"plural": "young women"}),
        ("verbs", "stop", {"singular": "stops", "past": "stopped", "ing": "stopping"}),
        ("verbs", "try", {"singular": "tries", "past": "tried", "ing": "trying"}),
        ("verbs", "play", {"singular": "plays", "participle": "played"}),
        ("verbs", "visit", {"past": "visited", "ing": "visiting"}),
        ("verbs", "fix", {"singular": "fixes", "past": "fixed"}),
        ("verbs", "tie", {"past": "tied", "ing": "tying"}),
        ("verbs", "agree", {"past": "agreed", "ing": "agreeing"}),
        ("verbs", "argue", {"past": "argued", "ing": "arguing"}),
        ("verbs", "take", {"past": "took", "participle": "taken", "ing": "taking", "regular_past": "taked"}),
        ("verbs", "deal with", {"singular": "deals with", "participle": "dealt with"}),
    ],
)
def test_inflection(category, word, forms):
    assert {form: builtin_lexicon().inflect(Word(word, category), form) for form in forms} == forms


LINE = "The {adult} <is|are> here."


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no paradigm"),
        ("[paradigms", "not valid TOML"),
        ("[paradigm.p]", "Unknown key 'paradigm'. Did you mean 'paradigms'?"),
        ("[[paradigms]]", "[paradigms] must be a table"),
        ("description = 3\n" + paradigm(LINE), "`description` must be text"),
        ("[paradigms.p]\npair = 4", "Paradigm 'p': Unknown key 'pair'"),
        ("[paradigms.p]\ntemplates = [[]]", "Paradigm 'p': It needs a list of templates"),
        (paradigm(LINE, pairs=0), "`pairs` must be a whole number"),
        (paradigm(LINE, pairs="true"), "`pairs` must be a whole number"),
        (paradigm(LINE, pairs=10**9), "at most 100,000 pairs"),
        (paradigm("{key} <is|are>.", pairs=2), "Paradigm 'p': Its words run out after 1 distinct pairs"),
        (paradigm("{key} {key2} <is|are>."), "No word is left for the slot {key2}"),
        (paradigm("{key} {name with key} <is|are>."), "No word is left for the slot {name}"),
        (paradigm("{adlut} <is|are>."), "no word class 'adlut'. Did you mean 'adult'?"),
        (paradigm("{adult:past} <is|are>."), "In the slot {adult:past}, 'doctor' has no form 'past'"),
        (paradigm("{adult.plural} <is|are>."), "Cannot read the slot {adult.plural}"),
        (paradigm("{quality with thing} <is|are>."), "goes with {thing}, which the template lacks"),
        (paradigm("{quality with thing} {thing with quality} <is|are>."), "wait for each other"),
        (paradigm("It is here."), "has no contrast"),
        (paradigm("She <{greet:past}|{greet:participle}> him."), "Both sentences are"),
        (paradigm("It [is|are|am] here."), "Stray '['"),
        (paradigm("It <is|are> <here>."), "at most one target"),
        (paradigm("It is<|n't> here."), "at most one target"),
        (paradigm("It [<is>|are] here."), "in one sentence only"),
        (paradigm("It is [not|] here."), "stray space"),
        ('[paradigms.p]\npairs = 3\ntemplates = [["[a|b]", "[b|a]"]]', "multiple of 2"),
        ('[paradigms.p]\ntemplates = [["[a|b]", "[b|a]"], "[c|d]"]', "differ in their number of lines"),
        ('[paradigms.p]\npairs = 1\ntemplates = ["[a|b]", "[c|d]"]', "would go unused"),
        ('[nouns]\npet = ""', "Class 'pet': It is empty"),
        ("[nouns]\npet = [1]", "Class 'pet': Expected words"),
        ('[nouns]\npet2 = "cat"', "Class 'pet2': Use only letters"),
        ('[nouns]\npet = "@pet"', "Class 'pet': There is no word class 'pet'"),
        ('[verbs.cook]\npeel = "aple"', "'peel' goes with 'aple', which is in no class"),
        ('[forms.nouns]\nmouse = "mice"', "Write the forms of 'mouse'"),
        ('[forms.noun]\nmouse.plural = "mice"', "[forms.noun] names no category"),
        ("#" * (textfile.MAX_TOML_BYTES + 1), "at most 1,000,000 bytes"),
    ],
    ids=lambda value: value[:40],
)
def test_a_mistake_gets_one_line_that_names_the_file_and_the_cause(generate, text, message):
    with pytest.raises(SuiteError, match=r"\A.*mine\.toml: .*" + re.escape(message) + r".*\Z"):
        generate(text)


def test_files_that_cannot_be_read(tmp_path):
    path = tmp_path / "mine.toml"
    with pytest.raises(SuiteError, match="Cannot read it"):
        generate_from_file(path)
    path.write_text(paradigm(LINE), encoding="utf-16")
    with pytest.raises(SuiteError, match="not UTF-8"):
        generate_from_file(path)


FRAGMENTS = st.sampled_from([*"[]|<>{} .", "word", "{name}", "{key:plural}", "<is|are>", "[a|b]", "[ it|]", "<ever>"])


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(FRAGMENTS, max_size=6).map("".join))
def test_any_line_gives_a_clean_pair_or_a_suite_error(line):
    try:
        [pair] = generate_pairs({"paradigms": {"p": {"pairs": 1, "templates": [line]}}}, seed=0)
    except SuiteError:
        return
    assert pair.good != pair.bad
    for text in (pair.good, pair.bad):
        assert text == " ".join(text.split())
        assert not set(text) & set("[]|<>{}")
    assert pair.targets is None or all(word and word == word.strip() for word in target_words(pair))


def test_the_manuals_examples_work(generate):
    manual = (Path(__file__).parents[2] / "docs" / "templates.md").read_text(encoding="utf-8")
    examples = re.findall(r"```toml\n(.*?)```", manual, re.DOTALL)
    assert len(examples) > 1
    for example in examples:
        assert generate(example).pairs
