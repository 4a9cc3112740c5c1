"""The help for a screen: what it shows, and its keys as its bindings declare them."""

from collections.abc import Iterable

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Static

from prepablate_tui.app.page import Page

MOVING = [
    ("1-5  F1-F5", "Go to a screen; the F keys work while typing too"),
    ("tab", "Go to the next pane"),
    ("arrows  hjkl", "Move; so do pgup, pgdn, home, end and the mouse"),
]


class Help(ModalScreen[None]):
    BINDINGS = [Binding("escape,question_mark,q", "dismiss")]

    def __init__(self, page: Page) -> None:
        super().__init__()
        self._page = page

    def compose(self) -> ComposeResult:
        with VerticalScroll(classes="dialog", id="help") as dialog:
            dialog.border_title = "Help"
            dialog.border_subtitle = "↑↓ scroll · esc back"
            yield _key_list("On this screen", self._keys(self._page.BINDINGS))
            yield Static(self._page.HELP.strip())
            yield _key_list("Everywhere", [*MOVING, *self._keys(self.app.BINDINGS)])

    def _keys(self, bindings: Iterable[BindingType]) -> list[tuple[str, str]]:
        return [
            (
                self.app.get_key_display(each.with_key(each.key.split(",")[0], each.key_display)),
                each.tooltip,
            )
            for each in bindings
            if isinstance(each, Binding) and each.tooltip
        ]


def _key_list(title: str, keys: list[tuple[str, str]]) -> Static:
    lines = [Content.assemble((f"{key:<14}", "bold $primary"), what) for key, what in keys]
    return Static(Content("\n").join([Content.styled(title, "bold"), *lines]))
