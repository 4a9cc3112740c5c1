"""The lock file that says who owns a store, and where that owner listens.

DuckDB's own lock is not enough: a process loses it on closing any other handle to the file.
The kernel drops this lock when its holder dies, so nothing depends on a process id. Some cluster
file systems keep locks to each host, so the owner also touches the file as a sign of life.
"""

import fcntl
import json
import os
import socket
import threading
import time
from contextlib import ExitStack, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

from prepablate_store.channel import is_private_folder
from prepablate_store.errors import StoreError

BEAT_SECONDS = 0.5
SILENCE_SECONDS = 3.0
"""An owner that has not touched the file for this long is taken for dead."""


@dataclass(frozen=True)
class Owner:
    host: str
    pid: int
    address: str
    """The path of its socket."""
    inode: int
    """Of its lock file. A copy of the store's folder must not lead to the original's owner."""

    @property
    def is_local(self) -> bool:
        return self.host == socket.gethostname()

    @property
    def is_in_reach(self) -> bool:
        """Not told by the host's name, which on a laptop changes with the network."""
        return is_private_folder(Path(self.address).parent)

    def __str__(self) -> str:
        return f"process {self.pid} on {self.host}"


def lock_path(store: Path) -> Path:
    return Path(f"{store}.lock")


def failure_path(store: Path) -> Path:
    return Path(f"{store}.failure.log")


def recorded_owner(store: Path) -> Owner | None:
    """The last owner, who may have died since."""
    try:
        with lock_path(store).open("rb") as file:
            owner = Owner(**json.load(file))
            copied = owner.is_local and owner.inode != os.fstat(file.fileno()).st_ino
    except (OSError, ValueError, TypeError):
        # No file, or one that a starting owner has yet to fill.
        return None
    return None if copied else owner


def shows_life(store: Path, owner: Owner) -> bool:
    """Wait for `owner` to touch the lock file. Hosts' clocks differ, so only a change counts."""
    deadline = time.monotonic() + SILENCE_SECONDS
    with suppress(OSError):
        first = _touched_at(store)
        while time.monotonic() < deadline:
            time.sleep(BEAT_SECONDS / 10)
            if _touched_at(store) != first:
                return recorded_owner(store) == owner
    return False


def _touched_at(store: Path) -> int:
    # Opening makes a network file system ask its server.
    with lock_path(store).open("rb") as file:
        return os.fstat(file.fileno()).st_mtime_ns


class Lock:
    def __init__(self, store: Path, descriptor: int) -> None:
        self._store = store
        self._descriptor = descriptor
        self._address: str | None = None
        self._released = threading.Event()
        self._heart = threading.Thread(target=self._beat, daemon=True)
        self._heart.start()

    @classmethod
    def acquire(cls, store: Path) -> Self | None:
        """Take the lock, unless a live process holds it."""
        path = lock_path(store)
        try:
            descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o666)
        except OSError as error:
            # Another user's lock file is not ours to write.
            if (owner := recorded_owner(store)) and shows_life(store, owner):
                return None
            raise StoreError(f"{store} cannot be written: {path}: {error.strerror}") from error
        with ExitStack() as stack:
            stack.callback(os.close, descriptor)
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                # The last holder may have removed this file between our open and our lock.
                if not os.path.samestat(os.fstat(descriptor), path.stat()):
                    return None
            except (BlockingIOError, FileNotFoundError):
                return None
            except OSError as error:
                raise StoreError(
                    f"{path} cannot be locked: {error.strerror}. Keep the store on another disk."
                ) from error
            if (owner := recorded_owner(store)) and not owner.is_local and shows_life(store, owner):
                return None
            stack.pop_all()
        return cls(store, descriptor)

    def record(self, address: str) -> None:
        inode = os.fstat(self._descriptor).st_ino
        self._write(json.dumps(asdict(Owner(socket.gethostname(), os.getpid(), address, inode))))
        self._address = address

    def release(self, failure: str | None = None) -> None:
        """Given a `failure`, this file becomes its log: a full disk has room for no other."""
        self._released.set()
        self._heart.join()
        path = lock_path(self._store)
        with suppress(OSError):
            # If a user has deleted our file, the one there now is another process's.
            ours = os.path.samestat(os.fstat(self._descriptor), path.stat())
            if ours and failure is None:
                path.unlink()
            elif ours and failure:
                self._write(failure)
                path.replace(failure_path(self._store))
        os.close(self._descriptor)

    def _write(self, text: str) -> None:
        # Not emptied first, which would give up the file's place on the disk.
        size = os.pwrite(self._descriptor, text.encode(errors="replace"), 0)
        os.ftruncate(self._descriptor, size)

    def _beat(self) -> None:
        while not self._released.wait(BEAT_SECONDS):
            if self._address:
                with suppress(OSError):
                    os.utime(self._descriptor)
                    # Systems clear away temporary files that have lain untouched for days.
                    os.utime(Path(self._address).parent)
                    os.utime(self._address)
