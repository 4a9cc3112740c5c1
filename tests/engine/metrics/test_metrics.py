"""Each metric against scikit-learn's function, and its error against the jackknife."""

from functools import partial

import numpy as np
import pytest
from sklearn import metrics

from prepablate_engine.metrics import METRICS, metric_named
from prepablate_engine.metrics.base import Predictions, Target, block_influence

ROWS = 400
OF_LABEL_1 = {"labels": [1], "average": "macro"}
FUNCTIONS = {
    "accuracy": metrics.accuracy_score,
    "balanced_accuracy": metrics.balanced_accuracy_score,
    "f1_macro": partial(metrics.f1_score, average="macro"),
    "f1": partial(metrics.f1_score, **OF_LABEL_1),
    "precision": partial(metrics.precision_score, **OF_LABEL_1),
    "recall": partial(metrics.recall_score, **OF_LABEL_1),
    "matthews_corrcoef": metrics.matthews_corrcoef,
    "r2": metrics.r2_score,
    "neg_mean_squared_error": metrics.mean_squared_error,
    "neg_root_mean_squared_error": metrics.root_mean_squared_error,
    "neg_mean_absolute_error": metrics.mean_absolute_error,
    "neg_log_loss": metrics.log_loss,
}


def made_up(name, weighted):
    """The metric, one fit's predictions, and what scikit-learn's function takes for them."""
    rng, metric = np.random.default_rng(0), metric_named(name)
    weights = rng.uniform(0.2, 3, ROWS) if weighted else None
    if metric.task == "regression":
        gold = 1e8 + rng.normal(size=ROWS)
        guess = gold + rng.normal(size=ROWS) / 2
        fit = Predictions(guess[None], gold[:, None], 0, given_weights=weights)
        return metric.about(Target(centre=1e8)), fit, guess
    gold = rng.choice(3, ROWS, p=[0.6, 0.3, 0.1]).astype(np.int16)
    odds = np.exp(rng.normal(size=(3, ROWS)) + 1.5 * (gold == np.arange(3)[:, None]))
    chances, guess = odds / odds.sum(axis=0), odds.argmax(axis=0).astype(np.int16)
    fit = Predictions(
        guess[None], gold[:, None], 3, chances[None], np.arange(3), chances[None], weights
    )
    return metric.about(Target(positive=1)), fit, guess if metric.has_influence else chances.T


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("name", FUNCTIONS)
def test_tallies_of_folds_add_up_to_the_score_of_all_their_rows(name, weighted):
    metric, fit, answers = made_up(name, weighted)
    tally = sum(metric.tally(fit.take(rows)) for rows in np.array_split(np.arange(ROWS), 3))
    expected = FUNCTIONS[name](fit.truth, answers, sample_weight=fit.given_weights)
    sign = -1 if name.startswith("neg_") else 1
    assert metric.score(tally) == pytest.approx([sign * expected], rel=1e-7)


def test_the_area_under_the_curve_takes_weights_and_ties():
    metric, fit, _ = made_up("roc_auc", weighted=True)
    fit.values[:] = fit.values.round(1)
    areas = [
        metrics.roc_auc_score(fit.truth == label, values, sample_weight=fit.given_weights)
        for label, values in enumerate(fit.values[0])
    ]
    assert metric.score(metric.tally(fit)) == pytest.approx([np.mean(areas)])


@pytest.mark.parametrize("name", [name for name in METRICS if metric_named(name).has_influence])
def test_an_instances_influence_is_what_leaving_it_out_changes(name):
    metric, fit, _ = made_up(name, weighted=True)
    [by_jackknife] = block_influence(metric, fit, np.arange(ROWS))
    error = np.linalg.norm(metric.influence(fit) - by_jackknife)
    assert error < 0.05 * np.linalg.norm(by_jackknife)
