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
        space, adding = search.space, self.action == "add"
        subset = space.pinned if adding else space.everything
        remaining = list(space.ranked)
        for number in range(1, 1 + self._rounds_in(space)):
            this = yield from search.fit_round(number, subset, self.action, remaining)
            decision = search.choose(this)
            subset = yield from search.take(this.trials[decision.feature_set])
            search.rank(decision, number if adding else len(remaining), number)
            remaining.remove(decision.feature_set)
        first = len(space.ranked) - len(remaining) + 1 if adding else 1
        if len(remaining) == 1:
            search.rank(Decision.last(remaining[0]), first)
        else:
            sign = 1 if adding else -1
            search.rank_by({s: sign * this.candidates[s].score for s in remaining}, "stop", first)
        yield from search.score_on_holdout()

    def fits_needed(self, space: SearchSpace) -> int:
        sets = len(space.ranked)
        return 1 + sets + sum(sets - done for done in range(self._rounds_in(space)))

    def _rounds_in(self, space: SearchSpace) -> int:
        """There is always a first, if there are two sets to choose from."""
        sets, stop = len(space.ranked), space.stop_at
        wanted = sets if stop is None else stop if self.action == "add" else sets - stop
        return min(max(wanted, 1), sets - 1)


class Forward(Backward):
    title = "Forward selection"
    action = "add"
    decision = "addition"
    outcome = ("would be added now", "was added")
    first_rank = "the set added first"
    plotted_by = "sets used"
