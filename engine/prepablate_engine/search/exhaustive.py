"""Trying every subset, which finds the best of each size for certain."""

from itertools import combinations
from math import comb

from prepablate_engine.search.moves import Search, opening_fits
from prepablate_engine.search.strategy import Strategy
from prepablate_engine.search.trials import SearchSpace, Steps
from prepablate_store.errors import SettingError, mention

MOST_FITS = 70_000
"""In one run. That is all the subsets of 16 sets, or those of up to three of 74."""


class Exhaustive(Strategy):
    title = "Exhaustive search"
    nested = False
    tables = ("ranking", "path")
    decision = "rank"
    first_rank = "the set that is in the best subsets of the most sizes"
    plotted_by = "sets used"

    def steps(self, search: Search) -> Steps[None]:
        space = search.space
        yield from search.fit_reference_and_each_alone()
        yield from search.fit_each_left_out()
        bits = [space.bits[name] for name in space.ranked]
        for size in _sizes(space):
            yield from search.fit_untried(space.pinned | sum(c) for c in combinations(bits, size))
        yield from search.end_with_best_of(reversed(_sizes(space)))

    def fits_needed(self, space: SearchSpace) -> int:
        sets, fits = len(space.ranked), opening_fits(space)
        for size in _sizes(space):
            # Each size's best subset is listed once more, as a step of the path.
            fits += 1 + (comb(sets, size) if 1 < size < sets - 1 else 0)
            if fits > MOST_FITS:
                raise SettingError(
                    "strategy",
                    f"an exhaustive search of {sets:,} sets takes more than the limit of "
                    f"{MOST_FITS:,} fits. Try only the small subsets with {mention('stop_at')} "
                    f"{size - 1}, or use the strategy floating",
                )
        return fits

    def rounds(self, sets: int) -> int:
        return 1


def _sizes(space: SearchSpace) -> range:
    """Short of all the sets, which is the reference."""
    largest = len(space.ranked) - 1
    return range(1, 1 + min(largest, space.stop_at or largest))
