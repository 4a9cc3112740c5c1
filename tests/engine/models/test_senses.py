"""Models of senses, on text, parses and corpora. The sentences are made up and model-labelled."""

import json
import random
from dataclasses import replace

import pytest

from commands import rows, run_inline
from prepablate_engine.models.model_file import load_model
from prepablate_engine.models.prediction import predict_files
from prepablate_engine.planning.reading import read_datasets
from prepablate_engine.planning.resumption import with_corrected_method
from prepablate_engine.settings import Extraction, Inputs, Request
from prepablate_store.reads.progress import trained_labels
from prepablate_store.reads.studies import find_study
from prepablate_store.store import Store

PLACES, TIMES = ["table", "road", "river", "hill"], ["Monday", "holiday", "weekend", "night"]
RULES = "--extractors", "w,pos", "--by", "wfr", "--strategy", "loo", "--cv", 2, "--C", 1


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def uses(count, seed):
    """Verb, noun and whether it is a time. One label in ten is wrong."""
    draw = random.Random(seed)
    for _ in range(count):
        noun = draw.choice(PLACES + TIMES)
        yield draw.choice(["slept", "met", "sang"]), noun, (noun in TIMES) != (draw.random() < 0.1)


def write_semeval(folder, count):
    folder.mkdir()
    for word in "on", "over", "beside":
        instances = [
            f'<instance id="{word}.{folder.name}.{number}">'
            f'<answer senseid="{"2(2)" if is_time and word != "beside" else "1(1)"}"/>'
            f"<context>We {verb} <head>{word}</head> the {noun} .</context></instance>"
            for number, (verb, noun, is_time) in enumerate(uses(count, folder.name + word))
        ]
        (folder / f"{word}.xml").write_text(f'<lexelt item="{word}">{"".join(instances)}</lexelt>')


def parse(verb, word, noun, misc="_"):
    words = [
        ("We", "PRP", 2, "nsubj", "_"),
        (verb, "VBD", 0, "root", "_"),
        (word, "IN", 4, "case", misc),
        (noun, "NN", 2, "obl", "_"),
    ]
    lines = [
        f"{number}\t{form}\t{form}\t_\t{tag}\t_\t{head}\t{relation}\t_\t{rest}\n"
        for number, (form, tag, head, relation, rest) in enumerate(words, 1)
    ]
    return "".join(lines) + "\n"


def write_treebank(path, labels=("p.Locus", "p.Time"), each=8):
    parses = [
        parse(verb, word, noun, f"Sense={labels[is_time]}")
        for word in ("on", "in", "at", "over")
        for verb, noun, is_time in uses(each, word)
    ]
    path.write_text("".join(parses))
    return path


def tagged(*arguments):
    done = run_inline("predict", *arguments, "--model", "model.npz", "--format", "json")
    return json.loads(done.stdout)


def test_from_raw_semeval_to_tagged_text(tmp_path, parser):
    write_semeval(tmp_path / "train", 60)
    write_semeval(tmp_path / "test", 25)
    run_inline("run", "train", "--holdout", "test", *RULES)
    run_inline("train", "--model", "model.npz")
    query = "SELECT dataset, holdout_score FROM holdout_fits WHERE phase = 'reference'"
    reported = dict(map(dict.values, rows(tmp_path / "prepablate.duckdb", query)))
    predicted = predict_files([tmp_path / "test"], load_model(tmp_path / "model.npz"))
    assert {each.dataset: each.score for each in predicted.scores} == reported | {"beside": 1}
    assert "on the 50 of datasets that were not skipped" in predicted.notes[-1]

    run_inline("train", "--model", "model.npz", "--subset", "c")
    assert load_model(tmp_path / "model.npz").inputs.extraction.finders == ("c",)
    text = "Over the weekend we turned on the radio in a well-lit room.  We sat on the hill."
    (tmp_path / "essay.txt").write_text(f"A title\r\n\r\n{text}\r\n")
    (tmp_path / "senses.csv").write_text("preposition,sense,gloss\nover,2(2),during\non,2(2),at\n")
    found = tagged("essay.txt", "--descriptions", "senses.csv")
    keys = "preposition", "line", "column", "label", "description"
    assert [[each[key] for key in keys] for each in found] == [
        ["over", 3, 1, "2(2)", "during"],
        ["on", 3, 69, "1(1)", None],
    ]
    assert found[1]["sentence"] == "We sat [on] the hill."
    assert all(0.6 < each["probability"] < 1 for each in found)
    (tmp_path / "marked.csv").write_text(
        "sentence\nWe met [on] the holiday.\nSo; it is [in] here.\n"
    )
    assert [each["label"] for each in tagged("marked.csv")] == ["2(2)", None]


