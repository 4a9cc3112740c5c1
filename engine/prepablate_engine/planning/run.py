"""One run, as it is known before any fit."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from prepablate_engine.data.dataset import Grouping
from prepablate_engine.files.limits import MAX_SETS
from prepablate_engine.learners.base import Indices, Learner, Masks, Shape
from prepablate_engine.metrics import METRICS, Guesses
from prepablate_engine.planning.data import PlannedData, Splits, fingerprint
from prepablate_engine.planning.method import METHOD_VERSION
from prepablate_engine.settings import RANKING_STRATEGIES, Method
from prepablate_store.errors import UserError, mention

# Recursive feature elimination works on single features, whatever sets they form.
SINGLE_FEATURES = "features"


class RunPlan:
    def __init__(
        self,
        data: PlannedData,
        grouping: str,
        repeat: int,
        splits: Splits,
        method: Method,
        learner: Learner,
    ) -> None:
        self.data = data
        self.grouping_name = grouping
        self.repeat = repeat
        self.splits = splits
        self.method = method
        self.learner = learner
        self.metric = METRICS[method.metric or "accuracy"]
        if method.strategy == "rfe":
            self.grouping = Grouping((grouping,), np.zeros(len(data.occurrences), dtype=np.int32))
        else:
            self.grouping = data.dataset.groupings[grouping]
        self.set_features = self._sum_by_set(data.occurrences > 0)
        self.set_occurrences = self._sum_by_set(data.occurrences)
        self.present = self.set_occurrences > 0
        self.pinned = self.mask(method.keep)
        self.ranked = [int(index) for index in np.flatnonzero(self.present & ~self.pinned)]
        if len(self.ranked) > MAX_SETS:
            raise UserError(
                f"{data.dataset.name} has {len(self.ranked):,} sets under {grouping}; the limit is "
                f"{MAX_SETS:,}. Group its features with {mention('sets')} or "
                f"{mention('by')} prefix, or use "
                "`prepablate rfe`, which works on single features."
            )
        self.skip_reason = self._skip_reason()
        self.run_id = self._identity()

    def mask(self, names: Sequence[str]) -> Masks:
        """The non-empty sets among `names`."""
        return self.present & np.isin(np.array(self.grouping.sets, dtype=object), list(names))

    def _sum_by_set(self, per_column: np.ndarray) -> np.ndarray:
        sets = len(self.grouping.sets)
        return np.bincount(self.grouping.set_of_column, per_column, sets).astype(np.int64)

    def _skip_reason(self) -> str | None:
        instances, least = len(self.data.train), self.method.min_instances
        if len(self.data.whole.labels) == 1:
            return "one training label"
        if instances < max(least, 2):
            return f"{instances} training instances, under the minimum of {max(least, 2)}"
        if len(self.splits.scored) == 0:
            return "no evaluation instances"
        if self.method.cv and len(self.splits.scoring) < 2:
            return "all instances are in one group, so there can be no folds"
        return None if self.ranked else "no set to rank"

    def _identity(self) -> str:
        method = self.method
        groupings = self.data.dataset.groupings if method.strategy == "rfe" else {}
        return fingerprint(
            METHOD_VERSION,
            self.data.data_id,
            [self.grouping_name, self.repeat, self.skip_reason],
            [method.strategy, method.metric, method.subsets],
            [self.learner.name, self.learner.settings],
            self.pinned,
            self.splits.fold_of_instance,
            *(
                part
                for grouping in (self.grouping, *groupings.values())
                for part in (grouping.sets, grouping.set_of_column)
            ),
        )

    @cached_property
    def single_features(self) -> Indices:
        """For each feature that elimination starts with, the column that it comes from."""
        values, train = self.data.dataset.values, self.data.train
        if isinstance(values, csr_array):
            return np.flatnonzero(self.data.occurrences)
        from prepablate_engine.data.encoding import encode_frame

        encoded = encode_frame(values, train, train[:1])
        return encoded.source[encoded.seen_in_training()]

    @property
    def elimination_sizes(self) -> list[int]:
        """All features, then each power of two below their number."""
        features = len(self.single_features)
        return [features] + [2**power for power in reversed(range((features - 1).bit_length()))]

    @cached_property
    def fits_total(self) -> int:
        strategy, sets = self.method.strategy, len(self.ranked)
        if self.skip_reason:
            return 0
        if strategy not in RANKING_STRATEGIES:
            return (
                len(self.elimination_sizes) if strategy == "rfe" else 1 + len(self.method.subsets)
            )
        in_rounds = sets * (sets + 1) // 2 - 1 if strategy != "loo" or sets == 1 else sets
        return 1 + sets + in_rounds

    @cached_property
    def shape(self) -> Shape:
        fold = self.splits.fold(0)
        return Shape(
            train=len(fold.train),
            test=len(fold.test),
            columns=int(self.set_features.sum()),
            nonzeros=int(self.set_occurrences.sum()),
            sets=int(self.present.sum()),
            labels=len(fold.labels),
        )

    @cached_property
    def work(self) -> float:
        return len(self.splits.scoring) * self.learner.work(self.shape, self.fits_total)

    def majority_baseline(self) -> tuple[int, float | None]:
        """Correct instances and score for always predicting the most frequent training label.

        It is the same in all folds. A fold's own would be a label that its test part lacks.
        """
        labels = self.data.labels
        guesses = [
            Guesses(
                np.full((1, len(fold.test)), self.data.whole.labels[0], dtype=np.int16),
                labels.gold[fold.test],
                len(labels.names),
                np.zeros((1, len(fold.labels), len(fold.test))),
                fold.labels,
            )
            for fold in self.splits.scoring
            if len(fold.test) and len(self.data.train)
        ]
        if not guesses:
            return 0, None
        [score] = self.metric.score(np.sum([self.metric.tally(each) for each in guesses], axis=0))
        correct = sum(int(each.hits.sum()) for each in guesses)
        return correct, None if np.isnan(score) else float(score)
