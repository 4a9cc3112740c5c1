"""Newton's method on the weights: the way for tall tables, and the last resort for all else."""

import numpy as np
from scipy import sparse

from prepablate_engine.arrays import Floats, Indices, Masks, Matrix
from prepablate_engine.learners.linear.costs import CHUNK_BYTES, MAX_FACTORISED
from prepablate_engine.learners.linear.fits import SubsetFits
from prepablate_engine.learners.linear.objective import VALUE_ERROR, Objective

MAX_STEPS = 60
MAX_POLISHING_STEPS = 4
"""After this many tiny steps, what is left of the error is rounding."""
SEPARATED = 1e-9
"""With no more slack than this on any row, a smaller λ would move the fit by about as little."""


def solve_by_newton(
    train: Matrix,
    test: Matrix,
    set_of_column: Indices,
    objective: Objective,
    batch: SubsetFits,
    fits: Indices,
) -> None:
    """The fits share one Hessian for each label, so they should use most of the columns."""
    for label in np.flatnonzero(~batch.solved[fits].all(axis=0)):
        newton = Newton(train, test, objective, int(label))
        for fit in fits[~batch.solved[fits, label]]:
            used = batch.subsets[fit, set_of_column]
            slack, error = batch.slack[fit, label], batch.errors[fit]
            weights, batch.solved[fit, label] = newton.solve(used, slack, error)
            batch.values[fit, label] = test @ weights


