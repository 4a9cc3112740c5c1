import re
from pathlib import Path

import pytest
from corpus_samples import features, instance, written

from prepablate_engine.features.affixes import affix_classes
from prepablate_engine.features.corpora.sentence import Scheme
from prepablate_engine.features.registry import Registry
from prepablate_store.errors import InputError, SettingError

SAT = instance("Ann/NNP/2/nsubj sat/VBD/0/ROOT *on/IN/2/prep walls/NNS/3/pobj ././2/punct")
IMPORTS = "from prepablate_engine.features.rules import extractor, finder\n"


def found(finder, sample):
    words = features(sample, finders=(finder,), extractors=("w",))
    return " ".join(word.split(":")[2] for word in words)


@pytest.mark.parametrize(
    ("finder", "text", "expected"),
    [
        ("hr", "*in/IN the/DT old/JJ stone/NN barn/NN there/RB", "barn"),
        ("hr", "*in/IN Ann/NNP 's/POS barn/NN ./.", "barn"),
        ("hr", "*of/IN those/DT poor/JJ ./.", "poor"),
        ("hr", "*by/IN running/VBG races/NNS ./.", "running"),
        ("hr", "*in/IN barns/NNS", ""),
        ("hr", "*on/IN *top/NN *of/IN it/PRP", "it"),
        ("l", "ate/VBD soup/NN slowly/RB ,/, *with/IN", "soup ate"),
        ("l", "ate/VBD *with/IN", "ate"),
        ("wl", "ate/VBD ,/, *with/IN", ","),
        ("wl", "*With/IN joy/NN", ""),
    ],
)
def test_finders_that_scan(finder, text, expected):
    assert found(finder, instance(text)) == expected


@pytest.mark.parametrize(
    ("scheme", "text", "governor", "complement"),
    [
        ("stanford", "left/VBD *after/IN/3/mark eating/VBG/1/advcl", "left", "eating"),
        ("stanford", "asked/VBD *for/IN/3/mark go/VB/1/ccomp", "", "go"),
        ("stanford", "ran/VBD *out/IN/1/prep *of/IN/2/prep town/NN/3/pobj", "ran", "town"),
        ("universal", "sat/VBD *on/IN/3/case it/PRP/1/obl", "sat", "it"),
        ("universal", "is/VBZ/3/cop *in/IN/3/case town/NN", "is", "town"),
        ("universal", "go/VB here/RB/1/obl or/CC/5/cc *to/IN/5/case sea/NN/2/conj", "go", "sea"),
        ("universal", "left/VBD *after/IN/4/mark being/VBG/4/cop ill/JJ/1/advcl", "left", "ill"),
        ("universal", "left/VBD due/JJ/4/case *to/IN/2/fixed rain/NN/1/obl", "left", "rain"),
        ("universal", "gave/VBD *up/RP/1/compound:prt", "gave", ""),
        (
            "universal",
            "sat/VBD *on/IN/3/case *top/NN/1/obl *of/IN/5/case it/PRP/3/nmod",
            "sat",
            "it",
        ),
    ],
)
def test_finders_that_read_the_parse(scheme, text, governor, complement):
    sample = instance(text, Scheme(scheme))
    assert (found("h", sample), found("c", sample)) == (governor, complement)


def test_affix_classes():
    assert set(affix_classes("Unbreakable")) == {"neg:true", "ble:", "ev:"}
    assert set(affix_classes("ers")) == {"deva:", "age:"}
    assert affix_classes("42") == []


def test_features_of_two_words_are_listed_once():
    sample = instance("ate/VBD soup/NN *with/IN")
    assert features(sample, finders=("l",), extractors=("ri",)) == ["l:ri:rulefired"]


def test_a_form_cannot_break_the_file_format():
    sample = instance("a\x00b/NN *of/IN")
    assert features(sample, finders=("wl",), extractors=("w",)) == ["wl:w:a b"]


def test_the_papers_rules_are_all_described():
    registry = Registry.load()
    assert (len(registry.finders), len(registry.extractors)) == (7, 17)
    describe_set = Registry.load().describe
    assert describe_set("combo", "hr:ah") == "heuristic complement, all hypernyms"
    assert (describe_set("wfr", "h"), describe_set("fer", "h")) == ("governor", "direct hypernyms")
    assert describe_set("combo", "hr:mine") is describe_set("columns", "h") is None


def test_an_unknown_rule_is_refused_with_the_choices():
    with pytest.raises(SettingError, match=r"--finders: there is no 'x'; choose from h, c"):
        features(SAT, finders=("x",))


def test_the_rules_in_the_manual_work(tmp_path):
    manual = (Path(__file__).parents[3] / "docs/features.md").read_text(encoding="utf-8")
    rules = written(tmp_path / "rules.py", re.search("```python\n(.*?)```", manual, re.S)[1])

    assert features(SAT, rules=(str(rules),), finders=("subj",), extractors=("w", "dep")) == [
        "subj:w:ann",
        "subj:dep:nsubj",
    ]
    assert "subj" not in Registry.load().finders


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def f(:", "SyntaxError"),
        ("", "defines no rule"),
        ("@finder('h', 'x')\ndef f(c): return []", "'h' is taken"),
        ("@finder('a:b', 'x')\ndef f(c): return []", "only lower-case letters"),
        ("@finder('f', 'x')\ndef f(c): return [None]", "must return a list of tokens"),
        ("@extractor('e', 'x')\ndef f(t, c): return t.form", "not one string"),
        (
            "@extractor('e', 'x')\ndef f(t, c): return [1 / 0]",
            "line 3: rule e failed on instance sample: ZeroDivisionError",
        ),
    ],
)
def test_faults_in_a_users_rules_are_named(tmp_path, source, message):
    rules = written(tmp_path / "mine.py", IMPORTS + source)
    with pytest.raises(InputError, match=f"mine.py.*{message}"):
        features(SAT, rules=(str(rules),), extractors=("e",) if "'e'" in source else ("w",))
