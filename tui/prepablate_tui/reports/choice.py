"""The tables of `choice evaluate`. Each study of a series reports on the whole series."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from prepablate_engine.choice.experiments import PARTS, series_of
from prepablate_engine.choice.prepositions import TO_WITHOUT_INFINITIVES
from prepablate_engine.settings import Request
from prepablate_store.reads import choice as reads
from prepablate_store.reads.studies import Study, list_runs, list_studies
from prepablate_tui.progress import troubles
from prepablate_tui.reports.model import COUNT, Column, Kind, Report, Section
from prepablate_tui.reports.scope import Scope

PERCENT = Kind(lambda share: f"{100 * share:.2f}")
MEASURES = [
    Column("accuracy", "Accuracy %", PERCENT),
    Column("precision", "Precision %", PERCENT),
    Column("recall", "Recall %", PERCENT),
    Column("f1", "F1 %", PERCENT),
]
DEVIATION = Column("deviation", "SD of accuracy", PERCENT, detail=1)


@dataclass(frozen=True)
class Member:
    part: str
    study: Study
    request: Request

    def datasets(self, scope: Scope) -> list[str]:
        assert self.request.inputs.choice
        return [
            name for name in self.request.inputs.choice.datasets if scope.dataset in (None, name)
        ]


def is_part_of_series(scope: Scope) -> bool:
    return Request.from_json(scope.study.settings).inputs.choice is not None


def _members(scope: Scope, table: str | None = None) -> list[Member]:
    studies = {study.study: study for study in list_studies(scope.reader)}
    members = [
        Member(name, study, Request.from_json(study.settings))
        for name, part in PARTS.items()
        if table in (None, part.table)
        and (study := studies.get(f"{series_of(scope.study.study)}-{name}"))
    ]
    return [member for member in members if member.request.inputs.choice]


def builders(scope: Scope) -> dict[str, Callable[[Scope], list[Section]]]:
    tables = {
        "degree": _degree_sections,
        "categories": _category_sections,
        "detection": _detection_sections,
        "lexical": _lexical_sections,
    }
    present = {PARTS[member.part].table for member in _members(scope)}
    return {key: build for key, build in tables.items() if key in present}


def series_report(scope: Scope, sections: Sequence[Section]) -> Report:
    notes = [
        "Does the preposition belong here? Each dataset has its uses and as many of other "
        "prepositions, so chance is 50%."
    ]
    for member in _members(scope):
        study, runs = member.study, list_runs(scope.reader, member.study.study)
        if study.status not in ("finished", "skipped"):
            notes.append(
                f"{study.study} is unfinished ({study.status}, {study.fits_done:,} of "
                f"{study.fits_total:,} fits). Its figures cover the fits that are done."
            )
        notes += [f"{line}." for state in ("skipped", "failed") for line in troubles(runs, state)]
    title = ": ".join(filter(None, [series_of(scope.study.study), scope.dataset]))
    return Report(title, list(dict.fromkeys(notes)), sections)


def _degree_sections(scope: Scope) -> list[Section]:
    title = "The voted perceptron at degrees 1 and 2, with the paper's categories"
    return _score_sections(scope, "degree", title, "Kernel")


def _category_sections(scope: Scope) -> list[Section]:
    return _score_sections(scope, "categories", "The paper's categories, at degree 1", "Categories")


def _lexical_sections(scope: Scope) -> list[Section]:
    title = "A linear SVM, with categories beyond the paper's"
    return _score_sections(scope, "lexical", title, "Categories")


def _score_sections(scope: Scope, key: str, title: str, varied: str) -> list[Section]:
    members = _members(scope, key)
    scores = reads.scores(scope.reader, [member.study.study for member in members])
    rows: list[dict[str, Any]] = []
    for member in members:
        part = PARTS[member.part]
        for subset in None, *part.subsets:
            own = [
                r for r in scores if (r["study"], r["feature_set"]) == (member.study.study, subset)
            ]
            rows += _block(subset or part.title, own, member.datasets(scope))
    method = members[0].request.method
    folds = max(run.folds or 0 for run in list_runs(scope.reader, members[0].study.study))
    repeats = f", repeated {method.repeats} times" if method.repeats > 1 else ""
    note = f"{folds}-fold cross-validation{repeats}, with each document within one fold."
    return [Section(key, title, _columns(varied, DEVIATION), rows, [note]).without_empty_columns()]


def _detection_sections(scope: Scope) -> list[Section]:
    members = _members(scope, "detection")
    blocks: dict[str, list[dict[str, Any]]] = {}
    for member in members:
        found = reads.detection(scope.reader, member.study.study)
        for detector, name in ("model", PARTS[member.part].title), ("trigram", "Trigrams"):
            if own := [row for row in found if row["detector"] == detector]:
                blocks.pop(name, None)
                blocks[name] = list(_block(name, own, member.datasets(scope)))
    inputs = members[0].request.inputs
    text = "a fifth of the documents" if inputs.evaluation == inputs.train else "the --eval text"
    counts = inputs.choice and inputs.choice.counts
    notes = [
        f"On {text}, which training never saw. Half of the instances are errors: the preposition "
        "is replaced, or put in another's place. Precision and recall are of the flags.",
        "The perceptron has degree 2 and the paper's categories; the SVM has lex and context too. "
        f"The trigram counts are from {counts or 'the training text'}.",
    ]
    rows = [row for block in blocks.values() for row in block]
    return [Section("detection", "Error detection", _columns("Detector"), rows, notes)]


def _columns(varied: str, *more: Column) -> list[Column]:
    return [
        Column("model", varied),
        Column("dataset", "Preposition"),
        Column("instances", "Instances", COUNT, detail=1),
        *MEASURES,
        *more,
    ]


def _block(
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
