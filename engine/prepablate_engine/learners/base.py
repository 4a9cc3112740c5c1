"""What a learner is: it predicts one fold's test instances from given subsets of the sets."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from prepablate_engine.arrays import Floats, Indices, Masks
from prepablate_engine.data.encoding import Encoded
from prepablate_engine.data.values import Values, encode
from prepablate_engine.metrics.predictions import Fitted, Outcomes


@dataclass(frozen=True)
class Problem:
    """One fold of one run."""

    values: Values
    """Of the whole dataset, as it was read."""
    train: Indices
    test: Indices
    y: Outcomes
    """Each training instance's label, as an index into `labels`; or in a regression its number."""
    labels: list[str]
    """In the order that wins ties."""
    set_of_column: NDArray[np.int32]
    set_count: int
    column_order: Indices | None = None
    """Sorts the dataset's columns by name. Given only when single features are eliminated."""
    weights: Floats | None = None
    """What each training instance counts, if they differ. All are above zero."""

    @property
    def is_regression(self) -> bool:
        return self.y.dtype.kind == "f"

    def encode(self) -> Encoded:
        return encode(self.values, self.train, self.test)


class Donors(NamedTuple):
    """One shuffle of a fold: for each row, the row whose values it has in a shuffled copy."""

    number: int
    train: Indices
    test: Indices


@dataclass(frozen=True)
class Subsets:
    """Fits to make."""

    masks: Masks
    """(fits, sets): the sets that each fit uses."""
    base: Masks | None = None
    """The subset that all of them are one step away from, if there is one."""
    sizes: Indices | None = None
    """In recursive feature elimination, how many features each fit keeps."""
    shuffled: Indices | None = None
    """For each fit, a set of which it has a shuffled copy, besides the sets in its mask."""
    donors: Donors | None = None

    def __len__(self) -> int:
        return len(self.masks)

    def take(self, fits: list[int]) -> "Subsets":
        sizes, shuffled = (None if v is None else v[fits] for v in (self.sizes, self.shuffled))
        return Subsets(self.masks[fits], self.base, sizes, shuffled, self.donors)


@dataclass(frozen=True)
class Kept:
    """Features that survive a step of elimination. `source` and `names` are as in `Encoded`."""

    source: Indices
    names: list[str] | None


@dataclass(frozen=True)
class Answers:
    """The first few of the fits that were asked for: at least one, and all that ended together."""

    converged: NDArray[np.bool_]
    values: NDArray[np.float64] | None = None
    """(fits, labels, test instances), if the learner has decision values."""
    predicted: Outcomes | None = None
    """(fits, test instances), in the form of `Problem.y`. By default the top value's label."""
    kept: list[Kept] | None = None
    """In recursive feature elimination, each fit's features."""
    probabilities: NDArray[np.float64] | None = None
    """Shaped like `values`, if the learner has them. The held-out loss prefers them."""
    fitted: Fitted | None = None
    """If they are of one fit, by a scikit-learn estimator."""


class Session(Protocol):
    """A learner at work on one problem. It may keep whatever makes later fits faster."""

    def fit(self, subsets: Subsets) -> Answers: ...


@dataclass(frozen=True)
class Shape:
    """The size of a problem, from which its cost is estimated."""

    train: int
    test: int
    columns: int
    nonzeros: int
    sets: int
    labels: int


class Learner(Protocol):
    """Is pickled for the workers, so it holds settings and no data."""

    @property
    def name(self) -> str: ...

    @property
    def settings(self) -> dict[str, Any]:
        """All that decides its results, as JSON. It is part of a run's identity."""

    @property
    def shares_work(self) -> bool:
        """Whether fits gain from staying in one session. If not, each is a task of its own."""

    @property
    def has_probabilities(self) -> bool: ...

    @property
    def takes_weights(self) -> bool: ...

    def label_shares(self, label_counts: Indices, parts: int) -> list[Indices]:
        """Up to `parts` groups of labels, of like cost, that can be fitted apart."""

    def work(self, shape: Shape, fits: int) -> float:
        """The cost of `fits` fits, relative to other shapes."""

    def memory(self, shape: Shape) -> int:
        """The bytes that one session needs, roughly."""

    def open(self, problem: Problem, share: Indices) -> Session:
        """Start on `problem`. Decision values are for the labels in `share`, in that order."""
