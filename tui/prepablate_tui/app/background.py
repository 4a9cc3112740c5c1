"""Slow work, kept off the event loop in ways that never hold up quitting."""

import asyncio
import operator
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import closing
from typing import TypeVar

from prepablate_engine.children import Child, answer_each

T = TypeVar("T")


async def in_thread(work: Callable[[], T]) -> T:
    """Unlike `asyncio.to_thread`, this lets the process end while `work` goes on."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(future)


async def in_process(work: Callable[[], T]) -> T:
    """For work that loads whole datasets: cancelling ends it, and its memory is given back."""
    child = Child(answer_each, operator.call, silent=True)

    def ask() -> T:
        with closing(child):
            child.send(work)
            return child.receive()

    try:
        return await in_thread(ask)
    except asyncio.CancelledError:
        child.kill()
        raise
