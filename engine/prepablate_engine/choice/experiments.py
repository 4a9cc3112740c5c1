"""The paper's experiments as a series of studies, each named `SERIES-PART`."""

import hashlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from prepablate_engine.features.choice_sets import CATEGORIES, PAPER_CATEGORIES
from prepablate_engine.settings import Inputs, Method, Request

TABLES = ("degree", "categories", "detection", "lexical")
# Raise this when the same text and settings lead to other runs, so that they get another name.
_SERIES_VERSION = 2
_SVM = {"C": 0.03, "dual": True, "tol": 0.1}


def _without(*left_out: str) -> dict[str, list[str]]:
    kept = [name for name in PAPER_CATEGORIES if name not in left_out]
    return {f"without {' and '.join(left_out)}": kept}


@dataclass(frozen=True)
class Experiment:
    """One study: a learner, and the categories that its reference fit has."""

    table: str
    title: str
    learner: str
    params: Mapping[str, Any]
    categories: tuple[str, ...] = PAPER_CATEGORIES
    subsets: dict[str, list[str]] = field(default_factory=dict)


PARTS = {
    "degree-1": Experiment("degree", "Degree 1", "voted-perceptron", {"degree": 1}),
    "degree-2": Experiment("degree", "Degree 2", "voted-perceptron", {"degree": 2}),
    "categories": Experiment(
        "categories",
        "all five",
        "voted-perceptron",
        {"degree": 1},
        subsets=_without("wn")
        | _without("window")
        | _without("ne")
        | _without("wn", "window")
        | {"gr alone": ["gr"]},
    ),
    "perceptron-errors": Experiment("detection", "Perceptron", "voted-perceptron", {"degree": 2}),
    "svm-errors": Experiment("detection", "SVM", "linear-svc", _SVM, tuple(CATEGORIES)),
    "lexical": Experiment(
        "lexical",
        "with lex and context",
        "linear-svc",
        _SVM,
        tuple(CATEGORIES),
        {"with lex": [*PAPER_CATEGORIES, "lex"]},
    ),
}


def series_requests(
    series: str, inputs: Inputs, method: Method, tables: Collection[str]
) -> list[Request]:
    """A study for each part of these tables. `method` gives the folds, repeats and seed."""
    assert inputs.choice
    requests = []
    for name, part in PARTS.items():
        if part.table not in tables:
            continue
        # Like the trigrams, a pretrained model is scored on the instances of a detector's study.
        pretrained = inputs.choice.pretrained if name == "svm-errors" else None
        choice = replace(inputs.choice, categories=part.categories, pretrained=pretrained)
        own = replace(
            method,
            strategy="subsets",
            learner=part.learner,
            params=dict(part.params),
            subsets=part.subsets,
        )
        evaluation: tuple[str, ...] = ()
        if part.table == "detection":
            evaluation, own = inputs.evaluation or inputs.train, replace(own, cv=None, repeats=1)
        elif part.table == "categories":
            # The paper has this table for *of* alone.
            first = "of" if "of" in choice.datasets else choice.datasets[0]
            choice = replace(choice, datasets=(first,))
        own_inputs = replace(inputs, evaluation=evaluation, by=("wfr",), choice=choice)
        requests.append(Request(own_inputs, own, f"{series}-{name}", series=series, part=name))
    return requests


def series_name(inputs: Inputs, method: Method) -> str:
    """A hash of the text and settings, so that the same command resumes wherever the files are."""
    from prepablate_engine.choice.corpus import corpus_files

    choice = inputs.choice
    assert choice
    settings = _SERIES_VERSION, choice.datasets, method.cv, method.repeats, method.seed
    digest = hashlib.sha256((repr(settings) + (choice.pretrained or "")).encode())
    for paths in inputs.train, inputs.evaluation, [choice.counts] if choice.counts else []:
        digest.update(b"/")
        for path in corpus_files(paths):
            with path.open("rb") as file:
                digest.update(path.name.encode(errors="replace"))
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return f"choice-{digest.hexdigest()[:6]}"
