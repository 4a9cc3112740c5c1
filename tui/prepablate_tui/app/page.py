"""What the app's five screens have in common."""

from typing import TYPE_CHECKING, Any, ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.content import Content
from textual.screen import Screen
from textual.widgets import Static

from prepablate_tui.app.feed import Question
from prepablate_tui.app.text import BLANK, line, status_mark, status_word
from prepablate_tui.app.widgets.key_bar import KeyBar
from prepablate_tui.app.widgets.strip import ChoiceStrip

if TYPE_CHECKING:
    from prepablate_tui.app.application import Prepablate

PAGES = {
    "studies": "1 Studies",
    "live": "2 Live",
    "results": "3 Results",
    "sql": "4 SQL",
    "launch": "5 Launch",
}
TABS_WIDTH = 60
NO_STUDY = "There is no study yet. Press n to launch one."

RESUME = Binding("r", "app.resume", "Resume", tooltip="Resume an interrupted or failed study")
STOP = Binding("x", "app.stop", "Stop", tooltip="Stop the engine; every fit so far is kept")


class Page(Screen[None]):
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (120, "-wide")]
    VERTICAL_BREAKPOINTS = [(0, "-short"), (34, "-tall")]
    ALLOW_IN_MAXIMIZED_VIEW = "#top, KeyBar"

    HELP: ClassVar[str]
    """Markup that explains what is on the screen."""
    TERMS: ClassVar[dict[str, str]] = {}
    """What its columns mean."""

    app: "Prepablate"

    question: Question | None = None
    """What to read whenever the store changes."""

    def compose(self) -> ComposeResult:
        with Horizontal(id="top"):
            yield Static("prepablate", id="brand")
            yield ChoiceStrip("pages", PAGES, self.app.page_name)
            yield Static(id="standing")
        yield from self.compose_body()
        yield KeyBar()

    def compose_body(self) -> ComposeResult:
        raise NotImplementedError

    def show_studies(self) -> None:
        """Called on entering, and whenever the store or the chosen study has changed."""

    def show_answer(self, answer: Any) -> None:
        """Called with each answer to `question`."""

    def ask(self, question: Question | None) -> None:
        self.question = question
        if self.app.page is self:
            self.app.feed.ask(question)

    def on_screen_resume(self) -> None:
        self.app.page = self
        self.app.feed.ask(self.question)
        self.catch_up()

    def on_resize(self) -> None:
        self.catch_up()

    def catch_up(self) -> None:
        standing = BLANK
        if study := self.app.study:
            name, status = line(study.study, "bold"), status_word(study.status)
            room = self.size.width - TABS_WIDTH
            if name.cell_length + status.cell_length >= room:
                status = status_mark(study.status)
            standing = name.truncate(max(room - status.cell_length - 1, 1), ellipsis=True)
            standing += " " + status
        self.write("#standing", standing)
        self.show_studies()

    def write(self, selector: str, content: Content, *, layout: bool = False) -> None:
        """Update a text, if it has changed. Laying out the screen is most of a frame's cost."""
        widget = self.query_one(selector, Static)
        if not (isinstance(widget.content, Content) and widget.content.is_same(content)):
            widget.update(content, layout=layout)

    @on(ChoiceStrip.Clicked, "#pages")
    def _go(self, message: ChoiceStrip.Clicked) -> None:
        self.app.action_go(message.key)
