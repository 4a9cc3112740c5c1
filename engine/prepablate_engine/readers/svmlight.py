"""svmlight and LIBSVM files: `label qid:group cost:weight index:value ... # comment`."""

from collections.abc import Collection, Iterator
from pathlib import Path

import polars as pl

from prepablate_engine.data.dataset import Dataset
from prepablate_engine.data.sets import ColumnRules
from prepablate_engine.files.names import Names
from prepablate_engine.readers.pairing import Files
from prepablate_engine.readers.sparse import SparseFile, sparse_datasets, sparse_lines
from prepablate_engine.settings import Inputs
from prepablate_store.errors import InputError, SettingError, mention

QUERY = "qid"
WEIGHT = "cost"
BLOCK_LINES = 5000


def read(files: Files, inputs: Inputs, wanted: Collection[str] | None) -> Iterator[Dataset]:
    for option, name in ("fold", inputs.fold_column), ("dataset", inputs.dataset_column):
        if name not in (None, QUERY):
            raise SettingError(f"{option}_column", f"in svmlight files it can only be {QUERY}")
    if inputs.weight_column not in (None, WEIGHT):
        raise SettingError("weight_column", f"in svmlight files it can only be {WEIGHT}")
    return sparse_datasets(files, inputs, wanted, read_file)


def read_file(path: Path, rules: ColumnRules) -> SparseFile:
    lines = (
        pl.DataFrame({"text": sparse_lines(path)})
        .with_row_index("line", offset=1)
        .filter(pl.col("text").str.contains(r"^\s*[^\s#]"))
    )
    if lines.is_empty():
        raise InputError(path, "the file holds no instance")
    # Splitting and checking take several times the memory of what they leave.
    blocks = [_read_lines(path, block, rules) for block in lines.iter_slices(BLOCK_LINES)]
    rows = pl.concat(block.rows for block in blocks)
    if rules.inputs.weight_column and not rows["weight"].count():
        raise InputError(path, f"no line has a {WEIGHT}")
    if not rows["weight"].count() or rules.matching(rules.inputs.ignore, Names([WEIGHT])):
        rows = rows.drop("weight")
    if any(use in rows and not rows[use].count() for use in ("group", "dataset")):
        raise InputError(path, f"no line has a {QUERY}")
    return SparseFile(rows, pl.concat(block.entries for block in blocks))


def _read_lines(path: Path, lines: pl.DataFrame, rules: ColumnRules) -> SparseFile:
    def refuse(faulty: pl.DataFrame, cause: str) -> None:
        for line, field in faulty.select("line", "field").head(1).iter_rows():
            raise InputError(path, cause.format(repr(field[:40])), line)

    fields = pl.col("text").str.replace("#.*", "").str.extract_all(r"\S+")
    lines = lines.select("line", field=fields)
    field = pl.col("field")
    labels = lines.with_columns(field.list.first())
    refuse(labels.filter(field.str.contains(":")), "the line starts with {}, and not with a label")
    refuse(labels.filter(field.str.contains(",")), "{} is not one label")

    parts = field.str.splitn(":", 2).struct
    entries = (
        lines.with_columns(field.list.slice(1))
        .explode("field")
        .drop_nulls("field")
        .with_columns(column=parts[0], text=parts[1])
        .with_columns(value=pl.col("text").cast(pl.Float64, strict=False))
    )
    queries = entries.filter(column=QUERY).select("line", query="text")
    refuse(
        entries.filter(pl.col("value").is_null() | (pl.col("column") == "")),
        "{} is not index:value",
    )
    refuse(entries.filter(~pl.struct("line", "column").is_first_distinct()), "{} repeats an index")
    # SVM-rank and its relatives put a number for a row's slack among the features.
    if not rules.matching(rules.inputs.ignore, Names(["sid"])):
        cause = "{} is about the row, and no feature. Leave sid out with "
        refuse(entries.filter(column="sid"), cause + mention("ignore"))

    rows = labels.select("line", identifier=None, label=field.str.strip_prefix("+"))
    weights = entries.filter(column=WEIGHT).select("line", weight="text")
    rows = rows.join(weights, "line", "left", maintain_order="left")
    for use, asked in ("group", rules.inputs.fold_column), ("dataset", rules.inputs.dataset_column):
        if asked:
            rows = rows.join(queries.rename({"query": use}), "line", "left", maintain_order="left")
    return SparseFile(
        rows.cast({"identifier": pl.String}),
        entries.filter(~pl.col("column").is_in([QUERY, WEIGHT])).select(
            "line", "column", "value", category=pl.lit(None, pl.String)
        ),
    )
