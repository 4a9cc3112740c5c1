"""`Study.model()`"""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.sparse import csr_array
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from commands import run_inline
from prepablate import AblationError, Study
from python_helpers import ablate_inline
from table_helpers import patients


def frame(seed):
    people = pd.DataFrame(patients(150, seed).drop("patient_id").to_dict(as_series=False))
    return people, (people.pop("outcome") == "sick") * 10 + 2


def numbers(seed, count=200):
    """The label is rare, and its true probability is known."""
    draw = np.random.default_rng(seed)
    X = draw.normal(size=(count, 3))
    chance = 1 / (1 + np.exp(2.5 - 1.5 * X[:, 0] - X[:, 2]))
    return X, draw.random(count) < chance, chance


def own_pipeline(age, smoker):
    steps = make_column_transformer((StandardScaler(), [age]), (OneHotEncoder(), [smoker]))
    return make_pipeline(steps, LogisticRegression())


@pytest.mark.parametrize(
    "estimator",
    [
        None,
        LogisticRegression(),
        own_pipeline("age", "smoker"),
        own_pipeline(0, 4),
        HistGradientBoostingClassifier(max_iter=5, monotonic_cst={"age": 1}),
    ],
)
def test_it_scores_the_holdout_as_the_study_did(tmp_path, estimator):
    (X, y), (new, gold) = frame(0), frame(1)
    if isinstance(estimator, HistGradientBoostingClassifier):
        X, new = (each.astype({"city": "category", "smoker": "category"}) for each in (X, new))
    study = ablate_inline(tmp_path, X, y, estimator, holdout=(new, gold), strategy="loo")
    model = pickle.loads(pickle.dumps(study.model()))
    assert isinstance(model, Pipeline)
    assert model.classes_.tolist() == [2, 12]
    reported = study.sql("SELECT holdout_score FROM holdout_fits WHERE phase = 'reference'").item()
    assert balanced_accuracy_score(gold, model.predict(new)) == pytest.approx(reported, abs=1e-12)
    smaller, bare = study.model(["age", "smoker"]), new[["smoker", "age"]]
    assert smaller.predict_proba(bare) == pytest.approx(smaller.predict_proba(new))
    assert smaller.score(bare, gold) > 0.7
    with pytest.raises(AblationError, match="no column 'age'"):
        smaller.predict(new[["smoker"]])


@pytest.mark.parametrize("container", [np.asarray, csr_array])
def test_probabilities_are_calibrated_although_labels_are_weighted(tmp_path, container):
    (X, y, _), (new, _, chance) = numbers(0, 3000), numbers(1, 1000)
    model = ablate_inline(tmp_path, container(X), y, strategy="loo").model(["x0", "x2"])
    predicted = model.predict(container(new))
    assert predicted.dtype == bool
    assert abs(model.predict_proba(container(new))[:, 1] - chance).mean() < 0.02
    assert predicted.mean() > 2 * (chance > 0.5).mean()
    assert (predicted == (model.decision_function(container(new)) > 0)).all()


def test_a_reopened_study_reads_its_files_or_says_what_it_needs(tmp_path):
    study = ablate_inline(tmp_path, *numbers(0)[:2], strategy="loo")
    with pytest.raises(AblationError, match="same call of `ablate` again"):
        Study(store=study.store).model()
    with pytest.raises(AblationError, match="already fitted"):
        study.model().fit(*numbers(0)[:2])
    people = patients(200).with_columns(outcome=(pl.col("outcome") == "sick").cast(int))
    people.write_csv(tmp_path / "people.csv")
    options = "--label", "outcome", "--strategy", "loo", "--store", study.store
    run_inline("run", tmp_path / "people.csv", *options)
    model = Study(store=study.store).model(["age", "smoker"])
    assert model.score(people, people["outcome"]) > 0.7
    assert (model.predict(pd.read_csv(tmp_path / "people.csv")) == model.predict(people)).all()


def test_categories_that_pandas_reads_as_numbers_are_still_known(tmp_path):
    codes, flags = ["007", "010", "120"] * 20, ["TRUE", "FALSE"] * 30
    labels = [code == "007" and flag == "TRUE" for code, flag in zip(codes, flags, strict=True)]
    path, store = tmp_path / "codes.csv", tmp_path / "codes.duckdb"
    pl.DataFrame({"code": codes, "flag": flags, "label": labels}).write_csv(path)
    run_inline("run", path, "--label", "label", "--strategy", "loo", "--store", store)
    model, new = Study(store=store).model(), pd.read_csv(path)
    assert model.predict(new).tolist() == labels
    assert model.predict(new.astype({"code": float, "flag": int})).tolist() == labels
    with pytest.warns(UserWarning, match="'code' has a value that training lacked.*: 8"):
        model.predict(new.assign(code=8))
