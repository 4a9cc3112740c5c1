"""The ranking of the pairs of a word finder and an extractor, laid out as a grid."""

from statistics import fmean

from prepablate_engine.analysis.scope import Scope
from prepablate_tui.reports.model import ReportColumn, Row, Section
from prepablate_tui.reports.ranking import ranking_section

PAIRS = "combo"


def grid_sections(scope: Scope) -> list[Section]:
    if PAIRS not in scope.groupings or not (ranking := ranking_section(scope, PAIRS)).rows:
        return []
    return [pair_grid(ranking, next(c for c in ranking.columns if c.key == "mean_rank"))]


def halves(pair: Row) -> tuple[tuple[str, str], tuple[str, str]]:
    """Its finder and its extractor, each as a code and a plain name, which may be empty."""
    finder, _, extractor = pair["feature_set"].partition(":")
    finder_name, _, extractor_name = (pair["description"] or "").partition(", ")
    return (finder, finder_name), (extractor, extractor_name)


def pair_grid(ranking: Section, measure: ReportColumn) -> Section:
    """Extractors down and finders along, which is the shape that fits a page. Both go by rank."""
    cells = {halves(row): row for row in ranking.rows}

    def best_first(half: int) -> list[tuple[str, str]]:
        ranks: dict[tuple[str, str], list[float]] = {}
        for place, row in cells.items():
            ranks.setdefault(place[half], []).append(row["mean_rank"])
        return sorted(ranks, key=lambda each: fmean(ranks[each]))

    finders = best_first(0)
    columns = [ReportColumn("extractor", "Extractor"), ReportColumn("description", "Description")]
    columns += [ReportColumn(code, code, measure.kind) for code, _ in finders]
    rows = [
        {"extractor": extractor[0], "description": extractor[1] or None}
        | {finder[0]: cells.get((finder, extractor), {}).get(measure.key) for finder in finders}
        for extractor in best_first(1)
    ]
    key = "; ".join(f"{code}: {name}" for code, name in finders if name)
    title = f"{measure.title} of each word finder and extractor"
    return Section("grid", title, columns, rows, [f"{key}."] if key else []).without_empty_columns()
