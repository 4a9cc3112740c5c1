"""How well the recommended subset will do, from instances that had no part in choosing it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from prepablate_engine.analysis.instances import Sample
from prepablate_engine.analysis.pooling import Pool, Sets, bits
from prepablate_engine.analysis.significance import t_quantile
from prepablate_engine.arrays import Indices
from prepablate_engine.metrics.base import LabelCodes, Predictions
from prepablate_engine.planning.setup import Setup
from prepablate_engine.search.trials import Steps, Trial, Trials


@dataclass(frozen=True)
class Expectation:
    score: float
    margin: float
    """To each side, for a 95% interval."""
    score_of_all: float
    """With all the sets, on the same instances."""
    difference_margin: float
    score_of_majority: float
    instances: int
    tested: Sequence["Tested"] = ()
    """The predictions behind it, for each dataset."""


@dataclass
class Tested:
    """One dataset's fresh instances, part by part. Each pair is the subset, then all the sets."""

    setup: Setup
    rows: list[Indices] = field(default_factory=list)
    predicted: list[LabelCodes] = field(default_factory=list)
    scores: list[list[float | None]] = field(default_factory=list)

    def expectation(self) -> Expectation | None:
        """Its margins are standard errors. `None` if the metric is undefined here."""
        data, metric = self.setup.data, self.setup.metric
        rows, predicted = np.concatenate(self.rows), np.hstack(self.predicted)
        gold, labels = data.labels.gold[rows], len(data.labels.names)
        if metric.needs_values:
            # Each part's model has a scale of its own, so their scores are averaged.
            parts = np.array(self.scores, dtype=float)
            if not (defined := np.isfinite(parts).all(axis=1)).any():
                return None
            scores = [*parts[defined].mean(axis=0), self.setup.majority_baseline()[1] or 0]
        else:
            majority = np.full_like(predicted[:1], data.whole.labels[0])
            together = Predictions(np.vstack([predicted, majority]), gold, labels)
            scores = metric.score(metric.tally(together)).tolist()
        sample = Sample(gold, data.units[rows], str(self.setup.method.metric))
        # As if one more instance had gone each way, since a few equal results prove little.
        one_more = 2 / sample.effective_size**2
        error = np.sqrt(sample.standard_error(predicted[0], scores[0]) ** 2 + one_more)
        difference_error = np.sqrt(sample.difference_error(*predicted) ** 2 + one_more)
        return Expectation(scores[0], error, scores[1], difference_error, scores[2], len(rows))


def expect(pool: Pool, subset_of_split: Mapping[str, Sets]) -> Steps[Expectation | None]:
    """Score each split with the subset that was chosen without its instances."""
    tested = {setup: Tested(setup) for setup in pool.setups}
    for split, sets in subset_of_split.items():
        having = pool.having(split)
        predicted: list[list[LabelCodes]] = [[] for _ in having]
        fits = yield [
            Trials(
                space, [Trial(bits(space, s), "check") for s in (sets, pool.sets)], split, hand=own
            )
            for (_, space), own in zip(having, predicted, strict=True)
        ]
        for (setup, _), own, its_fits in zip(having, predicted, fits, strict=True):
            tested[setup].rows.append(setup.split(split).scored)
            tested[setup].predicted.append(np.array(own))
            tested[setup].scores.append([fit.score for fit in its_fits])
    each = [found for one in tested.values() if one.rows and (found := one.expectation())]
    if not each:
        return None
    instances = sum(one.instances for one in each)
    shares = np.array([one.instances for one in each]) / instances
    units = sum(
        len(np.unique(one.setup.data.units[np.concatenate(one.rows)]))
        for one in tested.values()
        if one.rows
    )
    reach = t_quantile(max(units, 2))
    return Expectation(
        float(shares @ [one.score for one in each]),
        reach * float(np.linalg.norm(shares * [one.margin for one in each])),
        float(shares @ [one.score_of_all for one in each]),
        reach * float(np.linalg.norm(shares * [one.difference_margin for one in each])),
        float(shares @ [one.score_of_majority for one in each]),
        instances,
        [one for one in tested.values() if one.rows],
    )
