"""Ending an engine in good order on Ctrl-C, SIGTERM or a hang-up."""

import os
import signal
import socket
import sys
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from types import FrameType

INSIST_SECONDS = 0.25
STUCK_SECONDS = 2.0
LAST_WORDS = b"Interrupted. Every committed fit is safe. To go on, give the same command again.\n"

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

    numbers = [signal.SIGINT, signal.SIGTERM]
    # Under nohup a hang-up is ignored, and stays so.
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        numbers.append(signal.SIGHUP)
    # Python writes each signal's number here at once, whatever the main thread is doing.
    arrivals, bell = socket.socketpair()
    bell.setblocking(False)
    wakeup_before = signal.set_wakeup_fd(bell.fileno(), warn_on_full_buffer=False)
    enforcer = threading.Thread(target=_enforce, args=[arrivals, numbers, over], daemon=True)
    enforcer.start()
    before = {number: signal.signal(number, interrupt) for number in numbers}
    try:
        yield
    except (Exception, KeyboardInterrupt):
        if not is_interrupted():
            raise
    finally:
        over.set()
        signal.set_wakeup_fd(wakeup_before)
        bell.shutdown(socket.SHUT_WR)
        enforcer.join()
        bell.close()
        arrivals.close()
        for number, handler in before.items():
            signal.signal(number, handler)
    if is_interrupted():
        first = _received[0]
        _received.clear()
        raise Interrupted(first)


def _enforce(arrivals: socket.socket, numbers: Collection[int], over: threading.Event) -> None:
    """See that the first of these signals takes effect."""
    signals = (byte[0] for byte in iter(lambda: arrivals.recv(1), b""))
    if (number := next((each for each in signals if each in numbers), None)) is None:
        return
    waited = 0.0
    while not over.wait(INSIST_SECONDS):
        waited += INSIST_SECONDS
        if is_interrupted():
            # An exception is lost if it is raised in a finaliser, or in a library that catches all.
            interrupt_main_thread()
        elif waited >= STUCK_SECONDS:
            # The main thread is deep in a library. The store and the workers allow for a crash.
            with suppress(OSError):
                os.write(2, LAST_WORDS)
            os._exit(128 + number)
