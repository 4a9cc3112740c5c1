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

from prepablate_engine.arrays import Masks
from prepablate_engine.planning.setup import Setup


def baseline_seconds(setup: Setup, subsets: Masks, samples: int) -> float:
    """The folds of a run are alike, so the first stands for all."""
    problem = setup.problem(setup.selection, 0)
    y, sets, encoded = problem.y, problem.set_of_column, problem.encode()
    train, test = encoded.train.astype(float), encoded.test.astype(float)
    settings = setup.learner.settings
    model = LinearSVC(
        C=settings["C"],
        fit_intercept=settings["intercept"],
        class_weight=settings.get("class_weight"),
        dual=True,
        tol=0.1,
    )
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
    return seconds * len(setup.selection.folds)
