"""A dataset's scored instances as a sample: what each weighs, and which are independent."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from prepablate_store.reader import Reader
from prepablate_store.reads.evidence import scored_instances

Floats = NDArray[np.float64]
LabelCodes = NDArray[np.int16]


@dataclass(frozen=True)
class Sample:
    gold: LabelCodes
    """(most labels of one instance, instances), padded with -1."""
    units: NDArray[np.intp]
    """Equal for the instances of one group, in whichever dataset of the study."""
    metric: str

    def __len__(self) -> int:
        return len(self.units)

    @property
    def tested_metric(self) -> str:
        """A paired test needs a metric that is a weighted sum of hits, which F1 and AUC are not."""
        return "accuracy" if self.metric == "accuracy" else "balanced_accuracy"

    @cached_property
    def weights(self) -> Floats:
        """What each hit adds to the tested metric."""
        if self.tested_metric == "accuracy":
            return np.full(len(self), 1 / len(self))
        counts = np.bincount(self.gold[0])
        return 1 / (counts[self.gold[0]] * np.count_nonzero(counts))

    @property
    def effective_size(self) -> float:
        """As many independent instances of equal weight would say as much, at the least."""
        return 1 / self._sum_of_squares(self.weights)

    def hits(self, predicted: LabelCodes) -> NDArray[np.bool_]:
        return (self.gold == predicted).any(axis=0)

    def standard_error(self, predicted: LabelCodes, score: float) -> float:
        """Of a fit's score, from the influence on it of each independent unit."""
        truth, hits = self.gold[0], self.hits(predicted)
        if self.metric == "roc_auc":
            return _auc_standard_error(score, np.bincount(truth))
        if self.metric == "f1_macro":
            influence = _f1_influence(truth, np.where(hits, truth, predicted))
        elif self.metric == "balanced_accuracy":
            recalls = np.bincount(truth, hits)[truth] / np.bincount(truth)[truth]
            influence = self.weights * (hits - recalls)
        else:
            influence = self.weights * (hits - score)
        return self._sum_of_squares(influence) ** 0.5

    def _sum_of_squares(self, values: Floats) -> float:
        _, unit = np.unique(self.units, return_inverse=True)
        return float(np.square(np.bincount(unit, values)).sum())


def _f1_influence(truth: LabelCodes, predicted: LabelCodes) -> Floats:
    hits = truth == predicted
    mentions = np.bincount(np.concatenate([truth, predicted]))
    f1 = 2 * np.bincount(truth, hits, len(mentions)) / np.maximum(mentions, 1)
    on_labels = (2 * hits - f1[truth]) / mentions[truth] - f1[predicted] / mentions[predicted]
    return on_labels / np.count_nonzero(mentions)


def _auc_standard_error(auc: float, label_counts: NDArray[np.intp]) -> float:
    """Hanley and McNeil's, averaged over labels. It needs no decision values."""
    positives = label_counts[label_counts > 0]
    negatives = np.maximum(label_counts.sum() - positives, 1)
    variances = (
        auc * (1 - auc)
        + (positives - 1) * (auc / (2 - auc) - auc**2)
        + (negatives - 1) * (2 * auc**2 / (1 + auc) - auc**2)
    ) / (positives * negatives)
    return float(np.sqrt(np.maximum(variances, 0)).mean())


def read_samples(reader: Reader, study: str, metric: str) -> dict[str, Sample]:
    """By `data_id`."""
    samples = {}
    units: dict[object, int] = {}
    for data in sorted(scored_instances(reader, study), key=lambda row: row["data_id"]):
        codes = {label: code for code, label in enumerate(data["labels"])}
        counts = np.array([len(labels) for labels in data["gold"]])
        gold = np.full((len(counts), counts.max()), -1, dtype=np.int16)
        gold[np.arange(counts.max()) < counts[:, None]] = [
            codes.setdefault(label, len(codes)) for labels in data["gold"] for label in labels
        ]
        own = [units.setdefault(len(units) if g is None else g, len(units)) for g in data["groups"]]
        samples[data["data_id"]] = Sample(gold.T.copy(), np.array(own), metric)
    return samples
