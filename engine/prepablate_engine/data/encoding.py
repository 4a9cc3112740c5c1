"""A table's columns as numbers, by rules that are fitted on the training rows alone.

The result is that of scikit-learn's `SimpleImputer(strategy="median", add_indicator=True)` and
`StandardScaler` on numbers, and of `OneHotEncoder(handle_unknown="ignore")` on the rest. Columns
keep the table's order, and the indicator of a column's gaps comes straight after its numbers.
A vector becomes as many numbers as it has dimensions, and free text a number for each word.
"""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack

from prepablate_engine.arrays import Floats, Indices
from prepablate_engine.data.vectors import MISSING, VectorRule
from prepablate_engine.data.words import TEXT, WordRule

# A table that its indicators widen by more than this factor is encoded sparsely.
DENSE_WIDENING = 8
# With more cells than this, a table is sparse as soon as that saves a good part of its memory.
MANY_CELLS = 25_000_000
# Work is done on this many cells at a time, so that the result is the only whole copy.
BLOCK_CELLS = 1_000_000


@dataclass(frozen=True)
class Encoded:
    """A fold's instances as numbers."""

    train: csr_array | Floats
    test: csr_array | Floats
    source: Indices
    """For each column, the dataset's column that it came from."""
    names: list[str] | None = None
    """Each column's name, unless they are the dataset's own columns."""
    encoding: "Encoding | None" = None
    """What made them, if they were a frame."""

    def seen_in_training(self) -> NDArray[np.bool_]:
        """A column that is all zeros in training is no feature of this fold."""
        return np.asarray((self.train != 0).sum(axis=0)) > 0


@dataclass(frozen=True)
class NumberRule:
    """A number becomes `(number - mean) / deviation`."""

    column: str
    median: float | None
    """Fills gaps. If training had no number at all, this is `None` and every row gives 0."""
    mean: float
    deviation: float
    gap_share: float
    """Of the training rows. Above 0, a second column tells gaps from numbers."""

    @property
    def names(self) -> list[str]:
        return [self.column, f"{self.column}={MISSING}"] if self.gap_share else [self.column]


@dataclass(frozen=True)
class CategoryRule:
    """Each value that training had gets an indicator. Any other value gives only zeros."""

    column: str
    values: list[str]
    has_gaps: bool
    """If so, being missing is one more value, and the last."""

    @classmethod
    def fit(cls, training: pl.Series) -> Self:
        seen = training.cast(pl.String).unique()
        return cls(training.name, seen.drop_nulls().sort().to_list(), seen.has_nulls())

    @property
    def names(self) -> list[str]:
        return [f"{self.column}={value}" for value in self.values + [MISSING] * self.has_gaps]

    @cached_property
    def _dtype(self) -> pl.Enum:
        return pl.Enum(self.values)

    def codes(self, cells: pl.Series) -> NDArray[np.int32]:
        """For each cell, its place in `names`, or -1."""
        known = cells.cast(pl.String).cast(self._dtype, strict=False).to_physical()
        codes = known.cast(pl.Int32).fill_null(-1).to_numpy(writable=True)
        if self.has_gaps:
            codes[cells.is_null().to_numpy()] = len(self.values)
        return codes


Rule = NumberRule | CategoryRule | VectorRule | WordRule
# In JSON, each kind of rule but that for numbers is known by a field that only it has.
_RULE_WITH = {"values": CategoryRule, "means": VectorRule, "words": WordRule}


