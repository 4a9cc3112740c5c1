"""The smallest subset along a run's path that is within one standard error of the best."""

from collections.abc import Sequence
from dataclasses import replace

from prepablate_engine.search.rules import SCORE_TIE
from prepablate_store.reads.evidence import PathFit, RankedRun
from prepablate_store.summary_records import RecommendationRecord


def smallest_within(path: Sequence[PathFit], margin: float) -> PathFit:
    enough = max(step.score for step in path) - margin - _tie(path)
    return min((step for step in path if step.score >= enough), key=lambda step: step.sets_used)


def _tie(path: Sequence[PathFit]) -> float:
    return SCORE_TIE * max(abs(step.score) for step in path)


def recommend(
    study: str, run: RankedRun, path: Sequence[PathFit], standard_error: float
) -> RecommendationRecord:
    """`standard_error` is that of the best step's score."""
    reference = next(step for step in path if step.phase == "reference")
    record = RecommendationRecord(
        study,
        run.dataset,
        run.grouping,
        run.repeat,
        reference_score=reference.score,
        reference_holdout_score=reference.holdout_score,
        best_score=max(step.score for step in path),
        standard_error=standard_error,
        majority_score=run.majority_score,
    )
    if run.majority_score is not None and reference.score <= run.majority_score + _tie(path):
        baseline = "the mean" if reference.accuracy is None else "the most frequent label"
        return replace(record, reason=f"all sets together do not beat {baseline}")
    step = smallest_within(path, standard_error)
    return replace(
        record,
        sets_used=step.sets_used,
        feature_sets=[name for name in run.sets if name in step.feature_sets],
        selection_accuracy=step.accuracy,
        selection_score=step.score,
        holdout_accuracy=step.holdout_accuracy,
        holdout_score=step.holdout_score,
    )
