"""The terminal app. It reads everything through the store, so any number can watch at once."""

from pathlib import Path


def open_app(store: Path, study: str | None = None, scheduler: str | None = None) -> None:
    """Given a study, open on its live view and move to its results when it finishes."""
    # Imported here, since the app's child processes load this package and need no Textual.
    from prepablate_tui.app.lifetime import run_app

    run_app(store, study, scheduler)
