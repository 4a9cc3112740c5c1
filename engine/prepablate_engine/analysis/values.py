"""Which values within a set tell most about each label, or about a numeric target."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from prepablate_engine.arrays import Floats, Indices, Matrix
from prepablate_engine.data.encoding import Encoded
from prepablate_engine.learners.base import Problem
from prepablate_engine.learners.ridge import Ridge
from prepablate_engine.learners.svm import Svm
from prepablate_engine.planning.run import RunPlan

# Equal features have weights that are equal but for the solver's error.
WEIGHT_DECIMALS = 8


@dataclass(frozen=True)
class Value:
    label: str
    value: str
    weight: float | None
    chi_square: float
    """Pearson's, of having the value against having the label."""
    in_label: int
    """Training instances of the label that have the value."""
    label_instances: int
    elsewhere: int
    also_found_by: list[str]
    """The other word finders under which the same value points to the label."""


@dataclass(frozen=True)
class Slope:
    """Of one feature in a regression."""

    value: str
    weight: float | None
    correlation: float
    instances: int | None
    """Training instances that have the value. `None` for a number."""


@dataclass(frozen=True)
class TellingValues:
    values: list[Value] | list[Slope]
    has_weights: bool
    has_numbers: bool
    """Whether some feature is more than present or absent."""
    converged: bool


def telling_values(plans: Sequence[RunPlan], name: str, top: int) -> dict[str, TellingValues]:
    """For runs of one dataset, by grouping: the `top` values of the set `name` for each label."""
    data, setup = plans[0].data, plans[0].setup
    problem = setup.problem(data.final, 0)
    encoded = problem.encode()
    weights, converged = None, True
    if isinstance(setup.learner, Svm | Ridge):
        weights, converged = setup.learner.weights(problem, encoded.train)
    found = {}
    for plan in plans:
        grouping = plan.setup.grouping
        in_set = grouping.set_of_column[encoded.source] == grouping.sets.index(name)
        columns = np.flatnonzero(in_set & encoded.seen_in_training())
        names = encoded.names or data.dataset.columns.to_list()
        present, numeric = _presence(encoded, columns)
        own_weights = None if weights is None else weights[:, columns]
        own_names = [names[column] for column in columns]
        # A feature of a sentence is named finder:extractor:value.
        parts = [n.split(":", 1) if data.dataset.kind == "features" else ["", n] for n in own_names]
        values: list[Value] | list[Slope]
        if problem.is_regression:
            slopes = _slopes(problem, own_names, encoded.train[:, columns], numeric, own_weights)
            values = slopes[:top]
        else:
            values = list(_top(problem, parts, present, numeric, own_weights, top))
        found[plan.grouping_name] = TellingValues(
            values, weights is not None, bool(numeric.any()), converged
        )
    return found


def _presence(encoded: Encoded, columns: Indices) -> tuple[sparse.csc_array, NDArray[np.bool_]]:
    """Which instances have each feature, and which features are numbers and not indicators."""
    matrix = sparse.csc_array(encoded.train[:, columns], dtype=np.float64)
    matrix.eliminate_zeros()
    column = np.repeat(np.arange(len(columns)), np.diff(matrix.indptr))
    numeric = np.bincount(column, matrix.data != 1, len(columns)) > 0
    # A sparse input's zeros stay absent, whatever its mean.
    cuts = np.where(numeric, np.maximum(matrix.mean(axis=0), 0), 0)
    matrix.data = (matrix.data > cuts[column]).astype(np.float64)
    return matrix, numeric


def _slopes(
    problem: Problem,
    names: list[str],
    features: Matrix,
    numeric: NDArray[np.bool_],
    weights: Floats | None,
) -> list[Slope]:
    """The most closely correlated first, since a rare value's weight may be large by chance."""
    matrix, targets = sparse.csc_array(features, dtype=np.float64), problem.y - problem.y.mean()
    sums = matrix.sum(axis=0)
    squares = np.maximum(matrix.power(2).sum(axis=0) - sums**2 / len(targets), 0)
    spreads = np.sqrt(squares) * np.linalg.norm(targets)
    correlations = np.divide(matrix.T @ targets, spreads, np.zeros(len(names)), where=spreads > 0)
    return [
        Slope(
            names[at],
            None if weights is None else float(weights[0, at]),
            float(correlations[at]),
            None if numeric[at] else round(sums[at]),
        )
        for at in np.argsort(-abs(correlations), kind="stable")
    ]


def _top(
    problem: Problem,
    names: list[list[str]],
    present: sparse.csc_array,
    numeric: NDArray[np.bool_],
    weights: Floats | None,
    top: int,
) -> Iterator[Value]:
    """`names` has each feature's finder, if any, and its value. A value is given once."""
    features_of: dict[str, list[int]] = {}
    for feature, (_, value) in enumerate(names):
        features_of.setdefault(value, []).append(feature)
    value_codes = np.array([features_of[value][0] for _, value in names])
    instances, having = len(problem.y), present.sum(axis=0)
    for code, label in enumerate(problem.labels):
        size = int((problem.y == code).sum())
        both = present.T @ (problem.y == code)
        excess = instances * both - having * size
        margins = having * (instances - having) * size * (instances - size)
        chi_square = instances * excess**2 / np.maximum(margins, 1)
        lean = np.sign(excess) * chi_square if weights is None else weights[code]
        # A low number can point to a label as well as a high one.
        merit = np.where(numeric, np.abs(lean), lean).round(WEIGHT_DECIMALS)
        order = np.lexsort([-chi_square, -merit])
        order = order[np.sort(np.unique(value_codes[order], return_index=True)[1])[:top]]
        for best in order if len(names) <= top else order[merit[order] > 0]:
            finder, value = names[best]
            others = [names[each][0] for each in features_of[value] if merit[each] > 0]
            yield Value(
                label,
                f"{finder}:{value}" if finder else value,
                None if weights is None else float(weights[code, best]),
                float(chi_square[best]),
                int(both[best]),
                size,
                int(having[best] - both[best]),
                [other for other in others if other != finder],
            )
