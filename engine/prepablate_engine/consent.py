"""Stores and models are passed around, so they load only code that this user has asked for.

Whatever loads code calls `require_consent` first, and whatever acts on a stored study's settings
does so within `settings_from_store`. Consent is a mark in the user's home, where no store can
bring one along. It holds for one study, told by its store's path and the moment of its creation,
or for one model, told by its content.
"""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING, Self

from prepablate_store.errors import UserError, mention
from prepablate_store.folders import state_folder

if TYPE_CHECKING:
    from prepablate_store.reader import Reader
    from prepablate_store.store import Store

Check = Callable[[str, bool], None]
_check: ContextVar[Check | None] = ContextVar("check", default=None)


class Download(str):
    """A pretrained model's name. It is no code, but fetching it is the user's choice too."""


class UnaskedCodeError(UserError):
    def __init__(self, source: str, code: str) -> None:
        super().__init__(source, code)
        self.source, self.code = source, code

    def __str__(self) -> str:
        if isinstance(self.code, Download):
            return (
                f"The stored settings name the pretrained model {self.code}, which is not on this "
                f"machine. To download it, give the option {mention('allow_code')}."
            )
        return (
            f"{self.source}: {self.code}. "
            f"If you trust that code, give the option {mention('allow_code')}."
        )


def require_consent(code: str, *, is_needed: bool = True) -> None:
    """`code` says exactly what is about to be loaded, such as "the rules in /home/rules.py".

    What is not needed now is never refused, but a user who asks for it allows it for later.
    """
    if check := _check.get():
        check(code, is_needed)


def settings_from_store(
    store: "Store", study: str, *, allow_code: bool = False
) -> AbstractContextManager[None]:
    """Refuse code for which `study` has no consent or, with `allow_code`, give that consent."""
    marks = store.read(lambda reader: Consent.of_study(reader, store.path, study))
    source = f"The study {study!r} would run Python code that its store names"
    return _only_with(marks, source, allow_code)


def settings_from_model(
    path: Path, digest: str, *, allow_code: bool = False
) -> AbstractContextManager[None]:
    """The same for a model's file, whose content has this `digest`."""
    return _only_with(Consent(digest), f"The model {path} would run Python code", allow_code)


@contextmanager
def _only_with(marks: "Consent", source: str, allow_code: bool) -> Iterator[None]:
    refused: list[str] = []

    def check(code: str, is_needed: bool) -> None:
        if allow_code:
            marks.give([code])
        elif is_needed and not marks.covers(code):
            refused.append(code)
            raise UnaskedCodeError(source, code)

    try:
        with _checked_by(check):
            yield
    except UserError:
        # Callers may have reworded the refusal as a fault in the inputs.
        if refused:
            raise UnaskedCodeError(source, refused[0]) from None
        raise


@contextmanager
def settings_from_user() -> Iterator[list[str]]:
    """Allow any code. The list fills with what was loaded."""
    loaded: list[str] = []
    with _checked_by(lambda code, _: loaded.append(code)):
        yield loaded


@contextmanager
def _checked_by(check: Check) -> Iterator[None]:
    token = _check.set(check)
    try:
        yield
    finally:
        _check.reset(token)


class Consent:
    def __init__(self, subject: object) -> None:
        self._subject = subject

    @classmethod
    def of_study(cls, reader: "Reader", store: Path, study: str) -> Self:
        query = "SELECT epoch_us(created_at) AS created FROM stored_studies WHERE study = ?"
        return cls((str(store), study, reader.rows(query, [study])))

    def give(self, codes: Iterable[str]) -> None:
        # With a read-only home, as on some clusters, each resume needs the option.
        with suppress(OSError):
            for mark in map(self._mark, codes):
                mark.parent.mkdir(parents=True, exist_ok=True)
                mark.touch()

    def covers(self, code: str) -> bool:
        return self._mark(code).is_file()

    def _mark(self, code: str) -> Path:
        name = hashlib.sha256(ascii((self._subject, code)).encode()).hexdigest()
        return state_folder() / "allowed-code" / name
