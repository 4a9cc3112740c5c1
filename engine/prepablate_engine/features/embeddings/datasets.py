"""The preposition's vector as one more set of a dataset of sentences."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import polars as pl
from scipy.sparse import csr_array

from prepablate_engine.data.dataset import Dataset, Grouping
from prepablate_engine.data.vectors import Vectors, WithVectors
from prepablate_engine.features.embeddings import SET, VECTOR_COLUMN
from prepablate_engine.features.embeddings.embedder import Embedder, unbracketed
from prepablate_engine.features.embeddings.hub import require_libraries
from prepablate_engine.features.embeddings.model import Marked
from prepablate_store.errors import SettingError

SQUARED_LENGTH = 384
"""A standardised vector is scaled to this on average, and so weighs like that many features."""
INTERCEPT_FEATURE = 10
"""The value of a constant feature that comes with the vectors. The paper's SVM has no intercept,
and centred vectors alone could not favour a common sense."""


def with_embeddings(datasets: Iterable[Dataset], model: str) -> list[Dataset]:
    """Every dataset is read, and so checked, before the model is fetched or run."""
    require_libraries()
    read = list(datasets)
    sentences = list(map(_sentences, read))
    if not any(sentences):
        return read
    embedder = Embedder(model)
    pairs = zip(read, embedder.vectors(sentences), strict=True)
    return [with_vectors(dataset, vectors, model, embedder.origin) for dataset, vectors in pairs]


def _sentences(dataset: Dataset) -> list[Marked | None]:
    sentences = unbracketed(dataset.instances["sentence"].to_list(), dataset.name)
    if sentences and not any(sentences):
        raise SettingError(
            "embeddings",
            f"{dataset.name} has no sentences. Give a corpus, or feature files from `prepablate "
            "extract`, which have their sentences beside them",
        )
    named = sum(
        each.text[slice(*each.spans[0])].lower() in labels
        for each, labels in zip(sentences, dataset.instances["labels"].to_list(), strict=True)
        if each
    )
    if 4 * named > len(sentences):
        raise SettingError(
            "embeddings",
            f"in {dataset.name} the label is the marked word itself, which its vector would give "
            "away. To see a pretrained model choose prepositions, use `prepablate choice evaluate`",
        )
    return sentences


def with_vectors(
    dataset: Dataset, vectors: Vectors, model: str | None, origin: str | None
) -> Dataset:
    """`vectors` has a row for each instance, and replaces any that the dataset has."""
    matrix = dataset.values.matrix if isinstance(dataset.values, WithVectors) else dataset.values
    assert isinstance(matrix, csr_array)
    names = dataset.columns.head(matrix.shape[1])
    if names.str.contains(f"^({SET}|[^:]+:{SET}):").any():
        raise SettingError("embeddings", f"its set is named {SET}, and so is a rule. Rename that")
    groupings, descriptions = {}, dict(dataset.descriptions)
    for by, grouping in dataset.groupings.items():
        name = f"{SET}:{SET}" if by == "combo" else SET
        of_column = pl.Series(grouping.sets, dtype=pl.String)[grouping.set_of_column[: len(names)]]
        groupings[by] = Grouping.from_names(of_column.append(pl.Series([name])))
        descriptions[by, name] = f"vector from {Path(model or 'a file').name}"
    weight = (SQUARED_LENGTH / vectors.shape[1]) ** 0.5
    return replace(
        dataset,
        values=WithVectors(
            matrix, names, {VECTOR_COLUMN: vectors}, weight, model, origin, INTERCEPT_FEATURE
        ),
        columns=pl.concat([names, pl.Series([VECTOR_COLUMN])]),
        groupings=groupings,
        descriptions=descriptions,
    )
