"""What a table's column holds, and how it writes it. Only training rows have a say in either."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import polars as pl

from prepablate_engine.data.vectors import as_column, holds_vectors, read_vectors, usual_length
from prepablate_engine.data.words import TEXT, is_free_text
from prepablate_engine.files.spellings import GAP_SPELLINGS, respellings, tidied, usual_spellings
from prepablate_store.errors import UserError, mention

Fault = Callable[[int, str], UserError]
"""Makes the error for a row and a cause."""

CODE = "^0[0-9]+$"
# Where fewer of a column's cells start with a zero, such as `05`, that alone makes no codes.
MIN_CODE_SHARE = 0.05
# Squares of larger numbers overflow.
LARGEST = 1e150
# Where this share of a column's values are numbers or dates, the others may be slips.
MOSTLY = 0.8
MAX_NUMBERED_CATEGORIES = 25
DAY_MICROSECONDS = 86_400_000_000

_CURRENCY = r"^(-?)[$€£¥] ?| ?[$€£¥%]$"
_UNIT = r"[0-9]( [\p{L}°][\p{L}/]*|[\p{L}°][\p{L}/]+)$"
# One letter is a unit only after a fraction, since `12A` is as likely a seat.
_SHORT_UNIT = r"[0-9][.,][0-9]+(\p{L})$"
# Such as `<0.5`, `70 kg` or `1.2M`.
_QUANTITY = r"^[<>≤≥~]?=? ?-?[$€£¥]?[0-9]+([.,][0-9]+ ?| |$)[\p{L}°%/]{0,6}$"
# For each decimal mark, how thousands may be grouped beside it.
_THOUSANDS = {".": "[, '\u2019]", ",": "[. '\u2019]"}
_STARTS_LIKE_A_VALUE = r"(?i)^(\P{L}*(\d|inf)|[a-z]{3,9} \d)"
_LOOKS_LIKE_DATE = (
    r"^(\d{1,4}[-/. ](\d{1,2}|[A-Za-z]{3,9})[-/. ]|[A-Za-z]{3,9} \d{1,2}, |\d\d[A-Za-z]{3}\d{3})\d"
)
_DAYS = (
    *("%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y", "%m-%d-%Y"),
    *("%d/%m/%y", "%m/%d/%y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y", "%B %d, %Y"),
    *("%Y.%m.%d", "%d%b%Y"),
)
_TIMES = (
    *("", " %H:%M:%S%.f", " %H:%M", "T%H:%M:%S%.f", "T%H:%M"),
    *("T%H:%M:%S%.f%#z", " %H:%M:%S%.f%#z", " %I:%M:%S %p", " %I:%M %p"),
)


@dataclass(frozen=True)
class ColumnType:
    """All that turns a column's cells into values. `asdict` gives JSON that rebuilds it."""

    name: str
    kind: Literal["numbers", "dates", "categories", "vectors", "text"]
    formats: Sequence[str] = ()
    """The decimal marks, or the ways of writing a day, that agree with every training cell."""
    unit: str = ""
    """What may follow a number, such as ` kg`."""
    spellings: Sequence[str] = ()
    """Categories for which a cell in other letter case, or with a full stop, is a slip."""
    numbered: bool = False
    """Whether the categories are whole numbers, so that `3.0` is `3` and `NA` is a gap."""
    length: int = 0
    """Of each vector."""

    def read(self, cells: pl.Series, fault: Fault, *, may_be_retyped: bool = False) -> pl.Series:
        """Floats, arrays of them, strings for categories, or `TEXT`. Null where missing.

        If the user could still give the column another type, or leave it out, an error says so.
        """
        cells = cells.alias(self.name)
        if self.kind == "vectors":
            if cells.count() and not holds_vectors(cells):
                cause = f"the column {self.name!r} holds {cells.dtype}, and in training vectors"
                raise fault(cells.is_not_null().arg_true()[0], cause)
            return as_column(self.name, read_vectors(cells, self.length, fault))
        refuse_nested(cells, fault)
        if self.kind == "text":
            return as_text(cells).cast(TEXT)
        if self.numbered:
            text = tidied(as_text(cells)).str.replace(r"\.0+$", "")
            return text.set(text.str.contains(GAP_SPELLINGS).fill_null(False), None)
        if self.kind == "categories":
            text = tidied(as_text(cells)) if self.spellings else as_text(cells)
            slips = respellings(text, self.spellings)
            return text.replace(slips) if slips else text
        if self.kind == "dates" and cells.dtype.is_temporal():
            return _days(cells)
        if self.kind == "numbers" and cells.dtype.is_numeric():
            return _usable(cells.cast(pl.Float64), fault)
        return _usable(self._parsed(tidied(as_text(cells)), fault, may_be_retyped), fault)

    def _parsed(self, cells: pl.Series, fault: Fault, may_be_retyped: bool) -> pl.Series:
        if "." in self.formats and (plain := _plain_numbers(cells)) is not None:
            return plain
        distinct = _distinct(cells)
        readings = list(self.readings(distinct).values())
        best = min(readings, key=pl.Series.null_count)

        def refuse(faulty: pl.Series, problem: str, remedy: str) -> UserError:
            row = (cells == distinct.filter(faulty)[0]).arg_true()[0]
            if may_be_retyped:
                remedy += (
                    f", or name the column with {mention('categorical')} or {mention('ignore')}"
                )
            cause = f"in the column {cells.name!r}, {cells[row][:40]!r} {problem}"
            return fault(row, f"{cause}. {remedy}")

        if best.has_nulls():
            raise refuse(best.is_null(), f"is not a {self.kind[:-1]} like the others", "Correct it")
        for other in readings:
            if not other.has_nulls() and (unlike := other != best).any():
                if self.kind == "dates":
                    raise refuse(unlike, "may be day or month first", "Write dates as 2024-01-31")
                raise refuse(unlike, "may have thousands or decimals", "Write numbers as 1234.5")
        return cells.replace_strict(distinct, best, default=None, return_dtype=pl.Float64)

    def readings(self, distinct: pl.Series) -> dict[str, pl.Series]:
        """The values under each of the formats, with null for a cell that it does not suit."""
        text = _comparable(distinct)
        if self.kind == "dates":
            return _date_readings(text, self.formats)
        return _number_readings(text.str.strip_suffix(self.unit), self.formats)


