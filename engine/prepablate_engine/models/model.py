"""A trained model: a classifier for each of a study's datasets, and how to read new data."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from prepablate_engine.data.column_types import ColumnType
from prepablate_engine.data.containers import take_rows
from prepablate_engine.data.encoding import CategoryRule
from prepablate_engine.data.vectors import VectorRule, Vectors, with_scaled
from prepablate_engine.features.embeddings.embedder import Embedder
from prepablate_engine.files.names import some
from prepablate_engine.models.calibration import Calibration
from prepablate_engine.models.predictors import Outputs, Predictor
from prepablate_engine.settings import Inputs
from prepablate_engine.wording import counted
from prepablate_store.errors import SettingError, UserError

# Instances are encoded and scored in blocks of about this many numbers.
BLOCK_CELLS = 1 << 21


@dataclass(frozen=True)
class Classifier:
    labels: list[str]
    """In the order of the predictor's outputs."""
    columns: pl.Series
    """Those of the dataset that are in the kept sets."""
    column_types: list[ColumnType]
    """For a table, one for each of `columns`."""
    predictor: Predictor
    calibration: Calibration
    instances: int
    """How many it was trained on."""
    studied: bool
    """False if the study skipped its dataset, and so left it out of its scores."""
    positive: str | None = None
    """The label that the study's metric is about, if it is about one."""
    vector_rules: Sequence[VectorRule] = ()
    """How to scale each column of vectors. Those are the last of `columns`."""

    @property
    def is_regression(self) -> bool:
        """Its one output, which has no name, is then the number that it predicts."""
        return self.labels == [""]

    def outputs(self, instances: Any) -> Iterator[Outputs]:
        """Block by block. `instances` has the values of `columns`, in their order."""
        step = max(256, BLOCK_CELLS // max(len(self.columns), len(self.labels)))
        for first in range(0, instances.shape[0], step):
            yield self.predictor.outputs(take_rows(instances, slice(first, first + step)))

    @cached_property
    def categories(self) -> dict[str, list[str]]:
        """Those that training had, for each column that the model encodes as categories."""
        rules = self.predictor.encoding.rules if self.predictor.encoding else []
        return {rule.column: rule.values for rule in rules if isinstance(rule, CategoryRule)}

    def unseen_categories(self, values: pl.DataFrame) -> Iterator[str]:
        """A note for each column that has any."""
        for column, known in self.categories.items():
            if len(unseen := values[column].filter(~values[column].is_in(known))):
                yield (
                    f"In {counted(len(unseen), 'row')}, the column {column!r} has a value "
                    f"that training lacked, and so says nothing: {some(sorted(unseen.unique()))}."
                )

    @cached_property
    def _column_names(self) -> pl.Enum:
        return pl.Enum(self.columns)

    def matrix(self, entries: pl.DataFrame, rows: int, vectors: Mapping[str, Vectors]) -> csr_array:
        """From entries with a `row`, a `name` and perhaps a `value`. Other names are ignored."""
        place = pl.col("name").cast(self._column_names, strict=False).to_physical()
        known = entries.with_columns(name=place).drop_nulls("name")
        places = tuple(known[axis].cast(pl.Int32).to_numpy() for axis in ("row", "name"))
        # As booleans, a feature that an instance has twice still counts once.
        values = known["value"].to_numpy() if "value" in known else np.ones(len(known), bool)
        matrix = csr_array((values, places), shape=(rows, len(self.columns)))
        if not self.vector_rules:
            return matrix
        return with_scaled(matrix[:, : -len(self.vector_rules)], self.vector_rules, vectors)


@dataclass(frozen=True)
class Model:
    study: str
    grouping: str
    sets: list[str]
    metric: str
    input_kind: str
    """The name of the kind of file that it was trained on, or empty for data from memory."""
    inputs: Inputs
    """How that was read, without its paths. The rules are only those that `sets` need."""
    prepositions: list[str]
    """Those that a model of senses knows."""
    classifiers: dict[str, Classifier]
    vector_origin: str | None = None
    """Tells the pretrained model whose vectors it keeps from any other."""

    @cached_property
    def embedder(self) -> Embedder:
        if not (name := self.inputs.extraction.embeddings):
            raise UserError(
                "The model was trained on vectors of unknown origin. Give it feature files that "
                "have such vectors beside them."
            )
        if (embedder := Embedder(name)).origin != self.vector_origin:
            cause = f"the files of {name} are not those that the model was trained with"
            raise SettingError("embeddings", f"{cause}. Give those, or train it again")
        return embedder

    @property
    def is_of_senses(self) -> bool:
        """Such a model takes feature files, corpora and text, whichever it was trained on."""
        return bool(self.prepositions)

    def with_extraction(self, changes: Mapping[str, Any]) -> Self:
        """With rules or lexicons from other places. A change that is empty is none."""
        given = {name: value for name, value in changes.items() if value}
        extraction = replace(self.inputs.extraction, **given)
        return replace(self, inputs=replace(self.inputs, extraction=extraction))
