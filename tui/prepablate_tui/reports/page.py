"""A report as one HTML page that needs no other file."""

from base64 import b64encode
from collections.abc import Iterator, Sequence
from html import escape
from importlib.resources import files

from prepablate_engine.analysis.answer import Answer
from prepablate_engine.wording import QUOTED
from prepablate_store.errors import UserError
from prepablate_tui.reports.figures import Chart, charts, rendered
from prepablate_tui.reports.model import Report, ReportColumn, Section
from prepablate_tui.terminal import printable

# These are long, or their figures say it better, so they open on a click.
FOLDED = (
    *("curve", "path", "ranks", "costs", "survivors"),
    *("redundancy", "recommendation", "labels", "confusion"),
)
POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def as_html(report: Report) -> str:
    notes = list(report.notes)
    try:
        drawn = list(charts(report))
    except UserError as error:
        drawn = []
        notes.append(f"This page has no figures. {error}")
    # Each grouping's tables together, and what is about the whole study around them.
    groupings = list(dict.fromkeys(section.grouping for section in report.sections))
    parts = [s for grouping in groupings for s in report.sections if s.grouping == grouping]
    parts.sort(key=lambda part: (part.key != "verdicts", part.key in ("datasets", "settings")))
    links = [
        f'<a href="#part-{index}">{_text(section.title.partition(":")[0])}</a>'
        for index, section in enumerate(parts)
        if section.key in ("verdicts", "ranking", "shares", "datasets", "settings")
    ]
    lines = [
        '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">',
        f"<title>{_text(report.title)}</title>",
        f"<style>\n{files(__package__).joinpath('page.css').read_text('utf-8')}</style>",
        f"</head>\n<body>\n<h1>{_text(report.title)}</h1>",
        *map(_answer, report.answers),
        f"<nav>{' '.join(links)}</nav>",
        _notes(notes),
    ]
    for index, section in enumerate(parts):
        lines += _section(index, section, [chart for chart in drawn if chart.section is section])
    return "\n".join([*lines, "</body>\n</html>\n"])


def _text(text: str) -> str:
    return escape(printable(text))


def _prose(text: str) -> str:
    return QUOTED.sub(r"<em>\1</em>", _text(text))


def _answer(answer: Answer) -> str:
    heading = answer.heading and f"<h2>{_text(answer.heading)}</h2>"
    paragraphs = "".join(f"<p>{_prose(each)}</p>" for each in answer.paragraphs)
    return f'<div class="answer">{heading}{paragraphs}</div>'


def _notes(notes: Sequence[str]) -> str:
    return "".join(f'<p class="note">{_prose(note)}</p>' for note in notes)


def _section(index: int, section: Section, own_charts: Sequence[Chart]) -> Iterator[str]:
    yield f'<section id="part-{index}">\n<h2>{_text(section.title)}</h2>'
    if folded := section.key in FOLDED:
        yield from map(_image, own_charts)
        yield f"<details><summary>The table, {len(section.rows):,} rows</summary>"
    if section.rows:
        yield '<div class="table"><table>\n<thead>'
        yield _row("th", [(column, column.title) for column in section.columns])
        yield "</thead>\n<tbody>"
        for row in section.rows:
            yield _row("td", [(column, column.text(row)) for column in section.columns])
        yield "</tbody>\n</table></div>"
    yield "</details>" * folded + _notes(section.notes)
    if not folded:
        yield from map(_image, own_charts)
    yield "</section>"


def _row(tag: str, cells: Sequence[tuple[ReportColumn, str]]) -> str:
    number = ' class="n"'
    inner = (f"<{tag}{number * c.kind.numeric}>{_text(text)}</{tag}>" for c, text in cells)
    return f"<tr>{''.join(inner)}</tr>"


def _image(chart: Chart) -> str:
    data = b64encode(rendered(chart, "svg")).decode()
    return f'<img alt="{_text(chart.title)}" src="data:image/svg+xml;base64,{data}">'
