"""Which sets to keep: one subset for the whole study, and who covers for the sets left out."""

from collections.abc import Sequence

import numpy as np

from prepablate_engine.analysis.pooling import Pool
from prepablate_engine.analysis.verdicts import SetGains
from prepablate_engine.arrays import Floats
from prepablate_engine.search.trials import SELECTION, Steps

# A set earns its place by saving this share of the loss, and so much more than a shuffled copy.
LEAST_SHARE_OF_LOSS = 0.01
LEAST_DEVIATIONS = 3
SCORE_TOLERANCE = 0.002
"""A subset that scores within this of all the sets is as good as they are."""
# One set covers for another if it takes this share of its gain away, and is its twin if they
# also had about the same gain.
COVERED_SHARE = 0.5
TWIN_SHARE = 0.6


def choose_subset(pool: Pool, held_out: SetGains, split: str) -> Steps[list[str]]:
    """Start from the sets that all the others cannot do without, and add the best of the rest
    until the subset is as good as all sets and no other set earns a place. Then drop any that
    later ones have made needless.

    Of `held_out`, only the spread of chance is used, so that `split` alone makes the choice.
    """
    by_chance = dict(zip(pool.sets, held_out.beside.beyond_chance(LEAST_DEVIATIONS), strict=True))
    full = yield from pool.fit([pool.sets], split)
    scale = float(full.shares @ [setup.score_scale for setup, _ in pool.having(split)])
    instances = sum(setup.effective_size(split) for setup, _ in pool.having(split))
    score_error = 0.5 * scale / np.sqrt(instances)

    def earn_a_place(names: Sequence[str], gains: Floats, loss: float) -> np.ndarray:
        return gains > np.maximum([by_chance[name] for name in names], LEAST_SHARE_OF_LOSS * loss)

    def is_enough(loss: float, score: float) -> bool:
        """The score is the noisier, so it may fall further short where the loss does not."""
        has_their_loss = loss <= full.loss[0] * (1 + LEAST_SHARE_OF_LOSS)
        margin = max(score_error if has_their_loss else 0, SCORE_TOLERANCE * scale)
        return bool(score >= full.score[0] - margin)

    costs = (yield from pool.fit_changes(pool.sets, pool.sets, split)).loss - full.loss[0]
    vital = earn_a_place(pool.sets, costs, full.loss[0])
    kept = [pool.sets[place] for place in _best_first(costs) if vital[place]]
    start = yield from pool.fit([kept], split)
    loss, score = start.loss[0], start.score[0]
    while rest := [name for name in pool.sets if name not in kept]:
        added = yield from pool.fit_changes(kept, rest, split)
        earns = earn_a_place(rest, loss - added.loss, loss)
        if is_enough(loss, score) and not earns.any():
            break
        best = next(at for at in _best_first(-added.loss) if earns[at] or not earns.any())
        kept.append(rest[best])
        loss, score = added.loss[best], added.score[best]
    while len(kept) > 1:
        dropped = yield from pool.fit_changes(kept, kept, split)
        earns = earn_a_place(kept, dropped.loss - loss, loss)
        spare = (at for at in _best_first(-dropped.loss) if not earns[at])
        worst = next((at for at in spare if is_enough(dropped.loss[at], dropped.score[at])), None)
        if worst is None:
            break
        del kept[worst]
        loss = dropped.loss[worst]
    return kept


def _best_first(merits: Floats) -> list[int]:
    """In single precision, so that exact copies tie despite rounding, and go by name."""
    return np.argsort(-merits.astype(np.float32), kind="stable").tolist()


def find_stand_ins(
    pool: Pool, held_out: SetGains, kept: Sequence[str], replaceable: Sequence[str]
) -> Steps[dict[str, list[str]]]:
    """For each replaceable set, the sets that cover for it, where the fits show who they are.

    The kept sets are added one by one. A set's gain falls when the one that covers for it comes.
    """
    stand_ins: dict[str, list[str]] = {name: [] for name in replaceable}
    if not (replaceable and kept):
        return stand_ins
    # Without an intercept any first set gains by acting as one, and so does its shuffled copy.
    free_gain = dict(zip(pool.sets, np.maximum(held_out.alone.chance, 0), strict=True))
    gains = np.zeros((len(kept) + 1, len(replaceable)))
    for size in range(len(kept) + 1):
        base = yield from pool.fit([kept[:size]])
        if outside := [at for at, name in enumerate(replaceable) if name not in kept[:size]]:
            names = [replaceable[at] for at in outside]
            added = yield from pool.fit_changes(kept[:size], names, SELECTION)
            gains[size, outside] = np.maximum(base.loss[0] - added.loss, 0)
    gains[0] = np.maximum(gains[0] - [free_gain[name] for name in replaceable], 0)
    for at, name in enumerate(replaceable):
        falls = -np.diff(gains[:, at])
        step = int(falls.argmax())
        if name in kept or not falls[step] > COVERED_SHARE * gains[:, at].max():
            continue
        stand_ins[name].append(cover := kept[step])
        own_gain = gains[step, replaceable.index(cover)] if cover in stand_ins else np.inf
        if gains[step, at] >= TWIN_SHARE * own_gain:
            stand_ins[cover].append(name)
    return stand_ins
