"""Two studies side by side: their settings, their scores on common instances, and their sets."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from operator import itemgetter

import numpy as np

from prepablate_engine.analysis.differences import differing_settings
from prepablate_engine.analysis.instances import Sample, numbers, read_predictions, read_samples
from prepablate_engine.analysis.paired import InstanceGains, intervals, shares
from prepablate_engine.analysis.scope import Scope
from prepablate_engine.arrays import Floats, Indices
from prepablate_engine.metrics import metric_named
from prepablate_store.reader import Reader, Row
from prepablate_store.reads.comparison import common_instances, reference_fits
from prepablate_store.reads.evidence import with_predictions


@dataclass(frozen=True)
class PairedScore:
    """Of all sets. The difference is the second study's score minus the first's."""

    holdout: bool
    metric: str
    instances: int
    first: float
    second: float
    difference: float
    difference_low: float | None
    difference_high: float | None


@dataclass(frozen=True)
class SetMove:
    """`None` stands for a set that a study lacks, or has not checked."""

    grouping: str
    feature_set: str
    first_rank: float | None
    second_rank: float | None
    first_verdict: str | None
    second_verdict: str | None

    @property
    def verdict_moved(self) -> bool:
        verdicts = {self.first_verdict, self.second_verdict}
        return None not in verdicts and len(verdicts) > 1

    @property
    def places_gained(self) -> float | None:
        if self.first_rank is None or self.second_rank is None:
            return None
        return self.first_rank - self.second_rank


@dataclass(frozen=True)
class Comparison:
    settings: list[tuple[str, str, str]]
    """Those that differ, each with its value in the first study and in the second."""
    scores: list[PairedScore]
    """Empty if the studies score no instance in common."""
    sets: list[SetMove]
    """Of the groupings that both studies rank."""


def compare(first: Scope, second: Scope) -> Comparison:
    scores = (_paired_score(first, second, holdout) for holdout in (False, True))
    return Comparison(
        differing_settings(first.study, second.study),
        [score for score in scores if score],
        list(_set_moves(first, second)),
    )


@dataclass(frozen=True)
class Side:
    """One study's fits of all sets on one dataset, a fit for each repeat."""

    fits: list[Row]
    sample: Sample

    def on(self, reader: Reader, rows: Indices, metric: str) -> tuple[Sample, float, Floats]:
        """These of its instances, with the mean score and the mean merits on them."""
        sample = replace(self.sample.take(rows), metric=metric)
        stored = with_predictions(reader, self.fits, len(self.sample))
        predicted = [read_predictions(fit)[rows] for fit in stored]
        if self.is_scored_by(rows, metric):
            scores = [fit["score"] for fit in self.fits]
        else:
            scores = [sample.score(each) for each in predicted]
        merits = np.mean([sample.merits(each) for each in predicted], axis=0)
        return sample, float(np.mean(scores)), merits

    def is_scored_by(self, rows: Indices, metric: str) -> bool:
        """Whether its stored scores are of just these instances, in this metric."""
        return len(rows) == len(self.sample) and metric == self.sample.metric


def _sides(scope: Scope, holdout: bool) -> dict[str, Side]:
    """By dataset."""
    if not (fits := reference_fits(scope.reader, scope.study.study, holdout)):
        return {}
    samples = read_samples(scope.reader, scope.study.study, fits[0]["metric"], holdout=holdout)
    by_dataset = {name: list(own) for name, own in groupby(fits, itemgetter("dataset"))}
    return {name: Side(own, samples[own[0]["data_id"]]) for name, own in by_dataset.items()}


def _pairs(first: Scope, second: Scope, holdout: bool) -> Iterator[list[tuple[Side, Indices]]]:
    """For each dataset of both: the two sides, each with the places of the common instances."""
    ones, others = _sides(first, holdout), _sides(second, holdout)
    if len(ones) == len(others) == 1:
        # A table's dataset is named after its file, which may be a copy with other columns.
        others = dict(zip(ones, others.values(), strict=True))
    for one, other in ((ones[name], others[name]) for name in ones if name in others):
        data_ids = one.fits[0]["data_id"], other.fits[0]["data_id"]
        if (common := common_instances(first.reader, *data_ids, holdout))["alike"]:
            yield [(one, numbers(common["first"])), (other, numbers(common["second"]))]


def _paired_score(first: Scope, second: Scope, holdout: bool) -> PairedScore | None:
    pairs = list(_pairs(first, second, holdout))
    if not pairs or first.is_regression != second.is_regression:
        return None
    sides = [side for pair in pairs for side in pair]
    metric = sides[0][0].sample.metric
    # Only predictions are stored, so a metric of decision values cannot be computed anew.
    # Nor can a metric of one label be compared with that of another.
    is_stored = all(side.is_scored_by(rows, metric) for side, rows in sides)
    positives = {(one.sample.positive, other.sample.positive) for (one, _), (other, _) in pairs}
    if not (metric_named(metric).has_influence or is_stored) or any(a != b for a, b in positives):
        metric = sides[0][0].sample.tested_metric
    gains, scores = [], []
    for pair in pairs:
        one, other = (side.on(first.reader, rows, metric) for side, rows in pair)
        # Instances that either study keeps together are not independent.
        sample = min(one[0], other[0], key=lambda each: len(np.unique(each.units)))
        gains.append(InstanceGains(sample, (other[2] - one[2])[None]))
        scores.append([one[1], other[1]])
    before, after = (shares(gains) @ scores).tolist()
    folded = not holdout and any(side.fits[0]["folds"] for side, _ in sides)
    [ends] = intervals(np.array([after - before]), gains, cross_validated=folded)
    instances = sum(len(each.sample) for each in gains)
    return PairedScore(holdout, metric, instances, before, after, after - before, *ends)


def _set_moves(first: Scope, second: Scope) -> Iterator[SetMove]:
    def by_set(view: str, column: str, grouping: str) -> list[Row]:
        return [
            {row["feature_set"]: row[column] for row in scope.rows(view, grouping)}
            for scope in (first, second)
        ]

    for grouping in first.groupings:
        ranks = by_set("ranking", "mean_rank", grouping)
        verdicts = by_set("verdicts", "verdict", grouping)
        for name in ranks[0] | ranks[1] if all(ranks) else ():
            yield SetMove(grouping, name, *(each.get(name) for each in (*ranks, *verdicts)))
