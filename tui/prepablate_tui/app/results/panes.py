"""What stands beside and below the table of results."""

import math
from collections.abc import Collection, Sequence

from textual.content import Content

from prepablate_engine.analysis.answer import Answer
from prepablate_engine.wording import QUOTED
from prepablate_store.reads.live import SetStanding
from prepablate_tui.app import text
from prepablate_tui.app.text import MUTED, dotted, line, prose
from prepablate_tui.app.widgets.columns import PaneColumn
from prepablate_tui.app.widgets.plot import Chart, Plot, Series
from prepablate_tui.app.widgets.table import TablePane
from prepablate_tui.reports.model import RANK, Report, Row, Section

BAR_WIDTH = 10
NAMING = ("dataset", "feature_set", "description")


class StandingsPane(TablePane[SetStanding]):
    """One set's rank in each dataset."""

    def __init__(self) -> None:
        super().__init__("standings")

    def draw(self, name: str, standings: Sequence[SetStanding]) -> None:
        def bar(standing: SetStanding) -> Content:
            return text.bar(1 - (standing.rank - 1) / standing.sets, BAR_WIDTH)

        columns: list[PaneColumn[SetStanding]] = [
            PaneColumn("Dataset", lambda standing: standing.dataset, elastic=True),
            PaneColumn("Rank", lambda standing: RANK.text(standing.rank), right=True),
            PaneColumn("", bar, spare=1),
            PaneColumn(
                "Change", lambda standing: text.change(standing.loo_change), right=True, spare=2
            ),
        ]
        if standings is not self.rows:
            self.reset()
            self.show(columns, standings, "No ranks here.")
            self.border_title = line(f"{name} by dataset" if name else "By dataset")


class CurvePane(Plot):
    def draw(self, section: Section, marked: Row | None) -> None:
        size, *scores = section.columns
        halving = size.title == "Features"

        def x(row: Row) -> float:
            return math.log2(max(row[size.key], 1)) if halving else row[size.key]

        series = [
            Series(
                column.title.split()[0].lower(),
                [(x(row), row[column.key]) for row in section.rows if row[column.key] is not None],
                style,
                dashed=style == "$secondary",
            )
            for column, style in zip(scores, ("$primary", "$secondary"), strict=False)
        ]
        ends = [x(row) for row in section.rows]
        point = (x(marked), marked[scores[0].key]) if marked else None
        label = (lambda power: f"{2**power:,}") if halving else str
        self.border_title = line(f"{scores[0].title} by {size.title.lower()}")
        self.show(Chart(math.ceil(max(ends)), math.floor(min(ends)), series, None, point, label))


def answer(answers: Sequence[Answer]) -> Content:
    """Names stand out by their colour, and so need no quotation marks."""

    def paragraph(sentences: str) -> Content:
        pieces = enumerate(QUOTED.split(sentences))
        return Content("").join(line(piece, "bold $primary" * (at % 2)) for at, piece in pieces)

    return Content("\n").join(paragraph(each) for one in answers for each in one.paragraphs)


def heading(subject: Row | None) -> Content:
    """Names the row under the cursor."""
    known = subject or {}
    return dotted(*(known.get(key) for key in NAMING))


def notes(
    key: Content,
    report: Report,
    section: Section,
    subject: Row | None,
    in_sight: Collection[str | None],
) -> Content:
    """The sheet's key, the row's values that it has no room for, and what the report says."""
    values = [
        line(f"{column.title} ", MUTED) + line(column.text(subject))
        for column in section.columns
        if subject and column.text(subject) and column.key not in (*in_sight, *NAMING)
    ]
    lines = [
        key,
        dotted(*values),
        *map(prose, section.notes),
        *(prose(n, MUTED) for n in report.notes),
    ]
    return Content("\n").join(filter(None, lines))
