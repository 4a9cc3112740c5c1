"""The strategies: which fits a run needs, and how they rank the sets. None loads numpy."""

from prepablate_engine.search.exhaustive import Exhaustive
from prepablate_engine.search.floating import Floating
from prepablate_engine.search.listed import Listed
from prepablate_engine.search.loo import LeaveOneOut
from prepablate_engine.search.rfe import RecursiveElimination
from prepablate_engine.search.shapley import Shapley
from prepablate_engine.search.stepwise import Backward, Forward
from prepablate_engine.search.strategy import Strategy
from prepablate_store.errors import UserError

STRATEGIES: dict[str, Strategy] = {
    "backward": Backward(),
    "forward": Forward(),
    "loo": LeaveOneOut(),
    "floating": Floating(),
    "exhaustive": Exhaustive(),
    "shapley": Shapley(),
    "rfe": RecursiveElimination(),
    "subsets": Listed(),
}
RANKING_STRATEGIES = tuple(name for name, strategy in STRATEGIES.items() if strategy.ranks_sets)
"""Those that `run` and `ablate` offer."""


def strategy_named(name: str) -> Strategy:
    if name not in STRATEGIES:
        raise UserError(f"There is no strategy named {name!r}. A newer prepablate may have it.")
    return STRATEGIES[name]
