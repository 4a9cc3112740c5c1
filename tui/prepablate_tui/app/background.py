"""Slow work, kept off the event loop in ways that never hold up quitting."""

import asyncio
import os
import pickle
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import TypeVar

import cloudpickle

from prepablate_store.errors import UserError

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
    child = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", __name__),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.DEVNULL,
        start_new_session=True,
    )
    try:
        answer, _ = await child.communicate(cloudpickle.dumps(work))
    except asyncio.CancelledError:
        with suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL)
        await child.wait()
        raise
    if child.returncode or not answer:
        raise UserError("The process that read the inputs died, as happens when memory runs out.")
    if isinstance(outcome := pickle.loads(answer), UserError):
        raise outcome
    return outcome


def _be_the_child() -> None:
    answers = os.fdopen(os.dup(1), "wb")
    # Whatever a user's code prints must not be taken for the answer.
    os.dup2(2, 1)
    try:
        outcome = pickle.load(sys.stdin.buffer)()
    except UserError as error:
        outcome = error
    except Exception:
        outcome = UserError(traceback.format_exc())
    with answers:
        cloudpickle.dump(outcome, answers)


if __name__ == "__main__":
    _be_the_child()
