"""Which sets of features does a classifier need? See docs/python.md.

Names are imported on first use, so that reading results never loads scikit-learn.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from prepablate.ablation import ablate
    from prepablate.errors import AblationError
    from prepablate.selector import AblationSelector
    from prepablate.study import Study

__all__ = ["AblationError", "AblationSelector", "Study", "ablate"]

_MODULE_OF = {
    "AblationError": "errors",
    "AblationSelector": "selector",
    "Study": "study",
    "ablate": "ablation",
}


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
