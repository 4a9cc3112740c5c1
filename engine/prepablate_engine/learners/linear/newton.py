"""Newton's method on the weights: the way for tall tables, and the last resort for all else."""

import numpy as np
from scipy import sparse

from prepablate_engine.learners.linear.batch import Batch, Floats, Indices, Masks, Matrix, Objective

MAX_STEPS = 200
MAX_FACTORISED = 4000
"""The most unknowns for which a system is solved directly."""


def solve_by_newton(
    train: Matrix,
    test: Matrix,
    set_of_column: Indices,
    objective: Objective,
    batch: Batch,
    fits: Indices,
) -> None:
    """The fits share one Hessian for each label, so they should use most of the columns."""
    for label in np.flatnonzero(~batch.solved[fits].all(axis=0)):
        newton = Newton(train, objective, int(label))
        for fit in fits[~batch.solved[fits, label]]:
            used = batch.subsets[fit, set_of_column]
            weights, batch.solved[fit, label] = newton.solve(used, batch.slack[fit, label])
            batch.values[fit, label] = test @ weights


class Newton:
    def __init__(self, rows: Matrix, objective: Objective, label: int) -> None:
        self._rows, self._y = rows, objective.targets.signs(label)
        self._costs = objective.targets.costs(label)
        self._ridge, self._error = objective.ridge, objective.weight_error
        self._counted = np.zeros(len(self._y), dtype=bool)
        self._curvature: Floats | float = 0.0
        """XᵀX over the counted rows."""

    def solve(self, used: Masks, slack: Floats) -> tuple[Floats, bool]:
        """Return the weights and whether they converged. `slack` is a guess, and is corrected."""
        rows, y, ridge = self._rows, self._y, self._ridge
        weights, pull = np.zeros(len(used)), y * self._costs
        try:
            support = slack > 0
            weights = self._solve_system(used, support, (pull * support) @ rows * used)
            slack[:] = 1 - y * (rows @ weights)
            for _ in range(MAX_STEPS):
                descent = ((pull * np.maximum(slack, 0)) @ rows - ridge * weights) * used
                if descent @ descent <= (ridge * self._error) ** 2:
                    return weights, True
                step = self._solve_system(used, slack > 0, descent)
                fall = y * (rows @ step)
                slope, curvature = float(ridge * weights @ step), float(ridge * step @ step)
                length = _step_length(slack, fall, self._costs, slope, curvature)
                if not np.isfinite(length):
                    break
                weights += length * step
                slack -= length * fall
                # With large values rounding hides a zero gradient, but the step shows the error.
                if step @ step <= self._error**2:
                    return weights, True
        except np.linalg.LinAlgError:
            pass
        return weights, False

    def _solve_system(self, used: Masks, support: Masks, right: Floats) -> Floats:
        """Solve (XᵀX + λI) w = `right` on the support's rows and the used columns."""
        ridge, columns = self._ridge, np.flatnonzero(used)
        solution, given = np.zeros(len(used)), right[columns]
        if len(used) <= min(MAX_FACTORISED, 2 * len(support)):
            hessian = self._curvature_on(support)[columns][:, columns]
            solution[columns] = _solve_ridged(hessian, ridge, given)
            return solution
        rows = self._weighted(np.flatnonzero(support))[:, columns]
        if rows.shape[0] <= MAX_FACTORISED:
            duals = _solve_ridged(_dense(rows @ rows.T), ridge, rows @ given)
            solution[columns] = (given - duals @ rows) / ridge
        else:
            solution[columns] = _solve_iteratively(rows, ridge, given)
        return solution

    def _curvature_on(self, support: Masks) -> Floats:
        """Updated by the rows that came and went, which between neighbouring fits are few."""
        changed = np.flatnonzero(support != self._counted)
        if isinstance(self._curvature, float) or len(changed) >= support.sum():
            rows = self._weighted(np.flatnonzero(support))
            self._curvature = _dense(rows.T @ rows)
        elif len(changed):
            rows = self._weighted(changed)
            signs = np.where(support[changed], 1.0, -1.0)
            self._curvature += _dense((rows.T * signs) @ rows)
        self._counted = support
        return self._curvature

    def _weighted(self, chosen: Indices) -> Matrix:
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


def _dense(matrix: Matrix) -> Floats:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()
