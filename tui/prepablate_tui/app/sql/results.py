"""A query's rows."""

from decimal import Decimal
from pathlib import Path

from textual.content import Content

from prepablate_engine.wording import counted
from prepablate_store.paging import PagedQuery, Values
from prepablate_tui.app.saving import Format, Save
from prepablate_tui.app.text import MUTED, line
from prepablate_tui.app.widgets.columns import PaneColumn
from prepablate_tui.app.widgets.table import TablePane
from prepablate_tui.rows import WRITERS, cell_text

LONGEST_CELL = 200
ROWS_SAMPLED = 100


class ResultsPane(TablePane[Values]):
    def __init__(self) -> None:
        super().__init__("rows", cells=True)
        self.say("Results", "Nothing has been run yet.")

    def say(self, title: str, text: str, style: str = MUTED) -> None:
        self.reset()
        self.show((), (), text, style)
        self.border_title, self.border_subtitle = title, None

    def draw(self, query: PagedQuery, seconds: float) -> None:
        sample = query[:ROWS_SAMPLED]
        columns = [_column(index, name, sample) for index, name in enumerate(query.columns)]
        self.reset()
        self.show(columns, query, "No rows." if columns else "Done.")
        rows = "The first " * query.truncated + counted(len(query), "row")
        self.border_title = f"{rows} in {seconds:.2f} s"
        self.on_table_pane_moved()

    def on_table_pane_moved(self) -> None:
        if self.rows:
            across = f"column {self.column + 1} of {len(self.columns)}"
            self.border_subtitle = f"row {self.row + 1:,} · {across}"


def _column(index: int, name: str, sample: list[Values]) -> PaneColumn[Values]:
    def cell(row: Values) -> Content:
        value = row[index]
        short = value[:LONGEST_CELL] if isinstance(value, str | bytes | list) else value
        return line(cell_text(short)[:LONGEST_CELL], MUTED if value is None else "")

    return PaneColumn(name, cell, any(type(row[index]) in (int, float, Decimal) for row in sample))


def export_dialog(query: PagedQuery) -> Save:
    def write(path: Path) -> None:
        if (name := path.suffix.lower()[1:]) == "parquet":
            query.write_parquet(path)
        else:
            with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as out:
                WRITERS[name](query.columns, query, out)

    rows = counted(len(query), "row")
    formats = [Format(f".{title.lower()}", title, rows) for title in ("CSV", "JSON", "Parquet")]
    return Save(["query"], formats, write)
