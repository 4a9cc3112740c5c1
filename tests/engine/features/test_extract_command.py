import pytest
from click.testing import CliRunner
from corpus_samples import CONLLU, PARSES, TABLE, WITHOUT_LEXICONS, semeval, written

from prepablate_engine.features import export
from prepablate_engine.planning.reading import SENTENCES, input_kind, read_datasets
from prepablate_engine.settings import Extraction, Inputs
from prepablate_store.errors import InputError
from prepablate_tui.commands.extract import extract


def run(*arguments):
    rules = ["--finders", "h,c", "--extractors", "w"]
    return CliRunner().invoke(extract, [*map(str, arguments), *rules], catch_exceptions=False)


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_extract_writes_features_and_sentences(tmp_path):
    semeval(tmp_path)
    result = run(tmp_path, "--out", tmp_path / "out")

    assert "Wrote 2 instances of 1 preposition" in result.output
    assert "Left out: 1 with no sense." in result.output
    assert contents(tmp_path / "out") == {
        "over.feats": b"over.p.1\x181(1) 2(1a)\x18c:w:us\x18h:w:flew\x18\n"
        b"over.p.3\x185(3)\x18c:w:lunch\x18h:w:did\x18\n",
        "over.sentences.tsv": b"identifier\tgroup\tsentence\n"
        b'over.p.1\t\tGeese flew [over] " us " .\n'
        b"over.p.3\t\t[Over] lunch we didn't talk .\n",
    }


def test_an_error_leaves_the_folder_as_it_was(tmp_path):
    run(semeval(tmp_path), "--out", tmp_path / "out")
    before = contents(tmp_path / "out")
    conllu = written(tmp_path / "a.conllu", CONLLU)
    with pytest.raises(InputError, match="parses end before"):
        run(
            conllu, semeval(tmp_path, parses=PARSES[:1]), "--label=Sense", "--out", tmp_path / "out"
        )
    assert contents(tmp_path / "out") == before


def test_only_the_same_instances_replace_a_file_unforced(tmp_path):
    options = ["--label", "Sense", "--out", tmp_path / "out"]
    train, test = (written(tmp_path / f"{name}.conllu", CONLLU) for name in ("train", "test"))
    run(train, *options)
    run(train, *options, "--compress")
    assert {"on.feats.zst"} == {file.name for file in (tmp_path / "out").glob("on.feats*")}
    with pytest.raises(InputError, match=r"on\.feats\.zst: it holds other instances"):
        run(test, *options)
    run(test, *options, "--force")
    assert (tmp_path / "out/on.feats").read_text().startswith("test-2:2")


def test_a_preposition_cannot_name_a_file_elsewhere(tmp_path):
    corpus = written(tmp_path / "c.conllu", CONLLU.replace("\ton\t", "\t../on\t"))
    run(corpus, "--label", "Sense", "--out", tmp_path / "out")
    assert {"___on.feats", "because_of.feats"} < set(contents(tmp_path / "out"))


def test_a_corpus_with_no_senses_says_where_they_might_be(tmp_path):
    with pytest.raises(InputError, match=r"no preposition has a label in Snese.*: Sense\)"):
        run(written(tmp_path / "c.conllu", CONLLU), "--label", "Snese", "--out", tmp_path / "out")


def test_workers_write_what_one_process_does(tmp_path, monkeypatch):
    monkeypatch.setattr(export, "_BYTES_PER_WORKER", 1)
    corpora = [written(tmp_path / f"{name}.conllu", CONLLU) for name in "abc"]
    for jobs in (1, 2):
        run(*corpora, "--label", "Sense", "--jobs", jobs, "--out", tmp_path / str(jobs))
    assert contents(tmp_path / "1") == contents(tmp_path / "2")
    assert (tmp_path / "2/on.sentences.tsv").read_text().count("\n") == 4


def test_an_error_in_a_worker_reaches_the_user(tmp_path, monkeypatch):
    monkeypatch.setattr(export, "_BYTES_PER_WORKER", 1)
    corpora = [written(tmp_path / "a.conllu", "1 a"), written(tmp_path / "b.conllu", CONLLU)]
    with pytest.raises(InputError, match=r"a\.conllu, line 1: expected at least 10 columns"):
        run(*corpora, "--label", "Sense", "--jobs", 2, "--out", tmp_path / "out")
    assert contents(tmp_path / "out") == {}


def test_list_rules():
    assert "heuristic complement" in run("--list-rules").output


def test_run_reads_a_corpus_as_it_reads_its_feature_files(shared, wordnet, tmp_path):
    (corpus,) = (shared / "data/streusle").glob("*.conllulex")
    export.export_features([corpus], tmp_path, Extraction(), compress=True)
    wanted = {"for", "out_of", "'s"}
    direct, from_files = (
        list(read_datasets(Inputs((str(path),)), wanted)) for path in (corpus, tmp_path)
    )

    assert {dataset.name for dataset in direct} == wanted
    for ours, theirs in zip(direct, from_files, strict=True):
        assert ours.instances.equals(theirs.instances)
        assert ours.columns.equals(theirs.columns)
        assert (ours.values != theirs.values).nnz == 0
        assert "Extractors off" in ours.notes[0]


def test_run_counts_unusable_instances_and_describes_a_users_rules(tmp_path):
    rules = written(
        tmp_path / "rules.py",
        "from prepablate_engine.features.rules import extractor\n"
        "length = extractor('len', 'word length')(lambda token, _: [str(len(token.form))])\n",
    )
    extraction = Extraction(extractors=("len",), rules=(str(rules),))
    (dataset,) = read_datasets(Inputs((str(semeval(tmp_path)),), extraction=extraction))
    assert dataset.dropped == {"no label": 1}
    assert dataset.descriptions["combo", "h:len"] == "governor, word length"


def test_a_preposition_that_only_one_side_has(tmp_path):
    train = written(tmp_path / "train.conllu", CONLLU.replace("s1", "s0"))
    test = written(tmp_path / "test.conllu", CONLLU.replace("\ton\t", "\tupon\t"))
    inputs = Inputs((str(train),), (str(test),), label="Sense", extraction=WITHOUT_LEXICONS)
    assert {d.name: d.instances["role"].to_list() for d in read_datasets(inputs)} == {
        "because_of": ["train", "evaluation"],
        "on": ["train"],
        "upon": ["evaluation"],
    }


@pytest.mark.parametrize(
    ("text", "settings", "expected"),
    [
        (TABLE, {}, True),
        ("sentence,sense\nI forgot to mark it.,goal\n", {}, True),
        ("text,label,length\nSit [on] it.,place,3\n", {}, True),
        ("text,label,length\nSit [on] it.,place,3\n", {"ignore": ("text",)}, False),
        ("text,label,length\nA fine film.,good,3\n", {}, False),
        ("width,label\n3,good\n", {}, False),
    ],
)
def test_sentence_tables_are_told_from_data_tables(tmp_path, text, settings, expected):
    inputs = Inputs((str(written(tmp_path / "t.csv", text)),), **settings)
    assert (input_kind(inputs) is SENTENCES) is expected
