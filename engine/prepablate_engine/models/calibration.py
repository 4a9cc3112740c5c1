"""From a classifier's values to probabilities that come true as often as they say."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import softmax

from prepablate_engine.arrays import Floats, Masks

# The standard deviation of the prior on each label's shift. It only matters for rare labels.
SHIFT_PRIOR = 2.0


@dataclass(frozen=True)
class Calibration:
    """A softmax of `scale * values + shifts`, which for two labels is Platt's method.

    The shifts undo class weights, under which a rare label is predicted while still improbable.
    """

    scale: float
    shifts: list[float]

    @classmethod
    def fit(cls, values: Floats, right: Masks, weights: Floats) -> Self:
        """The first two are (labels, instances). The values are of fits that did not see them."""
        from scipy.optimize import minimize

        labels, count = values.shape
        weights = weights * count / (weights.sum() or 1)
        spread = float(np.std(values - values.mean(axis=0))) if count else 0.0
        values = values / (spread or 1)
        # As in Platt's method, a little doubt keeps a few flawless instances from giving certainty.
        doubt = 2 / (count + 2)

        def loss(parameters: Floats) -> tuple[float, Floats]:
            shifts = parameters[1:]
            chances = softmax(parameters[0] * values + shifts[:, None], axis=0).clip(1e-300)
            of_right = (chances * right).sum(axis=0)
            wanted = (1 - doubt) * chances * right / of_right + doubt / labels
            errors = (chances - wanted) * weights
            losses = -(1 - doubt) * np.log(of_right) - doubt * np.log(chances).mean(axis=0)
            slopes = np.append(
                (errors * values).sum(), errors.sum(axis=1) + shifts / SHIFT_PRIOR**2
            )
            return losses @ weights + shifts @ shifts / (2 * SHIFT_PRIOR**2), slopes

        start, bounds = np.append(1.0, np.zeros(labels)), [(0, None)] + [(None, None)] * labels
        best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x
        return cls(float(best[0] / (spread or 1)), best[1:].tolist())

    def probabilities(self, values: Floats) -> Floats:
        return softmax(self.scale * values + np.array(self.shifts)[:, None], axis=0)
