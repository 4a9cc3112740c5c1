"""The pane that shows what the inputs hold."""

from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Static

from prepablate_tui.app.launch.preview import FoundDataset, Preview
from prepablate_tui.app.text import MUTED, line, prose
from prepablate_tui.app.widgets.columns import PaneColumn
from prepablate_tui.app.widgets.table import TablePane


class FoundPane(VerticalScroll):
    def __init__(self) -> None:
        super().__init__(id="found", classes="pane")
        self.border_title = "What the data holds"
        self.said: object = None
        self._summary, self._notes = Static(id="summary"), Static(id="findings")
        self._datasets: TablePane[FoundDataset] = TablePane("datasets")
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
        self._datasets.show(_columns(found.datasets), found.datasets)
        self._datasets.styles.height = len(found.datasets) + 1
        self._datasets.display, self._notes.display = True, bool(found.notes)


def _columns(datasets: list[FoundDataset]) -> list[PaneColumn[FoundDataset]]:
    def count(title: str, name: str, spare: int = 0) -> list[PaneColumn[FoundDataset]]:
        column: PaneColumn[FoundDataset] = PaneColumn(
            title, lambda each: f"{getattr(each, name):,}", right=True, spare=spare
        )
        return [column] if any(getattr(each, name) for each in datasets) else []

    def fits(dataset: FoundDataset) -> Content:
        return line("skipped", "$warning") if dataset.skipped else line(f"{dataset.fits:,}")

    return [
        PaneColumn("Dataset", lambda each: each.name, elastic=True),
        *count("Train", "train"),
        *count("Eval", "evaluation", 2),
        *count("Holdout", "holdout", 3),
        *count("Dropped", "dropped", 1),
        *count("Labels", "labels"),
        PaneColumn("Sets", lambda each: "/".join(map(str, each.sets.values())), right=True),
        PaneColumn("Fits", fits, right=True),
    ]
