"""Questions that are asked over a screen."""

from collections.abc import Sequence
from dataclasses import dataclass

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Button, Input, Static

from prepablate_tui.app.text import line, prose
from prepablate_tui.app.widgets.columns import PaneColumn
from prepablate_tui.app.widgets.table import TablePane


@dataclass(frozen=True)
class Answer:
    key: str
    label: str


class Ask(ModalScreen[str]):
    """Gives the key of an answer, or `None` for Escape. Enter takes the first, the safe one."""

    AUTO_FOCUS = "Button"
    BINDINGS = [
        Binding("escape", "dismiss"),
        Binding("left", "app.focus_previous"),
        Binding("right", "app.focus_next"),
    ]

    def __init__(self, title: str, text: str, *answers: Answer) -> None:
        super().__init__()
        self._heading, self._text, self._answers = title, text, answers

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as dialog:
            dialog.border_title = line(self._heading)
            dialog.border_subtitle = "esc back"
            with VerticalScroll(classes="message"):
                yield Static(prose(self._text))
            with Horizontal(classes="answers"):
                for answer in self._answers:
                    label = Content.assemble((answer.key, "bold"), "  ", answer.label)
                    yield Button(label, name=answer.key, compact=True)

    def on_key(self, event: events.Key) -> None:
        if event.key in (answer.key for answer in self._answers):
            event.stop()
            self.dismiss(event.key)

    def on_button_pressed(self, event: Button.Pressed) -> None:
        self.dismiss(event.button.name)


class Pick(ModalScreen[int]):
    """Gives the index of one of many names, found by typing part of it."""

    BINDINGS = [
        Binding("escape", "dismiss"),
        Binding("up", "step(-1)"),
        Binding("down", "step(1)"),
    ]

    def __init__(self, title: str, names: Sequence[str]) -> None:
        super().__init__()
        self._heading, self._names = title, names
        self._table: TablePane[int] = TablePane("choices")

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as dialog:
            dialog.border_title = line(self._heading)
            dialog.border_subtitle = "enter choose · esc back"
            yield Input(placeholder="Type to narrow the list", compact=True)
            yield self._table

    def on_mount(self) -> None:
        self._narrow("")

    def on_input_changed(self, event: Input.Changed) -> None:
        self._narrow(event.value)

    def _narrow(self, text: str) -> None:
        names = self._names
        found = [index for index, name in enumerate(names) if text.casefold() in name.casefold()]
        found.sort(key=lambda index: (names[index] != text, not names[index].startswith(text)))
        self._table.reset()
        self._table.show(
            [PaneColumn("", names.__getitem__, elastic=True)], found, "Nothing matches."
        )

    def action_step(self, rows: int) -> None:
        self._table.action_step(rows)

    def on_input_submitted(self) -> None:
        self._table.action_select()

    def on_table_pane_selected(self) -> None:
        self.dismiss(self._table.current)
