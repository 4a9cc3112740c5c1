"""How kernels are compiled and cached."""

from collections.abc import Callable

from numba.core import event


class _FirstCompilation(event.Listener):
    def __init__(self, callback: Callable[[], object]) -> None:
        self._callback: Callable[[], object] | None = callback

    def on_start(self, _: event.Event) -> None:
        callback, self._callback = self._callback, None
        if callback is not None:
            callback()

    def on_end(self, _: event.Event) -> None:
        pass


def on_compile(callback: Callable[[], object]) -> None:
    """Call `callback` once, just before this process first compiles a kernel that is not cached."""
    event.register("numba:compile", _FirstCompilation(callback))
