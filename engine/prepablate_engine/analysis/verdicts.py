"""Which sets matter: each is held against shuffled copies of itself, beside the others and alone.

A gain is in loss, which sees a change that moves no prediction.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from prepablate_engine.analysis.chance import Gains, family_p_values
from prepablate_engine.analysis.pooling import Pool, Results
from prepablate_engine.arrays import Floats, Masks
from prepablate_engine.planning.setup import Setup
from prepablate_engine.search.trials import IN_SAMPLE, SELECTION, Steps, Trial, Trials

NEEDED, REPLACEABLE, NO_EVIDENCE = "needed", "replaceable", "no evidence"

LEVEL = 1 / 30
"""For both tests of all sets together. The rest of 5% is for `hidden_signal`."""
FIRST_SHUFFLES = 39
"""Of a single dataset. More follow if a verdict is close, up to one of the next two."""
MOST_HELD_OUT_SHUFFLES = 89
MOST_IN_SAMPLE_SHUFFLES = 179
SHUFFLES_FOR_SPREAD = 12
# A model whose loss on its own rows is under this share of its held-out loss knows them by heart.
LEAST_IN_SAMPLE_SHARE = 0.4
FEWEST_SHUFFLES = 4
PLAIN_DEVIATIONS = 7
CLOSE_P = 0.25
HIDDEN_DEVIATIONS = 6
COPY_DEVIATIONS = 4
SMALL_SHARE = 0.05
OWN_SHARE = 0.1
MISSED_DEVIATIONS = 3
# A real effect moves more predictions than a shuffled copy does, and so has a larger error.
BOUND_DEVIATIONS = 3


@dataclass(frozen=True)
class SetGains:
    """On one split. Arrays have an entry for each of the pool's sets."""

    beside: Gains
    """The loss that a set saves when all the others are there."""
    alone: Gains
    """The loss that it saves when only the pinned sets are."""
    score_beside: Gains
    score_alone: Gains

    @property
    def shuffles(self) -> int:
        return int(self.beside.table.shape[1]) - 1

    @cached_property
    def p_values(self) -> Floats:
        """(2, sets): beside the others, and alone.

        A shuffled copy can hurt, so a set that adds nothing could beat it. Only a gain that is
        clear of zero counts.
        """
        in_loss = np.hstack([self.beside.standardised(), self.alone.standardised()])
        # The loss of a wide set's copies varies so much that the set itself hardly stands out, but
        # its score does. Scores move in steps, and one step must not pass for many deviations.
        scores = self.score_beside, self.score_alone
        widest = max(gains.spread.max() for gains in scores)
        both = np.maximum(in_loss, np.hstack([gains.standardised(widest) for gains in scores]))
        # A learner that overfits has a worse loss than no model at all, even where it scores well.
        helps_alone = (self.alone.real > 0) | (self.score_alone.real > 0)
        helps_beside = (self.beside.real > self.beside.deviation) | (
            self.score_beside.real > 2 * widest
        )
        return np.where([helps_beside, helps_alone], family_p_values(both).reshape(2, -1), 1.0)

    @property
    def is_plain(self) -> bool:
        """Whether more shuffles are unlikely to change a verdict."""
        tests = self.beside, self.alone
        far = np.array([gains.real > gains.beyond_chance(PLAIN_DEVIATIONS) for gains in tests])
        found = far & (self.p_values <= LEVEL)
        settled = found | (self.p_values > CLOSE_P)
        return bool((found[0] | settled.all(axis=0)).all())


@dataclass(frozen=True)
class Evidence:
    held_out: SetGains
    tested: SetGains
    """The same, or else the gains on the rows that the model was trained on."""

    @property
    def needed(self) -> Masks:
        """A twin saves a little loss by halving its fellow's penalty, and that is no need. So a
        set whose gain the others nearly all cover must be missed in the score as well.
        """
        is_its_own = self.tested.beside.real >= OWN_SHARE * self.tested.alone.real
        score = self.held_out.score_beside
        is_missed = score.real > score.beyond_chance(MISSED_DEVIATIONS)
        return (self.tested.p_values[0] <= LEVEL) & (is_its_own | is_missed)

    @property
    def has_signal(self) -> Masks:
        return self.tested.p_values.min(axis=0) <= LEVEL

    @property
    def worth_at_most(self) -> Floats:
        """The most that a set could add to the score of the others."""
        gains = self.held_out.score_beside
        return np.maximum(gains.real, 0) + BOUND_DEVIATIONS * gains.deviation


