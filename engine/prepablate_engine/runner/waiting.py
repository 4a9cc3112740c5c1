"""Saying what is going on, once it has taken long enough for someone to wonder."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from prepablate_engine.notices import notices_to
from prepablate_engine.wording import duration

PATIENCE_SECONDS = 2.0
REMINDER_SECONDS = 15.0


@contextmanager
def announced(doing: str, tell: Callable[[str], None]) -> Iterator[Callable[[], None]]:
    """Tell of `doing` until the block ends, or the function that this yields is called."""
    ended, began = threading.Event(), time.monotonic()

    def remind() -> None:
        if not ended.wait(PATIENCE_SECONDS):
            tell(f"{doing}...")
        while not ended.wait(max(REMINDER_SECONDS, (time.monotonic() - began) / 4)):
            tell(f"{doing}: {duration(time.monotonic() - began)} so far...")

    def end() -> None:
        ended.set()
        # A reminder must not cut into whatever is said next.
        thread.join()

    thread = threading.Thread(target=remind, daemon=True)
    thread.start()
    try:
        with notices_to(tell):
            yield end
    finally:
        end()
