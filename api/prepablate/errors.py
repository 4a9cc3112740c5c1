"""The engine's errors, in Python's terms."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from prepablate_store.errors import UserError

# Options whose arguments have other names.
ARGUMENTS = {"label": "y", "learner": "estimator", "eval": "evaluation", "fold-column": "groups"}


class AblationError(ValueError):
    """The data or a setting cannot be used, a fit failed, or the store is out of reach."""


@contextmanager
def python_errors() -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise AblationError(in_python_terms(str(error))) from None


def in_python_terms(message: str) -> str:
    def argument(option: re.Match[str]) -> str:
        return f"`{ARGUMENTS.get(option[1], option[1].replace('-', '_'))}`"

    return re.sub(r"(?<!\S)--([A-Za-z][a-z-]*)", argument, message)
