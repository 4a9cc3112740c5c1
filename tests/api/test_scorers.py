"""Scorers, the positive label and weights of rows, against scikit-learn on the same folds."""

import numpy as np
import polars as pl
import pytest
from sklearn import config_context
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, fbeta_score, make_scorer
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from commands import rows, run_here, run_inline
from prepablate import AblationError
from prepablate_store.errors import InputError
from python_helpers import ablate_inline, folds_of, score_of
from table_helpers import read, write

X, Y = make_classification(120, 4, weights=[0.7], flip_y=0.2, random_state=0)
WORDS = np.where(Y, "sick", "well")
WEIGHTS = np.random.default_rng(0).uniform(0.2, 3, len(Y))


def by_folds(folder, y, *estimator, **options):
    study = ablate_inline(folder, X, y, *estimator, strategy="loo", **options)
    query = "SELECT score FROM folds WHERE study = ? AND phase = 'reference' ORDER BY fold"
    return study, study.sql(query, [study.name])["score"].to_numpy()


def small_weights(estimator, X, y):
    return estimator.score(X, y) - abs(estimator.coef_).sum() / X.shape[1] / 100


@pytest.mark.parametrize(
    ("metric", "y"),
    [
        *((name, Y) for name in ("f1", "neg_log_loss", "average_precision", "neg_brier_score")),
        (make_scorer(fbeta_score, beta=2, pos_label="sick"), WORDS),
        (small_weights, WORDS),
    ],
)
def test_each_fold_scores_as_in_cross_val_score(tmp_path, metric, y):
    study, scores = by_folds(tmp_path, y, LogisticRegression(), metric=metric, encode=False)
    expected = cross_val_score(LogisticRegression(), X, y, cv=folds_of(study), scoring=metric)
    assert scores == pytest.approx(expected)
    if metric not in ("f1", "neg_log_loss"):
        assert score_of(study) == pytest.approx(expected.mean())


@pytest.mark.parametrize(("positive", "taken"), [(None, "sick"), ("Well", "well")])
def test_the_positive_label_is_the_rarer_unless_it_is_named(tmp_path, positive, taken):
    study, scores = by_folds(tmp_path, WORDS, metric="average_precision", positive=positive)
    svm = make_pipeline(StandardScaler(), LinearSVC(class_weight="balanced", tol=1e-9))
    expected = cross_val_score(
        svm, X, taken == WORDS, cv=folds_of(study), scoring="average_precision"
    )
    assert scores == pytest.approx(expected)
    assert study.runs["positive"].item() == taken


@pytest.mark.parametrize("learner", [LogisticRegression(), None])
def test_weights_weigh_the_fit_and_the_score(tmp_path, learner):
    options = {"metric": "f1", "sample_weight": WEIGHTS, "class_weight": "none"}
    study, scores = by_folds(tmp_path, Y, learner, **options)
    with config_context(enable_metadata_routing=True):
        model = make_pipeline(
            StandardScaler().set_fit_request(sample_weight=False),
            (LogisticRegression() if learner else LinearSVC()).set_fit_request(sample_weight=True),
        )
        scorer = make_scorer(f1_score).set_score_request(sample_weight=True)
        params = {"sample_weight": WEIGHTS}
        expected = cross_val_score(model, X, Y, cv=folds_of(study), scoring=scorer, params=params)
    assert scores == pytest.approx(expected)


def test_a_scorer_is_known_by_its_code_and_gets_an_interval(tmp_path):
    def scorer(bonus):
        return lambda model, X, y: bonus + np.mean(model.predict(X) == y)

    studies = [ablate_inline(tmp_path, X, Y, metric=scorer(each)) for each in (0, 0, 1)]
    assert studies[0].name == studies[1].name != studies[2].name
    intervals = [
        ablate_inline(tmp_path, X, Y, metric=metric, quick=False).sql(
            "SELECT expected_high - expected_low FROM recommendations "
            "JOIN runs USING (study) WHERE expected_score > 0 AND metric LIKE ?",
            [stored],
        )
        for metric, stored in [(scorer(0), "lambda%"), ("accuracy", "accuracy")]
    ]
    assert intervals[0].item() == pytest.approx(intervals[1].item(), rel=0.2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metric": "neg_log_loss"}, "needs probabilities, and svm gives none"),
        ({"metric": "f1_macr"}, "Did you mean"),
        ({"metric": f1_score}, r"give make_scorer\(f1_score\)"),
        ({"metric": "f1", "positive": 2}, "no training row with '2'"),
        ({"metric": "f1_samples"}, "f1 samples fails"),
        ({"positive": 1}, "about one label"),
        ({"estimator": KNeighborsClassifier(), "sample_weight": WEIGHTS}, "weight for each row"),
        ({"metric": small_weights, "sample_weight": WEIGHTS}, "takes no sample_weight"),
        ({"metric": small_weights}, "Give an `estimator`"),
        ({"sample_weight": -WEIGHTS}, "Row 0 .* below 0"),
    ],
)
def test_what_cannot_be_scored_is_refused_before_any_fit(tmp_path, options, message):
    with pytest.raises(AblationError, match=message):
        ablate_inline(tmp_path, X, Y, **options)
    assert not list(tmp_path.iterdir())


def test_weights_in_files(tmp_path):
    table = read(tmp_path / "t.csv", "x,w,label\n1,2,a\n2,0,b\n3,0.5,b\n", weight_column="w")
    assert table.instances["weight"].to_list() == [2, 0.5]
    assert (table.columns.to_list(), table.dropped) == (["x"], {"a weight of 0": 1})
    sparse = read(tmp_path / "t.svm", "1 cost:2 1:1\n-1 1:2\n")
    assert (sparse.instances["weight"].to_list(), sparse.columns.to_list()) == ([2, 1], ["1"])
    with pytest.raises(InputError, match=r"3.*no weight"):
        read(tmp_path / "t.csv", "x,w,label\n1,2,a\n2,,b\n", weight_column="w")


@pytest.mark.parametrize("metric", ["f1", "neg_log_loss", "average_precision"])
def test_predict_gives_the_score_that_the_holdout_had(tmp_path, metric):
    table = pl.DataFrame(X).with_columns(label=WORDS)
    train, test = write(tmp_path / "a.csv", table[:70]), write(tmp_path / "b.csv", table[70:])
    store, model = ["--store", tmp_path / "store.duckdb"], ["--model", tmp_path / "model"]
    options = ["--metric", metric, "--learner", "logistic", "--strategy", "loo"]
    run_inline("run", train, "--holdout", test, *options, *store)
    run_here("train", "--all-sets", *store, *model)
    [full] = rows(store[1], "FROM baselines WHERE dataset IS NULL")
    assert f" {full['holdout_score']:.4f} on 50" in run_here("predict", test, *model).stderr
