"""Options that several commands share, and the request that they add up to."""

import ast
import json
import os
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar

import click

from prepablate_engine.settings import RANKING_STRATEGIES, Inputs, Method, Request
from prepablate_store import DEFAULT_PATH
from prepablate_store.errors import SettingError
from prepablate_tui.commands.extraction_options import extraction_from, extraction_options

Command = TypeVar("Command", bound=Callable[..., Any])
Decorator = Callable[[Any], Any]

PATH = click.Path()


def _store_path(context: click.Context, _option: click.Parameter, given: str | None) -> Path:
    """A store named before the command counts too, as in `prepablate --store FILE status`."""
    inherited = context.find_root().params.get("store", DEFAULT_PATH)
    return Path(os.path.realpath(os.path.expanduser(given or inherited)))  # noqa: PTH111


store_option = click.option(
    "--store",
    type=PATH,
    metavar="FILE",
    callback=_store_path,
    help=f"The results database.  [default: {DEFAULT_PATH}]",
)


def format_option(*formats: str) -> Decorator:
    choices = click.Choice(formats, case_sensitive=False)
    return click.option(
        "--format", "format_name", type=choices, default=formats[0], show_default=True
    )


def _together(*options: Decorator) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _many(*names: str, metavar: str, help: str, **more: Any) -> Decorator:
    return click.option(*names, multiple=True, metavar=metavar, help=help, **more)


input_options = _together(
    click.argument("train", nargs=-1, required=True, type=PATH),
    _many(
        "--eval",
        "evaluation",
        type=PATH,
        metavar="PATH",
        help="Instances that decide the removals.  [default: cross-validate]",
    ),
    _many(
        "--holdout",
        type=PATH,
        metavar="PATH|FRACTION",
        help="Instances that are scored and decide nothing, or a share to set aside, such as 0.2.",
    ),
    click.option("--cv", type=int, metavar="K", help="Folds, without --eval.  [default: 5]"),
    click.option(
        "--repeats",
        type=int,
        default=1,
        metavar="N",
        help="Cross-validate N times, with reshuffled folds.",
    ),
    click.option(
        "--seed",
        type=int,
        default=0,
        metavar="N",
        help="For folds, the holdout and learners.  [default: 0]",
    ),
    _many(
        "--by",
        metavar="GROUPING",
        help="wfr, fer or combo; for tables column, prefix or sets.  [default: the input's own]",
    ),
    click.option("--name", metavar="STUDY", help="The study's name.  [default: after the input]"),
    click.option(
        "--metric",
        metavar="NAME",
        help="accuracy, balanced_accuracy, f1_macro or roc_auc.  "
        "[default: accuracy; for tables balanced_accuracy]",
    ),
    click.option(
        "--C",
        "C",
        type=float,
        metavar="NUMBER",
        help="The SVM's cost of errors.  [default: 0.01; for tables 1]",
    ),
    click.option(
        "--min-instances",
        type=int,
        default=Method.min_instances,
        metavar="N",
        show_default=True,
        help="Skip datasets with fewer training instances.",
    ),
    _many(
        "--drop-label", "drop_labels", metavar="LABEL", help="Leave out instances with this label."
    ),
    click.option(
        "--label",
        metavar="COLUMN",
        help="A table's label column, or a corpus's column or MISC key.",
    ),
    click.option(
        "--sets",
        type=PATH,
        metavar="FILE",
        help="A TOML file that maps set names to columns or patterns.",
    ),
    click.option(
        "--prefix-separator",
        default=Inputs.prefix_separator,
        metavar="TEXT",
        show_default=True,
        help="Where --by prefix cuts a name.",
    ),
    _many("--ignore", metavar="COLUMN", help="Leave out this column, or those that match."),
    _many("--categorical", metavar="COLUMN", help="Read this column's numbers as categories."),
    click.option(
        "--dataset-column", metavar="COLUMN", help="Split a table into datasets by this column."
    ),
    click.option(
        "--fold-column",
        metavar="COLUMN",
        help="Keep rows that share this column's value in one fold.",
    ),
    extraction_options,
)

ablation_options = _together(
    click.option(
        "--strategy",
        type=click.Choice(RANKING_STRATEGIES),
        default=Method.strategy,
        show_default=True,
        help="Remove sets, add them, or rank by leaving each out once.",
    ),
    _many("--keep", metavar="SET", help="Pin a set: it is in every fit and has no rank."),
    click.option(
        "--learner",
        default=Method.learner,
        metavar="NAME",
        show_default=True,
        help="A short name, or the import path of a scikit-learn classifier.",
    ),
    _many("--param", "params", metavar="NAME=VALUE", help="A parameter of the learner."),
)

engine_options = _together(
    store_option,
    click.option(
        "--jobs",
        type=click.IntRange(1, 1024),
        metavar="N",
        help="Worker processes.  [default: what cores and memory allow]",
    ),
    click.option(
        "--scheduler", metavar="ADDRESS", help="Fit on the workers of this Dask scheduler."
    ),
    click.option(
        "--plain",
        is_flag=True,
        help="Be the engine, with progress on standard error.  [default: without a terminal]",
    ),
    click.option("--detach", is_flag=True, help="Return once the engine is running."),
)


def request_from(options: dict[str, Any]) -> Request:
    """Take what `input_options` and `ablation_options` gave out of a command's arguments."""
    fractions = [text for text in options["holdout"] if _is_fraction(text)]
    if len(fractions) > 1:
        raise SettingError("holdout", "give one fraction")
    options["holdout"] = [text for text in options["holdout"] if text not in fractions]
    options["holdout_fraction"] = float(fractions[0]) if fractions else None
    for paths in "train", "evaluation", "holdout":
        options[paths] = tuple(map(_absolute, options[paths]))
    options["sets"] = options["sets"] and _absolute(options["sets"])
    options["by"] = tuple(
        name.strip().lower() for text in options["by"] for name in text.split(",")
    )
    options["params"] = dict(map(_parameter, options.get("params", ())))
    options["extraction"] = extraction_from(options)

    def take(settings: type) -> dict[str, Any]:
        return {f.name: options.pop(f.name) for f in fields(settings) if f.name in options}

    return Request(Inputs(**take(Inputs)), Method(**take(Method)), options.pop("name") or None)


def _absolute(path: str) -> str:
    # Not resolved: a link's own name is the dataset's.
    return os.path.abspath(os.path.expanduser(path))  # noqa: PTH100, PTH111


def _is_fraction(text: str) -> bool:
    return text.replace(".", "", 1).isdecimal() and not Path(text).exists()


def _parameter(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise SettingError("params", f"write NAME=VALUE, not {text!r}")
    words = {"true": True, "false": False, "none": None}
    try:
        parsed = words[value.lower()] if value.lower() in words else ast.literal_eval(value)
        # What the store can hold, so that a resumed run gets the very same value.
        return name.strip(), json.loads(json.dumps(parsed))
    except (ValueError, SyntaxError, TypeError):
        return name.strip(), value
