"""The part of a study that a report is about."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

from prepablate_engine.files.names import suggestion
from prepablate_engine.metrics import metric_named
from prepablate_engine.metrics.base import Metric
from prepablate_engine.search import strategy_named
from prepablate_engine.search.strategy import Strategy
from prepablate_engine.settings import Method, Request
from prepablate_engine.wording import listed
from prepablate_store.errors import UserError
from prepablate_store.reader import Reader, Row
from prepablate_store.reads import results
from prepablate_store.reads.studies import (
    ChecksProgress,
    Run,
    Study,
    find_study,
    list_checks,
    list_runs,
)


@dataclass(frozen=True)
class Scope:
    reader: Reader
    study: Study
    method: Method
    runs: list[Run]
    """Those of the chosen groupings and dataset, whatever their status."""
    groupings: list[str]
    """The coarsest first."""
    dataset: str | None
    """`None` for all of them."""
    _views: dict[str, list[Row]] = field(default_factory=dict)

    @classmethod
    def of(cls, reader: Reader, name: str | None, by: Sequence[str], dataset: str | None) -> Self:
        study = find_study(reader, name)
        runs = list_runs(reader, study.study)
        by_size = sorted(runs, key=lambda run: (-run.sets, run.grouping))
        groupings = list(dict.fromkeys(run.grouping for run in by_size))[::-1]
        owner = f"The study {study.study!r}"
        if dataset is not None:
            require_known(dataset, {run.dataset for run in runs}, "dataset", owner)
            runs = [run for run in runs if run.dataset == dataset]
        if strategy_named(study.strategy).on_single_features:
            # Its runs are of single features, and only their survivors are grouped.
            shares = results.view_rows(reader, "survivor_shares", study.study, dataset)
            sizes = [row["grouping"] for row in shares]
            groupings = sorted(set(sizes), key=lambda grouping: (sizes.count(grouping), grouping))
        else:
            runs = [run for run in runs if run.grouping in by or not by]
        for grouping in by if groupings else ():
            require_known(grouping, groupings, "grouping", owner)
        groupings = [grouping for grouping in groupings if grouping in by or not by]
        method = Request.from_json(study.settings).method
        return cls(reader, study, method, runs, groupings, dataset)

    def rows(self, view: str, grouping: str | None = None) -> list[Row]:
        """What a view has for this scope. Each is read once, however many sections need it."""
        if view not in self._views:
            self._views[view] = self._read(view)
        return [row for row in self._views[view] if grouping in (None, row.get("grouping"))]

    def _read(self, view: str) -> list[Row]:
        study = self.study.study
        if view in results.OF_THE_STUDY:
            return results.study_rows(self.reader, view, study) if self.is_whole_study else []
        if view == "ranking":
            return results.ranking(self.reader, study, self.dataset)
        return results.view_rows(self.reader, view, study, self.dataset)

    @property
    def is_whole_study(self) -> bool:
        return self.dataset is None or self.study.datasets == 1

    @cached_property
    def checks(self) -> list[ChecksProgress]:
        """Those of the chosen groupings, whatever their status. A quick study has none."""
        return [
            c for c in list_checks(self.reader, self.study.study) if c.grouping in self.groupings
        ]

    @property
    def finished_datasets(self) -> list[str]:
        return list(dict.fromkeys(run.dataset for run in self.runs if run.status == "finished"))

    @property
    def metric(self) -> Metric:
        return metric_named(str(self.method.metric))

    @property
    def is_regression(self) -> bool:
        return any(run.task == "regression" for run in self.runs)

    @cached_property
    def is_plain_accuracy(self) -> bool:
        """Whether the views' accuracies, which take no notice of weights, are its scores."""
        return self.method.metric == "accuracy" and not results.has_weights(
            self.reader, self.study.study
        )

    @property
    def baseline(self) -> str:
        """What is predicted without features."""
        return "the mean" if self.is_regression else "the most frequent label"

    @property
    def measure(self) -> str:
        """The study's metric, in words."""
        return self.metric.title

    @property
    def strategy(self) -> Strategy:
        return strategy_named(self.study.strategy)


def require_known(name: str, known: Collection[str], noun: str, owner: str) -> None:
    if name not in known:
        near = suggestion(name, known)
        raise UserError(
            f"{owner} has no {noun} named {name!r}.{near} It has: {listed(sorted(known), 20)}."
        )
