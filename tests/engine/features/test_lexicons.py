import zipfile

import pytest
from corpus_samples import features, instance, written

from prepablate_engine.features.featurizer import Featurizer
from prepablate_engine.features.lexicons import wordnet as wordnet_module
from prepablate_engine.features.lexicons.wordnet import find_wordnet
from prepablate_engine.settings import Extraction
from prepablate_store.errors import InputError, SettingError, UserError

ROSE = instance("rose/VBD/0/ROOT/rise *above/IN/1/prep lakes/NNS/2/pobj/lake ././1/punct")
FRAMENET = 'xmlns="http://framenet.icsi.berkeley.edu"'


@pytest.mark.parametrize(
    ("form", "word_class", "lemma"),
    [
        ("Glasses", "noun", "glasses"),
        ("saw", "verb", "saw"),
        ("geese", "noun", "goose"),
        ("hoping", "verb", "hope"),
        ("ice  cream", "noun", "ice_cream"),
        ("moss-covered", "verb", "cover"),
        ("qqq", "noun", None),
    ],
)
def test_wordnet_look_up(wordnet, form, word_class, lemma):
    entry = wordnet.entry(form, word_class)
    assert (entry and entry.lemma) == lemma


def tiny_wordnet(path, offset=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("wordnet/index.noun", f"zib n 1 0 1 0 {offset:08}\n")
        archive.writestr("wordnet/data.noun", "00000000 05 n 01 zib 0 000 | a made-up beast\n")
    return str(path)


def test_wordnet_is_found_zipped_where_nltk_keeps_it(tmp_path, monkeypatch):
    tiny_wordnet(tmp_path / "corpora/wordnet.zip")
    monkeypatch.setenv("NLTK_DATA", str(tmp_path))
    places = [place for place in wordnet_module._usual_places() if tmp_path in place.parents]
    monkeypatch.setattr(wordnet_module, "_usual_places", lambda: places)
    assert find_wordnet().lexicographer_files("zib", "noun") == {"noun.animal"}


def test_a_damaged_wordnet_is_named(tmp_path):
    with pytest.raises(InputError, match=r"data\.noun: missing or damaged"):
        find_wordnet(tiny_wordnet(tmp_path / "wordnet.zip", offset=3)).entry("zib", "noun")


def test_without_wordnet_only_its_extractors_fail(monkeypatch):
    monkeypatch.setattr(wordnet_module, "_usual_places", list)
    with pytest.raises(UserError, match="apt install wordnet-base"):
        Featurizer(Extraction())
    assert features(ROSE, finders=("h",), extractors=("w",)) == ["h:w:rose"]


def test_extractors_without_a_lexicon_are_reported_or_if_named_refused(wordnet):
    (note,) = Featurizer(Extraction()).notes()
    assert "cpa (--cpa), fn (--framenet), o (--oxford), vn (--verbnet)" in note
    with pytest.raises(SettingError, match="--verbnet"):
        Featurizer(Extraction(extractors=("vn",)))


@pytest.mark.parametrize(
    ("lexicon", "rule"), [("wordnet", "s"), ("verbnet", "vn"), ("framenet", "fn")]
)
def test_a_folder_without_the_lexicon_is_refused(tmp_path, lexicon, rule):
    with pytest.raises(SettingError, match=f"--{lexicon}: .* holds no"):
        features(ROSE, extractors=(rule,), **{lexicon: str(tmp_path)})


def test_verbnet_subclasses_inherit_frames(tmp_path):
    def content(verb, prepositions):
        return (
            f'<MEMBERS><MEMBER name="{verb}"/></MEMBERS>'
            f'<FRAMES><FRAME><SYNTAX><PREP value="{prepositions}"/></SYNTAX></FRAME></FRAMES>'
        )

    def verb_class(name, parent, child):
        written(
            tmp_path / f"{name}.xml",
            f'<VNCLASS ID="{name}">{parent}<SUBCLASSES>'
            f'<VNSUBCLASS ID="{name}-1">{child}</VNSUBCLASS></SUBCLASSES></VNCLASS>',
        )

    verb_class("soar-1", content("soar", "over | ?above"), content("rise", "to"))
    verb_class("wake-2", content("rise", "from"), content("stir", "above"))
    assert features(ROSE, extractors=("vn",), verbnet=str(tmp_path)) == ["h:vn:soar-1-1"]


def test_the_real_verbnet(shared):
    put = instance("put/VBD/0/ROOT/put *on/IN/1/prep")
    verbnet = str(shared / "data/verbnet")
    assert "h:vn:put-9.1-2" in features(put, extractors=("vn",), verbnet=verbnet)


def test_framenet_gives_valence_patterns_and_never_annotations(tmp_path):
    units = {1: ("Path_shape", "PP[above]"), 2: ("Getting_up", "PP[from]")}
    index = "".join(
        f'<lu ID="{unit}" name="rise.v" frameName="{frame}" hasAnnotation="true"/>'
        for unit, (frame, _) in units.items()
    )
    written(tmp_path / "luIndex.xml", f"<luIndex {FRAMENET}>{index}</luIndex>")
    for unit, (_, phrase) in units.items():
        written(
            tmp_path / f"lu/lu{unit}.xml",
            f"<lexUnit {FRAMENET}><valences><FERealization><pattern>"
            f'<valenceUnit PT="{phrase}"/></pattern></FERealization></valences>'
            '<subCorpus><sentence><label PT="PP[above]"/></sentence></subCorpus></lexUnit>',
        )
    assert features(ROSE, extractors=("fn",), framenet=str(tmp_path)) == ["h:fn:path_shape"]


def test_the_lexicons_that_users_supply(tmp_path):
    cpa = written(tmp_path / "cpa.csv", "verb,preposition,pattern\nrise,above,3\nrise,to,4\n")
    oxford = written(tmp_path / "o.tsv", "Noun\tHypernym\nlake\tBody of water\n")
    assert features(ROSE, extractors=("cpa", "o"), cpa=str(cpa), oxford=str(oxford)) == [
        "h:cpa:3",
        "hr:o:bodyofwater",
    ]
    written(oxford, "noun,hypernym\nlake,\n")
    with pytest.raises(InputError, match="line 2: the hypernym is missing"):
        features(ROSE, extractors=("o",), oxford=str(oxford))
