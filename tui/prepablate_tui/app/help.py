"""The help for a screen: what it shows, and its keys as its bindings declare them."""

from collections.abc import Iterable

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Static

from prepablate_tui.app.page import Page

WIDTH, MARGINS, TERM_WIDTH = 96, 7, 14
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
            dialog.styles.width = WIDTH
            dialog.border_title = "Help"
            dialog.border_subtitle = "↑↓ scroll · esc back"
            yield self._list("On this screen", self._keys(self._page.BINDINGS))
            yield Static(self._page.HELP.strip())
            if self._page.TERMS:
                yield self._list("Columns", self._page.TERMS.items())
            yield self._list("Everywhere", [*MOVING, *self._keys(self.app.BINDINGS)])

    def _keys(self, bindings: Iterable[BindingType]) -> list[tuple[str, str]]:
        return [
            (
                self.app.get_key_display(each.with_key(each.key.split(",")[0], each.key_display)),
                each.tooltip,
            )
            for each in bindings
            if isinstance(each, Binding) and each.tooltip
        ]

    def _list(self, title: str, entries: Iterable[tuple[str, str]]) -> Static:
        room = max(min(self.app.size.width, WIDTH) - MARGINS - TERM_WIDTH, 10)
        lines = [
            Content.styled(("" if place else term).ljust(TERM_WIDTH), "bold $primary") + part
            for term, meaning in entries
            for place, part in enumerate(Content(meaning).wrap(room))
        ]
        return Static(Content("\n").join([Content.styled(title, "bold"), *lines]))
