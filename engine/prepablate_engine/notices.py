"""What a long step has to say on its way, to whichever interface is waiting for it."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_listener: ContextVar[Callable[[str], None] | None] = ContextVar("listener", default=None)


def notify(notice: str) -> None:
    if listener := _listener.get():
        listener(notice)
    else:
        print(notice, file=sys.stderr)


@contextmanager
def notices_to(listener: Callable[[str], None]) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
