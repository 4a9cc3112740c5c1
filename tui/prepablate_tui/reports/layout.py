"""The user's own choice of a report's columns and digits."""

from collections.abc import Sequence
from dataclasses import replace

from prepablate_engine.files.names import folded, suggestion
from prepablate_store.errors import SettingError
from prepablate_tui.reports.model import (
    CHANGE,
    FIGURE,
    SCORE,
    SIGNED_FIGURE,
    Kind,
    Report,
    ReportColumn,
    Section,
)


def with_columns(report: Report, wanted: Sequence[str]) -> Report:
    """Only these columns and in this order, each by its name in CSV or by its heading."""
    columns = [c for section in report.sections for c in (*section.columns, *section.extra)]
    for name in wanted:
        if not any(_is_named(column, name) for column in columns):
            keys = list(dict.fromkeys(column.key for column in columns))
            advice = f"{suggestion(name, keys)} There are: {', '.join(keys)}."
            raise SettingError("columns", f"no table here has a column {name!r}.{advice}")
    sections = [_chosen(section, wanted) for section in report.sections]
    return replace(report, sections=[section for section in sections if section.columns])


def _is_named(column: ReportColumn, name: str) -> bool:
    return folded(name) in (folded(column.key), folded(column.title))


def _chosen(section: Section, wanted: Sequence[str]) -> Section:
    known = [*section.columns, *section.extra]
    found = (next((column for column in known if _is_named(column, name)), None) for name in wanted)
    # A column that was asked for is no mere detail.
    columns = [replace(column, detail=0) for column in dict.fromkeys(found) if column]
    return replace(section, columns=columns, extra=())


def with_digits(report: Report, digits: int) -> Report:
    """Scores and their changes with so many digits after the point."""
    plain = Kind(lambda score: f"{score:z.{digits}f}")
    signed = Kind(lambda value: f"{value:{'+' if round(value, digits) else ''}z.{digits}f}")
    kinds = {SCORE: plain, FIGURE: plain, CHANGE: signed, SIGNED_FIGURE: signed}
    sections = [
        replace(
            section, columns=[replace(c, kind=kinds.get(c.kind, c.kind)) for c in section.columns]
        )
        for section in report.sections
    ]
    return replace(report, sections=sections)
