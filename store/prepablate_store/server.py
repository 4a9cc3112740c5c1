"""The owner's end of the channel: it answers reads, and passes other requests to the engine."""

import socket
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing, suppress
from typing import Any

import duckdb

from prepablate_store.channel import Channel, OwnerGoneError, error_message
from prepablate_store.errors import is_out_of_memory
from prepablate_store.reader import Activity, Reader
from prepablate_store.schema import cause_of
from prepablate_store.writer import Writer

Actions = Mapping[str, Callable[..., Any]]

LAST_ANSWERS_SECONDS = 0.5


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
        deadline = time.monotonic() + LAST_ANSWERS_SECONDS
        for connection, thread in list(self._clients.items()):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RD)
            thread.join(max(0, deadline - time.monotonic()))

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
                channel.send("ready")
                while True:
                    channel.send(self._answer(actions, channel.receive()))

    def _answer(self, actions: Actions, request: dict[str, Any]) -> dict[str, Any]:
        try:
            return {"result": actions[request["action"]](**request["arguments"])}
        except Exception as error:
            # Hanging up sends the client on to the file, or to the next owner.
            if self._closing or isinstance(error, OwnerGoneError | duckdb.FatalException):
                raise OwnerGoneError from error
            if isinstance(error, duckdb.Error) and not is_out_of_memory(error):
                return {"error": f"The engine could not answer: {cause_of(error)}"}
            return error_message(error)
