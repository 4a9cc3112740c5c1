"""Two studies side by side, as polars frames."""

from dataclasses import asdict, dataclass, fields
from typing import Any

import polars as pl

from prepablate_engine.analysis import comparison
from prepablate_engine.analysis.scope import Scope
from prepablate_store.reader import Reader


@dataclass(frozen=True)
class Comparison:
    settings: pl.DataFrame
    """Those that differ."""
    scores: pl.DataFrame
    """Of all sets, on the instances that both score. It has no row if they cannot be paired."""
    sets: pl.DataFrame
    """Each set's rank and verdict in both."""


def compare(reader: Reader, first: str, second: str) -> Comparison:
    found = comparison.compare(*(Scope.of(reader, name, (), None) for name in (first, second)))
    return Comparison(
        pl.DataFrame(found.settings, ["setting", "first", "second"], orient="row"),
        _frame(found.scores, comparison.PairedScore),
        _frame(found.sets, comparison.SetMove),
    )


def _frame(records: list[Any], kind: Any) -> pl.DataFrame:
    names = [field.name for field in fields(kind)]
    return pl.DataFrame([asdict(each) for each in records], names, infer_schema_length=None)
