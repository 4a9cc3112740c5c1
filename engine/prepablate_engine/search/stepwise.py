"""Backward ablation, which is the paper's method, and its mirror image."""

from prepablate_engine.search.moves import Search
from prepablate_engine.search.rules import Decision
from prepablate_engine.search.strategy import Strategy
from prepablate_engine.search.trials import Action, SearchSpace, Steps


class Backward(Strategy):
    title = "Backward ablation"
    action: Action = "drop"

    def steps(self, search: Search) -> Steps[None]:
        yield from search.fit_reference_and_each_alone()
        adding = self.action == "add"
        subset = search.space.pinned if adding else search.space.everything
        remaining = list(search.space.ranked)
        for number in range(1, len(remaining)):
            this = yield from search.fit_round(number, subset, self.action, remaining)
            decision = search.choose(this)
            subset = yield from search.take(this.trials[decision.feature_set])
            search.rank(decision, number if adding else len(remaining), number)
            remaining.remove(decision.feature_set)
        search.rank(Decision.last(remaining[0]), len(search.space.ranked) if adding else 1)
        yield from search.score_on_holdout()

    def fits_needed(self, space: SearchSpace) -> int:
        sets = len(space.ranked)
        return sets * (sets + 3) // 2


class Forward(Backward):
    title = "Forward selection"
    action = "add"
    decision = "addition"
    outcome = ("would be added now", "was added")
    first_rank = "the set added first"
    plotted_by = "sets used"
