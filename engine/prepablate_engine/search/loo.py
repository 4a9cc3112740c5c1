"""Ranking by round 1 alone, as if each removal left the other fits as they were."""

from prepablate_engine.search.moves import Search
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
        scored = [Trial(space.everything, "reference")]
        if len(space.ranked) == 1:
            search.rank(Decision.last(space.ranked[0]), 1)
        else:
            this = yield from search.fit_round(1, space.everything, "drop", space.ranked)
            scored += this.trials.values()
            for rank in range(len(space.ranked), 0, -1):
                decision = search.choose(this)
                search.rank(decision if rank > 1 else Decision.last(decision.feature_set), rank, 1)
                del this.candidates[decision.feature_set]
        yield from search.score_on_holdout(scored)

    def fits_needed(self, space: SearchSpace) -> int:
        sets = len(space.ranked)
        return 1 + sets + (sets if sets > 1 else 0)

    def rounds(self, sets: int) -> int:
        return 1
