"""The options of `run` as the form's fields, and what is typed in them as a command line."""

import glob
import os
import shlex
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from os.path import lexists
from pathlib import Path

import click

from prepablate_engine.runner.orders import Workers
from prepablate_engine.settings import Request
from prepablate_store.errors import InputError, SettingError, UserError, flag
from prepablate_tui.app.paths import at_home, completions
from prepablate_tui.commands.options import request_from
from prepablate_tui.commands.run import run

TRAIN = "TRAIN"
# The app has its store already, and always starts the engine apart from itself.
NOT_IN_THE_FORM = ("--store", "--plain", "--detach")
FIRST = (TRAIN, "--eval", "--holdout", "--label", "--by", "--name")
TRAIN_HELP = "Files or folders: feature files, corpora, tables, svmlight or JSON Lines."


@dataclass(frozen=True)
class Option:
    parameter: click.Parameter

    @property
    def name(self) -> str:
        return _name(self.parameter)

    @property
    def is_flag(self) -> bool:
        return isinstance(self.parameter, click.Option) and self.parameter.is_flag

    @property
    def takes_paths(self) -> bool:
        return isinstance(self.parameter.type, click.Path)

    @property
    def takes_many(self) -> bool:
        return self.parameter.multiple or self.parameter.nargs != 1

    @property
    def _choices(self) -> list[str]:
        if self.is_flag:
            return ["yes", "no"]
        kind = self.parameter.type
        return list(map(str, kind.choices)) if isinstance(kind, click.Choice) else []

    @property
    def _help(self) -> tuple[str, str]:
        """What `--help` says of it, and of its default."""
        if self.name == TRAIN:
            return TRAIN_HELP, "files or folders"
        record = self.parameter.get_help_record(click.Context(run))
        text, _, default = (record[1] if record else "").partition("[default: ")
        return text.strip(), default.partition("]")[0]

    @property
    def about(self) -> str:
        choices = f" One of {', '.join(self._choices)}." if self._choices else ""
        return self._help[0] + choices + " Put spaces between several." * self.takes_many

    @property
    def default(self) -> str:
        return "no" if self.is_flag else self._help[1]

    def values(self, typed: str) -> list[str]:
        """As a shell would split and expand them, except that one whole path needs no quotes."""
        if not (typed := typed.strip()):
            return []
        values = [typed]
        if self.takes_many and not (self.takes_paths and lexists(at_home(typed))):
            try:
                values = shlex.split(typed)
            except ValueError as error:
                raise SettingError(
                    self.name, f"{str(error).lower()}; put names in quotes"
                ) from error
        return [path for v in values for path in self._paths(v)] if self.takes_paths else values

    def _paths(self, typed: str) -> list[str]:
        path = at_home(typed)
        matches = glob.glob(path) if self.takes_many and not lexists(path) else []  # noqa: PTH207
        return ["./" * each.startswith("-") + each for each in sorted(matches) or [path]]

    def words(self, typed: str) -> list[str]:
        values = self.values(typed)
        if self.is_flag:
            if (answer := typed.strip().lower() or "no") not in self._choices:
                raise SettingError(self.name, "write yes or no")
            return [self.name] * (answer == "yes")
        if self.name == TRAIN:
            return values
        return [word for value in values for word in (self.name, value)]

    def completions(self, typed: str) -> list[str]:
        """Whole values of the field that go on from `typed`."""
        if not self.takes_paths:
            return [choice for choice in self._choices if choice.startswith(typed)]
        if (whole := completions(typed)) or not self.takes_many:
            return whole
        with suppress(ValueError):
            *earlier, last = shlex.split(typed) + [""] * typed.endswith(" ")
            return [" ".join(map(_quoted, [*earlier, each])) for each in completions(last)]
        return []

    def completed(self, typed: str) -> str:
        """As far as all the completions agree."""
        return os.path.commonprefix(self.completions(typed))  # noqa: RUF071


def _quoted(path: str) -> str:
    return shlex.quote(path) if set(path) & set(" '\"\\") else path


def _name(parameter: click.Parameter) -> str:
    return parameter.opts[0] if isinstance(parameter, click.Option) else TRAIN


OPTIONS = sorted(
    (Option(each) for each in run.params if _name(each) not in NOT_IN_THE_FORM),
    key=lambda option: (*FIRST, option.name).index(option.name),
)


def arguments(typed: Mapping[str, str]) -> list[str]:
    """Those of `run`, from what is typed in each option's field."""
    return [word for option in OPTIONS for word in option.words(typed[option.name])]


def parse(words: list[str]) -> tuple[Request, Workers]:
    """Just as `run` does."""
    try:
        options = run.make_context("run", list(words)).params
    except click.BadParameter as error:
        name = _name(error.param) if error.param else TRAIN
        raise SettingError(name, error.message or "name a file or a folder") from error
    return request_from(options), Workers(options["jobs"], options["scheduler"])


def blame(error: UserError, typed: Mapping[str, str]) -> tuple[str | None, str]:
    """The field that an error is about, if that is known, and what to say beside it."""
    if isinstance(error, SettingError):
        for name in error.setting, flag(error.setting):
            if name in typed:
                return name, error.cause
    if isinstance(error, InputError):
        file = Path(error.path).absolute()
        for option in OPTIONS:
            for path in option.values(typed[option.name]) if option.takes_paths else ():
                if Path(os.path.abspath(path)) in (file, file.parent):  # noqa: PTH100
                    return option.name, str(error).removeprefix(f"{Path.cwd()}/")
    return None, str(error)
