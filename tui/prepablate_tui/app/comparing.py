"""The dialog that compares two studies."""

from functools import partial

from prepablate_store.store import Store
from prepablate_tui.app.report_dialog import ReportDialog
from prepablate_tui.reports.model import Report


def comparison_dialog(store: Store, first: str, second: str) -> ReportDialog:
    build = partial(_comparison, store, first, second)
    return ReportDialog(f"{first} against {second}", "Comparing…", build, [first, second])


def _comparison(store: Store, first: str, second: str) -> Report:
    """It runs in a child process, so that the app never loads the statistics."""
    from prepablate_tui.reports.comparison import comparison_in

    return comparison_in(store, first, second)
