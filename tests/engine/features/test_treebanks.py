"""Treebanks in other dialects: STREUSLE's CoNLL-U, CoNLL-U Plus, and tags that are not Penn's."""

from itertools import pairwise

import pytest
from corpus_samples import conll, written

from commands import run_here
from prepablate_engine.features.corpora.reading import CorpusReader
from prepablate_engine.planning.reading import read_datasets
from prepablate_engine.settings import Extraction, Inputs
from prepablate_store.errors import InputError

SUPERSENSES = conll(
    "We/PRP/2/nsubj ate/VBD/0/root/Supersense=v.consumption in/IN/4/case/Supersense=p.Locus "
    "town/NN/2/obl in/IN/6/case/Supersense[coding]=p.Locus|Supersense[scene]=p.Manner "
    "silence/NN/2/obl with/IN/8/case/Supersense=?? friends/NNS/2/obl "
    "on/IN/11/case/MWELemma=on~<1>~own|Supersense=p.Manner our/PRP$/11/nmod/Supersense=`$ "
    "own/JJ/2/obl"
).replace("~", " ")
PLUS = """# global.columns = ID FORM MY:SENSE XPOS HEAD DEPREL
1\tFly\t*\tVB\t0\troot
2\tover\tpath\tIN\t3\tcase
3\ttowns\t*\tNNS\t1\tobl
4\tin\t*\tIN\t5\tcase
5\tMay\t_\tNNP\t1\tobl
"""


def read(path, label):
    instances = CorpusReader(label).instances(path)
    return [(i.preposition, [word.index for word in i.words], *i.senses) for i in instances]


@pytest.mark.parametrize(
    ("label", "second"), [("Supersense", "p.Manner"), ("Supersense[coding]", "p.Locus")]
)
def test_supersenses_in_layers(tmp_path, label, second):
    assert read(written(tmp_path / "c.conllu", SUPERSENSES), label) == [
        ("in", [2], "p.Locus"),
        ("in", [4], second),
        ("on own", [8, 10], "p.Manner"),
    ]


def test_other_layers_must_be_named(tmp_path):
    path = written(tmp_path / "c.conllu", SUPERSENSES.replace("scene", "role"))
    with pytest.raises(InputError, match=r"line 5: 'in' has Supersense\[coding\] and"):
        read(path, "Supersense")


def with_annotations_in_misc(sentence):
    """A sentence of a `.conllulex` file, as STREUSLE 5 has it."""
    rows = [line.split("\t") for line in sentence.splitlines() if line.split("\t")[0].isdecimal()]
    for row in rows:
        scene, coding, misc = row[13], row[14], []
        if coding not in ("_", scene):
            misc = [f"Supersense[coding]={coding}", f"Supersense[scene]={scene}"]
        elif scene != "_":
            misc = [f"Supersense={scene}"]
        if row[10].endswith(":1"):
            words = [r for r in rows if r[10].split(":")[0] == row[10].split(":")[0]]
            lemma = row[2]
            for before, word in pairwise(words):
                gap = int(word[0]) - int(before[0]) - 1
                lemma += f" <{gap}>" * bool(gap) + f" {word[2]}" * (word[7] != "goeswith")
            misc.append(f"MWELemma={lemma}")
        yield "\t".join([*row[:9], "|".join(misc) or "_"]) + "\n"
    yield "\n"


def test_streusle_gives_the_same_instances_in_both_its_formats(tmp_path, shared):
    (lex,) = (shared / "data/streusle").glob("*.conllulex")
    sentences = lex.read_text(encoding="utf-8").split("\n\n")
    text = "".join(line for each in sentences for line in with_annotations_in_misc(each))
    assert read(written(tmp_path / "c.conllu", text), "Supersense") == read(lex, None)


@pytest.mark.parametrize("label", ["MY:SENSE", "my:sense", "3"])
def test_conllu_plus_is_read_by_its_declared_columns(tmp_path, label):
    assert read(written(tmp_path / "c.conllup", PLUS), label) == [("over", [1], "path")]


@pytest.mark.parametrize(
    ("text", "label", "message"),
    [
        (PLUS, None, r"a column's name \(ID, FORM, MY:SENSE"),
        (PLUS.replace(" XPOS", " UPOS"), "3", "line 1: the rules need the columns XPOS"),
        (PLUS.replace("\t*\tNNS", "\tNNS"), "3", "line 4: expected at least 6 columns"),
        (conll("Fly/V/0/root over/E/3/case/S=a it/PE/1/obl"), "S", "line 1: 'Fly' .* but 'V'"),
        (
            conll("Fly/VVB/0/root over/IN/3/case/S=a it/PRP/1/obl").replace("_\tVVB", "VERB\tVVB"),
            "S",
            "line 1: 'Fly' has no Penn Treebank tag",
        ),
    ],
)
def test_what_cannot_be_read_is_refused(tmp_path, text, label, message):
    with pytest.raises(InputError, match=message):
        read(written(tmp_path / "c.conllup", text), label)


def test_fewer_rules_are_scored_on_the_same_instances(tmp_path):
    """`vl` finds nothing before the verb, and so nothing at all for *on*."""
    text = conll("Go/VB/0/root in/IN/3/case/S=a May/NNP/1/obl") + "".join(
        conll(f"{word}/IN/2/case/S=b it/PRP/3/obl sit/VB/0/root") for word in ("In", "On")
    )
    corpus = written(tmp_path / "c.conllu", text)
    options = ["--finders", "vl", "--extractors", "w", "--out", tmp_path / "out"]
    run_here("extract", corpus, "--label", "S", *options)

    def direct(*finders):
        rules = Extraction(finders, ("w",))
        return Inputs((str(corpus),), label="S", prepositions="apart", extraction=rules)

    whole, few, from_files = (
        [dataset.instances.rows() for dataset in read_datasets(inputs)]
        for inputs in (direct(), direct("vl"), Inputs((str(tmp_path / "out"),)))
    )
    assert list(map(len, whole)) == [2, 1]
    assert whole == few == from_files
