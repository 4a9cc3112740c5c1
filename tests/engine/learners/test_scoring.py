"""Predictions and losses from decision values."""

import numpy as np
import pytest

from prepablate_engine.learners import scoring
from prepablate_engine.learners.base import Answers
from prepablate_engine.metrics import metric_named
from prepablate_engine.metrics.base import Predictions


def score(values, gold):
    gold, labels = np.int16(gold)[:, None], values.shape[1]
    baseline = Predictions(gold.T, gold, labels, value_labels=np.arange(labels))
    judge = scoring.Scoring(metric_named("roc_auc"), baseline, np.ones(len(gold)))
    return judge.score(Answers(np.ones(len(values), dtype=bool), values), np.zeros(len(values)))


@pytest.mark.parametrize("cells", [1, 50, 10**6])
def test_the_loss_is_the_squared_hinge_in_blocks_of_any_size(cells, monkeypatch):
    monkeypatch.setattr(scoring, "BLOCK_CELLS", cells)
    rng = np.random.default_rng(0)
    values, gold = rng.uniform(-2, 2, (2, 3, 20)), rng.integers(3, size=20)
    signs = np.where(gold == np.arange(3)[:, None], 1, -1)
    hinges = np.maximum(1 - signs * values, 0) ** 2
    assert score(values, gold).losses == pytest.approx(hinges.mean(axis=1).sum(axis=1))


def test_tiny_differences_beside_an_intercept_are_no_ties():
    signal = np.random.default_rng(1).normal(size=(1, 3, 20))
    gold = np.arange(20) % 3
    scored = score(1e-9 * signal - 1 / 3, gold)
    assert (scored.predicted == signal.argmax(axis=1)).all()
    assert (scored.tallies == score(signal, gold).tallies).all()


def test_rounding_does_not_choose_the_label_of_a_constant_fit():
    values = np.tile([[-1e-17], [1e-17]], (1, 1, 5))
    assert not score(values, [0] * 5).predicted.any()
