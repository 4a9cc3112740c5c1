"""A report that is built in a child process, and shown over a screen."""

from collections.abc import Callable, Sequence

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Static

from prepablate_store.errors import UserError
from prepablate_tui.app.background import in_process
from prepablate_tui.app.results.export import export_dialog
from prepablate_tui.app.text import FAINT, MUTED, line, prose
from prepablate_tui.reports.model import Report
from prepablate_tui.reports.plain import as_table
from prepablate_tui.text_table import RULE

MOST_ROWS = 200


class ReportDialog(ModalScreen[None]):
    BINDINGS = [Binding("escape,q", "dismiss"), Binding("e", "export")]

    def __init__(
        self, title: str, waiting: str, build: Callable[[], Report], name_parts: Sequence[str]
    ) -> None:
        """`waiting` is shown until the report is built, and `name_parts` name its export."""
        super().__init__()
        self.report: Report | None = None
        self._build, self._name_parts = build, name_parts
        self._text = Static(line(waiting, MUTED))
        self._dialog = VerticalScroll(self._text, classes="dialog", id="close-up")
        self._dialog.border_title = line(title)
        self._dialog.border_subtitle = "↑↓ scroll · e export · esc back"

    def compose(self) -> ComposeResult:
        yield self._dialog

    @work
    async def on_mount(self) -> None:
        try:
            self.report = await in_process(self._build)
        except UserError as error:
            self._text.styles.width = "100%"
            self._text.update(prose(error, "$error"))
        self._draw()

    def on_resize(self) -> None:
        self.call_after_refresh(self._draw)

    def _draw(self) -> None:
        if report := self.report:
            width = self._dialog.scrollable_content_region.width
            blocks = [Content(as_table(Report("", report.notes), width).strip("\n"))]
            for section in report.sections:
                shorter = section.abridged(MOST_ROWS, "To save them all, press e.")
                text = as_table(Report("", sections=[shorter]), width).strip("\n")
                title, _, body = text.partition("\n")
                table = Content(body).highlight_regex(f"{RULE}+", style=FAINT)
                blocks.append(Content.styled(title, "bold $primary") + "\n" * bool(body) + table)
            self._text.update(Content("\n\n").join(blocks))

    def action_export(self) -> None:
        if report := self.report:
            self.app.push_screen(export_dialog(self._name_parts, lambda _: report, "one page"))
