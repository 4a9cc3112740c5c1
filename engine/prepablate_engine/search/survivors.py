"""The last step of recursive feature elimination: which features are left at the best size."""

from collections.abc import Sequence

import numpy as np

from prepablate_engine.learners.answers import Scored
from prepablate_engine.learners.base import Subsets
from prepablate_engine.planning.run import RunPlan
from prepablate_engine.search.batch import Ledger
from prepablate_store.records import Record, SurvivorShareRecord, SurvivorsRecord


class SurvivorSearch:
    """Scheduled like a batch of one fit, on all the training instances."""

    def __init__(self, plan: RunPlan, ledger: Ledger, best: Subsets) -> None:
        self.subsets = best
        self._plan = plan
        self._ledger = ledger
        # With evaluation files, the scoring fold has trained on everything already.
        fold = plan.splits.final_index if plan.method.cv else 0
        self.missing = {fold: [] if ledger.has_survivors else [0]}

    def accept(self, fold_index: int, fits: Sequence[int], scored: Scored) -> None:
        assert scored.kept
        [kept] = scored.kept
        run_id, data = self._plan.run_id, self._plan.data
        names = kept.names or data.dataset.columns.gather(kept.source).to_list()
        rows: list[Record] = [SurvivorsRecord(run_id, len(names), names)]
        for name, grouping in data.dataset.groupings.items():
            count = len(grouping.sets)
            features = np.bincount(grouping.set_of_column[self._plan.single_features], None, count)
            survivors = np.bincount(grouping.set_of_column[kept.source], None, count)
            rows += [
                SurvivorShareRecord(
                    run_id, name, grouping.sets[k], int(features[k]), int(survivors[k])
                )
                for k in np.flatnonzero(features)
            ]
        self._ledger.commit(rows)
