"""`prepablate report`"""

from pathlib import Path

import click

from prepablate_store.errors import SettingError, UserError
from prepablate_tui.commands.options import split_names, store_option
from prepablate_tui.commands.output_options import Output, output_options


@click.command(short_help="Show or export a study's tables and figures.")
@click.argument("study", required=False)
@click.option("--by", multiple=True, metavar="GROUPING", help="Only this grouping.")
@click.option("--dataset", metavar="NAME", help="Only this dataset.")
@click.option(
    "--table",
    "tables",
    multiple=True,
    metavar="NAME",
    help="verdicts, ranking, grid, labels, confusion, redundancy, recommendation, curve, path, "
    "ranks, costs, datasets, shapley, subsets, settings or all; for rfe also shares and "
    "survivors.  "
    "[default: verdicts, or else the ranking; the ranking in csv; all in html]",
)
@output_options
@click.option(
    "--figures",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Write the figures into this folder.",
)
@click.option(
    "--figure-format",
    type=click.Choice(["svg", "pdf", "png"], case_sensitive=False),
    default="svg",
    show_default=True,
)
@store_option
def report(
    study: str | None,
    by: tuple[str, ...],
    dataset: str | None,
    tables: tuple[str, ...],
    output: Output,
    figures: Path | None,
    figure_format: str,
    store: Path,
) -> None:
    """Report on STUDY, or on the newest one: which sets matter, which to keep, and what that will
    score. The ranking, and the other tables behind that answer, come with --table.

    \b
    Examples:
      prepablate report --table ranking --by fer --dataset over
      prepablate report --format csv > ranking.csv
      prepablate report --out report.html
      prepablate report --by fer --format fragment --columns set,verdict,alone --digits 3
      prepablate report --out tables.tex --figures figures --figure-format pdf
    """
    from prepablate_store.store import Store
    from prepablate_tui.reports.build import ALL, abridged, build_report
    from prepablate_tui.reports.export import save_figures
    from prepablate_tui.reports.model import Report
    from prepablate_tui.reports.output import deliver
    from prepablate_tui.terminal import say, waiting

    def build(wanted: list[str]) -> Report:
        with waiting("Building the report"):
            where = study, _names(by), dataset
            return Store(store).read(
                lambda reader: build_report(reader, *where, wanted, for_csv=chosen == "csv")
            )

    chosen = output.format_name
    keys = _names(tables) or [ALL] * (chosen == "html")
    if chosen == "csv" and (len(keys) > 1 or ALL in keys):
        raise SettingError("table", "a CSV file holds one table, so name one")
    if figures:
        if not (names := save_figures(build([ALL]), figures, figure_format, Store(store))):
            raise UserError(
                "There is nothing to draw: figures need a finished ablation or rfe run."
            )
        say(f"Wrote {', '.join(names)} in {figures}")
        if not (output.is_asked_for or tables):
            return
    built = build(keys)
    shown = abridged(built) if output.is_for_screen and not keys else built
    deliver(shown, output, Store(store))


def _names(given: tuple[str, ...]) -> list[str]:
    return [name.lower() for name in split_names(given)]
