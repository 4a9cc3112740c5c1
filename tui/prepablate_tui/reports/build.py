"""A study's report."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from prepablate_store.reader import Reader
from prepablate_store.reads.studies import Run, Study
from prepablate_tui.reports import ablation, choice, coverage, elimination, ranking
from prepablate_tui.reports.model import Report, Section
from prepablate_tui.reports.scope import Scope, require_known

Builder = Callable[[Scope], list[Section]]

ALL = "all"
MAIN_ROWS = 12


def _by_grouping(build: Callable[[Scope, str], Section]) -> Builder:
    return lambda scope: [build(scope, grouping) for grouping in scope.groupings]


ABOUT: dict[str, Builder] = {
    "datasets": coverage.dataset_sections,
    "settings": coverage.settings_sections,
}
OF_SETS: dict[str, Builder] = {
    "ranking": _by_grouping(ranking.ranking_section),
    "redundancy": _by_grouping(ablation.redundancy_section),
    "recommendation": _by_grouping(ablation.recommendation_section),
    "curve": _by_grouping(ablation.curve_section),
    "path": _by_grouping(ablation.path_section),
    "ranks": _by_grouping(ablation.ranks_section),
    "costs": _by_grouping(ablation.costs_section),
}
OF_SINGLE_FEATURES: dict[str, Builder] = {
    "curve": elimination.curve_sections,
    "recommendation": elimination.best_size_sections,
    "shares": elimination.share_sections,
    "survivors": elimination.survivor_sections,
}


def build_report(
    reader: Reader,
    study: str | None = None,
    by: Sequence[str] = (),
    dataset: str | None = None,
    tables: Sequence[str] = (),
) -> Report:
    """By default on the newest study, with all its groupings and datasets and its main tables."""
    return _report(Scope.of(reader, study, by, dataset), tables)


def table_names(scope: Scope) -> list[str]:
    """Those that `build_report` takes for the study, the main ones first."""
    return [*_builders(scope), *ABOUT]


def conclusion(reader: Reader, study: str) -> tuple[Study, list[Run], Report | None]:
    """How a study stands when its command ends and, if it has finished, its report."""
    scope = Scope.of(reader, study, (), None)
    finished = scope.study.status == "finished"
    return scope.study, scope.runs, abridged(_report(scope, ())) if finished else None


def _report(scope: Scope, tables: Sequence[str]) -> Report:
    own = _builders(scope)
    builders = own | ABOUT
    for key in tables:
        require_known(key, [*builders, ALL], "table", f"The study {scope.study.study!r}")
    main = [key for key in own if key not in scope.strategy.more_tables]
    keys = list(builders) if ALL in tables else list(dict.fromkeys(tables)) or main
    sections = [section for key in keys for section in builders[key](scope)]
    # A table that was asked for by name says that it is empty.
    sections = [
        section if section.rows or section.notes else replace(section, notes=["There are none."])
        for section in sections
        if section.rows or section.notes or section.key in tables
    ]
    filled = {section.key for section in sections if section.rows}
    if scope.study.series:
        return choice.series_report(scope, sections)
    notes = coverage.coverage_notes(scope) if scope.runs else []
    if "ranking" in filled:
        notes += ranking.ranking_legend(scope)
    if filled & {"recommendation", "curve", "path"}:
        notes += ablation.holdout_advice(scope)
    return Report(": ".join(filter(None, [scope.study.study, scope.dataset])), notes, sections)


def _builders(scope: Scope) -> dict[str, Builder]:
    if scope.study.series:
        return choice.builders(scope)
    strategy = scope.strategy
    builders = OF_SINGLE_FEATURES if strategy.on_single_features else OF_SETS
    return {key: builders[key] for key in (*strategy.tables, *strategy.more_tables)}


def abridged(report: Report) -> Report:
    """For a terminal, where long side tables would push the rankings out of sight."""
    sections = [
        section.abridged(MAIN_ROWS, f"For all: report --table {section.key}")
        if section.key in ("redundancy", "recommendation", "shares")
        else section
        for section in report.sections
    ]
    return replace(report, sections=sections)
