"""Reading the store whenever it changes, on a thread of its own."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from textual.message import Message

from prepablate_store.errors import NoStoreError, UserError
from prepablate_store.reader import Reader
from prepablate_store.reads.studies import Study, list_studies
from prepablate_store.store import Store

POLL_SECONDS = 0.2
# A busy engine commits all the time, and every read takes time from it.
REST_SECONDS = 0.6

Question = Callable[[Reader], Any]


@dataclass
class StoreRead(Message):
    """One moment of the store."""

    studies: list[Study]
    question: Question | None = None
    answer: Any = None
    """Or the `UserError` that the question raised."""
    failure: str | None = None
    """Why the last engine ended, if it ended badly."""


@dataclass
class StoreUnreadable(Message):
    cause: str


class Feed:
    def __init__(self, store: Store, post: Callable[[Message], object]) -> None:
        self._store = store
        self._post = post
        self._question: Question | None = None
        self._asked = threading.Event()
        self._closing = False
        self._thread = threading.Thread(target=self._follow, daemon=True)
        self._thread.start()

    def ask(self, question: Question | None) -> None:
        """Answer `question` now, and again after every change."""
        self._question = question
        self._asked.set()

    def close(self) -> None:
        self._closing = True
        self._asked.set()
        self._thread.join(timeout=1)

    def _follow(self) -> None:
        seen: str | None = None
        studies: list[Study] = []
        pause = POLL_SECONDS
        while True:
            if asked := self._asked.wait(pause):
                self._asked.clear()
            if self._closing:
                return
            pause = POLL_SECONDS
            try:
                version = f"{self._store.version()} {self._store.last_failure()}"
                if asked or version != seen:
                    moment = self._read(studies if version == seen else None)
                    seen, studies, pause = version, moment.studies, REST_SECONDS
                    self._post(moment)
            except Exception as error:
                # Whatever a damaged store raises, a screen must not go stale in silence.
                seen, pause = None, REST_SECONDS
                self._post(StoreUnreadable(str(error)))

    def _read(self, known: list[Study] | None) -> StoreRead:
        question, failure = self._question, self._store.last_failure()

        def read(reader: Reader) -> StoreRead:
            studies = list_studies(reader) if known is None else known
            try:
                answer = question and question(reader)
            except UserError as error:
                # The question may be about a study that another app has just deleted.
                answer = error
            return StoreRead(studies, question, answer, failure)

        try:
            return self._store.read(read)
        except NoStoreError:
            return StoreRead([], failure=failure)
