"""The tables of `choice evaluate`. Each study of a series reports on the whole series."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from statistics import fmean
from typing import Any

from prepablate_engine.analysis.scope import Scope
from prepablate_engine.choice.experiments import PARTS, Experiment
from prepablate_engine.choice.prepositions import TO_WITHOUT_INFINITIVES
from prepablate_engine.settings import Request
from prepablate_store.reads import choice as reads
from prepablate_store.reads.studies import Study, list_runs, list_studies
from prepablate_tui.progress import troubles
from prepablate_tui.reports.model import COUNT, Kind, Report, ReportColumn, Section

PERCENT = Kind(lambda share: f"{100 * share:.2f}")
MEASURES = [
    ReportColumn("accuracy", "Accuracy %", PERCENT),
    ReportColumn("precision", "Precision %", PERCENT),
    ReportColumn("recall", "Recall %", PERCENT),
    ReportColumn("f1", "F1 %", PERCENT),
]
DEVIATION = ReportColumn("deviation", "SD of accuracy", PERCENT, detail=1)
# The title of each table of scores, and the heading of what varies in it.
SCORE_TABLES = {
    "degree": ("The voted perceptron at degrees 1 and 2, with the paper's categories", "Kernel"),
    "categories": ("The paper's categories, at degree 1", "Categories"),
    "lexical": ("A linear SVM, with categories beyond the paper's", "Categories"),
}


@dataclass(frozen=True)
class SeriesPart:
    """A study of the series, and the experiment that it carries out."""

    experiment: Experiment
    study: Study
    request: Request

    def datasets(self, scope: Scope) -> list[str]:
        choice = self.request.inputs.choice
        return [name for name in choice.datasets if scope.dataset in (None, name)] if choice else []


def _parts(scope: Scope, table: str | None = None) -> list[SeriesPart]:
    """The parts that fill a table, or all. Of a part that was started again, the newest counts."""
    oldest_first = reversed(list_studies(scope.reader))
    studies = {study.part: study for study in oldest_first if study.series == scope.study.series}
    return [
        SeriesPart(experiment, study, Request.from_json(study.settings))
        for name, experiment in PARTS.items()
        if table in (None, experiment.table) and (study := studies.get(name))
    ]


def builders(scope: Scope) -> dict[str, Callable[[Scope], list[Section]]]:
    return {
        key: partial(_score_sections, key) if key in SCORE_TABLES else _detection_sections
        for key in (part.experiment.table for part in _parts(scope))
    }


def series_report(scope: Scope, sections: Sequence[Section]) -> Report:
    notes = [
        "Does the preposition belong here? Each dataset has its uses and as many of other "
        "prepositions, so chance is 50%."
    ]
    for part in _parts(scope):
        study, runs = part.study, list_runs(scope.reader, part.study.study)
        if study.status not in ("finished", "skipped"):
            notes.append(
                f"{study.study} is unfinished ({study.status}, {study.fits_done:,} of "
                f"{study.fits_total:,} fits). Its figures cover the fits that are done."
            )
        notes += [f"{line}." for state in ("skipped", "failed") for line in troubles(runs, state)]
    title = ": ".join(filter(None, [scope.study.series, scope.dataset]))
    return Report(title, list(dict.fromkeys(notes)), sections)


def _score_sections(key: str, scope: Scope) -> list[Section]:
    title, varied = SCORE_TABLES[key]
    parts = _parts(scope, key)
    scores = reads.scores(scope.reader, [part.study.study for part in parts])
    rows: list[dict[str, Any]] = []
    for part in parts:
        for subset in None, *part.experiment.subsets:
            own = [
                r for r in scores if (r["study"], r["feature_set"]) == (part.study.study, subset)
            ]
            rows += _rows_of_model(subset or part.experiment.title, own, part.datasets(scope))
    method = parts[0].request.method
    folds = max(run.folds or 0 for run in list_runs(scope.reader, parts[0].study.study))
    repeats = f", repeated {method.repeats} times" if method.repeats > 1 else ""
    note = f"{folds}-fold cross-validation{repeats}, with each document within one fold."
    return [Section(key, title, _columns(varied, DEVIATION), rows, [note]).without_empty_columns()]


def _detection_sections(scope: Scope) -> list[Section]:
    parts = _parts(scope, "detection")
    blocks: dict[str, list[dict[str, Any]]] = {}
    for part in parts:
        found = reads.detection(scope.reader, part.study.study)
        names = {"model": part.experiment.title, "trigram": "Trigrams", "pretrained": "Pretrained"}
        for detector, name in names.items():
            if own := [row for row in found if row["detector"] == detector]:
                blocks.pop(name, None)
                blocks[name] = list(_rows_of_model(name, own, part.datasets(scope)))
    inputs = parts[0].request.inputs
    text = "a fifth of the documents" if inputs.evaluation == inputs.train else "the --eval text"
    counts = inputs.choice and inputs.choice.counts
    notes = [
        f"On {text}, which training never saw. Half of the instances are errors: the preposition "
        "is replaced, or put in another's place. Precision and recall are of the flags.",
        "The perceptron has degree 2 and the paper's categories; the SVM has lex and context too. "
        f"The trigram counts are from {counts or 'the training text'}.",
    ]
    notes += [
        f"Pretrained is {choice.pretrained}, with the preposition masked. It had no training here, "
        "but may have seen this text."
        for part in parts
        if (choice := part.request.inputs.choice) and choice.pretrained
    ]
    rows = [row for block in blocks.values() for row in block]
    return [Section("detection", "Error detection", _columns("Detector"), rows, notes)]


def _columns(varied: str, *more: ReportColumn) -> list[ReportColumn]:
    return [
        ReportColumn("model", varied),
        ReportColumn("dataset", "Preposition"),
        ReportColumn("instances", "Instances", COUNT, detail=1),
        *MEASURES,
        *more,
    ]


def _rows_of_model(
    name: str, rows: Sequence[dict[str, Any]], datasets: Sequence[str]
) -> Iterator[dict[str, Any]]:
    """A row for each preposition, their mean once all are there, and *to* without infinitives."""
    named: dict[str, Any] = {"model": name}
    by_dataset = {row["dataset"]: row | named for row in rows if row["dataset"] in datasets}
    averaged = [dataset for dataset in datasets if dataset != TO_WITHOUT_INFINITIVES]
    present = [by_dataset[dataset] for dataset in averaged if dataset in by_dataset]
    yield from present
    if len(present) == len(averaged) > 1:
        keys = [m.key for m in MEASURES if all(row[m.key] is not None for row in present)]
        yield (
            named | {"dataset": "mean"} | {key: fmean(row[key] for row in present) for key in keys}
        )
    if TO_WITHOUT_INFINITIVES in by_dataset:
        yield by_dataset[TO_WITHOUT_INFINITIVES]
