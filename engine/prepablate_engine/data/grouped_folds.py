"""Dividing whole groups among folds, so that each fold gets its share of every label.

The best division is NP-hard to find. Large groups are placed greedily, each where it adds least to
the imbalance, and a multitude of small ones then fills what is lacking.

The imbalance is the sum, over folds and labels, of weight * (part - share)² / share, where `part`
is how much of the label the fold has. The number of instances counts as one more label.
"""

import numpy as np
from scipy.sparse import csr_array

from prepablate_engine.arrays import Floats, Indices

_PLACED_ONE_BY_ONE = 1000
# With so few groups one greedy pass may end badly, and two seeds may well end alike.
_FEW_GROUPS = 40
_TRIES = 300
# A division whose imbalance is within this of the best is as good: some 3 points of a holdout.
_AS_GOOD = 0.01


def divide_groups(
    labels: Indices, groups: Indices, shares: Floats, seed: int, variety: int = 1
) -> Indices:
    """Each instance's fold. No fold is empty, and fold `i` gets about `shares[i]` of each label.

    Labels and groups are numbered from 0. Any `variety` consecutive seeds give different
    divisions, where there are that many, even at some cost in balance.
    """
    counts = csr_array((np.ones(len(labels)), (groups, labels)))
    if counts.shape[0] <= _FEW_GROUPS:
        divisions = _best_divisions(counts, shares, variety)
        return divisions[seed % len(divisions)][groups]
    draw = np.random.RandomState(seed)
    by_size = np.lexsort((draw.rand(counts.shape[0]), -counts.sum(axis=1)))
    large, small = np.split(by_size, [max(_PLACED_ONE_BY_ONE, len(shares))])
    folds = np.empty(counts.shape[0], dtype=np.intp)
    [folds[large]], _ = _place_greedily(counts, large, shares, draw, tries=1)
    _fill_up(folds, counts, large, draw.permutation(small), shares, draw)
    return folds[groups]


def _best_divisions(counts: csr_array, shares: Floats, at_least: int) -> Indices:
    """Distinct divisions of a few groups, from the most balanced on. No seed has a say in them."""
    groups = np.arange(counts.shape[0])
    folds, parts = _place_greedily(counts, groups, shares, np.random.RandomState(0), _TRIES)
    if (shares == shares[0]).all():
        # Equal folds are interchangeable, so number them by their first groups.
        first_group = (folds[:, :, None] == np.arange(len(shares))).argmax(axis=1)
        folds = np.take_along_axis(first_group.argsort().argsort(), folds, axis=1)
    imbalance = ((parts - shares[:, None]) ** 2 / shares[:, None]).sum(axis=1) @ _weights(counts)
    # A label that lies wholly in one fold is never trained on when it is scored.
    confined = ((parts > 0).sum(axis=1) == 1).sum(axis=1) * (at_least > 1)
    distinct = np.unique(folds, axis=0, return_index=True)[1]
    distinct = distinct[confined[distinct] == confined.min()]
    ranked = distinct[imbalance[distinct].round(9).argsort(kind="stable")]
    as_good = int((imbalance[ranked] <= imbalance[ranked[0]] + _AS_GOOD).sum())
    return folds[ranked[: max(as_good, at_least)]]


def _weights(counts: csr_array) -> Floats:
    """Rare labels count for more than their size, yet many of them cannot outweigh the rest."""
    roots = np.sqrt(counts.sum(axis=0))
    return np.append(roots / roots.sum(), 1)


def _place_greedily(
    counts: csr_array, groups: Indices, shares: Floats, draw: np.random.RandomState, tries: int
) -> tuple[Indices, Floats]:
    """For each try, the fold of each of `groups`, and each fold's part of each label.

    The first try goes roughly from the largest group down. Later ones are ever more random.
    """
    own = counts[groups].toarray()
    own = np.column_stack([own / counts.sum(axis=0), own.sum(axis=1) / counts.sum()])
    weights, each_try = _weights(counts), np.arange(tries)
    disorder = np.linspace(0, 1, tries)[:, None]
    noise = (0.2 + 2 * disorder**2) * draw.randn(tries, len(groups))
    order = (noise - np.log(own**2 @ weights) / 2).argsort()
    folds = np.empty((tries, len(groups)), dtype=np.intp)
    parts = np.zeros((tries, len(shares), len(weights)))
    for placed, group in enumerate(order.T):
        weighted = own[group] * weights
        cost = 2 * np.einsum("tfl,tl->tf", parts, weighted)
        cost = (cost + (weighted * own[group]).sum(axis=1, keepdims=True)) / shares
        # Even the first try has a trace of noise, so that rounding never decides a tie.
        cost *= np.exp((1e-6 + 3 * disorder**6) * draw.randn(*cost.shape))
        empty = parts[:, :, -1] == 0
        cost[~empty & (empty.sum(axis=1, keepdims=True) >= len(groups) - placed)] = np.inf
        folds[each_try, group] = fold = cost.argmin(axis=1)
        parts[each_try, fold] += own[group]
    return folds, parts


def _fill_up(
    folds: Indices,
    counts: csr_array,
    placed: Indices,
    waiting: Indices,
    shares: Floats,
    draw: np.random.RandomState,
) -> None:
    """Place the `waiting` groups in `folds`, by their rarest label, where that label is lacking."""
    totals = counts.sum(axis=0)
    rarest_first = totals.argsort(kind="stable")
    rarest = np.minimum.reduceat(rarest_first.argsort()[counts.indices], counts.indptr[:-1])[
        waiting
    ]
    lacking = shares[:, None] * totals

    def subtract(groups: Indices) -> None:
        cells = counts[groups].tocoo()
        np.subtract.at(lacking, (folds[groups][cells.row], cells.col), cells.data)

    subtract(placed)
    for rank in np.unique(rarest):
        label, groups = rarest_first[rank], waiting[rarest == rank]
        sizes = counts[groups][:, [label]].toarray().ravel()
        order = draw.permutation(len(shares))
        room = lacking[order, label].clip(min=0).cumsum()
        middles = (sizes.cumsum() - sizes / 2) / sizes.sum()
        folds[groups] = order[np.searchsorted(room / room[-1], middles)]
        subtract(groups)
