"""The way into a store for everyone but its owner. It works with or without a live engine."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import duckdb

from prepablate_store.channel import Channel, OwnerGoneError
from prepablate_store.errors import (
    DamagedLogError,
    NoStoreError,
    StoreBusyError,
    StoreError,
    mention,
)
from prepablate_store.lock import Owner, failure_path, lock_path, recorded_owner, shows_life
from prepablate_store.ownership import PATIENCE_SECONDS, RETRY_SECONDS, Ownership
from prepablate_store.reader import ChannelReader, Reader
from prepablate_store.schema import cause_of
from prepablate_store.store_file import StoreFile
from prepablate_store.studies import delete_study

T = TypeVar("T")


class Store:
    """Holds nothing open between calls, so it is safe to keep and to share between threads."""

    def __init__(self, path: str | Path) -> None:
        # Every name of the file must lead to the same lock.
        self.path = Path(os.path.realpath(Path(path).expanduser()))

    def read(self, read: Callable[[Reader], T]) -> T:
        """Call `read` on one moment of the store. It is called again if the engine ends midway."""

        def attempt() -> T:
            with self.channel() as channel:
                if channel:
                    return read(ChannelReader(channel))
            try:
                with closing(self.open_file()) as file:
                    return read(file)
            except (duckdb.OperationalError, duckdb.DataError) as error:
                raise StoreError(f"Reading {self.path} failed: {cause_of(error)}") from error

        return self.retry(attempt)

    def open_file(self) -> StoreFile:
        """A read-only connection, for when no engine is alive."""
        self.require_file()
        try:
            return StoreFile(self.path)
        except DamagedLogError as error:
            if not self.tidy_up():
                raise OwnerGoneError from error
            return StoreFile(self.path)

    def tidy_up(self) -> bool:
        """If an owner crashed, take its place for a moment, which makes the file whole again."""
        leftovers = [Path(f"{self.path}.wal"), lock_path(self.path), failure_path(self.path)]
        if any(map(Path.exists, leftovers)) and (ownership := Ownership.acquire(self.path)):
            with ownership:
                return True
        return False

    def version(self) -> str:
        """A cheap token that changes whenever what `read` sees may have changed."""
        with suppress(OwnerGoneError), self.channel() as channel:
            if channel:
                return channel.ask("version")
        try:
            status = self.path.stat()
        except OSError:
            return "missing"
        return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {recorded_owner(self.path)}"

    def engine(self) -> Owner | None:
        """The live engine, if there is one within reach."""
        with self.channel() as channel:
            return recorded_owner(self.path) if channel else None

    def stop(self) -> Owner | None:
        """End the live engine, wait until it has let go of the store, and return who it was."""
        if (engine := self.engine()) is None:
            return None
        with suppress(OwnerGoneError), self.channel() as channel:
            if channel:
                channel.ask("stop")
        deadline = time.monotonic() + PATIENCE_SECONDS
        while recorded_owner(self.path) == engine and time.monotonic() < deadline:
            self.tidy_up()
            time.sleep(RETRY_SECONDS)
        if recorded_owner(self.path) == engine:
            raise StoreError(
                f"The engine, {engine}, was told to stop but is still busy. "
                f"`kill -9 {engine.pid}` ends it at once, and loses no committed fit."
            )
        return engine

    def own_or_ask(self, action: str, **arguments: Any) -> Ownership | Any:
        """Become the owner or, if an engine is, return its answer to `action`."""

        def attempt() -> Ownership | Any:
            if ownership := Ownership.acquire(self.path):
                return ownership
            with self.channel() as channel:
                if channel:
                    return channel.ask(action, **arguments)
            raise OwnerGoneError

        return self.retry(attempt)

    def delete_study(self, study: str) -> None:
        """Delete a study, and the fits that no other study shares. A live one is refused."""
        self.require_file()
        if isinstance(ownership := self.own_or_ask("delete", study=study), Ownership):
            with ownership, ownership.writer.transaction() as transaction:
                delete_study(transaction, study)

    def input_paths(self) -> list[Path]:
        """Every file and folder that a study's settings name. They are kept as absolute paths."""
        if not self.path.exists():
            return []
        query = """
            SELECT DISTINCT atom ->> '$' AS text
            FROM (SELECT DISTINCT try_cast(request AS JSON) AS settings FROM stored_study_datasets),
                json_tree(settings)
            WHERE starts_with(text, '/')
        """
        return [Path(row["text"]) for row in self.read(lambda reader: reader.rows(query))]

    def last_failure(self) -> str | None:
        """The error with which the last engine ended, if it had one."""
        with suppress(OSError):
            return failure_path(self.path).read_text(encoding="utf-8", errors="replace")
        return None

    def require_file(self) -> None:
        if not self.path.exists():
            raise NoStoreError(
                f"There is no store at {self.path}. Start a study with `prepablate demo` or "
                f"`prepablate run`, or name a store with {mention('store')}."
            )

    @contextmanager
    def channel(self) -> Iterator[Channel | None]:
        owner = recorded_owner(self.path)
        try:
            channel = Channel.connect(owner.address) if owner else None
        except TimeoutError as error:
            assert owner
            raise StoreError(
                f"The engine, {owner}, does not answer. If it is suspended, as by Ctrl-Z, "
                f"`kill -CONT {owner.pid}` lets it go on."
            ) from error
        if channel:
            with closing(channel):
                yield channel
        else:
            yield None

    def retry(self, attempt: Callable[[], T]) -> T:
        """Outlast the moments in which an engine is starting or ending."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            try:
                return attempt()
            except (OwnerGoneError, StoreBusyError) as error:
                overdue = time.monotonic() > deadline
                owner = recorded_owner(self.path)
                if owner and (overdue or not owner.is_in_reach) and shows_life(self.path, owner):
                    raise StoreBusyError(
                        f"{self.path} is owned by {owner}, which is out of reach from here. Run "
                        "the command there as the same user, or wait for that engine to end."
                    ) from error
                if overdue and isinstance(error, StoreBusyError):
                    raise
                if overdue:
                    raise StoreBusyError(
                        f"{self.path} is locked by {owner or 'a process'}, which does not answer."
                    ) from error
                time.sleep(RETRY_SECONDS)
