"""The unit of work, and the worker's side of it.

A task's result depends only on the task and its run's brief. What a worker remembers between
tasks only makes it faster, so any task can be given to another worker at any time.
"""

import time
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from prepablate_engine.learners.answers import Scored, score_answers
from prepablate_engine.learners.base import Answers, Learner, Problem, Session, Subsets
from prepablate_store.errors import UserError


@dataclass(frozen=True)
class Brief:
    """All that a worker needs to know of a run. It is sent once, with the first task."""

    learner: Learner
    problems: list[Problem]
    """By fold."""
    needs_values: bool


@dataclass(frozen=True)
class Seat:
    """The part of a run that one session serves from round to round."""

    fold: int
    labels: tuple[int, ...]
    stripe: int = 0
    """Which of the candidates, where they are split as well."""


@dataclass(frozen=True)
class Task:
    brief: Brief | None
    seat: Seat
    seats: frozenset[Seat]
    """All that are in use. Sessions of other seats can go."""
    subsets: Subsets


@dataclass(frozen=True)
class LabelShare:
    """Decision values for some of the labels, which the engine joins with the others'."""

    answers: Answers
    seconds: NDArray[np.float64]


@dataclass(frozen=True)
class Failure:
    cause: str


Result = Scored | LabelShare
"""For the first few of a task's subsets."""


class Workbench:
    def __init__(self) -> None:
        self.brief: Brief | None = None
        self._sessions: dict[Seat, Session] = {}

    def run(self, task: Task) -> Result | Failure:
        try:
            return self._run(task)
        except Exception as error:
            # A session that raised may be in any state.
            self._sessions.clear()
            kind = "" if isinstance(error, UserError) else f"{type(error).__name__}: "
            return Failure(f"{kind}{error}")

    def _run(self, task: Task) -> Result:
        started = time.perf_counter()
        if task.brief:
            self.brief, self._sessions = task.brief, {}
        assert self.brief
        self._sessions = {seat: s for seat, s in self._sessions.items() if seat in task.seats}
        problem = self.brief.problems[task.seat.fold]
        if task.seat not in self._sessions:
            share = np.array(task.seat.labels)
            self._sessions[task.seat] = self.brief.learner.open(problem, share)
        answers = self._sessions[task.seat].fit(task.subsets)
        if answers.values is not None and not np.isfinite(answers.values.sum()):
            raise UserError("a fit gave NaN or infinite decision values")
        if answers.values is None and self.brief.needs_values:
            raise UserError(
                "the metric needs decision values or probabilities; the learner has none"
            )
        count = len(answers.converged)
        seconds = np.full(count, (time.perf_counter() - started) / count)
        if len(task.seat.labels) < len(problem.labels):
            return LabelShare(answers, seconds)
        return score_answers(answers, seconds, self.brief.needs_values)
