"""Carrying out an order in this process, or handing it to the engine that owns the store."""

from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any, Protocol

from prepablate_engine.runner.executor import Executor
from prepablate_engine.runner.local import LocalExecutor
from prepablate_engine.runner.orders import Order, Series, Workers, order_to_json
from prepablate_engine.runner.resources import default_jobs
from prepablate_engine.runner.signals import interrupt_main_thread
from prepablate_engine.runner.waiting import announced
from prepablate_engine.settings import Request
from prepablate_store.lock import recorded_owner

READING = "Reading and checking the inputs"


class Listener(Protocol):
    def tell(self, note: str) -> None:
        """Something that the user should know."""

    def started(self, studies: list[str]) -> None:
        """The studies are in the store, and whatever is left of them is running or queued."""


def launch(path: Path, order: Order, workers: Workers, listener: Listener) -> None:
    """Be the engine until all its work has ended or, if there is one, queue `order` and return.

    Bad input raises `UserError` before the store is touched. Call it under `ended_by_signals`.
    """
    if recorded_owner(path) and _hand_over(path, order, listener):
        return
    first = order.requests[0] if isinstance(order, Series) else order
    learner = first.method.learner if isinstance(first, Request) else "svm"
    # Workers load their libraries while this process loads its own and reads the inputs.
    with ExitStack() as pool:
        executor = pool.enter_context(closing(open_executor(workers, learner, listener.tell)))
        from prepablate_engine.runner.engine import Engine
        from prepablate_engine.runner.preparation import prepare
        from prepablate_store.ownership import Ownership
        from prepablate_store.store import Store

        store = Store(path)
        with announced(READING, listener.tell):
            planned = prepare(store, order)
        if not (planned.new or planned.resumed):
            # The last engine may have died between its last commit and its checkpoint.
            store.tidy_up()
            _announce({"notes": planned.notes, "studies": planned.watched}, listener)
            return
        answer = store.own_or_ask("submit", order=order_to_json(order))
        if not isinstance(answer, Ownership):
            _announce_queued(path, answer, listener)
            return
        # The workers end first: the last checkpoint needs their cores, and `stop` waits for it.
        with answer, pool:
            for note in planned.notes:
                listener.tell(note)
            with announced("Storing the study", listener.tell) as stored:

                def started(studies: list[str]) -> None:
                    stored()
                    listener.started(studies)

                Engine(store, answer, executor, interrupt_main_thread).run(planned, started)


def open_executor(workers: Workers, learner: str, tell: Callable[[str], None]) -> Executor:
    if workers.scheduler:
        from prepablate_engine.runner.cluster import ClusterExecutor

        return ClusterExecutor(workers.scheduler, tell)
    return LocalExecutor(workers.jobs or default_jobs(), learner, tell)


def _hand_over(path: Path, order: Order, listener: Listener) -> bool:
    from prepablate_store.channel import OwnerGoneError
    from prepablate_store.store import Store

    with suppress(OwnerGoneError), Store(path).channel() as channel:
        if channel:
            with announced(READING, listener.tell):
                answer = channel.ask("submit", order=order_to_json(order))
            _announce_queued(path, answer, listener)
            return True
    return False


def _announce_queued(path: Path, answer: dict[str, Any], listener: Listener) -> None:
    owner = f", {recorded}" if (recorded := recorded_owner(path)) else ""
    listener.tell(f"Queued with the engine that is running{owner}.")
    _announce(answer, listener)


def _announce(answer: dict[str, Any], listener: Listener) -> None:
    for note in answer["notes"]:
        listener.tell(note)
    listener.started(answer["studies"])
