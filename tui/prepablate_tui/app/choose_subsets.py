"""The dialog that asks which subsets of a study to score."""

from collections.abc import Mapping, Sequence

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical, VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Input, Static

from prepablate_engine.runner.orders import Score
from prepablate_engine.search.subset_names import resolve_subsets
from prepablate_store.errors import SettingError
from prepablate_tui.app.text import MUTED, line, prose


class ChooseSubsets(ModalScreen[Score]):
    """Gives an order once the names that were typed are those of sets."""

    AUTO_FOCUS = "Input"
    BINDINGS = [Binding("escape", "dismiss")]

    def __init__(self, study: str, grouping: str, sets: Sequence[str]) -> None:
        super().__init__()
        self._study, self._grouping = study, grouping
        self._sets: Mapping[str, Sequence[str]] = {grouping: sets}

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as dialog:
            dialog.border_title = line(f"Score subsets of {self._study}")
            dialog.border_subtitle = "enter score · esc back"
            yield Static("Put commas between sets or patterns, and semicolons between subsets.")
            yield Input(placeholder="a,b; c*", compact=True)
            with VerticalScroll(classes="message"):
                yield Static(prose(", ".join(self._sets[self._grouping]), MUTED))
            yield Static(id="outcome")

    def on_input_submitted(self, event: Input.Submitted) -> None:
        subsets = [subset for subset in event.value.split(";") if subset.strip()]
        try:
            resolve_subsets(subsets, self._sets, self._grouping)
        except SettingError as error:
            self.query_one("#outcome", Static).update(prose(error.cause, "$error"))
        else:
            self.dismiss(Score(subsets, self._study, self._grouping))
