"""Newton's method for many subsets of a tall table at once, in a few large array operations.

It minimises Σ loss + ½ Σ λw². See "Batches" in docs/solver.md.
"""

import numpy as np

from prepablate_engine.arrays import Floats, Masks
from prepablate_engine.learners.linear.design import CACHED_CELLS, Chosen, Design, inverted
from prepablate_engine.learners.linear.losses import Loss
from prepablate_engine.learners.linear.objective import VALUE_ERROR, value_scale

MAX_STEPS = 100
OVERSHOOT = 0.2
"""A step is shortened if it ends on a rise this steep, relative to the fall that it began on."""
MOST_RISE_A_ROW = 0.01
"""The final rise bounds what a step can add to the objective, which starts near 0.5 a row."""
REMEMBERED_FITS = 1000


class BatchedNewton:
    """One loss on any subsets. It remembers recent weights, as places to start from."""

    def __init__(self, loss: Loss) -> None:
        self._loss = loss
        self._known: dict[bytes, Floats] = {}

    def fit(self, design: Design, masks: Masks, near: Masks) -> tuple[Floats, Masks]:
        """Return (fits, outputs, test rows), and which fits converged.

        All of `masks` start from the fit of the columns `near`.
        """
        if len(self._known) > REMEMBERED_FITS:
            self._known.clear()
        if _key(near) not in self._known and not (masks == near).all():
            self._fit_from(design, near[None], np.zeros_like(near))
        values, solved = self._fit_from(design, masks, near)
        if self._loss.is_smooth and not solved.all():
            # From a fit that is very sure of itself, Newton's steps can crawl.
            again = ~solved
            values[again], solved[again] = self._fit_from(design, masks[again], np.zeros_like(near))
        return values, solved

    def _fit_from(self, design: Design, masks: Masks, near: Masks) -> tuple[Floats, Masks]:
        outputs, keys = self._loss.outputs, list(map(_key, masks))
        start = np.zeros((outputs, len(near)))
        start[:, near] = self._known.get(_key(near), np.zeros(outputs)).reshape(outputs, -1)
        used = masks.any(axis=0) | near
        if not used.any():
            return np.zeros((len(masks), outputs, design.test.shape[1])), np.ones(len(masks), bool)
        if 4 * used.sum() <= 3 * len(used):
            design, masks, start = design.take(used), masks[:, used], start[:, used]
        chosen = Chosen(masks, outputs)
        with np.errstate(all="ignore"):
            weights, values, solved = _Batch(design, self._loss).solve(chosen, start.reshape(1, -1))
        for fit in np.flatnonzero(solved):
            self._known[keys[fit]] = weights[fit, chosen.is_real[fit]]
        return values, solved


def _key(mask: Masks) -> bytes:
    """The same for a table with or without further columns at its end."""
    return mask.tobytes().rstrip(b"\0")


