"""Commits rows in the order given, on a thread, so that workers never wait for the disk."""

import threading
import time
from collections.abc import Sequence
from queue import SimpleQueue

from prepablate_store.records import OutcomeRecord, Record
from prepablate_store.writer import Writer

# Well inside the half second within which a fit is promised to be safe.
COMMIT_SECONDS = 0.2
CHECKPOINT_SECONDS = 10


class Committer:
    """Only its own thread commits, so a signal cannot break off a commit."""

    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._queue: SimpleQueue[Sequence[Record] | threading.Event] = SimpleQueue()
        self._hurry = threading.Event()
        self._closing = False
        self._checkpointed = time.monotonic()
        self._failure: Exception | None = None
        self._thread = threading.Thread(target=self._commit_regularly, daemon=True)
        self._thread.start()

    def add(self, rows: Sequence[Record]) -> None:
        """Rows that are added together are committed together."""
        self._queue.put(rows)

    def flush(self) -> None:
        """Return once all rows so far are committed."""
        committed = threading.Event()
        self._queue.put(committed)
        self._hurry.set()
        committed.wait()
        self.check()

    def check(self) -> None:
        if self._failure:
            raise self._failure

    def close(self) -> None:
        self._closing = True
        self._hurry.set()
        self._thread.join()
        self.check()

    def _commit_regularly(self) -> None:
        while not self._closing:
            self._hurry.wait(COMMIT_SECONDS)
            self._hurry.clear()
            self._commit_queued()
        self._commit_queued()

    def _commit_queued(self) -> None:
        items = [self._queue.get() for _ in range(self._queue.qsize())]
        rows = [row for item in items if isinstance(item, Sequence) for row in item]
        # After a failure, later rows would leave a gap that resuming does not expect.
        if rows and not self._failure:
            try:
                self._write(rows)
            except Exception as error:
                self._failure = error
        for item in items:
            if isinstance(item, threading.Event):
                item.set()

    def _write(self, rows: list[Record]) -> None:
        with self._writer.transaction() as transaction:
            transaction.insert(rows)
        due = time.monotonic() - self._checkpointed > CHECKPOINT_SECONDS
        if due and any(isinstance(row, OutcomeRecord) for row in rows):
            self._writer.checkpoint()
            self._checkpointed = time.monotonic()
