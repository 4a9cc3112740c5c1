"""The options of the commands that write a report."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Any

import click

from prepablate_store.errors import SettingError

# The same as in `reports.export`, which is too slow to import for --help.
FORMATS = ("table", "csv", "markdown", "latex", "fragment", "html")

OPTIONS = [
    click.option(
        "--format",
        "format_name",
        type=click.Choice(FORMATS, case_sensitive=False),
        help="latex is a whole document, and fragment is tables to \\input into a paper.  "
        "[default: as the suffix of --out says, or table]",
    ),
    click.option(
        "--out",
        type=click.Path(dir_okay=False, path_type=Path),
        metavar="FILE",
        help="Write to this file.  [default: standard output]",
    ),
    click.option("--columns", metavar="NAMES", help="Only these columns, such as set,rank,alone."),
    click.option(
        "--digits",
        type=click.IntRange(0, 15),
        metavar="N",
        help="Digits after the point in scores.  [default: 4; all in csv]",
    ),
    click.option("--caption", metavar="TEXT", help="A fragment's caption.  [default: its title]"),
    click.option("--label", metavar="KEY", help="A fragment's LaTeX label.  [default: tab:TABLE]"),
]


@dataclass(frozen=True)
class Output:
    """How a report is to be written, and where."""

    format_name: str
    out: Path | None
    is_asked_for: bool
    """Whether a format or a file was named."""
    columns: list[str]
    digits: int | None
    caption: str | None
    label: str | None

    @property
    def is_for_screen(self) -> bool:
        return self.format_name == "table" and not self.out


def output_options(command: Callable[..., None]) -> Any:
    """The command gets them together, as its argument `output`."""

    @wraps(command)
    def with_output(
        format_name: str | None,
        out: Path | None,
        columns: str | None,
        digits: int | None,
        caption: str | None,
        label: str | None,
        **others: Any,
    ) -> None:
        chosen = _chosen_format(format_name, out)
        if caption or label:
            if chosen not in ("latex", "fragment") and (format_name or out):
                raise SettingError("caption" if caption else "label", "it is for LaTeX alone")
            chosen = "fragment"
        if label and not re.fullmatch(r"[\w:.+/-]+", label, re.ASCII):
            raise SettingError("label", "use letters, digits, colons and hyphens, as in tab:sets")
        names = [name.strip() for name in (columns or "").split(",") if name.strip()]
        is_asked_for = bool(format_name or out) or chosen != "table"
        command(output=Output(chosen, out, is_asked_for, names, digits, caption, label), **others)

    decorated: Any = with_output
    for option in reversed(OPTIONS):
        decorated = option(decorated)
    return decorated


def _chosen_format(format_name: str | None, out: Path | None) -> str:
    from prepablate_tui.reports.export import SUFFIXES

    if out is None:
        return format_name or "table"
    by_suffix = {suffix: name for name, suffix in SUFFIXES.items()}
    if chosen := format_name or by_suffix.get(out.suffix.lower()):
        return chosen
    raise SettingError("out", f"end the name in one of {', '.join(by_suffix)}, or give --format")
