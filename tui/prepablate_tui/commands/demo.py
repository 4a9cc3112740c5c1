"""`prepablate demo`"""

import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from prepablate_engine.demo import FEATURES, SENTENCES
from prepablate_engine.settings import Inputs, Method, Request
from prepablate_store.errors import SettingError
from prepablate_tui.commands.options import engine_options, setting_options
from prepablate_tui.terminal import say

GROUPINGS = ("wfr", "fer")


@click.command(short_help="Run a small bundled study, start to finish.")
@click.option(
    "--by",
    type=click.Choice(["wfr", "fer", "combo"], case_sensitive=False),
    multiple=True,
    default=GROUPINGS,
    show_default=True,
    help="Rank word finders, feature extractors or, at more length, their pairs.",
)
@click.option(
    "--holdout",
    type=float,
    metavar="FRACTION",
    help="Set aside a share of the sentences, such as 0.2, that decides nothing.",
)
@click.option(
    "--copy-to",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Run nothing, and copy the sentences and their features into this new folder.",
)
@setting_options(Request, only=["quick"])
@engine_options
def demo(
    by: tuple[str, ...], holdout: float | None, copy_to: Path | None, quick: bool, **options: Any
) -> None:
    """Find out which features tell apart the senses of five prepositions.

    The 350 sentences are model-written and model-labelled: they show how prepablate works, and
    are no evidence about English. Nothing needs to be downloaded.

    \b
    Examples:
      prepablate demo
      prepablate demo --by combo --holdout 0.2
      prepablate demo --copy-to senses && prepablate rfe senses/features
    """
    from prepablate_tui.starting import start

    say(
        "The senses of by, for, over, through and with, in model-written, model-labelled sentences."
    )
    if copy_to:
        _copy_inputs(copy_to)
        return
    start(replace(demo_request(by, holdout), quick=quick), **options)


def demo_request(by: tuple[str, ...] = GROUPINGS, holdout: float | None = None) -> Request:
    name = f"demo-holdout-{holdout:g}" if holdout else "demo"
    return Request(Inputs(train=(str(FEATURES),), by=by), Method(holdout_fraction=holdout), name)


def _copy_inputs(folder: Path) -> None:
    try:
        shutil.copytree(SENTENCES.parent, folder, ignore=shutil.ignore_patterns("*.py", "__*"))
    except OSError as error:
        raise SettingError("copy_to", f"{folder} cannot be made: {error.strerror}") from error
    say(f"Wrote {folder / SENTENCES.name} and {folder / FEATURES.name}")
