"""Workers as processes on this machine.

They are started afresh and not forked, since a fork would inherit the store's locks.
"""

import os
import signal
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import count
from multiprocessing.connection import Connection, Pipe, wait
from typing import TYPE_CHECKING

from prepablate_engine.files.limits import MIB
from prepablate_engine.machine import shared_memory
from prepablate_engine.runner.executor import Lost
from prepablate_engine.runner.resources import THREAD_LIMITS

if TYPE_CHECKING:
    from prepablate_engine.runner.tasks import Failure, Result, Task

READY = "ready"
COMPILING = "compiling"
# For glibc. Each round frees and takes the same large arrays, and faulting their pages in again
# would take a twentieth of a run. Huge pages gain a tenth on large sparse data.
MALLOC_SETTINGS = {
    "GLIBC_TUNABLES": "glibc.malloc.mmap_max=0"
    f":glibc.malloc.trim_threshold={256 * MIB}"
    ":glibc.malloc.hugetlb=1"
}


class Worker:
    def __init__(self, lifeline: int, learner: str) -> None:
        self.channel, theirs = Pipe()
        self.ready = False
        self.busy = False
        self.compiling = False
        self.waiting: Task | None = None
        """A task held back until the worker is ready, since sending it would block."""
        descriptors = [theirs.fileno(), lifeline]
        with theirs:
            self.process = subprocess.Popen(
                [
                    sys.executable,
                    "-P",
                    "-m",
                    f"{__package__}.worker",
                    *map(str, descriptors),
                    learner,
                ],
                pass_fds=descriptors,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                # The engine's own path, so that workers find a user's estimator as it does.
                env=MALLOC_SETTINGS
                | os.environ
                | dict.fromkeys(THREAD_LIMITS, "1")
                | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
                # Out of the terminal's reach: on Ctrl-C, the engine ends its workers itself.
                start_new_session=True,
            )

    def send_waiting(self) -> None:
        import cloudpickle

        if self.ready and self.waiting:
            task, self.waiting = self.waiting, None
            # If it has died, the next wait finds its channel closed.
            with suppress(ConnectionError):
                self.channel.send_bytes(cloudpickle.dumps(task))

    def kill(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.channel.close()

    def fate(self) -> str:
        status = self.process.wait()
        if status == -signal.SIGKILL:
            return "was killed, as happens when memory runs out"
        return f"died of signal {-status}" if status < 0 else f"exited with status {status}"


class LocalExecutor:
    def __init__(self, jobs: int, learner: str, tell: Callable[[str], None]) -> None:
        self.memory: int | None = shared_memory()
        self.compiling = False
        self._learner = learner
        self._tell = tell
        self._told_compiling = False
        self._lifeline, self._held_end = os.pipe()
        self._numbers = count(1)
        self._workers: dict[str, Worker] = {}
        for _ in range(jobs):
            self._start_worker()

    def _start_worker(self) -> None:
        self._workers[f"worker {next(self._numbers)}"] = Worker(self._lifeline, self._learner)

    def workers(self) -> Sequence[str]:
        return list(self._workers)

    def submit(self, worker: str, task: "Task") -> None:
        chosen = self._workers[worker]
        chosen.busy, chosen.waiting = True, task
        chosen.send_waiting()

    def wait(self, seconds: float) -> "list[tuple[str, Result | Failure | Lost]]":
        names: dict[Connection, str] = {w.channel: name for name, w in self._workers.items()}
        readable = wait(list(names), seconds)
        replies = [(name, self._receive(name)) for ours, name in names.items() if ours in readable]
        self.compiling = any(worker.compiling for worker in self._workers.values())
        return [(name, reply) for name, reply in replies if reply is not None]

    def _receive(self, name: str) -> "Result | Failure | Lost | None":
        worker = self._workers[name]
        try:
            message = worker.channel.recv()
        except (EOFError, OSError):
            return self._replace(name)
        worker.compiling = isinstance(message, str) and message == COMPILING
        if not isinstance(message, str):
            worker.busy = False
            return message
        if message == READY:
            worker.ready = True
            worker.send_waiting()
        elif not self._told_compiling:
            self._told_compiling = True
            self._tell("Compiling the solver. Only the first run has to wait for this.")
        return None

    def _replace(self, name: str) -> Lost | None:
        worker = self._workers.pop(name)
        # Its channel closes a moment before it has an exit status of its own.
        with suppress(subprocess.TimeoutExpired):
            worker.process.wait(1)
        worker.kill()
        fate = worker.fate()
        self._start_worker()
        return Lost(fate) if worker.busy else None

    def close(self) -> None:
        workers, self._workers = self._workers.values(), {}
        for worker in workers:
            worker.kill()
        for worker in workers:
            worker.process.wait()
        os.close(self._lifeline)
        os.close(self._held_end)
