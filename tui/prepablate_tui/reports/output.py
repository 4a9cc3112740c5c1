"""Handing a report over on the command line."""

import sys

from prepablate_engine.analysis.answer import as_lines
from prepablate_engine.files.saving import saving
from prepablate_store.store import Store
from prepablate_tui.commands.output_options import Output
from prepablate_tui.reports.export import export
from prepablate_tui.reports.fragment import as_fragment
from prepablate_tui.reports.layout import with_columns, with_digits
from prepablate_tui.reports.model import Report
from prepablate_tui.reports.plain import as_table, csv_sections, screen_width
from prepablate_tui.terminal import say


def deliver(report: Report, output: Output, store: Store) -> None:
    if output.columns:
        report = with_columns(report, output.columns)
    if output.digits is not None:
        report = with_digits(report, output.digits)
    if output.format_name == "csv":
        # CSV has no place for notes, and they must not be lost.
        for note in (*as_lines(report.answers), *report.notes):
            say(note)
        for section in csv_sections(report):
            for note in section.notes:
                say(f"{section.grouping}: {note}" if section.grouping else note)
    if output.format_name == "fragment":
        text = as_fragment(report, output.caption, output.label)
    elif output.is_for_screen:
        text = as_table(report, screen_width())
    else:
        text = export(report, output.format_name)
    if output.out:
        with saving(output.out, store.input_paths()) as draft:
            draft.write_bytes(text.encode("utf-8", "backslashreplace"))
        say(f"Wrote {output.out}")
    else:
        sys.stdout.write(text)
