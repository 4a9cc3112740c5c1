"""The lock file that says who owns a store, and where that owner listens.

DuckDB's own lock is not enough: a process loses it on closing any other handle to the file.
The kernel drops this lock when its holder dies, so nothing depends on a process id.
"""

import fcntl
import json
import os
import socket
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

from prepablate_store.errors import StoreError


@dataclass(frozen=True)
class Owner:
    host: str
    pid: int
    address: str
    """The path of its socket."""

    @classmethod
    def this_process(cls, address: str) -> Self:
        return cls(socket.gethostname(), os.getpid(), address)

    @property
    def is_local(self) -> bool:
        return self.host == socket.gethostname()

    def __str__(self) -> str:
        return f"process {self.pid} on {self.host}"


def lock_path(store: Path) -> Path:
    return Path(f"{store}.lock")


def failure_path(store: Path) -> Path:
    return Path(f"{store}.failure.log")


def recorded_owner(store: Path) -> Owner | None:
    """The last owner, who may have died since."""
    try:
        return Owner(**json.loads(lock_path(store).read_bytes()))
    except (OSError, ValueError, TypeError):
        # No file, or one that a starting owner has yet to fill.
        return None


class Lock:
    def __init__(self, path: Path, descriptor: int) -> None:
        self._path = path
        self._descriptor = descriptor

    @classmethod
    def acquire(cls, store: Path) -> Self | None:
        """Take the lock, unless a live process holds it."""
        path = lock_path(store)
        try:
            descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o666)
        except OSError as error:
            raise StoreError(f"{store} cannot be written: {error.strerror}") from error
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            # The last holder may have removed this file between our open and our lock.
            if os.path.samestat(os.fstat(descriptor), path.stat()):
                return cls(path, descriptor)
        except (BlockingIOError, FileNotFoundError):
            pass
        except OSError as error:
            os.close(descriptor)
            raise StoreError(f"{path} cannot be locked: {error.strerror}") from error
        os.close(descriptor)
        return None

    def record(self, owner: Owner) -> None:
        os.ftruncate(self._descriptor, 0)
        os.pwrite(self._descriptor, json.dumps(asdict(owner)).encode(), 0)

    def release(self) -> None:
        self._path.unlink(missing_ok=True)
        os.close(self._descriptor)
