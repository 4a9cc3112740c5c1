"""The reference, and the subsets that the settings name. Nothing is ranked."""

from prepablate_engine.search.moves import Search
from prepablate_engine.search.strategy import Strategy
from prepablate_engine.search.trials import SearchSpace, Steps, Trial


class Listed(Strategy):
    title = "Listed subsets"
    action = None
    ranks_sets = has_path = False
    tables = ("subsets",)
    more_tables = ()

    def steps(self, search: Search) -> Steps[None]:
        space = search.space
        reference = Trial(space.everything, "reference")
        listed = [
            Trial(space.subset(sets) | space.pinned, "subset", None, name)
            for name, sets in space.listed.items()
        ]
        yield from search.fit([reference, *listed], keeping="predictions")
        yield from search.take(reference)
        yield from search.score_on_holdout([reference, *listed])

    def fits_needed(self, space: SearchSpace) -> int:
        return 1 + len(space.listed)
