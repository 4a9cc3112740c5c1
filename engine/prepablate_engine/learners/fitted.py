"""Asking a fitted scikit-learn estimator about instances, in the engine's order of labels."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from prepablate_engine.arrays import Floats
from prepablate_engine.learners.base import Answers
from prepablate_store.errors import UserError

# The log-odds of the least probability above 0 are about -745.
MAX_LOG_ODDS = 800


@dataclass(frozen=True)
class FittedEstimator:
    classifier: Any
    labels: NDArray[Any]
    """As the classifier was given them, in the order that wins ties. A regressor has none."""
    metric: str | None

    def answers(self, test: Any) -> Answers:
        if not len(self.labels):
            return Answers(np.ones(1, bool), predicted=self._numbers(test)[None])
        predicted = self._places(self.classifier.predict(test))
        margins = self._by_label("decision_function", test)
        probabilities = self._by_label("predict_proba", test)
        if len(predicted) != test.shape[0]:
            raise UserError(f"a fit gave {len(predicted)} labels for {test.shape[0]} instances")
        return Answers(
            converged=np.ones(1, bool),
            values=self._ranking_values(margins, probabilities),
            predicted=predicted[None],
            probabilities=probabilities,
        )

    def _numbers(self, test: Any) -> Floats:
        numbers = np.ravel(self.classifier.predict(test)).astype(np.float64)
        if len(numbers) != test.shape[0]:
            raise UserError(f"a fit gave {len(numbers)} numbers for {test.shape[0]} instances")
        return numbers

    def _places(self, labels: Any) -> NDArray[np.int16]:
        place_of = {label: place for place, label in enumerate(self.labels.tolist())}
        try:
            places = [place_of[label] for label in np.ravel(labels).tolist()]
        except KeyError as error:
            raise UserError(f"a fit predicted {error}, which is none of the labels") from None
        return np.array(places, dtype=np.int16)

    def _by_label(self, method: str, test: Any) -> Floats | None:
        """(1, labels, test instances): what `method` gives, if the classifier has it."""
        if not hasattr(self.classifier, method):
            return None
        values = np.asarray(getattr(self.classifier, method)(test), dtype=np.float64)
        values = values.reshape(test.shape[0], -1).T
        if len(self.labels) == 2 and len(values) == 1:
            values = np.concatenate([(method == "predict_proba") - values, values])
        if len(values) != len(self.labels):
            raise UserError(f"{method} gave {len(values)} values for {len(self.labels)} labels")
        if not np.isfinite(values).all():
            raise UserError(f"{method} gave NaN or infinite values")
        order = self._places(getattr(self.classifier, "classes_", np.sort(self.labels)))
        return values[None, order.argsort()]

    def _ranking_values(
        self, margins: Floats | None, probabilities: Floats | None
    ) -> Floats | None:
        """What scikit-learn's scorers `roc_auc` and `roc_auc_ovr` would rank instances by."""
        if self.metric != "roc_auc" or probabilities is None:
            return probabilities if margins is None else margins
        if len(self.labels) > 2:
            return probabilities
        if margins is not None:
            return margins
        # Only the greater label's probability counts. The other's can round to 1 and lose ranks.
        positive = self.labels.argsort()[-1]
        chance = probabilities[0, positive].clip(0, 1)
        with np.errstate(divide="ignore"):
            log_odds = (np.log(chance) - np.log1p(-chance)).clip(-MAX_LOG_ODDS, MAX_LOG_ODDS)
        return np.where(np.arange(2) == positive, 1, -1)[None, :, None] * log_odds
