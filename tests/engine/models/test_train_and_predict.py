"""`train` and `predict` on tables and sparse files, against the study and against scikit-learn."""

import csv
import io
import json
import zipfile

import numpy as np
import polars as pl
import pytest
from sklearn.svm import LinearSVC

from commands import CHECKED, rows, run_inline, write_study
from prepablate_engine.models.model_file import load_model
from prepablate_engine.models.prediction import predict_files
from prepablate_engine.models.scores import pooled
from table_helpers import patients

OWN_PIPELINE = """
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

steps = (StandardScaler(), ["age"]), (OneHotEncoder(), ["city", "smoker"])
pipeline = make_pipeline(make_column_transformer(*steps), LogisticRegression())
"""


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def study(*options, label="outcome"):
    patients(200).write_csv("train.csv")
    patients(150, seed=1).write_csv("new.csv")
    data = "train.csv", "--label", label, "--holdout", "new.csv"
    run_inline("run", *data, "--strategy", "loo", "--cv", 2, *options)


def train(*options, status=0):
    return run_inline("train", "--model", "model.npz", *options, status=status).stderr


def predict(*arguments, status=0):
    return run_inline("predict", *arguments, "--model", "model.npz", status=status)


def records(*arguments):
    return json.loads(predict(*arguments, "--format", "json").stdout)


def holdout_scores(folder):
    query = "SELECT dataset, holdout_score AS score FROM holdout_fits WHERE phase = 'reference'"
    return {row["dataset"]: row["score"] for row in rows(folder / "prepablate.duckdb", query)}


def scores(folder, *names):
    return predict_files([folder / name for name in names], load_model(folder / "model.npz")).scores


@pytest.mark.parametrize(
    ("label", "options", "pickled"),
    [
        ("outcome", [], False),
        ("outcome", ["--metric", "roc_auc"], False),
        ("city", ["--learner", "logistic", "--metric", "roc_auc"], False),
        ("outcome", ["--learner", "ridge"], False),
        ("city", ["--learner", "lda", "--metric", "f1_macro"], False),
        ("outcome", ["--learner", "linear-svc"], False),
        ("city", ["--learner", "tree"], True),
        ("outcome", ["--learner", "knn", "--metric", "roc_auc"], True),
        ("outcome", ["--learner", "own_model.pipeline"], True),
    ],
)
def test_the_holdout_scores_what_the_study_reported(tmp_path, label, options, pickled):
    (tmp_path / "own_model.py").write_text(OWN_PIPELINE)
    study(*options, label=label)
    assert "all sets" in train()
    reported = holdout_scores(tmp_path)["train"]
    assert pooled(scores(tmp_path, "new.csv")) == pytest.approx(reported, abs=1e-12)
    assert f"{reported:.4f} on 150" in predict("new.csv").stderr
    assert ("0_pickle.npy" in zipfile.ZipFile("model.npz").namelist()) == pickled


def test_the_recommended_subset_needs_only_its_columns(tmp_path):
    study(CHECKED)
    [kept] = rows(tmp_path / "prepablate.duckdb", "FROM recommendations WHERE dataset IS NULL")
    assert "The recommended subset" in train()
    assert sorted(kept["feature_sets"]) == ["age", "smoker"]
    assert pooled(scores(tmp_path, "new.csv")) == pytest.approx(kept["holdout_score"], abs=1e-12)
    patients(150, seed=1).select("smoker", AGE="age").write_csv("bare.csv", separator=";")
    bare, whole = records("bare.csv"), records("new.csv")
    assert [(r["label"], r["probability"]) for r in bare] == [
        (r["label"], r["probability"]) for r in whole
    ]
    assert [whole[0][key] for key in ("line", "identifier")] == [2, "P1000"]
    assert "gold" not in bare[0]
    assert "lab_iron" in train("--all-sets")


def test_a_subset_is_fitted_as_scikit_learn_would():
    study()
    train("--subset", "age,lab_iron")
    old, new = (patients(*each) for each in [(200, 0), (150, 1)])
    X, others = (frame.select("age", "lab_iron").to_numpy() for frame in (old, new))
    svm = LinearSVC(class_weight="balanced", tol=1e-10).fit(
        (X - X.mean(0)) / X.std(0), old["outcome"]
    )
    expected = svm.predict((others - X.mean(0)) / X.std(0))
    assert [record["label"] for record in records("new.csv")] == expected.tolist()
    assert "Did you mean 'age'?" in train("--subset", "agee", status=1)


