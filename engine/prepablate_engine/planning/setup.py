"""Everything that decides a fit but its subset: the data, the folds, the learner and the metric."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl
import polars.selectors as cs

from prepablate_engine.arrays import Floats, Indices, Masks
from prepablate_engine.data.dataset import Grouping
from prepablate_engine.data.encoding import DENSE_WIDENING
from prepablate_engine.data.folds import Fold
from prepablate_engine.data.labels import as_in_a_script
from prepablate_engine.data.shuffles import draw_donors
from prepablate_engine.data.values import dimensions
from prepablate_engine.learners.base import Donors, Learner, Problem, Shape
from prepablate_engine.learners.scoring import Scoring
from prepablate_engine.metrics import metric_named
from prepablate_engine.metrics.base import Metric, Predictions, Target
from prepablate_engine.planning.data import PlannedData, Split, fingerprint
from prepablate_engine.planning.method import METHOD_VERSION
from prepablate_engine.planning.task import no_positive_label, positive_label
from prepablate_engine.search.rules import SCORE_TIE
from prepablate_engine.search.trials import HOLDOUT, SELECTION, TRAINING, SearchSpace, Subset
from prepablate_engine.settings import Method
from prepablate_store.errors import SettingError, mention

# The error of a score is measured by leaving out each of so many blocks of the instances.
BLOCKS = 40
BYTES_A_WORD = 6


@dataclass(frozen=True, eq=False)
class Setup:
    """Runs with equal setups share the fits that they have in common."""

    data: PlannedData
    grouping_name: str
    selection: Split
    method: Method
    learner: Learner
    scorer: Metric | None = None
    """The metric, if it came from Python and so cannot be found by its name."""
    splits: dict[str, Split] = field(default_factory=dict, init=False)
    """Further splits, for a study's checks. Each name must say all that decides its split."""
    shuffles: dict[str, tuple[str, int]] = field(default_factory=dict, init=False)
    """For those of them that shuffle another split: its name, and which shuffle this is."""

    @cached_property
    def grouping(self) -> Grouping:
        return self.data.dataset.groupings[self.grouping_name]

    @cached_property
    def metric(self) -> Metric:
        data, names = self.data, self.data.labels.names
        metric = self.scorer or metric_named(str(self.method.metric))
        if data.spread:
            return metric.about(Target(centre=data.spread.mean))
        values = as_in_a_script(names, data.dataset.label_values).tolist() if self.scorer else ()
        return metric.about(Target(values, names.index(self.positive) if self.positive else 0))

    @cached_property
    def positive(self) -> str | None:
        """The label that the metric is about, if it is about one."""
        if not metric_named(str(self.method.metric)).needs_positive:
            return None
        code = positive_label(self.data.labels, len(self.data.whole.labels), self.method.positive)
        return None if code is None else self.data.labels.names[code]

    @property
    def metric_id(self) -> str | list[str | None] | None:
        return [self.method.metric, self.positive] if self.positive else self.method.metric

    def check_metric(self) -> None:
        """Refuse a metric that cannot score this data. Trying it on the baseline shows that."""
        if self.metric.needs_positive and self.positive is None:
            raise no_positive_label(self.data.labels, self.data.dataset, self.method)
        _, baseline = self.majority_baseline()
        # Only the built-in learners share work, and they have no estimator to show.
        if baseline is None and self.metric.wants_estimator and self.learner.shares_work:
            cause = f"{self.metric.title} fails with only a built-in learner's answers to look at"
            raise SettingError("metric", f"{cause}. Give an {mention('learner')}")

    @property
    def paper_ties(self) -> bool:
        return self.data.dataset.kind == "features"

    @cached_property
    def setup_id(self) -> str:
        return fingerprint(
            METHOD_VERSION,
            self.data.data_id,
            [self.metric_id, self.learner.name, self.learner.settings],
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

    def shuffle(self, split: str, number: int) -> str:
        """Add a split that is `split` with a shuffle of its rows, and return its name."""
        name = f"{split}, shuffle {number}, seed {self.method.seed}"
        self.splits[name], self.shuffles[name] = self.split(split), (split, number)
        return name

    def donors(self, split: str, index: int) -> Donors:
        """A split's shuffle, counted within one fold's training rows and within its test rows.

        It is drawn again when it is wanted, since hundreds would take more room than the data.
        """
        (_, number), data, fold = self.shuffles[split], self.data, self.split(split).folds[index]
        draw = np.random.default_rng([int(data.data_id, 16), self.method.seed, number])
        donors = draw_donors(data.units, self._parts_to_shuffle, draw, data.moments)
        place = np.empty_like(donors)
        for rows in fold.train, fold.test:
            place[rows] = np.arange(len(rows))
        return Donors(number, place[donors[fold.train]], place[donors[fold.test]])

    @cached_property
    def _parts_to_shuffle(self) -> list[Indices]:
        used = np.zeros(len(self.data.units), dtype=bool)
        used[np.concatenate([rows for pair in self.selection.rows for rows in pair])] = True
        return [part for part in self.selection.parts(len(used)) if used[part[0]]]

    def in_blocks(self, split: str) -> str:
        """Add a copy of a split whose fits have the errors of their scores. Return its name."""
        self.splits[name := f"{split}, in blocks"] = replace(self.split(split), in_blocks=True)
        return name

    def instance_weights(self, rows: Indices) -> Floats:
        """What each of `rows` counts among them. They sum to 1."""
        return self.metric.weights(self.data.gold[rows, 0], self.data.weights(rows))

    @cached_property
    def score_scale(self) -> float:
        """What is to these scores as 1 is to an accuracy. A mean squared error has any size."""
        if math.isfinite(self.metric.best) and self.metric.best:
            return self.metric.best
        return abs(self.majority_baseline()[1] or 1)

    def effective_size(self, split: str) -> float:
        """As many instances of equal weight would say as much as those that `split` scores."""
        scored = self.split(split).scored
        weights = np.bincount(scored, self.instance_weights(scored))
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
            score_tie=SCORE_TIE * self.score_scale,
            stop_at=self.method.stop_at,
            seed=self.method.seed,
        )

    @cached_property
    def shape(self) -> Shape:
        fold = max(self.selection.folds, key=lambda each: len(each.train), default=self.data.whole)
        columns, nonzeros = self.set_sizes.sum(axis=0).tolist()
        if isinstance(values := self.data.dataset.values, pl.DataFrame):
            # Each value of a category becomes a column, which a dense table has in every row.
            plain = values.drop(cs.array())
            columns = sum(1 if each.dtype.is_numeric() else each.n_unique() for each in plain)
            nonzeros = len(self.data.train) * min(columns, DENSE_WIDENING * values.width)
            nonzeros += int(values.select(cs.binary()).estimated_size()) // BYTES_A_WORD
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
        y = self.data.gold[fold.train, 0]
        return Problem(
            dataset.values,
            fold.train,
            fold.test,
            y if dataset.is_regression else fold.renumber(y),
            [labels.names[label] for label in fold.labels],
            self.grouping.set_of_column,
            len(self.grouping.sets),
            dataset.columns.arg_sort().to_numpy() if by_name else None,
            weights=self.data.weights(fold.train),
        )

    def scoring(self, split: Split, index: int) -> Scoring:
        fold, blocks = split.folds[index], None
        if split.in_blocks:
            blocks = np.unique(self.data.units[fold.test], return_inverse=True)[1] % BLOCKS
        weights = self.instance_weights(split.scored)[split.places(index)]
        baseline = self.baseline(fold)
        return Scoring(self.metric, baseline, weights, self.paper_ties, self.data.spread, blocks)

    def work(self, fits: int) -> float:
        return len(self.selection.folds) * self.learner.work(self.shape, fits)

    def baseline(self, fold: Fold) -> Predictions:
        """Always predicting the training targets' mean, or the most frequent training label.

        It is the same in all folds. A fold's own would be a label that its test part lacks.
        """
        data, count = self.data, len(fold.test)
        gold, weights = data.gold[fold.test], data.weights(fold.test)
        if data.spread:
            return Predictions(
                np.full((1, count), data.spread.mean), gold, 0, given_weights=weights
            )
        totals = self._label_totals
        shares = totals[fold.labels, None] / totals[fold.labels].sum()
        shape = 1, len(fold.labels), count
        return Predictions(
            np.full((1, count), totals.argmax(), dtype=np.int16),
            gold,
            len(data.labels.names),
            np.broadcast_to(0.0, shape),
            fold.labels,
            np.broadcast_to(shares, shape) if self.learner.has_probabilities else None,
            weights,
        )

    @cached_property
    def _label_totals(self) -> Floats:
        train = self.data.train
        return np.bincount(self.data.labels.gold[train, 0], self.data.weights(train)).astype(float)

    def baseline_score(self, folds: Sequence[Fold]) -> float:
        """NaN if the metric is undefined."""
        tallies = [self.metric.tally(self.baseline(fold)) for fold in folds]
        return float(self.metric.score(np.sum(tallies, axis=0))[0])

    def majority_baseline(self) -> tuple[int | None, float | None]:
        """The baseline's correct instances, of which a regression has none, and its score."""
        folds = [fold for fold in self.selection.folds if len(fold.test) and len(self.data.train)]
        score = self.baseline_score(folds) if folds else math.nan
        known = None if math.isnan(score) else score
        if self.data.dataset.is_regression:
            return None, known
        return sum(int(self.baseline(fold).hits.sum()) for fold in folds), known
