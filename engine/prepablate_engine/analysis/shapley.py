"""A study's Shapley values with their two errors: from its instances, and from sampling subsets."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import comb

import numpy as np

from prepablate_engine.analysis.instances import Sample, read_predictions
from prepablate_engine.analysis.paired import InstanceGains, intervals, shares
from prepablate_engine.analysis.together import rankings
from prepablate_engine.arrays import Floats, Masks
from prepablate_engine.search.shapley import weights_of_one_size
from prepablate_store.reader import Reader, Row
from prepablate_store.reads.evidence import RankedRun, tried_subsets, with_predictions
from prepablate_store.summary_records import ShapleyRecord


@dataclass(frozen=True)
class RunValues:
    """Each array has a row for each set of the grouping. One that is empty here is worth 0."""

    values: Floats
    sampling_variances: Floats
    gains: InstanceGains


def shapley_records(
    reader: Reader, study: str, runs: Sequence[RankedRun], samples: Mapping[str, Sample]
) -> Iterator[ShapleyRecord]:
    for table in rankings(study, runs):
        if table.dataset is None:
            sets = table.sets
            found = {r.run_id: _run_values(reader, r, samples[r.data_id], sets) for r in table.runs}
        own = [found[run.run_id] for run in table.runs]
        gains = [each.gains for each in own]
        values = shares(gains) @ [each.values for each in own]
        variances = shares(gains) ** 2 @ [each.sampling_variances for each in own]
        folded = table.runs[0].folds is not None
        ends = intervals(values, gains, cross_validated=folded, more_variance=variances)
        present = set(table.sets)
        for name, value, end, variance in zip(sets, values.tolist(), ends, variances, strict=True):
            if name in present:
                yield ShapleyRecord(*table.key, name, value, *end, float(variance**0.5))


def _run_values(reader: Reader, run: RankedRun, sample: Sample, sets: list[str]) -> RunValues:
    count, rows = len(run.sets), [sets.index(name) for name in run.sets]
    by_size: dict[int, list[Row]] = defaultdict(list)
    for fit in tried_subsets(reader, run.run_id):
        used = set(fit["feature_sets"])
        has = [name in used for name in run.sets]
        by_size[sum(has)].append(fit | {"members": has})
    values, variances = np.zeros((2, len(sets)))
    gains = np.zeros((len(sets), len(sample)))
    if 0 not in by_size:
        # With no pinned set there is no fit to start from, but the most frequent label.
        values[rows] = -(run.majority_score or 0) / count
        gains[rows] = -sample.merits_of_no_set() / count
    for size, fits in sorted(by_size.items()):
        members, scores = (np.array([fit[key] for fit in fits]) for key in ("members", "score"))
        weights = np.zeros((len(sets), len(fits)))
        if size in (0, count):
            weights[rows] = (1 if size else -1) / count
        else:
            weights[rows] = weights_of_one_size(members)
            variances[rows] += _sampling_variances(members, scores)
        values += weights @ scores
        for column, fit in zip(weights.T, with_predictions(reader, fits, len(sample)), strict=True):
            gains += np.outer(column, sample.merits(read_predictions(fit)))
    return RunValues(values, variances, InstanceGains(sample, gains))


def _sampling_variances(members: Masks, scores: Floats) -> Floats:
    """Of what one size adds to each set's value. They are 0 if no subset was left out."""
    (drawn, sets), size = members.shape, int(members[0].sum())
    terms = (members.T - size / sets) * (scores - scores.mean()) * sets / (size * (sets - size))
    return terms.var(axis=1, ddof=1) / (drawn - 1) * (1 - drawn / comb(sets, size))
