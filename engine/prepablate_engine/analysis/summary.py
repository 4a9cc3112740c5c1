"""The statistics that the engine stores when a study's runs have ended."""

import math
from collections import defaultdict
from dataclasses import dataclass

from prepablate_engine.analysis.changes import Changes, loo_tests
from prepablate_engine.analysis.instances import Sample, read_predictions, read_samples
from prepablate_engine.analysis.ranks import rank_statistics
from prepablate_engine.analysis.recommendation import recommend, smallest_within
from prepablate_engine.analysis.redundancy import (
    MOST_INSTANCES_COMPARED,
    SMALLEST_JUMP,
    Likeness,
    redundant_pairs,
)
from prepablate_engine.analysis.shapley import shapley_records
from prepablate_engine.analysis.subset_scores import subset_records
from prepablate_engine.analysis.together import rankings
from prepablate_engine.metrics import metric_named
from prepablate_engine.metrics.predictions import Outcomes
from prepablate_engine.search import strategy_named
from prepablate_store.reader import Reader
from prepablate_store.reads import evidence
from prepablate_store.reads.evidence import PathFit, RankedRun
from prepablate_store.reads.studies import find_study
from prepablate_store.records import Record


@dataclass(frozen=True)
class Digest:
    """All that is needed of one run's predictions, which are too many to keep for every run."""

    changes: Changes
    likeness: Likeness
    best_standard_error: float


def summarise(reader: Reader, study: str) -> list[Record]:
    if not (runs := evidence.ranked_runs(reader, study)):
        return list(subset_records(reader, study)) if find_study(reader, study).only_scores else []
    samples = read_samples(reader, study, runs[0].metric)
    paths = defaultdict(list)
    for step in evidence.path_steps(reader, study):
        paths[step.run_id].append(step)
    ranks = evidence.run_ranks(reader, study)
    jumps = defaultdict(list)
    sizes = {data_id: sample.effective_size for data_id, sample in samples.items()}
    # Jumps are measured in the binomial error of a share.
    if metric_named(runs[0].metric).is_share:
        for jump in evidence.cost_jumps(reader, study, sizes, SMALLEST_JUMP):
            jumps[study, jump.dataset, jump.grouping].append(jump)
    digests = {r.run_id: _digest(reader, r, samples[r.data_id], paths[r.run_id]) for r in runs}

    records: list[Record] = [
        recommend(study, run, paths[run.run_id], digests[run.run_id].best_standard_error)
        for run in runs
        if strategy_named(run.strategy).has_path
    ]
    for table in rankings(study, runs):
        records += rank_statistics(table, ranks)
        records += loo_tests(table, [digests[run.run_id].changes for run in table.runs])
        one_of_each_dataset = {run.dataset: digests[run.run_id].likeness for run in table.runs}
        records += redundant_pairs(table, [*one_of_each_dataset.values()], jumps[table.key], ranks)
    if "shapley" in strategy_named(runs[0].strategy).tables:
        records += shapley_records(reader, study, runs, samples)
    return records


def _digest(reader: Reader, run: RankedRun, sample: Sample, path: list[PathFit]) -> Digest:
    best = smallest_within(path, 0)
    stride = math.ceil(len(sample) / MOST_INSTANCES_COMPARED)
    fits: dict[tuple[str, int | None], dict[str, Outcomes]] = defaultdict(dict)
    for fit in evidence.predictions(reader, run, best.round, stride):
        fits[fit["phase"], fit["round"]][fit["feature_set"] or ""] = read_predictions(fit)
    without = fits["round", 1] if strategy_named(run.strategy).action == "drop" else {}
    error = sample.standard_error(fits[best.phase, best.round][best.feature_set or ""], best.score)
    return Digest(
        Changes.of(sample, fits["reference", None][""], without),
        Likeness.of(run, fits["only", None], fits["pinned", None].get("")),
        evidence.error_between_folds(reader, run.run_id, best) if math.isnan(error) else error,
    )
