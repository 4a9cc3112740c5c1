"""One option in the form: its name, what is typed, and any mistake in it."""

from textual.actions import SkipAction
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import HorizontalGroup
from textual.suggester import Suggester
from textual.widgets import Checkbox, Input, Label, Static

from prepablate_tui.app.launch.options import Option
from prepablate_tui.app.text import prose


class Completer(Suggester):
    def __init__(self, option: Option) -> None:
        super().__init__(use_cache=False, case_sensitive=True)
        self._option = option

    async def get_suggestion(self, value: str) -> str | None:
        common = self._option.completed(value)
        return common if common.startswith(value) else None


class Field(HorizontalGroup):
    BINDINGS = [Binding("tab", "complete", "Complete")]

    def __init__(self, option: Option) -> None:
        super().__init__(name=option.name)
        self.option = option
        self.mistake = ""
        self._edited = False
        self.entry: Input | Checkbox
        if option.is_flag:
            self.entry = Checkbox(compact=True)
        else:
            self.entry = Input(
                placeholder=option.default,
                suggester=Completer(option),
                select_on_focus=False,
                compact=True,
            )
            self.entry.cursor_blink = False

    def compose(self) -> ComposeResult:
        yield Label(self.option.name)
        yield self.entry

    @property
    def typed(self) -> str:
        return self.entry.value if isinstance(self.entry, Input) else "yes" * self.entry.value

    def mark(self, mistake: str) -> None:
        """Show a mistake under the field or, given none, take it away."""
        if mistake == self.mistake:
            return
        self.mistake = mistake
        self.set_class(bool(mistake), "-mistaken")
        for note in self.screen.query(".mistake"):
            if note.name == self.name:
                note.remove()
        if mistake:
            note = Static(prose(f"✗ {mistake}"), name=self.name, classes="mistake")
            self.screen.query_one("#form").mount(note, after=self)
            self.entry.focus()
            self.call_after_refresh(note.scroll_visible, animate=False)

    def on_input_changed(self) -> None:
        self._edited = True
        self.mark("")

    def on_descendant_blur(self) -> None:
        self._edited = False

    def action_complete(self) -> None:
        """With nothing to add, or in a field that it only passes through, Tab moves on."""
        typed = self.typed
        common = self.option.completed(typed) if self._edited and typed else ""
        if not isinstance(self.entry, Input) or len(common) <= len(typed):
            raise SkipAction
        self.entry.value, self.entry.cursor_position = common, len(common)
