"""How well each label is predicted, and what it is taken for."""

from collections.abc import Sequence
from typing import Any

from prepablate_engine.analysis.scope import Scope
from prepablate_engine.wording import grouping_title
from prepablate_tui.reports.model import COUNT, SCORE, ReportColumn, Row, Section

SUBSETS = {"recommended": "kept", "all": "all sets"}
MEASURES = {"precision": "Precision", "recall": "Recall", "f1": "F1"}
MOST_LABELS_ACROSS = 25


def label_section(scope: Scope, grouping: str) -> Section:
    scores = scope.rows("label_scores", grouping)
    rows: dict[tuple[str, str], dict[str, Any]] = {}
    for each in scores:
        row = rows.setdefault((each["dataset"], each["label"]), dict(each))
        row |= {f"{key}_{each['subset']}": each[key] for key in MEASURES}
    columns = [
        *_dataset_column(scores),
        ReportColumn("label", "Label"),
        ReportColumn("instances", "Instances", COUNT),
        *(
            ReportColumn(f"{key}_{subset}", f"{measure}, {name}", SCORE)
            for subset, name in SUBSETS.items()
            for key, measure in MEASURES.items()
        ),
    ]
    title = f"Each label's precision, recall and F1, by {grouping_title(grouping)}"
    section = Section("labels", title, columns, [*rows.values()], _source(scores), grouping)
    return section.without_empty_columns()


def confusion_section(scope: Scope, grouping: str) -> Section:
    """A matrix for one dataset. For several, or very many labels, a list of its cells."""
    cells = scope.rows("confusion", grouping)
    labels = sorted({cell[key] for cell in cells for key in ("gold", "predicted")})
    notes = _source(cells)
    if datasets := _dataset_column(cells):
        notes.append("The report on one dataset lays this out as a matrix.")
    if datasets or len(labels) > MOST_LABELS_ACROSS:
        rows: Sequence[Row] = cells
        columns = [*datasets, ReportColumn("gold", "Label"), ReportColumn("predicted", "Predicted")]
        columns += [
            ReportColumn(f"with_{subset}", f"Instances, {name}", COUNT)
            for subset, name in SUBSETS.items()
        ]
    else:
        rows = _matrices(cells, labels)
        columns = [ReportColumn("subset", "Sets"), ReportColumn("gold", "Label")]
        columns += [ReportColumn(f"predicted_{label}", f"as {label}", COUNT) for label in labels]
    title = f"Which labels are predicted as which, by {grouping_title(grouping)}"
    return Section("confusion", title, columns, rows, notes, grouping).without_empty_columns()


def _matrices(cells: Sequence[Row], labels: Sequence[str]) -> list[Row]:
    zeros = {f"predicted_{label}": 0 for label in labels}
    rows: dict[tuple[str, str], dict[str, Any]] = {}
    for subset, name in SUBSETS.items():
        for cell in cells:
            if (count := cell[f"with_{subset}"]) is not None:
                empty = {"subset": name, "gold": cell["gold"], **zeros}
                row = rows.setdefault((subset, cell["gold"]), empty)
                row[f"predicted_{cell['predicted']}"] = count
    return [*rows.values()]


def _dataset_column(rows: Sequence[Row]) -> list[ReportColumn]:
    return [ReportColumn("dataset", "Dataset")] * (len({row["dataset"] for row in rows}) > 1)


def _source(rows: Sequence[Row]) -> list[str]:
    sources = " and ".join(sorted({row["measured_on"] for row in rows}))
    return (
        [f"From {sources}. No instance had a part in choosing the sets that scored it."]
        if rows
        else []
    )
