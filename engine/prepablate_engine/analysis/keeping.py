"""Which sets to keep: one subset for the whole study."""

from collections.abc import Sequence

import numpy as np

from prepablate_engine.analysis.pooling import Pool
from prepablate_engine.analysis.verdicts import SetGains
from prepablate_engine.arrays import Floats
from prepablate_engine.search.trials import Steps

# A set earns its place by saving this share of the loss, and so much more than a shuffled copy.
LEAST_SHARE_OF_LOSS = 0.01
LEAST_DEVIATIONS = 3
SCORE_TOLERANCE = 0.002
"""A subset that scores within this of all the sets is as good as they are."""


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
