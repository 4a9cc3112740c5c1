"""A report in any of its formats."""

import re
from collections.abc import Callable
from pathlib import Path

from prepablate_engine.files.saving import saving_into
from prepablate_store.store import Store
from prepablate_tui.reports.figures import charts, rendered
from prepablate_tui.reports.fragment import as_fragment
from prepablate_tui.reports.latex import as_latex
from prepablate_tui.reports.model import Report
from prepablate_tui.reports.page import as_html
from prepablate_tui.reports.plain import as_csv, as_markdown, as_table

SUFFIXES = {"table": ".txt", "csv": ".csv", "markdown": ".md", "latex": ".tex", "html": ".html"}
"""The formats, each with its file's suffix."""
WRITERS: dict[str, Callable[[Report], str]] = {
    "table": as_table,
    "csv": as_csv,
    "markdown": as_markdown,
    "latex": as_latex,
    "html": as_html,
    "fragment": as_fragment,
}


def export(report: Report, format_name: str) -> str:
    return WRITERS[format_name](report)


def save_figures(report: Report, folder: Path, format_name: str, store: Store) -> list[str]:
    """Write each of the report's figures into `folder`, as svg, pdf or png. Return the names."""
    # A grouping's name comes from the store, and must not lead to another folder.
    files = {
        re.sub(r"[^\w-]", "_", chart.name)[:60] + f".{format_name}": rendered(chart, format_name)
        for chart in charts(report)
    }
    if files:
        with saving_into(folder, store.input_paths()) as drafts:
            for name, content in files.items():
                (drafts / name).write_bytes(content)
    return list(files)
