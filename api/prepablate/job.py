"""One study of data in memory, from the arguments of a call to its last fit."""

import shlex
import time
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from prepablate import containers
from prepablate.data import Data, Part
from prepablate.raw import RawEstimator, holds_pipeline
from prepablate_engine.data.dataset import Dataset, Role
from prepablate_engine.learners.base import Learner
from prepablate_engine.learners.catalogue import build_classifier, check_classifier, standard_name
from prepablate_engine.learners.estimator import estimator_learner
from prepablate_engine.planning.method import check_method
from prepablate_engine.planning.study import StudyPlan, check_plan, plan_datasets
from prepablate_engine.runner.engine import Engine
from prepablate_engine.runner.executor import Executor
from prepablate_engine.runner.following import Follower
from prepablate_engine.runner.intake import Intake
from prepablate_engine.runner.waiting import announced
from prepablate_engine.settings import RANKING_STRATEGIES, Inputs, Method, Request
from prepablate_store.errors import SettingError, UserError
from prepablate_store.lock import recorded_owner
from prepablate_store.ownership import Ownership
from prepablate_store.reads.studies import list_runs
from prepablate_store.store import Store

WAIT_SECONDS = 0.2

Sets = Mapping[str, Any] | Sequence[Any] | str | Path
Tell = Callable[[str], None]


@dataclass(frozen=True)
class Job:
    """The fields are the arguments of `ablate`, where they are explained."""

    parts: Mapping[Role, Part]
    estimator: Any
    method: Method
    sets: Sets | None = None
    by: str | Sequence[str] = ()
    prefix_separator: str = Inputs.prefix_separator
    ignore: Any = ()
    categorical: Any = ()
    feature_names: Sequence[str] | None = None
    encode: bool | None = None
    name: str | None = None

    @property
    def learner_name(self) -> str:
        if self.estimator is None or isinstance(self.estimator, str):
            return standard_name(self.estimator or "svm")
        if isinstance(self.estimator, type):
            raise SettingError("learner", f"give an instance, as in {self.estimator.__name__}()")
        kind = type(self.estimator)
        return standard_name(f"{kind.__module__.partition('._')[0]}.{kind.__name__}")

    def plan(self) -> tuple[StudyPlan, Data]:
        given = self.method
        method = replace(
            given,
            learner=self.learner_name,
            cv=None if given.cv is None else whole_number("cv", given.cv, 2),
            seed=whole_number("seed", given.seed, 0),
            repeats=whole_number("repeats", given.repeats, 1),
        )
        evaluation = "evaluation" in self.parts
        check_method(method, evaluation=evaluation, holdout="holdout" in self.parts)
        if method.strategy not in RANKING_STRATEGIES:
            raise SettingError("strategy", f"choose from {', '.join(RANKING_STRATEGIES)}")
        classifier = self._classifier()
        encode = not holds_pipeline(classifier) if self.encode is None else self.encode
        if classifier is None and not encode:
            raise SettingError("encode", "the default SVM always has a table's columns encoded")
        data = Data(self.parts, self.feature_names)
        sets_file = Path(self.sets).absolute() if isinstance(self.sets, str | Path) else None
        inputs = Inputs(
            by=as_tuple(self.by),
            sets=str(sets_file) if sets_file else None,
            prefix_separator=self.prefix_separator,
            ignore=tuple(data.by_name(self.ignore)),
            categorical=tuple(data.by_name(self.categorical)),
        )
        sets = None if sets_file else self.sets
        dataset = data.dataset(inputs, sets, encode=encode)
        learner = (
            None if classifier is None else _learner(classifier, method, data, dataset, encode)
        )
        request = Request(inputs, method, self.name)
        plan = plan_datasets(request, [dataset], evaluation=evaluation, learner=learner)
        check_plan(plan)
        if all(run.skip_reason for run in plan.runs):
            raise UserError(f"There is nothing to study: {plan.runs[0].skip_reason}.")
        return plan, data

    def _classifier(self) -> Any:
        if (name := self.learner_name) == "svm":
            return None
        if isinstance(self.estimator, str):
            return build_classifier(name, {})
        check_classifier(self.estimator, name)
        return self.estimator


def as_tuple(names: str | Sequence[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


def whole_number(option: str, given: Any, least: int) -> int:
    """A search's grid may hold numpy's integers, which cannot be stored as JSON."""
    if not isinstance(given, Integral) or int(given) < least:
        raise SettingError(option, f"give a whole number from {least} up, and not {given!r}")
    return int(given)


def _learner(
    classifier: Any, method: Method, data: Data, dataset: Dataset, encode: bool
) -> Learner:
    learner = estimator_learner(method.learner, classifier, method)
    # Which order labels have depends on their type.
    settings = learner.settings | {"labels": repr(np.array([*data.label_values.values()]).dtype)}
    learner = replace(learner, settings=settings, label_values=data.label_values)
    if encode:
        return learner
    given = data.features
    types = given.dtypes if containers.column_labels(given) else [given.dtype]
    form = [containers.kind_of(given), data.columns.names, list(map(repr, types))]
    return RawEstimator(
        **vars(replace(learner, settings=settings | {"given": form})),
        features=containers.take_rows(given, data.rows),
        places=np.array([data.columns.find(name) for name in dataset.columns]),
    )


def carry_out(plan: StudyPlan, store: Store, executor: Executor, tell: Tell) -> str:
    """Be the store's engine until the study has finished, and return its name."""
    intake = Intake.of(plan)
    for note in intake.notes:
        tell(note)
    studies: list[str] = []

    def started(names: list[str]) -> None:
        stored()
        studies.extend(names)
        tell(f"To watch {names[0]!r}: {shlex.join(['prepablate', '--store', str(store.path)])}")
        reporting.callback(Follower(store, names, tell).close)

    with _own(store, tell) as ownership, ExitStack() as reporting:
        stored = reporting.enter_context(announced("Storing the study", tell))
        Engine(store, ownership, executor).run(intake, started)
    runs = store.read(lambda reader: list_runs(reader, studies[0]))
    for run in runs:
        if run.status not in ("finished", "skipped"):
            problem = f"failed: {run.reason}" if run.status == "failed" else "was stopped."
            raise UserError(
                f"The study {run.study!r} {problem}\nThe same call goes on from where it ended."
            )
    if unconverged := sum(run.fits_not_converged for run in runs):
        warnings.warn(f"{unconverged:,} fits did not converge.", ConvergenceWarning, stacklevel=3)
    return studies[0]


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
