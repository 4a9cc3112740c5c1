"""The `prepablate` command."""

import gc
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from prepablate_engine import machine
from prepablate_store.errors import UserError, describe_error, is_out_of_memory
from prepablate_tui.commands.options import store_option
from prepablate_tui.terminal import has_terminal, say

# Each is the command of that name in the module of that name, in the order that --help lists.
COMMANDS = (
    "demo",
    "run",
    "resume",
    "stop",
    "status",
    "report",
    "explain",
    "train",
    "predict",
    "score",
    "compare",
    "rfe",
    "sql",
    "snapshot",
    "extract",
    "choice",
)


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        return getattr(import_module(f"prepablate_tui.commands.{cmd_name}"), cmd_name)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            # The reader of the output has had enough, and click ends quietly.
            raise
        except Exception as error:
            if not (isinstance(error, UserError | OSError) or is_out_of_memory(error)):
                raise
            say(f"Error: {describe_error(error)}")
            ctx.exit(1)
        except KeyboardInterrupt:
            say("Interrupted.")
            ctx.exit(130)


@click.group(
    cls=Commands,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@store_option
@click.version_option(package_name="prepablate")
@click.pass_context
def prepablate(context: click.Context, store: Path) -> None:
    """Find out which sets of features a classifier needs.

    With no command, open the app: watch, launch, resume, browse and query.

    \b
    Examples:
      prepablate demo
      prepablate run features/train --eval features/test
      prepablate run patients.csv --label outcome
    """
    only_reads = context.invoked_subcommand in ("status", "stop", "sql", "snapshot")
    machine.require_room_for_libraries(machine.TO_READ_A_STORE if only_reads else machine.TO_FIT)
    if context.invoked_subcommand:
        return
    if not has_terminal():
        raise UserError("The app needs a terminal. For the commands, see `prepablate --help`.")
    from prepablate_tui.app import open_app

    open_app(store)


def main() -> None:
    # At the default of 700, looking for cycles takes a sixth of the time of extraction.
    gc.set_threshold(50_000)
    machine.keep_libraries_within_limits()
    # Results are UTF-8 even where a batch job's locale says otherwise.
    sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    prepablate()
