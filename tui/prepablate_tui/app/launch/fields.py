"""The settings of `run` as the form's fields, and what is typed in them as a command line."""

import glob
import os
import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from os.path import lexists
from pathlib import Path

import click

from prepablate_engine.declaration import Setting, declared
from prepablate_engine.files.header import find_header
from prepablate_engine.planning.reading import SENTENCES, TABLE, InputKind, input_kind
from prepablate_engine.runner.orders import Workers
from prepablate_engine.settings import Inputs, Request
from prepablate_store.errors import InputError, SettingError, UserError, flag
from prepablate_tui.app.paths import at_home, completions
from prepablate_tui.commands.options import request_from
from prepablate_tui.commands.run import run

PROMPTS = {"train": "a file or a folder", "label": "the name of a column"}


@dataclass(frozen=True)
class Field(Setting):
    """A setting that is typed into one line."""

    @property
    def is_switch(self) -> bool:
        return self.value_type is bool

    @property
    def answers(self) -> list[str]:
        return ["yes", "no"] if self.is_switch else self.offered

    @property
    def about(self) -> str:
        return (
            self.help
            + self.listing(self.answers)
            + " Put spaces between several." * self.takes_many
        )

    def placeholder(self, kind: InputKind | None) -> str:
        if kind and not kind.takes(self.name):
            return f"not needed for {kind.name}"
        return PROMPTS.get(self.name, "no" if self.is_switch else self.default_text)

    def values(self, typed: str) -> list[str]:
        """As a shell would split and expand them, except that one whole path needs no quotes."""
        if not (typed := typed.strip()):
            return []
        values = [typed]
        if self.takes_many and not (self.path and lexists(at_home(typed))):
            try:
                values = shlex.split(typed)
            except ValueError as error:
                raise SettingError(
                    self.name, f"{str(error).lower()}; put names in quotes"
                ) from error
        return [path for v in values for path in self._paths(v)] if self.path else values

    def _paths(self, typed: str) -> list[str]:
        path = at_home(typed)
        matches = glob.glob(path) if self.takes_many and not lexists(path) else []  # noqa: PTH207
        return ["./" * each.startswith("-") + each for each in sorted(matches) or [path]]

    def words(self, typed: str) -> list[str]:
        values = self.values(typed)
        if self.is_switch:
            if (answer := typed.strip().lower() or "no") not in self.answers:
                raise SettingError(self.name, "write yes or no")
            return [flag(self.name)] * (answer == "yes")
        if self.name == "train":
            return values
        return [word for value in values for word in (flag(self.name), value)]

    def completions(self, typed: str, columns: Sequence[str] = ()) -> list[str]:
        """Whole values of the field that go on from `typed`."""

        def going_on(start: str) -> list[str]:
            words = columns if self.metavar == "COLUMN" else self.answers
            alike = [word for word in words if word.casefold().startswith(start.casefold())]
            return completions(start) if self.path else alike

        if (whole := going_on(typed)) or not self.takes_many:
            # Among several values, only a whole path can do without its quotes.
            return list(map(_quoted, whole)) if self.takes_many and not self.path else whole
        with suppress(ValueError):
            *earlier, last = shlex.split(typed) + [""] * typed.endswith(" ")
            return [" ".join(map(_quoted, [*earlier, each])) for each in going_on(last)]
        return []

    def completed(self, typed: str, columns: Sequence[str] = ()) -> str:
        """As far as all the completions agree."""
        return os.path.commonprefix(self.completions(typed, columns))  # noqa: RUF071


def _quoted(path: str) -> str:
    return shlex.quote(path) if set(path) & set(" '\"\\") else path


FIELDS = {each.name: Field(**vars(each)) for each in declared(Request, Workers)}


def title(setting: str) -> str:
    """A setting within a message."""
    return f"“{FIELDS[setting].title}”" if setting in FIELDS else flag(setting)


@dataclass(frozen=True)
class Glimpse:
    """What the first rows of the data tell. Its kind is `None` while no data is named."""

    kind: InputKind | None = None
    columns: Sequence[str] = ()


def glimpse(typed: Mapping[str, str]) -> Glimpse:
    kind, columns = None, []
    # Whatever is wrong with the data, checking it will say.
    with suppress(UserError, OSError, ValueError):
        train = tuple(FIELDS["train"].values(typed["train"]))
        kind = input_kind(Inputs(train, label=typed["label"].strip() or None))
        if kind in (TABLE, SENTENCES):
            columns = [name for name in find_header(Path(train[0]), []).names if name.isprintable()]
    return Glimpse(kind, columns)


def arguments(typed: Mapping[str, str]) -> list[str]:
    """Those of `run`, from what is typed in each field."""
    return [word for field in FIELDS.values() for word in field.words(typed[field.name])]


def parse(typed: Mapping[str, str]) -> tuple[Request, Workers]:
    """Through `run` itself, so that the form and the command that it shows cannot disagree."""
    try:
        options = run.make_context("run", arguments(typed)).params
    except click.BadParameter as error:
        name = str(error.param.name) if error.param else "train"
        raise SettingError(name, error.message or "name a file or a folder") from error
    return request_from(options), Workers(options["jobs"], options["scheduler"])


def blame(error: UserError, typed: Mapping[str, str]) -> tuple[str | None, str]:
    """The field that an error is about, if that is known, and what to say beside it."""
    if isinstance(error, SettingError) and error.setting in FIELDS:
        return error.setting, error.cause
    if isinstance(error, InputError):
        cause = str(error).removeprefix(f"{Path.cwd()}/")
        if title("label") in error.cause:
            return "label", cause
        file = Path(error.path).absolute()
        for field in FIELDS.values():
            for path in field.values(typed[field.name]) if field.path else ():
                if Path(os.path.abspath(path)) in (file, file.parent):  # noqa: PTH100
                    return field.name, cause
    return None, str(error)
