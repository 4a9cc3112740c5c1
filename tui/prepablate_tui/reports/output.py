"""Handing a report over on the command line."""

import sys
from pathlib import Path

from prepablate_engine.analysis.answer import as_lines
from prepablate_engine.files.saving import saving
from prepablate_store.store import Store
from prepablate_tui.reports.export import export
from prepablate_tui.reports.model import Report
from prepablate_tui.reports.plain import as_table, csv_sections, screen_width
from prepablate_tui.terminal import say


def deliver(report: Report, format_name: str, out: Path | None, store: Store) -> None:
    """To standard output, or to the file `out`."""
    if format_name == "csv":
        # CSV has no place for notes, and they must not be lost.
        for note in (*as_lines(report.answers), *report.notes):
            say(note)
        for section in csv_sections(report):
            for note in section.notes:
                say(f"{section.grouping}: {note}" if section.grouping else note)
    if out:
        text = export(report, format_name)
        with saving(out, store.input_paths()) as draft:
            draft.write_bytes(text.encode("utf-8", "backslashreplace"))
        say(f"Wrote {out}")
    elif format_name == "table":
        sys.stdout.write(as_table(report, screen_width()))
    else:
        sys.stdout.write(export(report, format_name))
