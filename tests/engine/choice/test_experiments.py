import csv
import io
import shutil
from collections import Counter
from pathlib import Path

import pytest
from sklearn.metrics import accuracy_score, precision_recall_fscore_support
from treebanks import write_treebank

from commands import assert_same_results, rows, run_here, run_inline
from prepablate_engine.files.opening import read_bytes
from prepablate_engine.runner.orders import Series, order_from_json, order_to_json
from prepablate_engine.runner.scheduler import Scheduler
from prepablate_engine.settings import Choice, Inputs, Request

SMALL = ["--cv", 3, "--repeats", 2, "--prepositions", "of,to"]


@pytest.fixture(scope="module")
def corpus(tmp_path_factory, wordnet):
    return write_treebank(tmp_path_factory.mktemp("corpus") / "train.conllu", noise=0.2)


@pytest.fixture(scope="module")
def evaluated(corpus):
    store = corpus.with_name("store.duckdb")
    return store, run_inline("choice", "evaluate", corpus, *SMALL, "--store", store).stdout


def measures(gold, guessed):
    scores = precision_recall_fscore_support(gold, guessed, average="binary", zero_division=0)
    return pytest.approx([accuracy_score(gold, guessed), *scores[:3]])


def figures(row):
    return [row[key] or 0 for key in ("accuracy", "precision", "recall", "f1")]


def table(store, name):
    done = run_here("report", "--table", name, "--format", "csv", "--store", store)
    return {(row["model"], row["dataset"]): row for row in csv.DictReader(io.StringIO(done.stdout))}


def test_extracted_files_are_balanced_seeded_and_ablated_like_any_others(corpus, tmp_path):
    def extract(folder, *more):
        run_here("choice", "extract", corpus, "--out", tmp_path / folder, *more)
        return (tmp_path / folder / "on.feats").read_text()

    text = extract("a")
    uses = corpus.read_text().count("\ton\ton\t")
    assert Counter(line.split("\x18")[1] for line in text.splitlines()) == {
        "on": uses,
        "other": uses,
    }
    assert extract("b", "--prepositions", "ON") == text != extract("c", "--seed", 1)

    extract("d", "--prepositions", "on", "--categories", "head,window,lex")
    store = tmp_path / "store.duckdb"
    learner = ["--learner", "voted-perceptron", "--param", "degree=2"]
    run_inline("run", tmp_path / "d", "--by", "wfr", "--cv", 2, *learner, "--store", store)
    ranking = rows(store, "SELECT feature_set, description FROM ranking ORDER BY mean_rank")
    assert ranking[0] == {"feature_set": "lex", "description": "words and lemmas"}
    assert len(ranking) == 3


def test_scores_equal_those_of_scikit_learn(evaluated):
    store, _ = evaluated
    fits = rows(
        store,
        """
        SELECT * FROM choice_scores s JOIN (
            SELECT study, run_id, feature_set, list(gold[1] <> 'other') AS gold,
                list(predicted <> 'other') AS guessed
            FROM predictions GROUP BY ALL
        ) p ON (s.study, s.run_id) = (p.study, p.run_id)
            AND s.feature_set IS NOT DISTINCT FROM p.feature_set
        """,
    )
    assert len(fits) == len(rows(store, "FROM fits"))
    for fit in fits:
        assert figures(fit) == measures(fit["gold"], fit["guessed"])


def test_each_document_is_within_one_fold(evaluated):
    query = """
        SELECT DISTINCT count(DISTINCT fold) AS folds FROM instances
        WHERE fold IS NOT NULL GROUP BY study, dataset, repeat, instance_group
    """
    assert rows(evaluated[0], query) == [{"folds": 1}]


def test_detectors_are_scored_on_the_same_errors_of_both_kinds(evaluated):
    store, _ = evaluated
    detections = rows(store, "FROM choice_detection WHERE dataset = 'of'")
    for detection in detections:
        cases = rows(
            store, "FROM choice_cases WHERE study = ? AND dataset = 'of'", detection["study"]
        )
        kinds = Counter((case["original"] == "of", case["written"] == "of") for case in cases)
        assert len(kinds) == 4
        assert max(kinds.values()) - min(kinds.values()) <= 1
        assert all(f"[{case['written']}]" in case["sentence"] for case in cases)
        flag = "flagged" if detection["detector"] == "model" else "trigram_flagged"
        errors = [case["original"] != case["written"] for case in cases]
        assert figures(detection) == measures(errors, [case[flag] for case in cases])
    assert len(detections) == 4
    # Only the words say anything in this corpus, and the perceptron has none of them.
    shown = {
        model: float(row["accuracy"])
        for (model, name), row in table(store, "detection").items()
        if name == "of"
    }
    assert min(shown["SVM"], shown["Trigrams"]) > max(0.75, shown["Perceptron"])


