"""The store's owner at work: it takes in studies, and runs them until none is left."""

import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from typing import Any

from prepablate_engine.analysis.checks import Checks
from prepablate_engine.consent import Consent
from prepablate_engine.planning.job import Job
from prepablate_engine.planning.registration import register
from prepablate_engine.planning.study import StudyPlan
from prepablate_engine.runner.committer import Committer
from prepablate_engine.runner.executor import Executor
from prepablate_engine.runner.orders import order_from_json
from prepablate_engine.runner.preparation import PlannedOrder, prepare
from prepablate_engine.runner.scheduler import Scheduler
from prepablate_engine.runner.signals import is_interrupted
from prepablate_store.channel import OwnerGoneError
from prepablate_store.errors import SettingError, UserError
from prepablate_store.ownership import Ownership
from prepablate_store.reader import Activity
from prepablate_store.reads import progress
from prepablate_store.reads.studies import list_checks
from prepablate_store.records import ChecksRecord
from prepablate_store.store import Store
from prepablate_store.studies import delete_study, forget_failures, set_checks, store_summary
from prepablate_store.writer import Transaction

POLL_SECONDS = 0.05


class Engine:
    """`run` is the main thread's. The actions are called on the server's threads."""

    def __init__(
        self,
        store: Store,
        ownership: Ownership,
        executor: Executor,
        interrupt: Callable[[], None] = lambda: None,
    ) -> None:
        """`interrupt` breaks off what the main thread is doing, when the engine is told to stop."""
        self._interrupt = interrupt
        self._store = store
        self._ownership = ownership
        self._writer = ownership.writer
        self._committer = Committer(self._writer)
        self._scheduler = Scheduler(executor, self._progress, self._committer.add)
        self._executor = executor
        self._begun: set[str] = set()
        self._ranking: dict[str, set[str]] = {}
        """The runs of each study whose statistics are yet to be computed."""
        self._stopping = False
        self._first_order_settled = threading.Event()
        # The lock guards what follows it.
        self._lock = threading.Lock()
        self._live: dict[str, set[str]] = {}
        """The runs that each live study waits for."""
        self._incoming: list[tuple[str, list[Job]]] = []
        self._orders_in_planning = 0
        self._ended = False

    def run(self, planned: PlannedOrder, started: Callable[[list[str]], None]) -> None:
        """Work until every study has ended, or until told to stop."""
        try:
            with closing(self._committer):
                try:
                    self._work(planned, started)
                finally:
                    self._ended = True
                    self._first_order_settled.set()
        except Exception as error:
            # A mistaken order is no failure of the engine's.
            if not isinstance(error, SettingError) and not is_interrupted():
                self._ownership.leave_word(error)
            raise

    def _work(self, planned: PlannedOrder, started: Callable[[list[str]], None]) -> None:
        # First, because storing a large study takes longer than readers wait for a silent owner.
        self._ownership.serve(
            self._activity, {"submit": self._submit, "stop": self._stop, "delete": self._delete}
        )
        studies = self._admit(planned)
        self._first_order_settled.set()
        started(studies)
        while not self._stopping and self._take_stock():
            if self._live:
                self._scheduler.step(POLL_SECONDS)
            else:
                # Another thread is still planning an order.
                time.sleep(POLL_SECONDS)
            self._committer.check()

    def _admit(self, planned: PlannedOrder) -> list[str]:
        runs = dict(planned.resumed)
        with self._writer.transaction() as transaction:
            for plan, checks in zip(planned.new, planned.checks, strict=True):
                runs[study := register(transaction, plan)] = [*plan.runs, *checks]
                _register_checks(transaction, study, plan, checks)
                Consent.of_study(transaction, self._store.path, study).give(planned.code)
            forget_failures(transaction, [run.run_id for each in runs.values() for run in each])
            # Before the commit, so that no reader sees the study as interrupted.
            with self._lock:
                self._live |= {study: self._live.get(study, set()) for study in runs}
                self._incoming += runs.items()
        return [*runs, *planned.watched]

    def _take_stock(self) -> bool:
        """Queue new runs and close ended studies. Say whether there is more to do."""
        with self._lock:
            incoming, self._incoming = self._incoming, []
        for study, runs in incoming:
            self._queue(study, runs)
        for study, waits_for in list(self._live.items()):
            if self._scheduler.open.isdisjoint(waits_for):
                self._close(study)
            elif self._scheduler.open.isdisjoint(self._ranking.get(study, waits_for)):
                # The ranking can be read while the checks run.
                del self._ranking[study]
                self._summarise()
        with self._lock:
            self._ended = not (self._live or self._orders_in_planning)
            return not self._ended

    def _queue(self, study: str, runs: list[Job]) -> None:
        self._committer.flush()
        # A transaction, because it waits for the one that is admitting the study.
        with self._writer.transaction() as transaction:
            self._begun |= progress.begun(transaction)
            members = progress.study_members(transaction, study)
            checks = progress.study_checks(transaction, study)
        open_runs = {member.run_id for member in members + checks if member.outcome is None}
        self._ranking[study] = {member.run_id for member in members}
        self._scheduler.add(run for run in runs if run.run_id in open_runs)
        self._live[study] |= open_runs

    def _close(self, study: str) -> None:
        self._summarise()
        with self._lock:
            if all(name != study for name, _ in self._incoming):
                del self._live[study]

    def _summarise(self) -> None:
        from prepablate_engine.analysis.summary import summarise

        self._committer.flush()
        with self._writer.reading() as reader:
            summaries = {
                name: summarise(reader, name) for name in progress.studies_to_summarise(reader)
            }
        with self._writer.transaction() as transaction:
            # A study may have been extended or deleted meanwhile.
            for name in summaries.keys() & progress.studies_to_summarise(transaction):
                store_summary(transaction, name, summaries[name])

    def _progress(self, job: Job) -> progress.Progress:
        setups = [setup.setup_id for setup in job.setups]
        is_new = self._begun.isdisjoint([job.run_id, *setups])
        self._begun.update(setups)
        if is_new:
            return progress.Progress()
        self._committer.flush()
        with self._writer.reading() as reader:
            return progress.job_progress(reader, job.run_id, setups)

    def _activity(self) -> Activity:
        delays = ["compiling the solver, once only"] if self._executor.compiling else []
        return Activity(list(self._live), self._scheduler.started, delays)

    def _submit(self, order: str) -> dict[str, Any]:
        self._first_order_settled.wait()
        with self._lock:
            if self._ended:
                raise OwnerGoneError
            self._orders_in_planning += 1
        try:
            planned = prepare(self._store, order_from_json(order))
            if self._ended:
                raise OwnerGoneError
            return {"notes": planned.notes, "studies": self._admit(planned)}
        finally:
            with self._lock:
                self._orders_in_planning -= 1

    def _stop(self) -> None:
        self._interrupt()
        self._stopping = True

    def _delete(self, study: str) -> None:
        with self._writer.transaction() as transaction:
            if study in self._live:
                raise UserError(f"The study {study!r} is running or queued. Stop it first.")
            delete_study(transaction, study)


def _register_checks(
    transaction: Transaction, study: str, plan: StudyPlan, checks: list[Checks]
) -> None:
    """Checks speak for the whole study, so it has only those that pool all its datasets."""
    members = progress.study_members(transaction, study)
    datasets = Counter(each.grouping for each in members if each.is_checked)
    groupings = {run.grouping_name for run in plan.runs}
    if plan.request.quick:
        finished = (each for each in list_checks(transaction, study) if each.status == "finished")
        groupings -= {c.grouping for c in finished if c.datasets == datasets[c.grouping]}
    rows = [
        ChecksRecord(study, c.grouping_name, c.run_id, c.datasets, c.fits_total, c.work)
        for c in checks
        if c.datasets == datasets[c.grouping_name]
    ]
    set_checks(transaction, study, sorted(groupings), rows)
