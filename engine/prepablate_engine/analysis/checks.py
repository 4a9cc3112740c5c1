"""The job that follows a study's ranking: its verdicts, one subset, and what that will score."""

from collections.abc import Callable, Iterator, Sequence
from itertools import compress, groupby

import numpy as np

from prepablate_engine.analysis import verdicts
from prepablate_engine.analysis.confusion import confusions
from prepablate_engine.analysis.expectation import Expectation, expect
from prepablate_engine.analysis.keeping import choose_subset
from prepablate_engine.analysis.pooling import Pool, Results
from prepablate_engine.analysis.stand_ins import find_stand_ins
from prepablate_engine.planning.data import fingerprint
from prepablate_engine.planning.outer import for_checks, fresh_splits
from prepablate_engine.planning.run import RunPlan
from prepablate_engine.search.trials import SELECTION, Steps
from prepablate_store.check_records import KeptSubsetRecord, VerdictRecord
from prepablate_store.records import Record

# Raise this whenever the same fits could lead to other verdicts or another subset.
CHECKS_VERSION = 1
# Later than every repeat of every ranking.
LAST_STAGE = 1 << 30
USUAL_ROUNDS = 4
LEAK_SHARE = 0.97
"""A set that alone goes this far from chance to a perfect score may give the label away."""


def checks_of(runs: Sequence[RunPlan]) -> list["Checks"]:
    """For each grouping of a study that ranks sets, on the folds of its first repeat."""
    ranked = [run for run in runs if run.strategy.ranks_sets and not run.skip_reason]
    first = sorted((run for run in ranked if run.repeat == 1), key=lambda run: run.grouping_name)
    return [Checks(list(own)) for _, own in groupby(first, lambda run: run.grouping_name)]


