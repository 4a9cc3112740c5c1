import numpy as np
import polars as pl
import pytest
from sklearn.model_selection import KFold, StratifiedGroupKFold, StratifiedKFold

from commands import write_study
from prepablate_engine.data.dataset import Dataset
from prepablate_engine.data.folds import assign_folds, hold_out
from prepablate_engine.planning.study import plan_request
from prepablate_engine.settings import Inputs, Method, Request


def instances(labels, groups=None):
    return pl.DataFrame(
        {"labels": [[str(label)] for label in labels], "group": groups, "role": "train"}
    ).cast({"group": pl.String})


def held_out(labels, groups, fraction, seed=0):
    dataset = Dataset("d", "table", instances(labels, groups), pl.DataFrame(), pl.Series(), {})
    return (hold_out(dataset, fraction, seed).instances["role"] == "holdout").to_numpy()


def folds_of(splitter, labels, groups=None):
    folds = np.empty(len(labels), dtype=int)
    for fold, (_, test) in enumerate(splitter.split(labels, labels, groups)):
        folds[test] = fold
    return folds


def unevenness(folds, labels):
    """How far, on average, a fold's part of a label is from its share."""
    parts = [np.bincount(folds[labels == k], minlength=5) / sum(labels == k) for k in set(labels)]
    return abs(np.array(parts) - 0.2).mean()


def grouped(count, seed):
    """Groups of very unequal size, each with its own mix of three labels."""
    draw = np.random.default_rng(seed)
    groups = np.arange(count).repeat(np.ceil(draw.lognormal(1.5, 0.8, count)).astype(int))
    return (draw.random(len(groups)) * draw.uniform(1, 3, count)[groups]).astype(int), groups


@pytest.mark.parametrize("seed", range(5))
def test_groups_stay_whole_and_no_fold_is_empty(seed):
    draw = np.random.default_rng(seed)
    groups = draw.integers(draw.integers(2, 12), size=40)
    folds = assign_folds(instances(draw.integers(6, size=40), groups), 5, seed)
    assert all(len(set(folds[groups == group])) == 1 for group in groups)
    assert set(folds) == set(range(folds.max() + 1))
    assert folds.max() >= 1


@pytest.mark.filterwarnings("ignore:The least populated class")
@pytest.mark.parametrize("seed", range(8))
def test_ungrouped_folds_are_scikit_learns(seed):
    labels, count = np.random.default_rng(seed).geometric(0.3, 60 + seed), 2 + seed
    expected = folds_of(StratifiedKFold(count, shuffle=True, random_state=seed), labels)
    assert assign_folds(instances(labels), count, seed).tolist() == expected.tolist()


def test_labels_may_all_be_rarer_than_the_folds():
    expected = folds_of(KFold(5, shuffle=True, random_state=3), list("aaaabbbcccdd"))
    assert assign_folds(instances("aaaabbbcccdd"), 5, 3).tolist() == expected.tolist()


@pytest.mark.filterwarnings("ignore:The least populated class")
@pytest.mark.parametrize("count", [12, 30, 100])
def test_groups_are_balanced_about_as_well_as_by_scikit_learn(count):
    ours, theirs = 0, 0
    for seed in range(5):
        labels, groups = grouped(count, seed)
        ours += unevenness(assign_folds(instances(labels, groups), 5, seed), labels)
        theirs += unevenness(folds_of(StratifiedGroupKFold(5), labels, groups), labels)
    assert ours < 1.2 * theirs + 0.005


def test_thousands_of_small_groups_make_up_for_a_large_one():
    labels, groups = grouped(5000, 0)
    groups[:4000], labels[-40:] = 0, 3
    groups[-40:] = np.arange(5000, 5040)
    folds = assign_folds(instances(labels, groups), 5, 0)
    assert len(set(zip(groups, folds, strict=True))) == len(set(groups))
    assert unevenness(folds, labels) < 0.002


@pytest.mark.parametrize(
    "sizes", [[900, 400, 150, 60, 10, 5], [20] * 7, range(26, 62, 3), range(1, 60)], ids=len
)
@pytest.mark.parametrize("first_seed", [0, 42])
def test_repeats_divide_the_groups_differently(sizes, first_seed):
    groups = np.arange(len(sizes)).repeat(sizes)
    table = instances(np.arange(len(groups)) % 2, groups)
    repeats = [assign_folds(table, 5, first_seed + repeat) for repeat in range(10)]
    assert len({frozenset(frozenset(groups[f == k]) for k in range(5)) for f in repeats}) == 10


def test_no_seed_leaves_a_label_in_one_fold_if_that_can_be_helped():
    groups = np.arange(6).repeat(10)
    for seed in range(15):
        folds = assign_folds(instances(groups < 2, groups), 5, seed)
        assert folds[0] != folds[10]


@pytest.mark.parametrize("fraction", [0.004, 0.15, 0.33, 0.37, 0.9])
def test_a_holdout_takes_its_share_of_each_label(fraction):
    labels = np.repeat([0, 1, 2], [250, 40, 7])
    held = np.bincount(labels, held_out(labels, None, fraction))
    assert held.sum()
    assert (abs(held - np.bincount(labels) * fraction) < 1).all()


@pytest.mark.parametrize("count", [25, 200, 3000])
@pytest.mark.parametrize("fraction", [0.15, 0.33])
def test_a_holdout_of_groups_comes_near_its_share_of_each_label(count, fraction):
    labels, groups = grouped(count, 1)
    held = held_out(labels, groups, fraction, seed=count)
    assert not set(groups[held]) & set(groups[~held])
    assert np.bincount(labels, held) / np.bincount(labels) == pytest.approx(fraction, abs=0.08)


@pytest.mark.parametrize("fraction", [0.01, 0.99])
@pytest.mark.parametrize("groups", [None, [0, 0, 1, 1]])
def test_neither_side_of_a_holdout_is_empty(fraction, groups):
    assert 0 < held_out("abab", groups, fraction).sum() < 4


@pytest.mark.parametrize("fraction", [0.1, 0.2, 0.25, 0.3])
def test_a_holdout_fraction_is_stratified(tmp_path, fraction):
    train = write_study(tmp_path, ["alpha"], train=200)[0]
    request = Request(Inputs((str(train),)), Method(holdout_fraction=fraction))
    [data] = plan_request(request).datasets
    labels = data.labels.gold[:, 0]
    assert len(data.holdout) == 200 * fraction
    assert np.bincount(labels[data.holdout]) == pytest.approx(np.bincount(labels) * fraction, abs=3)
