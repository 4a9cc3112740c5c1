"""`prepablate resume`"""

from typing import Any

import click

from prepablate_tui.commands.options import engine_options


@click.command(short_help="Go on with interrupted or failed studies.")
@click.argument("study", required=False)
@click.option(
    "--allow-code",
    is_flag=True,
    help="Run the rule files and learner that a store from elsewhere names.",
)
@engine_options
def resume(study: str | None, allow_code: bool, **options: Any) -> None:
    """Go on with STUDY, or with every unfinished study. Failed runs are tried again.

    \b
    Example:
      prepablate resume --jobs 4
    """
    from prepablate_engine.runner.orders import Resume
    from prepablate_tui.starting import start

    start(Resume(study, allow_code), **options)