@dataclass(frozen=True)
class Encoding:
    """What training rows taught about a frame's columns. It can be saved, and applied to others."""

    rules: list[Rule]
    """One for each column, in order."""
    standardise: bool
    keep_gaps: bool
    """Whether a gap among numbers stays NaN, with no indicator."""
    sparse: bool

    @classmethod
    def fit(
        cls,
        frame: pl.DataFrame,
        rows: Indices,
        *,
        standardise: bool = True,
        keep_gaps: bool = False,
    ) -> Self:
        numeric = [place for place, dtype in enumerate(frame.dtypes) if dtype.is_numeric()]
        rule_at: dict[int, Rule] = {
            place: VectorRule.fit(each.name, each.gather(rows).to_numpy(), standardise=standardise)
            for place, each in enumerate(frame)
            if each.dtype == pl.Array
        }
        cells = frame.width + sum(len(rule.names) - 1 for rule in rule_at.values())
        texts = [place for place, dtype in enumerate(frame.dtypes) if dtype == TEXT]
        rule_at |= {place: WordRule.fit(frame.to_series(place).gather(rows)) for place in texts}
        for block in _blocks(len(numeric), frame.height):
            fitted = _number_rules(frame[:, numeric[block]], rows, standardise, keep_gaps)
            rule_at.update(zip(numeric[block], fitted, strict=True))
        rules = [
            rule_at.get(place) or CategoryRule.fit(frame.to_series(place).gather(rows))
            for place in range(frame.width)
        ]
        width = sum(len(rule.names) for rule in rules)
        widening = 2 if len(rows) * width > MANY_CELLS else DENSE_WIDENING
        return cls(rules, standardise, keep_gaps, sparse=width > widening * cells)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        rules = [
            next((kind for key, kind in _RULE_WITH.items() if key in rule), NumberRule)(**rule)
            for rule in saved["rules"]
        ]
        return cls(**{**saved, "rules": rules})

    @cached_property
    def names(self) -> list[str]:
        return [name for rule in self.rules for name in rule.names]

    @cached_property
    def source(self) -> Indices:
        """For each encoded column, the frame's column that it comes from."""
        return np.repeat(np.arange(len(self.rules)), [len(rule.names) for rule in self.rules])

    def apply(self, frame: pl.DataFrame, rows: Indices) -> csr_array | Floats:
        """`frame` has the columns of `rules`, in their order."""
        texts = {at: r for at, r in enumerate(self.rules) if isinstance(r, WordRule)}
        if not texts:
            return self._without_text(frame, rows)
        blocks = [rule.apply(frame.to_series(at).gather(rows)) for at, rule in texts.items()]
        if others := [at for at in range(len(self.rules)) if at not in texts]:
            rest = replace(self, rules=[self.rules[at] for at in others])
            blocks.append(csr_array(rest.apply(frame[:, others], rows)))
        places = np.argsort(np.isin(self.source, others), kind="stable")
        matrix = hstack(blocks, format="csr")[:, places.argsort()].sorted_indices()
        return matrix if self.sparse else matrix.toarray()

    def _without_text(self, frame: pl.DataFrame, rows: Indices) -> csr_array | Floats:
        first = np.searchsorted(self.source, np.arange(len(self.rules)))
        categories = {at: r for at, r in enumerate(self.rules) if isinstance(r, CategoryRule)}
        numbers = {at: r for at, r in enumerate(self.rules) if isinstance(r, NumberRule)}
        vectors = {at: r for at, r in enumerate(self.rules) if isinstance(r, VectorRule)}
        gapped = [place for place, rule in numbers.items() if rule.gap_share]
        # Every row has an entry for each number, dimension, indicator of gaps and category.
        number_columns = np.concatenate([first[list(numbers)], first[gapped] + 1])
        full_columns = np.r_[number_columns, np.flatnonzero(np.isin(self.source, list(vectors)))]
        entry_columns = np.union1d(first, full_columns) if self.sparse else None
        width = len(self.source) if entry_columns is None else len(entry_columns)
        entries = np.zeros((len(rows), width))
        if entry_columns is not None:
            columns = np.tile(entry_columns.astype(np.int32), (len(rows), 1))
            number_columns = np.searchsorted(entry_columns, number_columns)
            first = np.searchsorted(entry_columns, first)
        for block in _blocks(len(rows), width if vectors else frame.width):
            part, filled = frame[rows[block]], entries[block]
            if numbers:
                scaled = self._scaled(_floats(part[:, list(numbers)]), list(numbers.values()))
                filled[:, slice(None) if len(numbers) == width else number_columns] = scaled
            for place, vector_rule in vectors.items():
                scaled = vector_rule.apply(part.to_series(place).to_numpy())
                filled[:, first[place] : first[place] + scaled.shape[1]] = scaled
            for place, rule in categories.items():
                codes = rule.codes(part.to_series(place))
                if self.sparse:
                    filled[:, first[place]] = codes >= 0
                    columns[block, first[place]] += np.maximum(codes, 0)
                else:
                    filled[np.arange(len(codes)), first[place] + np.maximum(codes, 0)] = codes >= 0
        if not self.sparse:
            return entries
        row_ends = np.arange(0, columns.size + 1, width, dtype=np.int32)
        shape = len(rows), len(self.source)
        matrix = csr_array((entries.ravel(), columns.ravel(), row_ends), shape)
        matrix.eliminate_zeros()
        return matrix

    def _scaled(self, numbers: Floats, rules: list[NumberRule]) -> Floats:
        """The numbers, and after all of them the indicators of their gaps."""
        median, mean, deviation, share = np.array(
            [(rule.median, rule.mean, rule.deviation, rule.gap_share) for rule in rules], float
        ).T
        gaps = np.isnan(numbers)
        scaled = (numbers if self.keep_gaps else np.where(gaps, median, numbers)) - mean
        scaled /= deviation
        scaled[:, np.isnan(median)] = 0
        if not share.any():
            return scaled
        indicators, share = gaps[:, share > 0], share[share > 0]
        if self.standardise:
            return np.hstack([scaled, (indicators - share) / np.sqrt(share * (1 - share))])
        return np.hstack([scaled, indicators])


