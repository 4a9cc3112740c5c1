"""Backward selection down to one set, beside mlxtend's and scikit-learn's own selectors.

    python benchmarks/peers.py [CASE...]

All three get data in memory, the same five folds, accuracy, a linear SVM with C = 1, and one core.
The peers use LinearSVC at its default tolerance. Our time includes starting a worker, storing
every fit, the only fits and the statistics.
"""

import argparse
import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from tempfile import TemporaryDirectory
from typing import Any

from prepablate_engine.machine import THREAD_LIMITS

# Before the libraries that read them are loaded.
os.environ.update(dict.fromkeys(THREAD_LIMITS, "1"))

import numpy as np
from mlxtend import feature_selection as mlxtend
from scipy import sparse
from sklearn import datasets, feature_selection
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import LinearSVC

from prepablate import ablate

FOLDS = StratifiedKFold(5, shuffle=True, random_state=0)


@dataclass(frozen=True)
class Case:
    X: Any
    y: Any
    sets: list[list[int]]

    def model(self) -> Any:
        svm = LinearSVC(random_state=0)
        return svm if sparse.issparse(self.X) else make_pipeline(StandardScaler(), svm)


def table(X: Any, y: Any) -> Case:
    return Case(X, y, [[column] for column in range(X.shape[1])])


def words(instances: int, sets: int, labels: int, width: int = 1000, draws: int = 6) -> Case:
    """Sets of Zipf-distributed indicators, of which the earlier say more about the label."""
    random = np.random.default_rng(0)
    y = random.integers(labels, size=instances)
    shape = instances, sets, draws
    telling = random.random(shape) < 0.3 / np.arange(1, sets + 1)[:, None]
    word = (random.zipf(1.3, shape) + telling * 37 * (y[:, None, None] + 1)) % width
    columns = (word + width * np.arange(sets)[:, None]).ravel().astype(np.int32)
    rows = np.repeat(np.arange(instances, dtype=np.int32), sets * draws)
    X = sparse.csr_array((np.ones(len(rows)), (rows, columns)), (instances, sets * width)).sign()
    return Case(X, y, np.arange(sets * width).reshape(sets, width).tolist())


CASES: dict[str, Callable[[], Case]] = {
    "table-small": lambda: table(*datasets.load_wine(return_X_y=True)),
    "table-medium": lambda: table(
        *datasets.make_classification(10_000, 22, n_informative=10, n_redundant=0, random_state=0)
    ),
    "sparse-small": lambda: words(500, sets=10, labels=4),
    "sparse-medium": lambda: words(2000, sets=16, labels=4),
}


def with_prepablate(case: Case) -> int:
    """Like the other two, it returns the set that is left last."""
    sets = {str(number): columns for number, columns in enumerate(case.sets)}
    with TemporaryDirectory() as folder:
        options = {"store": f"{folder}/store.duckdb", "jobs": 1, "verbose": False}
        study = ablate(case.X, case.y, sets=sets, metric="accuracy", **options)
        return int(study.ranking["feature_set"][0])


def with_mlxtend(case: Case) -> int:
    selector = mlxtend.SequentialFeatureSelector(
        case.model(), forward=False, cv=FOLDS, feature_groups=case.sets
    )
    return case.sets.index(sorted(selector.fit(case.X, case.y).k_feature_idx_))


def with_scikit_learn(case: Case) -> int:
    X, model, count = case.X, case.model(), len(case.sets)
    if count < X.shape[1]:
        # It knows no groups. So it selects among stand-ins, each of which names a row and a set.
        def look_up(cells: Any) -> Any:
            columns = np.concatenate([case.sets[number] for number in cells[0] % count])
            return case.X[cells[:, 0] // count][:, columns]

        X = np.arange(len(case.y) * count).reshape(-1, count)
        model = make_pipeline(FunctionTransformer(look_up), model)
    selector = feature_selection.SequentialFeatureSelector(
        model, n_features_to_select=1, direction="backward", cv=FOLDS
    )
    return int(selector.fit(X, case.y).support_.argmax())


def timed(select: Callable[[Case], int], case: Case) -> tuple[float, int]:
    start = time.perf_counter()
    last = select(case)
    return time.perf_counter() - start, last


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    names = parser.parse_args().cases or CASES
    # The solver is compiled once for an installation, which is no part of a run.
    for warm_up in CASES["table-small"](), words(100, sets=3, labels=3):
        with_prepablate(warm_up)
    print("| Case | Rows | Columns | Sets | prepablate | mlxtend | scikit-learn | Same last set |")
    print("|---" * 8 + "|")
    for name in names:
        case = CASES[name]()
        ours, last = timed(with_prepablate, case)
        peers = [timed(select, case) for select in (with_mlxtend, with_scikit_learn)]
        cells = [
            name,
            *(f"{size:,}" for size in (*case.X.shape, len(case.sets))),
            f"{ours:.1f} s",
            *(f"{seconds:.1f} s ({seconds / ours:.1f} times)" for seconds, _ in peers),
            "yes" if all(theirs == last for _, theirs in peers) else "no",
        ]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
