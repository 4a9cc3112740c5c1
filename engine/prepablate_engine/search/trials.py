"""What a search asks of the engine: fits of subsets, on a split of the instances."""

from collections.abc import Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypeVar

from prepablate_engine.search.rules import SCORE_TIE
from prepablate_store.records import FitRecord, fit_id

Subset = int
"""A bit for each of a dataset's non-empty sets, the first by name being the lowest."""
Action = Literal["drop", "add"]

SELECTION = "selection"
"""The split that decides: the folds, or the evaluation instances."""
HOLDOUT = "holdout"
TRAINING = "training"
"""Trains on all the training instances, and scores none."""
IN_SAMPLE = "in sample"
"""Trains on the instances of the folds, and scores those same ones."""


@dataclass(frozen=True)
class SearchSpace:
    """All that a search knows of one dataset before its first fit."""

    setup_id: str
    """Stands for the data, grouping, folds, learner and metric. Searches share its fits."""
    sets: Sequence[str]
    """The non-empty ones, by name."""
    pinned_sets: Sequence[str]
    paper_ties: bool
    """Whether the paper's tie rules hold, as they do for its own kind of data."""
    has_holdout: bool
    whole_split: str
    """A split whose one model is trained on all the training instances."""
    listed: Mapping[str, Sequence[str]]
    """Subsets that the user named."""
    features: int = 0
    """The number of single features, for a strategy that works on them."""
    score_tie: float = SCORE_TIE
    """Scores that differ by no more are equal but for rounding."""
    stop_at: int | None = None
    """The size at which a search along a path ends early."""
    seed: int = 0

    @cached_property
    def bits(self) -> dict[str, Subset]:
        return {name: 1 << place for place, name in enumerate(self.sets)}

    def subset(self, names: Iterable[str]) -> Subset:
        """Sets that are empty here are passed over."""
        return sum(self.bits.get(name, 0) for name in set(names))

    @property
    def everything(self) -> Subset:
        return (1 << len(self.sets)) - 1

    @cached_property
    def pinned(self) -> Subset:
        return self.subset(self.pinned_sets)

    @cached_property
    def ranked(self) -> list[str]:
        """The sets that are not pinned."""
        return [name for name, bit in self.bits.items() if not bit & self.pinned]

    def size(self, subset: Subset) -> int:
        """Not counting the pinned sets."""
        return (subset & ~self.pinned).bit_count()

    def fit_id(self, trial: "Trial", split: str = SELECTION) -> int:
        return fit_id(self.setup_id, split, trial.subset, trial.shuffled or trial.features)


class Trial(NamedTuple):
    """A subset, and the place in the search at which it is tried."""

    subset: Subset
    phase: str
    round: int | None = None
    feature_set: str | None = None
    action: Action | None = None
    """What is done with `feature_set` to get this subset from the last step's."""
    features: int | None = None
    """If given, the fit has only so many of the subset's features: those that weigh the most."""
    shuffled: str | None = None
    """On a split that shuffles, the set of which the fit has a shuffled copy besides the subset."""


@dataclass(frozen=True)
class Trials:
    """Fits that can be made side by side."""

    space: SearchSpace
    trials: Sequence[Trial]
    split: str = SELECTION
    keeping: Literal["scores", "predictions", "features"] = "scores"
    """What the store must hold of each. It always gets the scores."""
    base: Subset | None = None
    """A subset that all of them are one set away from, which the solver can start from."""
    predictions_to: list[Any] | None = None
    """If given, the fits are made anew, and each one's predictions are appended to it."""
    influences_to: list[Any] | None = None
    """Likewise for each block's influence on the score, which needs a split in blocks."""


T = TypeVar("T")
Steps = Generator[Sequence[Trials], Sequence[list[FitRecord]], T]
"""Yields what it needs next, and is sent the fits. Stored ones come back at once, so a resumed
search goes through the same steps, reaches the same decisions, and then goes on."""
