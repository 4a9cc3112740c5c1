"""Which candidate a round chooses."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

MEAN_SCORE_TIE = 1e-6
# Far below what one instance changes, so equal accuracies are exactly the equal counts;
# and above the rounding by which two sums of the same fractions can differ.
SCORE_TIE = 1e-12


@dataclass(frozen=True)
class Candidate:
    feature_set: str
    score: float
    """The run's metric in this round's fit: without the set, or with it going forward."""
    only_score: float
    mean_score: float | None
    """`None` if the learner has no decision values."""


@dataclass(frozen=True)
class Decision:
    feature_set: str
    decided_by: str
    tied_with: list[str]
    """The others that were still tied when that rule decided."""


def choose(candidates: Sequence[Candidate], *, forward: bool = False) -> Decision:
    """The set to remove or, going forward, to add: by the first rule that leaves one."""
    mirror = 1 if forward else -1
    rules: list[tuple[str, Callable[[Candidate], float], float]] = [
        ("accuracy", lambda c: c.score, SCORE_TIE),
        ("only_accuracy", lambda c: mirror * c.only_score, SCORE_TIE),
        ("mean_score", lambda c: mirror * (c.mean_score or 0.0), MEAN_SCORE_TIE),
    ]
    tied = sorted(candidates, key=lambda c: c.feature_set)
    for rule, merit, tie in rules:
        best = max(map(merit, tied))
        leaders = [c for c in tied if merit(c) >= best - tie]
        if len(leaders) == 1:
            rivals = [] if rule == "accuracy" else [c for c in tied if c is not leaders[0]]
            return Decision(leaders[0].feature_set, rule, [c.feature_set for c in rivals])
        tied = leaders
    return Decision(tied[0].feature_set, "name", [c.feature_set for c in tied[1:]])
