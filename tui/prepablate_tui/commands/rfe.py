"""`prepablate rfe`"""

from typing import Any

import click

from prepablate_engine.settings import Request
from prepablate_tui.commands.options import (
    GroupedCommand,
    engine_options,
    request_from,
    setting_options,
)


@click.command(cls=GroupedCommand, short_help="Find the single features that suffice.")
@setting_options(Request, without=["strategy", "keep", "learner", "params", "quick"])
@engine_options
def rfe(**options: Any) -> None:
    """Recursive feature elimination: halve the features again and again, each time dropping
    those with the smallest weights.

    The inputs are as for `run`. The report has the curve, the best size, and each set's share
    of the survivors, beside its rank if the store has an ablation of the same data.

    \b
    Example:
      prepablate rfe features/train --eval features/test --by fer
    """
    from prepablate_tui.starting import start

    options["strategy"] = "rfe"
    request = request_from(options)
    start(request, **options)
