"""The SQL editor, in the app's own colours."""

from rich.style import Style
from textual.theme import Theme
from textual.widgets import TextArea
from textual.widgets.text_area import TextAreaTheme

from prepablate_tui.app.themes import DARK, LIGHT


def _syntax(theme: Theme) -> TextAreaTheme:
    tokens = {
        ("keyword", "keyword.operator", "conditional", "attribute", "type.builtin"): Style(
            color=theme.primary, bold=True
        ),
        ("function.call",): Style(color=theme.secondary),
        ("string",): Style(color=theme.success),
        ("number", "float", "boolean"): Style(color=theme.accent),
        ("comment",): Style(color=theme.variables["text-muted"], italic=True),
    }
    styles = {name: style for names, style in tokens.items() for name in names}
    return TextAreaTheme(theme.name, syntax_styles=styles)


class Editor(TextArea):
    def __init__(self) -> None:
        super().__init__(
            language="sql",
            id="editor",
            classes="pane",
            placeholder="Write a query here, or choose one from the list.",
            highlight_cursor_line=False,
        )
        self.border_title = "Query"
        # Blinking would redraw the screen for as long as it is left open.
        self.cursor_blink = False
        for theme in DARK, LIGHT:
            self.register_theme(_syntax(theme))

    def set_query(self, query: str) -> None:
        """Undo brings back what it replaces."""
        self.history.checkpoint()
        self.replace(query, (0, 0), self.document.end, maintain_selection_offset=False)
        self.history.checkpoint()
