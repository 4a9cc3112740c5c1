"""One run at one moment, put together for the panes of the live view."""

from dataclasses import dataclass
from functools import cached_property

from prepablate_engine.runner.pace import Watched
from prepablate_engine.search import strategy_named
from prepablate_engine.search.rules import Candidate, Decision, choose
from prepablate_engine.search.strategy import Strategy
from prepablate_store.reader import Reader
from prepablate_store.reads.live import FeatureSet, FitScores, RunDetail, Step, run_detail
from prepablate_store.reads.studies import ChecksProgress, Run, delays, list_checks, list_runs

RunKey = tuple[str, str, int]


def run_key(run: Run) -> RunKey:
    return run.dataset, run.grouping, run.repeat


@dataclass(frozen=True)
class Contender:
    """A set that is still in play, with what is known of it so far."""

    set: FeatureSet
    fit: FitScores | None
    only_score: float | None

    @property
    def name(self) -> str:
        return self.set.feature_set

    @property
    def score(self) -> float | None:
        return self.fit.score if self.fit else None


@dataclass(frozen=True)
class Board:
    runs: list[Run]
    run: Run
    detail: RunDetail
    delays: list[str]
    checks: list[ChecksProgress]

    @property
    def jobs(self) -> list[Watched]:
        return [*self.runs, *self.checks]

    @property
    def strategy(self) -> Strategy:
        return strategy_named(self.run.strategy)

    @property
    def ranks_sets(self) -> bool:
        return self.strategy.ranks_sets

    @property
    def adding(self) -> bool:
        """Whether the round that is shown adds a set, and does not drop one."""
        actions = (fit.action for fit in self.detail.fits if fit.action)
        return next(actions, self.strategy.action) == "add"

    @property
    def rounds(self) -> int:
        return max(self.strategy.rounds(self.run.sets), self.detail.latest_round)

    @cached_property
    def reference(self) -> float | None:
        return next((fit.score for fit in self.detail.fits if fit.phase == "reference"), None)

    def change(self, score: float | None) -> float | None:
        return None if score is None or self.reference is None else score - self.reference

    def fits_by_set(self, phase: str) -> dict[str | None, FitScores]:
        return {fit.feature_set: fit for fit in self.detail.fits if fit.phase == phase}

    @cached_property
    def descriptions(self) -> dict[str, str]:
        return {each.feature_set: each.description for each in self.detail.sets if each.description}

    @cached_property
    def steps(self) -> dict[str | None, Step]:
        """By the set that the step removed, or added."""
        return {step.feature_set: step for step in self.detail.steps}

    @cached_property
    def contenders(self) -> list[Contender]:
        """The round's choice, then the nearest to being chosen, then those still to be fitted."""
        detail = self.detail
        fits = self.fits_by_set("round")
        names = {each.feature_set for each in detail.sets} - set(detail.moved)
        if self.decided and fits:
            names = {str(name) for name in fits}
        elif self.adding and self.strategy.action == "drop":
            names = set(detail.moved)
        only = {name: fit.score for name, fit in self.fits_by_set("only").items()}
        mirror = -1 if self.adding else 1
        return sorted(
            (
                Contender(each, fits.get(each.feature_set), only.get(each.feature_set))
                for each in detail.sets
                if each.feature_set in names
            ),
            key=lambda c: (
                not self.decision or c.name != self.decision.feature_set,
                not self.decision or c.name not in self.decision.tied_with,
                c.score is None,
                -(c.score or 0),
                mirror * (c.only_score or 0),
            ),
        )

    @cached_property
    def decision(self) -> Decision | None:
        """What the rules make of the round's fits so far. With all of them in, it is final."""
        only = self.fits_by_set("only")
        candidates = [
            Candidate(name, fit.score, only[name].score or 0, fit.mean_score, fit.loss)
            for name, fit in self.fits_by_set("round").items()
            if name is not None and name in only and fit.score is not None
        ]
        paper = self.detail.paper_ties
        return choose(candidates, adding=self.adding, paper=paper) if candidates else None

    @property
    def decided(self) -> bool:
        detail = self.detail
        is_past = detail.round < detail.latest_round or detail.further_fits > 0
        return is_past or any(removal.round == detail.round for removal in detail.removals)


@dataclass
class Watch:
    """The question that the live view puts to the store."""

    study: str
    run: RunKey | None = None
    following: bool = True
    """Whether to move on to a running run when this one is not."""
    round: int | None = None

    def __call__(self, reader: Reader) -> Board | None:
        if not (runs := list_runs(reader, self.study)):
            return None
        run = next((each for each in runs if run_key(each) == self.run), None)
        if run is None or (self.following and run.status != "running"):
            running = [each for each in runs if each.status == "running"]
            run = max(running, key=_interest) if running else run or max(runs, key=_interest)
        self.run = run_key(run)
        detail = run_detail(reader, run, self.round)
        return Board(runs, run, detail, delays(reader), list_checks(reader, self.study))


def _interest(run: Run) -> tuple[bool, bool, bool, float]:
    return run.status == "failed", 0 < run.fits_done < run.fits_total, run.fits_done > 0, run.work
