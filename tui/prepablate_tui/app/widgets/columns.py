"""A table's columns, and which of them fit."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from textual.content import Content

from prepablate_tui.app.text import line

R = TypeVar("R")

PADDING = 2
WIDEST = 48
MORE_SHADE = 4
LEAST_ELASTIC = 14


@dataclass(frozen=True)
class PaneColumn(Generic[R]):
    title: str
    cell: Callable[[R], Content | str]
    right: bool = False
    order: Callable[[R], Any] | None = None
    """What to sort by, if it can be sorted."""
    spare: int = 0
    """Where room is short, the highest goes first. 0 never goes."""
    elastic: bool = False
    """Whether it takes the room that is left, and may be cut short."""
    shade: Callable[[R], str] | None = None
    """The style of a whole cell, with its padding."""
    key: str | None = None

    def content(self, row: R) -> Content:
        cell = self.cell(row)
        return cell if isinstance(cell, Content) else line(cell)


def fit(columns: Sequence[PaneColumn[Any]], needs: Sequence[int], room: int) -> dict[int, int]:
    """The width, with padding, of each column that is shown, by its index."""
    least = max(LEAST_ELASTIC, room // 3)
    widths = {
        index: min(need, least if column.elastic else WIDEST) + PADDING
        for index, (column, need) in enumerate(zip(columns, needs, strict=True))
    }
    left = room - sum(width for index, width in widths.items() if not columns[index].spare)
    for _, index in sorted((c.spare, index) for index, c in enumerate(columns) if c.spare):
        if columns[index].elastic and left >= LEAST_ELASTIC + PADDING:
            widths[index] = min(widths[index], left)
        if widths[index] <= left:
            left -= widths[index]
        else:
            del widths[index]
    elastic = sorted((needs[index], index) for index in widths if columns[index].elastic)
    for place, (need, index) in enumerate(elastic):
        share = max(room - sum(widths.values()), 0) // (len(elastic) - place)
        widths[index] = min(widths[index] + share, need + PADDING)
    if shaded := [index for index in widths if columns[index].shade]:
        more = min(max(room - sum(widths.values()), 0) // len(shaded), MORE_SHADE)
        widths |= {index: widths[index] + more for index in shaded}
    return widths


def padded(content: Content, width: int, column: PaneColumn[Any]) -> Content:
    content = content.truncate(width - PADDING, ellipsis=True)
    gap = width - PADDING - content.cell_length
    before = (gap + 1) // 2 if column.shade else gap * column.right
    return Content.assemble(" " * (before + 1), content, " " * (gap - before + 1))
