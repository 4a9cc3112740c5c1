"""The measures by which fits are compared."""

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from prepablate_engine.metrics.base import Metric

# Each is the `METRIC` of the module of that name. They load on first use, as `--help` lists them.
METRICS = (
    "accuracy",
    "balanced_accuracy",
    "f1_macro",
    "roc_auc",
    "f1",
    "precision",
    "recall",
    "matthews_corrcoef",
    "neg_log_loss",
    "r2",
    "neg_mean_squared_error",
    "neg_root_mean_squared_error",
    "neg_mean_absolute_error",
)


@cache
def metric_named(name: str) -> "Metric":
    """One of our own, or else one of scikit-learn's scorers."""
    if name in METRICS:
        return import_module(f"{__name__}.{name}").METRIC
    from prepablate_engine.metrics.scorer import scorer_named

    return scorer_named(name)
