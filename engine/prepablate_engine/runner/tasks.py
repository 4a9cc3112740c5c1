"""The unit of work, and the worker's side of it.

A task's result depends only on the task and its setup's data. What a worker remembers between
tasks only makes it faster, so any task can be given to another worker at any time.
"""

import time
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from prepablate_engine.arrays import Floats
from prepablate_engine.learners.base import Answers, Learner, Problem, Session, Subsets
from prepablate_engine.learners.scoring import Scored, Scoring
from prepablate_engine.runner.executor import Lost
from prepablate_store.errors import UserError


class SessionKey(NamedTuple):
    """The part of a job that one of a learner's sessions serves from round to round."""

    setup_id: str
    split: str
    fold: int
    labels: tuple[int, ...]
    stripe: int = 0
    """Which of the candidates, where they are shared out as well."""


@dataclass(frozen=True)
class SetupData:
    """The large things that all of a setup's folds have in common."""

    learner: Learner
    values: Any


@dataclass(frozen=True)
class Task:
    job_id: str
    key: SessionKey
    subsets: Subsets
    data: SetupData | None
    """Only with the first task of a setup that a worker gets."""
    opening: tuple[Problem, Scoring] | None
    """Only with a session's first task. The problem comes without its values."""
    closing: frozenset[SessionKey]
    """The sessions that the worker is to let go."""


@dataclass(frozen=True)
class LabelShare:
    """Decision values for some of the labels, which the engine joins with the others'."""

    answers: Answers
    seconds: Floats


@dataclass(frozen=True)
class Failure:
    cause: str


Result = Scored | LabelShare
"""For the first few of a task's subsets."""
Reply = Result | Failure | Lost


class TaskRunner:
    """One worker's memory of the job that it is working on."""

    def __init__(self) -> None:
        self._job_id = ""
        self._data: dict[str, SetupData] = {}
        self._sessions: dict[SessionKey, tuple[Session, Scoring, int]] = {}

    def run(self, task: Task) -> Reply:
        if task.job_id != self._job_id:
            self._job_id, self._data, self._sessions = task.job_id, {}, {}
        for key in task.closing:
            self._sessions.pop(key, None)
        if task.data:
            self._data[task.key.setup_id] = task.data
        if task.key.setup_id not in self._data or not (task.opening or task.key in self._sessions):
            return Lost("was restarted")
        try:
            return self._run(task)
        except Exception as error:
            # A session that raised may be in any state.
            self._sessions.clear()
            kind = "" if isinstance(error, UserError) else f"{type(error).__name__}: "
            return Failure(f"{kind}{error}")

    def _run(self, task: Task) -> Result:
        started = time.perf_counter()
        if task.opening:
            data, (problem, scoring) = self._data[task.key.setup_id], task.opening
            problem = replace(problem, values=data.values)
            session = data.learner.open(problem, np.array(task.key.labels))
            self._sessions[task.key] = session, scoring, len(problem.labels)
        session, scoring, labels = self._sessions[task.key]
        answers = session.fit(task.subsets)
        if answers.values is not None and not np.isfinite(answers.values.sum()):
            raise UserError("a fit gave NaN or infinite decision values")
        count = len(answers.converged)
        seconds = np.full(count, (time.perf_counter() - started) / count)
        if len(task.key.labels) < labels:
            return LabelShare(answers, seconds)
        return scoring.score(answers, seconds)
