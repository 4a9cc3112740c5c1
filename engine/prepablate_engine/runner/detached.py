"""An engine in a process of its own, which outlives the command and the terminal that start it.

The starter sends the order on standard input. Until the studies are under way, the engine
answers on standard output, one JSON object a line.
"""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from prepablate_engine.runner.launch import launch
from prepablate_engine.runner.orders import Order, Workers, order_from_json, order_to_json
from prepablate_engine.runner.signals import Interrupted, ended_by_signals
from prepablate_store.channel import error_message, raise_if_error
from prepablate_store.errors import UserError


def launch_detached(
    store: Path, order: Order, workers: Workers, tell: Callable[[str], None]
) -> list[str]:
    """Return the order's studies once an engine has them. Bad input raises `UserError`."""
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", f"{__package__}.detached"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
        start_new_session=True,
    )
    # Reaps it, should it end before this process does.
    threading.Thread(target=process.wait, daemon=True).start()
    assert process.stdin and process.stdout
    try:
        with process.stdin as orders:
            json.dump([str(store), order_to_json(order), asdict(workers)], orders)
        with process.stdout as events:
            for event in map(json.loads, events):
                if "studies" in event:
                    return event["studies"]
                raise_if_error(event)
                tell(event["note"])
    except KeyboardInterrupt:
        process.terminate()
        raise
    raise UserError("The engine died while reading the inputs, as happens when memory runs out.")


class Starter:
    """The process that started this one, for as long as it listens."""

    def __init__(self) -> None:
        self.listening = True
        self._events = os.fdopen(os.dup(sys.stdout.fileno()), "w")
        # Whatever a user's code prints must not be taken for an event.
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

    def tell(self, note: str) -> None:
        self.send(note=note)

    def started(self, studies: list[str]) -> None:
        self.send(studies=studies)
        self.listening = False

    def send(self, **event: Any) -> None:
        if self.listening:
            with suppress(BrokenPipeError):
                print(json.dumps(event), file=self._events, flush=True)


def main() -> None:
    store, order, workers = json.load(sys.stdin)
    starter = Starter()
    try:
        with suppress(Interrupted), ended_by_signals():
            launch(Path(store), order_from_json(order), Workers(**workers), starter)
    except Exception as error:
        starter.send(**error_message(error))


if __name__ == "__main__":
    main()
