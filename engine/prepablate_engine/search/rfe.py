"""Halving the single features again and again, and keeping those of the smallest best size."""

from prepablate_engine.search.moves import Search, score_of
from prepablate_engine.search.rules import SCORE_TIE
from prepablate_engine.search.strategy import Strategy
from prepablate_engine.search.trials import SearchSpace, Steps, Trial


class RecursiveElimination(Strategy):
    title = "Recursive feature elimination"
    action = None
    ranks_sets = False
    on_single_features = True
    tables = ("curve", "recommendation", "shares")
    more_tables = ("survivors",)
    plotted_by = "features"

    def steps(self, search: Search) -> Steps[None]:
        space = search.space
        trials = [
            Trial(space.everything, "rfe" if step else "reference", step or None, features=size)
            for step, size in enumerate(_sizes(space))
        ]
        fits = yield from search.fit(trials, keeping="predictions")
        yield from search.score_on_holdout(trials)
        enough = max(map(score_of, fits)) - SCORE_TIE
        *_, best = (t for t, fit in zip(trials, fits, strict=True) if score_of(fit) >= enough)
        yield from search.fit([best], split=space.whole_split, keeping="features")

    def fits_needed(self, space: SearchSpace) -> int:
        return len(_sizes(space))


def _sizes(space: SearchSpace) -> list[int]:
    """All features, then each power of two below their number."""
    powers = reversed(range((space.features - 1).bit_length()))
    return [space.features, *(2**power for power in powers)]
