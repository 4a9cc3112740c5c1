"""The app's process: how it starts, what it says on leaving, and what a lost terminal does."""

import gc
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from prepablate_engine.runner.following import watched
from prepablate_store.reads.studies import Study, list_studies
from prepablate_store.scratch import remove_scratch_folders
from prepablate_store.store import Store
from prepablate_tui.app.application import Prepablate
from prepablate_tui.progress import command_line, standing
from prepablate_tui.terminal import say

CHECK_SECONDS = 0.25
GRACE_SECONDS = 1.5


def run_app(path: Path, study: str | None, scheduler: str | None) -> None:
    store = Store(path)
    # A file that is no store gets its message here, where it stays readable.
    app = Prepablate(store, _studies(store), study, scheduler)
    # What is loaded by now lives on, and searching it for garbage makes a key lag.
    gc.freeze()
    with _ending_with_the_terminal(app):
        app.run()
    if app.return_code:
        sys.exit(app.return_code)
    for each in _studies(store):
        if each.status not in ("finished", "skipped"):
            say(standing(path, each, store.read(partial(watched, study=each.study))))
        elif each.study == study and each.status == "finished":
            say(f"{standing(path, each)} For its report: {command_line(path, 'report', study)}")


def _studies(store: Store) -> list[Study]:
    return store.read(list_studies) if store.path.exists() else []


@contextmanager
def _ending_with_the_terminal(app: Prepablate) -> Iterator[None]:
    """Left to itself, Textual spins on a closed terminal, or waits forever to write to it."""
    ended = threading.Event()
    signals: list[int] = []

    def watch() -> None:
        while os.isatty(0) and not signals:
            if ended.wait(CHECK_SECONDS):
                return
        status = 128 + (signals[0] if signals else signal.SIGHUP)
        if not os.isatty(0):
            nowhere = os.open(os.devnull, os.O_WRONLY)
            os.dup2(nowhere, 1)
            os.dup2(nowhere, 2)
        app.call_later(app.exit, return_code=status)
        time.sleep(GRACE_SECONDS)
        remove_scratch_folders()
        os._exit(status)

    handlers = {
        number: signal.signal(number, lambda received, _frame: signals.append(received))
        for number in (signal.SIGHUP, signal.SIGTERM)
    }
    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        ended.set()
        for number, handler in handlers.items():
            signal.signal(number, handler)
