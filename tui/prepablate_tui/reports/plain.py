"""A report as text for a terminal, as Markdown and as CSV."""

import io
import re
import shutil
import sys
import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

from rich.cells import cell_len

from prepablate_engine.analysis.answer import as_lines
from prepablate_engine.wording import QUOTED
from prepablate_tui.reports.model import Report, ReportColumn, Row, Section
from prepablate_tui.rows import cell_text, write_csv
from prepablate_tui.text_table import GAP, TextColumn, table_lines

NOTE_WIDTH = 100
NO_LIMIT = 100_000
NARROWEST = 20
NARROWEST_TITLE = 6


def as_table(report: Report, width: int = NO_LIMIT) -> str:
    blocks = [[cell_text(report.title)]]
    blocks += [[*_wrapped(as_lines([answer]), width)] for answer in report.answers]
    # Nothing comes between an answer and its table.
    before, after = ((), report.notes) if report.answers else (report.notes, ())
    blocks[-1] += _wrapped(before, width)
    for section in report.sections:
        lines, hidden = _fitted(section, width)
        notes = [f"A wider terminal, or a file, also shows: {'; '.join(hidden)}."] if hidden else []
        blocks += [[*_wrapped([section.title], width), *lines]]
        blocks[-1] += [""] * bool(lines and (section.notes or notes))
        blocks[-1] += _wrapped([*section.notes, *notes], width)
    blocks.append([*_wrapped(after, width)])
    return "\n\n".join("\n".join(block) for block in blocks if block) + "\n"


def screen_width() -> int:
    """What goes to a file or a pipe keeps every column."""
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else NO_LIMIT


def _wrapped(notes: Sequence[str], width: int) -> Iterator[str]:
    for note in notes:
        yield from textwrap.wrap(
            cell_text(note),
            max(NARROWEST, min(width, NOTE_WIDTH)),
            subsequent_indent="  ",
            break_long_words=False,
            break_on_hyphens=False,
        )


def _fitted(section: Section, width: int) -> tuple[list[str], list[str]]:
    """The table's lines, and the titles of the details for which there is no room."""
    if not section.rows:
        return [], []
    texts = {
        each: TextColumn(
            cell_text(each.title),
            [cell_text(each.text(r)) for r in section.rows],
            each.kind.numeric,
        )
        for each in section.columns
    }

    def room_for_last(without: Sequence[ReportColumn]) -> tuple[ReportColumn, int]:
        *others, last = (column for column in texts if column not in without)
        return last, width - sum(texts[column].width + GAP for column in others)

    def fits(without: Sequence[ReportColumn]) -> bool:
        last, room = room_for_last(without)
        # A last column of text can wrap, if it is worth the lines.
        wraps = not (last.kind.numeric or last.detail)
        return texts[last].width <= room or (wraps and room >= NARROWEST)

    if not fits(without=()):
        for text in texts.values():
            longest_word = max(map(cell_len, text.title.split()), default=0)
            text.width = min(text.width, max(text.widest_cell, longest_word, NARROWEST_TITLE))
    hidden = [column for column in texts if column.detail]
    for detail in sorted(hidden, key=lambda column: column.detail):
        if fits(without=(others := [column for column in hidden if column != detail])):
            hidden = others
    last, room = room_for_last(without=hidden)
    texts[last].width = min(texts[last].width, max(room, NARROWEST))
    shown = [text for column, text in texts.items() if column not in hidden]
    return list(table_lines(shown)), [column.title for column in hidden]


def as_markdown(report: Report) -> str:
    blocks = [f"# {_markdown(report.title)}"]
    for answer in report.answers:
        blocks.append(answer.heading and f"**{_markdown(answer.heading)}**")
        blocks += map(_prose, answer.paragraphs)
    blocks.append(_bullets(report.notes))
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
    return "\n".join(f"- {_prose(note)}" for note in notes)


def _prose(text: str) -> str:
    return QUOTED.sub(r"*\1*", _markdown(text))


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
