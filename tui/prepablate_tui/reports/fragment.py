"""A report's tables as LaTeX floats, to `\\input` into a paper whose text is 455 pt wide."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from textwrap import wrap

from prepablate_tui.reports.latex import cell, escaped, table_row
from prepablate_tui.reports.model import Report, ReportColumn, Row, Section
from prepablate_tui.rows import cell_text

NEEDS = r"% Needs \usepackage{array,booktabs,graphicx} and \usepackage[T1]{fontenc}."
# In \small at 11 pt a digit is 5 pt wide, so 455 pt hold this many, and a gap is two.
LINE_CHARACTERS = 91
GAP = 2
NARROWEST_TEXT = 16
NARROWEST_HEADING = 10
LINES_OF_A_FLOAT = 40
# Every LaTeX can set the letters before this, and the quotation marks that reports use.
BEYOND_LATIN = re.compile("[^\x00-\x7f\xc0-\xff“”]")


def as_fragment(report: Report, caption: str | None = None, label: str | None = None) -> str:
    """By default a caption is the table's title. The notes come as comments, to write from."""
    sections = [section for section in report.sections if section.rows]
    lines, labels = [NEEDS, *_comments(report.notes)], list[str]()
    for section in sections:
        stem = label or f"tab:{section.key}"
        if len(sections) > 1:
            parts = [label and section.key, section.grouping]
            stem = "-".join([stem, *(re.sub(r"\W", "", p, flags=re.ASCII) for p in parts if p)])
        labels.append(stem)
        own_label = stem + f"-{labels.count(stem)}" * (labels.count(stem) > 1)
        titles = [caption, section.title] if len(sections) > 1 else [caption or section.title]
        own_caption = ": ".join(filter(None, titles))
        lines += [
            "",
            *_comments(section.notes),
            *_floats(_narrowed(section), own_caption, own_label),
        ]
    return "\n".join([*lines, ""])


def _comments(notes: Sequence[str]) -> list[str]:
    return [f"% {line}" for note in notes for line in wrap(cell_text(note), 98)]


def _natural_width(column: ReportColumn, rows: Sequence[Row]) -> int:
    """A heading can take several lines."""
    heading = wrap(column.title, NARROWEST_HEADING, break_long_words=False)
    return max(map(len, [*heading, *(column.text(row) for row in rows)]))


def _widths(section: Section) -> dict[ReportColumn, int]:
    """In characters. The longest text wraps first, until the table fits or all text is narrow."""
    natural = {column: _natural_width(column, section.rows) for column in section.columns}
    for most in range(LINE_CHARACTERS, NARROWEST_TEXT - 1, -1):
        widths = {c: width if c.kind.numeric else min(width, most) for c, width in natural.items()}
        if _fits(widths):
            break
    return widths


def _fits(widths: dict[ReportColumn, int]) -> bool:
    return sum(widths.values()) + GAP * (len(widths) - 1) <= LINE_CHARACTERS


def _narrowed(section: Section) -> Section:
    """Without as many columns of mere detail as have to go for the rest to fit."""
    details = sorted((c for c in section.columns if c.detail), key=lambda column: column.detail)
    while details and not _fits(_widths(section)):
        dropped = details.pop()
        section = replace(section, columns=[c for c in section.columns if c is not dropped])
    return section


def _floats(section: Section, caption: str, label: str) -> Iterator[str]:
    widths = _widths(section)
    wrapped = {c: w for c, w in widths.items() if w < _natural_width(c, section.rows)}
    layout = "".join(
        rf">{{\raggedright\arraybackslash}}p{{{wrapped[column] / 2:g}em}}"
        if column in wrapped
        else "lr"[column.kind.numeric]
        for column in section.columns
    )
    head = table_row([_heading(column, width) for column, width in widths.items()])
    for number, rows in enumerate(_pages(section.rows, wrapped)):
        body = [table_row([cell(column, row) for column in section.columns]) for row in rows]
        lines = [
            r"\begin{table}[tbp]",
            r"\centering\small\setlength{\tabcolsep}{4pt}",
            rf"\addtocounter{{table}}{{-1}}\caption[]{{{escaped(caption)} (continued)}}"
            if number
            else rf"\caption{{{escaped(caption)}}}\label{{{label}}}",
            r"\smallskip",
            # The widths above are estimates, so a table that is still too wide is scaled down.
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{@{{}}{layout}@{{}}}}",
            *(r"\toprule", head, r"\midrule", *body, r"\bottomrule"),
            r"\end{tabular}}",
            r"\end{table}",
        ]
        yield from (BEYOND_LATIN.sub(_with_fallback, line) for line in lines)


def _heading(column: ReportColumn, width: int) -> str:
    lines = wrap(column.title, max(width, NARROWEST_HEADING), break_long_words=False)
    if len(lines) < 2:
        return escaped(column.title)
    stacked = r"\\{}".join(map(escaped, lines))
    side = "lr"[column.kind.numeric]
    return rf"\begin{{tabular}}[b]{{@{{}}{side}@{{}}}}{{}}{stacked}\end{{tabular}}"


def _pages(rows: Sequence[Row], wrapped: dict[ReportColumn, int]) -> Iterator[list[Row]]:
    """A float cannot break, so a long table becomes several."""
    page: list[Row] = []
    used = 0
    for row in rows:
        height = max([1, *(len(wrap(c.text(row), width)) for c, width in wrapped.items())])
        if page and used + height > LINES_OF_A_FLOAT:
            yield page
            page, used = [], 0
        page.append(row)
        used += height
    yield page


def _with_fallback(match: re.Match[str]) -> str:
    """pdfLaTeX stops at a character that it has no glyph for, so such a one shows its number."""
    character = match[0]
    return (
        rf"\ifdefined\Umathcode {character}\else\ifcsname u8:\detokenize{{{character}}}\endcsname "
        rf"{character}\else{{[U+{ord(character):04X}]}}\fi\fi{{}}"
    )
