"""How kernels are compiled and cached."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import numba
from numba.core import event
from numpy.typing import NDArray

Array = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered and fused. NaN keeps its meaning, so a broken fit never passes a test.
OPTIONS: dict[str, Any] = {
    "fastmath": {"reassoc", "contract", "nsz"},
    "error_model": "numpy",
    "nogil": True,
    "no_cfunc_wrapper": True,
}
INNER_OPTIONS: dict[str, Any] = OPTIONS | {"no_cpython_wrapper": True}
INLINE_OPTIONS: dict[str, Any] = INNER_OPTIONS | {"forceinline": True}


def kernel(function: Function) -> Function:
    """For what Python calls."""
    try:
        compiled: Any = numba.njit(function, cache=True, **OPTIONS)
    except RuntimeError:
        # Neither the install nor the user's cache folder can be written to.
        return numba.njit(function, **OPTIONS)
    save = compiled._cache.save_overload

    def save_if_there_is_room(*overload: Any) -> None:
        with suppress(OSError):
            save(*overload)

    # Numba has no setting for this, and a home over its quota must not fail a run.
    compiled._cache.save_overload = save_if_there_is_room
    return compiled


def routine(function: Function) -> Function:
    """For what only kernels call. It is cached as a part of them."""
    return numba.njit(function, **INNER_OPTIONS)


def inlined(function: Function) -> Function:
    """For the few lines inside a kernel's innermost loop."""
    return numba.njit(function, **INLINE_OPTIONS)


class _Compilations(event.Listener):
    def __init__(self, callback: Callable[[], object]) -> None:
        self._callback = callback
        self._depth = 0

    def on_start(self, _: event.Event) -> None:
        self._depth += 1
        if self._depth == 1:
            self._callback()

    def on_end(self, _: event.Event) -> None:
        self._depth -= 1


def on_compile(callback: Callable[[], object]) -> None:
    """Call `callback` whenever this process is about to compile a kernel that is not cached."""
    event.register("numba:compile", _Compilations(callback))
