"""Exact linear SVMs for many overlapping subsets of columns. See docs/solver.md.

Numba is loaded only when sparse or wide data is fitted, so planning and tables never wait for it.
"""

from prepablate_engine.learners.linear.costs import label_costs, memory_needed
from prepablate_engine.learners.linear.elimination import Elimination
from prepablate_engine.learners.linear.subsets import SubsetSvm
from prepablate_engine.learners.linear.targets import Targets
from prepablate_engine.learners.linear.weights import fit_weights

__all__ = ["Elimination", "SubsetSvm", "Targets", "fit_weights", "label_costs", "memory_needed"]
