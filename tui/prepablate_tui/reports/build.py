"""A study's report."""

from collections.abc import Sequence

from prepablate_store.reader import Reader
from prepablate_store.reads import results
from prepablate_tui.reports.model import CHANGE, COUNT, DECIMAL, SCORE, Column, Report, Section
from prepablate_tui.reports.scope import Scope

COLUMNS = [
    Column("feature_set", "Set"),
    Column("mean_rank", "Mean rank", DECIMAL),
    Column("loo", "LOO", SCORE),
    Column("loo_change", "LOO change", CHANGE),
    Column("oo", "OO", SCORE),
    Column("occurrences", "Occurrences", COUNT),
]


def build_report(
    reader: Reader,
    study: str | None = None,
    by: Sequence[str] = (),
    dataset: str | None = None,
    tables: Sequence[str] = (),
) -> Report:
    """By default on the newest study, with all its groupings and datasets and its main tables."""
    scope = Scope.of(reader, study, by, dataset)
    if scope.study.strategy == "subsets":
        from prepablate_tui.reports.subsets import subset_sections

        return Report(scope.study.study, [], subset_sections(scope))
    rows = results.ranking(reader, scope.study.study, dataset)
    sections = [
        Section(
            "ranking", f"Ranking by {g}", COLUMNS, [r for r in rows if r["grouping"] == g], [], g
        )
        for g in scope.groupings
    ]
    return Report(scope.study.study, [], sections)
