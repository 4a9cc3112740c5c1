"""On real tables, the score with all sets is that of the pipeline that a user would write."""

import pandas as pd
import pytest
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC

from commands import run_inline
from prepablate import Study
from python_helpers import folds_of, pooled_score, score_of


@pytest.mark.parametrize(
    ("file", "label", "ignored", "needed"),
    [
        ("telco.csv", "Churn", ["customerID"], "Contract"),
        ("titanic.csv", "survived", ["alive", "sex", "who"], "adult_male"),
        ("penguins.csv", "species", [], "bill_length_mm"),
        ("penguins.csv", "sex", [], "body_mass_g"),
        ("mpg.csv", "origin", ["name"], "displacement"),
    ],
)
def test_the_score_with_all_sets_is_scikit_learns(tmp_path, shared, file, label, ignored, needed):
    path, store = shared / "data/tables" / file, tmp_path / "store.duckdb"
    options = [part for name in ignored for part in ("--ignore", name)]
    run_inline("run", path, "--label", label, *options, "--strategy", "loo", "--store", store)
    study = Study(store=store)

    X = pd.read_csv(path, na_values=[" ", "?"]).drop(columns=ignored).dropna(subset=label)
    y = X.pop(label)
    numbers = make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler())
    prepare = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore"),
    )
    svm = LinearSVC(class_weight="balanced", dual=False, tol=1e-10, max_iter=100_000)
    expected = pooled_score(make_pipeline(prepare, svm), X, y, folds_of(study))
    assert score_of(study) == pytest.approx(expected, abs=1e-9)
    assert needed in study.ranking["feature_set"][:3]
