"""The table of vectors that `extract` writes beside a feature file, so that it needs no model."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from prepablate_engine.data.vectors import (
    Vectors,
    as_column,
    read_vectors,
    usual_length,
)
from prepablate_engine.features.embeddings.embedder import Embedder, unbracketed
from prepablate_engine.features.writer import SENTENCES_SUFFIX, VECTORS_SUFFIX
from prepablate_engine.files.opening import dataset_name, read_bytes, read_lines
from prepablate_store.errors import InputError, mention

_KEY = ["identifier", "sentence"]


class StoredVectors(NamedTuple):
    vectors: Vectors
    model: str | None
    origin: str | None
    """Both are lost if another program writes the table anew. Its numbers then identify it."""


def write_vectors(folder: Path, model: str) -> None:
    """For each table of sentences in `folder`."""
    tables = {}
    for path in sorted(folder.glob(f"*{SENTENCES_SUFFIX}")):
        fields = (line.split("\t") for line in read_lines(path)[1:] if line)
        rows = [(identifier, sentence) for identifier, _group, sentence in fields]
        tables[path.name.removesuffix(SENTENCES_SUFFIX)] = pl.DataFrame(rows, _KEY, orient="row")
    embedder = Embedder(model)
    marked = [unbracketed(table["sentence"].to_list(), name) for name, table in tables.items()]
    for name, vectors in zip(tables, embedder.vectors(marked), strict=True):
        tables[name].with_columns(as_column("vector", vectors)).write_parquet(
            folder / f"{name}{VECTORS_SUFFIX}", metadata={"model": model, "origin": embedder.origin}
        )


def vectors_beside(feature_files: Iterable[Path], instances: pl.DataFrame) -> StoredVectors | None:
    """Those of these instances, unless none of their files has any."""
    paths = [file.with_name(dataset_name(file) + VECTORS_SUFFIX) for file in feature_files]
    if not any(map(Path.exists, paths)):
        return None
    remedy = f"Extract all the files with the same {mention('embeddings')}"
    tables, models = [], {}
    for path in paths:
        if not path.exists():
            raise InputError(path, f"it is missing, but other files have vectors. {remedy}")
        try:
            content = read_bytes(path)
            table = pl.read_parquet(content).select(
                pl.col(_KEY).cast(pl.String), pl.col("vector").cast(pl.List(pl.Float32))
            )
            about = pl.read_parquet_metadata(content)
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
            raise InputError(path, f"this is no table of vectors. {remedy}") from error
        models[about.get("origin")] = about.get("model")
        if len(models) > 1:
            raise InputError(path, f"its vectors are from another model than others'. {remedy}")
        tables.append(table.with_row_index("line", 1).with_columns(file=pl.lit(str(path))))
    known = pl.concat(tables).unique(_KEY, keep="first")
    found = instances.select(_KEY).join(known, on=_KEY, how="left", maintain_order="left")
    for lost in found.filter(pl.col("file").is_null())["identifier"].head(1):
        raise InputError(paths[0], f"the instance {lost} has no vector. {remedy}")
    vectors = read_vectors(
        found["vector"],
        usual_length(known["vector"]),
        lambda row, cause: InputError(found["file"][row], cause, found["line"][row]),
    )
    [(origin, model)] = models.items()
    return StoredVectors(vectors.astype(np.float32), model, origin)
