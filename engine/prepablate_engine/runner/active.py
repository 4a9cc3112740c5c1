"""A job under way: it turns its search's batches into tasks for its team of workers."""

import time
from collections import deque
from dataclasses import dataclass, field, replace

from scipy.sparse import csr_array

from prepablate_engine.planning.job import Job
from prepablate_engine.runner.batch import Batch
from prepablate_engine.runner.division import Assignment, divide
from prepablate_engine.runner.executor import Lost
from prepablate_engine.runner.ledger import Ledger
from prepablate_engine.runner.tasks import Failure, LabelShare, Reply, SessionKey, SetupData, Task
from prepablate_store.errors import UserError

MAX_LOSSES = 3
NO_VALUES = csr_array((0, 0))
# A new worker makes every session start cold, which is not worth it near the end.
WORTH_REGROUPING_SECONDS = 3


@dataclass
class Held:
    """What one worker has in memory of the job."""

    setups: set[str] = field(default_factory=set)
    sessions: dict[SessionKey, int] = field(default_factory=dict)
    """Their bytes, oldest first."""


class ActiveJob:
    """Methods raise `UserError` when the job fails."""

    def __init__(self, job: Job, ledger: Ledger, team: list[str], session_bytes: int) -> None:
        """The team's sessions together may take `session_bytes`, and one each in any case."""
        self.job = job
        self.team = team
        self.finished = False
        self._ledger = ledger
        self._session_bytes = session_bytes
        self._setups = {setup.setup_id: setup for setup in job.setups}
        self._steps = job.steps(ledger.record)
        self._held: dict[str, Held] = {}
        self._batches: list[Batch] = []
        self._queue: deque[Assignment] = deque()
        self._keys: set[SessionKey] = set()
        self._open_assignments = 0
        self._is_cramped = False
        self._batch_started = time.monotonic()

    def advance(self) -> None:
        """If the last batches are in, go on to the next ones that have fits to make."""
        while not self._open_assignments and not self.finished:
            try:
                fits = [batch.hand_over() for batch in self._batches]
                wanted = self._steps.send(fits) if self._batches else next(self._steps)
            except StopIteration:
                self.finished = True
                return
            self._batches = [
                Batch(self._setups[each.space.setup_id], self._ledger, each) for each in wanted
            ]
            if any(any(batch.missing) for batch in self._batches):
                self._queue_batches()

    def _queue_batches(self) -> None:
        self._ledger.latest_predictions.clear()
        needed = {b.session_name: b.setup.session_bytes * len(b.missing) for b in self._batches}
        self._is_cramped = sum(needed.values()) > self._session_bytes
        assignments = divide(self._batches, max(len(self.team), 1), by_fold=self._is_cramped)
        self._keys = {each.key for each in assignments}
        self._queue = deque(each for each in assignments if each.fits)
        self._open_assignments = len(self._queue)
        self._batch_started = time.monotonic()

    def could_use_more_workers(self) -> bool:
        if not self.job.setups[0].learner.shares_work:
            return len(self._queue) > 0
        if self._open_assignments or not self._batches:
            return False
        last_fits = sum(len(batch.wanted.trials) for batch in self._batches)
        fits_left = self.job.fits_total - len(self._ledger.trials)
        seconds_left = (time.monotonic() - self._batch_started) * fits_left / max(last_fits, 1)
        return seconds_left > WORTH_REGROUPING_SECONDS

    def next_task(self, worker: str) -> tuple[Assignment, Task] | None:
        for each in self._queue:
            if each.place is None or self.team[each.place % len(self.team)] == worker:
                self._queue.remove(each)
                return each, self._task(each, self._held.setdefault(worker, Held()))
        return None

    def _task(self, assignment: Assignment, held: Held) -> Task:
        batch, key = assignment.batch, assignment.key
        setup = batch.setup
        data = opening = None
        closing = set()
        if key.setup_id not in held.setups:
            held.setups.add(key.setup_id)
            data = SetupData(setup.learner, setup.data.dataset.values)
        if key not in held.sessions:
            problem = setup.problem(batch.split, key.fold, by_name=batch.subsets.sizes is not None)
            opening = replace(problem, values=NO_VALUES), setup.scoring(batch.split, key.fold)
            closing = self._make_room(held, setup.session_bytes)
            held.sessions[key] = setup.session_bytes
        subsets = batch.subsets.take(assignment.fits)
        if subsets.shuffled is not None:
            subsets = replace(subsets, donors=setup.donors(batch.wanted.split, key.fold))
        return Task(self.job.run_id, key, subsets, data, opening, frozenset(closing))

    def _make_room(self, held: Held, wanted: int) -> set[SessionKey]:
        """Choose the sessions to close: those no longer in use, then the newest.

        Folds come round in the same order every time, so the oldest session is the next needed.
        """
        before = set(held.sessions)
        held.sessions = {key: size for key, size in held.sessions.items() if key in self._keys}
        room = self._session_bytes / len(self.team) - wanted
        while self._is_cramped and held.sessions and sum(held.sessions.values()) > room:
            held.sessions.popitem()
        return before - held.sessions.keys()

    def receive(self, worker: str, assignment: Assignment, reply: Reply) -> None:
        if isinstance(reply, Failure):
            raise UserError(reply.cause)
        if isinstance(reply, Lost):
            self._held.pop(worker, None)
            assignment.losses += 1
            if assignment.losses == MAX_LOSSES:
                raise UserError(f"{MAX_LOSSES} workers died on one fit; the last {reply.cause}")
            self._queue.appendleft(assignment)
            return
        count, batch, key = len(reply.seconds), assignment.batch, assignment.key
        done, assignment.fits = assignment.fits[:count], assignment.fits[count:]
        assignment.losses = 0
        if not isinstance(reply, LabelShare):
            batch.accept(key.fold, done, reply)
        elif assignment.join and (joined := assignment.join.add(key, reply)):
            batch.accept(key.fold, *joined)
        if not assignment.fits:
            self._open_assignments -= 1
        elif self._is_cramped or len(self._batches) > 1:
            self._queue.appendleft(assignment)
        else:
            self._queue.append(assignment)