def test_the_series_has_one_report_in_every_format(evaluated):
    store, printed = evaluated
    for title in "degrees 1 and 2", "categories, at degree 1", "Error detection", "linear SVM":
        assert printed.count(title) == 1
    for study in rows(store, "SELECT study FROM studies")[::5]:
        assert run_here("report", study["study"], "--store", store).stdout == printed
    for format_name in "markdown", "latex", "html":
        assert "gr alone" in run_here("report", "--format", format_name, "--store", store).stdout

    shown = {key: float(row["accuracy"]) for key, row in table(store, "degree").items()}
    query = """
        SELECT avg(accuracy) AS mean FROM fits
        JOIN studies USING (study) WHERE part = 'degree-2' AND dataset IN ('of', 'to')
    """
    assert shown["Degree 2", "mean"] == pytest.approx(rows(store, query)[0]["mean"])
    assert ("Degree 2", "to-without-infinitives") in shown


def test_an_interrupted_series_resumes_to_the_same_results(
    corpus, evaluated, tmp_path, monkeypatch
):
    store, step, steps = tmp_path / "store.duckdb", Scheduler.step, iter(range(40))

    def step_for_a_while(*arguments):
        if next(steps, None) is None:
            raise KeyboardInterrupt
        step(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(Scheduler, "step", step_for_a_while)
        run_inline("choice", "evaluate", corpus, *SMALL, "--store", store, status=130)
    assert 0 < len(rows(store, "FROM fits")) < len(rows(evaluated[0], "FROM fits"))
    assert "is unfinished" in run_here("report", "--store", store).stdout
    assert run_inline("resume", "--store", store).stdout == evaluated[1]
    assert_same_results(store, evaluated[0])


def test_moved_text_fits_nothing_again_and_other_text_is_another_series(
    corpus, evaluated, tmp_path
):
    shutil.copy(evaluated[0], tmp_path)
    moved = shutil.copy(corpus, tmp_path)
    store = tmp_path / "store.duckdb"
    run_inline("choice", "evaluate", moved, *SMALL, "--tables", "degree", "--store", store)
    for query in "SELECT study FROM studies ORDER BY ALL", "SELECT max(finished_at) FROM fits":
        assert rows(store, query) == rows(evaluated[0], query)

    other = write_treebank(tmp_path / "dev.conllu", documents=2, subject="You")
    (counts := tmp_path / "counts.txt").write_text("a in b 1\n")
    options = ["--eval", other, "--counts", counts, "--tables", "detection", "--name", "dev"]
    run_inline("choice", "evaluate", moved, *SMALL, *options, "--store", store)
    query = "SELECT DISTINCT trigram, identifier[:3] AS text FROM choice_cases WHERE study ^@ 'dev'"
    assert rows(store, query) == [{"trigram": "in", "text": "dev"}]


def test_a_series_of_the_first_release_stays_whole_beside_its_repetition(corpus, tmp_path):
    store = tmp_path / "store.duckdb"
    store.write_bytes(read_bytes(Path(__file__).parents[2] / "store/formats/1.duckdb.zst"))
    query = "SELECT study FROM studies WHERE part = 'degree-1'"
    [old] = rows(store, query)
    report = run_here("report", old["study"], "--store", store).stdout
    assert "gr alone" in report and "Trigrams" in report
    options = ["--cv", 2, "--repeats", 1, "--prepositions", "of", "--tables", "degree"]
    run_inline("choice", "evaluate", corpus, *options, "--store", store)
    assert len(rows(store, query)) == 2
    assert run_here("report", old["study"], "--store", store).stdout == report


def test_bad_input_is_refused_before_the_store_is_made(corpus, tmp_path):
    store, copy = tmp_path / "store.duckdb", shutil.copy(corpus, tmp_path)
    for options, cause in [
        (["--eval", copy, "--tables", "detection"], "is a leak"),
        (["--prepositions", "in,betwixt"], "the corpus has no 'betwixt'"),
        (["--cv", 1], "--cv"),
    ]:
        done = run_inline("choice", "evaluate", corpus, *options, "--store", store, status=1)
        assert cause in done.stderr
    assert not store.exists()


def test_a_series_travels_as_json():
    series = Series((Request(Inputs(("a",), choice=Choice(("of",), ("gr",)))), Request(Inputs())))
    assert order_from_json(order_to_json(series)) == series
