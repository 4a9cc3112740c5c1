"""What runs inside a Dask worker. `name` is what one engine calls the worker, and no other does."""

import asyncio
import pickle
import time
from importlib import import_module
from importlib.metadata import version

from prepablate_engine.planning.method import METHOD_VERSION
from prepablate_engine.runner.tasks import Reply, TaskRunner

# An engine that is killed cannot say goodbye, so what it leaves goes after a while.
IDLE_SECONDS = 600
LIBRARIES = {"scikit-learn": "sklearn", "numpy": "numpy", "scipy": "scipy", "numba": "numba"}

_idle_runners: dict[str, tuple[TaskRunner, float]] = {}
"""By name, with the time of the last fit."""
_fitting: set[str] = set()


def _versions() -> dict[str, str]:
    found = {name: import_module(module).__version__ for name, module in LIBRARIES.items()}
    return {"prepablate": f"{version('prepablate')} (method {METHOD_VERSION})"} | found


async def versions() -> dict[str, str]:
    """Of what decides a fit's result. The imports are slow, and must not hold up Dask's loop."""
    return await asyncio.to_thread(_versions)


def perform(name: str, packed_task: bytes) -> Reply:
    _fitting.add(name)
    try:
        runner, _ = _idle_runners.pop(name, None) or (TaskRunner(), 0)
        for other, (_, last_used) in list(_idle_runners.items()):
            if time.monotonic() - last_used > IDLE_SECONDS:
                _idle_runners.pop(other, None)
        reply = runner.run(pickle.loads(packed_task))
        _idle_runners[name] = runner, time.monotonic()
        return reply
    finally:
        _fitting.discard(name)


def is_fitting(name: str) -> bool:
    return name in _fitting


def forget(names: list[str]) -> None:
    """Give back the memory that holds these engines' data."""
    for name in names:
        _idle_runners.pop(name, None)
