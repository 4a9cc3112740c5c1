"""Whatever a few changed bytes make of a corpus or a lexicon, it is read or refused."""

import gzip
import random
import zipfile
from contextlib import suppress

import pytest
from corpus_samples import CONLLU, TABLE, WITHOUT_LEXICONS, features, instance, semeval, written

from prepablate_engine.features.corpora.reading import CorpusReader
from prepablate_engine.features.corpora.table import read_sentence_table
from prepablate_engine.features.featurizer import Featurizer
from prepablate_store.errors import UserError

TRIALS = 200
NOISE = b'\t\n\r 0129-.,:"<>/[]_#&|\x00\xff'
DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>'
CONLLULEX = (
    "1\tRun\trun\tVERB\tVB\t_\t0\troot\t_\t_\t_\tV\trun\tv.motion\t_\t_\t_\t_\t_\n"
    "2\tout\tout\tADP\tIN\t_\t4\tcase\t_\t_\t1:1\tP\tout of\tp.Source\tp.Source\t_\t_\t_\t_\n"
    "3\tof\tof\tADP\tIN\t_\t4\tcase\t_\t_\t1:2\t_\t_\t_\t_\t_\t_\t_\t_\n"
    "4\there\there\tADV\tRB\t_\t1\tobl\t_\t_\t_\tADV\there\t_\t_\t_\t_\t_\t_\n"
)
LEXICON_FILES = {
    "wordnet/index.noun": "goose n 1 1 @ 1 0 00000046\n",
    "wordnet/noun.exc": "geese goose\n",
    "wordnet/data.noun": "00000000 05 n 01 bird 0 000 | a feathered one\n"
    "00000046 05 n 01 goose 0 002 @ 00000000 n 0000 + 00000000 n 0101 | a big bird\n",
    "verbnet/rise-1.xml": f'{DECLARATION}<VNCLASS ID="rise-1"><MEMBERS><MEMBER name="rise"/>'
    '</MEMBERS><FRAMES><FRAME><SYNTAX><PREP value="above"/></SYNTAX></FRAME></FRAMES></VNCLASS>',
    "framenet/luIndex.xml": f'{DECLARATION}<luIndex><lu ID="1" name="rise.v" frameName="Motion" '
    'hasAnnotation="true"/></luIndex>',
    "framenet/lu/lu1.xml": f'{DECLARATION}<lexUnit><valenceUnit PT="PP[above]"/></lexUnit>',
    "cpa.csv": 'verb,preposition,pattern\nrise,above,"rise, 7"\n',
    "oxford.tsv": "noun\thypernym\ngoose\twater bird\n",
}
RULES_OF_LEXICON = {
    "wordnet": ("l", "ln", "as", "ah", "g"),
    "verbnet": ("vn",),
    "framenet": ("fn",),
    "cpa": ("cpa",),
    "oxford": ("o",),
}
ROSE = instance("rose/VBD/0/ROOT/rise *above/IN/1/prep geese/NNS/2/pobj/goose ././1/punct")


def assert_read_or_refused(path, read):
    assert read()
    generator, original, survivors = random.Random(path.name), path.read_bytes(), 0
    for _ in range(TRIALS):
        mangled = bytearray(original)
        for _ in range(generator.randint(1, 3)):
            at = generator.randrange(len(mangled))
            noise = generator.choices(NOISE, k=generator.randint(0, 2))
            mangled[at : at + generator.choice([len(noise), 0, 1, 3])] = noise
        path.write_bytes(mangled)
        with suppress(UserError):
            read()
            survivors += 1
    assert survivors


@pytest.mark.parametrize(
    "name",
    [
        "pp-over.test.xml",
        "pp-over.test.parse",
        "over.key",
        "c.conllu",
        "c.conllu.gz",
        "c.conllulex",
    ],
)
def test_corpora(tmp_path, name):
    xml = semeval(tmp_path)
    written(tmp_path / "c.conllu", CONLLU)
    written(tmp_path / "c.conllulex", CONLLULEX)
    (tmp_path / "c.conllu.gz").write_bytes(gzip.compress(CONLLU.encode(), mtime=0))
    corpus = tmp_path / name if name.startswith("c.") else xml
    reader = CorpusReader(None if name.endswith("lex") else "Sense")
    featurizer = Featurizer(WITHOUT_LEXICONS)
    assert_read_or_refused(
        tmp_path / name, lambda: [featurizer.features(each) for each in reader.instances(corpus)]
    )


def test_a_table_of_sentences(tmp_path):
    table = written(tmp_path / "t.csv", TABLE)
    assert_read_or_refused(table, lambda: list(read_sentence_table(table, None)))


def lexicon_reader(lexicon, path):
    settings = {"finders": ("hr",) if lexicon == "wordnet" else ("h", "hr"), lexicon: str(path)}
    return lambda: features(ROSE, extractors=RULES_OF_LEXICON[lexicon], **settings)


@pytest.mark.parametrize("name", LEXICON_FILES)
def test_lexicons(tmp_path, name):
    for each, text in LEXICON_FILES.items():
        written(tmp_path / each, text)
    given = tmp_path / name.partition("/")[0]
    assert_read_or_refused(tmp_path / name, lexicon_reader(given.stem, given))


@pytest.mark.parametrize("lexicon", ["wordnet", "verbnet", "framenet"])
def test_zipped_lexicons(tmp_path, lexicon):
    path = tmp_path / f"{lexicon}.zip"
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in LEXICON_FILES.items():
            if name.startswith(lexicon):
                archive.writestr(zipfile.ZipInfo(name), text, zipfile.ZIP_DEFLATED)
    assert_read_or_refused(path, lexicon_reader(lexicon, path))
