"""Which studies from Python run in the calling process."""

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

from prepablate import ablate, ablation

X = np.random.default_rng(0).normal(size=(60, 3))
y = X[:, 1] > 0


class WorkersStartedError(BaseException):
    pass


@pytest.fixture(autouse=True)
def no_workers(monkeypatch):
    def refuse(*_):
        raise WorkersStartedError

    monkeypatch.setattr(ablation, "open_executor", refuse)


@pytest.mark.parametrize(
    ("learner", "jobs"), [("svm", None), ("logistic", 1), (DecisionTreeClassifier(), 1)]
)
def test_a_small_table_needs_no_worker(learner, jobs, tmp_path):
    study = ablate(X, y, learner, jobs=jobs, store=tmp_path / "s.duckdb", verbose=False)
    assert study.ranking["feature_set"][0] == "x1"


@pytest.mark.parametrize(
    ("values", "learner", "jobs"),
    [
        (X, "svm", 2),
        (X, "tree", None),
        (X, make_pipeline(DecisionTreeClassifier()), 1),
        (csr_array(X * (X > 1)), "svm", 1),
    ],
)
def test_what_may_be_slow_or_may_crash_gets_workers(values, learner, jobs, tmp_path):
    with pytest.raises(WorkersStartedError):
        ablate(values, y, learner, jobs=jobs, store=tmp_path / "s.duckdb", verbose=False)
