"""A report as text for a terminal, as Markdown and as CSV."""

import io
import re
import shutil
import sys
import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

from rich.cells import cell_len

from prepablate_tui.reports.model import Column, Report, Row, Section
from prepablate_tui.rows import cell_text, write_csv

NOTE_WIDTH = 100
NO_LIMIT = 100_000
NARROWEST = 20
GAP = "  "
RULE = "─"


def as_table(report: Report, width: int = NO_LIMIT) -> str:
    blocks = [[cell_text(report.title), *_wrapped(report.notes, width)]]
    for section in report.sections:
        lines, hidden = _fitted(section, width)
        notes = [f"A wider terminal, or a file, also shows: {'; '.join(hidden)}."] if hidden else []
        blocks += [[*_wrapped([section.title], width), *lines]]
        blocks[-1] += [""] * bool(lines and (section.notes or notes))
        blocks[-1] += _wrapped([*section.notes, *notes], width)
    return "\n\n".join("\n".join(block) for block in blocks) + "\n"


def screen_width() -> int:
    """What goes to a file or a pipe keeps every column."""
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else NO_LIMIT


def _wrapped(notes: Sequence[str], width: int) -> Iterator[str]:
    for note in notes:
        yield from _lines(
            cell_text(note), max(NARROWEST, min(width, NOTE_WIDTH)), subsequent_indent="  "
        )


def _lines(text: str, width: int, subsequent_indent: str = "") -> list[str]:
    return textwrap.wrap(
        text,
        width,
        subsequent_indent=subsequent_indent,
        break_long_words=False,
        break_on_hyphens=False,
    )


def _fitted(section: Section, width: int) -> tuple[list[str], list[str]]:
    """The table's lines, and the titles of the details for which there is no room."""
    if not section.rows:
        return [], []
    cells = {c: [cell_text(c.text(row)) for row in section.rows] for c in section.columns}
    titles = {column: [cell_text(column.title)] for column in cells}
    widest = {column: max(map(cell_len, texts)) for column, texts in cells.items()}

    def column_width(column: Column) -> int:
        return max(widest[column], *map(cell_len, titles[column]))

    def fits(without: Sequence[Column]) -> bool:
        *others, last = (column for column in cells if column not in without)
        # A last column of text can wrap, if it is worth the lines.
        wraps = not (last.kind.numeric or last.detail)
        least = min(column_width(last), NARROWEST) if wraps else column_width(last)
        return sum(column_width(column) + len(GAP) for column in others) + least <= width

    if not fits(without=()):
        titles = {c: _lines(title, max(widest[c], 6)) or [""] for c, [title] in titles.items()}
    hidden = [column for column in cells if column.detail]
    for detail in sorted(hidden, key=lambda column: column.detail):
        if fits(without=(others := [column for column in hidden if column != detail])):
            hidden = others
    for column in hidden:
        del cells[column]
    height = max(len(titles[column]) for column in cells)
    columns = [
        _padded(c, [""] * (height - len(titles[c])) + titles[c], texts, column_width(c))
        for c, texts in cells.items()
    ]
    lines = [line for row in zip(*columns, strict=True) for line in _row_lines(row, width)]
    return lines, [column.title for column in hidden]


def _padded(column: Column, title: list[str], texts: list[str], width: int) -> list[str]:
    gaps = [(text, " " * (width - cell_len(text))) for text in (*title, RULE * width, *texts)]
    return [gap + text if column.kind.numeric else text + gap for text, gap in gaps]


def _row_lines(cells: Sequence[str], width: int) -> list[str]:
    start, last = "".join(cell + GAP for cell in cells[:-1]), cells[-1].rstrip()
    room = max(width - cell_len(start), NARROWEST)
    first, *rest = [last[:room]] if len(last) <= room or set(last) == {RULE} else _lines(last, room)
    return [(start + first).rstrip(), *(" " * cell_len(start) + piece for piece in rest)]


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
    for column in (*section.columns, *section.extra):
        value = row.get(column.key)
        if column.interval:
            record[f"{column.key}_low"], record[f"{column.key}_high"] = value or (None, None)
        else:
            record[column.key] = ", ".join(value) if isinstance(value, list) else value
    return record
