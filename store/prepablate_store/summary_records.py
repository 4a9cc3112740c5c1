"""The statistics stored for an ended study. A `dataset` of `None` is all of them together."""

from dataclasses import dataclass

from prepablate_store.records import Record


@dataclass(frozen=True)
class SummaryRecord(Record):
    study: str
    dataset: str | None
    grouping: str


@dataclass(frozen=True)
class LooTestRecord(SummaryRecord):
    table = "stored_loo_tests"
    feature_set: str
    tested_metric: str
    change: float
    change_low: float
    change_high: float
    p_value: float
    p_holm: float
    approximate: bool
    by_group: bool


@dataclass(frozen=True)
class RankIntervalRecord(SummaryRecord):
    table = "stored_rank_intervals"
    feature_set: str
    rank_low: float | None
    rank_high: float | None
    repeat_low: float | None
    repeat_high: float | None


@dataclass(frozen=True)
class AgreementRecord(SummaryRecord):
    table = "stored_agreement"
    kendall_w: float | None
    kendall_p: float | None
    repeat_w: float | None
    size_correlation: float | None


@dataclass(frozen=True)
class RedundancyRecord(SummaryRecord):
    table = "stored_redundancy"
    feature_set: str
    stand_in: str
    evidence: list[str]
    cost_before: float | None
    cost_after: float | None
    kappa: float | None


@dataclass(frozen=True)
class ShapleyRecord(SummaryRecord):
    table = "stored_shapley"
    feature_set: str
    value: float
    value_low: float | None
    value_high: float | None
    sampling_error: float


@dataclass(frozen=True)
class SubsetScoreRecord(SummaryRecord):
    table = "stored_subset_scores"
    subset: str
    feature_sets: list[str]
    holdout: bool
    instances: int
    score: float
    reference_score: float
    difference: float
    difference_low: float | None
    difference_high: float | None


@dataclass(frozen=True)
class RecommendationRecord(SummaryRecord):
    table = "stored_recommendations"
    repeat: int
    reference_score: float
    reference_holdout_score: float | None
    best_score: float
    standard_error: float
    majority_score: float | None
    reason: str | None = None
    sets_used: int | None = None
    feature_sets: list[str] | None = None
    selection_accuracy: float | None = None
    selection_score: float | None = None
    holdout_accuracy: float | None = None
    holdout_score: float | None = None
