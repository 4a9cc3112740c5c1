import numpy as np
import polars as pl
import pytest

from commands import write_study
from prepablate_engine.data.folds import assign_folds
from prepablate_engine.planning.study import plan_request
from prepablate_engine.settings import Inputs, Method, Request


def instances(labels, groups=None):
    return pl.DataFrame(
        {"labels": [[str(label)] for label in labels], "group": groups or [None] * len(labels)},
        schema_overrides={"group": pl.String},
    )


@pytest.mark.parametrize("seed", range(5))
def test_groups_stay_whole_and_no_fold_is_empty(seed):
    draw = np.random.default_rng(seed)
    groups = draw.integers(draw.integers(2, 12), size=40)
    folds = assign_folds(instances(draw.integers(6, size=40), list(map(str, groups))), 5, seed)
    assert all(len(set(folds[groups == group])) == 1 for group in groups)
    assert set(folds) == set(range(folds.max() + 1))
    assert folds.max() >= 1


def test_labels_may_all_be_rarer_than_the_folds():
    assert np.bincount(assign_folds(instances("aaaabbbccc"), 5, 0)).tolist() == [2] * 5


@pytest.mark.parametrize("fraction", [0.1, 0.2, 0.25, 0.3])
def test_a_holdout_fraction_is_stratified(tmp_path, fraction):
    train = write_study(tmp_path, ["alpha"], train=200)[0]
    request = Request(Inputs((str(train),)), Method(holdout_fraction=fraction))
    [data] = plan_request(request).datasets
    labels = data.labels.gold[:, 0]
    assert len(data.holdout) == 200 * fraction
    assert np.bincount(labels[data.holdout]) == pytest.approx(np.bincount(labels) * fraction, abs=3)
