"""How well a model did on new instances that have labels, counted as a study counts a holdout."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from prepablate_engine.arrays import Floats
from prepablate_engine.data.labels import stray_labels
from prepablate_engine.features.datasets import NOT_SENSES
from prepablate_engine.files.names import Names, folded, some
from prepablate_engine.learners.scoring import LABEL_TIE, VALUE_TIE, snapped
from prepablate_engine.metrics import metric_named
from prepablate_engine.metrics.base import Predictions
from prepablate_engine.models.model import Classifier, Model
from prepablate_engine.models.predictors import Linear
from prepablate_engine.wording import counted


@dataclass(frozen=True)
class Score:
    dataset: str
    score: float
    instances: int
    unknown: list[str]
    """The label of each of them that training lacked."""


def score_of(
    model: Model, dataset: str, gold: pl.Series, predicted: NDArray[np.int16], values: Floats | None
) -> Score | None:
    """`gold` has each instance's list of labels. `None` if none has one that counts."""
    classifier, metric = model.classifiers[dataset], metric_named(model.metric)
    first = gold.list.get(0, null_on_oob=True)
    counts = dict(first.drop_nulls().value_counts().iter_rows())
    counting = list(counts.keys() - _left_out(model, classifier, counts))
    if not counting:
        return None
    scored = first.is_in(counting).fill_null(False)
    gold, rows = gold.filter(scored), scored.to_numpy()
    listed, lengths = gold.explode(), gold.list.len().to_numpy()
    unknown = sorted(set(listed.unique()) - set(classifier.labels))
    names = classifier.labels + unknown
    codes = np.full((len(gold), lengths.max()), -1, dtype=np.int32)
    codes[np.arange(codes.shape[1]) < lengths[:, None]] = listed.cast(pl.Enum(names)).to_physical()
    if values is not None:
        tie = classifier.predictor.tie if isinstance(classifier.predictor, Linear) else 0
        values = snapped(values[None][..., rows], tie * VALUE_TIE / LABEL_TIE)
    labels = np.arange(len(classifier.labels))
    predictions = Predictions(predicted[None, rows], codes, len(names), values, labels)
    [score] = metric.score(metric.tally(predictions))
    strange = first.filter(scored & first.is_in(unknown)).to_list()
    return Score(dataset, float(score), len(gold), strange) if np.isfinite(score) else None


def _left_out(model: Model, classifier: Classifier, counts: dict[str, int]) -> set[str]:
    """The labels whose instances the study would not have scored."""
    inputs = model.inputs
    dropped = set(map(folded, inputs.drop_labels))
    if model.is_of_senses:
        out = {label for label in counts if folded(label) in (*NOT_SENSES, *dropped)}
    else:
        out = {label for label in counts if folded(label) in dropped}
        if not any(map(Names([inputs.label or "label"]).match, inputs.categorical)):
            out.update(stray_labels({k: n for k, n in counts.items() if k not in out}))
    return out - set(classifier.labels)


def pooled(scores: list[Score]) -> float:
    return float(np.average([s.score for s in scores], weights=[s.instances for s in scores]))


def described(model: Model, scores: list[Score]) -> list[str]:
    """In sentences. Datasets that the study skipped are not in its own figure."""
    if not scores:
        return []
    title, instances = metric_named(model.metric).title, sum(each.instances for each in scores)
    unknown = [label for each in scores for label in each.unknown]
    if 2 * len(unknown) > instances:
        return [f"No score, since training lacked most labels: {some(sorted(set(unknown)))}."]
    line = f"{title[0].upper()}{title[1:]} {pooled(scores):.4f}"
    line += f" on {counted(instances, 'labelled instance')}"
    studied = [each for each in scores if model.classifiers[each.dataset].studied]
    if 0 < len(studied) < len(scores):
        count = sum(each.instances for each in studied)
        line += f", and {pooled(studied):.4f} on the {count:,} of datasets that were not skipped"
    return [f"{line}."]
