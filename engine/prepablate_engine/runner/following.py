"""A study's progress in plain lines. It is read from the store, so only committed fits show."""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from contextvars import copy_context

from prepablate_engine.runner.pace import Pace, Watched, only_checks_remain, work_done, work_left
from prepablate_engine.wording import duration
from prepablate_store.errors import UserError
from prepablate_store.reader import Reader
from prepablate_store.reads.studies import ChecksProgress, list_checks, list_runs, live_studies
from prepablate_store.store import Store

POLL_SECONDS = 1.0
QUIET_SECONDS = 10.0
# Lines grow rarer as a study goes on, so that one of days does not flood a log or a notebook.
QUIET_SHARE = 0.05
RANKING_IS_READY = "the ranking can be read now, while the checks go on"


def watched(reader: Reader, study: str) -> list[Watched]:
    """A study's runs, and then its checks."""
    return [*list_runs(reader, study), *list_checks(reader, study)]


def run_name(run: Watched) -> str:
    if isinstance(run, ChecksProgress):
        return f"checks by {run.grouping}"
    return f"{run.dataset} {run.grouping}" + (f" (repeat {run.repeat})" if run.repeat > 1 else "")


class Follower:
    """Until closed, tells when each run ends and, every so often, the progress and time left.

    A `bar` takes the place of those lines. It is given the share of the work done, and a caption.
    """

    def __init__(
        self,
        store: Store,
        studies: Sequence[str],
        tell: Callable[[str], None],
        bar: Callable[[float, str], None] | None = None,
    ) -> None:
        self._bar = bar
        self._was_checking = False
        self._store = store
        self._studies = studies
        self._tell = tell
        self._statuses: dict[tuple[str, str], str] = {}
        self._pace = Pace()
        self._began = self._said_at = time.monotonic()
        self._closing = threading.Event()
        # The context holds the caller's way of spelling settings.
        self._thread = threading.Thread(target=copy_context().run, args=[self._follow], daemon=True)
        self._thread.start()

    def wait(self) -> None:
        """Until none of the studies is running or queued."""
        if self._store.engine():
            self._thread.join()

    def close(self) -> None:
        self._closing.set()
        self._thread.join()

    def _follow(self) -> None:
        # If the store fails, the engine says why.
        with suppress(UserError):
            while not self._closing.wait(POLL_SECONDS) and self._update():
                pass

    def _update(self) -> bool:
        """Tell the news, and return whether more is to come."""
        jobs, live = self._store.read(
            lambda reader: (
                [job for study in self._studies for job in watched(reader, study)],
                not set(self._studies).isdisjoint(live_studies(reader)),
            )
        )
        now = time.monotonic()
        self._pace.note(jobs, now)
        done, total = sum(job.fits_done for job in jobs), sum(job.fits_total for job in jobs)
        seconds = self._pace.seconds_left(jobs)
        left = f"; about {duration(seconds)} left" if seconds else ""
        if self._bar:
            share = work_done(jobs) / (work_done(jobs) + work_left(jobs) or 1)
            doing = "checking which sets matter" if only_checks_remain(jobs) else "ranking the sets"
            self._bar(share, f"{done:,}/{total:,} fits: {doing}{left}")
        else:
            for line in self._news(jobs, now):
                self._said_at = now
                self._tell(f"[{done:,}/{total:,} fits] {line}{left}")
        if advice := self._pace.advice(jobs):
            self._tell(advice)
        return live

    def _news(self, jobs: Sequence[Watched], now: float) -> list[str]:
        news = [f"{run_name(job)} {job.status}" for job in jobs if self._has_just_ended(job)]
        if only_checks_remain(jobs) and not self._was_checking:
            self._was_checking = True
            news.append(RANKING_IS_READY)
        is_due = now - self._said_at > max(QUIET_SECONDS, (now - self._began) * QUIET_SHARE)
        return [_activity(jobs)] if is_due and not news else news

    def _has_just_ended(self, job: Watched) -> bool:
        key = job.study, run_name(job)
        before, self._statuses[key] = self._statuses.get(key, job.status), job.status
        return job.status in ("finished", "failed") and job.status != before


def _activity(jobs: Sequence[Watched]) -> str:
    if running := [job for job in jobs if job.status == "running"]:
        return ", ".join(f"{run_name(j)} {j.fits_done:,}/{j.fits_total:,}" for j in running[:4])
    return "queued" if any(job.status == "queued" for job in jobs) else "computing the statistics"