class _Batch:
    def __init__(self, design: Design, loss: Loss) -> None:
        self._design, self._loss = design, loss
        self._penalties = np.tile(design.penalties, loss.outputs)

    def solve(self, chosen: Chosen, start: Floats) -> tuple[Floats, Floats, Masks]:
        """Each fit begins at the lowest point that it can reach of the quadratic at `start`."""
        test = self._design.test
        whole = Chosen(np.ones((1, len(test)), dtype=bool), chosen.outputs)
        [hessian], [gradient] = self._hessians(whole, start), self._loss_gradients(whole, start)
        inverses = self._inverted(chosen, chosen.blocks(hessian))
        weights = _times(inverses, (hessian @ start[0] - gradient)[chosen.places] * chosen.is_real)
        scales = value_scale(chosen.values(chosen.spread(weights), test)) / 2
        solved = self._minimise(chosen, weights, inverses, VALUE_ERROR * scales)
        values = chosen.values(chosen.spread(weights), test)
        found = value_scale(values)
        if (solved & (found < scales)).any():
            # The values turned out too small for that accuracy.
            solved = self._minimise(chosen, weights, inverses, VALUE_ERROR * found)
            values = chosen.values(chosen.spread(weights), test)
        return weights, values, solved

    def _minimise(self, chosen: Chosen, result: Floats, inverses: Floats, errors: Floats) -> Masks:
        """Improve `result` in place, and say which fits are within `errors` of the optimum."""
        design = self._design
        solved, fits = np.zeros(len(result), dtype=bool), np.arange(len(result))
        weights, inverses = result.copy(), inverses.copy()
        # A gradient g moves the weights by at most |g| / λ.
        passing = (errors / design.longest * design.penalties.max()) ** 2
        patience = _steps_for_a_hessian(design, chosen)
        gradients = self._gradients(chosen, weights)
        squares = _dots(gradients, gradients)
        is_stale = np.full(len(fits), patience <= 2)
        for _ in range(MAX_STEPS):
            if (done := squares <= passing[fits]).any():
                result[fits[done]], solved[fits[done]], left = weights[done], True, ~done
                if not left.any():
                    return solved
                fits, weights, gradients, squares, inverses, is_stale = (
                    each[left] for each in (fits, weights, gradients, squares, inverses, is_stale)
                )
                chosen = chosen.take(left)
            if is_stale.any():
                stale = chosen.take(is_stale)
                inverses[is_stale] = self._inverted(stale, self._hessians(stale, weights[is_stale]))
            steps = -_times(inverses, gradients)
            is_settled = is_stale & self._loss.is_smooth
            if is_settled.any():
                # Where rounding hides a zero gradient, a true Newton step still shows the error.
                moves = abs(chosen.values(chosen.spread(steps), design.test))
                is_settled &= moves.max(axis=(1, 2), initial=0) <= errors[fits]
            ahead = self._step(chosen, weights, gradients, steps)
            _update(inverses, steps, ahead - gradients)
            before, gradients = squares, ahead
            squares = np.where(is_settled, 0, _dots(ahead, ahead))
            # Whether steps at this rate would take longer than a new Hessian does.
            is_stale = squares * (squares / before) ** patience > passing[fits]
        result[fits] = weights
        return solved

    def _step(self, chosen: Chosen, weights: Floats, gradients: Floats, steps: Floats) -> Floats:
        """Move `weights`, shortening the `steps` that overshoot. Return the new gradients."""
        ahead = self._gradients(chosen, weights + steps)
        most_rise = MOST_RISE_A_ROW * self._design.train.shape[1]
        for _ in range(MAX_STEPS):
            fall, rise = -_dots(gradients, steps), _dots(ahead, steps)
            if not (far := (rise > np.minimum(OVERSHOOT * fall, most_rise)) & (fall > 0)).any():
                break
            own, fall, rise = chosen.take(far), fall[far], rise[far]
            # Coming back by the curvature at the far end keeps the rows that caused the rise.
            back = rise / self._curvatures_along(own, weights[far] + steps[far], steps[far])
            steps[far] *= np.fmax(1 - back, fall / (fall + rise))[:, None]
            ahead[far] = self._gradients(own, weights[far] + steps[far])
        weights += steps
        return ahead

    def _gradients(self, chosen: Chosen, unknowns: Floats) -> Floats:
        weights = chosen.spread(unknowns)
        gradients = self._loss_gradients(chosen, weights) + self._penalties * weights
        return gradients[np.arange(len(weights))[:, None], chosen.places] * chosen.is_real

    def _loss_gradients(self, chosen: Chosen, weights: Floats) -> Floats:
        """By the weights on all columns, so that one product serves all the fits."""
        sums = np.zeros((len(weights) * chosen.outputs, len(self._design.train)))
        for rows in self._design.row_blocks(len(sums)):
            block = self._design.train[:, rows]
            slopes = self._loss.slopes(chosen.values(weights, block), rows)
            sums += slopes.reshape(len(sums), -1) @ block.T
        return sums.reshape(len(weights), -1)

    def _curvatures_along(self, chosen: Chosen, unknowns: Floats, steps: Floats) -> Floats:
        both = np.vstack([chosen.spread(unknowns), chosen.spread(steps)])
        sums = both[len(steps) :] ** 2 @ self._penalties
        for rows in self._design.row_blocks(len(both) * chosen.outputs**2):
            products = chosen.values(both, self._design.train[:, rows])
            values, moves = products[: len(steps)], products[len(steps) :]
            curvatures = self._loss.curvatures(values, rows)
            sums += np.einsum("fabr,far,fbr->f", curvatures, moves, moves)
        return sums

    def _hessians(self, chosen: Chosen, unknowns: Floats) -> Floats:
        """Of the loss alone: (fits, unknowns, unknowns)."""
        (count, size), outputs, train = unknowns.shape, chosen.outputs, self._design.train
        hessians = np.zeros((count, outputs, size // outputs, size))
        together = max(1, CACHED_CELLS // (size * train.shape[1]))
        for rows in self._design.row_blocks(size):
            for fits in (slice(first, first + together) for first in range(0, count, together)):
                own = train[chosen.columns[fits], rows]
                values = unknowns[fits].reshape(len(own), outputs, -1) @ own
                curvatures = self._loss.curvatures(values, rows)
                for output in range(outputs):
                    weighted = curvatures[:, output, :, None] * own[:, None]
                    hessians[fits, output] += own @ weighted.reshape(len(own), size, -1).mT
        return hessians.reshape(count, size, size)

    def _inverted(self, chosen: Chosen, hessians: Floats) -> Floats:
        if chosen.outputs > 1:
            # Raising all intercepts alike changes nothing. This holds their sum where it is.
            width = chosen.columns.shape[1]
            hessians[:, ::width, ::width] += 1
        return inverted(chosen.penalised(hessians, self._design.penalties))


def _steps_for_a_hessian(design: Design, chosen: Chosen) -> float:
    """How many steps take as long as finding and inverting a Hessian does."""
    (columns, rows), (fits, size) = design.train.shape, chosen.places.shape
    step = 2e5 / fits + chosen.outputs * rows * (8 + columns / 3) + 8 * size**2
    hessian = rows * size * (2 * chosen.outputs + size / 6) + 60 * size**2 + size**3 / 3
    return 1.5 + hessian / step


def _update(inverses: Floats, steps: Floats, changes: Floats) -> None:
    """BFGS: correct each inverse Hessian by how its step changed the gradient."""
    along, echoes = _dots(steps, changes), _times(inverses, changes)
    scaled = steps * np.where(along > 0, 1 / along, 0)[:, None]
    other = scaled * ((along + _dots(changes, echoes)) / 2)[:, None] - echoes
    pair = np.stack([scaled, other], axis=1)
    inverses += pair.mT @ pair[:, ::-1].copy()


def _times(matrices: Floats, vectors: Floats) -> Floats:
    return (matrices @ vectors[..., None])[..., 0]


def _dots(left: Floats, right: Floats) -> Floats:
    return np.asarray(np.vecdot(left, right))
