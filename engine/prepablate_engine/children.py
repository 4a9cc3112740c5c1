"""The one way to start a child process, and the program that the child runs.

A child is started afresh and not forked, since a fork would inherit the store's locks. It has a
session of its own, out of the terminal's reach: on Ctrl-C, its parent decides what becomes of it.
"""

import ctypes
import gc
import os
import signal
import stat
import subprocess
import sys
import threading
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from multiprocessing.connection import Connection, Pipe, wait
from typing import Any, TypeVar

import cloudpickle

from prepablate_store.errors import UserError, describe_error

Item = TypeVar("Item")
Answer = TypeVar("Answer")

PR_SET_PDEATHSIG = 1


class ChildDiedError(UserError):
    def __init__(self, fate: str) -> None:
        super().__init__(f"A child process {fate}.")
        self.fate = fate


class Child:
    """Calls `main(channel, *arguments)` in a new process. An error there is raised by `receive`."""

    def __init__(
        self,
        main: Callable[..., None],
        *arguments: Any,
        environment: Mapping[str, str] = os.environ,
        silent: bool = False,
        outlives_parent: bool = False,
    ) -> None:
        self.channel, theirs = Pipe()
        with theirs:
            self.process = subprocess.Popen(
                # The last argument is for whoever looks at a list of processes.
                [sys.executable, "-P", "-m", __name__, str(theirs.fileno()), main.__module__],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL if outlives_parent else subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL if silent else None,
                # Our own path, so that the child finds a user's code as we do.
                env={**environment, "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
                start_new_session=True,
            )
        self.send((main, arguments))

    def send(self, message: Any) -> None:
        # If the child has died, the next `receive` says so.
        with suppress(ConnectionError):
            self.channel.send_bytes(cloudpickle.dumps(message))

    def receive(self) -> Any:
        try:
            message = self.channel.recv()
        except (EOFError, OSError):
            raise ChildDiedError(self._fate()) from None
        if isinstance(message, UserError):
            raise message
        return message

    def kill(self) -> None:
        """End the child and whatever it has started, without waiting."""
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)

    def close(self) -> None:
        self.kill()
        with self.channel, self.process:
            self.process.wait()

    def _fate(self) -> str:
        # Its channel closes a moment before it has an exit status of its own.
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(1)
        self.kill()
        if (status := self.process.wait()) == -signal.SIGKILL:
            return "was killed, as happens when memory runs out"
        return f"died of signal {-status}" if status < 0 else f"exited with status {status}"


def map_in_children(
    work: Callable[[Item], Answer], items: Sequence[Item], jobs: int
) -> Generator[Answer, None, None]:
    """The answers in the order of `items`. Closing the generator ends the children."""
    unstarted = iter(enumerate(items))
    answers: dict[int, Answer] = {}
    busy: dict[Any, tuple[Child, int]] = {}

    def employ(child: Child) -> None:
        if numbered := next(unstarted, None):
            child.send(numbered[1])
            busy[child.channel] = child, numbered[0]

    with ExitStack() as stack:
        for child in [stack.enter_context(closing(Child(answer_each, work))) for _ in range(jobs)]:
            employ(child)
        for wanted in range(len(items)):
            while wanted not in answers:
                for child, number in map(busy.pop, wait(list(busy))):
                    answers[number] = child.receive()
                    employ(child)
            yield answers.pop(wanted)


def answer_each(channel: Connection, work: Callable[[Any], Any]) -> None:
    while True:
        channel.send(work(channel.recv()))


def _die_with_parent() -> None:
    """The parent never writes to our standard input, so reading it returns only when it dies."""
    lifeline = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def watch() -> None:
        os.read(lifeline, 1)
        # The whole group, in case a learner has started processes of its own.
        os.killpg(0, signal.SIGKILL)

    threading.Thread(target=watch, daemon=True).start()
    if sys.platform == "linux":
        # A fit that holds the interpreter lock would keep that thread waiting.
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)


def _be_the_child(channel: Connection) -> None:
    # Loading libraries makes many objects and no garbage.
    gc.set_threshold(50_000)
    try:
        if stat.S_ISFIFO(os.fstat(0).st_mode):
            _die_with_parent()
        main, arguments = channel.recv()
        main(channel, *arguments)
    except Exception as error:
        with suppress(OSError):
            channel.send(
                error if isinstance(error, UserError) else UserError(describe_error(error))
            )


if __name__ == "__main__":
    _be_the_child(Connection(int(sys.argv[1])))
