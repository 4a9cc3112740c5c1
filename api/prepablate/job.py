"""One study of data in memory, from the arguments of a call to its last fit."""

import shlex
import time
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import Any

from joblib import effective_n_jobs
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import Pipeline

from prepablate.conversion import as_series
from prepablate.data import Data, Part
from prepablate.notebook import progress_bar
from prepablate.scorers import own_scorer
from prepablate.splits import is_own_folds, own_splits
from prepablate_engine.data.column_types import as_text
from prepablate_engine.data.containers import take_rows
from prepablate_engine.data.dataset import Role
from prepablate_engine.declaration import built
from prepablate_engine.learners.base import Learner
from prepablate_engine.learners.boosters import clonable
from prepablate_engine.learners.catalogue import (
    build_estimator,
    require_estimator,
    standard_name,
    task_of,
    task_of_learner,
)
from prepablate_engine.learners.column_settings import ColumnSettings, holds
from prepablate_engine.learners.estimator import estimator_learner
from prepablate_engine.learners.feeding import Feeding
from prepablate_engine.learners.file_frames import frame_for
from prepablate_engine.learners.linear_classifiers import on_shared_solver
from prepablate_engine.metrics import metric_named
from prepablate_engine.metrics.base import Metric
from prepablate_engine.planning.method import check_method, with_defaults
from prepablate_engine.planning.study import StudyPlan, check_plan, plan_datasets
from prepablate_engine.planning.task import task_asked_for
from prepablate_engine.runner.engine import Engine
from prepablate_engine.runner.executor import Executor
from prepablate_engine.runner.following import Follower, watched
from prepablate_engine.runner.inline import InlineExecutor
from prepablate_engine.runner.local import LocalExecutor
from prepablate_engine.runner.preparation import PlannedOrder
from prepablate_engine.runner.waiting import announced
from prepablate_engine.search import RANKING_STRATEGIES
from prepablate_engine.settings import Inputs, Method, Request
from prepablate_engine.wording import counted
from prepablate_store.errors import SettingError, UserError
from prepablate_store.lock import recorded_owner
from prepablate_store.ownership import Ownership
from prepablate_store.reads.studies import Run
from prepablate_store.store import Store

WAIT_SECONDS = 0.2

Sets = Mapping[str, Any] | Sequence[Any] | str | Path
Tell = Callable[[str], None]


def _learner_name(estimator: Any) -> str:
    """An instance goes by its import path and never by a short name, so it is used as given."""
    if estimator is None or isinstance(estimator, str):
        return estimator or "svm"
    if isinstance(estimator, type):
        raise SettingError("learner", f"give an instance, as in {estimator.__name__}()")
    return f"{type(estimator).__module__.partition('._')[0]}.{type(estimator).__name__}"


def plan_call(
    parts: Mapping[Role, Part], arguments: Mapping[str, Any], *, may_guess: bool
) -> StudyPlan:
    """`arguments` are named as those of `ablate`. Most of them are declared settings."""
    settings, scorer = _settings(arguments, weighted=parts["train"].weights is not None)
    data = Data(parts, arguments.get("feature_names"), settings["task"])
    cv = arguments["cv"]
    splits = own_splits(cv, parts["train"], data.rows) if is_own_folds(cv) else None
    request = _request(settings, data, parts)
    method, evaluation = request.method, "evaluation" in parts

    classifier = _classifier(arguments["estimator"], method.learner, regression=data.is_regression)
    columns = ColumnSettings.of(classifier, data.columns.names)
    encode = _is_to_be_encoded(arguments["encode"], classifier, columns)
    sets = None if request.inputs.sets else arguments["sets"]
    dataset = data.dataset(request.inputs, sets, encode=encode, may_guess=may_guess)
    method = replace(method, keep=tuple(data.set_names(arguments["keep"], dataset)))
    learner: Learner | None = None
    if classifier is not None:
        given = None if encode else take_rows(data.features, data.rows)
        if encode and arguments["encode"] is None:
            given = frame_for(dataset, classifier, columns)
        feeding = Feeding.of(dataset, columns, given)
        filled = with_defaults(method, dataset, evaluation=evaluation)
        learner = estimator_learner(classifier, filled, feeding, data.label_values)
        if not (scorer and scorer.wants_estimator):
            learner = on_shared_solver(learner, method, dataset.values)
    request = replace(request, method=method)
    plan = plan_datasets(
        request, [dataset], evaluation=evaluation, learner=learner, scorer=scorer, splits=splits
    )
    check_plan(plan)
    if all(run.skip_reason for run in plan.runs):
        samples = counted(len(plan.datasets[0].train), "sample")
        raise UserError(f"There is nothing to study in {samples}: {plan.runs[0].skip_reason}.")
    return plan