def shuffles_at_first(pool: Pool) -> int:
    """Datasets share the work, as far as they are alike in size."""
    sizes = np.array([len(setup.selection.scored) for setup in pool.setups], dtype=float)
    like_datasets = sizes.sum() ** 2 / (sizes @ sizes)
    return max(FEWEST_SHUFFLES, math.ceil(FIRST_SHUFFLES / like_datasets - 1e-9))


def gather_evidence(pool: Pool) -> Steps[Evidence]:
    """The test is of held-out gains, unless the model's loss on its own rows can be trusted.

    That loss is as valid a thing to hold against shuffles. It takes one fit and not one a fold,
    and is free of the folds' noise, which hides real sets where there are large categories.
    """
    first = shuffles_at_first(pool)
    if not (yield from _is_true_to_its_rows(pool)):
        held_out = yield from _gains(pool, SELECTION, first, MOST_HELD_OUT_SHUFFLES)
        return Evidence(held_out, held_out)
    tested = yield from _gains(pool, IN_SAMPLE, first, MOST_IN_SAMPLE_SHUFFLES)
    held_out = yield from _gains(pool, SELECTION, min(first, SHUFFLES_FOR_SPREAD), 0)
    return Evidence(held_out, tested)


def _is_true_to_its_rows(pool: Pool) -> Steps[bool]:
    if len(pool.having(IN_SAMPLE)) < len(pool.setups):
        return False
    own = yield from pool.fit([pool.sets], IN_SAMPLE)
    held_out = yield from pool.fit([pool.sets])
    return bool(own.loss[0] >= LEAST_IN_SAMPLE_SHARE * held_out.loss[0])


def _gains(pool: Pool, split: str, first: int, most: int) -> Steps[SetGains]:
    """Of each set and of its `first` shuffles or, if a verdict is then close, of up to `most`."""
    ends = yield from pool.fit([pool.sets, ()], split)
    everything, nothing = np.split(_merits(ends), 2, axis=-1)
    without = _merits((yield from pool.fit_changes(pool.sets, pool.sets, split)))
    only = _merits((yield from pool.fit([[name] for name in pool.sets], split)))
    joins_all = np.array([np.isin(pool.sets, _added_as_copies(setup)) for setup in pool.setups])
    without_copy = np.where(joins_all[:, None], everything, without)
    beside, alone = [everything - without], [only - nothing]
    for numbers in _rounds_of_shuffles(first, most):
        copies_beside, copies_alone = yield from _fit_shuffled(pool, split, numbers)
        beside.append(copies_beside - without_copy)
        alone.append(copies_alone - nothing)
        loss_beside, score_beside = _in_loss_and_score(beside, ends.shares)
        loss_alone, score_alone = _in_loss_and_score(alone, ends.shares)
        gains = SetGains(loss_beside, loss_alone, score_beside, score_alone)
        if gains.is_plain:
            break
    return gains


