"""Starting or resuming a study from Python."""

import sys
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from inspect import cleandoc, signature
from numbers import Real
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from prepablate.data import Part
from prepablate.errors import python_errors
from prepablate.job import Sets, Tell, carry_out, plan_call
from prepablate.study import Study
from prepablate_engine.data.dataset import Role
from prepablate_engine.declaration import built, declared
from prepablate_engine.planning.study import StudyPlan
from prepablate_engine.runner.executor import Executor
from prepablate_engine.runner.inline import InlineExecutor, needs_no_worker
from prepablate_engine.runner.launch import open_executor
from prepablate_engine.runner.orders import Workers
from prepablate_engine.runner.waiting import announced
from prepablate_engine.settings import Inputs, Method, Request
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
    text: Any = (),
    feature_names: Sequence[str] | None = None,
    encode: bool | None = None,
    strategy: str = Method.strategy,
    stop_at: int | None = None,
    task: str | None = None,
    metric: Any = None,
    positive: Any = None,
    sample_weight: Any = None,
    C: float | str | None = None,
    class_weight: str | None = None,
    cv: Any = None,
    repeats: int = Method.repeats,
    groups: Any = None,
    time: Any = None,
    evaluation: Any = None,
    holdout: Any = None,
    seed: int = Method.seed,
    quick: bool = False,
    name: str | None = None,
    store: str | Path = DEFAULT_PATH,
    jobs: int | None = None,
    scheduler: str | None = None,
    verbose: bool = True,
) -> Study:
    """Rank sets of columns by how much a classifier or a regressor needs them.

    Every fit is stored as it ends. After any interruption, the same call resumes.

    Args:
        X: A pandas or polars frame, an array or a sparse matrix.
        y: The labels or numbers to predict, or the name of their column in `X`.
        estimator: A scikit-learn estimator or pipeline, or a learner's short name. By default,
            the fast linear SVM or, for a regression, ridge.
        metric: The name of one of scikit-learn's scorers; or a scorer, from `make_scorer` or as a
            function of `(estimator, X, y)`. By default `balanced_accuracy`, or `r2`.
        sample_weight: How much each row counts, in fits and scores. It may name a column of `X`.
        sets: Each set's columns, by name, pattern or position, in a dictionary or a list; or
            the path of a sets file.
        keep: Sets that are in every fit and have no rank. A number stands for that column's set.
        ignore: Columns to leave out, by name, pattern or position.
        categorical: Likewise, columns of numbers that stand for categories.
        text: Likewise, columns of free text that would not be recognised as such.
        feature_names: Names for the columns of an array or matrix. By default `x0`, `x1`, ...
        encode: Whether to impute, standardise and one-hot encode in each fold. By default yes,
            unless `estimator` holds a `Pipeline` or was set up for particular columns.
        cv: A number of folds, by default 5; a scikit-learn splitter, which is given `groups`; a
            list of `(train, test)` positions; or the column of `X` that names each row's fold.
        time: Each row's date or number, or the name of their column in `X`. Folds then train on
            the past, and a holdout share is the last rows.
        groups: Rows with the same value here stay in one fold. It may name a column of `X`.
        evaluation: `(X, y)` that decides the removals, in place of cross-validation. If `y` names
            a column, a frame will do. Weights may follow, as in `(X, y, sample_weight)`.
        holdout: Likewise, data that is scored and decides nothing; or a share of `X`, such as 0.2.
        store: The results database.
        verbose: Whether to say on standard error how the data was read, and how far the study is.

    Raises:
        AblationError: The data or a setting cannot be used, or a fit failed.
    """
    arguments = dict(locals())

    def tell(note: str) -> None:
        if verbose:
            print(note, file=sys.stderr)

    with python_errors():
        workers = built(Workers, arguments | {"jobs": None if jobs == -1 else jobs})
        scored: dict[Role, Any] = {"evaluation": evaluation, "holdout": holdout}
        if isinstance(holdout, Real):
            arguments["holdout_fraction"] = float(scored.pop("holdout"))
        folds = cv if isinstance(cv, str) else None
        parts: dict[Role, Part] = {"train": Part.of(X, y, groups, sample_weight, time, folds)}
        parts |= {
            role: _part(each, y, sample_weight, time, role)
            for role, each in scored.items()
            if each is not None
        }
        with announced("Reading and checking the data", tell):
            plan = plan_call(parts, arguments, may_guess=True)
        with _executor_for(plan, workers, tell) as executor:
            name = carry_out(plan, Store(store), executor, tell, with_bar=verbose)
    return Study._just_run(name, store, plan)


@contextmanager
def _executor_for(plan: StudyPlan, workers: Workers, tell: Tell) -> Iterator[Executor]:
    if not workers.scheduler and needs_no_worker(plan, workers.jobs):
        # As in any worker. Threads only slow small products down.
        with threadpool_limits(1):
            yield InlineExecutor()
    else:
        with closing(open_executor(workers, plan.request.method.learner, tell)) as executor:
            yield executor


def _part(given: Any, y: Any, weights: Any, time: Any, role: Role) -> Part:
    if not isinstance(time, str | None):
        raise SettingError("time_column", f"name a column that the {role} data has too")
    if not (isinstance(given, tuple | list) and len(given) in (2, 3)):
        if not isinstance(y, str):
            raise SettingError(role, "give a pair, (X, y)")
        given = given, y
    features, labels, *own_weights = given
    if own_weights and weights is None:
        raise SettingError(role, "it has weights, so give the training rows theirs as well")
    named = weights if isinstance(weights, str) else None
    return Part.of(features, labels, weights=own_weights[0] if own_weights else named, time=time)


def _with_declared_settings(docstring: str) -> str:
    """Arguments that mean just what the command line's options do take their help from those."""
    entries, arguments = "", signature(ablate).parameters
    for each in declared(Request, Workers):
        if each.name in arguments and f" {each.name}: " not in docstring:
            choices = f" One of {', '.join(each.offered)}." if each.offered else ""
            default = f" Default: {each.unset}." if each.unset else ""
            entries += f"\n{each.name}: {each.help}{choices}{default}"
    listed, raises = docstring.rsplit("\n\n", 1)
    return f"{listed}{textwrap.indent(entries, '    ')}\n\n{raises}"


ablate.__doc__ = ablate.__doc__ and _with_declared_settings(cleandoc(ablate.__doc__))
