"""Whether leaving a set out changes the score by more than chance would."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse, special

from prepablate_engine.analysis.instances import Sample
from prepablate_engine.analysis.significance import (
    LEVEL,
    holm,
    sign_flip_p,
    t_quantile,
    with_more_variance,
)
from prepablate_engine.analysis.together import RankedTogether
from prepablate_engine.metrics.predictions import Outcomes
from prepablate_store.summary_records import LooTestRecord

# Under cross-validation, each of two instances in different folds trains the model that scores
# the other. That counts their chance likeness twice, and so can double the variance.
CROSS_VALIDATION_VARIANCE = 2.0
ROUNDING = 1e-14
TINY = np.finfo(float).tiny


@dataclass(frozen=True)
class Changes:
    """What leaving out each set does to each instance of one run."""

    sample: Sample
    sets: list[str]
    gains: sparse.csr_array
    """(sets, instances): the merit without the set, less that of the reference. For classes it is
    1 where only the fit without the set is right, and -1 the other way round."""

    @classmethod
    def of(cls, sample: Sample, reference: Outcomes, without: dict[str, Outcomes]) -> Self:
        merits = sample.tested.merits(reference)
        gains = np.zeros((len(without), len(sample)), float if sample.is_regression else np.int8)
        for row, predicted in zip(gains, without.values(), strict=True):
            row[:] = sample.tested.merits(predicted) - merits
        # Beside its exact copy a column changes the predictions only by rounding.
        gains[abs(gains) < ROUNDING * abs(merits).mean()] = 0
        return cls(sample, list(without), sparse.csr_array(gains))


def loo_tests(table: RankedTogether, runs: Sequence[Changes]) -> list[LooTestRecord]:
    """Runs weigh by their instances, and an instance that several repeats score is one unit."""
    # A set that is some run's only one has no fit without it.
    lone = {run.sets[0] for run in table.runs if len(run.sets) == 1}
    sets = sorted({name for run in runs for name in run.sets} - lone)
    if not sets:
        return []
    samples = [run.sample for run in runs]
    scored = sum(map(len, samples))
    weights = np.concatenate([sample.weights * len(sample) / scored for sample in samples])
    _, unit = np.unique(np.concatenate([sample.units for sample in samples]), return_inverse=True)
    unit_weights = np.bincount(unit, weights)
    if (units := len(unit_weights)) < 2:
        return []
    to_units = sparse.csr_array((weights, (np.arange(scored), unit)))
    differences = sparse.hstack([_rows_for(sets, run) for run in runs], format="csr") @ to_units
    differences.data[np.abs(differences.data) < ROUNDING * samples[0].least_change] = 0
    differences.eliminate_zeros()

    changes = differences.sum(axis=1)
    repeats = len({run.repeat for run in table.runs})
    one_instance = repeats * (weights @ weights) * samples[0].least_change
    # The sum over units of (difference - weight * change)², as if one more instance had gone
    # each way: a few equal differences, or none, are no proof of a narrow interval.
    variances = (
        differences.power(2).sum(axis=1)
        - 2 * changes * (differences @ unit_weights)
        + changes**2 * (unit_weights @ unit_weights)
        + 2 * one_instance**2
    ) * (units / (units - 1))
    rows = np.split(differences.data, differences.indptr[1:-1])
    p_values = np.array([sign_flip_p(row) for row in rows])
    if approximate := table.runs[0].folds is not None:
        variances *= CROSS_VALIDATION_VARIANCE
        p_values = with_more_variance(p_values, CROSS_VALIDATION_VARIANCE)
    margins = t_quantile(units) * np.sqrt(variances.clip(0))
    # The test and the interval are computed apart. Where they disagree, the more cautious wins.
    covers_zero = margins >= abs(changes)
    interval_p = 2 * special.stdtr(units - 1, -abs(changes) / np.sqrt(variances.clip(TINY)))
    p_values = np.where(covers_zero & (p_values < LEVEL), interval_p, p_values)
    margins = np.where(p_values >= LEVEL, np.maximum(margins, abs(changes)), margins)
    figures = np.column_stack(
        [changes, changes - margins, changes + margins, p_values, holm(p_values)]
    )
    if not samples[0].is_regression:
        figures = figures.clip(-1, 1)
    by_group = any(len(np.unique(sample.units)) < len(sample) for sample in samples)
    return [
        LooTestRecord(
            *table.key, name, samples[0].tested_metric, change, low, high, p, p_holm,
            approximate, by_group,
        )
        for name, (change, low, high, p, p_holm) in zip(sets, figures.tolist(), strict=True)
    ]  # fmt: skip


def _rows_for(sets: list[str], run: Changes) -> sparse.csr_array:
    """The run's gains with a row for each of `sets`. One that is empty here changes nothing."""
    own = {name: row for row, name in enumerate(run.sets)}
    padded = run.gains.copy()
    padded.resize(len(own) + 1, len(run.sample))
    return padded[[own.get(name, len(own)) for name in sets]]
