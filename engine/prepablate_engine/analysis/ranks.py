"""How far ranks move from dataset to dataset, and from repeat to repeat."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence

import numpy as np
from scipy import special

from prepablate_engine.analysis.significance import t_quantile
from prepablate_engine.analysis.together import RankedTogether
from prepablate_engine.arrays import Floats
from prepablate_store.summary_records import AgreementRecord, RankIntervalRecord, SummaryRecord

RESAMPLES = 4000
SEED = 0


def rank_statistics(
    table: RankedTogether, ranks_of_run: Mapping[str, Mapping[str, float]]
) -> list[SummaryRecord]:
    """`ranks_of_run` has the ranks of empty sets too. What the runs cannot support is `None`."""
    sets = table.sets
    ranks = np.array([[ranks_of_run[run.run_id][name] for name in sets] for run in table.runs])
    by_dataset = _means(ranks, [run.dataset for run in table.runs])
    by_repeat = _means(ranks, [run.repeat for run in table.runs])
    occurrences: Counter[str] = Counter()
    for run in table.runs:
        occurrences.update(dict(zip(run.sets, run.occurrences, strict=True)))
    sizes = np.array([occurrences[name] for name in sets], dtype=np.float64)
    w = kendall_w(by_dataset)
    records: list[SummaryRecord] = [
        AgreementRecord(
            *table.key,
            kendall_w=w,
            kendall_p=None if w is None else friedman_p(w, len(by_dataset), len(sets)),
            repeat_w=kendall_w(by_repeat),
            size_correlation=_correlation(ranks.mean(axis=0), sizes),
        )
    ]
    if len(table.runs) > 1:
        unknown = [[None] * len(sets)] * 2
        intervals = bootstrap_interval(by_dataset).tolist() if len(by_dataset) > 1 else unknown
        ranges = np.quantile(by_repeat, [0, 1], axis=0).tolist() if len(by_repeat) > 1 else unknown
        records += [
            RankIntervalRecord(*table.key, *row)
            for row in zip(sets, *intervals, *ranges, strict=True)
        ]
    return records


def _means(ranks: Floats, keys: Sequence[Hashable]) -> Floats:
    """The mean of the rows of each key."""
    _, index = np.unique(np.array(keys), return_inverse=True)
    sums = np.zeros((index.max() + 1, ranks.shape[1]))
    np.add.at(sums, index, ranks)
    return sums / np.bincount(index)[:, None]


def bootstrap_interval(values: Floats) -> Floats:
    """The low and high ends of a 95% interval for each column's mean, resampling the rows.

    Plain percentiles are too close together for few rows, so they are moved out to where
    Student's t would put them (Hesterberg's expanded percentile interval).
    """
    count = len(values)
    draws = np.random.default_rng(SEED).multinomial(count, np.full(count, 1 / count), RESAMPLES)
    tail = special.ndtr(-t_quantile(count) * (count / (count - 1)) ** 0.5)
    return np.quantile(draws @ values / count, [tail, 1 - tail], axis=0)


def kendall_w(values: Floats) -> float | None:
    """The concordance of the orders in the rows, corrected for ties."""
    if len(values) < 2:
        return None
    centred = np.array([_midranks(row) for row in values]) - (values.shape[1] + 1) / 2
    spread = len(values) * np.square(centred).sum()
    return float(np.square(centred.sum(axis=0)).sum() / spread) if spread else None


def friedman_p(w: float, judges: int, sets: int) -> float:
    return float(special.chdtrc(sets - 1, judges * (sets - 1) * w))


def _midranks(values: Floats) -> Floats:
    # scipy.stats.rankdata would add half a second of importing to every run.
    ascending = np.sort(values)
    return (ascending.searchsorted(values) + ascending.searchsorted(values, "right") + 1) / 2


def _correlation(ranks: Floats, sizes: Floats) -> float | None:
    if len(ranks) < 3 or np.ptp(ranks) == 0 or np.ptp(sizes) == 0:
        return None
    return float(np.corrcoef(ranks, sizes)[0, 1])
