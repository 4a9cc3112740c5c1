"""An estimator sees the columns that it was set up for, or is refused before any fit."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

from commands import run_inline
from prepablate import AblationError, Study
from prepablate_engine.learners.column_settings import ColumnSettings
from python_helpers import ablate_inline, folds_of, pooled_score, score_of


def shops(count=200):
    """A shop's number means nothing as a size, so it must be taken for a category."""
    draw = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "shop": draw.integers(6, size=count),
            "spend": draw.normal(50, 10, count),
            "noise": draw.normal(size=count),
        }
    )
    return X, (2 * (X["shop"] % 2) + (X["spend"] - 60) / 10 + draw.normal(size=count) / 2 > 0) * 1


X, Y = shops()


def one_hot(columns):
    encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    return make_column_transformer((encoder, columns), remainder=StandardScaler())


def if_shop(columns, setting):
    return setting if "shop" in columns else []


def boosting(**params):
    return HistGradientBoostingClassifier(max_iter=3, **params)


def xgboost(columns):
    rising = str(tuple(-int(name == "shop") for name in columns))
    return pytest.importorskip("xgboost").XGBClassifier(
        n_estimators=3, n_jobs=1, monotone_constraints=rising
    )


def lightgbm(columns):
    params = {"cat_feature": [0]} if "shop" in columns else {}
    return pytest.importorskip("lightgbm").LGBMClassifier(
        n_estimators=3, verbose=-1, n_jobs=1, **params
    )


# Each makes the model that a user would write for the given columns.
MODELS = {
    "second step": lambda c: make_pipeline(
        SimpleImputer(), one_hot(if_shop(c, [0])), RidgeClassifier()
    ),
    "position": lambda c: boosting(categorical_features=if_shop(c, [0]) or None),
    "name": lambda c: boosting(categorical_features=if_shop(c, ["shop"]) or None),
    "vector": lambda c: boosting(monotonic_cst=[-int(name == "shop") for name in c]),
    "search": lambda c: GridSearchCV(
        boosting(), {"categorical_features": [if_shop(c, [0]) or None]}, cv=2
    ),
    "xgboost": xgboost,
    "lightgbm": lightgbm,
}


def assert_each_fit_is_the_users_model(study, model):
    folds = folds_of(study)
    for phase, name, columns in [
        ("reference", None, list(X)),
        ("only", "shop", ["shop"]),
        ("only", "spend", ["spend"]),
        ("round", "shop", ["spend", "noise"]),
    ]:
        expected = pooled_score(model(columns), X[columns], Y, folds)
        assert score_of(study, phase, name) == pytest.approx(expected), (phase, name)


@pytest.mark.filterwarnings("ignore:.*keyword has been found")
@pytest.mark.parametrize("kind", MODELS)
def test_settings_stay_with_their_columns(tmp_path, kind):
    study = ablate_inline(tmp_path, X, Y, MODELS[kind](list(X)), strategy="loo")
    assert_each_fit_is_the_users_model(study, MODELS[kind])


@pytest.mark.parametrize("convert", [np.asarray, lambda X: pl.DataFrame(X.to_dict("list"))])
def test_arrays_and_polars_frames_are_blanked_alike(tmp_path, convert):
    model, names = MODELS["second step"], list(X)
    study = ablate_inline(
        tmp_path, convert(X), Y, model(names), feature_names=names, strategy="loo"
    )
    assert_each_fit_is_the_users_model(study, model)


class SecondColumn(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.classes_, self.middle_ = np.unique(y), np.median(X[:, 1])
        return self

    def predict(self, X):
        return (X[:, 1] > self.middle_) * 1


@pytest.mark.parametrize(
    "model",
    [
        SecondColumn(),
        make_pipeline(FunctionTransformer(lambda X: X[["spend"]]), RidgeClassifier()),
        make_pipeline(FunctionTransformer(lambda X: X.spend.to_frame()), RidgeClassifier()),
    ],
)
@pytest.mark.parametrize("ignore", [(), "shop"])
def test_the_users_own_code_finds_its_column(tmp_path, model, ignore):
    table = X.astype({"shop": "category"})
    study = ablate_inline(tmp_path, table, Y, model, strategy="loo", ignore=ignore)
    assert score_of(study, "only", "spend") == score_of(study) > 0.6
    assert score_of(study, "round", "spend") == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize(
    "model",
    [
        RandomForestClassifier(max_features="log2", class_weight={0: 2}),
        MLPClassifier((2, 2)),
        GridSearchCV(DecisionTreeClassifier(), {"max_features": [1, 2]}),
        make_pipeline(MinMaxScaler((0, 2)), PCA(0.9), LogisticRegression()),
        make_pipeline(one_hot([0]), LogisticRegression()),
        make_pipeline(one_hot(make_column_selector("shop")), LogisticRegression()),
        make_pipeline(FunctionTransformer(lambda X: X / X.shape[1]), LogisticRegression()),
    ],
)
def test_other_estimators_simply_lose_the_column(model):
    assert not ColumnSettings.of(model, list(X)).needs_places


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (make_pipeline(one_hot([0]), boosting(monotonic_cst=[1] * 8)), {}, "after OneHotEncoder"),
        (make_pipeline(one_hot(["shops"]), boosting()), {}, "Did you mean 'shop'"),
        (make_pipeline(one_hot([3]), boosting()), {}, "needs column 3"),
        (boosting(categorical_features=[0]), {"encode": True}, "categorical_features refers"),
    ],
)
def test_what_cannot_be_right_is_refused(tmp_path, model, options, message):
    with pytest.raises(AblationError, match=message):
        ablate_inline(tmp_path, X, Y, model, **options)
    assert not list(tmp_path.iterdir())


by_name = make_pipeline(one_hot(["shop"]), RidgeClassifier())
by_position = make_pipeline(one_hot([0]), RidgeClassifier())
after_an_identifier = make_pipeline(one_hot([1]), RidgeClassifier())
unprepared = make_pipeline(PCA(0.99), RidgeClassifier())


def run_file(folder, table, learner, *options, status=0):
    table.to_csv(folder / "shops.csv", index=False)
    options = ["--strategy", "loo", "--cv", 2, "--store", folder / "store.duckdb", *options]
    learner = f"{__name__}.{learner}"
    return run_inline("run", folder / "shops.csv", "--learner", learner, *options, status=status)


@pytest.mark.parametrize("learner", ["by_name", "by_position", "after_an_identifier"])
def test_the_command_line_gives_a_pipeline_the_tables_own_columns(tmp_path, learner):
    table = pd.concat([Y.rename("label"), X], axis=1)
    options = []
    if learner == "after_an_identifier":
        table.insert(0, "id", [f"s{number}" for number in table.index])
        assert "goes by position" in run_file(tmp_path, table, learner, status=1).stderr
        options = ["--ignore", "id"]
    run_file(tmp_path, table, learner, *options)
    assert_each_fit_is_the_users_model(
        Study(store=tmp_path / "store.duckdb"),
        lambda c: make_pipeline(one_hot(if_shop(c, ["shop"])), RidgeClassifier()),
    )


def test_a_pipeline_with_no_step_for_a_files_text_gets_it_encoded(tmp_path):
    run_file(tmp_path, X.assign(shop="s" + X["shop"].astype(str), label=Y), "unprepared")
    assert score_of(Study(store=tmp_path / "store.duckdb"), "only", "shop") > 0.7
