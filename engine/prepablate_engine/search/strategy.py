"""What a strategy is. The app and the reports ask it these things, and never for its name."""

from abc import ABC, abstractmethod

from prepablate_engine.search.moves import Search
from prepablate_engine.search.trials import Action, SearchSpace, Steps


class Strategy(ABC):
    title: str
    action: Action | None = "drop"
    """What its rounds do with a set. One that drops starts from all of them."""
    ranks_sets = True
    has_path = True
    """Whether it goes through subsets of one size after another, which make a curve."""
    nested = True
    """Whether each rank is one round's decision, so that the best subsets lie within each other."""
    is_random = False
    """Whether the seed decides which fits it makes."""
    on_single_features = False
    """Whether sizes count features and not sets. A run is then of a dataset, not of a grouping."""
    tables: tuple[str, ...] = ("ranking",)
    """The main tables of its report. Verdicts, where there are any, take the ranking's place."""
    more_tables: tuple[str, ...] = (
        "redundancy",
        "recommendation",
        "curve",
        "path",
        "ranks",
        "costs",
    )

    decision = "removal"
    """What one of its decisions is called."""
    outcome = ("would go now", "went")
    """What is said of the set that a round chooses, before and after the round has ended."""
    first_rank = "the set needed most"
    plotted_by = "sets left"

    @abstractmethod
    def steps(self, search: Search) -> Steps[None]:
        """Make the run's fits and record its decisions."""

    @abstractmethod
    def fits_needed(self, space: SearchSpace) -> int:
        """Not counting those on the holdout. An estimate, if it cannot be known."""

    def rounds(self, sets: int) -> int:
        return max(sets - 1, 1)
