"""Which candidate a round chooses."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

# Far below what one instance changes, so equal accuracies are exactly the equal counts;
# and above the rounding by which two sums of the same fractions can differ.
SCORE_TIE = 1e-12
MEAN_SCORE_TIE = 1e-6
# A few times what the solver's error can do to a loss, where decision values are near 1.
LOSS_TIE = 1e-7
ROUNDING = 1e-15

Rule = tuple[str, Callable[["Candidate"], float], float]
"""Its name, the merit of a candidate, and the difference in merit that still counts as a tie."""


@dataclass(frozen=True)
class Candidate:
    feature_set: str
    score: float
    """The run's metric in this round's fit: without the set, or with it going forward."""
    only_score: float
    mean_score: float | None
    """`None` if the learner has no decision values."""
    loss: float | None = None


@dataclass(frozen=True)
class Decision:
    feature_set: str
    decided_by: str
    tied_with: list[str]
    """The others that were still tied when that rule decided."""

    @classmethod
    def last(cls, feature_set: str) -> Self:
        return cls(feature_set, "last", [])


def choose(
    candidates: Sequence[Candidate], *, adding: bool, paper: bool, score_tie: float = SCORE_TIE
) -> Decision:
    """The set to remove, or to add: by the first rule that leaves one."""
    mirror = 1 if adding else -1
    by_score: Rule = ("accuracy", lambda c: c.score, score_tie)
    by_only_score: Rule = ("only_accuracy", lambda c: mirror * c.only_score, score_tie)
    if paper:
        by_mean: Rule = ("mean_score", lambda c: mirror * (c.mean_score or 0.0), MEAN_SCORE_TIE)
        rules = [by_score, by_only_score, by_mean]
    else:
        scale = min(
            1.0, max(1.0 if c.mean_score is None else abs(c.mean_score) for c in candidates)
        )
        by_loss: Rule = ("loss", lambda c: -(c.loss or 0.0), max(LOSS_TIE * scale, ROUNDING))
        rules = [by_score, by_loss, by_only_score]
    tied = sorted(candidates, key=lambda c: c.feature_set)
    for rule, merit, tie in rules:
        best = max(map(merit, tied))
        leaders = [c for c in tied if merit(c) >= best - tie]
        if len(leaders) == 1:
            rivals = [] if rule == "accuracy" else [c for c in tied if c is not leaders[0]]
            return Decision(leaders[0].feature_set, rule, [c.feature_set for c in rivals])
        tied = leaders
    return Decision(tied[0].feature_set, "name", [c.feature_set for c in tied[1:]])
