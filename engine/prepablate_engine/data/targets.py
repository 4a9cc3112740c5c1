"""Whether a column of labels holds classes or a measurement; and the weights of rows."""

import polars as pl

from prepablate_engine.data.column_types import ColumnType, Fault, is_whole, learn_type
from prepablate_engine.data.labels import MANY_LABELS
from prepablate_store.errors import SettingError, mention

# Half-stars and section numbers have fractions too, but few values, and each of them often.
FEW_LABELS = 10
ROWS_OF_A_CLASS = 2


def measurement_type(training: pl.Series, task: str | None) -> tuple[ColumnType | None, list[str]]:
    """How to read these training labels as numbers, if they are a measurement; and a note."""
    labels = training.drop_nulls()
    distinct = labels.unique(maintain_order=True)
    if task == "classification" or labels.is_empty() or (task is None and len(distinct) <= 2):
        return None, []
    found = learn_type(labels if len(distinct) <= MANY_LABELS else distinct, typed=True)[0]
    if found.kind != "numbers":
        if task is None:
            return None, []
        return _as_numbers(labels, "label", "a regression needs numbers to predict"), []
    numbers = min(found.readings(distinct).values(), key=pl.Series.null_count).drop_nulls()
    if task is None and not _is_measurement(numbers, len(labels)):
        change = f"{mention('task')} regression would take them as a measurement"
        return None, [f"the label's {numbers.n_unique()} numbers are taken as classes; {change}"]
    if task is None and is_whole(numbers):
        change = f"{mention('task')} classification would take them as classes"
        return found, [f"the label's whole numbers are taken as a measurement; {change}"]
    return found, []


def _is_measurement(distinct: pl.Series, rows: int) -> bool:
    count, has_fractions = distinct.n_unique(), not is_whole(distinct)
    signs = has_fractions, count > FEW_LABELS, rows < ROWS_OF_A_CLASS * count
    return count > MANY_LABELS or sum(signs) >= 2


def _as_numbers(cells: pl.Series, setting: str, need: str) -> ColumnType:
    """For a column that must hold numbers, although it does not look it. Reading finds the slip."""
    if 2 * cells.cast(pl.Float64, strict=False).count() <= cells.count():
        example = cells.filter(cells.cast(pl.Float64, strict=False).is_null()).drop_nulls()[0]
        raise SettingError(setting, f"{need}, and this column has such as {example[:40]!r}")
    return ColumnType(cells.name, "numbers", (".",))


def read_targets(labels: pl.Series, numbers: ColumnType, fault: Fault) -> pl.Series:
    """Null where a label is missing."""
    return numbers.read(labels, _reworded(fault, labels.name))


def _reworded(fault: Fault, use: str) -> Fault:
    """This column is named after its use here, which is not the name that the user knows."""
    return lambda row, cause: fault(row, cause.replace(f"column {use!r}", f"column of {use}s"))


def read_weights(cells: pl.Series, training_rows: int, fault: Fault) -> pl.Series:
    """From text. If no scored row has a weight, they all count alike."""
    found = learn_type(training := cells.head(training_rows), typed=True)[0]
    if found.kind != "numbers":
        found = _as_numbers(training, "weight_column", "weights are numbers")
    weights = found.read(cells, _reworded(fault, cells.name))
    if not weights.slice(training_rows).count():
        weights = weights.head(training_rows).extend_constant(1.0, len(cells) - training_rows)
    if weights.has_nulls():
        raise fault(weights.is_null().arg_true()[0], "the row has no weight")
    if not weights.head(training_rows).abs().sum():
        raise SettingError("weight_column", "every training row's weight is zero")
    if (negative := weights < 0).any():
        raise fault(row := negative.arg_true()[0], f"the weight {cells[row]} is below 0")
    return weights
