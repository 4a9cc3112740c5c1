"""How well a model did on new instances that have labels, counted as a study counts a holdout."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from prepablate_engine.arrays import Floats
from prepablate_engine.data.column_types import Fault
from prepablate_engine.data.labels import labels_named, stray_labels
from prepablate_engine.data.targets import measurement_type, read_targets, read_weights
from prepablate_engine.features.datasets import NOT_SENSES
from prepablate_engine.files.names import Names, folded, some
from prepablate_engine.learners.scoring import LABEL_TIE, VALUE_TIE, snapped
from prepablate_engine.metrics import metric_named
from prepablate_engine.metrics.base import Predictions, Target
from prepablate_engine.models.model import Classifier, Model
from prepablate_engine.models.predictors import Linear
from prepablate_engine.wording import counted
from prepablate_store.errors import InputError, UserError


@dataclass(frozen=True)
class Score:
    dataset: str
    score: float
    instances: int
    unknown: list[str]
    """The label of each of them that training lacked."""


def score_of(model: Model, dataset: str, rows: pl.DataFrame, values: Floats | None) -> Score | None:
    """`rows` has each instance's list of `gold` labels, the predicted `code` and any `weight`.

    `values` are what the metric needs besides. `None` if no instance has a label that counts.
    """
    classifier, metric = model.classifiers[dataset], metric_named(model.metric)
    rows = rows.with_row_index("place").with_columns(first=pl.col("gold").list.first())
    counts = dict(rows["first"].drop_nulls().value_counts().iter_rows())
    counting = list(counts.keys() - _left_out(model, classifier, counts))
    if not counting:
        return None
    rows = rows.filter(pl.col("first").is_in(counting))
    if "weight" in rows and rows["weight"].count():
        # A sparse file states a weight only where it is not 1.
        weights = read_weights(rows["weight"].fill_null("1"), len(rows), _fault(rows))
        rows = rows.with_columns(given_weight=weights).filter(weights > 0)
    if classifier.is_regression:
        rows = _with_targets(rows)
    if rows.is_empty():
        return None
    if classifier.is_regression:
        gold, unknown = rows["target"].to_numpy(), []
        predictions = Predictions(rows["code"].to_numpy()[None], gold[:, None], 0)
        target = Target(centre=float(gold.mean()))
    else:
        unknown = sorted(set(rows["gold"].explode().unique()) - set(classifier.labels))
        predictions = _of_labels(classifier, rows, unknown, values, ranks=metric.needs_ranks)
        positive = classifier.positive
        target = Target(positive=0 if positive is None else classifier.labels.index(positive))
    if "given_weight" in rows:
        predictions = replace(predictions, given_weights=rows["given_weight"].to_numpy())
    try:
        [score] = metric.score(metric.about(target).tally(predictions))
    except UserError:
        # A scorer from Python is not saved, and some others fail unless every label is there.
        return None
    strange = rows["first"].filter(rows["first"].is_in(unknown)).to_list() if unknown else []
    return Score(dataset, float(score), len(rows), strange) if np.isfinite(score) else None


def _fault(rows: pl.DataFrame) -> Fault:
    return lambda row, cause: InputError(rows["file"][row], cause, rows["line"][row])


def _with_targets(rows: pl.DataFrame) -> pl.DataFrame:
    labels = rows["first"].alias("label")
    numbers, _ = measurement_type(labels, "regression")
    assert numbers is not None
    return rows.with_columns(target=read_targets(labels, numbers, _fault(rows))).drop_nulls(
        "target"
    )


def _of_labels(
    classifier: Classifier,
    rows: pl.DataFrame,
    unknown: list[str],
    values: Floats | None,
    *,
    ranks: bool,
) -> Predictions:
    names, lengths = classifier.labels + unknown, rows["gold"].list.len().to_numpy()
    codes = np.full((len(rows), lengths.max()), -1, dtype=np.int32)
    listed = rows["gold"].explode().cast(pl.Enum(names)).to_physical()
    codes[np.arange(codes.shape[1]) < lengths[:, None]] = listed
    if values is not None:
        values = values[None][..., rows["place"].to_numpy()]
        if ranks:
            tie = classifier.predictor.tie if isinstance(classifier.predictor, Linear) else 0
            values = snapped(values, tie * VALUE_TIE / LABEL_TIE)
    labels = np.arange(len(classifier.labels))
    return Predictions(rows["code"].to_numpy()[None], codes, len(names), values, labels, values)


def _left_out(model: Model, classifier: Classifier, counts: dict[str, int]) -> set[str]:
    """The labels whose instances the study would not have scored."""
    inputs = model.inputs
    if model.is_of_senses:
        dropped = {*NOT_SENSES, *map(folded, inputs.drop_labels)}
        out = {label for label in counts if folded(label) in dropped}
    else:
        out = set(labels_named(inputs.drop_labels, pl.Series(list(counts), dtype=pl.String)))
        is_exact = any(map(Names([inputs.label or "label"]).match, inputs.categorical))
        if not (is_exact or classifier.is_regression):
            out.update(stray_labels({k: n for k, n in counts.items() if k not in out}))
    return out - set(classifier.labels)


def pooled(scores: list[Score]) -> float:
    return float(np.average([s.score for s in scores], weights=[s.instances for s in scores]))


def described(model: Model, scores: list[Score]) -> list[str]:
    """In sentences. Datasets that the study skipped are not in its own figure."""
    if not scores:
        return []
    metric, instances = metric_named(model.metric), sum(each.instances for each in scores)
    unknown = [label for each in scores for label in each.unknown]
    if 2 * len(unknown) > instances:
        return [f"No score, since training lacked most labels: {some(sorted(set(unknown)))}."]
    line = f"{metric.title[0].upper()}{metric.title[1:]} {metric.text(pooled(scores))}"
    line += f" on {counted(instances, 'labelled instance')}"
    studied = [each for each in scores if model.classifiers[each.dataset].studied]
    if 0 < len(studied) < len(scores):
        count = sum(each.instances for each in studied)
        line += f", and {metric.text(pooled(studied))} on the {count:,}"
        line += " of datasets that were not skipped"
    return [f"{line}."]
