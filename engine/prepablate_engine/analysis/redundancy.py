"""Sets that stand in for each other.

Two sets do if the cost of removing one jumps in the round after the other goes. Where further
sets cover for both, no cost jumps; but near copies still predict alike when each is alone.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import special

from prepablate_engine.analysis.significance import LEVEL
from prepablate_engine.analysis.together import RankedTogether
from prepablate_engine.arrays import Floats
from prepablate_engine.metrics.predictions import Outcomes
from prepablate_store.reads.evidence import CostJump, RankedRun
from prepablate_store.summary_records import RedundancyRecord

SMALLEST_JUMP = 2.5
"""In standard errors. More is asked where there are more pairs."""
# Accuracy has diminishing returns, so any useful set costs somewhat more once another is gone.
SMALLEST_COST_RATIO = 3
SMALLEST_KAPPA = 0.9
FEWEST_CHANCE_DISAGREEMENTS = 10
MOST_INSTANCES_COMPARED = 2000


@dataclass(frozen=True)
class Likeness:
    """How the only fits of one run compare."""

    sets: list[str]
    tallies: NDArray[np.float64]
    """(3, sets, sets): the instances on which two fits disagree, the same as expected by chance,
    and how far the weaker of the two is above the most frequent label."""

    @classmethod
    def of(cls, run: RankedRun, alone: Mapping[str, Outcomes], pinned: Outcomes | None) -> Self:
        """`pinned` is what the pinned sets predict by themselves, if there are any."""
        predicted = np.array([alone[name] for name in run.sets])
        compare = _differences if predicted.dtype.kind == "f" else _disagreements
        gains = (np.array(run.only_scores) - (run.score_of_no_set or 0)) * predicted.shape[1]
        return cls(
            run.sets, np.array([*compare(predicted, pinned), np.minimum.outer(gains, gains)])
        )


def _disagreements(predicted: Outcomes, pinned: Outcomes | None) -> tuple[Floats, Floats]:
    """Between each two fits, and as expected by chance.

    Pinned sets are in every fit and make all predict alike, so chance is reckoned among the
    instances for which they predict one label.
    """
    instances, labels = predicted.shape[1], predicted.max() + 1
    strata = np.zeros(instances, dtype=np.int16) if pinned is None else pinned
    observed = [np.count_nonzero(predicted != row, axis=1) for row in predicted]
    by_chance = np.zeros((len(predicted), len(predicted)))
    for part in (predicted[:, strata == label] for label in np.unique(strata)):
        counts = np.array([np.bincount(row, minlength=labels) for row in part], dtype=float)
        by_chance += part.shape[1] - counts @ counts.T / part.shape[1]
    return np.array(observed, dtype=float), by_chance


def _differences(predicted: Floats, pinned: Floats | None) -> tuple[Floats, Floats]:
    """The same for numbers, as squared differences, which makes kappa Lin's concordance."""
    added = predicted if pinned is None else predicted - pinned
    added = added - added.mean(axis=1, keepdims=True)
    added /= added.std(axis=1).max() or 1
    products = added @ added.T
    by_chance = np.add.outer(products.diagonal(), products.diagonal())
    return by_chance - 2 * products, by_chance


def redundant_pairs(
    table: RankedTogether,
    likenesses: Sequence[Likeness],
    jumps: Sequence[CostJump],
    ranks_of_run: Mapping[str, Mapping[str, float]],
) -> list[RedundancyRecord]:
    sets = table.sets
    place = {name: index for index, name in enumerate(sets)}
    tallies = np.zeros((3, len(sets), len(sets)))
    for likeness in likenesses:
        own = [place[name] for name in likeness.sets]
        tallies[np.ix_(range(3), own, own)] += likeness.tallies
    observed, by_chance, gain = tallies
    comparable = by_chance >= FEWEST_CHANCE_DISAGREEMENTS
    kappas = 1 - np.divide(observed, by_chance, out=np.ones_like(observed), where=comparable)
    alike = {
        (sets[one], sets[other])
        for one, other in np.argwhere(np.triu((kappas >= SMALLEST_KAPPA) & (gain > 0), 1))
    }
    pairs = max(1, len(sets) * (len(sets) - 1) // 2)
    jumped = {
        (jump.pair[0], jump.pair[1]): jump
        for jump in jumps
        if jump.standard_errors >= -special.ndtri(LEVEL / 2 / pairs)
        and jump.cost_after >= SMALLEST_COST_RATIO * abs(jump.cost_before)
    }
    total_rank = {name: sum(ranks_of_run[run.run_id][name] for run in table.runs) for name in sets}
    records = []
    for pair in sorted(alike | jumped.keys()):
        jump, cell = jumped.get(pair), (place[pair[0]], place[pair[1]])
        better, worse = sorted(pair, key=total_rank.__getitem__)
        records.append(
            RedundancyRecord(
                *table.key,
                feature_set=better,
                stand_in=worse,
                evidence=["cost_jump"] * (pair in jumped) + ["same_predictions"] * (pair in alike),
                cost_before=jump.cost_before if jump else None,
                cost_after=jump.cost_after if jump else None,
                kappa=float(kappas[cell]) if comparable[cell] else None,
            )
        )
    return records
