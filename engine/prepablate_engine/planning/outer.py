"""The splits that a study's checks use, beside the one that ranked the sets."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from prepablate_engine.arrays import Indices
from prepablate_engine.data.folds import assign_folds
from prepablate_engine.planning.data import PlannedData
from prepablate_engine.planning.setup import Setup
from prepablate_engine.search.trials import HOLDOUT

FOLDS = 5
MOST_FOLDS = 10
# The checks make thousands of fits, and more rows than this would change no verdict that matters.
MOST_ROWS = 40_000
ROWS_OF_A_RARE_LABEL = 500
FEW_INSTANCES = 300
ENOUGH_SCORED = 3500
"""Outer parts are scored until they have so many instances."""
UNSAMPLED = "outside the sample"


@dataclass(frozen=True)
class FreshSplit:
    scoring: str
    """Scores instances that are to choose nothing."""
    choosing: str | None = None
    """Makes the choice again without them. `None` if the study's own choice never saw them."""


def for_checks(setup: Setup) -> Setup:
    """The ranking's own setup or, if it has very many folds or rows, one that is cheaper."""
    data, method = setup.data, setup.method
    rarest = data.whole.label_counts.min() / len(data.train)
    wanted = max(MOST_ROWS, ROWS_OF_A_RARE_LABEL / rarest)
    rows = data.train
    if (parts := math.floor(len(rows) / wanted)) > 1:
        rows = rows[_parts(data, rows, parts, method.seed) == 0]
    elif len(setup.selection.folds) <= MOST_FOLDS:
        return setup
    if not method.cv:
        return replace(setup, selection=data.scored_on(rows, data.evaluation))
    folds = min(method.cv, FOLDS)
    if len((selection := data.cross_validation(rows, folds, method.seed)).folds) < 2:
        return setup
    cheaper = replace(setup, selection=selection)
    if len(unsampled := np.setdiff1d(data.train, rows)):
        fresh = unsampled[_parts(data, unsampled, max(parts - 1, FOLDS), method.seed) == 0]
        cheaper.splits[UNSAMPLED] = data.scored_on(np.setdiff1d(data.train, fresh), fresh)
    return cheaper


def fresh_splits(setups: Sequence[Setup]) -> tuple[str, list[FreshSplit]]:
    """Where the expected score comes from, in words, and the splits. They are added to `setups`."""
    if any(len(setup.data.holdout) for setup in setups):
        return "the holdout", [FreshSplit(HOLDOUT)]
    if all(setup.has_split(UNSAMPLED) for setup in setups):
        return "rows that chose nothing", [FreshSplit(UNSAMPLED)]
    method, scored = setups[0].method, sum(len(setup.selection.scored) for setup in setups)
    parts = MOST_FOLDS if scored <= FEW_INSTANCES else FOLDS
    if not method.cv and scored > ENOUGH_SCORED:
        parts = 2
    splits = [
        FreshSplit(
            f"part {n} of {parts}, seed {method.seed}", f"not {n} of {parts}, seed {method.seed}"
        )
        for n in range(1, 1 + min(parts, math.ceil(parts * ENOUGH_SCORED / scored)))
    ]
    for setup in setups:
        _add_outer_splits(setup, parts, splits)
    usable = [each for each in splits if any(setup.has_split(each.scoring) for setup in setups)]
    return "outer folds" if method.cv else "crossed parts of the evaluation data", usable


def _add_outer_splits(setup: Setup, parts: int, splits: Sequence[FreshSplit]) -> None:
    data, method, rows = setup.data, setup.method, setup.selection.scored
    part_of_row = _parts(data, rows, parts, method.seed)
    for number, names in enumerate(splits):
        fresh, rest = rows[part_of_row == number], rows[part_of_row != number]
        if not (len(fresh) and len(rest)):
            continue
        if method.cv:
            train, choosing = rest, data.cross_validation(rest, min(method.cv, FOLDS), method.seed)
            if len(choosing.folds) < 2:
                continue
        else:
            train = setup.selection.folds[0].train
            choosing = data.scored_on(train, rest)
        setup.splits[names.scoring] = data.scored_on(train, fresh)
        setup.splits[str(names.choosing)] = choosing


def _parts(data: PlannedData, rows: Indices, count: int, seed: int) -> Indices:
    return assign_folds(data.dataset.instances[rows], count, seed)
