"""Shapley values: in a table of their own, and as a column beside another study's ranks."""

from dataclasses import replace

from prepablate_engine.analysis.scope import Scope
from prepablate_engine.wording import grouping_title, quoted
from prepablate_store.reads.results import shapley_beside
from prepablate_tui.reports.model import CHANGE, SCORE, SHARE, ReportColumn, Section, with_interval

COLUMNS = [
    ReportColumn("feature_set", "Set"),
    ReportColumn("value", "Shapley value", CHANGE),
    ReportColumn("value_interval", "95% CI", CHANGE, interval=True),
    ReportColumn("share", "Share", SHARE, detail=1),
    ReportColumn("sampling_error", "Sampling error", SCORE, detail=1),
    ReportColumn("description", "Description", detail=2),
]


def shapley_section(scope: Scope, grouping: str) -> Section:
    values = scope.rows("shapley", grouping)
    described = {row["feature_set"]: row["description"] for row in scope.rows("ranking", grouping)}
    total = sum(row["value"] for row in values)
    is_sampled = any(row["sampling_error"] for row in values)
    rows = [
        with_interval(row, "value")
        | {"share": row["value"] / total if total > 0 else None}
        | {"description": described.get(row["feature_set"])}
        for row in values
    ]
    start = "the pinned ones alone" if scope.method.keep else "none"
    how = (
        "They come from a sample of subsets, whose standard error is part of the intervals."
        if is_sampled
        else "They are exact: every subset was fitted."
    )
    note = (
        f"A value is the set's mean gain in {scope.measure} over all orders of adding sets. The "
        f"values sum to {CHANGE.text(total)}, the gain of all sets over {start}. {how}"
    )
    exact = [] if is_sampled else [c for c in COLUMNS if c.key == "sampling_error"]
    columns = [column for column in COLUMNS if column not in exact]
    title = f"Shares of the credit, by {grouping_title(grouping)}"
    section = Section("shapley", title, columns, rows, [note] * bool(rows), grouping, exact)
    return section.without_empty_columns()


def beside_ranks(scope: Scope, section: Section) -> Section:
    """A table of sets with a column of their values, if the store has them for the same data."""
    study, keys = scope.study.study, [column.key for column in section.columns]
    if "mean_rank" not in keys or not section.rows:
        return section
    if not (found := shapley_beside(scope.reader, study, scope.dataset, str(section.grouping))):
        return section
    values = {row["feature_set"]: row["value"] for row in found}
    columns = list(section.columns)
    columns.insert(keys.index("mean_rank") + 1, ReportColumn("shapley", "Shapley", CHANGE))
    source = found[0]["study"]
    notes = [f"The Shapley values are from the study {quoted(source)}."] * (source != study)
    rows = [{**row, "shapley": values.get(row["feature_set"])} for row in section.rows]
    return replace(section, columns=columns, rows=rows, notes=[*section.notes, *notes])
