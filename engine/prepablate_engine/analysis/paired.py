"""Intervals for gains that are measured instance by instance, pooled over a study's runs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from prepablate_engine.analysis.changes import CROSS_VALIDATION_VARIANCE
from prepablate_engine.analysis.instances import Sample
from prepablate_engine.analysis.significance import t_quantile
from prepablate_engine.arrays import Floats


@dataclass(frozen=True)
class InstanceGains:
    """Of one run."""

    sample: Sample
    of_instances: Floats
    """(comparisons, instances): differences between the sample's `merits`."""


def shares(runs: Sequence[InstanceGains]) -> Floats:
    """Runs weigh by their instances."""
    sizes = np.array([len(run.sample) for run in runs])
    return sizes / sizes.sum()


def intervals(
    centres: Floats,
    runs: Sequence[InstanceGains],
    *,
    cross_validated: bool,
    more_variance: Floats | None = None,
) -> Sequence[tuple[float | None, float | None]]:
    """A 95% interval for each comparison, or none if all the instances are one group.

    An instance that several repeats score counts once, and so does a group. By default,
    `more_variance` is as if one more instance had gone each way, since a few equal results are
    no proof of a narrow interval.
    """
    weights = np.concatenate(
        [run.sample.weights * share for run, share in zip(runs, shares(runs), strict=True)]
    )
    _, unit = np.unique(np.concatenate([run.sample.units for run in runs]), return_inverse=True)
    if (units := int(unit.max()) + 1) < 2 or not runs[0].sample.has_intervals:
        return [(None, None)] * len(centres)
    centred = np.hstack(
        [run.of_instances - (run.of_instances @ run.sample.weights)[:, None] for run in runs]
    )
    influence = centred @ sparse.csr_array((weights, (np.arange(len(unit)), unit)))
    variances = np.square(influence).sum(axis=1) * units / (units - 1)
    variances *= CROSS_VALIDATION_VARIANCE if cross_validated else 1
    one_more = 2 * (runs[0].sample.least_change * weights @ weights) ** 2
    variances += one_more if more_variance is None else more_variance
    margins = t_quantile(units) * np.sqrt(variances)
    return list(zip((centres - margins).tolist(), (centres + margins).tolist(), strict=True))
