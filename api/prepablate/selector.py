"""Ablation as a scikit-learn feature selector."""

from collections.abc import Sequence
from numbers import Integral
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, MetaEstimatorMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from prepablate.data import Part
from prepablate.errors import python_errors
from prepablate.job import Sets, carry_out_quietly, plan_call
from prepablate.study import Study
from prepablate_engine.data.containers import column_labels, take_columns
from prepablate_engine.files.limits import MAX_SETS
from prepablate_engine.planning.study import StudyPlan
from prepablate_engine.search import RANKING_STRATEGIES, STRATEGIES
from prepablate_engine.search.rules import SCORE_TIE
from prepablate_engine.settings import Inputs, Method
from prepablate_store.errors import SettingError, UserError
from prepablate_store.scratch import scratch_folder
from prepablate_store.store import Store

SIZE_RULES = ("best", "recommended")


class AblationSelector(SelectorMixin, MetaEstimatorMixin, BaseEstimator):
    """Keep the sets of columns that an ablation ranks highest.

    Args:
        n_sets: How many to keep, besides those in `keep`. `best` is the fewest that give the best
            score, and `recommended` the fewest within one standard error of it. Given a number,
            the search stops at that size.
        store: Where to keep the fits, so that fitting on the same data again resumes. Selectors
            that share a store take turns at it. By default nothing is kept.
        n_jobs: Worker processes, or -1 for all cores. By default fits are made in this process.

    The other arguments are those of `ablate`.

    Attributes:
        support_: For each column, whether it is kept.
        sets_: The names of the kept sets: the pinned ones, then the others by rank.
        ranking_: The study's `ranking`, as a polars frame.
        path_: The study's `path`.
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        n_sets: int | str = "best",
        sets: Sets | None = None,
        by: str | None = None,
        prefix_separator: str = Inputs.prefix_separator,
        keep: str | Sequence[str] = (),
        categorical: Any = (),
        encode: bool | None = None,
        strategy: str = Method.strategy,
        task: str | None = None,
        metric: Any = None,
        positive: Any = None,
        C: float | str | None = None,
        class_weight: str | None = None,
        cv: Any = None,
        seed: int = Method.seed,
        store: str | Path | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.n_sets = n_sets
        self.sets = sets
        self.by = by
        self.prefix_separator = prefix_separator
        self.keep = keep
        self.categorical = categorical
        self.encode = encode
        self.strategy = strategy
        self.task = task
        self.metric = metric
        self.positive = positive
        self.C = C
        self.class_weight = class_weight
        self.cv = cv
        self.seed = seed
        self.store = store
        self.n_jobs = n_jobs

    def fit(
        self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None, time: Any = None
    ) -> Self:
        with python_errors(), scratch_folder() as scratch:
            if any(isinstance(each, str) for each in (y, groups, sample_weight, time, self.cv)):
                raise UserError("A selector takes the values of y and its like, and not a name.")
            part = Part.of(X, y, groups, sample_weight, time)
            validate_data(self, part.features, skip_check_array=True)
            if not isinstance(self.by, str | None):
                raise SettingError("by", "a selector takes one grouping")
            arguments = self.get_params(deep=False) | {"min_instances": 2, "quick": True}
            arguments["stop_at"] = self._last_size()
            # There is no terminal on which to say that a column was taken for an identifier.
            plan = plan_call({"train": part}, arguments, may_guess=False)
            self._check_size(plan)
            store = Store(self.store or scratch / "selection.duckdb")
            study = Study(carry_out_quietly(plan, store, self.n_jobs), store.path)
            self.ranking_, self.path_ = study.ranking, study.path
            self.sets_ = [*plan.request.method.keep, *self._chosen_sets(study)]
        self._fitted_on_frame = column_labels(part.features) is not None
        [run] = plan.runs
        [sets] = run.setup.masks([run.space.subset(self.sets_)])
        kept = run.data.dataset.columns.filter(sets[run.setup.grouping.set_of_column])
        self.support_ = pl.Series(run.data.dataset.given_columns).is_in(kept.implode()).to_numpy()
        return self

    def transform(self, X: Any) -> Any:
        """The kept columns. Those of a frame come as a frame, with their own types."""
        kept = self.get_support(indices=True).tolist()
        if column_labels(X) is None or not self._fitted_on_frame:
            return super().transform(X)
        validate_data(self, X, skip_check_array=True, reset=False)
        return take_columns(X, kept)

    def _check_size(self, plan: StudyPlan) -> None:
        strategy, most = plan.runs[0].strategy, len(plan.runs[0].space.ranked)
        if self.n_sets in SIZE_RULES:
            if not strategy.has_path:
                raise SettingError("n_sets", f"{self.strategy} compares no sizes, so give a number")
        elif not (isinstance(self.n_sets, Integral) and 1 <= int(self.n_sets) <= most):
            raise SettingError("n_sets", f"give 'best', 'recommended' or from 1 to {most}")

    def _last_size(self) -> int | None:
        """Where the search can end, since no later step would change the choice."""
        has_path = self.strategy in RANKING_STRATEGIES and STRATEGIES[self.strategy].has_path
        is_size = isinstance(self.n_sets, Integral) and 1 <= int(self.n_sets) <= MAX_SETS
        return int(self.n_sets) if has_path and is_size else None

    def _chosen_sets(self, study: Study) -> list[str]:
        """By rank: the path's subset of the right size or, if there is no path, the top sets."""
        ranked, size = self.ranking_["feature_set"].to_list(), self._size(study)
        on_path = self.path_.filter(sets_used=size)["feature_sets"].to_list()
        return [name for name in ranked if name in on_path[0]] if on_path else ranked[:size]

    def _size(self, study: Study) -> int:
        if not isinstance(self.n_sets, str):
            return self.n_sets
        if self.n_sets == "recommended" and (size := _runs_own_size(study)):
            return size
        score = pl.col("score")
        best = self.path_.filter(score >= score.max() - SCORE_TIE * score.abs().max())
        return min(best["sets_used"])

    def _get_support_mask(self) -> NDArray[np.bool_]:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.sparse = tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


def _runs_own_size(study: Study) -> int | None:
    """A study of the same data that was checked before has a row for the whole study too."""
    size: int | None = study.recommendations.drop_nulls("dataset")["sets_used"].item()
    return size
