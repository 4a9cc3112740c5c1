"""Sections laid out as grids, with each cell shaded by its value."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean

from textual.content import Content

from prepablate_tui.app.results.sheet import Sheet
from prepablate_tui.app.text import BLANK, MUTED, dotted, line
from prepablate_tui.app.widgets.columns import PaneColumn
from prepablate_tui.reports import model
from prepablate_tui.reports.grid import halves, pair_grid
from prepablate_tui.reports.model import Row, Section

# From the sets that are needed least to those needed most.
SHADES = (
    MUTED,
    "on $primary 10%",
    "on $primary 22%",
    "on $primary 38%",
    "bold $background on $primary 80%",
    "bold $background on $primary",
)
# The share of cells up to each shade. Few sets matter, so the strong shades are kept rare.
SHADE_SHARES = (0.35, 0.55, 0.72, 0.86, 0.95)
MEASURES = ("mean_rank", "loo_change", "loo_score_change", "oo", "oo_score")
HIGH_IS_NEEDED = ("oo", "oo_score", "cost")


@dataclass
class GridRow:
    name: str
    description: str
    cells: dict[str, Row] = field(default_factory=dict)


def measures(ranking: Section) -> list[model.ReportColumn]:
    """The columns that the heat map can show."""
    return [column for column in ranking.columns if column.key in MEASURES]


def pair_sheet(ranking: Section, measure: model.ReportColumn) -> Sheet:
    """Extractors down and word finders along, which is the shape that fits a terminal."""

    def place(row: Row) -> tuple[str, str, str]:
        (finder, _), extractor = halves(row)
        return *extractor, finder

    grid = pair_grid(ranking, measure)
    sheet = _grid(grid.title, "Extractor", ranking.rows, place, measure, by_need=True)
    finders = dict(halves(row)[0] for row in ranking.rows)
    named = [(column.title, finders.get(column.title)) for column in sheet.columns]
    key = dotted(*(line(f"{code} ", "bold") + line(name, MUTED) for code, name in named if name))
    return replace(sheet, key=key, exported=grid)


def set_sheet(section: Section, across: str) -> Sheet:
    """Sets down, and the values of the column `across` along."""

    def place(row: Row) -> tuple[str, str, str]:
        return row["feature_set"], "", str(row[across])

    return _grid(section.title, "Set", section.rows, place, section.columns[-1], by_need=False)


def _grid(
    title: str,
    corner: str,
    entries: Sequence[Row],
    place: Callable[[Row], tuple[str, str, str]],
    measure: model.ReportColumn,
    *,
    by_need: bool,
) -> Sheet:
    """`place` gives an entry's row, that row's plain name, and its column."""

    def need(entry: Row) -> float:
        return entry[measure.key] * (1 if measure.key in HIGH_IS_NEEDED else -1)

    rows: dict[str, GridRow] = {}
    needs: dict[str, list[float]] = {}
    for entry in entries:
        if entry.get(measure.key) is not None:
            name, description, key = place(entry)
            rows.setdefault(name, GridRow(name, description)).cells[key] = entry
            needs.setdefault(key, []).append(need(entry))
    keys = sorted(needs, key=lambda key: -fmean(needs[key])) if by_need else list(needs)
    scale = sorted(value for values in needs.values() for value in values)
    width = max((len(measure.text(entry)) for entry in entries), default=0)

    def shade(entry: Row) -> str:
        middle = (bisect_left(scale, need(entry)) + bisect_right(scale, need(entry))) / 2
        return SHADES[bisect_left(SHADE_SHARES, middle / len(scale))]

    def column(key: str) -> PaneColumn[GridRow]:
        return PaneColumn(
            key,
            lambda row: measure.text(row.cells[key]).rjust(width) if key in row.cells else BLANK,
            order=lambda row: row.cells.get(key, {}).get(measure.key),
            shade=lambda row: shade(row.cells[key]) if key in row.cells else "",
        )

    labels: list[PaneColumn[GridRow]] = [
        PaneColumn(corner, lambda row: line(row.name, "bold"), order=lambda row: row.name)
    ]
    if any(row.description for row in rows.values()):
        labels.append(
            PaneColumn("", lambda row: line(row.description, MUTED), spare=1, elastic=True)
        )

    def subject(row: GridRow, index: int) -> Row | None:
        if index < len(labels):
            return max(row.cells.values(), key=need)
        return row.cells.get(keys[index - len(labels)])

    return Sheet(
        title,
        [*labels, *map(column, keys)],
        sorted(rows.values(), key=lambda row: -fmean(map(need, row.cells.values()))),
        subject,
        lambda row: f"{row.name} {row.description}",
        Content.assemble("needed less ", *(("  ", each) for each in SHADES[1:]), " more"),
    )
