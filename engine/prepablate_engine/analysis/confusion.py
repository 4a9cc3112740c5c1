"""Which labels are taken for which, on the instances that give the expected score."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from prepablate_engine.analysis.expectation import Tested
from prepablate_engine.metrics.base import Predictions
from prepablate_store.check_records import ConfusionRecord


def confusions(run_id: str, tested: Tested) -> Iterator[ConfusionRecord]:
    """As in the metrics, an instance belongs to its first label, and any of its labels is right."""
    data, predicted = tested.setup.data, np.hstack(tested.predicted)
    if data.dataset.is_regression:
        return
    fits = Predictions(predicted, data.labels.gold[np.concatenate(tested.rows)], label_count=0)
    of_subset, of_all = (
        Counter(zip(fits.truth.tolist(), guesses, strict=True))
        for guesses in fits.credited.tolist()
    )
    for cell in sorted(of_subset | of_all):
        yield ConfusionRecord(run_id, data.data_id, *cell, of_subset[cell], of_all[cell])
