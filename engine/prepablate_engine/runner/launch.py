"""Carrying out an order in this process, or handing it to the engine that owns the store."""

from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any

from prepablate_engine.runner.executor import Executor
from prepablate_engine.runner.local import LocalExecutor
from prepablate_engine.runner.orders import Order, Workers, order_to_json, requests_in
from prepablate_engine.runner.resources import default_jobs
from prepablate_engine.runner.signals import interrupt_main_thread
from prepablate_engine.runner.waiting import announced
from prepablate_store.lock import recorded_owner

READING = "Reading and checking the inputs"

Tell = Callable[[str], None]
Started = Callable[[list[str]], None]


def launch(path: Path, order: Order, workers: Workers, tell: Tell, started: Started) -> None:
    """Be the engine until all its work has ended or, if there is one, queue `order` and return.

    `started` gets the studies once they are stored, and what is left of them is running or queued.
    Bad input raises `UserError` before the store is touched. Call it under `ended_by_signals`.
    """

    def report(notes: list[str], studies: list[str]) -> None:
        for note in notes:
            tell(note)
        started(studies)

    def report_queued(answer: dict[str, Any]) -> None:
        owner = f", {recorded}" if (recorded := recorded_owner(path)) else ""
        tell(f"Queued with the engine that is running{owner}.")
        report(answer["notes"], answer["studies"])

    if recorded_owner(path) and (queued := _hand_over(path, order, tell)):
        report_queued(queued)
        return
    learner = next((request.method.learner for request in requests_in(order)), "svm")
    # Workers load their libraries while this process loads its own and reads the inputs.
    with ExitStack() as pool:
        executor = pool.enter_context(closing(open_executor(workers, learner, tell)))
        from prepablate_engine.runner.engine import Engine
        from prepablate_engine.runner.preparation import prepare
        from prepablate_store.ownership import Ownership
        from prepablate_store.store import Store

        store = Store(path)
        with announced(READING, tell):
            planned = prepare(store, order)
        if not (planned.new or planned.resumed):
            # The last engine may have died between its last commit and its checkpoint.
            store.tidy_up()
            report(planned.notes, planned.watched)
            return
        answer = store.own_or_ask("submit", order=order_to_json(order))
        if not isinstance(answer, Ownership):
            report_queued(answer)
            return
        # The workers end first: the last checkpoint needs their cores, and `stop` waits for it.
        with answer, pool:
            for note in planned.notes:
                tell(note)
            with announced("Storing the study", tell) as stored:

                def begin(studies: list[str]) -> None:
                    stored()
                    started(studies)

                Engine(store, answer, executor, interrupt_main_thread).run(planned, begin)


def open_executor(workers: Workers, learner: str, tell: Tell) -> Executor:
    if workers.scheduler:
        from prepablate_engine.runner.cluster import ClusterExecutor

        return ClusterExecutor(workers.scheduler, tell)
    return LocalExecutor(workers.jobs or default_jobs(), learner, tell)


def _hand_over(path: Path, order: Order, tell: Tell) -> dict[str, Any] | None:
    """The answer of the engine that is running, if there is one."""
    from prepablate_store.channel import OwnerGoneError
    from prepablate_store.store import Store

    with suppress(OwnerGoneError), Store(path).channel() as channel, announced(READING, tell):
        if channel:
            _fetch_models(order)
            return channel.ask("submit", order=order_to_json(order))
    return None


def _fetch_models(order: Order) -> None:
    """Here, since the other engine would have nobody to tell of a download."""
    from prepablate_engine.features.embeddings.hub import find_model

    for request in requests_in(order):
        if model := request.inputs.extraction.embeddings:
            find_model(model, "embeddings")
        if request.inputs.choice and (model := request.inputs.choice.pretrained):
            find_model(model, "pretrained")
