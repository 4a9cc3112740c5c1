"""A report as text for a terminal, as Markdown and as CSV."""

import io
import re
import shutil
import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

from rich.cells import cell_len

from prepablate_tui.reports.model import Column, Report, Row, Section
from prepablate_tui.rows import cell_text, write_csv

NOTE_WIDTH = 100
GAP = "  "


def as_table(report: Report) -> str:
    # What goes to a file or a pipe keeps every column.
    width = shutil.get_terminal_size(fallback=(10_000, 0)).columns
    blocks = [[cell_text(report.title), *_wrapped(report.notes, width)]]
    for section in report.sections:
        blocks += [[cell_text(section.title), *_fitted(section, width)]]
        blocks += [list(_wrapped(section.notes, width))]
    return "\n\n".join("\n".join(block) for block in blocks if block) + "\n"


def _wrapped(notes: Sequence[str], width: int) -> Iterator[str]:
    for note in notes:
        yield from textwrap.wrap(
            cell_text(note),
            max(20, min(width, NOTE_WIDTH)),
            subsequent_indent="  ",
            break_long_words=False,
            break_on_hyphens=False,
        )


def _fitted(section: Section, width: int) -> list[str]:
    """The table's lines, with as many of its details as fit, the first ones first."""
    if not section.rows:
        return []
    columns = {column: _padded(column, section.rows) for column in section.columns}
    for detail in [column for column in reversed(section.columns) if column.detail]:
        if cell_len(GAP.join(cells[0] for cells in columns.values())) > width:
            del columns[detail]
    return [GAP.join(cells).rstrip() for cells in zip(*columns.values(), strict=True)]


def _padded(column: Column, rows: Sequence[Row]) -> list[str]:
    texts = [cell_text(text) for text in (column.title, *map(column.text, rows))]
    width = max(map(cell_len, texts))
    texts.insert(1, "─" * width)
    gaps = [(text, " " * (width - cell_len(text))) for text in texts]
    return [gap + text if column.kind.numeric else text + gap for text, gap in gaps]


def as_markdown(report: Report) -> str:
    blocks = [f"# {_markdown(report.title)}", _bullets(report.notes)]
    for section in report.sections:
        blocks += [f"## {_markdown(section.title)}", _pipe_table(section), _bullets(section.notes)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _pipe_table(section: Section) -> str:
    columns = section.columns
    lines = [
        [_markdown(column.title) for column in columns],
        ["--:" if column.kind.numeric else "---" for column in columns],
        *(
            [c.text(row) if c.kind.numeric else _markdown(c.text(row)) for c in columns]
            for row in section.rows
        ),
    ]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines) if section.rows else ""


def _bullets(notes: Sequence[str]) -> str:
    return "\n".join(f"- {_markdown(note)}" for note in notes)


def _markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$#]", r"\\\g<0>", cell_text(text))


def csv_sections(report: Report) -> list[Section]:
    """A CSV file holds one table: the report's first, for all its groupings."""
    return report.tables(report.sections[0].key) if report.sections else []


def as_csv(report: Report) -> str:
    sections = csv_sections(report)
    records = [_record(section, row) for section in sections for row in section.rows]
    header = list(dict.fromkeys(key for section in sections for key in _record(section, {})))
    out = io.StringIO()
    if header:
        write_csv(header, ([record.get(key) for key in header] for record in records), out)
    return out.getvalue()


def _record(section: Section, row: Row) -> dict[str, Any]:
    record: dict[str, Any] = {"grouping": section.grouping} if section.grouping else {}
    for column in section.columns:
        value = row.get(column.key)
        if column.interval:
            record[f"{column.key}_low"], record[f"{column.key}_high"] = value or (None, None)
        else:
            record[column.key] = column.text(row) if isinstance(value, list) else value
    return record
