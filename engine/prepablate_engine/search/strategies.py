"""The strategies, each a generator that yields the fits that it needs next.

A resumed run goes through the same steps. Batches that are already stored come back at once,
so it reaches the same decisions from the same rows, and then goes on.
"""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from prepablate_engine.learners.base import Masks, Subsets
from prepablate_engine.planning.run import RunPlan
from prepablate_engine.search.batch import Batch, FitKey, Ledger, Wanted
from prepablate_engine.search.rules import SCORE_TIE, Candidate, Decision, choose
from prepablate_engine.search.survivors import SurvivorSearch
from prepablate_store.errors import UserError
from prepablate_store.records import FitRecord, Record, RemovalRecord

T = TypeVar("T")
Work = Batch | SurvivorSearch
Steps = Generator[Work, None, T]

REFERENCE = FitKey(False, "reference")


@dataclass(frozen=True)
class Round:
    number: int
    sets: list[int]
    batch: Batch
    candidates: list[Candidate]


class Ablation:
    """The moves that strategies are made of."""

    def __init__(self, plan: RunPlan, ledger: Ledger) -> None:
        self.plan = plan
        self.ledger = ledger
        self.names = plan.grouping.sets
        self._only_scores: dict[int, float] = {}
        self._path = [(REFERENCE, plan.present)]

    def fit(self, wanted: Wanted) -> Steps[Batch]:
        batch = Batch(self.plan, self.ledger, wanted)
        yield batch
        return batch

    def fit_reference_and_each_alone(self) -> Steps[None]:
        yield from self.fit(
            Wanted([REFERENCE], Subsets(self.plan.present[None]), store_predictions=True)
        )
        sets = self.plan.ranked
        keys = [FitKey(False, "only", None, self.names[index]) for index in sets]
        batch = yield from self.fit(
            Wanted(keys, Subsets(_toggle(self.plan.pinned, sets)), store_predictions=True)
        )
        self._only_scores = dict(zip(sets, map(self.score, batch.fits), strict=True))

    def fit_round(self, number: int, base: Masks, sets: list[int]) -> Steps[Round]:
        """Fit `base` without each of `sets`, or with it if it is not there."""
        keys = [FitKey(False, "round", number, self.names[index]) for index in sets]
        batch = yield from self.fit(Wanted(keys, Subsets(_toggle(base, sets), base), number == 1))
        candidates = [
            Candidate(self.names[index], self.score(fit), self._only_scores[index], fit.mean_score)
            for index, fit in zip(sets, batch.fits, strict=True)
        ]
        return Round(number, sets, batch, candidates)

    def rank(self, this: Round, decision: Decision, rank: int) -> Steps[Masks]:
        """Record a decision with its fit's predictions, and return that fit's subset."""
        fit = this.sets.index(self.names.index(decision.feature_set))
        key = FitKey(False, "round", this.number, decision.feature_set)
        chosen = this.batch.subsets.take([fit])
        rows: list[Record] = []
        if key not in self.ledger.predicted:
            if predictions := this.batch.predictions(fit):
                rows.append(predictions)
            else:
                yield from self.fit(Wanted([key], chosen, store_predictions=True))
        self._record(rows, this.number, decision, rank)
        self._path.append((key, chosen.masks[0]))
        return chosen.masks[0]

    def rank_last(self, name: str, rank: int) -> None:
        self._record([], None, Decision(name, "last", []), rank)

    def _record(
        self, rows: list[Record], number: int | None, decision: Decision, rank: int
    ) -> None:
        if (name := decision.feature_set) not in self.ledger.ranked:
            removal = RemovalRecord(
                self.plan.run_id, number, name, rank, decision.decided_by, decision.tied_with
            )
            self.ledger.commit([*rows, removal])

    def score_path_on_holdout(self) -> Steps[None]:
        """Only after every decision, so that the holdout cannot touch one."""
        keys, masks = zip(*self._path, strict=True)
        yield from self.score_on_holdout(keys, Subsets(np.array(masks)))

    def score_on_holdout(self, keys: Sequence[FitKey], subsets: Subsets) -> Steps[None]:
        if len(self.plan.data.holdout):
            yield from self.fit(
                Wanted(
                    [key._replace(holdout=True) for key in keys], subsets, store_predictions=True
                )
            )

    def score(self, fit: FitRecord) -> float:
        if fit.score is None:
            raise UserError(
                f"{self.plan.method.metric} is undefined: no fold is scored on two labels"
            )
        return fit.score


