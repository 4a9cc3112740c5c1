"""Messages between a store's owner and its user's other processes.

One JSON value a line, over a Unix socket in a folder that only this user can enter.
"""

import json
import os
import socket
import tempfile
from contextlib import AbstractContextManager
from datetime import datetime
from pathlib import Path
from typing import Any, Self

from prepablate_store.errors import SettingError, UserError, describe_error
from prepablate_store.scratch import PREFIX, scratch_folder

# A socket's path has at most 104 bytes on macOS, and ours adds 32 to the folder's.
LONGEST_PARENT = 70
GREETING_SECONDS = 15


class OwnerGoneError(Exception):
    """The other end closed the channel or died."""


def socket_folder() -> AbstractContextManager[Path]:
    is_too_long = len(os.fsencode(tempfile.gettempdir())) > LONGEST_PARENT
    return scratch_folder(Path("/tmp") if is_too_long else None)


def is_private_folder(folder: Path) -> bool:
    """Whether this user made `folder` for an owner. A lock file could name any path."""
    try:
        status = folder.lstat()
    except OSError:
        return False
    private = status.st_uid == os.getuid() and status.st_mode & 0o077 == 0
    return private and folder.name.startswith(PREFIX)


class Channel:
    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._incoming = connection.makefile("rb")

    @classmethod
    def connect(cls, address: str) -> Self | None:
        """Reach the owner at `address`, if it is alive and this user's.

        A suspended owner raises `TimeoutError`. One that has greeted may take its time.
        """
        if not is_private_folder(Path(address).parent):
            return None
        connection = socket.socket(socket.AF_UNIX)
        connection.settimeout(GREETING_SECONDS)
        channel = cls(connection)
        try:
            connection.connect(address)
            channel.receive()
        except (OSError, OwnerGoneError) as error:
            channel.close()
            if isinstance(error.__cause__, TimeoutError):
                raise error.__cause__ from None
            return None
        connection.settimeout(None)
        return channel

    def send(self, message: Any) -> None:
        try:
            self._connection.sendall(json.dumps(message, default=_encode).encode() + b"\n")
        except OSError as error:
            raise OwnerGoneError from error

    def receive(self) -> Any:
        try:
            line = self._incoming.readline()
        except OSError as error:
            raise OwnerGoneError from error
        if not line.endswith(b"\n"):
            raise OwnerGoneError
        return json.loads(line, object_hook=_decode)

    def ask(self, action: str, **arguments: Any) -> Any:
        self.send({"action": action, "arguments": arguments})
        reply = self.receive()
        raise_if_error(reply)
        return reply["result"]

    def close(self) -> None:
        self._incoming.close()
        self._connection.close()


def error_message(error: Exception) -> dict[str, str]:
    """`error` in a form that another process can raise again."""
    if isinstance(error, SettingError):
        return {"error": error.cause, "setting": error.setting}
    return {"error": describe_error(error)}


def raise_if_error(message: dict[str, Any]) -> None:
    if "setting" in message:
        raise SettingError(message["setting"], message["error"])
    if "error" in message:
        raise UserError(message["error"])


def _encode(moment: datetime) -> dict[str, str]:
    return {"$time": moment.isoformat()}


def _decode(fields: dict[str, Any]) -> Any:
    return datetime.fromisoformat(fields["$time"]).astimezone() if "$time" in fields else fields
