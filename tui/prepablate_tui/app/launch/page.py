"""The form that checks a study's inputs, and then starts it."""

import asyncio
from contextlib import suppress
from functools import partial
from pathlib import PurePath

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container, Horizontal
from textual.widgets import Button, Input, Static

from prepablate_engine.declaration import Group
from prepablate_engine.runner.orders import Workers
from prepablate_engine.settings import Request
from prepablate_engine.wording import listed
from prepablate_store.errors import UserError, spelled
from prepablate_store.reads.studies import LIVE
from prepablate_tui.app.background import in_process, in_thread
from prepablate_tui.app.launch import fields
from prepablate_tui.app.launch.form import Form
from prepablate_tui.app.launch.found import FoundPane
from prepablate_tui.app.launch.preview import preview
from prepablate_tui.app.page import Page
from prepablate_tui.app.text import MUTED, line
from prepablate_tui.progress import command_line

WELCOME = (
    "Type the path of your data; Tab completes it. For a table, then name the column to predict. "
    "The settings that suit your data will appear, and all of them have defaults."
)
INVITATION = "Enter reads the data and shows what it holds. Nothing starts until a second Enter."
TYPING_SECONDS = 0.1
MOST_COMPLETIONS = 40
MOST_COLUMNS = 24


class LaunchPage(Page):
    HELP = """
Name the data and, for a table, its label. The other fields are the options of [b]prepablate \
run[/] that suit that kind of data. The same study again resumes, and one launched during another \
is queued.

[b]tab[/] completes a path or a column and, with nothing to add, moves on. Put spaces between \
several values, and quotes around one that holds a space. [b]~[/] and [b]*[/] work as in a shell.
"""
    AUTO_FOCUS = "Input"
    BINDINGS = [
        Binding("enter", "check", "Check", tooltip="Read and check the inputs"),
        Binding("enter", "start", "Start", tooltip="Start the checked study"),
        Binding("escape", "leave", "Leave form", tooltip="Leave the form, and end a check"),
        Binding("i", "edit", "Edit", tooltip="Go back to the form"),
        Binding("ctrl+y", "copy", "Copy", tooltip="Copy the command line"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._form = Form()
        self._found = FoundPane()
        self._button = Button("Check", id="go", compact=True)
        self._button.can_focus = False
        self._checked = self._starting = False
        self._command = ""
        self._invitation = WELCOME

    def compose_body(self) -> ComposeResult:
        yield Container(self._form, self._found, id="sides")
        yield Static(id="hint")
        yield Horizontal(Static(id="command"), self._button, id="command-bar")

    def on_mount(self) -> None:
        self._start_over()

    def show_studies(self) -> None:
        busy = any(study.status in LIVE for study in self.app.studies)
        label = ("Queue" if busy else "Start") if self._checked else "Check"
        if label != self._button.label:
            self._button.label = label
            self._button.set_class(self._checked, "-ready")
            self.refresh_bindings()

    @on(Input.Changed)
    def _start_over(self) -> None:
        if self.workers.cancel_group(self, "check") or self._checked or not self._command:
            self._checked = False
            self._invite()
            self.show_studies()
        # A quotation mark is unmatched until the second is typed.
        with suppress(UserError):
            words = fields.arguments(self._form.typed)
            self._command = command_line(self.app.store.path, "run", *words)
            self.write("#command", line("$ ", MUTED) + line(self._command), layout=True)
        self._hint()
        if self._form.field.group is Group.INPUT:
            self._suit_the_input()

    @work(group="kind", exclusive=True)
    async def _suit_the_input(self) -> None:
        await asyncio.sleep(TYPING_SECONDS)
        self._form.suit(await in_thread(partial(fields.glimpse, self._form.typed)))
        if self._found.said == self._invitation:
            self._invite()

    def _invite(self) -> None:
        data = self._form.data
        columns = f"Its columns: {listed(data.columns, MOST_COLUMNS)}.\n" if data.columns else ""
        self._invitation = columns + INVITATION if data.kind else WELCOME
        self._found.say(self._invitation)

    def _order(self) -> tuple[Request, Workers]:
        with spelled(fields.title):
            return fields.parse(self._form.typed)

    @on(Form.Moved)
    def _hint(self) -> None:
        field, typed = self._form.field, self._form.entry.value
        found = (
            field.completions(typed, self._form.data.columns)[:MOST_COMPLETIONS] if typed else []
        )
        names = [PurePath(each).name + "/" * each.endswith("/") for each in found]
        several = line("  ".join(names if field.path else found), "$primary")
        self.write("#hint", several if len(names) > 1 else line(field.about))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        allowed = {
            "check": not self._checked,
            "start": self._checked,
            "leave": not self._found.has_focus,
            "edit": self._found.has_focus,
        }
        return allowed.get(action, True)

    def on_button_pressed(self) -> None:
        (self.action_start if self._checked else self.action_check)()

    @work(group="check", exclusive=True)
    async def action_check(self) -> None:
        self._form.unmark()
        self._found.say("Reading and checking the data…")
        try:
            request, _ = self._order()
            self._found.draw(await in_process(partial(preview, request, fields.title)))
        except UserError as error:
            self._refuse(error)
        else:
            self._checked = True
            self.show_studies()

    @work(group="start")
    async def action_start(self) -> None:
        if self._starting:
            return
        self._starting = True
        self._found.say("Starting the engine…")
        try:
            await self.app.submit(*self._order(), self._found.say)
            self._invite()
        except UserError as error:
            self._refuse(error)
            if self.app.screen is not self:
                self.app.tell(error, "error")
        self._checked = self._starting = False
        self.show_studies()

    def _refuse(self, error: UserError) -> None:
        name, cause = fields.blame(error, self._form.typed)
        if name:
            self._form.mark(name, cause)
            self._found.say(f"There is a mistake in {fields.title(name)}.")
        else:
            self._found.say(cause, "$error")

    def action_leave(self) -> None:
        if self.workers.cancel_group(self, "check"):
            self._invite()
        self._found.focus()

    def action_edit(self) -> None:
        self._form.entry.focus()

    def action_copy(self) -> None:
        self.app.copy_to_clipboard(self._command)
        self.app.tell("Copied the command, if this terminal allows it.")
