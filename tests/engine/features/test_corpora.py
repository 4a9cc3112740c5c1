import gzip
import zipfile

import pytest
from corpus_samples import (
    CONLLU,
    KEY,
    PARSES,
    TABLE,
    XML,
    conll,
    semeval,
    written,
)

from prepablate_engine.features.corpora.conllu import read_conllu
from prepablate_engine.features.corpora.reading import CorpusReader
from prepablate_engine.features.corpora.table import read_sentence_table
from prepablate_store.errors import InputError


def read(path, label=None):
    return list(CorpusReader(label).instances(path))


def outline(instances):
    return [(i.identifier, i.senses, [word.form for word in i.words]) for i in instances]


SEMEVAL = [
    ("over.p.1", ("1(1)", "2(1a)"), ["over"]),
    ("over.p.2", (), []),
    ("over.p.3", ("5(3)",), ["Over"]),
]


def test_semeval_with_its_key_and_parses(tmp_path):
    instances = read(semeval(tmp_path))
    assert outline(instances) == SEMEVAL
    assert instances[2].text == "[Over] lunch we didn't talk ."


def test_semeval_without_parses_goes_through_spacy(tmp_path, parser):
    instances = read(semeval(tmp_path, parses=None))
    assert outline(instances) == SEMEVAL
    assert instances[0].sentence.head(instances[0].words[0]).form == "flew"


def test_a_parse_may_compose_accents_otherwise(tmp_path):
    parses = [parse.replace("lunch", "caf\u00e9") for parse in PARSES]
    assert outline(read(semeval(tmp_path, XML.replace("lunch", "cafe\u0301"), parses))) == SEMEVAL


