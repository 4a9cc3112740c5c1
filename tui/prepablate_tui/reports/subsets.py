"""The subsets that `prepablate score` was given, each against all the sets."""

from prepablate_engine.analysis.scope import Scope
from prepablate_engine.wording import grouping_title
from prepablate_tui.reports.model import CHANGE, COUNT, SCORE, ReportColumn, Section, with_interval

COLUMNS = [
    ReportColumn("subset", "Subset"),
    ReportColumn("sets", "Sets", COUNT, detail=2),
    ReportColumn("scored_on", "Scored on"),
    ReportColumn("instances", "Instances", COUNT, detail=3),
    ReportColumn("score", "Score", SCORE),
    ReportColumn("reference_score", "All sets", SCORE, detail=1),
    ReportColumn("difference", "Difference", CHANGE),
    ReportColumn("difference_interval", "95% CI", CHANGE, interval=True),
]
LEGEND = (
    "Scores are in {measure}, and each interval is paired, instance by instance. A subset that was "
    "picked for its results on the {instances} is flattered by them."
)


def subset_section(scope: Scope, grouping: str) -> Section:
    instances = "folds" if scope.method.cv else "evaluation data"
    rows = [
        with_interval(row, "difference")
        | {"sets": len(row["feature_sets"])}
        | {"scored_on": "holdout" if row["holdout"] else instances}
        for row in scope.rows("subset_scores", grouping)
    ]
    notes = [LEGEND.format(measure=scope.measure, instances=instances)] * bool(rows)
    title = f"Subsets against all sets, by {grouping_title(grouping)}"
    return Section("subsets", title, COLUMNS, rows, notes, grouping)
