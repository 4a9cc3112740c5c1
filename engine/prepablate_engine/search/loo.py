"""Ranking by round 1 alone, as if each removal left the other fits as they were."""

from prepablate_engine.search.moves import Search, opening_fits
from prepablate_engine.search.rules import Decision
from prepablate_engine.search.strategy import Strategy
from prepablate_engine.search.trials import SearchSpace, Steps, Trial


class LeaveOneOut(Strategy):
    title = "Leave-one-out ablation"
    has_path = False
    decision = "rank"
    plotted_by = "rank"
    outcome = ("ranks last", "ranks last")

    def steps(self, search: Search) -> Steps[None]:
        yield from search.fit_reference_and_each_alone()
        space = search.space
        this = yield from search.fit_each_left_out()
        scored = [Trial(space.everything, "reference"), *this.trials.values()]
        remaining = list(space.ranked)
        while len(remaining) > 1:
            decision = search.choose(this)
            search.rank(decision, len(remaining), 1)
            remaining.remove(decision.feature_set)
            del this.candidates[decision.feature_set]
        search.rank(Decision.last(remaining[0]), 1, 1 if this.trials else None)
        yield from search.score_on_holdout(scored)

    def fits_needed(self, space: SearchSpace) -> int:
        return opening_fits(space)

    def rounds(self, sets: int) -> int:
        return 1
