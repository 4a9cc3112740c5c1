"""A study's progress in plain lines. It is read from the store, so only committed fits show."""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from contextvars import copy_context

from prepablate_engine.runner.pace import Pace
from prepablate_engine.wording import duration
from prepablate_store.errors import UserError
from prepablate_store.reads.studies import Run, list_runs, live_studies
from prepablate_store.store import Store

POLL_SECONDS = 1.0
QUIET_SECONDS = 10.0
# Lines grow rarer as a study goes on, so that one of days does not flood a log or a notebook.
QUIET_SHARE = 0.05


def run_name(run: Run) -> str:
    return f"{run.dataset} {run.grouping}" + (f" (repeat {run.repeat})" if run.repeat > 1 else "")


class Follower:
    """Until closed, tells when each run ends and, every so often, the progress and time left."""

    def __init__(self, store: Store, studies: Sequence[str], tell: Callable[[str], None]) -> None:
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
        runs, live = self._store.read(
            lambda reader: (
                [run for study in self._studies for run in list_runs(reader, study)],
                not set(self._studies).isdisjoint(live_studies(reader)),
            )
        )
        now = time.monotonic()
        self._pace.note(runs, now)
        news = [f"{run_name(run)} finished" for run in runs if self._has_just_finished(run)]
        quiet = max(QUIET_SECONDS, (now - self._began) * QUIET_SHARE)
        if not news and now - self._said_at > quiet:
            news = [_activity(runs)]
        done, total = sum(run.fits_done for run in runs), sum(run.fits_total for run in runs)
        seconds = self._pace.seconds_left(runs)
        left = f"; about {duration(seconds)} left" if seconds else ""
        for line in news:
            self._said_at = now
            self._tell(f"[{done:,}/{total:,} fits] {line}{left}")
        if advice := self._pace.advice(runs):
            self._tell(advice)
        return live

    def _has_just_finished(self, run: Run) -> bool:
        key = run.study, run_name(run)
        before, self._statuses[key] = self._statuses.get(key, run.status), run.status
        return run.status == "finished" != before


def _activity(runs: Sequence[Run]) -> str:
    if running := [run for run in runs if run.status == "running"]:
        return ", ".join(f"{run_name(r)} {r.fits_done:,}/{r.fits_total:,}" for r in running[:4])
    return "queued" if any(run.status == "queued" for run in runs) else "computing the statistics"
