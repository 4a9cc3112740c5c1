"""The owner's end of the channel: it answers reads, and passes other requests to the engine."""

import socket
import threading
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing, suppress
from typing import Any

import duckdb

from prepablate_store.channel import Channel, OwnerGoneError
from prepablate_store.errors import UserError
from prepablate_store.reader import Activity, Reader
from prepablate_store.schema import cause_of
from prepablate_store.writer import Writer

Actions = Mapping[str, Callable[..., Any]]


class Server:
    """Serves each client on a thread. All reads of one client see one moment of the store."""

    def __init__(
        self, address: str, writer: Writer, activity: Callable[[], Activity], actions: Actions
    ) -> None:
        self._address = address
        self._writer = writer
        self._activity = activity
        self._actions = {"version": self._version, **actions}
        self._clients: dict[socket.socket, threading.Thread] = {}
        self._closing = False
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.bind(address)
        self._listener.listen()
        self._acceptor = threading.Thread(target=self._accept, daemon=True)
        self._acceptor.start()

    def close(self) -> None:
        """Hang up on everyone. Clients then read the file itself."""
        self._closing = True
        # Closing a listener does not wake its accept() on every system; a caller does.
        with socket.socket(socket.AF_UNIX) as caller, suppress(OSError):
            caller.connect(self._address)
            self._acceptor.join()
        self._listener.close()
        for connection, thread in list(self._clients.items()):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RD)
            thread.join(timeout=1)

    def _version(self) -> str:
        return f"{self._address} {self._writer.commits} {hash(repr(self._activity()))}"

    def _accept(self) -> None:
        while True:
            connection, _ = self._listener.accept()
            if self._closing:
                connection.close()
                return
            thread = threading.Thread(target=self._serve, args=[connection], daemon=True)
            self._clients[connection] = thread
            thread.start()

    def _serve(self, connection: socket.socket) -> None:
        with closing(Channel(connection)) as channel, ExitStack() as stack:
            stack.callback(self._clients.pop, connection)
            reader: Reader | None = None

            def rows(sql: str, parameters: list[Any]) -> Any:
                nonlocal reader
                reader = reader or stack.enter_context(self._writer.reading(self._activity()))
                return reader.rows(sql, parameters)

            actions: Actions = {"rows": rows, **self._actions}
            with suppress(OwnerGoneError):
                while True:
                    channel.send(_answer(actions, channel.receive()))


def _answer(actions: Actions, request: dict[str, Any]) -> dict[str, Any]:
    if request["action"] not in actions:
        # This owner is only here for a brief write; the client will try again.
        raise OwnerGoneError
    try:
        return {"result": actions[request["action"]](**request["arguments"])}
    except UserError as error:
        return {"error": str(error)}
    except duckdb.Error as error:
        return {"error": f"The engine could not read the store: {cause_of(error)}"}
