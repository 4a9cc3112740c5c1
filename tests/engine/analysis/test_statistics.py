"""Each statistic against scipy, scikit-learn, enumeration or simulation."""

from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from prepablate_engine.analysis.changes import Changes, loo_tests
from prepablate_engine.analysis.instances import Sample
from prepablate_engine.analysis.ranks import bootstrap_interval, friedman_p, kendall_w
from prepablate_engine.analysis.significance import holm, sign_flip_p
from prepablate_engine.analysis.together import RankedTogether


@pytest.mark.parametrize(("up", "down"), [(0, 1), (5, 0), (3, 3), (2, 9), (400, 470)])
def test_equal_differences_give_mcnemars_exact_test(up, down):
    differences = np.array([1 / 7] * up + [-1 / 7] * down)
    assert sign_flip_p(differences) == pytest.approx(stats.binomtest(up, up + down).pvalue)


@pytest.mark.parametrize("seed", range(10))
def test_unequal_differences_give_the_share_of_all_sign_patterns(seed):
    draw = np.random.default_rng(seed)
    differences = draw.integers(1, 7, 11) * draw.choice([-1, 1, 1], 11)
    sums = np.array(list(product([-1, 1], repeat=11))) @ differences
    expected = np.mean(abs(sums) >= abs(differences.sum()))
    assert sign_flip_p(differences / 300) == pytest.approx(expected)


def test_many_unequal_differences_come_close_to_random_sign_flips():
    draw = np.random.default_rng(0)
    differences = draw.normal(0.1, 1, 400)
    sums = draw.choice([-1, 1], (20_000, 400)) @ differences
    expected = np.mean(abs(sums) >= abs(differences.sum()))
    assert sign_flip_p(differences) == pytest.approx(expected, abs=0.01)


def test_holm():
    corrected = holm(np.array([0.04, 0.001, 0.03, 0.6, 0.7]))
    assert corrected == pytest.approx([0.12, 0.005, 0.12, 1, 1])


def test_kendalls_w_agrees_with_friedmans_test_where_ranks_tie():
    values = np.random.default_rng(0).integers(0, 4, (9, 6)) + np.arange(6) // 2
    expected = stats.friedmanchisquare(*values.T)
    w = kendall_w(values)
    assert w == pytest.approx(expected.statistic / (9 * 5))
    assert friedman_p(w, 9, 6) == pytest.approx(expected.pvalue)
    assert kendall_w(values[:1]) is None
    assert kendall_w(np.ones((3, 1))) is None


def test_rank_intervals_are_scipys_for_many_datasets_and_keep_their_level_for_few():
    draw = np.random.default_rng(0)
    ranks = draw.integers(1, 20, (200, 3)).astype(float)
    expected = stats.bootstrap([ranks], np.mean, method="percentile", rng=0).confidence_interval
    assert bootstrap_interval(ranks) == pytest.approx(np.array(expected), abs=0.06)
    low, high = bootstrap_interval(draw.integers(1, 20, (8, 1000)).astype(float))
    assert np.mean((low <= 10) & (high >= 10)) > 0.92


SCORERS = {
    "accuracy": metrics.accuracy_score,
    "balanced_accuracy": metrics.balanced_accuracy_score,
    "f1_macro": lambda *labels: metrics.f1_score(*labels, average="macro"),
}


@pytest.mark.parametrize("group_size", [1, 4])
@pytest.mark.parametrize("metric", SCORERS)
def test_standard_errors_match_the_jackknife_over_groups(metric, group_size):
    draw = np.random.default_rng(0)
    truth = draw.choice(3, 120, p=[0.5, 0.3, 0.2])
    predicted = np.where(draw.random(120) < 0.6, truth, draw.choice(3, 120))
    left_out = [SCORERS[metric](np.delete(truth, k), np.delete(predicted, k)) for k in range(120)]
    # Copies of an instance within its group add no knowledge.
    units = np.repeat(np.arange(120), group_size)
    sample = Sample(truth[units, None], units, metric)
    error = sample.standard_error(predicted[units], SCORERS[metric](truth, predicted))
    assert error == pytest.approx(np.std(left_out) * 119**0.5, rel=0.04)


def test_the_standard_error_of_auc_matches_its_spread_over_samples():
    truth = np.repeat([0, 1], [140, 60])
    values = np.random.default_rng(0).normal(size=(1000, 200)) + truth
    areas = stats.mannwhitneyu(values[:, 140:], values[:, :140], axis=1).statistic / (140 * 60)
    error = Sample(truth[:, None], np.arange(200), "roc_auc").standard_error(truth, areas.mean())
    assert error == pytest.approx(areas.std(), rel=0.1)


def paired_tests(sample, predictions_of_repeats, folds):
    """The first of each repeat's predictions is the reference's."""
    sets = [f"set{k}" for k in range(1, len(predictions_of_repeats[0]))]
    runs = [
        SimpleNamespace(sets=sets, grouping="g", folds=folds, repeat=repeat)
        for repeat in range(len(predictions_of_repeats))
    ]
    changes = [
        Changes.of(sample, reference, dict(zip(sets, without, strict=True)))
        for reference, *without in predictions_of_repeats
    ]
    return loo_tests(RankedTogether("study", None, runs), changes)


def cross_validated_least_squares(values, labels, sets, draw):
    fold = np.repeat(draw.permutation(len(labels) // 2) % 5, 2)
    predicted = np.empty((sets + 1, len(labels)), dtype=np.int16)
    for left_out, k in product(range(sets + 1), range(5)):
        kept = values[:, np.arange(values.shape[1]) % sets + 1 != left_out]
        train = kept[fold != k]
        weights = np.linalg.solve(train.T @ train, train.T @ (labels[fold != k] - 0.5))
        predicted[left_out, fold == k] = kept[fold == k] @ weights > 0
    return predicted


@pytest.mark.parametrize("repeats", [1, 3])
def test_cross_validated_noise_raises_no_more_false_alarms_than_it_may(repeats):
    draw, labels = np.random.default_rng(0), np.resize([0, 1], 300)
    sample = Sample(labels[:, None], np.arange(300), "accuracy")
    alarms = []
    for _ in range(250):
        values = draw.normal(size=(300, 12))
        fits = [cross_validated_least_squares(values, labels, 2, draw) for _ in range(repeats)]
        alarms.append(any(test.p_holm < 0.05 for test in paired_tests(sample, fits, folds=5)))
    assert np.mean(alarms) <= 0.05


@pytest.mark.parametrize(("units", "group_size"), [(15, 1), (15, 8), (300, 1)])
def test_on_evaluation_instances_tests_and_intervals_keep_their_level(units, group_size):
    draw, unit = np.random.default_rng(0), np.repeat(np.arange(units), group_size)
    sample = Sample(np.zeros((len(unit), 1), dtype=np.int16), unit, "accuracy")
    results = [
        paired_tests(sample, [(draw.random((4, units)) < 0.3)[:, unit]], folds=None)
        for _ in range(300)
    ]
    assert np.mean([any(test.p_holm < 0.05 for test in tests) for tests in results]) <= 0.05
    covered = [test.change_low <= 0 <= test.change_high for tests in results for test in tests]
    assert 0.935 <= np.mean(covered) < 1
    assert results[0][0].by_group == (group_size > 1)
