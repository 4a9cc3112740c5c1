"""The measures by which fits are compared."""

from importlib import import_module
from typing import TYPE_CHECKING

from prepablate_store.errors import UserError

if TYPE_CHECKING:
    from prepablate_engine.metrics.base import Metric

# Each is the `METRIC` of the module of that name. They load on first use, as `--help` lists them.
METRICS = (
    "accuracy",
    "balanced_accuracy",
    "f1_macro",
    "roc_auc",
)


def metric_named(name: str) -> "Metric":
    if name not in METRICS:
        raise UserError(f"There is no metric named {name!r}. A newer prepablate may have it.")
    return import_module(f"{__name__}.{name}").METRIC
