"""Becoming the one process that may write to a store."""

import os
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from types import TracebackType
from typing import Self

from prepablate_store.building import bring_up_to_date, building, check_writable_name
from prepablate_store.channel import socket_folder
from prepablate_store.errors import (
    DamagedLogError,
    StoreBusyError,
    StoreError,
    describe_error,
    mention,
)
from prepablate_store.lock import Lock, failure_path, recorded_owner
from prepablate_store.reader import Activity
from prepablate_store.recovery import DAMAGED_LOG_SUFFIX, mend_log
from prepablate_store.scratch import clear_abandoned
from prepablate_store.server import Actions, Server
from prepablate_store.store_file import LOG_SUFFIXES
from prepablate_store.writer import Writer

PATIENCE_SECONDS = 10.0
RETRY_SECONDS = 0.05


class Ownership:
    """Holds the lock and the writer until it is closed. Creates the store if there is none."""

    def __init__(self, path: Path, lock: Lock) -> None:
        self._server: Server | None = None
        self._failure: str | None = None
        with ExitStack() as stack:
            # Closed last, since a recorded owner without a folder is taken to be out of reach.
            temporary = stack.enter_context(ExitStack())
            stack.callback(lambda: lock.release(self._failure))
            try:
                _clear_leftovers(path)
                folder = temporary.enter_context(socket_folder())
                self._address = str(folder / "engine.sock")
                lock.record(self._address)
            except OSError as error:
                raise StoreError(f"{path} cannot be written: {describe_error(error)}") from error
            self.writer = _open_writer(path, folder)
            stack.callback(self.writer.close)
            self._held = stack.pop_all()

    @classmethod
    def acquire(cls, path: Path) -> Self | None:
        """Own the store, unless a live process does."""
        lock = Lock.acquire(path)
        return cls(path, lock) if lock else None

    def serve(self, activity: Callable[[], Activity], actions: Actions) -> None:
        """Answer other processes' reads from now on, and run `actions` at their request."""
        self._server = Server(self._address, self.writer, activity, actions)

    def leave_word(self, error: Exception) -> None:
        """Keep why this owner ends, for `status`. A detached engine has nobody else to tell."""
        self._failure = self._failure or describe_error(error)

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        with self._held:
            if self._server:
                self._server.close()
            if not isinstance(error, StoreError):
                try:
                    self.writer.checkpoint()
                except StoreError as failure:
                    self.leave_word(failure)
                    raise


def _clear_leftovers(path: Path) -> None:
    """Remove what a killed owner left: its socket, its last words, a half-made store."""
    failure_path(path).unlink(missing_ok=True)
    if (owner := recorded_owner(path)) and owner.is_in_reach:
        # A lock file could name any folder, so only those that bear our mark are removed.
        clear_abandoned(Path(owner.address).parent.parent)
    clear_abandoned(path.parent)


def _open_writer(path: Path, scratch: Path) -> Writer:
    check_writable_name(path)
    # A store may come in an archive, beside links that would lead our writing to other files.
    for log in (Path(f"{path}{suffix}") for suffix in (*LOG_SUFFIXES, DAMAGED_LOG_SUFFIX)):
        if log.is_symlink():
            raise StoreError(f"{path} cannot be written: {log} is a link. Remove it.")
    created = not os.path.lexists(path)
    if created:
        with building(path):
            pass
    elif path.is_file() and not os.access(path, os.W_OK):
        raise StoreError(f"{path} is read-only. Name a writable copy with {mention('store')}.")
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            if not created:
                bring_up_to_date(path)
            return Writer(path, scratch)
        except DamagedLogError as damage:
            mend_log(path, damage, scratch)
        except StoreBusyError:
            # Our own readers hold the file only briefly.
            if time.monotonic() > deadline:
                raise
            time.sleep(RETRY_SECONDS)
