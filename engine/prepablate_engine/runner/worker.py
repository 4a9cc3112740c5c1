"""A local worker process: `python -m prepablate_engine.runner.worker CHANNEL LIFELINE LEARNER`."""

import ctypes
import gc
import os
import signal
import sys
import threading
from contextlib import suppress
from multiprocessing.connection import Connection

from prepablate_engine.runner.local import COMPILING, READY

PR_SET_PDEATHSIG = 1


def die_with_engine(lifeline: int) -> None:
    """The engine never writes to the lifeline, so reading it returns only when the engine dies."""

    def watch() -> None:
        os.read(lifeline, 1)
        # The whole group, in case a learner has started processes of its own.
        os.killpg(0, signal.SIGKILL)

    threading.Thread(target=watch, daemon=True).start()
    if sys.platform == "linux":
        # A fit that holds the interpreter lock would keep that thread waiting.
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)


def serve(channel: Connection, learner: str) -> None:
    from prepablate_engine.learners.svm import warm_up
    from prepablate_engine.runner.tasks import TaskRunner

    if learner == "svm":
        from prepablate_engine.learners.compiling import on_compile

        on_compile(lambda: channel.send(COMPILING))
        warm_up()
    channel.send(READY)
    runner = TaskRunner()
    while True:
        channel.send(runner.run(channel.recv()))


if __name__ == "__main__":
    # Loading numba makes many objects and no garbage.
    gc.set_threshold(50_000)
    die_with_engine(int(sys.argv[2]))
    with suppress(EOFError, ConnectionError):
        serve(Connection(int(sys.argv[1])), sys.argv[3])
