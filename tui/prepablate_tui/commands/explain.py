"""`prepablate explain`"""

from pathlib import Path

import click

from prepablate_tui.commands.options import store_option
from prepablate_tui.commands.output_options import Output, output_options

INSTANCES_SHOWN = 10


@click.command(short_help="Show which values of a set matter, and where.")
@click.argument("dataset")
@click.argument("feature_set", metavar="SET")
@click.option("--study", metavar="STUDY", help="[default: the newest that has the set]")
@click.option("--by", metavar="GROUPING", help="Where several groupings have a set of that name.")
@click.option(
    "--top",
    type=click.IntRange(min=1),
    default=5,
    metavar="N",
    show_default=True,
    help="Values for each label.",
)
@click.option(
    "--table",
    type=click.Choice(["values", "instances"]),
    help="Only this table, with all its rows.  [default: both; values in csv]",
)
@output_options
@store_option
def explain(
    dataset: str,
    feature_set: str,
    study: str | None,
    by: str | None,
    top: int,
    table: str | None,
    output: Output,
    store: Path,
) -> None:
    """Show the values of SET that tell most about each label of DATASET, and the instances that
    the set fixes or breaks.

    \b
    Examples:
      prepablate explain over hr:l
      prepablate explain over h --by wfr --table instances --out instances.csv
    """
    from prepablate_store.store import Store
    from prepablate_tui.reports import explanation
    from prepablate_tui.reports.output import deliver
    from prepablate_tui.terminal import waiting

    with waiting("Reading the dataset, and fitting it once"):
        report = explanation.explain(Store(store), dataset, feature_set, study, by, top)
    if table:
        report = report.only(table)
    elif output.is_for_screen:
        report = report.abridged(["instances"], INSTANCES_SHOWN)
    deliver(report, output, Store(store))
