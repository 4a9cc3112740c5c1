"""A progress bar for a notebook's cell."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from html import escape


@contextmanager
def progress_bar(*, wanted: bool) -> Iterator[Callable[[float, str], None] | None]:
    """`None` outside a notebook. The bar is drawn once it is first set, and is gone at the end."""
    ipython = sys.modules.get("IPython")
    if not (wanted and ipython and hasattr(ipython.get_ipython(), "kernel")):
        yield None
        return
    # It is made here, since output from another thread may land in another cell.
    place = ipython.display.display({"text/plain": ""}, raw=True, display_id=True)

    def show(share: float, caption: str) -> None:
        html = f'<progress value="{share:.3f}"></progress> {escape(caption)}'
        place.update({"text/html": html, "text/plain": f"{share:.0%} {caption}"}, raw=True)

    try:
        yield show
    finally:
        place.update({"text/plain": ""}, raw=True)
