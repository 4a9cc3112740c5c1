"""The sections of a study of listed subsets."""

from prepablate_tui.reports.model import COUNT, SCORE, Column, Section
from prepablate_tui.reports.scope import Scope

COLUMNS = [
    Column("dataset", "Dataset"),
    Column("subset", "Subset"),
    Column("instances", "Instances", COUNT),
    Column("accuracy", "Accuracy", SCORE),
]


def subset_sections(scope: Scope) -> list[Section]:
    from prepablate_store.reads.results import subset_accuracies

    rows = subset_accuracies(scope.reader, scope.study.study, scope.dataset)
    return [Section("subsets", "Accuracy of each subset", COLUMNS, rows)]
