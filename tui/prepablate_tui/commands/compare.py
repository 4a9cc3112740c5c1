"""`prepablate compare`"""

from pathlib import Path

import click

from prepablate_tui.commands.options import store_option
from prepablate_tui.commands.output_options import Output, output_options

MOVES_SHOWN = 15


@click.command(short_help="Show how two studies differ in settings, score and ranks.")
@click.argument("first", metavar="STUDY")
@click.argument("second", metavar="STUDY")
@click.option(
    "--table",
    type=click.Choice(["scores", "settings", "moves"]),
    help="Only this table, with all its rows.  [default: all; the first in csv]",
)
@output_options
@store_option
def compare(
    first: str,
    second: str,
    table: str | None,
    output: Output,
    store: Path,
) -> None:
    """Show the settings in which two studies differ, the paired difference in their scores on the
    instances that both score, and the sets whose rank or verdict moved.

    \b
    Example:
      prepablate compare patients patients-2
    """
    from prepablate_store.store import Store
    from prepablate_tui.reports.comparison import comparison_in
    from prepablate_tui.reports.output import deliver

    report = comparison_in(Store(store), first, second)
    if table:
        report = report.only(table)
    elif output.is_for_screen:
        report = report.abridged(["moves"], MOVES_SHOWN)
    deliver(report, output, Store(store))