def _settings(
    arguments: Mapping[str, Any], *, weighted: bool
) -> tuple[dict[str, Any], Metric | None]:
    """The arguments with names in the place of Python's objects, and the user's scorer if any."""
    metric, positive, scorer = arguments["metric"], arguments["positive"], None
    if callable(metric):
        metric, scorer = own_scorer(metric, weighted=weighted)
    settings = {
        **arguments,
        "learner": _learner_name(arguments["estimator"]),
        "metric": metric,
        "positive": None if positive is None else as_text(as_series("positive", [positive]))[0],
    }
    return settings | {"task": _task(settings, scorer)}, scorer


def _request(settings: Mapping[str, Any], data: Data, parts: Mapping[Role, Part]) -> Request:
    sets, cv = settings["sets"], settings["cv"]
    in_engines_terms = {
        "cv": cv if isinstance(cv, Real) else None,
        "sets": Path(sets).absolute() if isinstance(sets, str | Path) else None,
        "by": settings["by"] or (),
        **{name: data.by_name(settings.get(name)) for name in ("ignore", "categorical", "text")},
        # The scored rows are in `parts`, and `keep` has to wait for the dataset's sets.
        **dict.fromkeys(["evaluation", "holdout", "keep"], ()),
    }
    request = built(Request, {**settings, **in_engines_terms})
    check_method(request.method, evaluation="evaluation" in parts, holdout="holdout" in parts)
    if request.method.strategy not in RANKING_STRATEGIES:
        raise SettingError("strategy", f"choose from {', '.join(RANKING_STRATEGIES)}")
    return request


def _task(settings: Mapping[str, Any], scorer: Metric | None) -> str | None:
    """What the arguments say, if anything, before `y` is looked at."""
    method = built(Method, {**settings, "keep": (), "cv": None})
    estimator, task = settings["estimator"], built(Inputs, {"task": settings["task"]}).task
    of_learner = (
        task_of_learner(estimator, {}) if isinstance(estimator, str) else task_of(estimator)
    )
    metric = scorer or (metric_named(method.metric) if method.metric else None)
    return task_asked_for(task, method, metric, of_learner)


def _classifier(estimator: Any, name: str, *, regression: bool) -> Any:
    """`None` stands for the engine's own SVM, or its ridge."""
    if name == "svm":
        return None
    if isinstance(estimator, str):
        return build_estimator(standard_name(name), {}, regression=regression)
    require_estimator(estimator, name)
    return clonable(estimator)


def _is_to_be_encoded(asked: bool | None, classifier: Any, columns: ColumnSettings) -> bool:
    if asked is None:
        return not (columns.certain or holds(classifier, Pipeline))
    if not asked and classifier is None:
        raise SettingError("encode", "the default SVM always has a table's columns encoded")
    if asked and columns.certain:
        cause = f"{columns.certain[0]} refers to your own columns, which encoding would replace"
        raise SettingError("encode", f"{cause}. Leave this argument out")
    return asked


def carry_out(
    plan: StudyPlan, store: Store, executor: Executor, tell: Tell, *, with_bar: bool = False
) -> str:
    """Be the store's engine until the study has finished, and return its name."""
    planned = PlannedOrder.of(plan)
    for note in planned.notes:
        tell(note)
    studies: list[str] = []

    def started(names: list[str]) -> None:
        stored()
        studies.extend(names)
        tell(f"To watch {names[0]!r}: {shlex.join(['prepablate', '--store', str(store.path)])}")
        reporting.callback(Follower(store, names, tell, bar).close)

    with _own(store, tell) as ownership, ExitStack() as reporting:
        bar = reporting.enter_context(progress_bar(wanted=with_bar))
        stored = reporting.enter_context(announced("Storing the study", tell))
        Engine(store, ownership, executor).run(planned, started)
        with ownership.writer.reading() as reader:
            jobs = watched(reader, studies[0])
    for run in jobs:
        if run.status not in ("finished", "skipped"):
            problem = f"failed: {run.reason}" if run.status == "failed" else "was stopped."
            raise UserError(
                f"The study {run.study!r} {problem}\nThe same call goes on from where it ended."
            )
    if unconverged := sum(run.fits_not_converged for run in jobs if isinstance(run, Run)):
        warnings.warn(f"{unconverged:,} fits did not converge.", ConvergenceWarning, stacklevel=3)
    return studies[0]


def carry_out_quietly(plan: StudyPlan, store: Store, jobs: int | None) -> str:
    """`jobs` is as scikit-learn's `n_jobs`. With one, fits are made in this process."""

    def say_nothing(note: str) -> None:
        """A selector may be fitted hundreds of times in one search."""

    jobs, learner = effective_n_jobs(jobs), plan.request.method.learner
    executor = InlineExecutor() if jobs == 1 else LocalExecutor(jobs, learner, say_nothing)
    with closing(executor):
        return carry_out(plan, store, executor, say_nothing)


def _own(store: Store, tell: Tell) -> Ownership:
    """Data in memory cannot be handed to another engine, so wait for that one to end."""
    told = False
    while not (ownership := Ownership.acquire(store.path)):
        if not told:
            tell(
                f"Waiting for {recorded_owner(store.path) or 'an engine'}, which has {store.path}."
            )
            told = True
        time.sleep(WAIT_SECONDS)
    return ownership
