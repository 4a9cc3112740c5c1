"""One run, as it is known before any fit: a strategy, on one setup."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from prepablate_engine.files.limits import MAX_SETS
from prepablate_engine.planning.data import fingerprint
from prepablate_engine.planning.method import METHOD_VERSION, PAPER_METHOD_VERSION
from prepablate_engine.planning.setup import Setup
from prepablate_engine.search import strategy_named
from prepablate_engine.search.moves import Search
from prepablate_engine.search.trials import Steps
from prepablate_store.errors import UserError, mention
from prepablate_store.records import Record

# In the place of a grouping's name, for a run that works on single features.
SINGLE_FEATURES = "features"


class RunPlan:
    def __init__(self, setup: Setup, repeat: int) -> None:
        self.setup, self.setups = setup, [setup]
        self.data, self.repeat = setup.data, repeat
        self.strategy = strategy_named(setup.method.strategy)
        single = self.strategy.on_single_features
        self.grouping_name = SINGLE_FEATURES if single else setup.grouping_name
        self.stage = repeat, self.grouping_name
        # Each size starts from the weights of the one before, so only folds go side by side.
        self.most_workers = len(setup.selection.folds) if single else None
        has_data = bool(len(self.data.train))
        self.space = setup.space(len(self.data.single_features) if single and has_data else 0)
        if not single and (sets := len(self.space.ranked)) > MAX_SETS:
            raise UserError(
                f"{self.data.dataset.name} has {sets:,} sets under {setup.grouping_name}; the "
                f"limit is {MAX_SETS:,}. Group its features with {mention('sets')} or "
                f"{mention('by')} prefix, or use `prepablate rfe`, which works on single features."
            )
        self.skip_reason = self._skip_reason()
        self.fits_total = 0 if self.skip_reason else self.strategy.fits_needed(self.space)
        self.run_id = self._identity()

    def steps(self, record: Callable[[Record], None]) -> Steps[None]:
        return self.strategy.steps(Search(self.run_id, self.space, record))

    @cached_property
    def work(self) -> float:
        return self.setup.work(self.fits_total)

    def _skip_reason(self) -> str | None:
        method, selection = self.setup.method, self.setup.selection
        instances, least = len(self.data.train), max(method.min_instances, 2)
        if (spread := self.data.spread) and spread.least == spread.most:
            return "the label is the same in all training rows"
        if not spread and len(self.data.whole.labels) == 1:
            return "one training label"
        if instances < least:
            return f"{instances} training instances, under the minimum of {least}"
        if self.data.fixed_splits == []:
            return "all instances are in one fold or of one moment, so there can be no folds"
        if len(selection.scored) == 0:
            return "no evaluation instances"
        if method.cv and len(selection.folds) < 2 and not self.data.fixed_splits:
            return "all instances are in one group, so there can be no folds"
        return None if self.space.ranked else "no set to rank"

    def _identity(self) -> str:
        """Released stores name their runs by exactly these parts, and resume by that name."""
        setup, method = self.setup, self.setup.method
        groupings = [(setup.grouping.sets, setup.grouping.set_of_column)]
        pinned = setup.masks([self.space.pinned])[0]
        if self.strategy.on_single_features:
            # The survivors are counted under every grouping.
            pinned = np.zeros(1, dtype=bool)
            groupings = [((SINGLE_FEATURES,), np.zeros_like(setup.grouping.set_of_column))]
            groupings += [(g.sets, g.set_of_column) for g in self.data.dataset.groupings.values()]
        later_settings = {"stop_at": method.stop_at} if method.stop_at else {}
        later_settings |= {"seed": method.seed} if self.strategy.is_random else {}
        return fingerprint(
            PAPER_METHOD_VERSION if setup.paper_ties else METHOD_VERSION,
            self.data.data_id,
            [self.grouping_name, self.repeat, self.skip_reason],
            [method.strategy, setup.metric_id, method.subsets, *later_settings.items()],
            [setup.learner.name, setup.learner.settings],
            pinned,
            setup.selection.fold_of_instance,
            *(part for grouping in groupings for part in grouping),
        )
