"""Which workers work on which job.

Jobs go side by side, a worker each. A job that is a large part of what is left gets a team,
so that one large dataset uses every core.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime

from prepablate_engine.files.limits import MIB
from prepablate_engine.planning.job import Job
from prepablate_engine.runner.active import ActiveJob
from prepablate_engine.runner.division import Assignment
from prepablate_engine.runner.executor import Executor
from prepablate_engine.runner.ledger import Ledger
from prepablate_store.errors import UserError
from prepablate_store.reads.progress import Progress
from prepablate_store.records import OutcomeRecord, Record

# What a job's sessions may take, unless they are too costly to open again in every round.
SESSION_BYTES = 400 * MIB
MOST_COSTLY_SESSIONS = 10


class Scheduler:
    def __init__(
        self,
        executor: Executor,
        progress: Callable[[Job], Progress],
        commit: Callable[[Sequence[Record]], None],
    ) -> None:
        self._executor = executor
        self._progress = progress
        self._commit = commit
        self._queue: list[Job] = []
        self._active: list[ActiveJob] = []
        self._busy: dict[str, tuple[ActiveJob, Assignment]] = {}
        self.open: set[str] = set()
        """The jobs that are queued or under way."""
        self.started: list[str] = []

    def add(self, jobs: Iterable[Job]) -> None:
        """Queue cheap stages first, for early tables, and within each the largest jobs."""
        new = {job.run_id: job for job in jobs if job.run_id not in self.open}.values()
        work = Counter[tuple[int, str]]()
        for job in new:
            work[job.stage] += round(job.work)
        self._queue += sorted(new, key=lambda job: (job.stage[0], work[job.stage], -job.work))
        self.open.update(job.run_id for job in new)

    def step(self, seconds: float) -> None:
        """Give every free worker a task, then take in the replies that come within `seconds`."""
        while self._form_teams() or self._advance_jobs():
            pass
        for active in self._active:
            for worker in active.team:
                if worker not in self._busy and (next_task := active.next_task(worker)):
                    assignment, task = next_task
                    self._busy[worker] = active, assignment
                    self._executor.submit(worker, task)
        for worker, reply in self._executor.wait(seconds if self.open else 0):
            active, assignment = self._busy.pop(worker)
            if active in self._active:
                with self._failing(active):
                    active.receive(worker, assignment, reply)

    def _form_teams(self) -> bool:
        """Put free workers to use, and say whether that started a job."""
        alive = self._executor.workers()
        taken = {worker for active in self._active for worker in active.team} | set(self._busy)
        free = [worker for worker in alive if worker not in taken]
        for active in self._active:
            # A newcomer takes a dead worker's place, so the others keep their sessions.
            team = [w if w in alive else free.pop() if free else None for w in active.team]
            active.team = [worker for worker in team if worker]
            if free and not active.team:
                active.team.append(free.pop())
        job = self._next_job() if free else None
        if job and (size := self._team_size(job, len(alive))):
            self._queue.remove(job)
            ledger = Ledger(job.run_id, self._progress(job), self._commit)
            self._active.append(ActiveJob(job, ledger, free[:size], self._session_bytes(job)))
            self.started = [*self.started, job.run_id]
            return True
        for active in self._active:
            if free and not job and active.could_use_more_workers():
                size = self._affordable(active.job, len(free))
                active.team, free = active.team + free[:size], free[size:]
        return False

    def _next_job(self) -> Job | None:
        """Jobs with a setup in common take turns, so that the second finds the first one's fits."""
        in_use = {setup.setup_id for active in self._active for setup in active.job.setups}
        free = (job for job in self._queue if in_use.isdisjoint(s.setup_id for s in job.setups))
        return next(free, None)

    def _team_size(self, job: Job, workers: int) -> int:
        """A job that has to wait for this one does not count among the work that is left."""
        own = {setup.setup_id for setup in job.setups}
        others = (each for each in self._queue if own.isdisjoint(s.setup_id for s in each.setups))
        left = job.work + sum(each.work for each in others)
        left += sum(active.job.work for active in self._active) / 2
        wanted = math.ceil(workers * job.work / left - 0.1) if left else 1
        return max(self._affordable(job, max(wanted, 1)), 0 if self._active else 1)

    def _affordable(self, job: Job, wanted: int) -> int:
        """How many more workers `job` can have, of those `wanted`."""
        wanted = min(wanted, job.most_workers or wanted)
        if self._executor.memory is None:
            return wanted
        in_use = sum(self._memory(active.job, len(active.team)) for active in self._active)
        sizes = range(wanted, 0, -1)
        return next((n for n in sizes if in_use + self._memory(job, n) <= self._executor.memory), 0)

    def _memory(self, job: Job, workers: int) -> int:
        return max(self._session_bytes(job), workers * max(s.session_bytes for s in job.setups))

    def _session_bytes(self, job: Job) -> int:
        """Room for a session of every fold, within limits."""
        every_fold = sum(each.session_bytes * len(each.selection.folds) for each in job.setups)
        costly = max(each.session_bytes * each.has_costly_sessions for each in job.setups)
        limit = max(SESSION_BYTES, MOST_COSTLY_SESSIONS * costly if len(job.setups) == 1 else 0)
        return min(every_fold, limit, (self._executor.memory or 2 * limit) // 2)

    def _advance_jobs(self) -> bool:
        """Say whether a job ended, and so set workers free."""
        before = len(self._active)
        for active in list(self._active):
            with self._failing(active):
                active.advance()
            if active.finished:
                self._end(active, None)
        return len(self._active) < before

    @contextmanager
    def _failing(self, active: ActiveJob) -> Iterator[None]:
        try:
            yield
        except UserError as error:
            self._end(active, str(error))

    def _end(self, active: ActiveJob, failure: str | None) -> None:
        run_id, now = active.job.run_id, datetime.now(UTC)
        self._commit(
            [OutcomeRecord(run_id, "finished" if failure is None else "failed", failure, now)]
        )
        self._active.remove(active)
        self.open.remove(run_id)
