"""Tables as plain text, laid out by rich. Nothing in them is read as markup."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, RenderResult
from rich.segment import Segment
from rich.table import Column, Table
from rich.text import Text

GAP = 2
RULE = "─"
ROWS_AT_ONCE = 200


@dataclass
class TextColumn:
    title: str
    cells: Sequence[str]
    """Each is one line, and safe for a terminal."""
    right: bool = False

    def __post_init__(self) -> None:
        self.widest_cell = max(map(cell_len, self.cells), default=0)
        # If this is lowered, the title wraps, and so do the last column's cells.
        self.width = max(self.widest_cell, cell_len(self.title), 1)


@dataclass
class _Stack:
    """Cells that need no wrapping, as one tall cell. rich is ten times as slow with a row each."""

    cells: Sequence[str]

    def __rich_console__(self, _console: Console, options: ConsoleOptions) -> RenderResult:
        for text in self.cells:
            room = options.max_width - cell_len(text) if options.justify == "right" else 0
            yield Segment(f"{' ' * room}{text}\n")


def table_lines(columns: Sequence[TextColumn]) -> Iterator[str]:
    # Left to look at the terminal, rich would cut the table to 80 columns on a dumb one.
    console = Console(width=sum(column.width + GAP for column in columns), force_terminal=False)
    rules = [RULE * column.width for column in columns]
    rows = [rules, *zip(*(column.cells for column in columns), strict=True)]
    for start in range(0, len(rows), ROWS_AT_ONCE):
        table = Table(*map(_heading, columns), box=None, padding=(0, GAP, 0, 0), pad_edge=False)
        table.show_header = start == 0
        part = rows[start : start + ROWS_AT_ONCE]
        for wraps, alike in groupby(part, lambda row: cell_len(row[-1]) > columns[-1].width):
            if wraps:
                for row in alike:
                    table.add_row(*map(Text, row))
            else:
                table.add_row(*map(_Stack, zip(*alike, strict=True)))
        for line in console.render_lines(table, pad=False):
            yield "".join(segment.text for segment in line).rstrip()


def _heading(column: TextColumn) -> Column:
    return Column(
        Text(column.title),
        width=column.width,
        justify="right" if column.right else "left",
        overflow="fold",
    )
