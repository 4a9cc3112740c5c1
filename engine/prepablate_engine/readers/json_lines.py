"""JSON Lines: an object a line, with a label and a dictionary of features.

The features are under the key `features` or, in a flat object, they are all its other keys.
A list of numbers is a vector.
"""

import json
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path
from types import NoneType
from typing import Any

import polars as pl

from prepablate_engine.data.column_types import CODE
from prepablate_engine.data.dataset import Dataset
from prepablate_engine.data.identifiers import MIN_ROWS, is_named_like_one
from prepablate_engine.data.sets import ColumnRules
from prepablate_engine.files.names import Names
from prepablate_engine.files.spellings import tidied
from prepablate_engine.readers.pairing import Files
from prepablate_engine.readers.sparse import SparseFile, sparse_datasets, sparse_lines
from prepablate_engine.settings import Inputs
from prepablate_store.errors import InputError, mention

LABEL_KEYS = ("label", "y")
FEATURE_KEYS = ("features", "x")
Vector = pl.Series
ENTRY_SCHEMA = pl.Schema(
    {"line": pl.Int64, "column": pl.String, "category": pl.String, "value": pl.Float64}
)


def read(files: Files, inputs: Inputs, wanted: Collection[str] | None) -> Iterator[Dataset]:
    return sparse_datasets(files, inputs, wanted, read_file)


def read_file(path: Path, rules: ColumnRules, *, needs_labels: bool = True) -> SparseFile:
    objects = dict(_objects(path))
    if not objects:
        raise InputError(path, "the file is empty")
    keys = Names(list({key: None for each in objects.values() for key in each}))
    special = _special_keys(path, keys, rules.inputs, needs_labels)
    nested = _features_key(keys, objects.values())
    identifier = _identifier_key(keys, objects.values(), special.values(), rules.inputs)
    key_of_use = {"identifier": identifier, "label": "", **special}
    rows: dict[str, list[str | None]] = {use: [] for use in key_of_use}
    entries: list[tuple[int, str, str | None, float]] = []
    vectors: dict[str, dict[int, Vector]] = defaultdict(dict)
    for line, each in objects.items():
        try:
            for use, values in rows.items():
                values.append(_text(each.get(key_of_use[use])))
            features = _features(each.get(nested)) if nested else each
            for key, value in features.items():
                if not nested and key in special.values():
                    continue
                if isinstance(value, Vector):
                    vectors[unicodedata.normalize("NFC", key)][line] = value
                entries += _entries(line, key, value)
        except (ValueError, OverflowError) as error:
            raise InputError(path, str(error), line) from error
    try:
        row_frame = pl.DataFrame(rows, schema=dict.fromkeys(rows, pl.String))
        entry_frame = pl.DataFrame(entries, ENTRY_SCHEMA, orient="row")
    except (UnicodeError, pl.exceptions.ComputeError) as error:
        raise InputError(path, "a \\u escape in it stands for no character") from error
    entry_frame = entry_frame.with_columns(
        pl.col("column").str.normalize("NFC"),
        category=tidied(entry_frame["category"]).fill_null(entry_frame["category"]),
    )
    for line, key, *_ in entry_frame.filter(pl.col("column").is_in(list(vectors))).iter_rows():
        if line not in vectors[key]:
            raise InputError(path, f"the feature {key!r} is a vector elsewhere, but not here", line)
    return SparseFile(
        row_frame.select(*map(tidied, row_frame), line=pl.Series(list(objects))),
        _settle_kinds(path, entry_frame, rules, identifier),
        {
            key: pl.Series([of_line.get(line) for line in objects], dtype=pl.List(pl.Float64))
            for key, of_line in vectors.items()
        },
        "" if nested else identifier,
    )


def _packing_vectors(pairs: dict[str, Any]) -> dict[str, Any]:
    """As Python's own numbers, a file's vectors would take four times the memory."""
    for key, value in pairs.items():
        if type(value) is list and value and set(map(type, value)) <= {int, float, NoneType}:
            pairs[key] = pl.Series(value, dtype=pl.Float64, strict=False)
    return pairs


_DECODER = json.JSONDecoder(object_hook=_packing_vectors)


