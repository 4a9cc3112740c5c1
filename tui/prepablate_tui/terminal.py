"""Writing users' text to a terminal as text."""

import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from prepablate_engine.notices import notices_to
from prepablate_engine.runner.waiting import announced

# Control characters but tab and newline, bidirectional overrides, and undecodable bytes.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: object) -> str:
    """`text` with whatever could steer a terminal spelled out, as in `\\x1b`."""
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], str(text))


def say(message: object) -> None:
    """Tell the user something on standard error, which leaves standard output to results."""
    # A run outlives its terminal, and must not die for want of someone to tell.
    with suppress(OSError):
        print(printable(message), file=sys.stderr, flush=True)


@contextmanager
def waiting(doing: str) -> Iterator[Callable[[], None]]:
    """For a command that a script expects to be silent: only a terminal hears of a long wait."""
    tell = say if sys.stderr and sys.stderr.isatty() else lambda _note: None
    with announced(doing, tell) as ended, notices_to(say):
        yield ended


def has_terminal() -> bool:
    """Whether someone is there to see a full-screen app and to press its keys."""
    streams = (sys.stdin, sys.stdout, sys.stderr)
    return all(stream and stream.isatty() for stream in streams) and os.getenv("TERM") != "dumb"
