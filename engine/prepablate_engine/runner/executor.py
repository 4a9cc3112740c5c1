"""What the scheduler needs from a pool of workers, local or on a cluster."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from prepablate_engine.runner.tasks import Reply, Task


@dataclass(frozen=True)
class Lost:
    """The worker died, or lost its memory of the run, before it answered."""

    cause: str


class Executor(Protocol):
    """Each worker has one `TaskRunner`, and is given one task at a time."""

    memory: int | None
    """The bytes that all workers may use together, if they share one machine."""
    compiling: bool
    """Whether a worker is known to be compiling the solver, and so not fitting."""

    def workers(self) -> Sequence[str]:
        """The names of the workers now alive. A dead worker's name is never used again."""

    def submit(self, worker: str, task: "Task") -> None:
        """Start `task`. Exactly one reply to it will come from `wait`."""

    def wait(self, seconds: float) -> "list[tuple[str, Reply]]":
        """Workers' replies: as soon as there is one, or none after `seconds`."""

    def close(self) -> None:
        """Abandon all tasks, without waiting for them."""
