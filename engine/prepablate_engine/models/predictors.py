"""The two forms that a fit is kept in: plain weights, or an estimator that must be pickled."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from prepablate_engine.arrays import Floats
from prepablate_engine.data.encoding import Encoding
from prepablate_engine.learners.feeds import EncodedFeed, Feed
from prepablate_engine.learners.fitted import FittedEstimator
from prepablate_engine.learners.scoring import LABEL_TIE, top_labels

# A tree's probability of 0 means "less than it could measure", and has no logarithm.
LEAST_PROBABILITY = 1e-3


class Outputs(NamedTuple):
    """What a predictor makes of some instances. The matrices are (labels, instances)."""

    predicted: NDArray[np.int16]
    values: Floats
    """Those by which the study's metric ranked instances. A regression's one row is its answer."""
    evidence: Floats
    """On a scale like that of log-odds, to be calibrated."""
    probabilities: Floats | None = None
    """A pickled estimator's own, if it has any."""


@dataclass(frozen=True)
class Linear:
    weights: NDArray[np.floating]
    """(encoded columns, labels). With no rows, the first label is always predicted."""
    intercepts: Floats
    encoding: Encoding | None = None
    tie: float = 0.0
    """Of the labels whose values are this close to the top, the first wins."""
    normalised: bool = False
    """Whether values are log-probabilities, as those of a multinomial model are."""

    def outputs(self, instances: Any) -> Outputs:
        count = instances.shape[0]
        values = np.repeat(self.intercepts[:, None], count, axis=1)
        if len(self.weights):
            if self.encoding:
                instances = self.encoding.apply(instances, np.arange(count))
            values += (instances.astype(np.float64, copy=False) @ self.weights).T
        predicted = top_labels(values[None], values.max(axis=0)[None], self.tie)[0]
        if self.normalised:
            values -= np.logaddexp.reduce(values)
        return Outputs(predicted, values, values)


@dataclass(frozen=True)
class Pickled:
    estimator: FittedEstimator
    feed: Feed
    config: dict[str, Any]
    """Where `sklearn.set_config` differed from its defaults in training."""
    paper_ties: bool

    @property
    def encoding(self) -> Encoding | None:
        return self.feed.encoding if isinstance(self.feed, EncodedFeed) else None

    def outputs(self, instances: Any) -> Outputs:
        from sklearn import config_context

        with config_context(**self.config):
            answers = self.estimator.answers(self.feed(instances))
        predicted, values = answers.predicted, answers.values
        assert predicted is not None
        if not len(self.estimator.labels):
            return Outputs(np.zeros(predicted.shape[1], np.int16), predicted, predicted)
        if values is None:
            values = (predicted[:, None] == np.arange(len(self.estimator.labels))[:, None]) * 1.0
        elif self.paper_ties:
            predicted = top_labels(values, values.max(axis=1), LABEL_TIE, predicted)
        if answers.probabilities is None:
            return Outputs(predicted[0], values[0], values[0])
        [chances] = answers.probabilities
        return Outputs(predicted[0], values[0], np.log(chances + LEAST_PROBABILITY), chances)


Predictor = Linear | Pickled
