"""The table that goes with a study's answer: each set's verdict, and whether to keep it."""

from prepablate_engine.analysis.scope import Scope
from prepablate_engine.wording import grouping_title
from prepablate_tui.reports.model import (
    CHANGE,
    DECIMAL,
    FEW_NAMES,
    P_VALUE,
    SCORE,
    Kind,
    ReportColumn,
    Section,
)

COLUMNS = [
    ReportColumn("feature_set", "Set"),
    ReportColumn("verdict", "Verdict"),
    ReportColumn("kept", "Keep", Kind(lambda kept: "yes" if kept else "", numeric=False)),
    ReportColumn("p_value", "p", P_VALUE),
    ReportColumn("score_change", "Change without it", CHANGE),
    ReportColumn("only_score", "Alone", SCORE),
    ReportColumn("worth_at_most", "Could add", SCORE, detail=3),
    ReportColumn("mean_rank", "Mean rank", DECIMAL, detail=4),
    ReportColumn("stand_ins", "Stand-ins", FEW_NAMES, detail=1),
    ReportColumn("description", "Description", detail=2),
]
FOR_CSV = [ReportColumn("likely_leak", "Likely leak"), ReportColumn("kept_share", "Kept in folds")]


def verdict_section(scope: Scope, grouping: str) -> Section:
    ranks = {row["feature_set"]: row["mean_rank"] for row in scope.rows("ranking", grouping)}
    # The figure draws each set against the score of all sets.
    for_figure = {"measure": scope.measure}
    for kept in scope.rows("kept_subset", grouping):
        for_figure["reference_score"] = kept["reference_score"]
    rows = [
        row
        | {"mean_rank": ranks.get(row["feature_set"])}
        | for_figure
        # The level is under 0.05, so a p just over it would seem to contradict the verdict.
        | ({"p_value": None} if row["verdict"] == "no evidence" else {})
        for row in scope.rows("verdicts", grouping)
    ]
    title = f"Verdicts by {grouping_title(grouping)}"
    return Section("verdicts", title, COLUMNS, rows, [], grouping, FOR_CSV).without_empty_columns()


def verdict_legend(scope: Scope) -> list[str]:
    return [
        f"Change without it and Alone are in {scope.measure}. p holds a set against shuffled "
        "copies of itself, and allows for the number of sets."
    ]