def test_shared_labels_get_one_classifier_that_tags_plain_parses(tmp_path):
    write_treebank(tmp_path / "corpus.conllu")
    run_inline("run", "corpus.conllu", "--label", "Sense", *RULES)
    assert "prep" in run_inline("train", "--model", "model.npz").stderr
    new = parse("met", "at", "night") + parse("met", "under", "road") + parse("met", "In", "road")
    (tmp_path / "new.conllu").write_text(new)
    found = [(each["line"], each["preposition"], each["label"]) for each in tagged("new.conllu")]
    assert found == [(3, "at", "p.Time"), (13, "in", "p.Locus")]
    assert [each["gold"] for each in tagged("corpus.conllu")].count("p.Time") > 5


@pytest.mark.parametrize(
    ("labels", "each", "setting", "datasets"),
    [
        (("p.Locus", "p.Time"), 30, None, 1),
        (("p.Locus", "p.Time"), 8, "apart", 4),
        (("place", "time"), 8, None, 1),
        (("place", "time"), 30, None, 4),
        (("1(1)", "2(2)"), 8, None, 4),
        (("1(1)", "2(2)"), 8, "together", 1),
    ],
)
def test_when_prepositions_go_together(tmp_path, labels, each, setting, datasets):
    corpus = str(write_treebank(tmp_path / "corpus.conllu", labels, each))
    rules = Extraction(extractors=("w",))
    inputs = Inputs((corpus,), label="Sense", prepositions=setting, extraction=rules)
    assert len(list(read_datasets(inputs))) == datasets
    # A released study has a dataset for each preposition, and resumes by their names.
    assert [dataset.name for dataset in read_datasets(inputs, {"at", "on"})] == ["at", "on"]


def test_the_preposition_is_not_drowned_by_the_words(tmp_path, wordnet):
    """Here the label is the preposition's own, and the words say nothing."""
    for name, count in ("train", 12), ("test", 5):
        parses = [
            parse(verb, word, noun, f"Sense=p.{word}").replace("1\tWe", f"1\t{name}", 1)
            for word in ("on", "in", "at")
            for verb, noun, _ in uses(count, name + word)
        ]
        (tmp_path / f"{name}.conllu").write_text("".join(parses))
    data = "train.conllu", "--holdout", "test.conllu", "--label", "Sense"
    run_inline("run", *data, "--by", "wfr", "--strategy", "loo", "--cv", 2)
    run_inline("train", "--model", "model.npz")
    assert all(each["label"] == each["gold"] for each in tagged("test.conllu"))


def test_a_released_study_of_supersenses_starts_again_with_its_prepositions_apart(tmp_path):
    write_treebank(tmp_path / "corpus.conllu", each=12)
    run_inline("run", "corpus.conllu", "--label", "Sense", "--prepositions", "apart", *RULES)
    store = Store(tmp_path / "prepablate.duckdb")
    study = store.read(lambda reader: find_study(reader, None))
    labels = store.read(lambda reader: trained_labels(reader, study.study))
    request = Request.from_json(study.settings)
    request = replace(request, inputs=replace(request.inputs, prepositions=None))
    released = replace(study, settings=request.to_json(), versions='{"method": "1"}')
    labels["on"]["??"] = 1
    plan = with_corrected_method(released, labels)
    assert [data.dataset.name for data in plan.datasets] == ["at", "in", "on", "over"]
    labels["on"]["p.Time"] += 1
    assert with_corrected_method(released, labels) is None