def learn_type(cells: pl.Series, *, typed: bool) -> tuple[ColumnType, list[str]]:
    """The type of a column with these training cells, and notes on it.

    `typed` cells come from a format that has only text.
    """
    numbers = ColumnType(cells.name, "numbers", tuple(_THOUSANDS))
    dates = ColumnType(cells.name, "dates", _DAYS)
    if cells.dtype.is_numeric():
        return numbers, []
    if cells.dtype.is_temporal():
        return dates, []
    if holds_vectors(cells):
        return ColumnType(cells.name, "vectors", length=usual_length(cells)), []
    # Digits that could have been stored as numbers, and were not, are codes.
    if cells.dtype != pl.String or (not typed and cells.str.contains("^[0-9]+$").all()):
        return ColumnType(cells.name, "categories"), []
    cells = tidied(cells)
    if _are_codes(cells):
        return ColumnType(cells.name, "categories"), []
    if _plain_numbers(cells) is not None:
        return numbers, []
    if measured := _measured_type(cells, numbers, dates):
        return measured, []
    if is_free_text(cells):
        return ColumnType(cells.name, "text"), []
    spellings, notes = usual_spellings(cells, repr(cells.name))
    return ColumnType(cells.name, "categories", spellings=spellings), notes


def _measured_type(cells: pl.Series, numbers: ColumnType, dates: ColumnType) -> ColumnType | None:
    """One of the two, narrowed to how this text is written, unless it holds categories."""
    given = cells.count() - int(cells.str.contains(GAP_SPELLINGS).sum())
    like_values = cells.str.contains(_STARTS_LIKE_A_VALUE).sum()
    if like_values < min(MOSTLY * given, MAX_NUMBERED_CATEGORIES):
        return None
    distinct = _distinct(cells)
    text = _comparable(distinct)
    units = pl.concat([text.str.extract(unit) for unit in (_UNIT, _SHORT_UNIT)])
    units = units.drop_nulls().unique()
    dated = 2 * text.str.contains(_LOOKS_LIKE_DATE).sum() > len(text)
    tried = dates if dated else replace(numbers, unit=units[0] if len(units) == 1 else "")
    readings = tried.readings(distinct)
    best = min(readings.values(), key=pl.Series.null_count)
    if best.has_nulls():
        values = cells.replace_strict(distinct, best, default=None, return_dtype=pl.Float64)
        if not (_are_slips(values, given - values.count()) or _are_quantities(text)):
            return None
    suited = [form for form, each in readings.items() if each.null_count() == best.null_count()]
    # Nobody can misread 2024-01-31, so later rows may always be written so.
    return replace(tried, formats=list(dict.fromkeys([_DAYS[0]] * dated + suited)))


def refuse_nested(cells: pl.Series, fault: Fault) -> None:
    if cells.dtype.is_nested() or cells.dtype in (pl.Binary, pl.Object):
        cause = f"the column {cells.name!r} holds {cells.dtype}, and not one plain value a row"
        raise fault(0, f"{cause}. Flatten it or, if it is a feature, use {mention('ignore')}")


