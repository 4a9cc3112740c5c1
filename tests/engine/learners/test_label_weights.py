"""Class weights, gaps and probabilities of estimators, each beside a scikit-learn user's own."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer, make_classification
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import FixedThresholdClassifier, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from commands import run_inline
from prepablate import AblationError, Study
from prepablate_engine.learners.catalogue import SHORT_NAMES, build_estimator
from prepablate_engine.learners.weighting import fit_balanced
from python_helpers import ablate_inline, folds_of, pooled_score, score_of

# Each half has 270 and 30 of the two labels.
Y = np.repeat([0, 1], [540, 60])
X = np.random.default_rng(0).normal(size=(600, 2)) + np.outer(Y, [1.5, 0.5])


def scaled(model):
    return make_pipeline(StandardScaler(), model)


@pytest.mark.parametrize(
    ("estimator", "options", "model"),
    [
        ("logistic", {}, LogisticRegression(class_weight="balanced")),
        ("naive-bayes", {}, GaussianNB(priors=[0.5, 0.5])),
        ("lda", {}, LinearDiscriminantAnalysis(priors=[0.5, 0.5])),
        ("knn", {}, FixedThresholdClassifier(KNeighborsClassifier(30), threshold=0.1001)),
        ("tree", {}, DecisionTreeClassifier(class_weight="balanced", min_samples_leaf=30)),
        ("logistic", {"class_weight": "none"}, LogisticRegression()),
        ("sklearn.linear_model.LogisticRegression", {}, LogisticRegression()),
        (LogisticRegression(), {}, LogisticRegression()),
        (scaled(GaussianNB()), {"class_weight": "balanced"}, GaussianNB(priors=[0.5, 0.5])),
    ],
)
def test_short_names_weight_their_labels_and_others_only_if_asked(
    tmp_path, estimator, options, model
):
    study = ablate_inline(tmp_path, X, Y, estimator, **options)
    assert score_of(study) == pytest.approx(pooled_score(scaled(model), X, Y, folds_of(study)))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("name", SHORT_NAMES)
def test_every_short_name_can_be_weighted(name):
    classifier = build_estimator(name, {})
    quick = {"random_state": 0, "n_estimators": 10, "min_samples_leaf": 30}
    classifier.set_params(**{k: v for k, v in quick.items() if k in classifier.get_params()})
    counts = np.exp(X * [1, 0.1]) if name == "multinomial-nb" else X
    predicted = fit_balanced(classifier, counts[::2], Y[::2]).predict(counts[1::2])
    assert predicted[Y[1::2] == 1].mean() > 0.5
    assert balanced_accuracy_score(Y[1::2], predicted) > 0.6


def test_the_users_own_weights_win_or_are_said_to_clash(tmp_path):
    pd.DataFrame(X, columns=["a", "b"]).assign(label=Y).to_csv(tmp_path / "t.csv", index=False)
    store = tmp_path / "store.duckdb"
    learner = ["--learner", "logistic", "--param", "class_weight={1: 2}"]
    run_inline("run", tmp_path / "t.csv", *learner, "--cv", 2, "--store", store)
    study, model = Study(store=store), LogisticRegression(class_weight={1: 2})
    assert score_of(study) == pytest.approx(pooled_score(scaled(model), X, Y, folds_of(study)))
    with pytest.raises(AblationError, match="already weights"):
        ablate_inline(tmp_path, X, Y, model, class_weight="balanced")


@pytest.mark.parametrize(
    "estimator", [HistGradientBoostingClassifier(max_iter=20), "tree", "ridge"]
)
def test_gaps_reach_the_model(tmp_path, estimator):
    draw = np.random.default_rng(0)
    y = draw.integers(2, size=200)
    # So many categories make the encoded table sparse, in which trees take no NaN.
    ward = pd.Categorical(draw.integers(40, size=200))
    table = pd.DataFrame({"lab": np.where(y, np.nan, draw.integers(3, size=200)), "ward": ward})
    study = ablate_inline(tmp_path, table, y, estimator)
    assert score_of(study, "only", "lab") == 1


@pytest.mark.parametrize(
    ("data", "model", "metric", "scorer"),
    [
        (load_breast_cancer(return_X_y=True), GaussianNB(), "roc_auc", "roc_auc"),
        (make_classification(200, n_informative=5, n_classes=4, random_state=0),
         LogisticRegression(), "roc_auc", "roc_auc_ovr"),
        (make_classification(200, n_informative=5, n_classes=3, weights=[0.2, 0.3], random_state=0),
         KNeighborsClassifier(4), "accuracy", "accuracy"),
    ],
)  # fmt: skip
def test_an_estimators_own_predictions_and_probabilities_stand(
    tmp_path, data, model, metric, scorer
):
    study = ablate_inline(tmp_path, *data, model, metric=metric, sets={"all": "x*"})
    expected = cross_val_score(scaled(clone(model)), *data, cv=folds_of(study), scoring=scorer)
    assert score_of(study) == pytest.approx(expected.mean(), abs=1e-9)
