"""A study's answer, and its results as polars frames."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from prepablate import display
from prepablate.errors import python_errors
from prepablate_engine.analysis.scope import Scope
from prepablate_engine.wording import listed
from prepablate_store import DEFAULT_PATH
from prepablate_store.errors import SettingError
from prepablate_store.reads.studies import find_study
from prepablate_store.store import Store
from prepablate_store.user_sql import check_query, interruptibly, query_errors, user_connection

if TYPE_CHECKING:
    from sklearn.pipeline import Pipeline

    from prepablate.comparison import Comparison
    from prepablate_engine.planning.study import StudyPlan

RUN = "dataset, grouping, repeat"


class Study:
    """A stored study: the one that is named, or the newest. It may still be running.

    Printing it, or showing it in a notebook, gives its answer.
    Each frame is read from the store when it is asked for, from the SQL view of the same name.
    """

    # A store keeps no data, so `ablate` leaves here what `model` needs of the data in memory.
    _plan: "StudyPlan | None" = None

    def __init__(self, name: str | None = None, store: str | Path = DEFAULT_PATH) -> None:
        self._store = Store(store)
        self.store = self._store.path
        with python_errors():
            self.name = self._store.read(lambda reader: find_study(reader, name)).study

    @classmethod
    def _just_run(cls, name: str, store: str | Path, plan: "StudyPlan") -> "Study":
        """Skips looking the study up, since it is known to be there and a store is slow to open."""
        study = cls.__new__(cls)
        study._store = Store(store)
        study.store, study.name, study._plan = study._store.path, name, plan
        return study

    def __repr__(self) -> str:
        return f"Study({self.name!r}, store={str(self.store)!r})"

    def __str__(self) -> str:
        return self._shown(display.as_text)

    def _repr_html_(self) -> str:
        return self._shown(display.as_html)

    def _shown(self, show: Callable[[Scope], str]) -> str:
        with python_errors():
            return self._store.read(lambda reader: show(Scope.of(reader, self.name, (), None)))

    @property
    def status(self) -> str:
        with python_errors():
            return self._store.read(lambda reader: find_study(reader, self.name)).status

    @property
    def verdicts(self) -> pl.DataFrame:
        """Whether each set is needed, replaceable or without evidence. Empty without the checks."""
        return self._view("verdicts", "feature_set, verdict, kept, stand_ins", order=None)

    @property
    def ranking(self) -> pl.DataFrame:
        """A row for each set, the most needed first."""
        return self._view("ranking", "feature_set, mean_rank", "grouping, mean_rank, feature_set")

    @property
    def removals(self) -> pl.DataFrame:
        """Each run's decisions in order, with the rule that made them."""
        order = f"{RUN}, round NULLS LAST, rank DESC"
        return self._view("removals", "round, feature_set, score, decided_by", order)

    @property
    def path(self) -> pl.DataFrame:
        """The score with all sets, and with the best subset that was found of each size."""
        return self._view("path", "sets_used, feature_set, score", f"{RUN}, step")

    @property
    def shapley(self) -> pl.DataFrame:
        """Under the strategy shapley, each set's share of the credit in the study as a whole."""
        values = self._view("shapley", "feature_set, value", "grouping, value DESC, feature_set")
        return values.filter(pl.col("dataset").is_null()).drop("dataset")

    @property
    def recommendations(self) -> pl.DataFrame:
        """First the one subset to keep, whose `dataset` is null, with its `expected_score`. Then
        each run's smallest subset that scores within one standard error of its best.
        """
        return self._view(
            "recommendations",
            "sets_used, feature_sets, expected_score",
            f"dataset IS NOT NULL, {RUN}",
        )

    @property
    def fits(self) -> pl.DataFrame:
        order = f"{RUN}, round NULLS FIRST, feature_set NULLS FIRST"
        return self._view("fits", "phase, round, feature_set, score", order)

    @property
    def runs(self) -> pl.DataFrame:
        return self._view("runs", "grouping, status, fits_done, fits_total", RUN)

    def model(
        self,
        subset: str | Sequence[str] = (),
        *,
        all_sets: bool = False,
        by: str | None = None,
        dataset: str | None = None,
        allow_code: bool = False,
    ) -> "Pipeline":
        """The study's learner, fitted on all its training instances, for new frames or arrays.

        Args:
            subset: The sets to use. By default the recommended subset, or all if there is none.
            all_sets: Whether to use every set.
            by: The grouping that names the sets, where the study has several.
            dataset: The dataset to fit, where the study has several.
            allow_code: Whether to run the rule files and learner that another's store names.
        """
        from prepablate.model import as_pipeline
        from prepablate_engine.models.training import Wanted, train_study

        with python_errors():
            if dataset is None and len(datasets := self.runs["dataset"].unique().sort()) > 1:
                raise SettingError("dataset", f"choose one of {listed(datasets.to_list())}")
            wanted = Wanted(subset, all_sets, by, dataset)
            trained = train_study(self._store, self.name, wanted, self._plan, allow_code=allow_code)
        label_values = self._plan.datasets[0].dataset.label_values if self._plan else None
        return as_pipeline(trained, label_values)

    def score(
        self,
        *subsets: str | Sequence[str],
        by: str | None = None,
        jobs: int | None = None,
        allow_code: bool = False,
    ) -> pl.DataFrame:
        """Fit subsets on the study's own folds and holdout, and hold each against all the sets.

        Args:
            subsets: Each is a list of sets or patterns, or one text with commas between them.
            by: The grouping that names the sets, where several have sets of these names.
            jobs: Worker processes, or -1 for all cores. By default fits are made in this process.
            allow_code: Whether to run the rule files and learner that another's store names.
        """
        from prepablate.job import carry_out_quietly
        from prepablate_engine.planning.subsets import plan_subsets

        with python_errors():
            for plan in plan_subsets(
                self._store, self.name, subsets, by, allow_code=allow_code, in_memory=self._plan
            ):
                scored = Study(carry_out_quietly(plan, self._store, jobs or None), self.store)
        first = "subset, holdout, score, difference, difference_low, difference_high"
        scores = scored._view("subset_scores", first, "holdout, len(feature_sets), subset")
        return scores.filter(pl.col("dataset").is_null()).drop("dataset")

    def compare(self, other: "Study | str") -> "Comparison":
        """This study as the first, against another of the same store as the second."""
        from prepablate.comparison import compare

        with python_errors():
            if isinstance(other, Study) and other.store != self.store:
                raise SettingError("store", "both studies must be in one store")
            name = other.name if isinstance(other, Study) else other
            return self._store.read(lambda reader: compare(reader, self.name, name))

    def sql(self, query: str, parameters: Sequence[Any] = ()) -> pl.DataFrame:
        """Run one query that reads. It sees the whole store, and so other studies too."""
        with python_errors(), user_connection(self._store, query) as connection, query_errors():
            check_query(self._store, connection, query)
            return interruptibly(
                connection, lambda: pl.DataFrame(connection.sql(query, params=parameters or None))
            )

    def _view(self, view: str, first: str, order: str | None) -> pl.DataFrame:
        """The columns that matter most come `first`, since a printed frame shows only a few."""
        ordering = f" ORDER BY {order}" if order else ""
        columns = f"{first}, * EXCLUDE (study, {first})"
        return self.sql(f"SELECT {columns} FROM {view} WHERE study = ?{ordering}", [self.name])
