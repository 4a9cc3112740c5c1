"""Workers as processes on this machine."""

import os
from collections.abc import Callable, Sequence
from itertools import count
from multiprocessing.connection import wait
from typing import TYPE_CHECKING

from prepablate_engine.children import Child, ChildDiedError
from prepablate_engine.files.limits import MIB
from prepablate_engine.machine import (
    THREAD_LIMITS,
    TO_FIT,
    require_room_for_libraries,
    shared_memory,
)
from prepablate_engine.runner.executor import Lost
from prepablate_engine.runner.worker import COMPILING, READY, serve
from prepablate_store.errors import UserError

if TYPE_CHECKING:
    from prepablate_engine.runner.tasks import Reply, Task

# For glibc. Each round frees and takes the same large arrays, and faulting their pages in again
# would take a twentieth of a run. Huge pages gain a tenth on large sparse data.
MALLOC_SETTINGS = {
    "GLIBC_TUNABLES": "glibc.malloc.mmap_max=0"
    f":glibc.malloc.trim_threshold={256 * MIB}"
    ":glibc.malloc.hugetlb=1"
}


class Worker(Child):
    def __init__(self, learner: str) -> None:
        one_thread = dict.fromkeys(THREAD_LIMITS, "1")
        super().__init__(serve, learner, environment=MALLOC_SETTINGS | os.environ | one_thread)
        self.ready = False
        self.busy = False
        self.compiling = False
        self.waiting: Task | None = None
        """A task held back until the worker is ready, since sending it would block."""

    def send_waiting(self) -> None:
        if self.ready and self.waiting:
            task, self.waiting = self.waiting, None
            self.send(task)


class LocalExecutor:
    def __init__(self, jobs: int, learner: str, tell: Callable[[str], None]) -> None:
        require_room_for_libraries(TO_FIT)
        self.memory: int | None = shared_memory()
        self.compiling = False
        self._learner = learner
        self._tell = tell
        self._told_compiling = False
        self._numbers = count(1)
        self._workers: dict[str, Worker] = {}
        for _ in range(jobs):
            self._start_worker()

    def _start_worker(self) -> None:
        self._workers[f"worker {next(self._numbers)}"] = Worker(self._learner)

    def workers(self) -> Sequence[str]:
        return list(self._workers)

    def submit(self, worker: str, task: "Task") -> None:
        chosen = self._workers[worker]
        chosen.busy, chosen.waiting = True, task
        chosen.send_waiting()

    def wait(self, seconds: float) -> "list[tuple[str, Reply]]":
        names = {w.channel: name for name, w in self._workers.items()}
        readable = wait(list(names), seconds)
        replies = [(name, self._receive(name)) for ours, name in names.items() if ours in readable]
        self.compiling = any(worker.compiling for worker in self._workers.values())
        return [(name, reply) for name, reply in replies if reply is not None]

    def _receive(self, name: str) -> "Reply | None":
        worker = self._workers[name]
        try:
            message = worker.receive()
        except UserError as error:
            self._workers.pop(name).close()
            self._start_worker()
            cause = error.fate if isinstance(error, ChildDiedError) else f"failed: {error}"
            return Lost(cause) if worker.busy else None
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

    def close(self) -> None:
        workers, self._workers = self._workers.values(), {}
        for worker in workers:
            worker.kill()
        for worker in workers:
            worker.close()
