"""The engine's errors, in Python's terms."""

from collections.abc import Iterator
from contextlib import contextmanager

from prepablate_store.errors import UserError, spelled

# Settings whose arguments have other names.
ARGUMENTS = {
    "label": "y",
    "learner": "estimator",
    "fold_column": "groups",
    "weight_column": "sample_weight",
    "folds_from": "cv",
    "time_column": "time",
}


class AblationError(ValueError):
    """The data or a setting cannot be used, a fit failed, or the store is out of reach."""


@contextmanager
def python_errors() -> Iterator[None]:
    """Within the block, messages name settings as arguments and not as options."""
    with spelled(lambda setting: f"`{ARGUMENTS.get(setting, setting)}`"):
        try:
            yield
        except UserError as error:
            raise AblationError(str(error)) from None