def test_new_rows_that_differ_from_training(tmp_path):
    study()
    train("--subset", "age,city")
    (tmp_path / "odd.csv").write_text(
        "city,age\nOslo,70\nLima,70\nnew york,70\nNew York,70\n,\nOslo,\n"
    )
    done = predict("odd.csv", "--format", "csv")
    oslo, lima, slip, york, gap = csv.DictReader(io.StringIO(done.stdout))
    assert oslo["probability"] == lima["probability"] != york["probability"] == slip["probability"]
    assert gap["line"] == "7"
    assert "In 3 rows, the column 'city' has a value that training lacked" in done.stderr
    for text, message in [
        ("age,city\n", "a header but no rows"),
        ("age,town\n30,Oslo\n", "there is no column 'city'"),
        ("city,years\nOslo,30\n", "The model needs age, city"),
        ("city,age\nOslo,30\nOslo,old\n", "line 3: in the column 'age', 'old' is not a number"),
    ]:
        (tmp_path / "odd.csv").write_text(text)
        assert message in predict("odd.csv", status=1).stderr
    for data in "new.csv", "odd.csv":
        assert "holds no predictions" in predict("new.csv", "--out", data, status=1).stderr
    for out in ["out.csv", "out.json"] * 2:
        predict("new.csv", "--out", out)
    assert ".csv or .json" in predict("new.csv", "--out", "new.parquet", status=1).stderr


def test_each_dataset_has_its_classifier_and_its_descriptions(tmp_path):
    outcome = pl.when(city="Zürich").then(pl.lit("=well")).otherwise("outcome")
    patients(200).with_columns(outcome=outcome).write_csv("train.csv")
    run_inline("run", "train.csv", "--label", "outcome", "--dataset-column", "city", "--cv", 2)
    assert "3 classifiers" in train("--subset", "age")
    (tmp_path / "new.csv").write_text("age,city\n99,Zürich\n99,Oslo\n99,New York\n5,New York\n")
    (tmp_path / "means.csv").write_text("Label;Description\nSick;unwell\n")
    found = records("new.csv", "--descriptions", "means.csv")
    assert [each["label"] for each in found] == ["=well", None, "sick", "well"]
    assert [each["description"] for each in found] == [None, None, "unwell", None]
    assert "no classifier for Oslo" in predict("new.csv", "--out", "out.csv").stderr
    assert ",'=well," in (tmp_path / "out.csv").read_text()


def test_feature_files_score_what_the_study_reported(tmp_path):
    write_study(tmp_path)
    run_inline("run", "train", "--holdout", "test", "--by", "wfr", "--strategy", "loo", "--cv", 2)
    train()
    assert {s.dataset: s.score for s in scores(tmp_path, "test")} == holdout_scores(tmp_path)
    (tmp_path / "essay.txt").write_text("It flew over us.\n")
    assert "not built in" in predict("essay.txt", status=1).stderr


@pytest.mark.parametrize("suffix", [".svm", ".jsonl"])
def test_sparse_files_score_what_the_study_reported(tmp_path, suffix):
    for name, seed in ("train", 0), ("new", 1):
        people = patients(100, seed).select("outcome", "smoker", age=pl.col("age") / 50)
        if suffix == ".jsonl":
            people.rename({"outcome": "label"}).write_ndjson(name + suffix)
            continue
        lines = [f"{int(o == 'sick')} 1:{a} {2 + (s == 'yes')}:1\n" for o, s, a in people.rows()]
        (tmp_path / (name + suffix)).write_text("".join(lines))
    run_inline("run", f"train{suffix}", "--holdout", f"new{suffix}", "--strategy", "loo", "--cv", 2)
    train()
    assert pooled(scores(tmp_path, f"new{suffix}")) == holdout_scores(tmp_path)["train"]
    if suffix == ".jsonl":
        people.drop("outcome").write_ndjson("bare.jsonl")
        bare, whole = ([each["label"] for each in records(f)] for f in ("bare.jsonl", "new.jsonl"))
        assert bare == whole
    patients().write_csv("table.csv")
    assert "this is a table, and the model is for" in predict("table.csv", status=1).stderr


def test_a_pickle_from_elsewhere_is_loaded_only_with_consent(tmp_path, monkeypatch):
    study("--learner", "tree")
    train()
    own = records("new.csv")
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "another user"))
    with monkeypatch.context() as patch:
        patch.setattr("pickle.loads", lambda _: pytest.fail("unpickled without consent"))
        assert "--allow-code" in predict("new.csv", status=1).stderr
    assert records("new.csv", "--allow-code") == own == records("new.csv")


def test_other_files_and_damaged_models_are_refused(tmp_path, request):
    study()
    train()
    path = tmp_path / "model.npz"
    sound, arrays = path.read_bytes(), dict(np.load(path))
    for weights in arrays["0_weights"][1:], arrays["0_weights"] * np.nan:
        np.savez(path, **arrays | {"0_weights": weights})
        assert "damaged" in predict("new.csv", status=1).stderr
    for content in sound[:-50], sound[:200] + bytes(20) + sound[220:]:
        path.write_bytes(content)
        assert "damaged" in predict("new.csv", status=1).stderr
    path.write_bytes(sound)
    checked = run_inline("choice", "check", "new.csv", "--model", path, status=1)
    assert "Use `prepablate predict`" in checked.stderr
    path.write_bytes((request.path.parents[1] / "choice/model-0.1.0.npz").read_bytes())
    assert "Use `prepablate choice check`" in predict("new.csv", status=1).stderr
    assert "is not a model of this kind" in train(status=1)
    path.write_text("age,city\n")
    assert "not a model" in predict("new.csv", status=1).stderr
