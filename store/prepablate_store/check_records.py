"""What a study's checks conclude. Studies with the same checks share these rows."""

from dataclasses import dataclass

from prepablate_store.records import Record


@dataclass(frozen=True)
class ConfusionRecord(Record):
    """One cell of a dataset's confusion matrix. Labels are indices into those of `stored_data`."""

    table = "stored_confusions"
    run_id: str
    data_id: str
    gold: int
    predicted: int
    with_recommended: int
    with_all: int


@dataclass(frozen=True)
class VerdictRecord(Record):
    table = "stored_verdicts"
    run_id: str
    feature_set: str
    verdict: str
    p_value: float | None
    stand_ins: list[str]
    score_change: float
    only_score: float
    worth_at_most: float
    likely_leak: bool
    kept_share: float | None
    loss_gain: float
    loss_gain_alone: float
    p_needed: float
    p_alone: float
    shuffles: int


@dataclass(frozen=True)
class KeptSubsetRecord(Record):
    table = "stored_kept_subsets"
    run_id: str
    feature_sets: list[str]
    selection_score: float
    reference_score: float
    checked_instances: int
    expected_score: float | None = None
    expected_low: float | None = None
    expected_high: float | None = None
    expected_reference_score: float | None = None
    expected_majority_score: float | None = None
    difference: float | None = None
    difference_low: float | None = None
    difference_high: float | None = None
    expected_from: str | None = None
    expected_instances: int | None = None
