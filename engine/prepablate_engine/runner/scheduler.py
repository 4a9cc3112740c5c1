"""Which workers work on which run.

Runs go side by side, a worker each. A run that is a large part of what is left gets a team,
so that one large dataset uses every core.
"""

import math
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime

from prepablate_engine.planning.run import RunPlan
from prepablate_engine.runner.active import ActiveRun
from prepablate_engine.runner.executor import Executor
from prepablate_engine.runner.lanes import Lane
from prepablate_engine.search.batch import Ledger
from prepablate_store.errors import UserError
from prepablate_store.reads.progress import Progress
from prepablate_store.records import OutcomeRecord, Record


class Scheduler:
    def __init__(
        self,
        executor: Executor,
        progress: Callable[[str], Progress],
        commit: Callable[[Sequence[Record]], None],
    ) -> None:
        self._executor = executor
        self._progress = progress
        self._commit = commit
        self._queue: deque[RunPlan] = deque()
        self._active: list[ActiveRun] = []
        self._busy: dict[str, tuple[ActiveRun, Lane]] = {}
        self.open: set[str] = set()
        """The runs that are queued or under way."""
        self.started: list[str] = []

    def add(self, plans: Iterable[RunPlan]) -> None:
        """Queue cheap groupings first, for early tables, and within each the largest runs."""
        new = {plan.run_id: plan for plan in plans if plan.run_id not in self.open}.values()
        work = Counter[str]()
        for plan in new:
            work[plan.grouping_name] += round(plan.work)
        self._queue += sorted(new, key=lambda run: (run.repeat, work[run.grouping_name], -run.work))
        self.open.update(plan.run_id for plan in new)

    def step(self, seconds: float) -> None:
        """Give every free worker a task, then take in the replies that come within `seconds`."""
        while self._form_teams() or self._advance_runs():
            pass
        for run in self._active:
            for worker in run.team:
                if worker not in self._busy and (next_task := run.next_task(worker)):
                    lane, task = next_task
                    self._busy[worker] = run, lane
                    self._executor.submit(worker, task)
        for worker, reply in self._executor.wait(seconds if self.open else 0):
            run, lane = self._busy.pop(worker)
            if run in self._active:
                with self._failing(run):
                    run.receive(worker, lane, reply)

    def _form_teams(self) -> bool:
        """Put free workers to use, and say whether that started a run."""
        alive = self._executor.workers()
        taken = {worker for run in self._active for worker in run.team} | set(self._busy)
        free = [worker for worker in alive if worker not in taken]
        for run in self._active:
            # A newcomer takes a dead worker's place, so the others keep their sessions.
            team = [w if w in alive else free.pop() if free else None for w in run.team]
            run.team = [worker for worker in team if worker]
            if free and not run.team:
                run.team.append(free.pop())
        if free and self._queue and (size := self._team_size(self._queue[0], len(alive))):
            plan = self._queue.popleft()
            ledger = Ledger(self._progress(plan.run_id), self._commit)
            self._active.append(ActiveRun(plan, ledger, free[:size]))
            self.started = [*self.started, plan.run_id]
            return True
        for run in self._active:
            if free and not self._queue and run.could_use_more_workers():
                size = self._affordable(run.plan, len(free))
                run.team, free = run.team + free[:size], free[size:]
        return False

    def _team_size(self, plan: RunPlan, workers: int) -> int:
        left = sum(run.work for run in self._queue) + sum(run.plan.work for run in self._active) / 2
        wanted = math.ceil(workers * plan.work / left - 0.1) if left else 1
        return max(self._affordable(plan, max(wanted, 1)), 0 if self._active else 1)

    def _affordable(self, plan: RunPlan, wanted: int) -> int:
        """How many more workers `plan` can have, of those `wanted`."""
        if plan.method.strategy == "rfe":
            wanted = min(wanted, len(plan.splits.scoring))
        if self._executor.memory is None:
            return wanted
        in_use = sum(_memory(run.plan, len(run.team)) for run in self._active)
        sizes = range(wanted, 0, -1)
        return next((n for n in sizes if in_use + _memory(plan, n) <= self._executor.memory), 0)

    def _advance_runs(self) -> bool:
        """Say whether a run ended, and so set workers free."""
        before = len(self._active)
        for run in list(self._active):
            with self._failing(run):
                run.advance()
            if run.finished:
                self._end(run, None)
        return len(self._active) < before

    @contextmanager
    def _failing(self, run: ActiveRun) -> Iterator[None]:
        try:
            yield
        except UserError as error:
            self._end(run, str(error))

    def _end(self, run: ActiveRun, failure: str | None) -> None:
        run_id, now = run.plan.run_id, datetime.now(UTC)
        self._commit(
            [OutcomeRecord(run_id, "finished" if failure is None else "failed", failure, now)]
        )
        self._active.remove(run)
        self.open.remove(run_id)


def _memory(plan: RunPlan, workers: int) -> int:
    """Every fold keeps a session, and so does every worker."""
    return plan.learner.memory(plan.shape) * max(workers, len(plan.splits.scoring))
