"""The list of example queries, views and columns."""

from collections.abc import Sequence
from dataclasses import dataclass

from rich.text import Text
from textual.binding import Binding
from textual.widgets import Tree

from prepablate_store.reads.catalogue import EXAMPLES, View


@dataclass(frozen=True)
class Entry:
    about: str
    query: str | None = None
    """To run, if it is chosen."""
    word: str | None = None
    """To put into the editor, if it is chosen."""


class Catalogue(Tree[Entry]):
    ICON_NODE = "▸ "
    ICON_NODE_EXPANDED = "▾ "
    BINDINGS = [
        Binding("right,l", "fold(False)", "Columns", key_display="→"),
        Binding("left,h", "fold(True)", show=False),
        Binding("k", "cursor_up", show=False),
        Binding("j", "cursor_down", show=False),
    ]

    def __init__(self) -> None:
        super().__init__("", id="catalogue", classes="pane")
        self.border_title = "Examples, views"
        self.show_root = self.auto_expand = self.show_guides = False
        self.guide_depth = 2
        for title, query in EXAMPLES.items():
            entry = Entry("An example. Enter runs it.", query)
            self.root.add_leaf(Text.assemble("  ", (title, "italic")), entry)

    def on_mount(self) -> None:
        self.cursor_line = 0

    def add_views(self, views: Sequence[View]) -> None:
        for view in views:
            node = self.root.add(Text(view.name), Entry(view.comment, view.query))
            for column in view.columns:
                label = Text.assemble(f"  {column.name} ", (column.data_type.lower(), "dim"))
                node.add_leaf(label, Entry(column.comment, word=column.name))

    def action_fold(self, closed: bool) -> None:
        if (node := self.cursor_node) is None:
            return
        if not closed:
            node.expand()
        elif node.parent and not node.parent.is_root:
            self.move_cursor(node.parent.collapse())
        else:
            node.collapse()
