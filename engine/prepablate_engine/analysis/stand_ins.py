"""Who covers for a replaceable set: its twins, and a kept set that holds what it knows."""

from collections.abc import Collection, Sequence

import numpy as np

from prepablate_engine.analysis.pooling import Pool
from prepablate_engine.analysis.verdicts import SetGains
from prepablate_engine.search.trials import Steps

MOST_LEFT = 0.2
"""One set covers for another that keeps no more than this share of its gain beside it."""
MOST_LEFT_IN_TURN = 0.6
LIKE_SETS = 4
"""Twins gain about the same, so a set is paired only with the few that gain most like it."""
CLEAR_DEVIATIONS = 3


def find_stand_ins(
    pool: Pool,
    held_out: SetGains,
    replaceable: Sequence[str],
    kept: Sequence[str],
    leaks: Collection[str],
) -> Steps[dict[str, list[str]]]:
    """For each replaceable set, the sets that cover for it, where fits of pairs show who they are.

    A leak would cover for every set, and so is named only for another leak.
    """
    clear = held_out.alone.real > held_out.alone.beyond_chance(CLEAR_DEVIATIONS)
    alone = [name for name in replaceable if clear[pool.sets.index(name)]]
    honest = [name for name in kept if name not in leaks]
    found = yield from _covers(pool, held_out, (), [n for n in alone if n in leaks], ())
    found |= yield from _covers(pool, held_out, (), [n for n in alone if n not in leaks], honest)
    # The others help only beside some set, and so are tried beside those that are not in question.
    base = [name for name in honest if name not in replaceable]
    hidden = [name for name in replaceable if name not in alone]
    found |= yield from _covers(pool, held_out, base, hidden if base else (), ())
    return found


def _covers(
    pool: Pool, held_out: SetGains, base: Sequence[str], names: Sequence[str], kept: Sequence[str]
) -> Steps[dict[str, list[str]]]:
    """Gains are shares of the loss that is left, or any strong set would seem to cover for all."""
    if not names:
        return {}
    singles = [(name,) for name in sorted({*names, *kept})]
    loss = yield from _losses(pool, base, [(), *singles])

    def most_like(name: str) -> list[str]:
        others = [other for other in names if other != name]
        return sorted(others, key=lambda other: np.float32(abs(loss[other,] - loss[name,])))

    pairs = {
        (min(name, other), max(name, other))
        for name in names
        for other in [*most_like(name)[:LIKE_SETS], *kept]
        if other != name
    }
    loss |= yield from _losses(pool, base, sorted(pairs))
    chance = dict(zip(pool.sets, held_out.alone.chance / loss[()], strict=True))

    def share_left(name: str, other: str, width_cost: float = 0) -> float:
        # What a first set gains by acting as an intercept, its shuffled copy gains too.
        own = 1 - loss[name,] / loss[()] - (0 if base else max(chance[name], 0))
        together = loss.get((min(name, other), max(name, other)))
        if together is None or own <= 0:
            return np.inf
        return float((1 - together / loss[other,] + width_cost) / (own + width_cost))

    found = {}
    for name in names:
        twins = [o for o in names if max(share_left(name, o), share_left(o, name)) <= MOST_LEFT]
        # A wide set pays for its width beside any other, and that is not being covered.
        covering = [o for o in kept if share_left(name, o, max(-chance[name], 0)) <= MOST_LEFT]
        if covering[1:]:
            # A faint set is lost beside any other. Those of its own kind lose by it in turn.
            covering = [other for other in covering if share_left(other, name) <= MOST_LEFT_IN_TURN]
        a_twin_is_kept = twins and not {name, *twins}.isdisjoint(kept)
        found[name] = twins if a_twin_is_kept else twins + covering
    return found


def _losses(
    pool: Pool, base: Sequence[str], additions: Sequence[tuple[str, ...]]
) -> Steps[dict[tuple[str, ...], float]]:
    if not additions:
        return {}
    results = yield from pool.fit([[*base, *added] for added in additions])
    # A perfect fit has no loss to divide by.
    return dict(zip(additions, np.maximum(results.loss, np.finfo(float).tiny), strict=True))
