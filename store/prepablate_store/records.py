"""The rows that the engine writes. Each record's fields are the columns of its table."""

from dataclasses import dataclass
from datetime import datetime
from hashlib import blake2b
from typing import Any, ClassVar, Literal, TypedDict


class Record:
    table: ClassVar[str]

    @property
    def bulk(self) -> int:
        """As how many ordinary rows it counts when rows are written in portions."""
        return 1


def fit_id(setup_id: str, split: str, subset: int, variant: int | str | None) -> int:
    """A fit is named by its content, in 63 bits."""
    name = f"{setup_id} {split} {subset:x} {variant!r}".encode()
    return int.from_bytes(blake2b(name, digest_size=8).digest()) >> 1


@dataclass(frozen=True)
class StudyRecord(Record):
    table = "stored_studies"
    study: str
    created_at: datetime
    settings: str
    versions: str
    series: str | None
    part: str | None
    summarised: bool = False


class Dropped(TypedDict):
    reason: str
    instances: int


@dataclass(frozen=True)
class StudyDatasetRecord(Record):
    table = "stored_study_datasets"
    study: str
    dataset: str
    data_id: str
    request: str | None
    """How to read the dataset again. `None` if it came from memory and not from files."""
    dropped: list[Dropped]
    notes: list[str]


@dataclass(frozen=True)
class StudyRunRecord(Record):
    table = "stored_study_runs"
    study: str
    dataset: str
    grouping: str
    repeat: int
    run_id: str


@dataclass(frozen=True)
class ChecksRecord(Record):
    table = "stored_checks"
    study: str
    grouping: str
    run_id: str
    datasets: int
    fits_total: int
    work: float


@dataclass(frozen=True)
class DataRecord(Record):
    table = "stored_data"
    data_id: str
    train_instances: int
    eval_instances: int
    holdout_instances: int
    labels: list[str]
    label_counts: list[int]


@dataclass(frozen=True)
class InstancesRecord(Record):
    """All of a dataset's rows at once, since there may be millions."""

    table = "stored_instances"
    data_id: str
    frame: Any
    """The table's columns, in anything that gives an Arrow stream."""


@dataclass(frozen=True)
class RunRecord(Record):
    table = "stored_runs"
    run_id: str
    setup_id: str
    data_id: str
    strategy: str
    action: str | None
    paper_ties: bool
    learner: str
    metric: str
    folds: int | None
    fold_of_instance: list[int] | None
    fits_total: int
    instances: int
    majority_correct: int | None
    majority_score: float | None
    work: float
    task: str = "classification"
    positive: str | None = None


@dataclass(frozen=True)
class SetRecord(Record):
    table = "stored_sets"
    run_id: str
    feature_set: str
    description: str | None
    pinned: bool
    distinct_features: int
    occurrences: int


@dataclass(frozen=True)
class FitRecord(Record):
    table = "stored_fits"
    setup_id: str
    fit_id: int
    split: str
    subset: str | None
    """`None` in the copies that the engine holds in memory."""
    scored: int
    """How many instances."""
    correct: int | None
    """A regression has neither this nor the next."""
    incorrect: int | None
    score: float | None
    """`None` where the metric is undefined, as `roc_auc` is on a holdout with one label."""
    mean_score: float | None
    loss: float | None
    """`None` only in fits that store format 1 held."""
    distinct_features: int
    occurrences: int
    converged: bool
    seconds: float
    finished_at: datetime


@dataclass(frozen=True)
class FoldRecord(Record):
    table = "stored_folds"
    setup_id: str
    fit_id: int
    fold: int
    correct: int | None
    incorrect: int | None
    score: float | None
    mean_score: float | None
    loss: float | None
    """The fold's share of the fit's."""
    tally: list[float]
    """The sums over this fold from which the run's metric is computed."""
    converged: bool
    seconds: float
    finished_at: datetime


@dataclass(frozen=True)
class PredictionRecord(Record):
    table = "stored_predictions"
    setup_id: str
    fit_id: int
    predicted: Any
    """An array, which becomes a list only as it is written."""
    numbers: Any = None
    """Likewise, in the place of `predicted` in a regression."""

    @property
    def bulk(self) -> int:
        return 1 + len(self.numbers if self.predicted is None else self.predicted) // 20


@dataclass(frozen=True)
class TrialRecord(Record):
    table = "stored_trials"
    run_id: str
    setup_id: str
    split: str
    phase: str
    round: int | None
    feature_set: str | None
    action: str | None
    features: int | None
    predicted: bool
    fit_id: int

    @property
    def place(self) -> tuple[str, str, int | None, str | None]:
        return self.split, self.phase, self.round, self.feature_set


@dataclass(frozen=True)
class StepRecord(Record):
    table = "stored_steps"
    run_id: str
    phase: str
    round: int | None
    feature_set: str | None
    action: str | None
    sets_used: int
    fit_id: int


@dataclass(frozen=True)
class RemovalRecord(Record):
    table = "stored_removals"
    run_id: str
    round: int | None
    feature_set: str
    rank: int
    decided_by: str
    tied_with: list[str]


@dataclass(frozen=True)
class SurvivorsRecord(Record):
    table = "stored_survivors"
    run_id: str
    size: int
    features: list[str]


@dataclass(frozen=True)
class SurvivorShareRecord(Record):
    table = "stored_survivor_shares"
    run_id: str
    grouping: str
    feature_set: str
    distinct_features: int
    survivors: int


@dataclass(frozen=True)
class OutcomeRecord(Record):
    table = "stored_outcomes"
    run_id: str
    status: Literal["finished", "skipped", "failed"]
    reason: str | None
    ended_at: datetime
