"""Backward ablation that lets sets back in, after Pudil, Novovičová and Kittler (1994)."""

from prepablate_engine.search.moves import Search
from prepablate_engine.search.strategy import Strategy
from prepablate_engine.search.trials import SearchSpace, Steps, Subset

# At each size, the second pass looks around as many subsets as have this many neighbours in all.
NEIGHBOURS = 300
# A set is let back in only once this many are out, since fewer have all been tried already.
FEWEST_OUT = 3


class Floating(Strategy):
    title = "Floating backward search"
    nested = False
    tables = ("ranking", "path")
    decision = "rank"
    first_rank = "the set that is in the best subsets of the most sizes"

    def steps(self, search: Search) -> Steps[None]:
        sizes = _sizes(search.space)
        yield from search.fit_reference_and_each_alone()
        if sizes:
            yield from _float_down(search, sizes[-1])
            yield from _look_around(search, sizes)
        yield from search.end_with_best_of(sizes)

    def fits_needed(self, space: SearchSpace) -> int:
        """An estimate: how often a set comes back depends on the data."""
        sets = len(space.ranked)
        return 1 + sets + min(len(_sizes(space)) * sets * (3 + 2 * _width(space)), 2 ** (sets + 1))


def _sizes(space: SearchSpace) -> range:
    """From one short of all the sets, downwards."""
    largest = len(space.ranked) - 1
    return range(largest, max(min(space.stop_at or 1, largest), 1) - 1, -1)


def _width(space: SearchSpace) -> int:
    return max(min(NEIGHBOURS // len(space.ranked), 8), 1)


def _float_down(search: Search, last_size: int) -> Steps[None]:
    """After each removal, add sets back for as long as that beats every step of the new size."""
    space = search.space
    subset, number = space.everything, 0
    records: dict[int, float] = {}
    while space.size(subset) > last_size:
        number += 1
        present = [name for name in space.ranked if subset & space.bits[name]]
        this = yield from search.fit_round(number, subset, "drop", present)
        dropped = search.choose(this).feature_set
        subset = yield from search.take(this.trials[dropped])
        score = this.candidates[dropped].score
        records[space.size(subset)] = max(score, records.get(space.size(subset), score))
        while len(space.ranked) - space.size(subset) >= FEWEST_OUT:
            number += 1
            out = [s for s in space.ranked if not subset & space.bits[s] and s != dropped]
            this = yield from search.fit_round(number, subset, "add", out)
            best = this.candidates[search.choose(this).feature_set]
            if best.score <= max(score, records[space.size(subset) + 1]) + space.score_tie:
                break
            subset = yield from search.take(this.trials[best.feature_set])
            records[space.size(subset)] = score = best.score


def _look_around(search: Search, sizes: range) -> Steps[None]:
    """Try all that is one set away from the best few subsets of each size, until those stay.

    Scores often tie, and then the first pass has followed just one of several equal ways.
    """
    space = search.space
    explored: set[Subset] = set()
    # With many sets, small gains could go on for long.
    most = 2 * _width(space) * len(sizes)
    while True:
        before = len(explored)
        for size in sizes:
            for base in search.best(size, _width(space)):
                if base not in explored and len(explored) < most:
                    explored.add(base)
                    near = (base ^ space.bits[name] for name in space.ranked)
                    yield from search.fit_untried(filter(space.size, near), base=base)
        if len(explored) == before:
            return
