"""The moves that strategies are made of."""

from collections.abc import Callable, Sequence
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
        self._chosen: list[Trial] = []

    def fit(self, trials: Sequence[Trial], **how: Any) -> Steps[list[FitRecord]]:
        """`how` is the other fields of `Trials`."""
        [fits] = yield [Trials(self.space, trials, **how)]
        return fits

    def fit_reference_and_each_alone(self) -> Steps[None]:
        space = self.space
        reference = Trial(space.everything, "reference")
        yield from self.take(reference)
        alone = [Trial(space.pinned | space.bits[s], "only", None, s) for s in space.ranked]
        # The pinned sets are in every fit, so stand-ins are judged by what a set adds to them.
        baseline = [Trial(space.pinned, "pinned")] if space.pinned else []
        fits = yield from self.fit([*alone, *baseline], keeping="predictions")
        self._only_scores = dict(zip(space.ranked, map(score_of, fits), strict=False))

    def fit_round(
        self, number: int, base: Subset, action: Action, sets: Sequence[str]
    ) -> Steps[Round]:
        """Fit `base` without each of `sets`, or with it."""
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
        return choose(candidates, adding=this.action == "add", paper=self.space.paper_ties)

    def take(self, trial: Trial, *, on_path: bool = True) -> Steps[Subset]:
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
                sets_used=(trial.subset & ~self.space.pinned).bit_count(),
                on_path=on_path,
                fit_id=fit.fit_id,
            )
        )
        return trial.subset

    def rank(self, decision: Decision, rank: int, round_number: int | None = None) -> None:
        name, rule, ties = decision.feature_set, decision.decided_by, decision.tied_with
        self._record(RemovalRecord(self._run_id, round_number, name, rank, rule, ties))

    def score_on_holdout(self, trials: Sequence[Trial] = ()) -> Steps[None]:
        """By default, the steps taken. Call it last, so that the holdout can touch no decision."""
        if self.space.has_holdout:
            yield from self.fit(trials or self._chosen, split=HOLDOUT, keeping="predictions")


def score_of(fit: FitRecord) -> float:
    if fit.score is None:
        raise UserError("the metric is undefined: no fold is scored on two labels")
    return fit.score
