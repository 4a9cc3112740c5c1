"""What a table's column holds: numbers, dates or categories."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import polars as pl

from prepablate_engine.files.spellings import merge_stray_spellings, tidied
from prepablate_store.errors import UserError, mention

Fault = Callable[[int, str], UserError]
"""Makes the error for a row and a cause."""

# In a column of numbers or dates. Among categories, each is a category like any other.
MISSING = (
    r"(?i)^(n/?a|n\.a\.|<na>|-?nan|nat|null|none|missing|\\n|[?.\u2013\u2014]|-+"
    r"|#(n/a|div/0!|value!|ref!|name\?|num!|null!))$"
)
CODE = "^0[0-9]+$"
# Squares of larger numbers overflow.
LARGEST = 1e150
# Where this share of a column's values are numbers or dates, the others may be slips.
MOSTLY = 0.8
MAX_NUMBERED_CATEGORIES = 25
DAY_MICROSECONDS = 86_400_000_000

_CURRENCY = r"^(-?)[$€£¥] ?| ?[$€£¥%]$"
_UNIT = r"[0-9]( [\p{L}°][\p{L}/]*|[\p{L}°][\p{L}/]+)$"
# How each way of writing numbers groups thousands, and its decimal mark.
_NUMBER_STYLES = (("[, '\u2019]", r"\."), ("[. '\u2019]", ","))
_LOOKS_LIKE_DATE = r"^(\d{1,4}[-/. ](\d{1,2}|[A-Za-z]{3,9})[-/. ]|[A-Za-z]{3,9} \d{1,2}, )\d{1,4}"
_DAYS = (
    *("%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y", "%m-%d-%Y"),
    *("%d/%m/%y", "%m/%d/%y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y", "%B %d, %Y"),
)
_TIMES = (
    *("", " %H:%M:%S%.f", " %H:%M", "T%H:%M:%S%.f", "T%H:%M"),
    *("T%H:%M:%S%.f%#z", " %H:%M:%S%.f%#z", " %I:%M:%S %p", " %I:%M %p"),
)


@dataclass(frozen=True)
class Column:
    values: pl.Series
    """Floats, or for categories text. Null where missing."""
    kind: Literal["numbers", "dates", "categories"]
    notes: list[str] = field(default_factory=list)


def read_column(cells: pl.Series, fault: Fault, *, categorical: bool, typed: bool) -> Column:
    """`typed` cells come from a format that has only text, and are tidy already."""
    if cells.dtype.is_nested() or cells.dtype in (pl.Binary, pl.Object):
        cause = (
            f"the column {cells.name!r} holds {cells.dtype}. Flatten it, or use {mention('ignore')}"
        )
        raise fault(0, cause)
    if categorical:
        return Column(as_text(cells), "categories")
    if cells.dtype.is_numeric():
        return _numbers(cells.cast(pl.Float64), fault)
    if cells.dtype.is_temporal():
        return _days(cells)
    if cells.dtype == pl.String and typed:
        return _from_text(cells, fault)
    # Digits that could have been stored as numbers, and were not, are codes.
    if cells.dtype == pl.String and not cells.str.contains("^[0-9]+$").all():
        return _from_text(tidied(cells), fault)
    return Column(as_text(cells), "categories")


def as_text(cells: pl.Series) -> pl.Series:
    if cells.dtype.is_float():
        return cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if cells.dtype == pl.Duration:
        return cells.dt.to_string()
    return cells.cast(pl.String)


@np.errstate(invalid="ignore")
def is_whole(numbers: pl.Series) -> bool:
    return not (numbers.to_numpy() % 1 > 0).any()


def _has_codes(text: pl.Series) -> bool:
    return text.str.contains(CODE).any()


def _numbers(values: pl.Series, fault: Fault) -> Column:
    # Through numpy, whose calls cost less: a table may have tens of thousands of columns.
    array = values.to_numpy()
    if (huge := abs(array) > LARGEST).any():
        row = int(huge.argmax())
        cause = f"the column {values.name!r} has {values[row]}, too large to learn from"
        raise fault(row, f"{cause}. Cap it, or leave the cell empty")
    return Column(pl.Series(values.name, array, nan_to_null=True), "numbers")


def _days(moments: pl.Series) -> Column:
    if moments.dtype == pl.Time:
        microseconds = moments.cast(pl.Int64) // 1000
    elif moments.dtype == pl.Duration:
        microseconds = moments.dt.total_microseconds()
    else:
        microseconds = moments.dt.epoch("us")
    return Column(microseconds / DAY_MICROSECONDS, "dates")


def _from_text(cells: pl.Series, fault: Fault) -> Column:
    numbers = cells.cast(pl.Float64, strict=False)
    if numbers.null_count() == cells.null_count() and not _has_codes(cells):
        return _numbers(numbers, fault)
    # The rest looks at each distinct value once.
    distinct = cells.drop_nulls().unique(maintain_order=True)
    distinct = distinct.filter(~distinct.str.contains(MISSING))
    # A time of day is a moment on the day from which days are counted.
    text = distinct.str.normalize("NFKC").str.replace(r"^([0-9]{1,2}:[0-9]{2})", "1970-01-01 $1")
    if _has_codes(text):
        return Column(cells, "categories")
    dated = 2 * text.str.contains(_LOOKS_LIKE_DATE).sum() > len(text)
    readings = _date_readings(text) if dated else _number_readings(text)
    best = min(readings, key=pl.Series.null_count)
    values = cells.replace_strict(distinct, best, default=None, return_dtype=pl.Float64)
    strays = cells.is_in(distinct.filter(best.is_null()).implode()).fill_null(False)
    if strays.any() and not _are_slips(values, int(strays.sum())):
        values, notes = merge_stray_spellings(cells, repr(cells.name))
        return Column(values, "categories", notes)

    def refuse(row: int, problem: str, remedy: str) -> UserError:
        return fault(
            row,
            f"in the column {cells.name!r}, {cells[row][:40]!r} {problem}. {remedy}, or name "
            f"the column with {mention('categorical')} or {mention('ignore')}",
        )

    if strays.any():
        problem = f"is not a {'date' if dated else 'number'} like the others"
        raise refuse(strays.arg_true()[0], problem, "Correct it")
    for other in readings:
        if not other.has_nulls() and not other.equals(best):
            row = (cells == distinct.filter(other != best)[0]).arg_true()[0]
            if dated:
                raise refuse(row, "may be day or month first", "Write dates as 2024-01-31")
            raise refuse(row, "may have thousands or decimals", "Write numbers as 1234.5")
    return Column(values, "dates") if dated else _numbers(values, fault)


def _are_slips(values: pl.Series, strays: int) -> bool:
    """Whether cells that cannot be read are mistakes, and not categories such as `4+` or `X`."""
    readable = values.count()
    if readable < MOSTLY * (readable + strays):
        return False
    measured = not is_whole(values) or values.n_unique() > MAX_NUMBERED_CATEGORIES
    return measured or strays == 1


def _number_readings(text: pl.Series) -> list[pl.Series]:
    units = text.str.extract(_UNIT).drop_nulls().unique()
    bare = text.str.strip_suffix(units[0]) if len(units) == 1 else text
    # Accountants put losses in brackets.
    bare = bare.str.replace(r"^\((.+)\)$", "-$1").str.replace("\u2212", "-", literal=True)
    bare = bare.str.replace_all(_CURRENCY, "$1")
    readings = []
    for thousands, mark in _NUMBER_STYLES:
        whole = f"([0-9]*|[1-9][0-9]{{0,2}}({thousands}[0-9]{{3}})+)"
        valid = bare.str.contains(f"(?i)^[-+]?({whole}({mark}[0-9]*)?(e[-+]?[0-9]+)?|inf(inity)?)$")
        plain = bare.str.replace_all(thousands, "").str.replace(mark, ".")
        readings.append(plain.cast(pl.Float64, strict=False).set(~valid, None))
    return readings


def _date_readings(text: pl.Series) -> list[pl.Series]:
    """Days since 1970, in each order of day and month that some of the dates can have."""
    readings = [pl.Series([None] * len(text), dtype=pl.Float64)]
    # Without this, the year 24 would be as good a reading as 2024.
    in_full = bool(re.search(r"\d{4}", text[0]))
    for day in (day for day in _DAYS if ("%Y" in day) == in_full):
        days = readings[0]
        for time in _TIMES:
            if days.has_nulls():
                moments = text.str.to_datetime(day + time, time_unit="us", strict=False)
                days = days.fill_null(_days(moments).values)
        readings.append(days)
        if day.startswith("%Y") and not days.has_nulls():
            break
    return readings
