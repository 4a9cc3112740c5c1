"""The close-up's work. It runs in a child process, so that the app never loads the learners."""

from prepablate_store.store import Store
from prepablate_tui.reports.model import Report


def explanation(
    store: Store, dataset: str, feature_set: str, study: str, grouping: str | None
) -> Report:
    from prepablate_tui.reports.explanation import explain

    return explain(store, dataset, feature_set, study, grouping)
