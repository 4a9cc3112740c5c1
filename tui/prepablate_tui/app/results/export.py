"""Saving a report from the app."""

from collections.abc import Callable, Sequence
from pathlib import Path

from prepablate_tui.app.saving import Format, Save
from prepablate_tui.reports.model import Report


def export_dialog(name: Sequence[str | None], report: Callable[[Path], Report], page: str) -> Save:
    """`report` gives what belongs in a file, and `page` says what that is for HTML."""

    def write(path: Path) -> None:
        from prepablate_tui.reports.export import SUFFIXES, export

        [chosen] = [each for each, suffix in SUFFIXES.items() if suffix == path.suffix.lower()]
        chosen = "fragment" if chosen == "latex" else chosen
        path.write_text(export(report(path), chosen), "utf-8", "backslashreplace")

    formats = [
        Format(".csv", "CSV", "this table, with every column"),
        Format(".md", "Markdown", "this table, with its notes"),
        Format(".tex", "LaTeX", "this table, to fit a paper's page"),
        Format(".html", "HTML", page),
    ]
    return Save(name, formats, write)
