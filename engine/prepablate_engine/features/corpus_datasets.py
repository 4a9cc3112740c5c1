"""Corpora as datasets, one for each preposition or one for all, with no files in between."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from prepablate_engine.data.dataset import Dataset, Role
from prepablate_engine.features.corpora.reading import CorpusReader
from prepablate_engine.features.corpora.streusle import PREPOSITION_PREFIX
from prepablate_engine.features.datasets import NOT_SENSES, feature_dataset, row_frame
from prepablate_engine.features.featurizer import Features, Featurizer
from prepablate_engine.features.writer import SEPARATOR, FeatureRow, dataset_name
from prepablate_engine.settings import Inputs, Method
from prepablate_store.errors import mention

TOGETHER = "all prepositions"
"""The name of the dataset that has them all. No preposition's own dataset has a space in its."""
PREPOSITION = "prep"
"""There, the name of the set that says which preposition it is, in the place of both its rules."""
_PREPOSITION_FEATURE = f"{PREPOSITION}:{PREPOSITION}:"
# A word brings some 250 features. Beside those of seven words, a lone 1 would be all but ignored.
PREPOSITION_VALUE = 16.0

Found = dict[Role, list[tuple[FeatureRow, Features]]]


def read(
    files: Mapping[Role, Sequence[Path]], inputs: Inputs, wanted: Collection[str] | None = None
) -> Iterator[Dataset]:
    """Every file is read, and so checked, before the first dataset is built."""
    featurizer = Featurizer(inputs.extraction)
    reader = CorpusReader(inputs.label, inputs.extraction.reparse, inputs.fold_column)
    # Features stay in their shared form, which is far smaller, until their dataset's turn comes.
    found: dict[str, Found] = defaultdict(lambda: {role: [] for role in files})
    # A stored study's datasets say how it was read, whatever the default was at the time.
    asked = None if inputs.prepositions is None else inputs.prepositions == "together"
    together = asked if wanted is None else TOGETHER in wanted
    wanted = None if together else wanted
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
    if together is None:
        together = _are_better_together(found)
        if together:
            notes.append(
                f"The {len(found):,} prepositions share their labels, so they get one classifier, "
                f"with the preposition as the set {PREPOSITION}. For a classifier each, give "
                f"{mention('prepositions')} apart."
            )
    for name in [TOGETHER] if together else sorted(found):
        members = {each: found.pop(each) for each in (sorted(found) if together else [name])}
        frames = {
            role: row_frame(
                replace(
                    row, features=with_preposition(own.joined(), each) if together else own.joined()
                )
                for each, rows in members.items()
                for row, own in rows[role]
            )
            for role in files
            if files[role]
        }
        dataset = feature_dataset(name, frames, inputs.drop_labels, notes, featurizer.registry)
        yield _with_preposition_set(dataset) if together else dataset


def with_preposition(features: str, preposition: str) -> str:
    return SEPARATOR.join(
        filter(None, [features, _PREPOSITION_FEATURE + dataset_name(preposition)])
    )


def feature_value(name: pl.Expr) -> pl.Expr:
    """Where prepositions go together, what an instance has in the column of a feature of its."""
    return (
        pl.when(name.str.starts_with(_PREPOSITION_FEATURE)).then(PREPOSITION_VALUE).otherwise(1.0)
    )


def prepositions_of(dataset: Dataset) -> list[str]:
    """Those that a dataset of features was trained on, as a text would have them."""
    names = [dataset.name]
    if dataset.name == TOGETHER:
        own = dataset.columns.filter(dataset.columns.str.starts_with(_PREPOSITION_FEATURE))
        names = own.str.strip_prefix(_PREPOSITION_FEATURE).to_list()
    return [name.replace("_", " ") for name in names]


def _are_better_together(found: Mapping[str, Found]) -> bool:
    """Whether labels mean the same for every preposition, and apart most would go unstudied.

    A numbered sense, such as `1(1)`, belongs to its preposition although others have one too.
    Supersenses are always shared.
    """
    labels = [
        [
            row.label.split()[0]
            for row, _ in rows["train"]
            if row.label.lower() not in ("", *NOT_SENSES)
        ]
        for rows in found.values()
    ]
    labels = [own for own in labels if own]
    owners = Counter(label for own in labels for label in set(own))
    if len(labels) < 2 or any(map(str.isdigit, "".join(owners))):
        return False
    if all(label.startswith(PREPOSITION_PREFIX) for label in owners):
        return True
    shared = sum(owners[label] > 1 for own in labels for label in own)
    skipped = sum(len(own) < Method.min_instances or len(set(own)) == 1 for own in labels)
    return 2 * shared > sum(map(len, labels)) and 2 * skipped > len(labels)


def _with_preposition_set(dataset: Dataset) -> Dataset:
    assert isinstance(dataset.values, csr_array)
    values = dataset.values.astype(np.float64)
    values.data *= (
        pl.select(feature_value(pl.lit(dataset.columns))).to_series().to_numpy()[values.indices]
    )
    sets = [("wfr", PREPOSITION), ("fer", PREPOSITION), ("combo", f"{PREPOSITION}:{PREPOSITION}")]
    described = dict.fromkeys(sets, "the preposition itself")
    return replace(dataset, values=values, descriptions={**dataset.descriptions, **described})
