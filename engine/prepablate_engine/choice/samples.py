"""Which cases a preposition's dataset has, and the feature files that they become."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from random import Random

from prepablate_engine.choice.cases import Case
from prepablate_engine.choice.prepositions import (
    COMMON_PREPOSITIONS,
    OTHER,
    TO_WITHOUT_INFINITIVES,
    preposition_of,
)
from prepablate_engine.features.writer import (
    SEPARATOR,
    FeatureRow,
    dataset_name,
    feature_files,
    one_field,
)
from prepablate_engine.settings import Choice
from prepablate_engine.wording import listed
from prepablate_store.errors import SettingError, UserError


def balanced(cases: Sequence[Case], dataset: str, seed: int) -> list[Case]:
    """The preposition's cases and as many drawn from the others, in the corpus's order."""
    if dataset == TO_WITHOUT_INFINITIVES:
        cases = [case for case in cases if not case.is_infinitive]
    target = preposition_of(dataset)
    own = [place for place, case in enumerate(cases) if case.written == target]
    others = [place for place, case in enumerate(cases) if case.written != target]
    draw, size = Random(f"{seed} {dataset}"), min(len(own), len(others))
    return [cases[place] for place in sorted(draw.sample(own, size) + draw.sample(others, size))]


def label(case: Case, dataset: str) -> str:
    return case.written if case.written == preposition_of(dataset) else OTHER


def feature_row(case: Case, dataset: str, categories: Iterable[str]) -> FeatureRow:
    features = SEPARATOR.join(case.features_in(categories))
    return FeatureRow(
        case.identifier, one_field(label(case, dataset)), features, case.document, case.text
    )


def export_datasets(
    cases: Sequence[Case], choice: Choice, out: Path, *, compress: bool, force: bool
) -> Counter[str]:
    """Write all the files or, after an error, none. Return each one's number of instances."""
    written = Counter[str]()
    with feature_files(out, compress=compress, force=force) as writer:
        for dataset in choice.datasets:
            for case in balanced(cases, dataset, choice.seed):
                writer.add(dataset_name(dataset), feature_row(case, dataset, choice.categories))
                written[dataset] += 1
        if not written:
            raise UserError("A balanced dataset needs a corpus with two different prepositions.")
    return written


def most_frequent(cases: Iterable[Case], count: int = len(COMMON_PREPOSITIONS)) -> list[str]:
    counts = Counter(case.written for case in cases)
    return sorted(counts, key=lambda preposition: (-counts[preposition], preposition))[:count]


def require_present(cases: Sequence[Case], datasets: Iterable[str]) -> None:
    known = most_frequent(cases, len(cases))
    if missing := [name for name in map(preposition_of, datasets) if name not in known]:
        raise SettingError(
            "prepositions",
            f"the corpus has no {', '.join(map(repr, missing))}. Choose from {listed(known, 20)}",
        )