def _objects(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    for line, text in enumerate(sparse_lines(path), 1):
        if not text.strip():
            continue
        try:
            parsed = _DECODER.decode(text)
        except (ValueError, RecursionError) as error:
            problem = getattr(error, "msg", "too long or deep")
            raise InputError(path, f"expected one JSON object a line ({problem})", line) from error
        if not isinstance(parsed, dict):
            raise InputError(path, "expected one JSON object a line", line)
        yield line, parsed


def _special_keys(path: Path, keys: Names, inputs: Inputs, needs_labels: bool) -> dict[str, str]:
    label = inputs.label or next((key for key in LABEL_KEYS if keys.find(key) is not None), "label")
    special = {}
    for use, name in {
        "label": label,
        "group": inputs.fold_column,
        "dataset": inputs.dataset_column,
        "weight": inputs.weight_column,
    }.items():
        if name is not None:
            if (place := keys.find(name)) is not None:
                special[use] = keys.names[place]
            elif needs_labels or use == "dataset":
                raise InputError(path, f"for the {use}, {keys.no_match(name)}")
    return special


def _identifier_key(
    keys: Names, objects: Collection[dict[str, Any]], taken: Collection[str], inputs: Inputs
) -> str:
    """The first key whose name and values are those of an identifier. Empty if there is none."""
    categorical = {place for pattern in inputs.categorical for place in keys.match(pattern)}
    for place, key in enumerate(keys.names):
        if key in taken or place in categorical or not is_named_like_one(key):
            continue
        values = [each.get(key) for each in objects]
        is_measured = any(isinstance(v, Vector) or (isinstance(v, float) and v % 1) for v in values)
        if key == "id" or (not is_measured and 2 * len(set(map(str, values))) > len(values)):
            return key
    return ""


def _features_key(keys: Names, objects: Collection[dict[str, Any]]) -> str | None:
    found = (keys.names[place] for place in map(keys.find, FEATURE_KEYS) if place is not None)
    nested = (
        key for key in found if any(isinstance(each.get(key), dict | list) for each in objects)
    )
    return next(nested, None)


def _features(listed: Any) -> dict[str, Any]:
    if isinstance(listed, list) and all(isinstance(name, str) for name in listed):
        return dict.fromkeys(listed, 1)
    if not isinstance(listed, dict):
        raise ValueError("its features must be an object, or a list of names")
    return listed


def _text(value: Any) -> str | None:
    if isinstance(value, dict | list | Vector):
        raise ValueError(f"expected one value, and not {json.dumps(value, default=list)[:40]}")
    return value if value is None or isinstance(value, str) else json.dumps(value)


def _entries(line: int, key: str, value: Any) -> list[tuple[int, str, str | None, float]]:
    if isinstance(value, int | float):
        return [(line, key, None, float(value))]
    if isinstance(value, Vector):
        return [(line, key, None, 1.0)]
    if value is None:
        return []
    categories = value if isinstance(value, list) else [value]
    if not all(isinstance(category, str) for category in categories):
        raise ValueError(f"the feature {key!r} must be a number or a text, or a list of either")
    return [(line, key, category, 1.0) for category in categories]


def _settle_kinds(
    path: Path, entries: pl.DataFrame, rules: ColumnRules, identifier: str
) -> pl.DataFrame:
    """Make categories of what `--categorical` names, and refuse other numbers in quotes."""
    columns = Names(entries["column"].unique().to_list())
    named = [columns.names[place] for place in rules.matching(rules.inputs.categorical, columns)]
    categorical, category = pl.col("column").is_in(named), pl.col("category")
    number = category.cast(pl.Float64, strict=False)
    codes = category.str.contains(CODE).any()
    all_numbers = (category.is_null() | number.is_not_null()).all() & ~codes
    measured = (category.n_unique() > MIN_ROWS) | (number % 1 != 0).any()
    suspect = (all_numbers & (measured | category.has_nulls())).over("column")
    quoted = entries.filter(
        suspect, category.is_not_null(), ~categorical, pl.col("column") != identifier
    )
    for line, key, text, _ in quoted.head(1).iter_rows():
        cause = f"the feature {key!r} has a number in quotes, {text[:40]!r}"
        raise InputError(
            path, f"{cause}. Remove them, or name it with {mention('categorical')}", line
        )
    value_as_text = pl.col("value").cast(pl.String).str.strip_suffix(".0")
    return entries.with_columns(
        category=pl.coalesce(category, pl.when(categorical).then(value_as_text)),
        value=pl.when(categorical).then(1.0).otherwise("value"),
    )
