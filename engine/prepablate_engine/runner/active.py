"""A run under way: it turns its strategy's batches into tasks for its team of workers."""

import time
from collections import deque

from prepablate_engine.learners.base import Problem
from prepablate_engine.planning.run import RunPlan
from prepablate_engine.runner.executor import Lost
from prepablate_engine.runner.lanes import Lane, split
from prepablate_engine.runner.tasks import Brief, Failure, LabelShare, Result, Seat, Task
from prepablate_engine.search.batch import Ledger
from prepablate_engine.search.strategies import STEPS, Ablation, Work
from prepablate_store.errors import UserError

MAX_LOSSES = 3
# A new worker makes every session start cold, which is not worth it near the end.
WORTH_REGROUPING_SECONDS = 3


class ActiveRun:
    """Methods raise `UserError` when the run fails."""

    def __init__(self, plan: RunPlan, ledger: Ledger, team: list[str]) -> None:
        self.plan = plan
        self.team = team
        self.finished = False
        self._ledger = ledger
        self._steps = STEPS[plan.method.strategy](Ablation(plan, ledger))
        self._briefed: set[str] = set()
        self._work: Work | None = None
        self._queue: deque[Lane] = deque()
        self._seats: frozenset[Seat] = frozenset()
        self._open_lanes = 0
        self._batch_started = time.monotonic()

    def advance(self) -> None:
        """If the last batch is in, go on to the next one that has fits to make."""
        while not self._open_lanes and not self.finished:
            self._work = next(self._steps, None)
            if self._work is None:
                self.finished = True
            elif any(self._work.missing.values()):
                lanes = split(self.plan, self._work, max(len(self.team), 1))
                self._seats = frozenset(lane.seat for lane in lanes)
                self._queue = deque(lane for lane in lanes if lane.fits)
                self._open_lanes = len(self._queue)
                self._batch_started = time.monotonic()

    def could_use_more_workers(self) -> bool:
        if not self.plan.learner.shares_work:
            return len(self._queue) > 0
        if self._open_lanes or self._work is None:
            return False
        seconds_a_fit = (time.monotonic() - self._batch_started) / len(self._work.subsets)
        fits_left = self.plan.fits_total - len(self._ledger.fits)
        return seconds_a_fit * fits_left > WORTH_REGROUPING_SECONDS

    def next_task(self, worker: str) -> tuple[Lane, Task] | None:
        for lane in self._queue:
            if lane.place is None or self.team[lane.place % len(self.team)] == worker:
                assert self._work
                self._queue.remove(lane)
                brief = None if worker in self._briefed else self._brief()
                self._briefed.add(worker)
                return lane, Task(brief, lane.seat, self._seats, self._work.subsets.take(lane.fits))
        return None

    def receive(self, worker: str, lane: Lane, reply: Result | Failure | Lost) -> None:
        assert self._work
        if isinstance(reply, Failure):
            raise UserError(reply.cause)
        if isinstance(reply, Lost):
            self._briefed.discard(worker)
            lane.losses += 1
            if lane.losses == MAX_LOSSES:
                raise UserError(f"{MAX_LOSSES} workers died on one fit; the last {reply.cause}")
            self._queue.appendleft(lane)
            return
        count = len(reply.seconds)
        done, lane.fits, lane.losses = lane.fits[:count], lane.fits[count:], 0
        if not isinstance(reply, LabelShare):
            self._work.accept(lane.seat.fold, done, reply)
        elif lane.join and (joined := lane.join.add(lane.seat, reply)):
            self._work.accept(lane.seat.fold, *joined)
        if lane.fits:
            self._queue.append(lane)
        else:
            self._open_lanes -= 1

    def _brief(self) -> Brief:
        plan = self.plan
        dataset, labels = plan.data.dataset, plan.data.labels
        order = dataset.columns.arg_sort().to_numpy() if plan.method.strategy == "rfe" else None
        problems = [
            Problem(
                dataset.values,
                fold.train,
                fold.test,
                fold.renumber(labels.gold[fold.train, 0]),
                [labels.names[label] for label in fold.labels],
                plan.grouping.set_of_column,
                len(plan.grouping.sets),
                order,
            )
            for fold in (*plan.splits.scoring, plan.splits.final)
        ]
        return Brief(plan.learner, problems, plan.metric.needs_values)
