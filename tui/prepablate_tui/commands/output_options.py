"""The options of the commands that write a report."""

from pathlib import Path
from typing import Any

import click

from prepablate_store.errors import SettingError

# The same as in `reports.export`, which is too slow to import for --help.
FORMATS = ("table", "csv", "markdown", "latex", "html")


def output_options(command: Any) -> Any:
    command = click.option(
        "--out",
        type=click.Path(dir_okay=False, path_type=Path),
        metavar="FILE",
        help="Write to this file.  [default: standard output]",
    )(command)
    return click.option(
        "--format",
        "format_name",
        type=click.Choice(FORMATS, case_sensitive=False),
        help="[default: as the suffix of --out says, or table]",
    )(command)


def chosen_format(format_name: str | None, out: Path | None) -> str:
    from prepablate_tui.reports.export import SUFFIXES

    if out is None:
        return format_name or "table"
    by_suffix = {suffix: name for name, suffix in SUFFIXES.items()}
    if chosen := format_name or by_suffix.get(out.suffix.lower()):
        return chosen
    raise SettingError("out", f"end the name in one of {', '.join(by_suffix)}, or give --format")
