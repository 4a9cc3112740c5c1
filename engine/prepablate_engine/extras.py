"""Libraries that only some users install."""

import importlib
from types import ModuleType

from prepablate_store.errors import UserError


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import `module`, or say how to install the extra that brings it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise UserError(
            f"{purpose} needs {module.partition('.')[0]}. In prepablate's folder, run: "
            f'pip install ".[{extra}]"'
        ) from error
