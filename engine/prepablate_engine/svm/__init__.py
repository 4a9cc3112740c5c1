"""Exact linear SVMs for many overlapping subsets of columns. See docs/solver.md.

Names are imported on first use, so that a process that only plans work never loads numba.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from prepablate_engine.svm.compiled import on_compile as on_compile
    from prepablate_engine.svm.costs import label_costs as label_costs
    from prepablate_engine.svm.costs import memory_needed as memory_needed
    from prepablate_engine.svm.elimination import Elimination as Elimination
    from prepablate_engine.svm.elimination import EliminationStep as EliminationStep
    from prepablate_engine.svm.subsets import Solutions as Solutions
    from prepablate_engine.svm.subsets import SubsetSvm as SubsetSvm
    from prepablate_engine.svm.weights import Weights as Weights
    from prepablate_engine.svm.weights import fit_weights as fit_weights

_MODULE_OF = {
    "on_compile": "compiled",
    "label_costs": "costs",
    "memory_needed": "costs",
    "Elimination": "elimination",
    "EliminationStep": "elimination",
    "Solutions": "subsets",
    "SubsetSvm": "subsets",
    "Weights": "weights",
    "fit_weights": "weights",
}


def __getattr__(name: str) -> object:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)