def test_a_key_may_serve_another_file_in_the_folder(tmp_path):
    written(tmp_path / "more.xml", XML.replace("over.p.", "over.p.9"))
    assert outline(read(semeval(tmp_path, key=KEY + "over.p over.p.93 1(1)"))) == SEMEVAL


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"xml": XML.replace("lunch", "<")}, r"xml, line 5: malformed XML .* instance over.p.3"),
        ({"xml": XML.replace("<head/>", "")}, "instance over.p.2 needs one <head>"),
        ({"xml": "<html/>"}, "not SemEval XML"),
        ({"parses": PARSES[::-1]}, "parse, line 1: the parse does not match instance over.p.1"),
        ({"parses": [PARSES[0], PARSES[1].replace("we", "I")]}, "line 11: .* over.p.3 at 'I'"),
        ({"parses": PARSES[:1]}, "parses end before instance over.p.3"),
        ({"parses": PARSES * 2}, "line 17: this parse comes after the last instance"),
        ({"xml": XML.replace("<head>Over", "O<head>ver")}, "over.p.3 .* not a whole token"),
        ({"key": "\n"}, "over.key: the key is empty"),
        ({"key": KEY + "over.p over.p.7 1(1)"}, "over.key, line 2: instance over.p.7 is not in"),
        ({"key": KEY + "over.p over.p.1 9(9)"}, "line 2: instance over.p.1 has another sense"),
        ({"key": KEY + "over.p over.p.3 9(9)"}, "line 2: .* another sense in over.key, line 1"),
    ],
)
def test_faults_in_semeval_files_are_named(tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        read(semeval(tmp_path, **change))


def test_entities_are_not_fetched_from_outside_the_file(tmp_path):
    outside = written(tmp_path / "word.txt", "lunch")
    doctype = f'<!DOCTYPE lexelt [<!ENTITY meal SYSTEM "{outside.as_uri()}">]>'
    with pytest.raises(InputError, match="undefined entity"):
        read(semeval(tmp_path, xml=doctype + XML.replace("lunch", "&meal;")))


def test_conllu_instances_are_the_labelled_prepositions(tmp_path):
    first, second = instances = read(written(tmp_path / "c.conllu", CONLLU), "Sense")
    assert outline(instances) == [
        ("s1:3", ("cause",), ["because", "of"]),
        ("c-2:2", ("place",), ["on"]),
    ]
    assert (first.preposition, first.text) == ("because of", "We left [because of] rain.")
    assert second.sentence.document == "diary"


def test_conllu_may_be_compressed_or_saved_on_windows(tmp_path):
    windows = "\ufeff" + CONLLU.replace("\n", "\r\n").rstrip()
    (tmp_path / "c.CONLLU.gz").write_bytes(gzip.compress(windows.encode()))
    assert [i.senses for i in read(tmp_path / "c.CONLLU.gz", "Sense")] == [("cause",), ("place",)]


def test_conllu_skips_ranges_and_empty_nodes(tmp_path):
    blanks = "\t_" * 9 + "\n"
    text = f"1-2{blanks}" + conll("do/VB/0/root n't/RB/1/advmod").rstrip() + f"\n2.1{blanks}"
    (sentence,) = read_conllu(written(tmp_path / "c.conllu", text))
    assert [(token.form, token.line) for token in sentence.tokens] == [("do", 2), ("n't", 3)]


@pytest.mark.parametrize(
    ("text", "label", "message"),
    [
        (CONLLU, None, r"with --label.*prepositions: Sense\)"),
        (CONLLU, "12", "line 3: there is no column 12"),
        (CONLLU.replace("\t", " "), "Sense", "line 3: expected at least 10 columns"),
        (CONLLU.replace("\n\n", "\n"), "Sense", "line 9: .* blank line"),
        (CONLLU.replace("_\tNN", "NOUN\t_"), "Sense", "line 7: 'rain' has no Penn Treebank tag"),
        (conll("a/DT/2/det b/NN/1/obj"), "Sense", "line 1: 'a' is its own ancestor"),
        ("", "Sense", "holds no parsed sentence"),
        (conll("a/DT/7/det"), "Sense", "outside its sentence"),
        (conll("a/DT/_/_"), "Sense", "must be parsed"),
    ],
)
def test_faults_in_conllu_are_named(tmp_path, text, label, message):
    with pytest.raises(InputError, match=message):
        read(written(tmp_path / "c.conllu", text), label)


@pytest.mark.parametrize(("label", "column"), [(None, 13), ("15", 14), ("ss2", 14)])
def test_streusle_instances_are_the_tokens_with_a_preposition_supersense(shared, label, column):
    (path,) = (shared / "data/streusle").glob("*.conllulex")
    rows = [line.split("\t") for line in path.read_text(encoding="utf-8").splitlines()]
    expected = [(r[12], (r[column],)) for r in rows if len(r) == 19 and r[column].startswith("p.")]

    instances = read(path, label)
    assert [(i.preposition, i.senses) for i in instances] == expected
    assert {"my", "'s", "on top of"} <= {i.preposition for i in instances}
    assert all(
        len(i.words) == len(i.preposition.split()) for i in instances if " of" in i.preposition
    )


def test_a_table_is_parsed_with_hyphenated_words_whole(tmp_path, parser):
    first, second = read(written(tmp_path / "t.csv", TABLE))
    assert [token.form for token in first.sentence.tokens][2:5] == ["on", "the", "well-built"]
    assert (second.identifier, second.preposition, second.senses) == ("t-3", "on", ("time",))


def test_rules_stay_within_the_prepositions_sentence(tmp_path, parser):
    table = "sentence,sense\nThe rain stopped. We walked [out of] the barn. It was late.,path\n"
    (instance,) = read(written(tmp_path / "t.csv", table))
    assert instance.sentence.text == "We walked out of the barn ."
    assert [word.index for word in instance.words] == [2, 3]


@pytest.mark.parametrize(
    "text",
    [
        'sentence,sense\n"""Go,"" I said [to] him.",goal; recipient\n',
        '\ufeffTitle\r\n\r\nSense;Text;\r\ngoal|recipient;"""Go,"" I said *to* him.";\r\n;;\r\n',
        'SENTENCE\tlabel\n"Go," I said <head>to</head> him.\t goal ; recipient \n',
        'sentence\tsense\n"""Go,"" I said **to** him."\tgoal;recipient',
    ],
)
def test_tables_as_people_save_them(tmp_path, text):
    (row,) = read_sentence_table(written(tmp_path / "t.csv", text), None)
    assert (row.before, row.marked, row.after) == ('"Go," I said ', "to", " him.")
    assert row.senses == ("goal", "recipient")


def test_an_excel_table(tmp_path):
    rows = "".join(
        "<row>" + "".join(f'<c t="inlineStr"><is><t>{text}</t></is></c>' for text in row) + "</row>"
        for row in [("sentence", "sense"), ("Sit [on] it.", "place")]
    )
    rows += '<row><c t="inlineStr"><is><t>Go [on] foot.</t></is></c><c><v>2</v></c></row>'
    schema = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    parts = {
        "_rels/.rels": f'<Relationships><Relationship Id="b" Type="{schema}/officeDocument" '
        'Target="xl/workbook.xml"/></Relationships>',
        "xl/workbook.xml": f'<workbook xmlns:r="{schema}"><sheets><sheet name="A" r:id="a"/>'
        "</sheets></workbook>",
        "xl/_rels/workbook.xml.rels": f'<Relationships><Relationship Id="a" '
        f'Type="{schema}/worksheet" Target="worksheets/a.xml"/></Relationships>',
        "xl/worksheets/a.xml": f"<worksheet><sheetData>{rows}</sheetData></worksheet>",
    }
    with zipfile.ZipFile(tmp_path / "t.xlsx", "w") as workbook:
        for name, content in parts.items():
            workbook.writestr(name, content)
    instances = read_sentence_table(tmp_path / "t.xlsx", None)
    assert [(row.after, row.senses) for row in instances] == [
        (" it.", ("place",)),
        (" foot.", ("2",)),
    ]


def test_a_sense_typed_in_another_case_is_the_same_sense(tmp_path):
    table = written(tmp_path / "t.csv", TABLE + "Sit [on] it.,Place\n")
    assert [row.senses[0] for row in read_sentence_table(table, None)] == ["place", "time", "place"]


@pytest.mark.parametrize(
    ("label", "senses"), [("4(2) 5(3a)", ("4(2)", "5(3a)")), ("time span", ("time_span",))]
)
def test_spaces_separate_only_numbered_senses(tmp_path, label, senses):
    table = written(tmp_path / "t.csv", f"sentence,kind\nWait [for] me.,{label}\n")
    assert next(read_sentence_table(table, "Kind")).senses == senses


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n1,2\n", "columns 'sentence' and 'sense'"),
        (TABLE + "Sit on it.,place\n", "line 4: no preposition is marked"),
        (TABLE + "Sit [on] it [sic].,place\n", "line 4: 2 words are marked"),
        (TABLE + "Sit [on] it, Ann.,place\n", "line 4: the row has 3 cells"),
        (TABLE + '"Sit [on] it.,place\n', "line 4: a quotation mark"),
        ("sentence,sense\n", "a header but no rows"),
        ("sentence,sense,sense\n", "two columns are named 'sense'"),
    ],
)
def test_faults_in_tables_are_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        list(read_sentence_table(written(tmp_path / "t.csv", text), None))
