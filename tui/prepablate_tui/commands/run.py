"""`prepablate run`"""

from typing import Any

import click

from prepablate_engine.settings import Request
from prepablate_tui.commands.options import (
    GroupedCommand,
    engine_options,
    request_from,
    setting_options,
)


@click.command(cls=GroupedCommand, short_help="Run a study, or resume the same one.")
@setting_options(Request)
@engine_options
def run(**options: Any) -> None:
    """Rank the sets of features in TRAIN by how much a classifier needs them.

    TRAIN is files or folders: feature files, corpora, tables, svmlight or JSON Lines. Files pair
    up into datasets by name. The same command again resumes.

    \b
    Examples:
      prepablate run features/train --eval features/test --by combo
      prepablate run patients.csv --label outcome --sets sets.toml --holdout 0.2
    """
    from prepablate_tui.starting import start

    request = request_from(options)
    start(request, **options)
