"""What the engine schedules."""

from collections.abc import Callable, Sequence
from typing import Protocol

from prepablate_engine.planning.setup import Setup
from prepablate_engine.search.trials import Steps
from prepablate_store.records import Record


class Job(Protocol):
    """A search over the fits of one or more setups, with an outcome of its own in the store."""

    @property
    def run_id(self) -> str: ...

    @property
    def setups(self) -> Sequence[Setup]: ...

    @property
    def fits_total(self) -> int: ...

    @property
    def work(self) -> float:
        """Its cost, relative to other jobs."""

    @property
    def stage(self) -> tuple[int, str]:
        """Jobs go in order of the number. Those that share the name make one table together."""

    @property
    def most_workers(self) -> int | None:
        """How many it can keep busy, if there is a limit."""

    def steps(self, record: Callable[[Record], None]) -> Steps[None]:
        """`record` stores a row, unless it was stored before the job was interrupted."""