def encode_frame(
    frame: pl.DataFrame,
    train_rows: Indices,
    test_rows: Indices,
    *,
    standardise: bool = True,
    keep_gaps: bool = False,
) -> Encoded:
    encoding = Encoding.fit(frame, train_rows, standardise=standardise, keep_gaps=keep_gaps)
    train, test = encoding.apply(frame, train_rows), encoding.apply(frame, test_rows)
    return Encoded(train, test, encoding.source, encoding.names, encoding)


def _blocks(count: int, cells_each: int) -> Iterator[slice]:
    step = max(1, BLOCK_CELLS // max(1, cells_each))
    return (slice(start, start + step) for start in range(0, count, step))


def _floats(frame: pl.DataFrame) -> Floats:
    return frame.to_numpy().astype(np.float64, copy=False)


def _number_rules(
    frame: pl.DataFrame, rows: Indices, standardise: bool, keep_gaps: bool
) -> Iterator[NumberRule]:
    # With a row for each column, a column's sums do not depend on which others are in its block.
    numbers = _floats(frame).T.take(rows, axis=1)
    gaps = np.isnan(numbers)
    known = len(rows) - gaps.sum(axis=1)
    # Sorting puts the gaps last, and is faster than `np.median`.
    ordered, each = np.sort(numbers, axis=1), np.arange(len(numbers))
    median = (ordered[each, (known - 1) // 2] + ordered[each, known // 2]) / 2
    mean, deviation = np.zeros(len(numbers)), np.ones(len(numbers))
    if standardise:
        count = np.maximum(known, 1) if keep_gaps else len(rows)
        # Measured from the median, a constant is exactly 0, and no rounding error is scaled up.
        numbers -= median[:, None]
        numbers[gaps] = 0
        shift = numbers.sum(axis=1) / count
        numbers -= shift[:, None]
        if keep_gaps:
            numbers[gaps] = 0
        mean = np.nan_to_num(median) + shift
        deviation = np.sqrt(np.square(numbers, out=numbers).sum(axis=1) / count)
        deviation[deviation == 0] = 1
    share = np.where((known == 0) | keep_gaps, 0, 1 - known / len(rows))
    medians = [None if np.isnan(value) else value for value in median.tolist()]
    return map(
        NumberRule, frame.columns, medians, mean.tolist(), deviation.tolist(), share.tolist()
    )
