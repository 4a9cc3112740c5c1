"""A study's report."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from prepablate_engine.analysis.answer import answers
from prepablate_engine.analysis.scope import Scope, require_known
from prepablate_engine.runner.pace import Watched
from prepablate_store.reader import Reader
from prepablate_store.reads.studies import Study
from prepablate_tui.reports import (
    ablation,
    choice,
    coverage,
    elimination,
    grid,
    labels,
    ranking,
    shapley,
    subsets,
    verdicts,
)
from prepablate_tui.reports.model import Report, Section

Builder = Callable[[Scope], list[Section]]

ALL = "all"
MAIN_ROWS = 15


def _by_grouping(build: Callable[[Scope, str], Section]) -> Builder:
    return lambda scope: [build(scope, grouping) for grouping in scope.groupings]


def _with_shapley(build: Callable[[Scope, str], Section]) -> Builder:
    return _by_grouping(lambda scope, grouping: shapley.beside_ranks(scope, build(scope, grouping)))


ABOUT: dict[str, Builder] = {
    "datasets": coverage.dataset_sections,
    "settings": coverage.settings_sections,
}
OF_SETS: dict[str, Builder] = {
    "verdicts": _with_shapley(verdicts.verdict_section),
    "grid": grid.grid_sections,
    "ranking": _with_shapley(ranking.ranking_section),
    "shapley": _by_grouping(shapley.shapley_section),
    "subsets": _by_grouping(subsets.subset_section),
    "labels": _by_grouping(labels.label_section),
    "confusion": _by_grouping(labels.confusion_section),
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
    *,
    for_csv: bool = False,
) -> Report:
    """By default on the newest study, with all its groupings and datasets and its main tables.

    Programs read CSV, so its default table is the same whether or not there are verdicts.
    """
    scope = Scope.of(reader, study, by, dataset)
    return _report(scope, tables, for_csv=for_csv)


def table_names(scope: Scope) -> list[str]:
    """Those that `build_report` takes for the study, the main ones first."""
    has_verdicts = bool(scope.rows("verdicts"))
    return [key for key in (*_builders(scope), *ABOUT) if key != "verdicts" or has_verdicts]


def conclusion(reader: Reader, study: str) -> tuple[Study, list[Watched], Report | None]:
    """How a study stands when its command ends and, if its runs have finished, its report."""
    scope = Scope.of(reader, study, (), None)
    # Checks that failed take nothing from the ranking.
    is_ranked = all(run.status in ("finished", "skipped") for run in scope.runs)
    has_report = is_ranked and scope.study.status in ("finished", "failed")
    report = abridged(_report(scope, ())) if has_report else None
    return scope.study, [*scope.runs, *scope.checks], report


def _report(scope: Scope, tables: Sequence[str], *, for_csv: bool = False) -> Report:
    own = _builders(scope)
    builders = own | ABOUT
    for key in tables:
        require_known(key, [*builders, ALL], "table", f"The study {scope.study.study!r}")
    main = list(own if scope.study.series else scope.strategy.tables)
    checked = {row["grouping"] for row in scope.rows("verdicts")}
    if checked and checked >= set(scope.groupings) and not for_csv:
        main = ["verdicts", *(key for key in main if key != "ranking")]
    keys = list(builders) if ALL in tables else list(dict.fromkeys(tables)) or main
    sections = [section for key in keys for section in builders[key](scope)]
    # A table that was asked for by name says that it is empty.
    sections = [
        section if section.rows or section.notes else replace(section, notes=["There are none."])
        for section in sections
        if section.rows or section.notes or section.key in tables
    ]
    if scope.metric.has_units:
        sections = [section.in_units() for section in sections]
    filled = {section.key for section in sections if section.rows}
    if scope.study.series:
        return choice.series_report(scope, sections)
    notes = coverage.coverage_notes(scope) if scope.runs else []
    if "verdicts" in filled:
        notes += verdicts.verdict_legend(scope)
    if "ranking" in filled:
        notes += ranking.ranking_legend(scope)
    if filled & {"recommendation", "curve", "path"}:
        notes.append(ablation.OPTIMISM.format(measure=scope.measure))
    if not tables and not for_csv and (more := [k for k in table_names(scope) if k not in keys]):
        notes.append(f"More with report --table: {', '.join(more)}.")
    title = ": ".join(filter(None, [scope.study.study, scope.dataset]))
    return Report(title, notes, sections, answers(scope))


def _builders(scope: Scope) -> dict[str, Builder]:
    if scope.study.series:
        return choice.builders(scope)
    strategy = scope.strategy
    builders = OF_SINGLE_FEATURES if strategy.on_single_features else OF_SETS
    keys = [*strategy.tables, *strategy.more_tables]
    if "ranking" in keys and grid.PAIRS in scope.groupings:
        keys.insert(keys.index("ranking") + 1, "grid")
    if strategy.ranks_sets:
        keys = ["verdicts", *keys, *([] if scope.is_regression else ["labels", "confusion"])]
    return {key: builders[key] for key in keys}


def abridged(report: Report) -> Report:
    """For a terminal, where long tables would push the answer out of sight."""
    long = ("verdicts", "ranking", "recommendation", "shares", "shapley", "path")
    return report.abridged(long, MAIN_ROWS, "report --table")
