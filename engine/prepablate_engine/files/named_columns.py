"""Tables of text whose column names are known in advance, a row at a time."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from unicodedata import normalize

from prepablate_engine.files.header import find_header
from prepablate_engine.files.names import folded
from prepablate_store.errors import InputError

ColumnNames = Mapping[str, Sequence[str]]
"""For each column, the names that a header may give it, the preferred first."""


def read_columns(
    path: Path, required: ColumnNames, optional: ColumnNames
) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row's line number and cells by column. Those of an absent column are empty."""
    from prepablate_engine.files.table import cell_blocks

    header = find_header(path, list(required.values()))
    if not (header.has(required.values()) or header.is_only(required.values())):
        wanted = " and ".join(repr(names[0]) for names in required.values())
        raise InputError(path, f"expected a header row with the columns {wanted}")
    places = {column: header.place(names) for column, names in {**optional, **required}.items()}
    present = {column: place for column, place in places.items() if place is not None}
    names = list(map(folded, header.row.cells))
    if repeated := [names[place] for place in present.values() if names.count(names[place]) > 1]:
        raise InputError(path, f"two columns are named {repeated[0]!r}", header.row.line)
    absent, line = dict.fromkeys(optional, ""), None
    for cells, lines in cell_blocks(header, 1, header.width):
        columns = (cells.gather_every(header.width, at).fill_null("") for at in present.values())
        for line, *row in zip(lines, *columns, strict=True):
            yield (
                line,
                absent | {c: normalize("NFKC", v) for c, v in zip(present, row, strict=True)},
            )
    if line is None:
        raise InputError(path, "the table has a header but no rows")
