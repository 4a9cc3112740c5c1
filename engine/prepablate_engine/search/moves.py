"""The moves that strategies are made of."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from prepablate_engine.search.rules import Candidate, Decision, choose
from prepablate_engine.search.trials import (
    HOLDOUT,
    Action,
    SearchSpace,
    Steps,
    Subset,
    Trial,
    Trials,
)
from prepablate_store.errors import UserError
from prepablate_store.records import FitRecord, RemovalRecord, StepRecord


@dataclass(frozen=True)
class Round:
    """The fits that are one set away from the last step, by that set."""

    action: Action
    trials: dict[str, Trial]
    candidates: dict[str, Candidate]


class Search:
    """One run's search. `record` stores a decision, unless it was stored before a resume."""

    def __init__(
        self, run_id: str, space: SearchSpace, record: Callable[[StepRecord | RemovalRecord], None]
    ) -> None:
        self.space = space
        self._run_id = run_id
        self._record = record
        self._only_scores: dict[str, float] = {}
        self._latest_round = 0
        self._chosen: list[Trial] = []
        self.tried: dict[int, dict[Subset, FitRecord]] = defaultdict(dict)
        """By size, the fit of each subset so far on the split that decides."""

    def fit(self, trials: Sequence[Trial], **how: Any) -> Steps[list[FitRecord]]:
        """`how` is the other fields of `Trials`."""
        if not trials:
            return []
        [fits] = yield [Trials(self.space, trials, **how)]
        if "split" not in how:
            for trial, fit in zip(trials, fits, strict=True):
                self.tried[self.space.size(trial.subset)][trial.subset] = fit
        return fits

    def fit_untried(self, subsets: Iterable[Subset], **how: Any) -> Steps[None]:
        """Fit those that the search has not tried yet, outside any round."""
        new = [each for each in subsets if each not in self.tried[self.space.size(each)]]
        yield from self.fit([Trial(each, "search") for each in dict.fromkeys(new)], **how)

    def best(self, size: int, count: int = 1) -> list[Subset]:
        """The best subsets of a size so far, by score and then by held-out loss."""
        left = {
            f"{subset:x}": Candidate(f"{subset:x}", score_of(fit), 0, fit.mean_score, fit.loss)
            for subset, fit in self.tried[size].items()
        }
        names: list[str] = []
        while left and len(names) < count:
            best = choose(
                [*left.values()], adding=True, paper=False, score_tie=self.space.score_tie
            )
            names.append(best.feature_set)
            del left[names[-1]]
        return [int(name, 16) for name in names]

    def fit_reference_and_each_alone(self) -> Steps[None]:
        space = self.space
        reference = Trial(space.everything, "reference")
        yield from self.take(reference)
        alone = [Trial(space.pinned | space.bits[s], "only", None, s) for s in space.ranked]
        # The pinned sets are in every fit, so stand-ins are judged by what a set adds to them.
        baseline = [Trial(space.pinned, "pinned")] if space.pinned else []
        fits = yield from self.fit([*alone, *baseline], keeping="predictions")
        self._only_scores = dict(zip(space.ranked, map(score_of, fits), strict=False))

    def fit_each_left_out(self) -> Steps[Round]:
        """Round 1 of a backward search. A lone set is not left out."""
        sets = self.space.ranked if len(self.space.ranked) > 1 else []
        return (yield from self.fit_round(1, self.space.everything, "drop", sets))

    def fit_round(
        self, number: int, base: Subset, action: Action, sets: Sequence[str]
    ) -> Steps[Round]:
        """Fit `base` without each of `sets`, or with it."""
        self._latest_round = number
        trials = {s: Trial(base ^ self.space.bits[s], "round", number, s, action) for s in sets}
        keeping = "predictions" if number == 1 else "scores"
        fits = yield from self.fit(list(trials.values()), base=base, keeping=keeping)
        candidates = {
            name: Candidate(name, score_of(fit), self._only_scores[name], fit.mean_score, fit.loss)
            for name, fit in zip(sets, fits, strict=True)
        }
        return Round(action, trials, candidates)

    def choose(self, this: Round) -> Decision:
        candidates = list(this.candidates.values())
        return choose(
            candidates,
            adding=this.action == "add",
            paper=self.space.paper_ties,
            score_tie=self.space.score_tie,
        )

    def take(self, trial: Trial) -> Steps[Subset]:
        """Record `trial` as a step of the search, with its predictions, and return its subset."""
        [fit] = yield from self.fit([trial], keeping="predictions")
        self._chosen.append(trial)
        self._record(
            StepRecord(
                self._run_id,
                trial.phase,
                trial.round,
                trial.feature_set,
                trial.action,
                sets_used=self.space.size(trial.subset),
                fit_id=fit.fit_id,
            )
        )
        return trial.subset

    def rank(self, decision: Decision, rank: int, round_number: int | None = None) -> None:
        name, rule, ties = decision.feature_set, decision.decided_by, decision.tied_with
        self._record(RemovalRecord(self._run_id, round_number, name, rank, rule, ties))

    def rank_by(self, merits: Mapping[str, float], rule: str, first: int = 1) -> None:
        """Rank sets that no round decided on: by merit, then by their only fits, then by name."""

        def order(name: str) -> tuple[float, float, str]:
            return -round(merits[name] / self.space.score_tie), -self._only_scores[name], name

        for rank, name in enumerate(sorted(merits, key=order), first):
            self.rank(Decision(name, rule, []), rank)

    def end_with_best_of(self, sizes: Iterable[int]) -> Steps[None]:
        """Make each size's best subset its step on the path, and rank the sets by the path.

        The more of these subsets have a set, the higher its rank. Where each lies within the
        next, that is the order of removal.
        """
        latest = {self.space.size(trial.subset): trial.subset for trial in self._chosen}
        appearances = Counter[str]()
        for size in sizes:
            [subset] = self.best(size)
            if subset != latest.get(size):
                self._latest_round += 1
                yield from self.take(Trial(subset, "best", self._latest_round))
            appearances.update(name for name, bit in self.space.bits.items() if subset & bit)
        self.rank_by({name: appearances[name] for name in self.space.ranked}, "path")
        yield from self.score_on_holdout()

    def score_on_holdout(self, trials: Sequence[Trial] = ()) -> Steps[None]:
        """By default, the steps taken. Call it last, so that the holdout can touch no decision."""
        if self.space.has_holdout:
            yield from self.fit(trials or self._chosen, split=HOLDOUT, keeping="predictions")


def opening_fits(space: SearchSpace) -> int:
    """How many `fit_reference_and_each_alone` and `fit_each_left_out` make."""
    sets = len(space.ranked)
    return 1 + sets + (sets if sets > 1 else 0)


def score_of(fit: FitRecord) -> float:
    if fit.score is None:
        raise UserError(
            "the metric is undefined: the scored instances are too alike in their labels"
        )
    return fit.score