def _rounds_of_shuffles(first: int, most: int) -> list[range]:
    """Many datasets make enough pooled draws of their first shuffles, and get no second round."""
    more = range(first, most * first // FIRST_SHUFFLES)
    return [range(first), more] if more and 3 * first >= FIRST_SHUFFLES else [range(first)]


def _merits(results: Results) -> Floats:
    """(2, datasets, 1, subsets): the negated loss and the score, so that more is better in both.

    The third axis is for the versions of a set: the set itself, and then its shuffled copies.
    """
    return np.array([-results.losses, results.scores])[:, :, None]


def _in_loss_and_score(versions: Sequence[Floats], shares: Floats) -> list[Gains]:
    """`versions` are differences of `_merits`. A set gains nothing in a dataset that lacks it."""
    return [Gains(table, shares) for table in np.nan_to_num(np.concatenate(versions, axis=2))]


def _added_as_copies(setup: Setup) -> list[str]:
    """The sets whose shuffled copy joins all the sets, and does not take the set's own place.

    Taking its place is the exact test. On sparse data, joining is one step from a fit that the
    solver knows, and so many times as fast. It is as good only for a set that is a small part of
    the whole, since a large one helps a little by its mere bulk, and its second copy helps less.
    """
    values = setup.data.dataset.values
    if not (isinstance(values, csr_array) and setup.learner.shares_work):
        return []
    set_of_entry = setup.grouping.set_of_column[values.indices]
    bulk = np.bincount(set_of_entry, np.square(values.data, dtype=float), len(setup.grouping.sets))
    is_small = (bulk <= SMALL_SHARE * bulk.sum()) & (len(bulk) >= 1 / SMALL_SHARE)
    return [name for name, small in zip(setup.grouping.sets, is_small, strict=True) if small]


def _fit_shuffled(pool: Pool, split: str, numbers: Sequence[int]) -> Steps[Floats]:
    """(2 tests, loss and score, datasets, shuffles, sets). NaN where a dataset lacks the set."""
    place_of = {name: place for place, name in enumerate(pool.sets)}
    wanted, cells = [], []
    for dataset, (setup, space) in enumerate(zip(pool.setups, pool.spaces, strict=True)):
        added = set(_added_as_copies(setup))
        everything, names = space.everything, space.ranked
        others = [everything if name in added else everything ^ space.bits[name] for name in names]
        beside = [
            Trial(subset, "check", shuffled=n) for subset, n in zip(others, names, strict=True)
        ]
        alone = [Trial(space.pinned, "check", shuffled=name) for name in names]
        for shuffle, number in enumerate(numbers):
            name = setup.shuffle(split, number)
            wanted += [Trials(space, beside, name, base=everything), Trials(space, alone, name)]
            cells += [(test, dataset, shuffle, names) for test in (0, 1)]
    table = np.full((2, 2, len(pool.setups), len(numbers), len(pool.sets)), np.nan)
    for (test, dataset, shuffle, names), fits in zip(cells, (yield wanted), strict=True):
        places = [place_of[name] for name in names]
        table[test, :, dataset, shuffle][:, places] = _merits(Results.of([fits]))[:, 0, 0]
    return table


def hidden_signal(pool: Pool, evidence: Evidence) -> Steps[Masks]:
    """Sets that help only beside another and have a twin as well, so that neither test sees them.

    If losing all the sets without evidence costs something, they are dropped one by one, in order
    of name and then in reverse. Of two twins, the second to go shows what they are worth. The
    labels have no say in the order, so there is no luck in it.
    """
    doubted = np.flatnonzero(~evidence.has_signal)
    found = np.zeros(len(pool.sets), dtype=bool)
    if len(doubted) < 2:
        return found

    def without(places: Sequence[int] | np.ndarray) -> set[str]:
        return set(pool.sets).difference(pool.sets[place] for place in places)

    # As sets go, chance has more room, up to what it has for a set alone.
    tests = evidence.held_out.beside, evidence.held_out.alone
    enough = np.maximum(*(gains.beyond_chance(HIDDEN_DEVIATIONS) for gains in tests))
    ends = yield from pool.fit([pool.sets, without(doubted)])
    if ends.loss[1] - ends.loss[0] > max(enough[doubted].min() / 2, 0):
        for order in doubted, doubted[::-1]:
            chain = yield from pool.fit([without(order[:gone]) for gone in range(len(order) + 1)])
            is_costly = (np.diff(chain.loss) > enough[order]) & (enough[order] > 0)
            # The very last set of all has been tested alone, and takes the intercept with it.
            is_costly[-1] &= len(order) < len(pool.sets)
            for step in np.flatnonzero(is_costly & ~found[order]):
                name, others = pool.sets[order[step]], without(order[: step + 1])
                copies = []
                for shuffle in range(min(evidence.held_out.shuffles, SHUFFLES_FOR_SPREAD)):
                    copies.append((yield from pool.fit_with_copy(others, name, shuffle)).loss[0])
                # Wide noise keeps a model from overfitting the rest, but so do its copies.
                margin = np.mean(copies) - chain.loss[step]
                found[order[step]] = margin > COPY_DEVIATIONS * np.std(copies, ddof=1)
    return found
