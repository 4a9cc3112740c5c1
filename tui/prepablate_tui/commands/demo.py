"""`prepablate demo`"""

from typing import Any

import click

from prepablate_engine.demo import FEATURES
from prepablate_engine.settings import Inputs, Request
from prepablate_tui.commands.options import engine_options
from prepablate_tui.terminal import say


@click.command(short_help="Run a small bundled study, start to finish.")
@click.option(
    "--by",
    type=click.Choice(["wfr", "fer", "combo"], case_sensitive=False),
    multiple=True,
    default=["wfr", "fer"],
    show_default=True,
    help="Rank word finders, feature extractors or, at more length, their pairs.",
)
@engine_options
def demo(by: tuple[str, ...], **options: Any) -> None:
    """Find out which features tell apart the senses of five prepositions.

    The 350 sentences are model-written and model-labelled: they show how prepablate works, and
    are no evidence about English. Nothing needs to be downloaded.

    \b
    Examples:
      prepablate demo
      prepablate demo --by combo
    """
    from prepablate_tui.starting import start

    say(
        "The senses of by, for, over, through and with, in model-written, model-labelled sentences."
    )
    start(Request(Inputs(train=(str(FEATURES),), by=by), name="demo"), **options)
