"""Tables: backward selection down to one set, beside mlxtend's `SequentialFeatureSelector`.

    python benchmarks/peers.py --telco telco.csv
    python benchmarks/peers.py --table wine --learner svm --runs 1

Both sides have the same five folds, the same metric and kind of estimator, and one core. Mlxtend
gets data that is already encoded, and the estimator at its default tolerance. Our time is the whole
call of `ablate(quick=True, jobs=1)`, with the encoding, a new store and the statistics.
"""

import os
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

from prepablate_engine.machine import THREAD_LIMITS

# Before the libraries that read them are loaded.
os.environ.update(dict.fromkeys(THREAD_LIMITS, "1"))

import click
import numpy as np
import polars as pl
from mlxtend.feature_selection import SequentialFeatureSelector
from sklearn import datasets
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

from measuring import RUNS, cpu_seconds
from prepablate import ablate
from prepablate_engine.data.encoding import encode_frame

CLASSIFIERS = {
    "svm": LinearSVC(random_state=0),
    "logistic": LogisticRegression(),
    "ridge": RidgeClassifier(),
    "tree": DecisionTreeClassifier(random_state=0),
}
TABLES: dict[str, Callable[[], Any]] = {
    "wine": partial(datasets.load_wine, return_X_y=True),
    "breast-cancer": partial(datasets.load_breast_cancer, return_X_y=True),
    "3000-by-26": partial(datasets.make_classification, 3000, 26, n_informative=10, random_state=0),
    "regression": partial(datasets.make_regression, 10_000, 40, noise=50, random_state=0),
}


def read_telco(path: Path) -> tuple[pl.DataFrame, Any]:
    table = pl.read_csv(path, null_values=" ", infer_schema_length=None)
    return table.drop("customerID", "Churn"), table["Churn"].to_numpy()


def with_prepablate(X: pl.DataFrame, y: Any, learner: str, metric: str) -> None:
    with TemporaryDirectory() as folder:
        store = f"{folder}/store.duckdb"
        ablate(X, y, learner, metric=metric, quick=True, jobs=1, store=store, verbose=False)


def compare(
    X: pl.DataFrame, y: Any, learner: str, runs: int, clock: Callable[[], float]
) -> list[float]:
    """The median seconds of each side. They take turns, so that a drift in speed hits both."""
    is_numeric = y.dtype.kind == "f"
    metric, splitter = ("r2", KFold) if is_numeric else ("accuracy", StratifiedKFold)
    encoded = encode_frame(X, np.arange(len(y)), np.arange(1))
    selector = SequentialFeatureSelector(
        Ridge() if is_numeric else CLASSIFIERS[learner],
        forward=False,
        scoring=metric,
        cv=splitter(5, shuffle=True, random_state=0),
        feature_groups=[np.flatnonzero(encoded.source == at).tolist() for at in range(X.width)],
    )
    codes = y if is_numeric else np.unique(y, return_inverse=True)[1]
    sides = (
        partial(with_prepablate, X, y, learner, metric),
        partial(selector.fit, encoded.train, codes),
    )
    seconds: list[list[float]] = [[], []]
    for _ in range(runs):
        for side, own in zip(sides, seconds, strict=True):
            start = clock()
            side()
            own.append(clock() - start)
    return list(map(median, seconds))


@click.command(help=__doc__)
@click.option("--table", "tables", multiple=True, type=click.Choice([*TABLES, "telco"]))
@click.option("--learner", "learners", multiple=True, type=click.Choice(list(CLASSIFIERS)))
@click.option("--telco", type=Path, help="IBM's Telco customer churn table, as CSV.")
@RUNS
@click.option("--cpu", is_flag=True, help="Count CPU seconds, for a machine that is not quiet.")
def main(
    tables: tuple[str, ...], learners: tuple[str, ...], telco: Path | None, runs: int, cpu: bool
) -> None:
    if "telco" in tables and not telco:
        raise click.UsageError("Give the table's file with --telco.")
    loaders = TABLES | ({"telco": partial(read_telco, telco)} if telco else {})
    print("| Table | Rows | Columns | Learner | prepablate | mlxtend | Ratio |")
    print("|---|--:|--:|---|--:|--:|--:|")
    for name in tables or loaders:
        X, y = loaders[name]()
        for learner in ["ridge"] if name == "regression" else learners or CLASSIFIERS:
            clock = cpu_seconds if cpu else time.perf_counter
            ours, theirs = compare(pl.DataFrame(X), y, learner, runs, clock)
            times = f"{ours:.2f} s | {theirs:.1f} s | {theirs / ours:.1f}"
            print(f"| {name} | {len(y):,} | {X.shape[1]} | {learner} | {times} |", flush=True)


if __name__ == "__main__":
    main()
