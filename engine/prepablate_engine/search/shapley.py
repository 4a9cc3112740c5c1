"""Shapley values: each set's mean gain in score, over all the orders in which sets can be added.

Among n sets, a set's value is 1/n of the gain of all over none plus, for each size in between,
1/n of how much better the subsets of that size score with the set than without it. Written so,
every fit tells of every set, and the values sum to the whole gain even where sizes are sampled.
"""

import random
from collections.abc import Sequence
from itertools import combinations
from math import comb
from typing import TYPE_CHECKING

from prepablate_engine.search.moves import Search, opening_fits, score_of
from prepablate_engine.search.strategy import Strategy
from prepablate_engine.search.trials import SearchSpace, Steps, Subset

if TYPE_CHECKING:
    from prepablate_engine.arrays import Floats, Masks

MOST_SETS_FOR_EXACT = 12
DRAWS = 2000
"""About how many subsets are sampled where there are more sets."""
FEWEST_DRAWS_OF_A_SIZE = 4


class Shapley(Strategy):
    title = "Shapley values"
    has_path = nested = False
    is_random = True
    tables = ("shapley",)
    more_tables = ("ranking", "redundancy", "ranks")
    first_rank = "the set with the highest Shapley value"
    decision = plotted_by = "rank"

    def steps(self, search: Search) -> Steps[None]:
        space, sets = search.space, len(search.space.ranked)
        yield from search.fit_reference_and_each_alone()
        yield from search.fit_each_left_out()
        draw = random.Random(f"{space.setup_id} {space.seed}")
        for size, count in _subsets_of_each_size(sets).items():
            subsets = _some_subsets(space, size, count, draw)
            yield from search.fit_untried(subsets, keeping="predictions")
        search.rank_by(dict(zip(space.ranked, _leads(search), strict=True)), "shapley")
        yield from search.score_on_holdout()

    def fits_needed(self, space: SearchSpace) -> int:
        return opening_fits(space) + sum(_subsets_of_each_size(len(space.ranked)).values())

    def rounds(self, sets: int) -> int:
        return 1


def _subsets_of_each_size(sets: int) -> dict[int, int]:
    """Beyond each set alone and each left out. Small subsets differ most, and get most draws."""
    sizes = range(2, sets - 1)
    if sets <= MOST_SETS_FOR_EXACT:
        return {size: comb(sets, size) for size in sizes}
    shares = {size: 1 / (size * (sets - size) ** 0.5) for size in sizes}
    scale = DRAWS / sum(shares.values())
    return {
        size: min(max(round(scale * share), FEWEST_DRAWS_OF_A_SIZE), comb(sets, size))
        for size, share in shares.items()
    }


def _some_subsets(space: SearchSpace, size: int, count: int, draw: random.Random) -> list[Subset]:
    bits = [space.bits[name] for name in space.ranked]
    if count == comb(len(bits), size):
        return [space.pinned | sum(each) for each in combinations(bits, size)]
    drawn: set[Subset] = set()
    while len(drawn) < count:
        drawn.add(space.pinned | sum(draw.sample(bits, size)))
    return sorted(drawn)


def _leads(search: Search) -> Sequence[float]:
    """How far each set's value is above the mean of all the values."""
    import numpy as np

    bits = [search.space.bits[name] for name in search.space.ranked]
    leads = np.zeros(len(bits))
    for fits in (search.tried[size] for size in range(1, len(bits))):
        members = np.array([[bool(subset & bit) for bit in bits] for subset in fits])
        leads += weights_of_one_size(members) @ [score_of(fit) for fit in fits.values()]
    return leads.tolist()


def weights_of_one_size(members: "Masks") -> "Floats":
    """(sets, subsets): what the score of each subset adds to each set's value.

    `members` is (subsets, sets), for different subsets of one size, all or drawn at random.
    Their covariance of having a set with the score is unbiased for that of all such subsets.
    """
    (drawn, sets), size = members.shape, int(members[0].sum())
    scale = (1 - 1 / comb(sets, size)) / (drawn - 1) * sets / (size * (sets - size))
    return scale * (members - members.mean(axis=0)).T
