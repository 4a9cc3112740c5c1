"""The cells of CSV and TSV files, split by polars a block of rows at a time.

Its CSV reader takes a short row for one with gaps, knows no line numbers, and fails on `5" disk`
and on a space before a quotation mark. Its string functions have none of these faults.
"""

from collections.abc import Iterator

import numpy as np
import polars as pl

from prepablate_engine.files.header import Header
from prepablate_engine.files.limits import MAX_LINE_BYTES, MIB
from prepablate_engine.files.opening import text_blocks, within_limit
from prepablate_engine.wording import counted
from prepablate_store.errors import InputError

BLOCK_CHARACTERS = 4 * MIB
# Every column costs some time in every block, so a wide table is read in larger ones.
CHARACTERS_A_COLUMN = 10_000
_QUOTED = ' *"(?:[^"]|"")*'
_MISPLACED_QUOTE = "a quotation mark is out of place, or is never closed"


def delimited_cells(
    header: Header, separator: str, least: int, width: int
) -> Iterator[tuple[pl.Series, pl.Series]]:
    """Blocks of cells, row after row with `width` in each, and the lines on which rows start.

    A row must have `least` cells, and any past `width` must be empty.
    """
    for rows, lines, quoted in _row_blocks(header, separator, least, width):
        filled = rows.str.contains(f"[^\\s{separator}]")
        if not filled.any():
            continue
        rows, lines = rows.filter(filled), lines.filter(filled)
        if quoted:
            cells = (rows + separator).str.extract_all(f"{_cell(separator)}[{separator}]")
        else:
            cells = rows.str.split(separator)
        counts = cells.list.len()
        flat = cells.explode()
        if quoted:
            flat = flat.str.strip_suffix(separator)
        if rows.str.contains('"', literal=True).any():
            flat, misplaced = _unquoted(flat, separator)
            for place in misplaced.head(1):
                row = counts.cum_sum().search_sorted(place, side="right")
                raise InputError(header.path, _MISPLACED_QUOTE, lines[row])
        if (counts != width).any():
            flat, overfull = _evened(flat, counts, width)
            for row in ((counts < least) | overfull).arg_true().head(1):
                cause = f"the row has {counted(counts[row], 'cell')}, and the header {header.width}"
                advice = f"; quote any cell that holds {separator!r}" if overfull[row] else ""
                raise InputError(header.path, cause + advice, lines[row])
        yield flat, lines


def _cell(separator: str) -> str:
    return f'(?:{_QUOTED}"?)?[^\n{separator}]*'


def _row_blocks(
    header: Header, separator: str, least: int, width: int
) -> Iterator[tuple[pl.Series, pl.Series, bool]]:
    """The text of rows, their first lines, and whether quotation marks may enclose separators."""
    row_pattern = f"{_cell(separator)}(?:[{separator}]{_cell(separator)})*\n?"
    enclosing = f'(?:^|[{separator}]) *"(?:[^"{separator}]|"")*(?:[{separator}]|$)'
    characters = min(max(BLOCK_CHARACTERS, CHARACTERS_A_COLUMN * width), 256 * MIB)
    path, after_line, line, unfinished = header.path, header.row.last_line, 1, ""
    for block in within_limit(path, text_blocks(path, characters)):
        if line <= after_line:
            *passed, block = block.split("\n", after_line - line + 1)
            line += len(passed)
        block, unfinished = unfinished + block, ""
        rows = pl.Series(block.split("\n")[:-1], dtype=pl.String)
        quoted = '"' in block and not (separator == "\t" and _has_a_row_a_line(rows, least, width))
        lines = pl.int_range(len(rows), eager=True)
        # Most quoted cells hold neither a separator nor a line end, and can be split as any others.
        if quoted := quoted and rows.str.contains(enclosing).any():
            # The added line is a row of its own, unless it falls within a quoted cell.
            rows = pl.Series([block + "."]).str.extract_all(row_pattern).explode()
            rows, unfinished = rows[:-1], rows[-1][:-1]
            spanned = rows.str.count_matches("\n", literal=True).cast(pl.Int64)
            rows, lines = rows.str.strip_suffix("\n"), spanned.cum_sum() - spanned
        yield rows, lines + line, quoted
        line += block.count("\n") - unfinished.count("\n")
        if len(unfinished) > MAX_LINE_BYTES:
            break
    if unfinished:
        raise InputError(path, _MISPLACED_QUOTE, line)


def _has_a_row_a_line(lines: pl.Series, least: int, width: int) -> bool:
    """If so, a quotation mark between tabs is a character, as in tables of tokens or sentences."""
    cells = lines.filter(lines.str.contains(r"\S")).str.count_matches("\t", literal=True) + 1
    return cells.is_between(least, width).all()


def _unquoted(cells: pl.Series, separator: str) -> tuple[pl.Series, pl.Series]:
    """The cells without the quotation marks around them, and the places of faulty ones."""
    places = cells.str.contains('^ *"').arg_true()
    opening = cells.gather(places)
    closed = opening.str.contains(f'^{_QUOTED}" *$')
    inside = opening.filter(closed).str.strip_chars(" ").str.strip_prefix('"').str.strip_suffix('"')
    # Between tabs, a sentence may open with a quotation that is only a part of it.
    faulty = ~closed & opening.str.contains("[\t\n]") if separator == "\t" else ~closed
    unquoted = inside.str.replace_all('""', '"', literal=True)
    return cells.scatter(places.filter(closed), unquoted), places.filter(faulty)


def _evened(cells: pl.Series, counts: pl.Series, width: int) -> tuple[pl.Series, pl.Series]:
    """The rows padded or cut to `width` cells, and which of them lose more than empty ones."""
    sizes = counts.to_numpy().astype(np.intp)
    row = np.repeat(np.arange(len(sizes)), sizes)
    place = np.arange(len(row)) - (sizes.cumsum() - sizes)[row]
    kept = place < width
    lost = row[~kept][cells.filter(~kept).str.contains(r"\S").to_numpy()]
    even = pl.repeat("", len(sizes) * width, eager=True)
    even.scatter((row * width + place)[kept], cells.filter(kept))
    return even, pl.Series(np.bincount(lost, minlength=len(sizes)) > 0)
