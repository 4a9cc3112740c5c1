"""A row for each setting that the input takes, in groups, with any mistake under its row.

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

from prepablate_engine.declaration import Group
from prepablate_tui.app.launch.fields import FIELDS, Field, Glimpse
from prepablate_tui.app.text import BLANK, FAINT, MUTED, line, prose

LABEL_WIDTH = max(len(field.title) for field in FIELDS.values()) + 2
ROOMY_HEIGHT = 36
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
        completer = Completer(lambda typed: form.field.completed(typed, form.data.columns))
        super().__init__(suggester=completer, select_on_focus=False, compact=True)
        self.cursor_blink = False
        self._form = form

    def on_key(self, event: events.Key) -> None:
        if event.key in MOVES:
            event.stop()
            if not (event.key == "tab" and self._form.complete()):
                self._form.move(MOVES[event.key])


class Form(VerticalScroll, can_focus=False):
    @dataclass
    class Moved(Message):
        """Another field is being edited."""

    def __init__(self) -> None:
        super().__init__(id="form", classes="pane")
        self.border_title = "New study"
        self.field = FIELDS["train"]
        self.entry = Entry(self)
        self.data = Glimpse()
        self._kept = dict.fromkeys(FIELDS, "")
        self._mistake: tuple[str, str] | None = None
        self._label = Static(id="label")
        self._label.styles.width = LABEL_WIDTH
        self._above, self._below = Static(classes="rows"), Static(classes="rows")
        self._line_owners: list[Field] = []

    def compose(self) -> ComposeResult:
        yield from (self._above, HorizontalGroup(self._label, self.entry), self._below)

    @property
    def typed(self) -> dict[str, str]:
        """By setting."""
        return self._kept | {self.field.name: self.entry.value}

    @property
    def fields(self) -> list[Field]:
        """Those that show. One that holds text is never hidden, since the text still counts."""
        return [
            field
            for name, field in FIELDS.items()
            if field.group is Group.INPUT
            or (self.data.kind and self.data.kind.takes(name))
            or (self._kept[name] or field is self.field)
        ]

    def suit(self, data: Glimpse) -> None:
        """Show the fields that this kind of data takes."""
        if data != self.data:
            self.data = data
            self._draw()

    def move(self, steps: int) -> None:
        fields = self.fields
        self.move_to(fields[clamp(fields.index(self.field) + steps, 0, len(fields) - 1)].name)

    def move_to(self, name: str) -> None:
        self._kept, self.field = self.typed, FIELDS[name]
        with self.entry.prevent(Input.Changed):
            self.entry.value = self._kept[name]
        self.entry.cursor_position = len(self.entry.value)
        self.entry.focus(scroll_visible=False)
        self._draw()
        self.post_message(self.Moved())

    def complete(self) -> bool:
        """Return whether there was something to add. A field that is only passed is left alone."""
        typed = self.entry.value
        passing = typed in ("", self._kept[self.field.name])
        common = "" if passing else self.field.completed(typed, self.data.columns)
        if len(common) > len(typed):
            self.entry.value, self.entry.cursor_position = common, len(common)
        return len(common) > len(typed)

    def mark(self, name: str, cause: str) -> None:
        self._mistake = name, cause
        self.move_to(name)

    def unmark(self) -> None:
        if self._mistake:
            self._mistake = None
            self._draw()

    def on_input_changed(self) -> None:
        if self._mistake and self._mistake[0] == self.field.name:
            self.unmark()

    def on_resize(self) -> None:
        self._draw()

    def on_click(self, event: events.Click) -> None:
        y = event.screen_y - self.content_region.y + self.scroll_offset.y
        if event.widget in (self._above, self._below) and 0 <= y < len(self._line_owners):
            self.move_to(self._line_owners[y].name)

    def _draw(self) -> None:
        lines: list[Content] = []
        self._line_owners, group, at = [], Group.INPUT, 0
        for field in self.fields:
            heading = self._heading(field.group) if field.group is not group else []
            if field is self.field:
                at = len(lines) + len(heading)
            own, group = [*heading, *self._lines(field)], field.group
            lines += own
            self._line_owners += [field] * len(own)
        self.border_title = f"New study of {self.data.kind.name}" if self.data.kind else "New study"
        self._label.update(line(self.field.title, "bold $primary"), layout=False)
        self.entry.placeholder = self.field.placeholder(self.data.kind)
        for block, part in (self._above, lines[:at]), (self._below, lines[at + 1 :]):
            block.update(Content("\n").join(part))
            block.styles.height = len(part)
        owners = self._line_owners
        rows = Region(0, owners.index(self.field), 1, owners.count(self.field))
        self.call_after_refresh(self.scroll_to_region, rows, animate=False, immediate=True)

    def _heading(self, group: Group) -> list[Content]:
        words = f" {group} (optional) "
        rule = "─" * (self.scrollable_content_region.width - len(words) - 4)
        heading = Content.assemble(("──", FAINT), (words, f"bold {MUTED}"), (rule, FAINT))
        return [BLANK] * (self.size.height >= ROOMY_HEIGHT) + [heading]

    def _lines(self, field: Field) -> Sequence[Content]:
        typed, placeholder = self._kept[field.name], field.placeholder(self.data.kind)
        value = line(typed, "bold") if typed else line(placeholder, f"italic {MUTED}")
        lines = [line(field.title.ljust(LABEL_WIDTH)) + value]
        if self._mistake and self._mistake[0] == field.name:
            room = max(self.scrollable_content_region.width - LABEL_WIDTH, 10)
            cause = prose(f"✗ {self._mistake[1]}", "$error")
            lines += [" " * LABEL_WIDTH + each for each in cause.wrap(room)]
        return lines
