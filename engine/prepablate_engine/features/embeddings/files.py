"""The table of vectors that `extract` writes beside a feature file, so that it needs no model."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import polars as pl

from prepablate_engine.data.dataset import Dataset
from prepablate_engine.data.vectors import as_column, holds_vectors, read_vectors, usual_length
from prepablate_engine.features.embeddings.datasets import with_vectors
from prepablate_engine.features.embeddings.embedder import embed, unbracketed
from prepablate_engine.features.embeddings.hub import ModelFiles
from prepablate_engine.features.writer import SENTENCES_SUFFIX, VECTORS_SUFFIX
from prepablate_engine.files.opening import dataset_name, read_lines
from prepablate_store.errors import InputError, mention

_KEY = ["identifier", "sentence"]


def write_vectors(folder: Path, model: ModelFiles) -> None:
    """For each table of sentences in `folder`."""
    tables = {}
    for path in sorted(folder.glob(f"*{SENTENCES_SUFFIX}")):
        rows = [line.split("\t")[::2] for line in read_lines(path)[1:] if line]
        tables[path.name.removesuffix(SENTENCES_SUFFIX)] = pl.DataFrame(rows, _KEY, orient="row")
    marked = [m for name in tables for m in unbracketed(tables[name]["sentence"].to_list(), name)]
    ends = np.cumsum([len(table) for table in tables.values()])
    for name, vectors in zip(tables, np.split(embed(marked, model), ends[:-1]), strict=True):
        table = tables[name].with_columns(as_column("vector", vectors))
        table.write_parquet(folder / f"{name}{VECTORS_SUFFIX}", metadata={"model": model.name})


def with_vectors_beside(dataset: Dataset, feature_files: Iterable[Path]) -> Dataset:
    """The dataset as it is, if none of its files has vectors."""
    paths = [file.with_name(dataset_name(file) + VECTORS_SUFFIX) for file in feature_files]
    if not any(map(Path.exists, paths)):
        return dataset
    model, table = _read_tables(paths)
    found = dataset.instances.join(table, on=_KEY, how="left", maintain_order="left")
    if found["file"].has_nulls():
        lost = found.filter(pl.col("file").is_null())["identifier"][0]
        raise InputError(paths[0], f"the instance {lost} has no vector. Extract the files again")
    vectors = read_vectors(
        found["vector"],
        usual_length(found["vector"]),
        lambda row, cause: InputError(found["file"][row], cause, found["line"][row]),
    )
    return with_vectors(dataset, vectors.astype(np.float32), model)


def _read_tables(paths: Sequence[Path]) -> tuple[str, pl.DataFrame]:
    """The name of their model, and their rows."""
    remedy = f"Extract all the files with the same {mention('embeddings')}"
    tables, models = [], set()
    for path in paths:
        if not path.exists():
            raise InputError(path, f"it is missing, but other files have vectors. {remedy}")
        try:
            table = pl.read_parquet(path.read_bytes(), columns=[*_KEY, "vector"])
            models.add(pl.read_parquet_metadata(path).get("model", "a file"))
        except (OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
            raise InputError(path, f"this is no table of vectors. {remedy}") from error
        if len(models) > 1 or not holds_vectors(table["vector"]):
            raise InputError(path, f"its vectors are not of the other files' kind. {remedy}")
        table = table.cast(dict.fromkeys(_KEY, pl.String) | {"vector": pl.List(pl.Float32)})
        tables.append(table.with_row_index("line", 1).with_columns(file=pl.lit(str(path))))
    return models.pop(), pl.concat(tables).unique(_KEY, keep="first")
