"""The splits that a study's checks use, beside the one that ranked the sets."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from prepablate_engine.arrays import Indices, Masks
from prepablate_engine.data.folds import assign_folds
from prepablate_engine.data.own_folds import goes_forward, merged, scoring_once, within
from prepablate_engine.data.time_order import periods
from prepablate_engine.planning.data import PlannedData, Split
from prepablate_engine.planning.setup import Setup
from prepablate_engine.search.trials import HOLDOUT, IN_SAMPLE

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


def for_checks(ranking: Setup) -> Setup:
    setup = _affordable(ranking)
    data, rows = setup.data, setup.selection.scored
    # Evaluation data, or folds that someone chose, ask how sets do on rows of another kind.
    if data.dataset.kind == "table" and setup.method.cv and data.fixed_splits is None:
        setup.splits[IN_SAMPLE] = data.scored_on(rows, rows)
    return setup


def _affordable(setup: Setup) -> Setup:
    """The ranking's own setup or, if it has very many folds or rows, one that is cheaper."""
    data, method = setup.data, setup.method
    rarest = data.whole.label_counts.min() / len(data.train)
    wanted = max(MOST_ROWS, ROWS_OF_A_RARE_LABEL / rarest)
    rows = data.train
    if (parts := math.floor(len(rows) / wanted)) > 1:
        rows = rows[_sample(data, rows, parts, method.seed)]
    if data.fixed_splits is not None:
        return _with_fixed_folds(setup, rows)
    if parts <= 1 and len(setup.selection.folds) <= MOST_FOLDS:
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


def _with_fixed_folds(setup: Setup, rows: Indices) -> Setup:
    """Folds that may not be drawn anew are thinned to `rows`, and joined if they are many.

    Each row is scored once, since values can be shuffled only among rows that all folds use alike.
    """
    data, splits = setup.data, setup.selection.rows
    if len(np.unique(scored := setup.selection.scored)) < len(scored):
        in_order = data.moments is not None or goes_forward(splits) or goes_forward(splits[::-1])
        splits = scoring_once(splits, keep_training=in_order)
    if len(splits) > MOST_FOLDS:
        splits = merged(splits, FOLDS)
    splits = within(splits, rows)
    # With the same folds, the checks share the ranking's fits.
    selection = data.folded(splits) if splits else setup.selection
    return setup if selection.is_like(setup.selection) else replace(setup, selection=selection)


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
    if method.fold_kind:
        parts = max(FOLDS, *(len(setup.selection.folds) for setup in setups))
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
    outer: Iterable[tuple[Split, Split]]
    if setup.data.fixed_splits is not None:
        outer = list(_nested_in_fixed_folds(setup)) or _crossed_parts(setup, parts)
    else:
        outer = _drawn_folds(setup, parts) if setup.method.cv else _crossed_parts(setup, parts)
    for names, (scoring, choosing) in zip(splits, outer, strict=False):
        setup.splits[names.scoring], setup.splits[str(names.choosing)] = scoring, choosing


def _drawn_folds(setup: Setup, parts: int) -> Iterator[tuple[Split, Split]]:
    """This and the next two give a split that scores, and one that chooses without its rows."""
    data, method, rows = setup.data, setup.method, setup.selection.scored
    part_of_row = _parts(data, rows, parts, method.seed)
    for part in np.unique(part_of_row):
        fresh, rest = rows[part_of_row == part], rows[part_of_row != part]
        if len(rest):
            choosing = data.cross_validation(rest, min(method.cv or FOLDS, FOLDS), method.seed)
            if len(choosing.folds) > 1:
                yield data.scored_on(rest, fresh), choosing


def _nested_in_fixed_folds(setup: Setup) -> Iterator[tuple[Split, Split]]:
    """Each fold is an outer one, and the other folds choose within its training rows.

    In time order those are the earlier folds, so the latest fold has most to go on and comes first.
    """
    data, splits = setup.data, setup.selection.rows
    for train, test in reversed(splits):
        if inner := within(splits, train):
            yield data.scored_on(train, test), data.folded(inner)


def _crossed_parts(setup: Setup, parts: int) -> Iterator[tuple[Split, Split]]:
    """One model is scored on a part of its test rows, and the other parts choose for it."""
    data, (train, rows) = setup.data, setup.selection.rows[-1]
    if data.moments is None:
        part_of_row = _parts(data, rows, parts, setup.method.seed)
    else:
        part_of_row = periods(-data.moments[rows], parts)
    for part in np.unique(part_of_row):
        # Periods are counted from the latest, and only those before one may choose for it.
        rest = rows[part_of_row != part if data.moments is None else part_of_row > part]
        if len(rest):
            yield data.scored_on(train, rows[part_of_row == part]), data.scored_on(train, rest)


def _sample(data: PlannedData, rows: Indices, parts: int, seed: int) -> Masks:
    """One in `parts` of the rows. A series is thinned evenly, and not by its periods."""
    instances = data.dataset.instances[rows]
    if data.moments is not None:
        instances = instances.with_columns(group=None)
    return assign_folds(instances, parts, seed) == 0


def _parts(data: PlannedData, rows: Indices, count: int, seed: int) -> Indices:
    return assign_folds(data.dataset.instances[rows], count, seed)
