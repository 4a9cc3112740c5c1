"""What a report says, apart from how it is shown."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from prepablate_engine.analysis.answer import Answer
from prepablate_engine.wording import listed, significant

Row = Mapping[str, Any]


@dataclass(frozen=True)
class Kind:
    """How the values of a column read."""

    text: Callable[[Any], str]
    numeric: bool = True


def _change(value: float) -> str:
    return f"{value:+.4f}" if round(value, 4) else "0.0000"


TEXT = Kind(str, numeric=False)
NAMES = Kind(", ".join, numeric=False)
FEW_NAMES = Kind(lambda names: listed(names, 3), numeric=False)
COUNT = Kind("{:,}".format)
SCORE = Kind("{:z.4f}".format)
CHANGE = Kind(_change)
FIGURE = Kind(significant)
SIGNED_FIGURE = Kind(lambda value: significant(value, "+"))
RANK = Kind(lambda rank: f"{rank:.1f}".removesuffix(".0"))
DECIMAL = Kind("{:.1f}".format)
SHARE = Kind("{:.1%}".format)
P_VALUE = Kind(lambda p: "<0.001" if p < 0.001 else f"{p:.3f}")


@dataclass(frozen=True)
class ReportColumn:
    key: str
    """Names the value in a row, and the column in CSV."""
    title: str
    kind: Kind = TEXT
    interval: bool = False
    """Whether each value is a pair: low and high."""
    detail: int = 0
    """Above 0 if a narrow screen can do without it. The higher, the sooner it goes."""

    def text(self, row: Row) -> str:
        """The row's value as people read it. It is not escaped for any medium."""
        if (value := row.get(self.key)) is None:
            return ""
        if self.interval:
            return f"[{', '.join(map(self.kind.text, value))}]"
        return self.kind.text(value)


def interval_of(row: Row | None, name: str) -> tuple[float, float] | None:
    """The row's `NAME_low` and `NAME_high`, if it has them."""
    if row is None or row[f"{name}_low"] is None:
        return None
    return row[f"{name}_low"], row[f"{name}_high"]


def with_interval(row: Row, name: str) -> dict[str, Any]:
    return {**row, f"{name}_interval": interval_of(row, name)}


@dataclass(frozen=True)
class Section:
    key: str
    """Which table this is, as `--table` names it. Sections that share a key share one CSV."""
    title: str
    columns: Sequence[ReportColumn] = ()
    rows: Sequence[Row] = ()
    """Raw values by column key. `None` is an empty cell."""
    notes: Sequence[str] = ()
    grouping: str | None = None
    extra: Sequence[ReportColumn] = ()
    """Further columns, for CSV alone."""

    def without_empty_columns(self) -> Self:
        filled = {key for row in self.rows for key, value in row.items() if value not in (None, [])}
        return replace(self, columns=[column for column in self.columns if column.key in filled])

    def in_units(self) -> Self:
        """For a metric whose scores may be of any size."""
        kinds = {SCORE: FIGURE, CHANGE: SIGNED_FIGURE}
        columns = [replace(each, kind=kinds.get(each.kind, each.kind)) for each in self.columns]
        return replace(self, columns=columns)

    def abridged(self, most: int, how_to_see_all: str) -> Self:
        if len(self.rows) <= most:
            return self
        note = f"These are {most} of {len(self.rows):,} rows. {how_to_see_all}"
        return replace(self, rows=self.rows[:most], notes=[note, *self.notes])


@dataclass(frozen=True)
class Report:
    title: str
    notes: Sequence[str] = ()
    """What it covers, and what to beware of."""
    sections: Sequence[Section] = field(default_factory=list)
    answers: Sequence[Answer] = ()
    """What it opens with, before the notes."""

    def tables(self, key: str) -> list[Section]:
        return [section for section in self.sections if section.key == key]

    def only(self, key: str) -> Self:
        return replace(self, sections=self.tables(key))

    def abridged(self, keys: Collection[str], most: int, option: str = "--table") -> Self:
        """With at most so many rows in these tables, each of which `option` shows in full."""
        sections = [
            each.abridged(most, f"For all: {option} {each.key}") if each.key in keys else each
            for each in self.sections
        ]
        return replace(self, sections=sections)