class Checks:
    most_workers = None

    def __init__(self, runs: Sequence[RunPlan]) -> None:
        self.grouping_name = runs[0].grouping_name
        self.stage = LAST_STAGE, self.grouping_name
        self.datasets = len(runs)
        # Equal datasets under two names are no more evidence than one.
        setups = {setup.setup_id: setup for setup in (for_checks(run.setup) for run in runs)}
        # Workers take the datasets in turn, and end together if the largest come first.
        self.setups = sorted(setups.values(), key=lambda setup: (-setup.work(1), setup.setup_id))
        self._pool = Pool(self.setups)
        method = self.setups[0].method
        self.run_id = fingerprint(CHECKS_VERSION, sorted(setups), sorted(method.keep), method.seed)
        self._source, self._fresh = fresh_splits(self.setups)

        searches = 1 + sum(bool(each.choosing) for each in self._fresh)
        fits_a_set = 2 * verdicts.shuffles_at_first(self._pool) + (2 + USUAL_ROUNDS) * searches
        fits = [fits_a_set * len(space.ranked) for space in self._pool.spaces]
        self.fits_total = sum(fits)
        """An estimate, since the checks stop when their answer is plain."""
        self.work = sum(setup.work(own) for setup, own in zip(self.setups, fits, strict=True))

    def steps(self, record: Callable[[Record], None]) -> Steps[None]:
        pool = self._pool
        evidence = yield from verdicts.gather_evidence(pool)
        has_signal = evidence.has_signal | (yield from verdicts.hidden_signal(pool, evidence))
        kinds = np.select(
            [evidence.needed, has_signal],
            [verdicts.NEEDED, verdicts.REPLACEABLE],
            verdicts.NO_EVIDENCE,
        )
        verdict_of = dict(zip(pool.sets, kinds.tolist(), strict=True))
        held_out = evidence.held_out
        kept = yield from choose_subset(pool, held_out, SELECTION)
        replaceable = [name for name in pool.sets if verdict_of[name] == verdicts.REPLACEABLE]
        selection = yield from pool.fit([kept, pool.sets, ()])
        leaks = self._leaks(evidence, selection)
        stand_ins = yield from find_stand_ins(pool, held_out, replaceable, kept, leaks)
        chosen = {}
        for fresh in self._fresh:
            chosen[fresh.scoring] = kept
            if fresh.choosing:
                chosen[fresh.scoring] = yield from choose_subset(
                    pool, evidence.held_out, fresh.choosing
                )
        expectation = yield from expect(pool, chosen)
        for row in self._verdicts(evidence, verdict_of, stand_ins, [*chosen.values()], selection):
            record(row)
        for tested in expectation.tested if expectation else ():
            for cell in confusions(self.run_id, tested):
                record(cell)
        record(self._kept_subset(kept, expectation, selection))

    def _leaks(self, evidence: verdicts.Evidence, selection: Results) -> list[str]:
        to_perfect = self.setups[0].metric.best - selection.score[2]
        gives_away = evidence.held_out.score_alone.real >= LEAK_SHARE * to_perfect
        is_leak = gives_away & (evidence.tested.p_values[1] <= verdicts.LEVEL)
        return [*compress(self._pool.sets, is_leak)]

    def _verdicts(
        self,
        evidence: verdicts.Evidence,
        verdict_of: dict[str, str],
        stand_ins: dict[str, list[str]],
        choices: list[list[str]],
        selection: Results,
    ) -> Iterator[VerdictRecord]:
        held_out, nothing = evidence.held_out, float(selection.score[2])
        # A set that changes no prediction could still be worth the one instance that was not seen.
        instances = sum(setup.effective_size(SELECTION) for setup in self.setups)
        least_bound = min(setup.score_scale for setup in self.setups) / instances
        leaks = self._leaks(evidence, selection)
        for at, (name, verdict) in enumerate(verdict_of.items()):
            p_needed, p_alone = evidence.tested.p_values[:, at].tolist()
            gain_alone = float(held_out.score_alone.real[at])
            yield VerdictRecord(
                self.run_id,
                name,
                verdict,
                p_value=_deciding_p(verdict, p_needed, p_alone),
                stand_ins=stand_ins.get(name, []),
                score_change=-float(held_out.score_beside.real[at]),
                only_score=nothing + gain_alone,
                worth_at_most=max(float(evidence.worth_at_most[at]), least_bound),
                likely_leak=name in leaks,
                kept_share=(
                    sum(name in each for each in choices) / len(choices) if choices[1:] else None
                ),
                loss_gain=float(held_out.beside.real[at]),
                loss_gain_alone=float(held_out.alone.real[at]),
                p_needed=p_needed,
                p_alone=p_alone,
                shuffles=evidence.tested.shuffles,
            )

    def _kept_subset(
        self, kept: list[str], found: Expectation | None, selection: Results
    ) -> KeptSubsetRecord:
        selection_score, reference_score, _ = selection.score.tolist()
        instances = sum(len(setup.selection.scored) for setup in self.setups)
        chosen = self.run_id, kept, selection_score, reference_score, instances
        if found is None:
            return KeptSubsetRecord(*chosen)
        difference, metric = found.score - found.score_of_all, self.setups[0].metric
        low, high = found.interval(found.score, found.error)
        difference_low, difference_high = found.interval(difference, found.difference_error)
        return KeptSubsetRecord(
            *chosen,
            expected_score=found.score,
            expected_low=max(low, metric.worst),
            expected_high=min(high, metric.best),
            expected_reference_score=found.score_of_all,
            expected_majority_score=found.score_of_majority,
            difference=difference,
            difference_low=difference_low,
            difference_high=difference_high,
            expected_from=self._source,
            expected_instances=found.instances,
        )


def _deciding_p(verdict: str, p_needed: float, p_alone: float) -> float | None:
    """`None` for a set whose signal neither of the two tests found."""
    if verdict == verdicts.NEEDED:
        return p_needed
    p_value = min(p_needed, p_alone)
    return None if verdict == verdicts.REPLACEABLE and p_value > verdicts.LEVEL else p_value
