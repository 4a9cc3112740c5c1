"""Querying the store."""

import time

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical
from textual.widgets import Static, Tree

from prepablate_store.errors import UserError
from prepablate_store.paging import PagedQuery
from prepablate_store.reads.catalogue import View, list_views
from prepablate_tui.app.background import in_thread
from prepablate_tui.app.dialogs import Answer, Ask, Pick
from prepablate_tui.app.page import Page
from prepablate_tui.app.sql.catalogue import Catalogue, Entry
from prepablate_tui.app.sql.editor import Editor
from prepablate_tui.app.sql.results import ResultsPane, export_dialog
from prepablate_tui.app.text import line
from prepablate_tui.app.widgets.table import TablePane
from prepablate_tui.rows import cell_text
from prepablate_tui.terminal import printable

LONGEST_VALUE = 20_000


class SqlPage(Page):
    HELP = """
Write one statement of DuckDB's SQL. It can read the store and your own files, and [b]COPY … TO[/] \
a file, but cannot change the store. During a run it works on a snapshot, so it never holds up the \
engine.

In the list, [b]enter[/] runs an example or shows a view, [b]→[/] lists a view's columns, and \
[b]enter[/] on a column puts its name into the query. Among the results, [b]enter[/] shows a value \
in full. In the editor, [b]ctrl+z[/] brings back a query that was replaced.
"""
    AUTO_FOCUS = "#catalogue"
    BINDINGS = [
        Binding(
            "ctrl+r,ctrl+enter,ctrl+j", "run", "Run", tooltip="Run the query, or the selected part"
        ),
        Binding("escape", "cancel", "Cancel", tooltip="Cancel the query, or leave the editor"),
        Binding("escape", "leave", "Leave editor"),
        Binding("i", "edit", "Edit", tooltip="Go to the editor"),
        Binding("ctrl+p", "history", "History", tooltip="Choose an earlier query"),
        Binding("e,ctrl+s", "export", "Export", tooltip="Save the rows as CSV, JSON or Parquet"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.question = lambda _: list_views()
        self._catalogue, self._editor, self._results = Catalogue(), Editor(), ResultsPane()
        self._query: PagedQuery | None = None
        self._computing = False

    def compose_body(self) -> ComposeResult:
        yield Horizontal(self._catalogue, Vertical(self._editor, self._results), id="body")
        yield Static(id="hint", classes="headline")

    def show_studies(self) -> None:
        self._editor.theme = self.app.theme

    def show_answer(self, answer: list[View]) -> None:
        self.ask(None)
        self._catalogue.add_views(answer)

    def on_unmount(self) -> None:
        if self._query is not None:
            self._query.close()

    def on_tree_node_highlighted(self, event: Tree.NodeHighlighted[Entry]) -> None:
        self.write("#hint", line(event.node.data.about if event.node.data else ""))

    def on_tree_node_selected(self, event: Tree.NodeSelected[Entry]) -> None:
        entry = event.node.data
        if entry and entry.query:
            self._editor.set_query(entry.query)
            self.action_run()
        elif entry and entry.word:
            self._editor.insert(entry.word, maintain_selection_offset=False)
            self._editor.focus()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        allowed = {
            "cancel": self._computing,
            "leave": self._editor.has_focus,
            "export": bool(self._results.columns),
        }
        return allowed.get(action, True)

    def action_run(self) -> None:
        if text := (self._editor.selected_text or self._editor.text).strip():
            self.app.preferences.remember(text)
            self._run(text)

    @work(group="query")
    async def _run(self, text: str) -> None:
        earlier, query = self._query, PagedQuery(self.app.store, text)
        self._query, self._computing = query, True
        self._results.say("Running", "Escape cancels.")
        self.refresh_bindings()

        def compute() -> float:
            if earlier is not None:
                earlier.close()
            start = time.perf_counter()
            query.run()
            return time.perf_counter() - start

        try:
            seconds = await in_thread(compute)
        except UserError as error:
            if query is self._query:
                self._results.say("No results", str(error), "$error")
        else:
            if query is self._query:
                self._results.draw(query, seconds)
        if query is self._query:
            self._computing = False
            self.refresh_bindings()

    @work(group="query")
    async def action_cancel(self) -> None:
        if self._query is not None:
            await in_thread(self._query.cancel)

    def action_leave(self) -> None:
        (self._results if self._results.rows else self._catalogue).focus()

    def action_edit(self) -> None:
        self._editor.focus()

    def action_history(self) -> None:
        if not (queries := self.app.preferences.queries):
            self.app.tell("No query has been run yet.")
            return

        def choose(index: int | None) -> None:
            if index is not None:
                self._editor.set_query(printable(queries[index]))
                self._editor.focus()

        self.app.push_screen(Pick("History", [" ".join(each.split()) for each in queries]), choose)

    def action_export(self) -> None:
        if self._query is not None:
            self.app.push_screen(export_dialog(self._query))

    @on(TablePane.Selected, "#rows")
    def _show_value(self) -> None:
        if (row := self._results.current) is not None:
            value, column = row[self._results.column], self._results.columns[self._results.column]
            whole = str(value) if isinstance(value, str | float) else cell_text(value)
            cut = "…" * (len(whole) > LONGEST_VALUE)
            self.app.push_screen(Ask(column.title, whole[:LONGEST_VALUE] + cut, Answer("o", "OK")))
