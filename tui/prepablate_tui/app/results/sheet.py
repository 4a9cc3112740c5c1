"""A report's section as the screen's table takes it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from operator import methodcaller
from typing import Any

from textual.content import Content

from prepablate_tui.app import text
from prepablate_tui.app.text import BLANK, FAINT, MUTED, line
from prepablate_tui.app.widgets.columns import PaneColumn
from prepablate_tui.reports import model
from prepablate_tui.reports.model import Row, Section

VERDICT_STYLES = {"needed": "bold $success", "no evidence": MUTED}
SPAN_WIDTH = 16
STAND_IN_LEGEND = line("* ", "$warning") + "has a stand-in"
# The details of a ranking that a narrow screen keeps longest, the dearest first.
KEPT_LONGEST = ("description", "verdict", "oo", "oo_score", "span", "rank", "stand_ins", "repeat")


@dataclass(frozen=True)
class Sheet:
    title: str
    columns: Sequence[PaneColumn[Any]]
    rows: Sequence[Any]
    subject: Callable[[Any, int], Row | None] = lambda row, _column: row
    """The section's row that a cell, given by its row and its column's index, is about."""
    words: Callable[[Any], str] = str
    """What a filter searches in a row."""
    legend: Content = BLANK
    key: Content = BLANK
    """What the codes in its header stand for."""
    exported: Section | None = None
    """What an export holds, if not the section that the sheet was made from."""


def plain_sheet(section: Section) -> Sheet:
    # Beside verdicts, a mark from the ranking's own test could seem to contradict them.
    marked = section.key == "ranking" and any(c.key == "stand_ins" for c in section.columns)
    texts = [column for column in section.columns if not column.kind.numeric]
    return Sheet(
        section.title,
        _ranking_columns(section, marked=marked) if section.key == "ranking" else _columns(section),
        section.rows,
        words=lambda row: " ".join(column.text(row) for column in texts),
        legend=STAND_IN_LEGEND if marked else BLANK,
    )


def _columns(section: Section) -> list[PaneColumn[Row]]:
    columns = section.columns
    if section.key == "curve":
        # The plot beside it names the metric.
        columns = [replace(each, title=each.title.split()[0]) for each in columns]
    return [_column(each, each.detail) for each in columns]


def _ranking_columns(section: Section, *, marked: bool) -> list[PaneColumn[Row]]:
    """The plain name stands beside its code, and the spread of each rank is drawn."""

    def spare(key: str, detail: int) -> int:
        if key in KEPT_LONGEST:
            return KEPT_LONGEST.index(key) + 1
        return detail and len(KEPT_LONGEST) + detail

    columns: list[PaneColumn[Row]] = []
    for each in sorted(section.columns, key=lambda c: c.key not in ("feature_set", "description")):
        columns.append(_column(each, spare(each.key, each.detail), marked=marked))
        if each.key == "rank":
            last = max((row["rank"][1] for row in section.rows if row["rank"]), default=1)
            columns.append(_span_column(last, spare("span", 1)))
    return columns


def _column(column: model.ReportColumn, spare: int, *, marked: bool = False) -> PaneColumn[Row]:
    def cell(row: Row) -> Content:
        if (value := row.get(column.key)) is None:
            return BLANK
        if column.kind is model.CHANGE and not column.interval:
            return text.change(value)
        content = line(column.text(row), _style(column, value))
        if marked and column.key == "feature_set" and row.get("stand_ins"):
            return content + line(" *", "$warning")
        return content

    numeric = column.kind.numeric
    order = methodcaller("get", column.key)
    return PaneColumn(
        column.title, cell, numeric, order, spare, elastic=not numeric, key=column.key
    )


def _style(column: model.ReportColumn, value: Any) -> str:
    if column.key == "verdict":
        return VERDICT_STYLES.get(value, "")
    if column.key.startswith("holdout_") and column.kind is model.SCORE:
        return "$secondary"
    if column.interval or column.key == "description":
        return MUTED
    return {"feature_set": "bold", "stand_ins": "$warning"}.get(column.key, "")


def _span_column(last: float, spare: int) -> PaneColumn[Row]:
    def place(rank: float) -> int:
        return min(round((rank - 1) / max(last - 1, 1) * (SPAN_WIDTH - 1)), SPAN_WIDTH - 1)

    def cell(row: Row) -> Content:
        mean = place(row["mean_rank"])
        low, high = map(place, row["rank"] or [row["mean_rank"]] * 2)
        low, high = min(low, mean), max(high, mean)
        return Content.assemble(
            ("·" * low, FAINT),
            ("─" * (mean - low) + "●" + "─" * (high - mean), "$primary"),
            ("·" * (SPAN_WIDTH - 1 - high), FAINT),
        )

    return PaneColumn("", cell, order=lambda row: row["mean_rank"], spare=spare)
