"""Temporary folders that do not stay behind, however their process ends."""

import atexit
import fcntl
import os
import re
import shutil
import signal
import socket
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from types import FrameType

from prepablate_store.errors import StoreError

PREFIX = "prepablate-"

_in_use: set[Path] = set()
# A fork that ends must leave its parent's folders alone.
os.register_at_fork(after_in_child=_in_use.clear)


@contextmanager
def scratch_folder(parent: Path | None = None, *, hidden: bool = False) -> Iterator[Path]:
    """A folder that only this user can enter, in `parent` or in the system's own place.

    It is removed at the end, on SIGTERM and on a hang-up. After SIGKILL, the next one made in the
    same place removes it. One that lies among a user's own files should be `hidden`.
    """
    place = parent or Path(tempfile.gettempdir())
    clear_abandoned(place)
    try:
        with ExitStack() as stack:
            stack.enter_context(_removal_on_signals())
            folder = Path(tempfile.mkdtemp(prefix="." * hidden + PREFIX, dir=place))
            _in_use.add(folder)
            stack.callback(_in_use.discard, folder)
            stack.callback(shutil.rmtree, folder, ignore_errors=True)
            # The system releases the lock when we die. The mark gets its name only once locked.
            mark = stack.enter_context((folder / ".new").open("wb"))
            with suppress(OSError):
                fcntl.flock(mark, fcntl.LOCK_EX)
                Path(mark.name).rename(folder / _mark_name())
            yield folder
    except Exception as error:
        said = f"{error} {error.__cause__}"
        is_full = re.search("No space left|quota exceeded", said, re.IGNORECASE)
        if not hidden and is_full and str(place / PREFIX) in said:
            raise StoreError(
                f"The temporary folder {place} is full. Make room there, or name another in the "
                "environment variable TMPDIR."
            ) from None
        raise


def clear_abandoned(place: Path) -> None:
    """Remove this user's scratch folders whose processes have died."""
    for folder in [*place.glob(f"{PREFIX}*"), *place.glob(f".{PREFIX}*")]:
        with suppress(OSError):
            if folder.lstat().st_uid == os.getuid():
                with (folder / _mark_name()).open("r+b") as mark:
                    fcntl.flock(mark, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    shutil.rmtree(folder)


def _mark_name() -> str:
    # Hosts that share a disk may not see each other's locks.
    return f".in-use-on-{socket.gethostname()}"


@contextmanager
def _removal_on_signals() -> Iterator[None]:
    """A program that handles a signal itself ends by unwinding, and needs no help."""
    is_main = threading.current_thread() is threading.main_thread()
    numbers = [signal.SIGTERM, signal.SIGHUP] if is_main else []
    unhandled = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]
    for number in unhandled:
        signal.signal(number, _remove_and_die)
    try:
        yield
    finally:
        for number in unhandled:
            # Another thread may end the block. It cannot take the handler back, which is harmless.
            with suppress(ValueError):
                signal.signal(number, signal.SIG_DFL)


def _remove_and_die(number: int, frame: FrameType | None) -> None:
    remove_scratch_folders()
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)


@atexit.register
def remove_scratch_folders() -> None:
    """For a process that ends while some thread is still at work."""
    for folder in list(_in_use):
        shutil.rmtree(folder, ignore_errors=True)
