"""Corpora as datasets, one for each preposition, with no feature files in between."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from prepablate_engine.data.dataset import Dataset, Role
from prepablate_engine.features.corpora.reading import CorpusReader
from prepablate_engine.features.datasets import feature_dataset
from prepablate_engine.features.featurizer import Features, Featurizer
from prepablate_engine.features.writer import SEPARATOR, dataset_name, one_field
from prepablate_engine.settings import Inputs


@dataclass(frozen=True, slots=True)
class _Row:
    identifier: str
    label: str
    features: Features
    group: str | None
    sentence: str


def read(
    files: Mapping[Role, Sequence[Path]], inputs: Inputs, wanted: Collection[str] | None = None
) -> Iterator[Dataset]:
    """Every file is read, and so checked, before the first dataset is built."""
    featurizer = Featurizer(inputs.extraction)
    reader = CorpusReader(inputs.label, inputs.extraction.reparse, inputs.fold_column)
    rows: dict[str, dict[Role, list[_Row]]] = defaultdict(lambda: {role: [] for role in files})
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
                row = _Row(
                    one_field(instance.identifier),
                    one_field(" ".join(instance.senses)),
                    featurizer.features(instance),
                    one_field(instance.sentence.document) or None,
                    one_field(instance.text),
                )
                rows[name][role].append(row)
        if paths and wanted is None and not has_senses:
            raise reader.no_labels(paths[0])

    notes = featurizer.notes() + reader.notes(path for paths in files.values() for path in paths)
    for name in sorted(rows):
        frames = {role: _frame(of_role) for role, of_role in rows.pop(name).items() if files[role]}
        dataset = feature_dataset(name, frames, inputs.drop_labels, notes)
        descriptions = {
            (grouping, code): description
            for grouping in dataset.groupings
            for code in dataset.groupings[grouping].sets
            if (description := featurizer.registry.describe(grouping, code))
        }
        yield replace(dataset, descriptions=descriptions)


def _frame(rows: list[_Row]) -> pl.DataFrame:
    columns = {
        "identifier": [row.identifier for row in rows],
        "label": [row.label for row in rows],
        "features": [row.features.joined() or None for row in rows],
        "group": [row.group for row in rows],
        "sentence": [row.sentence for row in rows],
    }
    return pl.DataFrame(columns, schema=dict.fromkeys(columns, pl.String)).with_columns(
        pl.col("features").str.split(SEPARATOR).fill_null([])
    )
