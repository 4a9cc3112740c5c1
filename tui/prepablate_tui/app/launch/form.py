"""A row for each option, with any mistake under its row.

One input moves from row to row. With a widget for each, Textual takes half a second to open it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import HorizontalGroup, VerticalScroll
from textual.content import Content
from textual.geometry import Region, clamp
from textual.message import Message
from textual.suggester import Suggester
from textual.widgets import Input, Static

from prepablate_tui.app.launch.options import OPTIONS, Option
from prepablate_tui.app.text import MUTED, line, prose

LABEL_WIDTH = max(len(option.name) for option in OPTIONS) + 2
MOVES = {"up": -1, "shift+tab": -1, "down": 1, "tab": 1, "pageup": -8, "pagedown": 8}


class Completer(Suggester):
    def __init__(self, complete: Callable[[str], str]) -> None:
        super().__init__(use_cache=False, case_sensitive=True)
        self._complete = complete

    async def get_suggestion(self, value: str) -> str | None:
        common = self._complete(value)
        return common if common.startswith(value) else None


class Entry(Input):
    # These are here for the key bar. Moves are made in `on_key`, in step with what is typed.
    BINDINGS = [
        Binding("enter", "screen.check", "Check"),
        Binding("enter", "screen.start", "Start"),
        Binding("down", "move", "Fields", key_display="↑↓"),
        Binding("tab", "complete", "Complete"),
    ]

    def __init__(self, form: "Form") -> None:
        completer = Completer(lambda typed: form.option.completed(typed))
        super().__init__(suggester=completer, select_on_focus=False, compact=True)
        self.cursor_blink = False
        self._form = form

    def on_key(self, event: events.Key) -> None:
        if event.key in MOVES:
            event.stop()
            if not (event.key == "tab" and self._form.complete()):
                self._form.move_to(self._form.place + MOVES[event.key])


class Form(VerticalScroll, can_focus=False):
    @dataclass
    class Moved(Message):
        """Another field is being edited."""

    def __init__(self) -> None:
        super().__init__(id="form", classes="pane")
        self.border_title = "New study"
        self.border_subtitle = f"{len(OPTIONS)} options"
        self.place = 0
        self.entry = Entry(self)
        self._kept = {option.name: "" for option in OPTIONS}
        self._mistake: tuple[str, str] | None = None
        self._label = Static(id="label")
        self._label.styles.width = LABEL_WIDTH
        self._above, self._below = Static(classes="rows"), Static(classes="rows")
        self._line_owners: list[int] = []

    def compose(self) -> ComposeResult:
        yield from (self._above, HorizontalGroup(self._label, self.entry), self._below)

    @property
    def option(self) -> Option:
        return OPTIONS[self.place]

    @property
    def typed(self) -> dict[str, str]:
        """By option."""
        return self._kept | {self.option.name: self.entry.value}

    def move_to(self, place: int) -> None:
        self._kept, self.place = self.typed, clamp(place, 0, len(OPTIONS) - 1)
        with self.entry.prevent(Input.Changed):
            self.entry.value = self._kept[self.option.name]
        self.entry.cursor_position = len(self.entry.value)
        self.entry.focus(scroll_visible=False)
        self._draw()
        self.post_message(self.Moved())

    def complete(self) -> bool:
        """Return whether there was something to add. A field that is only passed is left alone."""
        typed = self.entry.value
        common = (
            self.option.completed(typed) if typed not in ("", self._kept[self.option.name]) else ""
        )
        if len(common) > len(typed):
            self.entry.value, self.entry.cursor_position = common, len(common)
        return len(common) > len(typed)

    def mark(self, name: str, cause: str) -> None:
        self._mistake = name, cause
        self.move_to([option.name for option in OPTIONS].index(name))

    def unmark(self) -> None:
        if self._mistake:
            self._mistake = None
            self._draw()

    def on_input_changed(self) -> None:
        if self._mistake and self._mistake[0] == self.option.name:
            self.unmark()

    def on_resize(self) -> None:
        self._draw()

    def on_click(self, event: events.Click) -> None:
        y = event.screen_y - self.content_region.y + self.scroll_offset.y
        if event.widget in (self._above, self._below) and 0 <= y < len(self._line_owners):
            self.move_to(self._line_owners[y])

    def _draw(self) -> None:
        rows = [self._lines(option) for option in OPTIONS]
        self._line_owners = [place for place, lines in enumerate(rows) for _ in lines]
        lines, at = [each for row in rows for each in row], self._line_owners.index(self.place)
        self._label.update(line(self.option.name, "bold $primary"), layout=False)
        self.entry.placeholder = self.option.default
        for block, part in (self._above, lines[:at]), (self._below, lines[at + 1 :]):
            block.update(Content("\n").join(part))
            block.styles.height = len(part)
        field = Region(0, at, 1, len(rows[self.place]))
        self.call_after_refresh(self.scroll_to_region, field, animate=False, immediate=True)

    def _lines(self, option: Option) -> Sequence[Content]:
        typed = self._kept[option.name]
        value = line(typed, "bold") if typed else line(option.default, f"italic {MUTED}")
        lines = [line(option.name.ljust(LABEL_WIDTH)) + value]
        if self._mistake and self._mistake[0] == option.name:
            room = max(self.scrollable_content_region.width - LABEL_WIDTH, 10)
            cause = prose(f"✗ {self._mistake[1]}", "$error")
            lines += [" " * LABEL_WIDTH + each for each in cause.wrap(room)]
        return lines
