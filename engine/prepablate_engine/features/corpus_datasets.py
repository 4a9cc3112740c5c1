"""Corpora as datasets, one for each preposition, with no feature files in between."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from prepablate_engine.data.dataset import Dataset, Role
from prepablate_engine.features.corpora.reading import CorpusReader
from prepablate_engine.features.datasets import feature_dataset, row_frame
from prepablate_engine.features.featurizer import Features, Featurizer
from prepablate_engine.features.writer import FeatureRow, dataset_name
from prepablate_engine.settings import Inputs


def read(
    files: Mapping[Role, Sequence[Path]], inputs: Inputs, wanted: Collection[str] | None = None
) -> Iterator[Dataset]:
    """Every file is read, and so checked, before the first dataset is built."""
    featurizer = Featurizer(inputs.extraction)
    reader = CorpusReader(inputs.label, inputs.extraction.reparse, inputs.fold_column)
    # Features stay in their shared form, which is far smaller, until their dataset's turn comes.
    found: dict[str, dict[Role, list[tuple[FeatureRow, Features]]]]
    found = defaultdict(lambda: {role: [] for role in files})
    for role, paths in files.items():
        if wanted is not None:
            paths = [
                path
                for path in paths
                if any(dataset_name(name) in wanted for name in reader.prepositions(path))
            ]
        has_senses = False
        for instance in (instance for path in paths for instance in reader.instances(path)):
            has_senses = has_senses or bool(instance.senses)
            name = dataset_name(instance.preposition)
            if wanted is None or name in wanted:
                found[name][role].append((FeatureRow.of(instance), featurizer.features(instance)))
        if paths and wanted is None and not has_senses:
            raise reader.no_labels(paths[0])

    notes = featurizer.notes() + reader.notes(path for paths in files.values() for path in paths)
    for name in sorted(found):
        frames = {
            role: row_frame(replace(row, features=features.joined()) for row, features in rows)
            for role, rows in found.pop(name).items()
            if files[role]
        }
        yield feature_dataset(name, frames, inputs.drop_labels, notes, featurizer.registry)
