"""The cost of statistics and reports, and the speed of `rfe` beside a plain LinearSVC loop.

python benchmarks/reports.py ../shared/data/features --study-store whole.duckdb
"""

import argparse
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

from measuring import measure

# The second is what it takes to drop the same features as `rfe` does.
TOLERANCES = (1e-4, 1e-10)


def seconds(*arguments: object) -> float:
    return measure(*arguments).seconds


def inputs(features: Path, dataset: str) -> list[object]:
    train, test = (features / part / f"{dataset}.feats.zst" for part in ("train", "test"))
    return [train, "--eval", test, "--jobs", 1]


def in_a_new_process(timing: Callable[..., float], *arguments: object) -> float:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(timing, *arguments).result()


def concluding(store: Path) -> float:
    """The CPU time that statistics and the report add to a run, with their imports."""
    import prepablate_engine.runner.engine  # noqa: F401
    import prepablate_tui.progress  # noqa: F401
    from prepablate_store.ownership import Ownership
    from prepablate_store.reads.studies import find_study
    from prepablate_store.studies import store_summary

    with Ownership.acquire(store) as ownership, ownership.writer.transaction() as transaction:
        study = find_study(transaction, None).study
        start = time.process_time()
        from prepablate_engine.analysis.summary import summarise
        from prepablate_tui.reports.build import conclusion
        from prepablate_tui.reports.plain import as_table

        store_summary(transaction, study, summarise(transaction, study))
        as_table(conclusion(transaction, study)[2])
        return time.process_time() - start


def plain_elimination(features: Path, dataset: str, tolerance: float) -> float:
    """Its fits and predictions alone, without start-up or reading."""
    import numpy as np
    from sklearn.svm import LinearSVC

    from prepablate_engine.planning.reading import read_datasets
    from prepablate_engine.settings import Inputs

    train_file, _, test_file, *_ = map(str, inputs(features, dataset))
    [data] = read_datasets(Inputs(train=(train_file,), evaluation=(test_file,)), None)
    train, test = (data.values[data.rows(role)].astype(float) for role in ("train", "evaluation"))
    labels = data.instances["labels"].list.first().to_numpy()[data.rows("train")]
    start, kept = time.perf_counter(), np.unique(train.indices)
    while len(kept):
        model = LinearSVC(C=0.01, fit_intercept=False, dual=True, tol=tolerance, max_iter=10**6)
        model.fit(train[:, kept], labels).predict(test[:, kept])
        order = np.argsort(-np.square(model.coef_).sum(axis=0), kind="stable")
        kept = np.sort(kept[order[: 2 ** (len(kept) - 1).bit_length() // 2]])
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("features", type=Path, help="the folder that holds train/ and test/")
    parser.add_argument("--study-store", type=Path, help="a store whose newest study to report on")
    options = parser.parse_args()
    with TemporaryDirectory() as name:
        scratch = Path(name)
        store = scratch / "over.duckdb"
        seconds("run", *inputs(options.features, "over"), "--by", "combo", "--store", store)
        cost = min(in_a_new_process(concluding, store) for _ in range(3))
        print(f"Statistics and report after over, combo: {cost:.2f} s of CPU", flush=True)

        for suffix in ("txt", "csv", "tex", "html") if options.study_store else ():
            arguments = "--store", options.study_store, "--out", scratch / f"report.{suffix}"
            print(f"report as {suffix}: {seconds('report', *arguments):.1f} s", flush=True)

        ours = seconds("rfe", *inputs(options.features, "of"), "--store", scratch / "of.duckdb")
        print(f"rfe on of, the whole command: {ours:.1f} s", flush=True)
        for tolerance in TOLERANCES:
            plain = plain_elimination(options.features, "of", tolerance)
            print(f"LinearSVC, tol={tolerance:g}: {plain:.1f} s, {plain / ours:.1f} times as long")


if __name__ == "__main__":
    main()
