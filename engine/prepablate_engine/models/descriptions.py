"""A user's table of what each label means."""

from pathlib import Path

import polars as pl

from prepablate_engine.features.corpora.instance import plain_name
from prepablate_engine.files.named_columns import read_columns
from prepablate_engine.files.names import folded
from prepablate_store.errors import InputError

Descriptions = dict[tuple[str, str], str]
"""By preposition or dataset, which is empty if the description holds for all, and by label."""

_REQUIRED = {"label": ("label", "sense"), "text": ("description", "definition", "gloss", "meaning")}
_OPTIONAL = {"owner": ("preposition", "prep", "dataset")}


def read_descriptions(path: Path) -> Descriptions:
    known: Descriptions = {}
    for line, row in read_columns(path, _REQUIRED, _OPTIONAL):
        if known.setdefault(_key(row["owner"], row["label"]), row["text"]) != row["text"]:
            cause = f"the label {row['label']!r} already has another description"
            hint = "" if row["owner"] else ". Tell them apart in a column preposition or dataset"
            raise InputError(path, cause + hint, line)
    return known


def with_descriptions(rows: pl.DataFrame, known: Descriptions) -> pl.DataFrame:
    rows = rows.with_columns(owner=pl.coalesce(n for n in ("preposition", "dataset") if n in rows))
    pairs = rows.select("owner", "label").drop_nulls().unique()
    texts = [
        known.get(_key(owner, label)) or known.get(_key("", label))
        for owner, label in pairs.iter_rows()
    ]
    pairs = pairs.with_columns(description=pl.Series(texts, dtype=pl.String))
    return rows.join(pairs, ["owner", "label"], "left", maintain_order="left")


def _key(owner: str, label: str) -> tuple[str, str]:
    # A corpus's sense `time span` is trained on as `time_span`.
    return plain_name(owner), folded(label.replace("_", " "))
