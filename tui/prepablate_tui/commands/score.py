"""`prepablate score`"""

from typing import Any

import click

from prepablate_engine.runner.orders import Score
from prepablate_tui.commands.options import engine_options


@click.command(short_help="Score subsets of your own choice against all sets.")
@click.argument("study", required=False)
@click.option(
    "--subset",
    "subsets",
    multiple=True,
    required=True,
    metavar="SETS",
    help="Names or patterns of sets, with commas between them. Give it once for each subset.",
)
@click.option("--by", metavar="GROUPING", help="Where several groupings have sets of these names.")
@click.option("--allow-code", is_flag=True, help="Run the Python code that the study names.")
@engine_options
def score(
    study: str | None, subsets: tuple[str, ...], by: str | None, allow_code: bool, **options: Any
) -> None:
    """Fit subsets on the instances, folds and holdout of STUDY, or of the newest study, and hold
    each against all the sets with a paired interval.

    The scores are stored as the study STUDY-subsets, which `report` can export.

    \b
    Examples:
      prepablate score --subset age,sex --subset 'lab_*'
      prepablate score features --subset 'h:*,c:*'
    """
    from prepablate_tui.starting import start

    start(Score(subsets, study, by and by.lower(), allow_code), **options)
