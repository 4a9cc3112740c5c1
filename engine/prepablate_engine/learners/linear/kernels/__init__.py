"""The solver's inner loops, compiled by numba.

Numba's cache notices an edit only in a kernel's own file. After editing a function that kernels
in other files call, delete the `__pycache__` here.
"""
