"""The fastest thing that a user could write instead: a loop over LinearSVC at a loose tolerance.

One process and thread, with the data loaded and encoded beforehand. Each fit slices its columns,
trains and predicts. A sample spread evenly over a run's own fits is timed, and scaled.
"""

import time
import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_limits

from prepablate_engine.learners.base import Masks, Problem
from prepablate_engine.planning.run import RunPlan


def backward_subsets(plan: RunPlan, removed: list[str]) -> list[Masks]:
    """Every fit of a backward run that removed these sets, in this order."""
    alone = np.eye(len(plan.present), dtype=bool)
    base, subsets = plan.present, [plan.present, *(alone[plan.ranked] | plan.pinned)]
    for name in removed:
        subsets += list(base ^ alone[base & ~plan.pinned])
        base = base ^ alone[plan.grouping.sets.index(name)]
    return subsets


def baseline_seconds(plan: RunPlan, subsets: list[Masks], samples: int) -> float:
    """The folds of a run are alike, so the first stands for all."""
    fold = plan.splits.fold(0)
    y, sets = plan.data.labels.gold[fold.train, 0], plan.grouping.set_of_column
    encoded = Problem(plan.data.dataset.values, fold.train, fold.test, y, [], sets, 0).encode()
    train, test = encoded.train.astype(float), encoded.test.astype(float)
    settings = plan.learner.settings
    model = LinearSVC(C=settings["C"], fit_intercept=settings["intercept"], dual=True, tol=0.1)
    seconds = 0.0
    with (
        threadpool_limits(1),
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
    ):
        for stratum in np.array_split(np.arange(len(subsets)), min(samples, len(subsets))):
            columns = np.flatnonzero(subsets[stratum[len(stratum) // 2]][sets[encoded.source]])
            start = time.perf_counter()
            model.fit(train[:, columns], y).predict(test[:, columns])
            seconds += (time.perf_counter() - start) * len(stratum)
    return seconds * len(plan.splits.scoring)
