"""The pane that shows what the inputs hold."""

from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Static

from prepablate_tui.app.launch.preview import DatasetRow, Preview
from prepablate_tui.app.text import MUTED, prose
from prepablate_tui.app.widgets.columns import PaneColumn
from prepablate_tui.app.widgets.table import TablePane

SPARE = {"Dropped": 1, "Eval": 2, "Holdout": 3}


class FoundPane(VerticalScroll):
    def __init__(self) -> None:
        super().__init__(id="found", classes="pane")
        self.border_title = "What the data holds"
        self.said: object = None
        self._summary, self._notes = Static(id="summary"), Static(id="findings")
        self._datasets: TablePane[DatasetRow] = TablePane("datasets")
        self._datasets.can_focus = False

    def compose(self) -> ComposeResult:
        yield from (self._summary, self._datasets, self._notes)

    def say(self, text: object, style: str = MUTED) -> None:
        self.said = text
        self._summary.update(prose(text, style))
        self._datasets.display = self._notes.display = False

    def draw(self, found: Preview) -> None:
        self.said = None
        self._summary.update(prose(found.summary, "bold $success") + " Enter starts the study.")
        self._notes.update(Content("\n").join(prose(note, "$warning") for note in found.notes))
        titles = [key for key in found.datasets[0] if any(row[key] for row in found.datasets)]
        self._datasets.show(list(map(_column, titles)), found.datasets)
        self._datasets.styles.height = len(found.datasets) + 1
        self._datasets.display, self._notes.display = True, bool(found.notes)


def _column(title: str) -> PaneColumn[DatasetRow]:
    def cell(row: DatasetRow) -> str:
        return f"{row[title]:,}" if isinstance(row[title], int) else str(row[title])

    is_name = title == "Dataset"
    return PaneColumn(title, cell, not is_name, spare=SPARE.get(title, 0), elastic=is_name)
