"""Starting or resuming a study from Python."""

import sys
from collections.abc import Sequence
from contextlib import closing
from numbers import Real
from pathlib import Path
from typing import Any

from prepablate.data import Part
from prepablate.errors import python_errors
from prepablate.job import Job, Sets, as_tuple, carry_out, whole_number
from prepablate.study import Study
from prepablate_engine.data.dataset import Role
from prepablate_engine.runner.launch import open_executor
from prepablate_engine.runner.orders import Workers
from prepablate_engine.settings import Inputs, Method
from prepablate_store import DEFAULT_PATH
from prepablate_store.errors import SettingError
from prepablate_store.store import Store


def ablate(
    X: Any,
    y: Any,
    estimator: Any = None,
    *,
    sets: Sets | None = None,
    by: str | Sequence[str] = (),
    prefix_separator: str = Inputs.prefix_separator,
    keep: str | Sequence[str] = (),
    ignore: Any = (),
    categorical: Any = (),
    feature_names: Sequence[str] | None = None,
    encode: bool | None = None,
    strategy: str = Method.strategy,
    metric: str | None = None,
    C: float | None = None,
    cv: int | None = None,
    repeats: int = Method.repeats,
    groups: Any = None,
    evaluation: Any = None,
    holdout: Any = None,
    seed: int = Method.seed,
    name: str | None = None,
    store: str | Path = DEFAULT_PATH,
    jobs: int | None = None,
    scheduler: str | None = None,
    verbose: bool = True,
) -> Study:
    """Rank sets of columns by how much a classifier needs them.

    Every fit is stored as it ends. After any interruption, the same call resumes.

    Args:
        X: A pandas or polars frame, an array or a sparse matrix.
        y: The labels, or the name of their column in `X`.
        estimator: A scikit-learn classifier or pipeline, or a learner's short name. By default,
            the fast linear SVM.
        sets: Each set's columns, by name, pattern or position, in a dictionary or a list; or
            the path of a sets file.
        by: `column`, `prefix` or `sets`, or several. By default `sets` if given, else `column`.
        prefix_separator: Where `by="prefix"` cuts a name.
        keep: Sets that are in every fit and have no rank.
        ignore: Columns to leave out.
        categorical: Columns of numbers that stand for categories.
        feature_names: Names for the columns of an array or matrix. By default `x0`, `x1`, ...
        encode: Whether to impute, standardise and one-hot encode in each fold. By default yes,
            unless `estimator` is or holds a `Pipeline`, which gets the columns as they are.
        strategy: `backward`, `forward` or `loo`.
        metric: `balanced_accuracy` (the default), `accuracy`, `f1_macro` or `roc_auc`.
        C: The default SVM's cost of errors. By default 1.
        cv: The number of stratified folds. By default 5.
        repeats: How many times to cross-validate, with reshuffled folds.
        groups: Rows with the same value here stay in one fold. It may name a column of `X`.
        evaluation: `(X, y)` that decides the removals, in place of cross-validation. If `y` names
            a column, a frame will do.
        holdout: Likewise, data that is scored and decides nothing; or a share of `X`, such as 0.2.
        seed: For the folds, the holdout, and estimators whose `random_state` is `None`.
        name: The study's name in the store.
        store: The results database.
        jobs: Worker processes. By default, what the cores and memory allow.
        scheduler: The address of a Dask scheduler, whose workers then make the fits.
        verbose: Whether to say on standard error how the data was read, and how to watch.

    Raises:
        AblationError: The data or a setting cannot be used, or a fit failed.
    """

    def tell(note: str) -> None:
        if verbose:
            print(note, file=sys.stderr)

    with python_errors():
        workers = Workers(None if jobs in (None, -1) else whole_number("jobs", jobs, 1), scheduler)
        fraction = float(holdout) if isinstance(holdout, Real) else None
        scored: dict[Role, Any] = {"evaluation": evaluation}
        scored["holdout"] = holdout if fraction is None else None
        parts: dict[Role, Part] = {"train": Part.of(X, y, groups)}
        parts |= {role: _part(each, y, role) for role, each in scored.items() if each is not None}
        method = Method(
            strategy,
            C=C,
            metric=metric,
            cv=cv,
            holdout_fraction=fraction,
            seed=seed,
            repeats=repeats,
            keep=as_tuple(keep),
        )
        job = Job(
            parts,
            estimator,
            method,
            sets=sets,
            by=by,
            prefix_separator=prefix_separator,
            ignore=ignore,
            categorical=categorical,
            feature_names=feature_names,
            encode=encode,
            name=name,
        )
        # Workers load their libraries while the study is planned.
        with closing(open_executor(workers, job.learner_name, tell)) as executor:
            plan, _ = job.plan()
            return Study(carry_out(plan, Store(store), executor, tell), store)


def _part(given: Any, y: Any, role: Role) -> Part:
    if isinstance(given, tuple | list) and len(given) == 2:
        return Part.of(*given)
    if not isinstance(y, str):
        raise SettingError(role, "give a pair, (X, y)")
    return Part.of(given, y)
