"""Handing a report over on the command line."""

import sys
from pathlib import Path

from prepablate_tui.reports.export import export, save
from prepablate_tui.reports.model import Report
from prepablate_tui.reports.plain import as_table, csv_sections, screen_width
from prepablate_tui.terminal import say


def deliver(report: Report, format_name: str, out: Path | None) -> None:
    """To standard output, or to the file `out`."""
    if format_name == "csv":
        # CSV has no place for notes, and they must not be lost.
        for note in report.notes:
            say(note)
        for section in csv_sections(report):
            for note in section.notes:
                say(f"{section.grouping}: {note}" if section.grouping else note)
    if out:
        save(out, export(report, format_name).encode("utf-8", "backslashreplace"))
        say(f"Wrote {out}")
    elif format_name == "table":
        sys.stdout.write(as_table(report, screen_width()))
    else:
        sys.stdout.write(export(report, format_name))
