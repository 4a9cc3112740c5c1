"""A table that draws only the rows in sight.

Textual's DataTable measures and keeps every cell, which is too slow both for rows that are
replaced twice a second and for a million of them.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, Generic

from textual import events
from textual.binding import Binding
from textual.content import Content
from textual.geometry import Region, Size, Spacing, clamp
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from prepablate_tui.app.text import BLANK, MUTED, line, prose
from prepablate_tui.app.widgets.columns import PADDING, PaneColumn, R, fit, padded

ROWS_MEASURED = 150


@dataclass
class TableMessage(Message):
    table: "TablePane[Any]"

    @property
    def control(self) -> "TablePane[Any]":
        return self.table


class TablePane(ScrollView, Generic[R], can_focus=True):
    ALLOW_SELECT = False
    ALLOW_MAXIMIZE = True
    COMPONENT_CLASSES = {"table--header", "table--row", "table--cell"}
    BINDINGS = [
        Binding("up,k", "step(-1)", show=False),
        Binding("down,j", "step(1)", show=False),
        Binding("left,h", "sideways(-1)", show=False),
        Binding("right,l", "sideways(1)", show=False),
        Binding("pageup", "page(-1)", show=False),
        Binding("pagedown", "page(1)", show=False),
        Binding("home", "end(-1)", show=False),
        Binding("end", "end(1)", show=False),
        Binding("enter", "select", show=False),
    ]

    class Moved(TableMessage):
        """The user moved the cursor."""

    class Selected(TableMessage):
        """The user pressed Enter on a row, or double-clicked it."""

    class Refitted(TableMessage):
        """Other columns are in sight, or they have other widths."""

    def __init__(
        self, id: str, *, key: Callable[[R], Hashable] | None = None, cells: bool = False
    ) -> None:
        """The cursor stays with a row's `key` as rows change. With `cells`, it has a column."""
        super().__init__(id=id, classes="pane")
        self.columns: Sequence[PaneColumn[R]] = ()
        self.rows: Sequence[R] = ()
        self.row = 0
        self.column = 0
        self._key = key
        self._cells = cells
        self._unsorted: Sequence[R] = ()
        self._sorting: tuple[int, bool] | None = None
        self._empty = BLANK
        self._needs: list[int] = []
        self._widths: dict[int, int] = {}

    @property
    def current(self) -> R | None:
        return self.rows[self.row] if self.rows else None

    def show(
        self,
        columns: Sequence[PaneColumn[R]],
        rows: Sequence[R],
        empty: str = "",
        style: str = MUTED,
    ) -> None:
        """`empty` is what to say in place of no rows, in `style`."""
        held, key = self.current, self._key
        self.columns, self._unsorted, self._empty = columns, rows, prose(empty, style)
        self._arrange()
        if key and held is not None and (self.row or self._cells or self.has_focus):
            keys = map(key, self.rows)
            self.row = next((i for i, each in enumerate(keys) if each == key(held)), self.row)
        self.row = clamp(self.row, 0, max(len(self.rows) - 1, 0))
        self._lay_out()

    def columns_in_sight(self) -> list[PaneColumn[R]]:
        """Those that there is room for, and that cut no text of the cursor's row short."""
        row = self.current
        return [
            self.columns[index]
            for index, width in self._widths.items()
            if row is None or self.columns[index].content(row).cell_length <= width - PADDING
        ]

    def reset(self) -> None:
        """Forget the cursor and the order, before showing something unrelated."""
        self.rows, self.row, self.column, self._sorting = (), 0, 0, None
        self.scroll_to(0, 0, animate=False, immediate=True)

    def point_at(self, matches: Callable[[R], bool]) -> None:
        """Put the cursor on the first row that matches, without a message."""
        self.row = next((i for i, row in enumerate(self.rows) if matches(row)), self.row)
        self._reveal()

    def sort(self, index: int | None = None) -> None:
        """By this column or the cursor's: ascending, then descending, then as given."""
        index = self.column if index is None else index
        if self.rows and self.columns[index].order:
            cycle = {(index, False): (index, True), (index, True): None}
            self._sorting = cycle.get(self._sorting or (-1, False), (index, False))
            self._arrange()
            self._lay_out()
            self._move(0, index)

    def _arrange(self) -> None:
        self.rows = self._unsorted
        if self._sorting and self._sorting[0] < len(self.columns):
            index, descending = self._sorting
            if order := self.columns[index].order:
                filled = [row for row in self.rows if order(row) is not None]
                blank = [row for row in self.rows if order(row) is None]
                self.rows = sorted(filled, key=order, reverse=descending) + blank
        self._needs = [self._title(index).cell_length for index in range(len(self.columns))]
        self._measure(0, ROWS_MEASURED)

    def _title(self, index: int) -> Content:
        arrows = {(index, False): " ▲", (index, True): " ▼"}
        return line(self.columns[index].title + arrows.get(self._sorting or (-1, False), ""))

    def _measure(self, first: int, count: int) -> None:
        rows = self.rows[first : first + count]
        self._needs = [
            max([need, *(column.content(row).cell_length for row in rows)])
            for need, column in zip(self._needs, self.columns, strict=True)
        ]

    def _lay_out(self) -> None:
        if len(self.rows) > ROWS_MEASURED:
            self._measure(round(self.scroll_y), self.size.height)
        if (widths := fit(self.columns, self._needs, self._room.width)) != self._widths:
            self._widths = widths
            self.post_message(self.Refitted(self))
        if self.column not in self._widths:
            self.column = max((i for i in self._widths if i < self.column), default=0)
        width = sum(self._widths.values()) if self.rows else 0
        self.virtual_size = Size(width, len(self.rows) + 1)
        self.refresh()

    @property
    def _room(self) -> Size:
        return self.scrollable_content_region.size

    @property
    def _frozen(self) -> int:
        """The width of the first column, if it stays in place as the others scroll."""
        first = next(iter(self._widths.values()), 0)
        return first if first < self._room.width / 2 else 0

    def on_resize(self) -> None:
        self._lay_out()
        self._reveal()

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        if len(self.rows) > ROWS_MEASURED:
            self._lay_out()

    def render_line(self, y: int) -> Strip:
        width, ground = self._room.width, self.rich_style
        if not self.rows:
            lines = self._wrapped_empty(width)
            return self._strip(lines[y] if y < len(lines) else Content(""), ()).adjust_cell_length(
                self.size.width, ground
            )
        index = y - 1 + self.scroll_offset.y
        if y and index >= len(self.rows):
            return Strip.blank(width, ground)
        look = ("table--header",) if y == 0 else ("table--row",) if index == self.row else ()
        left, frozen = self.scroll_offset.x, self._frozen
        strips = [
            self._cell(index if y else None, place, look)
            if edge <= frozen or left < edge < left + width + self._widths[place]
            else Strip.blank(self._widths[place])
            for place, edge in self._edges()
        ]
        whole = Strip.join(strips)
        if left:
            whole = Strip.join([whole.crop(0, frozen), whole.crop(frozen + left, width + left)])
        return whole.adjust_cell_length(
            self.size.width, self.get_visual_style(*look).rich_style if look else ground
        )

    def _edges(self) -> Iterator[tuple[int, int]]:
        """Each shown column's index, and where it ends."""
        return zip(self._widths, accumulate(self._widths.values()), strict=True)

    def _cell(self, index: int | None, place: int, look: tuple[str, ...]) -> Strip:
        """An `index` of `None` stands for the header."""
        column = self.columns[place]
        content = self._title(place) if index is None else column.content(self.rows[index])
        content = padded(content, self._widths[place], column)
        if self._cells and (index, place) == (self.row, self.column) and self.has_focus:
            return self._strip(Content(content.plain), ("table--cell",))
        if index is not None and column.shade:
            return self._strip(content.stylize(column.shade(self.rows[index])), ())
        return self._strip(content, look)

    def _wrapped_empty(self, width: int) -> list[Content]:
        return [" " + each for each in self._empty.wrap(max(width - 2, 1))]

    def _strip(self, content: Content, look: tuple[str, ...]) -> Strip:
        style = self.get_visual_style(*look) if look else self.visual_style
        return Strip(content.render_segments(style), content.cell_length)

    def _move(self, row: int, column: int) -> None:
        if self.rows:
            self.row, self.column = clamp(row, 0, len(self.rows) - 1), column
            self._reveal()
            self.post_message(self.Moved(self))

    def _reveal(self) -> None:
        if self.rows and self._room:
            left = sum(width for index, width in self._widths.items() if index < self.column)
            cell = Region(left, self.row + 1, self._widths.get(self.column, 0), 1)
            fixed = Spacing(1, 0, 0, self._frozen)
            self.scroll_to_region(
                cell, spacing=fixed, animate=False, force=True, immediate=True, x_axis=self._cells
            )
        self.refresh()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        # A table of whole rows leaves the side arrows to its screen.
        return action != "sideways" or self._cells

    def action_step(self, rows: int) -> None:
        self._move(self.row + rows, self.column)

    def action_page(self, pages: int) -> None:
        self.action_step(pages * max(self._room.height - 1, 1))

    def action_end(self, direction: int) -> None:
        self.action_step(direction * len(self.rows))

    def action_sideways(self, step: int) -> None:
        if shown := list(self._widths):
            self._move(self.row, shown[clamp(shown.index(self.column) + step, 0, len(shown) - 1)])

    def action_select(self) -> None:
        if self.rows:
            self.post_message(self.Selected(self))

    def on_click(self, event: events.Click) -> None:
        if (at := event.get_content_offset(self)) is None:
            return
        x = at.x if at.x < self._frozen else at.x + self.scroll_offset.x
        column = next((index for index, edge in self._edges() if x < edge), self.column)
        if at.y == 0:
            self.sort(column)
        elif (row := at.y - 1 + self.scroll_offset.y) < len(self.rows):
            self._move(row, column)
            if event.chain == 2:
                self.action_select()
