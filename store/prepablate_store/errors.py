"""Errors that users can act on. They are shown as a message, never as a traceback."""

import re
import resource
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from os import PathLike

# Any other setting's option is its own name.
_OTHER_FLAGS = {
    "train": "TRAIN",
    "evaluation": "--eval",
    "params": "--param",
    "drop_labels": "--drop-label",
}


def flag(setting: str) -> str:
    """A setting as the command line spells it: `--fold-column` for `fold_column`."""
    return _OTHER_FLAGS.get(setting, f"--{setting.replace('_', '-')}")


spelling: ContextVar[Callable[[str], str]] = ContextVar("spelling", default=flag)
"""How the interface in use words a setting. By default, as the command line does."""


@contextmanager
def spelled(spell: Callable[[str], str]) -> Iterator[None]:
    """Within the block, messages word settings with `spell`."""
    before = spelling.set(spell)
    try:
        yield
    finally:
        spelling.reset(before)


def mention(setting: str) -> str:
    """A setting within a message, in the words of whoever will read it."""
    return spelling.get()(setting)


class UserError(Exception):
    """Says what went wrong and, where there is one, the way on."""


class SettingError(UserError):
    """A mistake in one setting; `setting` is its field's name, such as `fold_column`."""

    def __init__(self, setting: str, cause: str) -> None:
        super().__init__(setting, cause)
        self.setting = setting
        self.cause = cause

    def __str__(self) -> str:
        return f"{mention(self.setting)}: {self.cause}"


class InputError(UserError):
    """A fault in a user's file. Lines count from 1."""

    def __init__(self, path: str | PathLike[str], cause: str, line: int | None = None) -> None:
        super().__init__(path, cause, line)
        self.path = path
        self.cause = cause
        self.line = line

    def __str__(self) -> str:
        place = self.path if self.line is None else f"{self.path}, line {self.line}"
        return f"{place}: {self.cause}"


class StoreError(UserError):
    """The store cannot be opened, read or written."""


class StoreBusyError(StoreError):
    """Another process holds the store. Trying again may help."""


class DamagedLogError(StoreError):
    """DuckDB refuses the store's log, of which only the first `sound_bytes` can be trusted."""

    def __init__(self, message: str, sound_bytes: int = 0) -> None:
        super().__init__(message)
        self.sound_bytes = sound_bytes


class NoStoreError(StoreError):
    """There is no store at this path yet."""


class QueryError(UserError):
    """A user's SQL was refused or failed."""


def is_out_of_memory(error: Exception) -> bool:
    """DuckDB, threads and the loader of libraries each have their own way of saying so."""
    signs = "Out of Memory|bad.alloc|can't start new thread|failed to map segment"
    return isinstance(error, MemoryError) or bool(re.search(signs, str(error)))


def describe_error(error: Exception) -> str:
    """The message for what a user or the system caused. Anything else is a bug: its traceback."""
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    if is_out_of_memory(error):
        limit, _ = resource.getrlimit(resource.RLIMIT_AS)
        there_is = (
            "" if limit == resource.RLIM_INFINITY else f" in the {limit / 1e9:.1f} GB allowed"
        )
        return (
            f"There is not enough memory{there_is}. Allow this process more, or give it less data."
        )
    return "".join(traceback.format_exception(error))
