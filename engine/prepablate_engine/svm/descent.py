"""Coordinate descent, for subsets that have no close neighbour to lean on."""

import numpy as np

from prepablate_engine.svm.batch import Batch, Indices, Objective
from prepablate_engine.svm.columns import MergedColumns, as_rows
from prepablate_engine.svm.gram import Gram
from prepablate_engine.svm.kernels.descent import descend_on_gram, descend_on_rows
from prepablate_engine.svm.kernels.lanes import LANES


def solve_on_gram(gram: Gram, objective: Objective, batch: Batch, fit: int, epochs: int) -> None:
    panels = gram.visit(batch.subsets[fit])
    for label in np.flatnonzero(~batch.solved[fit]):
        batch.solved[fit, label] = descend_on_gram(
            panels,
            objective.targets[label],
            objective.ridge,
            objective.tolerance,
            epochs,
            batch.table[fit, label],
        )


def solve_on_rows(
    columns: MergedColumns, objective: Objective, batch: Batch, fits: Indices, epochs: int
) -> None:
    pairs = np.argwhere(~batch.solved[fits])
    loaded = None
    for first in range(0, len(pairs), LANES):
        # A short group repeats its problems.
        group, labels = np.resize(pairs[first : first + LANES], (LANES, 2)).T
        subsets = batch.subsets[fits[group]]
        union = subsets.any(axis=0)
        if loaded is None or (union != loaded).any():
            design, set_of_column = columns.design(union)
            rows, loaded = as_rows(design), union
        table = batch.table[fits[group], labels].T.copy()
        batch.solved[fits[group], labels] = descend_on_rows(
            rows,
            set_of_column,
            subsets.T.astype(np.float32, order="C"),
            objective.targets[labels].T.copy(),
            objective.ridge,
            objective.tolerance,
            epochs,
            table,
        )
        batch.table[fits[group], labels] = table.T
