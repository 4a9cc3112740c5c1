"""Small corpora for the extraction tests."""

from prepablate_engine.features.corpora.instance import Instance
from prepablate_engine.features.corpora.sentence import Scheme, Sentence, Token
from prepablate_engine.features.featurizer import Featurizer
from prepablate_engine.settings import Extraction

WITHOUT_LEXICONS = Extraction(extractors=("w", "pos"))


def instance(text, scheme=Scheme.STANFORD):
    """From `form/TAG[/head/relation[/lemma]]` words, with `*` before the preposition's."""
    tokens, words = [], []
    for index, word in enumerate(text.split()):
        parts = word.removeprefix("*").split("/")
        form, tag, head, relation, lemma = parts + ["", "", "0", "dep", "_"][len(parts) :]
        parent = int(head) - 1 if head != "0" else None
        tokens.append(Token(index, form, lemma, "_", tag, parent, relation))
        if word.startswith("*"):
            words.append(tokens[-1])
    name = " ".join(word.form for word in words)
    return Instance("sample", name, ("sense",), text, Sentence(tokens, scheme), tuple(words))


def features(sample, **settings):
    joined = Featurizer(Extraction(**settings)).features(sample).joined()
    return joined.split("\x18") if joined else []


def conll(text):
    """From `form/TAG/head/relation[/MISC]` words."""
    lines = []
    for number, word in enumerate(text.split(), 1):
        form, tag, head, relation, misc = [*word.split("/"), "_"][:5]
        lines.append(f"{number}\t{form}\t{form}\t_\t{tag}\t_\t{head}\t{relation}\t_\t{misc}\n")
    return "".join(lines) + "\n"


XML = """<lexelt item="over">
<instance id="over.p.1"><answer instance="over.p.1" senseid="1(1) 2(1a)"/>
<context>Geese flew <head>over</head> " us " .</context></instance>
<instance id="over.p.2"><context>Nothing is marked .<head/></context></instance>
<instance id="over.p.3"><context><head>Over</head> lunch we didn't talk .</context></instance>
</lexelt>
"""
PARSES = [
    conll(
        "Geese/NNS/2/subj flew/VBD/0/ROOT over/IN/2/prep ``/``/5/punct us/PRP/3/pcomp "
        "''/''/5/punct ././2/punct"
    ),
    conll(
        "Over/IN/4/prep lunch/NN/1/pcomp we/PRP/4/subj did/VBD/0/ROOT n't/RB/4/neg talk/VB/4/vch "
        "././4/punct"
    ),
]
KEY = "over.p over.p.3 5(3) !! a comment\r\n"
CONLLU = (
    "# newdoc id = diary\n# sent_id = s1\n"
    + conll(
        "We/PRP/2/nsubj left/VBD/0/root/Sense=verb because/IN/5/case/Sense=cause of/IN/3/fixed "
        "rain/NN/2/obl/SpaceAfter=No ././2/punct"
    )
    + conll("Sit/VB/0/root on/IN/3/case/Sense=place it/PRP/1/obl at/IN/5/case once/RB/1/obl")
)
TABLE = "sentence,sense\nShe sat [on] the well-built wall.,place\n[On] Monday it rained.,time\n"


def semeval(folder, xml=XML, parses=PARSES, key=KEY):
    (folder / "pp-over.test.xml").write_text(xml)
    if parses is not None:
        (folder / "pp-over.test.parse").write_text("".join(parses))
    if key is not None:
        (folder / "over.key").write_bytes(key.encode())
    return folder / "pp-over.test.xml"


def written(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path
