"""A report as a LaTeX document, from which each table can be lifted."""

import re
from collections.abc import Iterator, Sequence

from prepablate_engine.analysis.answer import as_lines
from prepablate_engine.wording import QUOTED
from prepablate_tui.reports.model import Report, ReportColumn, Row, Section
from prepablate_tui.rows import cell_text

PREAMBLE = r"""\documentclass{article}
\usepackage[a4paper,landscape,margin=15mm]{geometry}
\usepackage[T1]{fontenc}
\IfFileExists{lmodern.sty}{\usepackage{lmodern}}{}
\usepackage{array,booktabs,longtable}
\setlength{\parindent}{0pt}
\setlength{\parskip}{3pt}
\setlength{\tabcolsep}{4pt}
\setlength{\LTleft}{0pt}"""

SPECIAL = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\textquotedbl{}",
    "`": r"\textasciigrave{}",
    **{character: f"\\{character}" for character in "#$%&_{}"},
}
LIGATURE = re.compile(r"([-',])(?=\1)")
LONGEST_UNBROKEN = 24
# The page is about this many characters wide.
PAGE_CHARACTERS = 170
ROWS_ON_A_PAGE = 35


def as_latex(report: Report) -> str:
    lines = [rf"\section*{{{escaped(report.title)}}}"]
    lines += _paragraphs([*as_lines(report.answers), *report.notes])
    for section in report.sections:
        lines += ["", rf"\subsection*{{{escaped(section.title)}}}"]
        lines += [*_table(section), *_paragraphs(section.notes)]
    body = "\n".join(lines)
    parts = [PREAMBLE, *_fallbacks(body), r"\begin{document}", r"\footnotesize", body]
    return "\n".join([*parts, r"\end{document}", ""])


def escaped(text: str) -> str:
    return LIGATURE.sub(r"\1{}", cell_text(text).translate(str.maketrans(SPECIAL)))


def _paragraphs(notes: Sequence[str]) -> list[str]:
    return [QUOTED.sub(r"\\emph{\1}", escaped(note)) + r"\par" for note in notes]


def _table(section: Section) -> list[str]:
    if not section.rows:
        return []
    columns = section.columns
    layout = f"{{@{{}}{''.join(_alignments(section))}@{{}}}}"
    head = [r"\toprule", table_row([escaped(column.title) for column in columns]), r"\midrule"]
    body = [table_row([cell(column, row) for column in columns]) for row in section.rows]
    # A longtable needs two passes, and cannot stand in a float or a two-column paper.
    if len(body) <= ROWS_ON_A_PAGE and "p{" not in layout:
        return [rf"\begin{{tabular}}{layout}", *head, *body, r"\bottomrule", r"\end{tabular}", ""]
    repeated = [*head, r"\endhead", r"\bottomrule\endfoot"]
    return [rf"\begin{{longtable}}{layout}", *repeated, *body, r"\end{longtable}"]


def table_row(cells: Sequence[str]) -> str:
    # The command before a row would take these for its arguments.
    guard = "{}" if cells[0].lstrip().startswith(("[", "*", "(")) else ""
    return guard + " & ".join(cells) + r" \\"


def cell(column: ReportColumn, row: Row) -> str:
    if column.kind.numeric:
        return re.sub(r"(?<!\w)-(?=\d)", "$-$", escaped(column.text(row)))
    return escaped(column.text(row))


def _alignments(section: Section) -> Iterator[str]:
    """Columns of long text wrap, and share the room that the others leave."""
    widths = {
        column: 2 + max(len(column.title), *(len(column.text(row)) for row in section.rows))
        for column in section.columns
    }
    long = [c for c, width in widths.items() if width > LONGEST_UNBROKEN and not c.kind.numeric]
    room = PAGE_CHARACTERS - sum(width for c, width in widths.items() if c not in long)
    wanted = sum(widths[column] for column in long)
    for column, width in widths.items():
        if column in long and wanted > room:
            share = max(room * width / wanted, 12) / PAGE_CHARACTERS
            yield rf">{{\raggedright\arraybackslash}}p{{{share:.2f}\linewidth}}"
        else:
            yield "r" if column.kind.numeric else "l"


def _fallbacks(text: str) -> Iterator[str]:
    """pdfLaTeX stops at a character that it has no glyph for, so such a one shows its number."""
    if characters := sorted({character for character in text if not character.isascii()}):
        yield r"\ifdefined\Umathcode\else"
        for character in characters:
            code = f"{ord(character):04X}"
            yield (
                rf"\ifcsname u8:\detokenize{{{character}}}\endcsname\else"
                rf"\DeclareUnicodeCharacter{{{code}}}{{{{[U+{code}]}}}}\fi"
            )
        yield r"\fi"
