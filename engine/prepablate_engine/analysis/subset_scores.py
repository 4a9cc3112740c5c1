"""Subsets that the user listed, each against all the sets on the same instances."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter

import numpy as np

from prepablate_engine.analysis.instances import Sample, read_predictions, read_samples
from prepablate_engine.analysis.paired import InstanceGains, intervals, shares
from prepablate_store.reader import Reader, Row
from prepablate_store.reads.evidence import listed_fits, with_predictions
from prepablate_store.summary_records import SubsetScoreRecord


@dataclass(frozen=True)
class ScoredRun:
    reference: Row
    subsets: list[Row]
    gains: InstanceGains


def subset_records(reader: Reader, study: str) -> Iterator[SubsetScoreRecord]:
    for (holdout, _), of_table in groupby(
        listed_fits(reader, study), itemgetter("holdout", "grouping")
    ):
        fits = list(of_table)
        samples = read_samples(reader, study, fits[0]["metric"], holdout=holdout)
        of_runs = groupby(fits, itemgetter("dataset", "repeat"))
        runs = [_scored_run(reader, list(own), samples) for _, own in of_runs]
        yield from _pooled(study, None, runs)
        for dataset, of_dataset in groupby(runs, lambda run: run.reference["dataset"]):
            yield from _pooled(study, dataset, list(of_dataset))


def _scored_run(reader: Reader, fits: list[Row], samples: Mapping[str, Sample]) -> ScoredRun:
    sample = samples[fits[0]["data_id"]]
    stored = with_predictions(reader, fits, len(sample))
    merits = np.array([sample.merits(read_predictions(fit)) for fit in stored])
    return ScoredRun(fits[0], fits[1:], InstanceGains(sample, merits[1:] - merits[0]))


def _pooled(study: str, dataset: str | None, runs: list[ScoredRun]) -> Iterator[SubsetScoreRecord]:
    first, gains = runs[0].reference, [run.gains for run in runs]
    reference = float(shares(gains) @ [run.reference["score"] for run in runs])
    scores = shares(gains) @ [[fit["score"] for fit in run.subsets] for run in runs]
    folded = first["folds"] is not None and not first["holdout"]
    ends = intervals(scores - reference, gains, cross_validated=folded)
    instances = sum({run.reference["dataset"]: len(run.gains.sample) for run in runs}.values())
    for place, (score, end) in enumerate(zip(scores.tolist(), ends, strict=True)):
        yield SubsetScoreRecord(
            study,
            dataset,
            first["grouping"],
            runs[0].subsets[place]["subset"],
            sorted({name for run in runs for name in run.subsets[place]["feature_sets"]}),
            first["holdout"],
            instances,
            score,
            reference,
            score - reference,
            *end,
        )
