"""What runs inside a Dask worker."""

import pickle
import time
from dataclasses import dataclass, field
from importlib.metadata import version

from prepablate_engine.planning.method import METHOD_VERSION
from prepablate_engine.runner.executor import Lost
from prepablate_engine.runner.tasks import Failure, Result, TaskRunner

# An engine that is killed cannot say goodbye, so what it leaves goes after a while.
IDLE_SECONDS = 600


@dataclass
class Desk:
    runner: TaskRunner = field(default_factory=TaskRunner)
    left_at: float = 0


_idle_desks: dict[str, Desk] = {}


def release() -> str:
    return f"{version('prepablate')} (method {METHOD_VERSION})"


def perform(name: str, engine_release: str, packed_task: bytes) -> Result | Failure | Lost:
    """`name` is what one engine calls this worker. No other engine uses it."""
    if engine_release != release():
        return Failure(f"a worker has prepablate {release()}, and the engine {engine_release}")
    desk = _idle_desks.pop(name, None) or Desk()
    for other, unused in list(_idle_desks.items()):
        if time.monotonic() - unused.left_at > IDLE_SECONDS:
            _idle_desks.pop(other, None)
    task = pickle.loads(packed_task)
    reply = desk.runner.run(task)
    desk.left_at = time.monotonic()
    _idle_desks[name] = desk
    return reply


def forget(names: list[str]) -> None:
    for name in names:
        _idle_desks.pop(name, None)