def _toggle(base: Masks, sets: list[int]) -> Masks:
    masks = np.tile(base, (len(sets), 1))
    masks[np.arange(len(sets)), sets] ^= True
    return masks


def backward(run: Ablation) -> Steps[None]:
    return _stepwise(run, forward=False)


def forward(run: Ablation) -> Steps[None]:
    return _stepwise(run, forward=True)


def _stepwise(run: Ablation, *, forward: bool) -> Steps[None]:
    yield from run.fit_reference_and_each_alone()
    base = run.plan.pinned if forward else run.plan.present
    remaining = run.plan.ranked
    for number in range(1, len(remaining)):
        this = yield from run.fit_round(number, base, remaining)
        decision = choose(this.candidates, forward=forward)
        base = yield from run.rank(this, decision, number if forward else len(remaining))
        remaining = [index for index in remaining if run.names[index] != decision.feature_set]
    run.rank_last(run.names[remaining[0]], len(run.plan.ranked) if forward else 1)
    yield from run.score_path_on_holdout()


def leave_one_out(run: Ablation) -> Steps[None]:
    """Rank by round 1 alone, as if each removal left the other fits as they were."""
    yield from run.fit_reference_and_each_alone()
    if len(run.plan.ranked) == 1:
        run.rank_last(run.names[run.plan.ranked[0]], 1)
    else:
        this = yield from run.fit_round(1, run.plan.present, run.plan.ranked)
        remaining = this.candidates
        while remaining:
            decision = choose(remaining)
            if len(remaining) == 1:
                decision = Decision(decision.feature_set, "last", [])
            yield from run.rank(this, decision, len(remaining))
            remaining = [each for each in remaining if each.feature_set != decision.feature_set]
    yield from run.score_path_on_holdout()


def listed_subsets(run: Ablation) -> Steps[None]:
    """The reference and the subsets that the method names. Nothing is ranked."""
    listed = run.plan.method.subsets
    keys = [REFERENCE, *(FitKey(False, "subset", None, name) for name in listed)]
    masks = [run.plan.present, *(run.plan.mask(sets) | run.plan.pinned for sets in listed.values())]
    subsets = Subsets(np.array(masks))
    yield from run.fit(Wanted(keys, subsets, store_predictions=True))
    yield from run.score_on_holdout(keys, subsets)


def recursive_elimination(run: Ablation) -> Steps[None]:
    """Halve the features again and again, and keep those of the smallest best size."""
    sizes = run.plan.elimination_sizes
    keys = [REFERENCE, *(FitKey(False, "rfe", step) for step in range(1, len(sizes)))]
    subsets = Subsets(np.ones((len(sizes), 1), dtype=bool), sizes=np.array(sizes))
    batch = yield from run.fit(Wanted(keys, subsets, store_predictions=True))
    yield from run.score_on_holdout(keys, subsets)
    scores = np.array([run.score(fit) for fit in batch.fits])
    best = np.flatnonzero(scores >= scores.max() - SCORE_TIE)[-1]
    yield SurvivorSearch(run.plan, run.ledger, subsets.take([best]))


STEPS: dict[str, Callable[[Ablation], Steps[None]]] = {
    "backward": backward,
    "forward": forward,
    "loo": leave_one_out,
    "subsets": listed_subsets,
    "rfe": recursive_elimination,
}
