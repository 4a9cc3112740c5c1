"""Everything that decides a fit but its subset: the data, the folds, the learner and the metric."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl
import polars.selectors as cs

from prepablate_engine.arrays import Indices, Masks
from prepablate_engine.data.dataset import Grouping
from prepablate_engine.data.encoding import DENSE_WIDENING
from prepablate_engine.data.shuffles import draw_donors
from prepablate_engine.data.values import dimensions
from prepablate_engine.learners.base import Learner, Problem, Shape
from prepablate_engine.learners.scoring import Scoring
from prepablate_engine.metrics import metric_named
from prepablate_engine.metrics.base import Metric, Predictions
from prepablate_engine.planning.data import PlannedData, Split, fingerprint
from prepablate_engine.planning.method import METHOD_VERSION
from prepablate_engine.search.trials import HOLDOUT, SELECTION, TRAINING, SearchSpace, Subset
from prepablate_engine.settings import Method


@dataclass(frozen=True, eq=False)
class Setup:
    """Runs with equal setups share the fits that they have in common."""

    data: PlannedData
    grouping_name: str
    selection: Split
    method: Method
    learner: Learner
    splits: dict[str, Split] = field(default_factory=dict, init=False)
    """Further splits, for a study's checks. Each name must say all that decides its split."""

    @cached_property
    def grouping(self) -> Grouping:
        return self.data.dataset.groupings[self.grouping_name]

    @cached_property
    def metric(self) -> Metric:
        return metric_named(str(self.method.metric))

    @property
    def paper_ties(self) -> bool:
        return self.data.dataset.kind == "features"

    @cached_property
    def setup_id(self) -> str:
        return fingerprint(
            METHOD_VERSION,
            self.data.data_id,
            [self.method.metric, self.learner.name, self.learner.settings],
            self.selection.fold_of_instance,
            *(fold.train for fold in self.selection.folds[:1]),
            self.grouping.sets,
            self.grouping.set_of_column,
        )

    def split(self, name: str) -> Split:
        return self.selection if name == SELECTION else self.splits.get(name, self.data.final)

    def has_split(self, name: str) -> bool:
        """Whether the split is there, and scores some instance."""
        return name in (SELECTION, HOLDOUT, *self.splits) and len(self.split(name).scored) > 0

    def shuffle(self, number: int) -> str:
        """Add a split with the folds that decide and a shuffle of their rows. Return its name."""
        folds, seed = self.selection.folds, self.method.seed
        parts = [fold.test for fold in folds] + [folds[0].train] * (len(folds) == 1)
        draw = np.random.default_rng([int(self.data.data_id, 16), seed, number])
        donors = draw_donors(self.data.units, parts, draw)
        name = f"shuffle {number}, seed {seed}"
        self.splits[name] = replace(self.selection, donors=donors, shuffle=number)
        return name

    def effective_size(self, split: str) -> float:
        """As many instances of equal weight would say as much as those that `split` scores."""
        weights = self.metric.weights(self.data.labels.gold[self.split(split).scored, 0])
        return float(1 / (weights @ weights))

    @cached_property
    def set_sizes(self) -> Indices:
        """(sets, 2): each set's distinct features in the training data, and their occurrences."""
        counts, grouping = self.data.occurrences, self.grouping
        sums = [
            np.bincount(grouping.set_of_column, each, len(grouping.sets))
            for each in (counts > 0, counts)
        ]
        return np.column_stack(sums).astype(np.intp)

    @cached_property
    def present(self) -> Masks:
        """Which of the grouping's sets have a feature in the training data."""
        return self.set_sizes[:, 0] > 0

    def masks(self, subsets: list[Subset]) -> Masks:
        """(subsets, the grouping's sets)"""
        count = int(self.present.sum())
        packed = b"".join(subset.to_bytes(count // 8 + 1, "little") for subset in subsets)
        rows = np.frombuffer(packed, np.uint8).reshape(len(subsets), -1)
        masks = np.zeros((len(subsets), len(self.present)), dtype=bool)
        masks[:, self.present] = np.unpackbits(rows, axis=1, count=count, bitorder="little")
        return masks

    def space(self, features: int = 0) -> SearchSpace:
        has_holdout = bool(len(self.data.holdout))
        without_holdout = TRAINING if self.method.cv else SELECTION
        return SearchSpace(
            self.setup_id,
            [name for name, here in zip(self.grouping.sets, self.present, strict=True) if here],
            self.method.keep,
            self.paper_ties,
            has_holdout,
            whole_split=HOLDOUT if has_holdout else without_holdout,
            listed=self.method.subsets,
            features=features,
            stop_at=self.method.stop_at,
            seed=self.method.seed,
        )

    @cached_property
    def shape(self) -> Shape:
        fold = self.selection.folds[0] if self.selection.folds else self.data.whole
        columns, nonzeros = self.set_sizes.sum(axis=0).tolist()
        if isinstance(values := self.data.dataset.values, pl.DataFrame):
            # Each value of a category becomes a column, which a dense table has in every row.
            plain = values.drop(cs.array())
            columns = sum(1 if each.dtype.is_numeric() else each.n_unique() for each in plain)
            nonzeros = len(self.data.train) * min(columns, DENSE_WIDENING * values.width)
        columns += dimensions(values)
        nonzeros += dimensions(values) * len(self.data.train)
        sets = int(self.present.sum())
        return Shape(len(fold.train), len(fold.test), columns, nonzeros, sets, len(fold.labels))

    @cached_property
    def session_bytes(self) -> int:
        return self.learner.memory(self.shape)

    @property
    def has_costly_sessions(self) -> bool:
        """On sparse data the solver keeps matrices from round to round that are slow to build."""
        return self.learner.shares_work and self.data.dataset.kind != "table"

    def problem(self, split: Split, index: int, *, by_name: bool = False) -> Problem:
        """What a learner needs for one fold. `by_name` adds the order of the columns' names."""
        fold, labels, dataset = split.folds[index], self.data.labels, self.data.dataset
        return Problem(
            dataset.values,
            fold.train,
            fold.test,
            fold.renumber(labels.gold[fold.train, 0]),
            [labels.names[label] for label in fold.labels],
            self.grouping.set_of_column,
            len(self.grouping.sets),
            dataset.columns.arg_sort().to_numpy() if by_name else None,
        )

    def scoring(self, split: Split, index: int) -> Scoring:
        fold, labels = split.folds[index], self.data.labels
        # The last place is for the padding, -1.
        place_in_fold = np.full(len(labels.names) + 1, -1, dtype=np.int16)
        place_in_fold[fold.labels] = np.arange(len(fold.labels))
        weights = self.metric.weights(labels.gold[split.scored, 0])
        return Scoring(
            place_in_fold[labels.gold[fold.test]],
            weights[np.searchsorted(split.scored, fold.test)],
            self.paper_ties,
            self.metric.needs_values,
        )

    def work(self, fits: int) -> float:
        return len(self.selection.folds) * self.learner.work(self.shape, fits)

    def majority_baseline(self) -> tuple[int, float | None]:
        """Correct instances and score for always predicting the most frequent training label.

        It is the same in all folds. A fold's own would be a label that its test part lacks.
        """
        labels = self.data.labels
        guesses = [
            Predictions(
                np.full((1, len(fold.test)), self.data.whole.labels[0], dtype=np.int16),
                labels.gold[fold.test],
                len(labels.names),
                np.broadcast_to(0.0, (1, len(fold.labels), len(fold.test))),
                fold.labels,
            )
            for fold in self.selection.folds
            if len(fold.test) and len(self.data.train)
        ]
        if not guesses:
            return 0, None
        [score] = self.metric.score(np.sum([self.metric.tally(each) for each in guesses], axis=0))
        correct = sum(int(each.hits.sum()) for each in guesses)
        return correct, None if np.isnan(score) else float(score)
