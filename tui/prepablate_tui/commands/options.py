"""Options made from the declared settings, and the request that they add up to."""

import ast
import json
import os
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, get_args

import click

from prepablate_engine.declaration import Group, Setting, built, declared
from prepablate_engine.runner.orders import Workers
from prepablate_engine.settings import Extraction, Request
from prepablate_store import DEFAULT_PATH
from prepablate_store.errors import SettingError, flag

Decorator = Callable[[Any], Any]


def folder_or_name(model: str) -> str:
    folder = _absolute(model)
    return folder if model and Path(folder).is_dir() else model


PATH_TYPES = {
    "input": ("PATH", click.Path()),
    "file": ("FILE", click.Path(exists=True, dir_okay=False, resolve_path=True)),
    # A lexicon's folder may be zipped.
    "folder": ("DIR", click.Path(exists=True, resolve_path=True)),
    "model": ("MODEL", folder_or_name),
}
METAVARS = {int: "N", float: "NUMBER"}


class GroupedCommand(click.Command):
    """Its `--help` lists the options under the headings of their settings."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        groups = {each.name: each.group for each in declared(Request)}
        options = [each for each in self.get_params(ctx) if isinstance(each, click.Option)]
        for group in Group:
            own = [each for each in options if groups.get(str(each.name), Group.RUNNING) == group]
            if records := [record for each in own if (record := each.get_help_record(ctx))]:
                with formatter.section(group):
                    formatter.write_dl(records, col_max=24)


def setting_option(setting: Setting) -> Decorator:
    kind: Any
    metavar, kind = PATH_TYPES[setting.path] if setting.path else (None, setting.value_type)
    if setting.name == "train":
        return click.argument("train", nargs=-1, required=True, type=kind)
    names, text = (flag(setting.name), setting.name), setting.help
    if kind is bool:
        return click.option(*names, is_flag=True, help=text)
    if setting.choices and not setting.metavar:
        kind = click.Choice(setting.offered)
    elif setting.bounds and setting.group is Group.RUNNING:
        # These are no part of the request, which is where the others' bounds are checked.
        kind = click.IntRange(int(setting.bounds[0]), int(setting.bounds[1]))
    else:
        text += setting.listing(setting.offered)
    return click.option(
        *names,
        type=kind,
        multiple=setting.takes_many,
        default=() if setting.takes_many else setting.default,
        metavar=setting.metavar or metavar or METAVARS.get(setting.value_type),
        callback=lambda _context, _option, given: _value(setting, given),
        help=text + (f"  [default: {setting.default_text}]" if setting.default_text else ""),
    )


def _value(setting: Setting, given: Any) -> Any:
    if isinstance(setting.default, dict):
        return dict(_named_value(setting.name, text) for text in given)
    # Where a number or a word will do, click has read either as text.
    for number in (kind for kind in METAVARS if kind in get_args(setting.annotation)):
        with suppress(TypeError, ValueError):
            return number(given)
    return split_names(given) if setting.commas else given


def split_names(given: Iterable[str]) -> tuple[str, ...]:
    return tuple(name for names in given for name in names.replace(",", " ").split())


def _together(*options: Decorator) -> Decorator:
    def decorate(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def setting_options(
    kind: type, *, only: Collection[str] = (), without: Collection[str] = ()
) -> Decorator:
    """An option for each setting of a dataclass. `built` makes it from the command's arguments."""
    chosen = [each for each in declared(kind) if not only or each.name in only]
    return _together(*(setting_option(each) for each in chosen if each.name not in without))


def _store_path(context: click.Context, _option: click.Parameter, given: str | None) -> Path:
    """A store named before the command counts too, as in `prepablate --store FILE status`."""
    inherited = context.find_root().params.get("store", DEFAULT_PATH)
    return Path(os.path.realpath(os.path.expanduser(given or inherited)))  # noqa: PTH111


store_option = click.option(
    "--store",
    type=click.Path(),
    metavar="FILE",
    callback=_store_path,
    help=f"The results database.  [default: {DEFAULT_PATH}]",
)
wordnet_option = setting_options(Extraction, only=["wordnet"])
engine_options = _together(
    store_option,
    setting_options(Workers),
    click.option(
        "--plain",
        is_flag=True,
        help="Be the engine, with progress on standard error.  [default: without a terminal]",
    ),
    click.option("--detach", is_flag=True, help="Return once the engine is running."),
)


def format_option(*formats: str) -> Decorator:
    choices = click.Choice(formats, case_sensitive=False)
    return click.option(
        "--format", "format_name", type=choices, default=formats[0], show_default=True
    )


def request_from(options: dict[str, Any]) -> Request:
    """Take the values of `setting_options(Request)` out of a command's arguments."""
    settings = [each for each in declared(Request) if each.name in options]
    values = {each.name: options.pop(each.name) for each in settings}
    fractions = [text for text in values["holdout"] if _is_fraction(text)]
    if len(fractions) > 1:
        raise SettingError("holdout", "give one fraction")
    values["holdout"] = [text for text in values["holdout"] if text not in fractions]
    values["holdout_fraction"] = float(fractions[0]) if fractions else None
    values["by"] = [name.lower() for name in values["by"]]
    values["name"] = values["name"] or None
    for each in settings:
        if each.path == "input" and (given := values[each.name]):
            values[each.name] = [*map(_absolute, given)] if each.takes_many else _absolute(given)
    return built(Request, values)


def _absolute(path: str) -> str:
    # Not resolved: a link's own name is the dataset's.
    return os.path.abspath(os.path.expanduser(path))  # noqa: PTH100, PTH111


def _is_fraction(text: str) -> bool:
    return text.replace(".", "", 1).isdecimal() and not Path(text).exists()


def _named_value(setting: str, text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise SettingError(setting, f"write NAME=VALUE, not {text!r}")
    words = {"true": True, "false": False, "none": None}
    try:
        parsed = words[value.lower()] if value.lower() in words else ast.literal_eval(value)
        # What the store can hold, so that a resumed run gets the very same value.
        return name.strip(), json.loads(json.dumps(parsed))
    except (ValueError, SyntaxError, TypeError):
        return name.strip(), value
