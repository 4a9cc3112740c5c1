"""From corpora to a balanced feature file for each preposition."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from prepablate_engine.choice.cases import Case
from prepablate_engine.choice.samples import balanced, feature_row
from prepablate_engine.features.writer import dataset_name, feature_files
from prepablate_engine.settings import Choice
from prepablate_store.errors import UserError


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
