"""From a learner's decision values to its predictions."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from prepablate_engine.learners.base import Answers, Kept

LABEL_TIE = 1e-6


@dataclass(frozen=True)
class Scored:
    """Some fits on one fold, cut down to what the engine needs."""

    predicted: NDArray[np.int16]
    """(fits, test instances), as indices into the fold's labels."""
    mean_scores: NDArray[np.float64] | None
    values: NDArray[np.float64] | None
    """Only if the metric needs them."""
    converged: NDArray[np.bool_]
    seconds: NDArray[np.float64]
    kept: list[Kept] | None


def score_answers(answers: Answers, seconds: NDArray[np.float64], keep_values: bool) -> Scored:
    """Predict the label with the top value. Labels come in the order that wins ties."""
    predicted, values, mean_scores = answers.predicted, answers.values, None
    if values is not None:
        top = values.max(axis=1)
        mean_scores = top.sum(axis=1) / max(top.shape[1], 1)
        if predicted is None:
            predicted = (values >= (top - LABEL_TIE)[:, None]).argmax(axis=1).astype(np.int16)
    assert predicted is not None
    needed = values if keep_values else None
    return Scored(predicted, mean_scores, needed, answers.converged, seconds, answers.kept)
