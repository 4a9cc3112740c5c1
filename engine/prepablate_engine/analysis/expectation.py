"""How well the recommended subset will do, from instances that had no part in choosing it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from prepablate_engine.analysis.instances import Sample
from prepablate_engine.analysis.pooling import Pool, Sets, bits
from prepablate_engine.analysis.significance import t_quantile
from prepablate_engine.arrays import Floats, Indices
from prepablate_engine.data.folds import Fold
from prepablate_engine.metrics.predictions import Outcomes, Predictions
from prepablate_engine.planning.setup import Setup
from prepablate_engine.search.trials import Steps, Trial, Trials


@dataclass(frozen=True)
class Expectation:
    score: float
    error: float
    """The standard error of `score`."""
    score_of_all: float
    """With all the sets, on the same instances."""
    difference_error: float
    score_of_majority: float | None
    """`None` for a scorer that needs a real estimator."""
    instances: int
    tested: Sequence["Tested"]
    """The predictions behind it, for each dataset."""

    def interval(self, centre: float, error: float) -> tuple[float, float]:
        """At 95%, for a figure from these instances."""
        units = sum(len(np.unique(t.setup.data.units[np.concatenate(t.rows)])) for t in self.tested)
        margin = t_quantile(max(units, 2)) * error
        return centre - margin, centre + margin


@dataclass
class Tested:
    """One dataset's fresh instances, part by part. Each pair is the subset, then all the sets."""

    setup: Setup
    rows: list[Indices] = field(default_factory=list)
    predicted: list[Outcomes] = field(default_factory=list)
    folds: list[Fold] = field(default_factory=list)
    scores: list[list[float | None]] = field(default_factory=list)
    block_influences: list[Floats] = field(default_factory=list)
    """Only for a metric that needs more than the predictions."""

    def expectation(self) -> Expectation | None:
        """`None` if the metric is undefined here."""
        data, metric = self.setup.data, self.setup.metric
        rows, predicted = np.concatenate(self.rows), np.hstack(self.predicted)
        gold, weights, name = data.gold[rows], data.weights(rows), str(self.setup.method.metric)
        sample = Sample(gold, data.units[rows], name, weights, metric.target.positive)
        if metric.has_influence:
            both = Predictions(predicted, gold, len(data.labels.names), given_weights=weights)
            scores = metric.score(metric.tally(both))
            errors = (
                sample.standard_error(predicted[0], scores[0]),
                sample.difference_error(*predicted),
            )
        else:
            scores, errors = self._averaged()
        if not np.isfinite(scores).all():
            return None
        # As if one more instance had gone each way, since a few equal results prove little.
        one_more = sample.least_change * self.setup.score_scale * 2**0.5 / sample.effective_size
        error, difference_error = np.hypot(errors, one_more).tolist()
        baseline = self.setup.baseline_score(self.folds)
        known = None if np.isnan(baseline) else baseline
        return Expectation(scores[0], error, scores[1], difference_error, known, len(rows), [self])

    def _averaged(self) -> tuple[Floats, tuple[float, float]]:
        """Each part's model may have a scale of its own, so their scores are not pooled."""
        parts = np.array(self.scores, dtype=float)
        if not len(defined := np.flatnonzero(np.isfinite(parts).all(axis=1))):
            return parts[0], (0, 0)
        subset, everything = np.hstack([self.block_influences[at] for at in defined]) / len(defined)
        errors = float(np.linalg.norm(subset)), float(np.linalg.norm(subset - everything))
        return parts[defined].mean(axis=0), errors


def expect(pool: Pool, subset_of_split: Mapping[str, Sets]) -> Steps[Expectation | None]:
    """Score each split with the subset that was chosen without its instances."""
    tested = {setup: Tested(setup) for setup in pool.setups}
    for split, sets in subset_of_split.items():
        having = pool.having(split)
        wanted = [
            Trials(
                space,
                [Trial(bits(space, each), "check") for each in (sets, pool.sets)],
                split if setup.metric.has_influence else setup.in_blocks(split),
                predictions_to=[],
                influences_to=None if setup.metric.has_influence else [],
            )
            for setup, space in having
        ]
        for (setup, _), trials, fits in zip(having, wanted, (yield wanted), strict=True):
            one = tested[setup]
            one.rows.append(setup.split(split).scored)
            one.folds += setup.split(split).folds
            one.predicted.append(np.array(trials.predictions_to))
            one.block_influences.append(np.array(trials.influences_to or []))
            one.scores.append([fit.score for fit in fits])
    return _pooled([one for one in tested.values() if one.rows])


def _pooled(tested: Sequence[Tested]) -> Expectation | None:
    """Datasets weigh by their instances."""
    if not (each := [found for one in tested if (found := one.expectation())]):
        return None
    instances = sum(one.instances for one in each)
    shares = np.array([one.instances for one in each]) / instances
    baseline = float(shares @ np.array([one.score_of_majority for one in each], dtype=float))
    return Expectation(
        float(shares @ [one.score for one in each]),
        float(np.linalg.norm(shares * [one.error for one in each])),
        float(shares @ [one.score_of_all for one in each]),
        float(np.linalg.norm(shares * [one.difference_error for one in each])),
        None if np.isnan(baseline) else baseline,
        instances,
        tested,
    )
