"""`prepablate sql`"""

import sys
from pathlib import Path

import click

from prepablate_tui.commands.options import format_option, store_option
from prepablate_tui.terminal import waiting


@click.command(
    short_help="Query the results, even during a run.",
    # A query may start with a comment, which looks like an option.
    context_settings={"ignore_unknown_options": True},
)
@click.argument("query")
@format_option("table", "csv", "json")
@store_option
def sql(query: str, format_name: str, store: Path) -> None:
    """Run one read-only SQL statement on the results. A QUERY of - is read from standard input.

    The main views are studies, runs, fits, removals and ranking.

    \b
    Examples:
      prepablate sql "SELECT * FROM ranking WHERE grouping = 'fer'"
      prepablate sql "SELECT view_name, comment FROM duckdb_views"
    """
    from prepablate_engine.runner.signals import ended_by_signals
    from prepablate_store.store import Store
    from prepablate_store.user_sql import stream_query
    from prepablate_tui.rows import WRITERS

    text = sys.stdin.read() if query == "-" else query
    with (
        ended_by_signals(),
        waiting("Running the query") as answered,
        stream_query(Store(store), text) as (columns, rows),
    ):
        answered()
        WRITERS[format_name](columns, rows, sys.stdout)
