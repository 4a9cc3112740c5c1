"""An engine in a process of its own, which outlives the command and the terminal that start it."""

import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path

from prepablate_engine.children import Child
from prepablate_engine.runner.launch import launch
from prepablate_engine.runner.orders import Order, Workers
from prepablate_engine.runner.signals import Interrupted, ended_by_signals


def launch_detached(
    store: Path, order: Order, workers: Workers, tell: Callable[[str], None]
) -> list[str]:
    """Return the order's studies once an engine has them. Bad input raises `UserError`."""
    engine = Child(_be_the_engine, store, order, workers, silent=True, outlives_parent=True)
    # Reaps it, should it end before this process does.
    threading.Thread(target=engine.process.wait, daemon=True).start()
    try:
        with engine.channel:
            while isinstance(message := engine.receive(), str):
                tell(message)
    except KeyboardInterrupt:
        engine.process.terminate()
        raise
    return message


def _be_the_engine(channel: Connection, store: Path, order: Order, workers: Workers) -> None:
    """Send notes as text and then the studies as a list, after which the parent hangs up."""

    def tell(note: str) -> None:
        with suppress(OSError):
            channel.send(note)

    def started(studies: list[str]) -> None:
        with suppress(OSError), channel:
            channel.send(studies)

    with suppress(Interrupted), ended_by_signals():
        launch(store, order, workers, tell, started)
