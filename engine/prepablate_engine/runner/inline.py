"""One worker that is this very process, for callers that are themselves one of many workers."""

from collections.abc import Sequence

from prepablate_engine.runner.executor import Lost
from prepablate_engine.runner.tasks import Failure, Result, Task, TaskRunner

NAME = "this process"


class InlineExecutor:
    memory: int | None = None
    compiling = False

    def __init__(self) -> None:
        self._runner = TaskRunner()
        self._task: Task | None = None

    def workers(self) -> Sequence[str]:
        return [NAME]

    def submit(self, worker: str, task: Task) -> None:
        self._task = task

    def wait(self, seconds: float) -> list[tuple[str, Result | Failure | Lost]]:
        task, self._task = self._task, None
        return [(NAME, self._runner.run(task))] if task else []

    def close(self) -> None:
        self._task = None
