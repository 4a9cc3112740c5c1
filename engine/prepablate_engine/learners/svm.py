"""The default learner: a one-vs-rest linear SVM on the project's own solver."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from prepablate_engine.arrays import Floats, Indices, Masks, Matrix
from prepablate_engine.data.encoding import Encoded
from prepablate_engine.learners import linear
from prepablate_engine.learners.base import (
    Answers,
    Donors,
    Kept,
    Problem,
    Session,
    Shape,
    Subsets,
)
from prepablate_engine.learners.linear import costs
from prepablate_engine.learners.linear.batched import BatchedNewton
from prepablate_engine.learners.linear.losses import SquaredHinge
from prepablate_engine.learners.tall import Solver, TallFold, beside, per_label


@dataclass(frozen=True)
class Svm:
    C: float
    intercept: bool
    """Whether to add a constant feature of 1, penalised like the others, as LIBLINEAR does."""
    balanced: bool = False
    """Whether labels are weighted as by `LinearSVC(class_weight="balanced")`."""

    name = "svm"
    shares_work = takes_weights = True
    has_probabilities = False

    @property
    def settings(self) -> dict[str, Any]:
        # Stored runs are named by these, so the unweighted SVM must not gain a key.
        weighting = {"class_weight": "balanced"} if self.balanced else {}
        return {"C": self.C, "intercept": self.intercept, **weighting}

    def label_shares(self, label_counts: Indices, parts: int) -> list[Indices]:
        if len(label_counts) <= 2:
            return [np.arange(len(label_counts))]
        work = linear.label_costs(label_counts)
        shares: list[list[int]] = [[] for _ in range(min(parts, len(work)))]
        for label in np.argsort(-work, kind="stable"):
            min(shares, key=lambda share: work[share].sum()).append(label)
        return [np.sort(share) for share in shares]

    def work(self, shape: Shape, fits: int) -> float:
        # Fits share most of their work, and the systems to solve grow with the instances.
        problems = shape.labels if shape.labels > 2 else 1
        return shape.nonzeros * problems * fits**0.5 * min(shape.train, 5000) ** 0.25

    def memory(self, shape: Shape) -> int:
        return linear.memory_needed(
            shape.train, shape.test, shape.columns, shape.nonzeros, shape.sets, shape.labels
        )

    def open(self, problem: Problem, share: Indices) -> Session:
        encoded = problem.encode()
        rows, columns = encoded.train.shape
        is_small = columns <= costs.MAX_BATCHED and rows * len(share) <= costs.MAX_BATCHED_TARGETS
        if is_small and costs.is_tall(rows, columns, encoded.train.size):
            return TallSession(self, problem, share, encoded)
        is_short = costs.is_short(rows, rows + len(problem.test), problem.set_count)
        if is_short and isinstance(encoded.train, sparse.csr_array):
            return ShortSession(self, problem, share, encoded)
        return SetSession(self, problem, share, encoded)

    def weights(self, problem: Problem, train: Matrix) -> tuple[Floats, bool]:
        """Fit all of `train`. Return (labels, columns), intercept last, and if it converged."""
        design, targets = self.design(train), self.targets(problem, np.arange(len(problem.labels)))
        fit = linear.fit_weights(design, design[:1], targets, self.C)
        return per_label(problem, fit.weights), fit.converged

    def targets(self, problem: Problem, share: Indices) -> linear.Targets:
        """With two labels, the first one's problem stands for both."""
        labels = share[:1] if len(problem.labels) == 2 else share
        return linear.Targets.of(problem.y, labels, problem.weights, balanced=self.balanced)

    def design(self, matrix: Matrix) -> Matrix:
        """`matrix` with the intercept's column last, if there is one."""
        if not self.intercept:
            return matrix
        return beside(matrix, np.ones((matrix.shape[0], 1), dtype=matrix.dtype))


@dataclass(frozen=True)
class EliminatingSvm(Svm):
    """The same SVM on ever fewer single features, for recursive feature elimination."""

    def label_shares(self, label_counts: Indices, parts: int) -> list[Indices]:
        # Each step needs the weights of all labels.
        return super().label_shares(label_counts, 1)

    def open(self, problem: Problem, share: Indices) -> Session:
        return EliminationSession(self, problem, share)


class BatchSession(ABC):
    """Solves a batch together. The few fits that it fails on go to the solver for any data."""

    def __init__(self, learner: Svm, problem: Problem, share: Indices) -> None:
        self._problem, self._targets = problem, learner.targets(problem, share)
        self._last_resort = SetSession(learner, problem, share)

    @abstractmethod
    def _solve(self, subsets: Subsets) -> tuple[Floats, Masks]:
        """The first few fits' decision values, and which of them converged."""

    def fit(self, subsets: Subsets) -> Answers:
        values, converged = self._solve(subsets)
        values = per_label(self._problem, values)
        for fit in np.flatnonzero(~converged).tolist():
            again = self._last_resort.fit(subsets.take([fit]))
            assert again.values is not None
            values[fit], converged[fit] = again.values[0], again.converged[0]
        return Answers(converged, values)


