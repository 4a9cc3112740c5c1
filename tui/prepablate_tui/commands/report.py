"""`prepablate report`"""

from pathlib import Path

import click

from prepablate_tui.commands.options import format_option, store_option


@click.command(short_help="Show or export a study's tables and figures.")
@click.argument("study", required=False)
@click.option("--by", multiple=True, metavar="GROUPING", help="Only this grouping.")
@format_option("table", "csv", "markdown")
@store_option
def report(study: str | None, by: tuple[str, ...], format_name: str, store: Path) -> None:
    """Report on STUDY, or on the newest one.

    \b
    Example:
      prepablate report --by fer
    """
    from prepablate_store.store import Store
    from prepablate_tui.reports.build import build_report
    from prepablate_tui.reports.export import export

    print(export(Store(store).read(lambda r: build_report(r, study, by)), format_name), end="")
