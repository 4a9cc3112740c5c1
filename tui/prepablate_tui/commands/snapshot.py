"""`prepablate snapshot`"""

from pathlib import Path

import click

from prepablate_tui.commands.options import store_option
from prepablate_tui.terminal import say, waiting


@click.command(short_help="Copy the store, even during a run.")
@click.argument("file", type=click.Path(path_type=Path))
@store_option
def snapshot(file: Path, store: Path) -> None:
    """Write the whole store, as of now, to the new FILE, for a notebook or the DuckDB shell.

    \b
    Example:
      prepablate snapshot tuesday.duckdb
    """
    from prepablate_store.snapshot import write_snapshot
    from prepablate_store.store import Store

    with waiting("Copying the store"):
        write_snapshot(Store(store), file.expanduser().resolve())
    say(f"Wrote {file}.")