class TallSession(BatchSession):
    def __init__(self, learner: Svm, problem: Problem, share: Indices, encoded: Encoded) -> None:
        super().__init__(learner, problem, share)
        ridge, targets = 0.5 / learner.C, self._targets
        self._fold = TallFold(problem, encoded, ridge, ridge if learner.intercept else None)
        self._solvers: list[Solver] = [
            BatchedNewton(SquaredHinge(targets.signs(at), targets.costs(at))).fit
            for at in range(len(targets))
        ]

    def _solve(self, subsets: Subsets) -> tuple[Floats, Masks]:
        return self._fold.fit(subsets, self._solvers, outputs=1)


class ShortSession(BatchSession):
    """The intercept is one more set, which has no column if there is no intercept."""

    def __init__(self, learner: Svm, problem: Problem, share: Indices, encoded: Encoded) -> None:
        from prepablate_engine.learners.linear.short import ShortData

        super().__init__(learner, problem, share)
        sets = problem.set_count
        self._data = ShortData(
            learner.design(encoded.train),
            learner.design(encoded.test),
            np.append(problem.set_of_column[encoded.source], [sets] * learner.intercept),
            sets + 1,
            self._targets,
            learner.C,
        )

    def _solve(self, subsets: Subsets) -> tuple[Floats, Masks]:
        masks = np.hstack([subsets.masks, np.ones((len(subsets), 1), dtype=bool)])
        if (donors := subsets.donors) is None:
            return self._data.fit(masks)
        rows = np.append(donors.train, donors.test + len(donors.train))
        return self._data.fit(masks, subsets.shuffled, rows)


class SetSession:
    """To the solver, each shuffled copy is one more set, and so is the intercept."""

    def __init__(
        self, learner: Svm, problem: Problem, share: Indices, encoded: Encoded | None = None
    ) -> None:
        self._learner, self._problem, self._encoded = learner, problem, encoded
        self._targets = learner.targets(problem, share)
        self._solver: linear.SubsetSvm | None = None
        self._shuffle: int | None = None
        """The one that the solver has, if any."""

    def fit(self, subsets: Subsets) -> Answers:
        donors, sets = subsets.donors, self._problem.set_count
        if self._solver is None or self._shuffle != (donors and donors.number):
            self._solver = None
            self._solver, self._shuffle = self._new_solver(donors), donors and donors.number
        further = np.zeros(sets * bool(donors) + self._learner.intercept, dtype=bool)
        further[sets * bool(donors) :] = True
        masks = np.hstack([subsets.masks, np.tile(further, (len(subsets), 1))])
        if subsets.shuffled is not None:
            masks[np.arange(len(masks)), sets + subsets.shuffled] = True
        base = None if subsets.base is None else np.append(subsets.base, further)
        batch = self._solver.fit(masks, base)
        return Answers(batch.converged, per_label(self._problem, batch.values))

    def _new_solver(self, donors: Donors | None) -> linear.SubsetSvm:
        learner, sets = self._learner, self._problem.set_count
        encoded = self._encoded or self._problem.encode()
        # It is kept only for shuffles, which are many. Otherwise the solver's copy is enough.
        self._encoded = encoded if donors else None
        train, test = encoded.train, encoded.test
        set_of_column = self._problem.set_of_column[encoded.source]
        if donors:
            train, test = beside(train, train[donors.train]), beside(test, test[donors.test])
            set_of_column, sets = np.append(set_of_column, set_of_column + sets), 2 * sets
        return linear.SubsetSvm(
            learner.design(train),
            learner.design(test),
            np.append(set_of_column, np.full(int(learner.intercept), sets, dtype=np.int32)),
            sets + learner.intercept,
            self._targets,
            learner.C,
        )


class EliminationSession:
    def __init__(self, learner: Svm, problem: Problem, share: Indices) -> None:
        self._problem = problem
        encoded = problem.encode()
        self._source, self._names = encoded.source, encoded.names
        order = problem.column_order if self._names is None else np.argsort(self._names)
        assert order is not None
        self._order = order[encoded.seen_in_training()[order]]
        self._elimination = linear.Elimination(
            learner.design(encoded.train[:, self._order]),
            learner.design(encoded.test[:, self._order]),
            learner.targets(problem, share),
            learner.C,
            fixed=int(learner.intercept),
        )

    def fit(self, subsets: Subsets) -> Answers:
        assert subsets.sizes is not None
        step = self._elimination.step(int(subsets.sizes[0]))
        columns = self._order[step.columns]
        names = None if self._names is None else [self._names[column] for column in columns]
        return Answers(
            np.array([step.fit.converged]),
            per_label(self._problem, step.fit.values[None]),
            kept=[Kept(self._source[columns], names)],
        )


def warm_up() -> None:
    """Start numba, which a worker can do while the inputs are being read."""
    wide, zeros = sparse.csr_array(np.ones((1, 2), dtype=np.uint8)), np.zeros(2, dtype=np.intp)
    linear.SubsetSvm(wide, wide, zeros, 1, linear.Targets.of(zeros[:1], zeros[:1]), C=1)
