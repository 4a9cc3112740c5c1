"""`ablate`, `Study` and `AblationSelector`."""

import subprocess
import sys
from datetime import date, timedelta
from inspect import signature

import numpy as np
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_wine
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
from sklearn.svm import SVC, LinearSVC

from commands import assert_same_results, run_here
from odd_learners import Cued, fits_made
from prepablate import AblationError, AblationSelector, Study, ablate, ablation
from prepablate_engine.declaration import declared
from prepablate_engine.learners.identity import identity
from prepablate_engine.runner.inline import InlineExecutor
from prepablate_engine.runner.orders import Workers
from prepablate_engine.settings import Request
from table_helpers import patients, run_table

TABLE = patients()
FRAME = pd.DataFrame(TABLE.to_dict(as_series=False))
WINE, KINDS = load_wine(return_X_y=True)
WINE = WINE[:, :4]
FOLDS = StratifiedKFold(2, shuffle=True, random_state=0)


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def inline(monkeypatch):
    """Fits in this process, which saves starting workers."""
    monkeypatch.setattr(ablation, "open_executor", lambda *_: InlineExecutor())


def correct(study, phase, feature_set=None):
    fits = study.fits.filter(pl.col("feature_set").eq_missing(feature_set), phase=phase)
    return fits["correct"][0]


def test_frames_give_the_study_that_the_file_does(tmp_path, inline, capsys):
    from_file = run_table(tmp_path, TABLE, {"label": "outcome"}, cv=2)
    study = ablate(TABLE, "outcome", cv=np.int64(2))
    assert "left out as an identifier: patient_id" in capsys.readouterr().err
    assert_same_results(study.store, from_file.store)
    assert study.status == "finished"
    assert study.ranking["mean_rank"].to_list() == [1, 2, 3, 4, 5]
    assert study.path["sets_used"].to_list() == [5, 4, 3, 2, 1]
    assert set(study.recommendations["feature_sets"][0]) <= set(study.ranking["feature_set"])

    frame = FRAME.astype({"city": "category", "age": "Int64"}).set_index(FRAME.index[::-1])
    again = ablate(frame.drop(columns="outcome"), frame["outcome"], cv=2, verbose=False)
    assert again.name == study.name == Study().name
    assert not capsys.readouterr().err
    with pytest.raises(AblationError):
        study.sql("DELETE FROM stored_fits")


def test_a_sparse_matrix_is_used_as_it_is(inline):
    X = sparse.random_array((100, 9), density=0.4, rng=0, format="csr")
    y = X[:, :3].sum(axis=1) > 0.5
    parts = {"evaluation": (X[50:80], y[50:80]), "holdout": (X[80:], y[80:])}
    study = ablate(X[:50].tocoo(), y[:50], sets=[range(3), [3, 4], "x[5-8]"], C=2, **parts)
    assert study.ranking["feature_set"][0] == "set0"
    last = LinearSVC(C=2, class_weight="balanced", dual=False, tol=1e-12).fit(
        X[:50, :3].toarray(), y[:50]
    )
    for column, rows in ("accuracy", slice(50, 80)), ("holdout_accuracy", slice(80, None)):
        assert study.path[column][-1] == pytest.approx(last.score(X[rows, :3], y[rows]))


def test_a_pipeline_gets_its_columns_as_they_are_in_real_workers():
    def pipeline(numbers=("age", "lab_salt"), text=True):
        squash = FunctionTransformer(lambda values: np.arcsinh(values))
        steps = [
            (make_pipeline(SimpleImputer(), squash), list(numbers)),
            (OneHotEncoder(), ["smoker"]),
            *[(CountVectorizer(), "city")] * text,
        ]
        return make_pipeline(make_column_transformer(*steps), LogisticRegression())

    y = FRAME["outcome"]
    study = ablate(FRAME, "outcome", pipeline(), ignore="*_id", strategy="loo", cv=2, jobs=1)
    by_hand = {"age": pipeline(["lab_salt"]), "city": pipeline(text=False), "lab_iron": pipeline()}
    for left_out, model in by_hand.items():
        expected = (cross_val_predict(model, FRAME, y, cv=FOLDS) == y).sum()
        assert correct(study, "round", left_out) == expected
    assert correct(study, "only", "lab_iron") == y.value_counts().max()


def test_the_same_call_resumes_and_repeats_no_fit(tmp_path, inline):
    def call(**options):
        return ablate(WINE, KINDS, Cued(str(tmp_path), width=2), cv=2, **options)

    for cue, error in ("interrupt", KeyboardInterrupt), ("raise", AblationError):
        (tmp_path / cue).touch()
        with pytest.raises(error):
            call()
        (tmp_path / cue).unlink()
        assert len(Study().fits) == 9
    assert "the same Python call" in run_here("resume", status=1).stderr
    before = fits_made(tmp_path)
    study = call()
    # Round 2, on two folds. Round 3 leaves single sets, which have been fitted already.
    assert fits_made(tmp_path) - before == 2 * 3
    assert_same_results(study.store, call(store="calm.duckdb").store)


def test_fits_that_do_not_converge_give_one_warning(inline):
    with pytest.warns(ConvergenceWarning, match="9 fits") as caught:
        ablate(WINE, KINDS, LogisticRegression(max_iter=1), cv=2, strategy="loo")
    assert len(caught) == 1


