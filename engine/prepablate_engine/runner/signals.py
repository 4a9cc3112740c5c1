"""Ending an engine in good order on Ctrl-C, SIGTERM or a hang-up."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

INSIST_SECONDS = 0.25

_received: list[int] = []


class Interrupted(KeyboardInterrupt):
    def __init__(self, number: int) -> None:
        super().__init__()
        self.number = number


def is_interrupted() -> bool:
    """Whether an error may be an interruption, which libraries turn into errors of their own."""
    return bool(_received)


def interrupt_main_thread() -> None:
    """As if this process had been sent SIGTERM."""
    main = threading.main_thread().ident
    assert main
    signal.pthread_kill(main, signal.SIGTERM)


@contextmanager
def ended_by_signals() -> Iterator[None]:
    """Raise `Interrupted` at the first signal, and let no later one cut the clean-up short."""
    outer_exception = sys.exception()
    over = threading.Event()

    def interrupt(number: int, frame: FrameType | None) -> None:
        cleaning_up = is_interrupted() and sys.exception() is not outer_exception
        _received.append(number)
        if not cleaning_up and not over.is_set():
            raise Interrupted(_received[0])

    def insist() -> None:
        # An exception is lost if it is raised in a finaliser, or in a library that catches all.
        while not over.wait(INSIST_SECONDS):
            if is_interrupted():
                interrupt_main_thread()

    numbers = [signal.SIGINT, signal.SIGTERM]
    # Under nohup a hang-up is ignored, and stays so.
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        numbers.append(signal.SIGHUP)
    insister = threading.Thread(target=insist, daemon=True)
    insister.start()
    before = {number: signal.signal(number, interrupt) for number in numbers}
    try:
        yield
    except (Exception, KeyboardInterrupt):
        if not is_interrupted():
            raise
    finally:
        over.set()
        insister.join()
        for number, handler in before.items():
            signal.signal(number, handler)
    if is_interrupted():
        first = _received[0]
        _received.clear()
        raise Interrupted(first)
