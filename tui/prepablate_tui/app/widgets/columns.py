"""A table's columns, and which of them fit."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from textual.content import Content

from prepablate_tui.app.text import line

R = TypeVar("R")

PADDING = 2
WIDEST = 48
LEAST_ELASTIC = 14


@dataclass(frozen=True)
class Column(Generic[R]):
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


def fit(columns: Sequence[Column[Any]], needs: Sequence[int], room: int) -> dict[int, int]:
    """The width, with padding, of each column that is shown, by its index."""
    widths = {
        index: min(need, LEAST_ELASTIC if column.elastic else WIDEST) + PADDING
        for index, (column, need) in enumerate(zip(columns, needs, strict=True))
    }
    spares = sorted((column.spare, index) for index, column in enumerate(columns) if column.spare)
    while spares and sum(widths.values()) > room:
        del widths[spares.pop()[1]]
    elastic = sorted((needs[index], index) for index in widths if columns[index].elastic)
    for place, (need, index) in enumerate(elastic):
        share = max(room - sum(widths.values()), 0) // (len(elastic) - place)
        widths[index] = min(widths[index] + share, need + PADDING)
    return widths


def padded(content: Content, width: int, *, right: bool) -> Content:
    content = content.truncate(width - PADDING, ellipsis=True)
    gap = " " * (width - PADDING - content.cell_length)
    return (
        Content.assemble(f" {gap}", content, " ")
        if right
        else Content.assemble(" ", content, f"{gap} ")
    )
