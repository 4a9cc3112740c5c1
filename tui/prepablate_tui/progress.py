"""A study's progress in plain lines. It is read from the store, so only committed fits show."""

import shlex
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from prepablate_store import DEFAULT_PATH
from prepablate_store.errors import UserError
from prepablate_store.reads.studies import Run, Study, list_runs, live_studies
from prepablate_store.store import Store
from prepablate_tui.rows import aligned
from prepablate_tui.terminal import printable, say

POLL_SECONDS = 1.0
QUIET_SECONDS = 10.0


def command_line(store: Path, *words: str) -> str:
    """A command to suggest, naming the store unless it is the default one."""
    elsewhere = [] if store == Path(DEFAULT_PATH).resolve() else ["--store", str(store)]
    return shlex.join(["prepablate", *words, *elsewhere])


def resume_command(store: Path) -> str:
    return command_line(store, "resume")


def run_name(run: Run) -> str:
    return f"{run.dataset} {run.grouping}" + (f" (repeat {run.repeat})" if run.repeat > 1 else "")


class Follower:
    """Says when each run ends and, every so often, how far the studies are."""

    def __init__(self, store: Store, studies: Sequence[str]) -> None:
        self._store = store
        self._studies = studies
        self._statuses: dict[tuple[str, str], str] = {}
        self._said_at = time.monotonic()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._follow, daemon=True)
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
            while self._update() and not self._closing.wait(POLL_SECONDS):
                pass

    def _update(self) -> bool:
        """Tell the news, and return whether more is to come."""
        runs, live = self._store.read(
            lambda reader: (
                [run for study in self._studies for run in list_runs(reader, study)],
                not set(self._studies).isdisjoint(live_studies(reader)),
            )
        )
        done, total = sum(run.fits_done for run in runs), sum(run.fits_total for run in runs)
        news = []
        for run in runs:
            before = self._statuses.get((run.study, run_name(run)), run.status)
            self._statuses[run.study, run_name(run)] = run.status
            if run.status != before and run.status == "finished":
                news.append(f"{run_name(run)} finished")
        if not news and time.monotonic() - self._said_at > QUIET_SECONDS:
            running = [run for run in runs if run.status == "running"]
            news = [
                ", ".join(f"{run_name(r)} {r.fits_done:,}/{r.fits_total:,}" for r in running[:4])
            ]
        for line in news:
            self._said_at = time.monotonic()
            say(f"[{done:,}/{total:,} fits] {line or 'queued'}")
        return live


def troubles(runs: Sequence[Run], status: str) -> list[str]:
    """A line for each cause for which runs were skipped, or failed."""
    datasets: dict[str | None, dict[str, None]] = {}
    for run in runs:
        if run.status == status:
            datasets.setdefault(run.reason, {})[run.dataset] = None
    return [f"{', '.join(names)} {status}: {reason}" for reason, names in datasets.items()]


def describe_status(store: Store, studies: Sequence[tuple[Study, list[Run]]]) -> str:
    rows = [
        (
            study.study,
            study.status,
            f"{study.runs_ended}/{study.runs}",
            f"{study.fits_done:,}/{study.fits_total:,}",
            f"{study.created_at:%Y-%m-%d %H:%M}",
        )
        for study, _ in studies
    ]
    lines = [*aligned(["study", "status", "runs", "fits", "created"], rows), ""]
    for study, runs in studies:
        details = [
            f"{run_name(run)} running: {run.fits_done:,}/{run.fits_total:,} fits"
            for run in runs
            if run.status == "running"
        ]
        details += troubles(runs, "skipped") + troubles(runs, "failed")
        lines += [f"{study.study}: {detail}" for detail in details]
    engine = store.engine()
    lines.append(f"The engine is {engine}." if engine else "No engine is running.")
    if failure := store.last_failure():
        lines.append(f"The last one ended with an error: {failure}")
    if any(study.status in ("interrupted", "failed") for study, _ in studies):
        lines.append(f"To go on: {resume_command(store.path)}")
    return printable("\n".join(lines))
