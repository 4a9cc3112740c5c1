"""One set of one dataset, as `prepablate explain` shows it."""

from functools import partial

from prepablate_store.store import Store
from prepablate_tui.app.report_dialog import ReportDialog
from prepablate_tui.app.results.explaining import explanation


class CloseUp(ReportDialog):
    def __init__(
        self, store: Store, study: str, dataset: str, grouping: str | None, feature_set: str
    ) -> None:
        super().__init__(
            f"{feature_set} in {dataset}",
            "Reading the dataset, and fitting it once…",
            partial(explanation, store, dataset, feature_set, study, grouping),
            [study, dataset, feature_set],
        )