def as_text(cells: pl.Series) -> pl.Series:
    if cells.dtype.is_float():
        return cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if cells.dtype == pl.Duration:
        return cells.dt.to_string()
    return cells.cast(pl.String)


@np.errstate(invalid="ignore")
def is_whole(numbers: pl.Series) -> bool:
    return not (numbers.to_numpy() % 1 > 0).any()


def _are_codes(text: pl.Series) -> bool:
    """Whether leading zeros are common, or pad the cells to one length as in postal codes."""
    if not (codes := text.str.contains(CODE).sum()):
        return False
    lengths = text.filter(text.str.contains("^[0-9]+$")).str.len_bytes().unique()
    return codes >= MIN_CODE_SHARE * text.count() or (len(lengths) == 1 and lengths[0] > 3)


def _plain_numbers(text: pl.Series) -> pl.Series | None:
    numbers = text.cast(pl.Float64, strict=False)
    return numbers if numbers.null_count() == text.null_count() else None


def _distinct(text: pl.Series) -> pl.Series:
    distinct = text.drop_nulls().unique(maintain_order=True)
    return distinct.filter(~distinct.str.contains(GAP_SPELLINGS))


def _comparable(text: pl.Series) -> pl.Series:
    # A time of day is a moment on the day from which days are counted.
    return text.str.normalize("NFKC").str.replace(r"^([0-9]{1,2}:[0-9]{2})", "1970-01-01 $1")


def _usable(values: pl.Series, fault: Fault) -> pl.Series:
    # Through numpy, whose calls cost less: a table may have tens of thousands of columns.
    array = values.to_numpy()
    if (huge := abs(array) > LARGEST).any():
        row = int(huge.argmax())
        cause = f"the column {values.name!r} has {values[row]}, too large to learn from"
        raise fault(row, f"{cause}. Cap it, or leave the cell empty")
    has_nan = np.isnan(array).sum() > values.null_count()
    return pl.Series(values.name, array, nan_to_null=True) if has_nan else values


def _days(moments: pl.Series) -> pl.Series:
    if moments.dtype == pl.Time:
        microseconds = moments.cast(pl.Int64) // 1000
    elif moments.dtype == pl.Duration:
        microseconds = moments.dt.total_microseconds()
    else:
        microseconds = moments.dt.epoch("us")
    return microseconds / DAY_MICROSECONDS


def _are_slips(values: pl.Series, strays: int) -> bool:
    """Whether cells that cannot be read are mistakes, and not categories such as `4+` or `X`."""
    readable = values.count()
    if readable < MOSTLY * (readable + strays):
        return False
    measured = not is_whole(values) or values.n_unique() > MAX_NUMBERED_CATEGORIES
    return measured or strays == 1


def _are_quantities(distinct: pl.Series) -> bool:
    """Whether these are measurements, though in mixed units, or often `<0.5` or `ND`."""
    quantities = distinct.str.contains(_QUANTITY).sum()
    return quantities > max(MAX_NUMBERED_CATEGORIES, MOSTLY * len(distinct))


def _number_readings(text: pl.Series, marks: Sequence[str]) -> dict[str, pl.Series]:
    # Accountants put losses in brackets, and their programs put the minus last.
    bare = text.str.replace(r"^\((.+)\)$|^(.*[0-9][.,][0-9]+)-$", "-$1$2")
    bare = bare.str.replace("\u2212", "-", literal=True).str.replace_all(_CURRENCY, "$1")
    readings = {}
    for mark in marks:
        whole = f"([0-9]*|[1-9][0-9]{{0,2}}({_THOUSANDS[mark]}[0-9]{{3}})+)"
        number = f"(?i)^[-+]?({whole}([{mark}][0-9]*)?(e[-+]?[0-9]+)?|inf(inity)?)$"
        plain = bare.str.replace_all(_THOUSANDS[mark], "").str.replace(mark, ".", literal=True)
        readings[mark] = plain.cast(pl.Float64, strict=False).set(~bare.str.contains(number), None)
    return readings


def _date_readings(text: pl.Series, day_formats: Sequence[str]) -> dict[str, pl.Series]:
    """Days since 1970. A date that starts with its year is read in one way only."""
    readings = {}
    # Without this, the year 24 would be as good a reading as 2024.
    in_full = text.str.contains(r"\d{4}")
    for day in day_formats:
        days = pl.Series([None] * len(text), dtype=pl.Float64)
        suited = text.set(in_full != ("%Y" in day), None)
        for time in _TIMES:
            if days.count() < suited.count():
                moments = suited.str.to_datetime(day + time, time_unit="us", strict=False)
                days = days.fill_null(_days(moments))
        readings[day] = days
        if day.startswith("%Y") and not days.has_nulls():
            break
    return readings
