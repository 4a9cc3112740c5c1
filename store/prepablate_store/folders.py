"""Where prepablate keeps files of its own for the user, by the XDG convention."""

import os
from pathlib import Path

from prepablate_store.errors import UserError


def cache_folder() -> Path:
    return _own_folder("XDG_CACHE_HOME", "~/.cache")


def state_folder() -> Path:
    return _own_folder("XDG_STATE_HOME", "~/.local/state")


def _own_folder(variable: str, usual: str) -> Path:
    try:
        return Path(os.environ.get(variable) or usual, "prepablate").expanduser()
    except RuntimeError as error:
        raise UserError(f"You have no home folder, so set {variable} to another.") from error
