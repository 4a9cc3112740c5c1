"""A study's trained model as a scikit-learn pipeline."""

import warnings
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NoReturn

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import Pipeline

from prepablate.conversion import as_matrix, as_series
from prepablate.errors import AblationError, python_errors
from prepablate_engine.data import containers
from prepablate_engine.data.column_types import ColumnType
from prepablate_engine.data.labels import as_in_a_script
from prepablate_engine.data.vectors import holds_vectors, read_vectors
from prepablate_engine.files.names import Names, literal, some
from prepablate_engine.models.model import Classifier
from prepablate_engine.models.training import Trained
from prepablate_store.errors import UserError


def as_pipeline(trained: Trained, label_values: Mapping[str, Any] | None) -> Pipeline:
    """`label_values` has each label as the user gave it, if the data came from memory."""
    [(name, classifier)] = trained.model.classifiers.items()
    if not trained.converged:
        warnings.warn("A fit did not converge.", ConvergenceWarning, stacklevel=3)
    columns = "columns", KeptColumns(classifier, trained.given_columns[name])
    if classifier.is_regression:
        return Pipeline([columns, ("regressor", TrainedRegressor(classifier))])
    labels = as_in_a_script(classifier.labels, label_values).tolist()
    if not label_values and all(name.lower() in ("true", "false") for name in classifier.labels):
        # pandas and polars read such a file's labels as booleans.
        labels = [name.lower() == "true" for name in labels]
    return Pipeline([columns, ("classifier", TrainedClassifier(classifier, labels))])


class _AlreadyFitted(BaseEstimator):
    def fit(self, X: Any, y: Any = None) -> NoReturn:
        # Doing nothing would let cross-validation score the model on its own training rows.
        raise AblationError(
            "A study's model is already fitted. For a pipeline to fit on other data, put "
            "AblationSelector before a classifier."
        )

    def __sklearn_is_fitted__(self) -> bool:
        return True


class KeptColumns(TransformerMixin, _AlreadyFitted):
    """Takes the model's columns: from a frame by name, and from an array by position."""

    def __init__(self, classifier: Classifier, given_columns: Sequence[str]) -> None:
        self.classifier = classifier
        self.given_columns = given_columns

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        return f"KeptColumns({some(self.classifier.columns.to_list())})"

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[Any]:
        return np.array(self.classifier.columns.to_list(), dtype=object)

    def transform(self, X: Any) -> Any:
        with python_errors():
            if not self.given_columns:
                return self._from_named_features(X)
            X = as_matrix(X)
            places = self._places(X)
            if types := self.classifier.column_types:
                X = X.toarray() if containers.kind_of(X) == "sparse" else X
                values = pl.DataFrame(
                    self._read(each, as_series(each.name, containers.take_columns(X, place)))
                    for each, place in zip(types, places, strict=True)
                )
                for note in self.classifier.unseen_categories(values):
                    warnings.warn(note, stacklevel=2)
                return values
            kept = containers.take_columns(X, places)
            return csr_array(kept, dtype=np.float64) if containers.kind_of(X) == "sparse" else kept

    def _read(self, column: ColumnType, cells: pl.Series) -> pl.Series:
        values = column.read(cells, _fault)
        known = self.classifier.categories.get(column.name)
        if known and (cells.dtype.is_numeric() or cells.dtype == pl.Boolean):
            return _as_categories(values, known)
        return values

    def _places(self, X: Any) -> list[int]:
        kept, own = self.classifier.columns.to_list(), containers.column_labels(X)
        if own is not None:
            names = Names([literal(str(name)) for name in own])
            places = [names.find(name) for name in kept]
            if None in places:
                lacking = names.no_match(kept[places.index(None)])
                raise UserError(f"In X, {lacking} The model needs {some(kept)}.")
            return [place for place in places if place is not None]
        if X.shape[1] == len(self.given_columns):
            place_of = {name: place for place, name in enumerate(self.given_columns)}
            return [place_of[name] for name in kept]
        raise UserError(
            f"X has {X.shape[1]:,} columns, and the study's data had {len(self.given_columns):,}."
        )

    def _from_named_features(self, X: Any) -> csr_array:
        """A model of feature files or sparse files has no fixed places for its features."""
        if containers.kind_of(X) != "array" or isinstance(X, str | np.ndarray):
            raise UserError("Give each instance as a list of its features' names, or a dictionary.")
        rows = [each if isinstance(each, Mapping) else dict.fromkeys(each, 1) for each in X]
        vectors = {}
        for rule in self.classifier.vector_rules:
            cells = as_series(rule.column, np.fromiter((r.get(rule.column) for r in rows), object))
            if not holds_vectors(cells):
                raise UserError(
                    f"The model needs a vector under {rule.column!r}. `prepablate predict` reads "
                    "vectors from files, and computes those of sentences."
                )
            vectors[rule.column] = read_vectors(cells, len(rule.means), _fault)
        entries = [
            (row, f"{name}={value}", 1) if isinstance(value, str) else (row, str(name), value)
            for row, features in enumerate(rows)
            for name, value in features.items()
            if name not in vectors
        ]
        schema = {"row": pl.Int64, "name": pl.String, "value": pl.Float64}
        return self.classifier.matrix(
            pl.DataFrame(entries, schema, orient="row"), len(rows), vectors
        )


def _as_categories(values: pl.Series, known: list[str]) -> pl.Series:
    """pandas reads `007` as 7 and `TRUE` as True, and each still means the category that it was."""
    spellings: dict[str, list[str]] = defaultdict(list)
    for category in known:
        spellings[_as_number(category)].append(category)
    meant = {each: spellings[_as_number(each)] for each in values.drop_nulls().unique()}
    return values.replace({each: own[0] for each, own in meant.items() if len(own) == 1})


def _as_number(text: str) -> str:
    return {"true": "1", "false": "0"}.get(text.lower()) or text.lstrip("0") or "0"


def _fault(row: int, cause: str) -> UserError:
    return UserError(f"Row {row} of X, counting from 0: {cause}")


class TrainedRegressor(RegressorMixin, _AlreadyFitted):
    def __init__(self, regressor: Classifier) -> None:
        self.regressor = regressor

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        return "TrainedRegressor()"

    def predict(self, X: Any) -> NDArray[np.float64]:
        return np.concatenate([each.values[0] for each in self.regressor.outputs(X)])


class TrainedClassifier(ClassifierMixin, _AlreadyFitted):
    """`predict` gives the labels that the study scored, and `predict_proba` is calibrated.

    Under class weights the two can differ: a rare label is predicted while still improbable.
    """

    def __init__(self, classifier: Classifier, labels: Sequence[Any]) -> None:
        self.classifier = classifier
        self.labels = labels

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        return f"TrainedClassifier({some(self.classifier.labels)})"

    @property
    def classes_(self) -> NDArray[Any]:
        return np.sort(self.labels)

    def predict(self, X: Any) -> NDArray[Any]:
        codes = [each.predicted for each in self.classifier.outputs(X)]
        return np.asarray(self.labels)[np.concatenate(codes)]

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        calibrated = self.classifier.calibration.probabilities
        return self._by_class([calibrated(each.evidence) for each in self.classifier.outputs(X)])

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        values = self._by_class([each.values for each in self.classifier.outputs(X)])
        return values[:, 1] if len(self.labels) == 2 else values

    def _by_class(self, blocks: list[NDArray[np.float64]]) -> NDArray[np.float64]:
        return np.hstack(blocks)[np.argsort(self.labels)].T
