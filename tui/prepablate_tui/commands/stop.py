"""`prepablate stop`"""

from pathlib import Path

import click

from prepablate_tui.commands.options import store_option
from prepablate_tui.terminal import say


@click.command(short_help="Stop the engine. Its fits are kept.")
@store_option
def stop(store: Path) -> None:
    """Stop the engine and its workers. Every committed fit is kept.

    \b
    Example:
      prepablate stop --store study.duckdb
    """
    from prepablate_store.reads.studies import list_studies
    from prepablate_store.store import Store
    from prepablate_tui.progress import command_line

    if engine := Store(store).stop():
        say(f"Stopped the engine, {engine}. To go on: {command_line(store, 'resume')}")
    else:
        # Names the owner, if there is one out of reach.
        Store(store).read(list_studies)
        say("No engine is running.")
