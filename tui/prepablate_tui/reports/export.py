"""A report in any of its formats."""

from pathlib import Path

from prepablate_store.errors import UserError
from prepablate_tui.reports.figures import charts, rendered
from prepablate_tui.reports.latex import as_latex
from prepablate_tui.reports.model import Report
from prepablate_tui.reports.page import as_html
from prepablate_tui.reports.plain import as_csv, as_markdown, as_table

SUFFIXES = {"table": ".txt", "csv": ".csv", "markdown": ".md", "latex": ".tex", "html": ".html"}
"""The formats, each with its file's suffix."""
WRITERS = {
    "table": as_table,
    "csv": as_csv,
    "markdown": as_markdown,
    "latex": as_latex,
    "html": as_html,
}


def export(report: Report, format_name: str) -> str:
    return WRITERS[format_name](report)


def save_figures(report: Report, folder: Path, format_name: str) -> list[Path]:
    """Write each of the report's figures into `folder`, as svg, pdf or png."""
    paths = []
    for chart in charts(report):
        paths.append(folder / f"{chart.name}.{format_name}")
        save(paths[-1], rendered(chart, format_name))
    return paths


def save(path: Path, content: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    except OSError as error:
        raise UserError(f"{path} cannot be written: {error.strerror}.") from error
