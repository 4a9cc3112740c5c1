"""Feature files: one instance a line, its identifier, label and features each followed by 0x18."""

from collections.abc import Collection, Iterator
from itertools import chain
from pathlib import Path

import polars as pl

from prepablate_engine.data.dataset import Dataset
from prepablate_engine.features.datasets import feature_dataset
from prepablate_engine.features.embeddings.datasets import with_vectors
from prepablate_engine.features.embeddings.files import vectors_beside
from prepablate_engine.features.writer import SENTENCES_SUFFIX, SEPARATOR
from prepablate_engine.files.opening import dataset_name, read_lines
from prepablate_engine.machine import require_memory
from prepablate_engine.readers.pairing import Files, pair
from prepablate_engine.settings import Inputs
from prepablate_store.errors import InputError, mention

# Making a dataset of a file takes about this many times its size.
MEMORY_FACTOR = 7


def read(files: Files, inputs: Inputs, wanted: Collection[str] | None) -> Iterator[Dataset]:
    for name, paths in pair(files, wanted).items():
        frames = {role: pl.concat(map(read_feature_file, paths[role])) for role in paths}
        dataset = feature_dataset(name, frames, inputs.drop_labels)
        # A model that is named takes the place of any vectors beside the files.
        own_files = () if inputs.extraction.embeddings else chain(*paths.values())
        stored = vectors_beside(own_files, dataset.instances)
        yield with_vectors(dataset, *stored) if stored else dataset


def read_feature_file(path: Path) -> pl.DataFrame:
    """One row per instance, with the columns that `feature_dataset` takes."""
    text = read_lines(path)
    require_memory(MEMORY_FACTOR * sum(map(len, text)), f"Reading {path}")
    lines = (
        pl.DataFrame({"text": text})
        .with_row_index("line", offset=1)
        .with_columns(pl.col("text").str.strip_chars(" \t"))
        .filter(pl.col("text") != "")
    )
    del text
    _check_lines(path, lines)
    fields = pl.col("fields").list
    instances = lines.select(
        "line", fields=pl.col("text").str.strip_chars_end(SEPARATOR).str.split(SEPARATOR)
    ).select(
        "line",
        file=pl.lit(str(path)),
        identifier=fields.first(),
        label=fields.get(1, null_on_oob=True).fill_null(""),
        features=fields.slice(2),
    )
    return instances.hstack(_sentences_beside(path, instances["identifier"]))


def _check_lines(path: Path, lines: pl.DataFrame) -> None:
    if lines.is_empty():
        raise InputError(path, "the file is empty")
    text = lines["text"]
    if (plain := ~text.str.contains(SEPARATOR, literal=True)).any():
        cause = "the line has no byte 0x18 between its fields"
        if plain.all():
            cause = (
                f"this is not a feature file, whose fields end in byte 0x18. A table needs "
                f"{mention('label')}, "
                "and other formats their usual suffix"
            )
        raise InputError(path, cause, lines["line"][plain.arg_true()[0]])
    # Some programs put 0x18 only between fields, and then no line ends in one.
    if text[0].endswith(SEPARATOR) and (cut := ~text.str.ends_with(SEPARATOR)).any():
        cause = "the line is truncated: its last field does not end in byte 0x18"
        raise InputError(path, cause, lines["line"][cut.arg_true()[0]])


def _sentences_beside(path: Path, identifiers: pl.Series) -> pl.DataFrame:
    """Each instance's group and sentence, from the table that `extract` writes, if it is there."""
    table = path.with_name(dataset_name(path) + SENTENCES_SUFFIX)
    known: dict[str, list[tuple[str | None, str | None]]] = {}
    if table.exists():
        for number, line in enumerate(read_lines(table)[1:], 2):
            if not line.strip():
                continue
            if len(fields := line.split("\t")) != 3:
                raise InputError(table, "expected identifier, group and sentence", number)
            known.setdefault(fields[0], []).append((fields[1] or None, fields[2] or None))
    # An identifier may repeat, and then its sentences come in order.
    unused = {identifier: iter(rows) for identifier, rows in known.items()}
    rows = [next(unused.get(identifier, iter(())), (None, None)) for identifier in identifiers]
    return pl.DataFrame(rows, schema={"group": pl.String, "sentence": pl.String}, orient="row")