class Newton:
    """Fits one label on any of the columns."""

    def __init__(self, rows: Matrix, test: Matrix, objective: Objective, label: int) -> None:
        self._rows, self._y = rows, objective.targets.signs(label)
        self._costs = objective.targets.costs(label)
        self._test, self._ridge, self._longest = test, objective.ridge, objective.longest
        self._is_nearly_diagonal = False
        if not isinstance(rows, np.ndarray):
            # Tiny values or a tiny C leave λ to dominate all columns but the intercept's.
            squares = np.sort(self._costs @ rows**2)
            self._is_nearly_diagonal = len(squares) > 200 and squares[:-1].sum() < 10 * self._ridge
        self._counted = np.zeros(len(self._y), dtype=bool)
        self._curvature: Floats | float = 0.0
        """XᵀcX over the counted rows."""

    def solve(self, used: Masks, slack: Floats, error: float) -> tuple[Floats, bool]:
        """Return the weights and whether they converged. `slack` is a guess, and is corrected."""
        weights, is_solved = self._minimise(self._ridge, used, slack, error)
        if is_solved and slack.max() > SEPARATED:
            return weights, True
        # With large values that almost separate the labels, the support changes by a few rows a
        # step, or is lost in rounding. It is easy to follow from a large λ down to the true one.
        ridge = float((self._costs @ self._rows**2)[used].max(initial=0))
        trial = np.ones_like(slack)
        while np.isfinite(ridge):
            ridge = max(ridge / 10, self._ridge)
            found, is_solved = self._minimise(ridge, used, trial, error)
            if is_solved:
                weights, slack[:] = found, trial
            if not is_solved or ridge == self._ridge or slack.max() <= SEPARATED:
                break
        return weights, is_solved

    def _minimise(
        self, ridge: float, used: Masks, slack: Floats, error: float
    ) -> tuple[Floats, bool]:
        rows, y = self._rows, self._y
        weights, pull, tiny_steps = np.zeros(len(used)), y * self._costs, 0
        try:
            support = slack > 0
            weights = self._solve_system(ridge, used, support, (pull * support) @ rows * used)
            slack[:] = 1 - y * (rows @ weights)
            for _ in range(MAX_STEPS):
                descent = ((pull * np.maximum(slack, 0)) @ rows - ridge * weights) * used
                if descent @ descent <= (ridge * error / self._longest) ** 2:
                    return weights, True
                step = self._solve_system(ridge, used, slack > 0, descent)
                fall = y * (rows @ step)
                slope, curvature = float(ridge * weights @ step), float(ridge * step @ step)
                length = _step_length(slack, fall, self._costs, slope, curvature)
                if not np.isfinite(length):
                    break
                weights += length * step
                slack -= length * fall
                # With large values rounding hides a zero gradient, but the step shows the error.
                moved = max(abs(fall).max(), abs(self._test @ step).max(initial=0))
                tiny_steps += moved <= VALUE_ERROR
                if moved <= error or tiny_steps == MAX_POLISHING_STEPS:
                    return weights, True
        except np.linalg.LinAlgError:
            pass
        return weights, False

    def _solve_system(self, ridge: float, used: Masks, support: Masks, right: Floats) -> Floats:
        """Solve (XᵀcX + λI) w = `right` on the support's rows and the used columns."""
        columns = np.flatnonzero(used)
        most_unknowns = 0 if self._is_nearly_diagonal else MAX_FACTORISED
        solution, given = np.zeros(len(used)), right[columns]
        if len(used) <= min(most_unknowns, 2 * len(support)):
            hessian = self._curvature_on(support)[columns][:, columns]
            solution[columns] = _solve_ridged(hessian, ridge, given)
            return solution
        rows = self._weighted(np.flatnonzero(support))[:, columns]
        if rows.shape[0] <= most_unknowns:
            duals = _solve_ridged(dense(rows @ rows.T), ridge, rows @ given)
            solution[columns] = (given - duals @ rows) / ridge
        else:
            solution[columns] = _solve_iteratively(rows, ridge, given)
        return solution

    def _curvature_on(self, support: Masks) -> Floats:
        """XᵀcX on the support, updated by the few rows that entered or left since the last call."""
        changed = np.flatnonzero(support != self._counted)
        if isinstance(self._curvature, float) or len(changed) >= support.sum():
            changed, self._curvature = np.flatnonzero(support), np.zeros((self._rows.shape[1],) * 2)
        at_a_time = max(1000, CHUNK_BYTES // 8 * len(support) // max(self._rows.size, 1))
        for first in range(0, len(changed), at_a_time):
            chunk = changed[first : first + at_a_time]
            rows, entering = self._weighted(chunk), support[chunk]
            signed = rows.T if entering.all() else rows.T * np.where(entering, 1.0, -1.0)
            self._curvature += dense(signed @ rows)
        self._counted = support
        return self._curvature

    def _weighted(self, chosen: Indices) -> Matrix:
        """The chosen rows, each times the root of its cost."""
        rows = self._rows[chosen] * np.sqrt(self._costs[chosen, None])
        return rows if isinstance(rows, np.ndarray) else rows.tocsr()


def _solve_ridged(matrix: Floats, ridge: float, right: Floats) -> Floats:
    matrix.flat[:: len(matrix) + 1] += ridge
    return np.asarray(np.linalg.solve(matrix, right), dtype=float)


def _solve_iteratively(rows: Matrix, ridge: float, right: Floats) -> Floats:
    from scipy.sparse.linalg import LinearOperator, cg

    shape = len(right), len(right)
    hessian = LinearOperator(shape, lambda w: (rows @ w) @ rows + ridge * w, dtype=float)
    scaling = sparse.diags_array(1 / ((rows**2).sum(axis=0) + ridge))
    return cg(hessian, right, rtol=1e-4, M=scaling)[0]


def _step_length(
    slack: Floats, fall: Floats, costs: Floats, slope: float, curvature: float
) -> float:
    """Where the objective is lowest along a step, by Newton's method within a bracket."""
    low, high, length = 0.0, np.inf, 1.0
    for _ in range(30):
        falling = costs * fall * (slack > length * fall)
        best = float((falling @ slack - slope) / (falling @ fall + curvature))
        if not abs(best - length) > 1e-3 * length:
            return best
        low, high = (length, high) if best > length else (low, length)
        length = best if low < best < high else (low + high) / 2
    return length


def dense(matrix: Matrix) -> Floats:
    return matrix if isinstance(matrix, np.ndarray) else matrix.astype(float, copy=False).toarray()