def test_an_estimator_is_known_by_its_parameters_and_its_own_code():
    def model(code="x + 1", **params):
        return make_pipeline(
            FunctionTransformer(eval(f"lambda x: {code}", {})), LinearSVC(**params)
        )

    assert identity(model()) == identity(clone(model()))
    assert len({identity(model()), identity(model("x + 2")), identity(model(C=2))}) == 3
    script = (
        "from sklearn.svm import SVC; from prepablate_engine.learners.identity import identity; "
        "print(identity(SVC(class_weight={'a': 2})))"
    )
    elsewhere = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert elsewhere.strip() == identity(SVC(class_weight={"a": 2}))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"y": "outcom"}, "`y`: .*Did you mean 'outcome'"),
        ({"y": TABLE["outcome"][:9]}, "X has 60 rows, but y has 9"),
        ({"y": TABLE["lab_iron"], "metric": "accuracy"}, "continuous"),
        ({"y": ["a"] * 60}, "one training label"),
        ({"X": "patients.csv"}, "X is a path"),
        ({"X": FRAME[["age"]][::-1], "y": FRAME["outcome"]}, "X and y have the same index"),
        ({"X": FRAME, "groups": FRAME["city"].sort_values()}, "X and groups have the same index"),
        ({"class_weight": "even"}, "`class_weight`: choose from"),
        ({"cv": 2.5}, "`cv`: give a whole number"),
        ({"sets": {"a": "lab_*", "b": "lab_iron"}}, "in two sets"),
        ({"keep": "agee"}, "`keep`: .*Did you mean 'age'"),
        ({"estimator": Ridge()}, "`y`: a regression needs numbers"),
        ({"estimator": GaussianNB}, "give an instance"),
        ({"evaluation": TABLE.drop("age")}, "lacks the column 'age'"),
        ({"holdout": TABLE}, "leak"),
    ],
)
def test_mistakes_are_refused_before_there_is_a_store(tmp_path, inline, arguments, message):
    with pytest.raises(AblationError, match=message):
        ablate(**{"X": TABLE, "y": "outcome"} | arguments)
    assert not list(tmp_path.iterdir())


def test_arguments_have_the_declared_defaults_and_help():
    settings = {each.name: each for each in declared(Request, Workers)}
    for call in ablate, AblationSelector:
        for name, argument in signature(call).parameters.items():
            # conftest.py changes the default of `quick` for all tests.
            if name in settings and name != "quick":
                assert (argument.default or None) == (settings[name].default or None), name
    for name in signature(ablate).parameters:
        assert ablate.__doc__.count(f"    {name}: ") == 1, name
    assert settings["class_weight"].help in ablate.__doc__


def test_a_number_in_keep_pins_that_columns_set(inline):
    study = ablate(WINE, KINDS, sets=[[0], [1, 2], [3]], keep=[np.int64(2)], cv=2)
    assert set(study.ranking["feature_set"]) == {"set0", "set2"}


def test_categories_of_integers_stay_categories_beside_evaluation_data(inline):
    def part(codes):
        return pd.DataFrame({"ward": pd.Categorical(codes)}), codes % 2

    study = ablate(*part(np.arange(60) % 6), evaluation=part(np.arange(20) % 5))
    assert study.path["score"][0] == 1


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_the_selector_guesses_no_identifier_and_keeps_a_frames_types(frame):
    year = np.arange(1960, 2020)
    X = frame(
        {
            "year": year,
            "noise": np.random.default_rng(0).normal(size=60),
            "day": [date(2020, 1, 1) + timedelta(7 * n % 60) for n in range(60)],
            "city": TABLE["city"].to_list(),
        }
    )
    selector = AblationSelector(n_sets=1, keep=["day", 3], cv=2).fit(X, year < 1990)
    kept = selector.transform(X)
    assert kept.equals(X[["year", "day", "city"]])
    assert selector.sets_ == ["day", "city", "year"]


@pytest.mark.parametrize("direction", ["backward", "forward"])
def test_the_selector_keeps_what_scikit_learns_does(direction):
    settings = {"strategy": direction, "metric": "accuracy", "cv": 2, "encode": False}
    ours = AblationSelector(GaussianNB(), n_sets=2, **settings).fit(WINE, KINDS)
    theirs = SequentialFeatureSelector(
        GaussianNB(), n_features_to_select=2, direction=direction, cv=FOLDS
    ).fit(WINE, KINDS)
    np.testing.assert_array_equal(ours.transform(WINE), theirs.transform(WINE))


def test_the_selector_keeps_whole_sets_of_a_frames_own_columns(tmp_path):
    X, y = FRAME.drop(columns="outcome"), FRAME["outcome"]
    selector = AblationSelector(by="prefix", keep="lab", cv=2).set_output(transform="pandas")
    kept = selector.fit_transform(X, y)
    best = selector.path_.sort("score", -pl.col("sets_used")).row(-1, named=True)
    assert selector.sets_ == ["lab", *selector.ranking_["feature_set"][: best["sets_used"]]]
    pd.testing.assert_frame_equal(kept, X[[c for c in X if c.split("_")[0] in selector.sets_]])
    assert not list(tmp_path.iterdir())
    with pytest.raises(AblationError, match="from 1 to 4"):
        selector.set_params(n_sets=5).fit(X, y)


def test_a_parallel_search_over_sizes_shares_its_fits_through_a_store(tmp_path):
    def search(jobs, **options):
        selector = AblationSelector("naive-bayes", cv=2, **options)
        grid = {"ablationselector__n_sets": [np.int64(1), "recommended"]}
        search = GridSearchCV(
            make_pipeline(selector, GaussianNB()),
            grid,
            cv=2,
            n_jobs=jobs,
            refit=False,
            error_score="raise",
        )
        return pl.DataFrame(search.fit(WINE, KINDS).cv_results_["mean_test_score"])

    store = tmp_path / "search.duckdb"
    assert_frame_equal(search(2, store=store), search(1))
    # A search that stops at a size is a run of its own, on the same fits.
    assert Study(store=store).sql("FROM runs")["status"].to_list() == ["finished"] * 4
