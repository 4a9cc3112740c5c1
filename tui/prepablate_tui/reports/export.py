"""A report in any of its formats."""

from prepablate_tui.reports import plain
from prepablate_tui.reports.model import Report

SUFFIXES = {"table": ".txt", "csv": ".csv", "markdown": ".md"}
"""The formats, each with its file's suffix."""


def export(report: Report, format_name: str) -> str:
    writers = {"table": plain.as_table, "csv": plain.as_csv, "markdown": plain.as_markdown}
    return writers[format_name](report)
