"""The tables of recursive feature elimination."""

from prepablate_engine.analysis.scope import Scope
from prepablate_engine.wording import grouping_title
from prepablate_tui.reports.ablation import run_columns, score_columns
from prepablate_tui.reports.model import COUNT, DECIMAL, SHARE, ReportColumn, Section
from prepablate_tui.reports.ranking import baseline_note


def curve_sections(scope: Scope) -> list[Section]:
    columns = [ReportColumn("size", "Features", COUNT), *score_columns(scope)]
    notes = [baseline_note(scope, row, "All features") for row in scope.rows("baselines")]
    if len(scope.finished_datasets) > 1:
        notes.append("Pooled over the datasets, each with at most that many features.")
    section = Section("curve", "The elimination curve", columns, scope.rows("curves"), notes)
    return [section.without_empty_columns()]


def best_size_sections(scope: Scope) -> list[Section]:
    columns = [
        *run_columns(scope),
        ReportColumn("features", "Features", COUNT),
        *score_columns(scope),
    ]
    rows = [step for step in scope.rows("rfe_steps") if step["best"]]
    title = f"The smallest size with the best selection {scope.measure}"
    notes = ["For the features themselves: --table survivors."] if rows else []
    return [Section("recommendation", title, columns, rows, notes).without_empty_columns()]


def share_sections(scope: Scope) -> list[Section]:
    return [_share_section(scope, grouping) for grouping in scope.groupings]


def _share_section(scope: Scope, grouping: str) -> Section:
    columns = [
        ReportColumn("feature_set", "Set"),
        ReportColumn("survivors", "Survivors", COUNT),
        ReportColumn("survivor_share", "Share of survivors", SHARE),
        ReportColumn("feature_share", "Share of all features", SHARE),
        ReportColumn("mean_rank", "Ablation rank", DECIMAL),
    ]
    # The counts beside them are pooled, so the shares are too.
    rows = [
        row | {key: row[f"pooled_{key}"] for key in ("survivor_share", "feature_share")}
        for row in scope.rows("survivor_shares", grouping)
    ]
    note = "For ablation ranks beside these, give `prepablate run` the same inputs and store."
    if studies := sorted({row["ablation_study"] for row in rows} - {None}):
        note = f"The ablation ranks are from the study {', '.join(studies)}."
    title = f"Survivors by {grouping_title(grouping)}"
    return Section("shares", title, columns, rows, [note], grouping).without_empty_columns()


def survivor_sections(scope: Scope) -> list[Section]:
    columns = [*run_columns(scope), ReportColumn("feature", "Feature")]
    return [Section("survivors", "The surviving features", columns, scope.rows("survivors"))]
