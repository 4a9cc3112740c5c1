"""One run as it stands, and one set across datasets: what the app draws."""

from dataclasses import dataclass

from prepablate_store.reader import Reader
from prepablate_store.reads.studies import Run


@dataclass(frozen=True)
class FeatureSet:
    feature_set: str
    description: str | None
    distinct_features: int


@dataclass(frozen=True)
class FitScores:
    phase: str
    round: int | None
    feature_set: str | None
    score: float | None
    mean_score: float | None
    loss: float | None
    action: str | None
    distinct_features: int
    converged: bool


@dataclass(frozen=True)
class Removal:
    round: int | None
    feature_set: str
    rank: int
    decided_by: str
    tied_with: list[str]


@dataclass(frozen=True)
class Step:
    """A fit that the run went on from, or a listed subset."""

    round: int | None
    feature_set: str | None
    size: int
    """Sets in the fit; features under the strategies that rank no sets."""
    score: float | None
    holdout_score: float | None


@dataclass(frozen=True)
class RunDetail:
    sets: list[FeatureSet]
    """Those that get a rank."""
    latest_round: int
    """The last with a committed fit, or 1."""
    round: int
    fits: list[FitScores]
    """Those of `round`, the reference, and those of each set alone."""
    removals: list[Removal]
    steps: list[Step]
    paper_ties: bool
    moved: list[str]
    """The sets that were out when `round` began or, going forward, in."""
    further_fits: int
    """Those that the search has made outside its rounds."""


@dataclass(frozen=True)
class SetStanding:
    """How one set did in one dataset."""

    grouping: str
    feature_set: str
    dataset: str
    rank: float
    sets: int
    """How many its run ranked."""
    loo_change: float | None


_PATH = """
    SELECT round, feature_set, sets_used AS size, score, holdout_score
    FROM path WHERE study = ? AND dataset = ? AND run_id = ? ORDER BY step
"""
_EVERY_FIT = """
    SELECT f.round, f.feature_set, f.distinct_features AS size, f.score, h.holdout_score
    FROM fits f LEFT JOIN holdout_fits h
        ON (f.study, f.dataset, f.run_id, f.phase) = (h.study, h.dataset, h.run_id, h.phase)
        AND f.round IS NOT DISTINCT FROM h.round
        AND f.feature_set IS NOT DISTINCT FROM h.feature_set
    WHERE f.study = ? AND f.dataset = ? AND f.run_id = ?
    ORDER BY f.round NULLS FIRST, f.feature_set NULLS FIRST
"""


def run_detail(reader: Reader, run: Run, wanted_round: int | None = None) -> RunDetail:
    """With the candidates of `wanted_round`, or of the latest one."""
    sets = reader.rows(
        "SELECT feature_set, description, distinct_features FROM stored_sets "
        "WHERE run_id = ? AND NOT pinned ORDER BY feature_set",
        [run.run_id],
    )
    [latest] = reader.rows(
        "SELECT coalesce(max(round) FILTER (phase <> 'best'), 1) AS round, "
        "count(*) FILTER (phase = 'search') AS further FROM run_fits WHERE run_id = ?",
        [run.run_id],
    )
    shown = min(wanted_round or latest["round"], latest["round"])
    fits = reader.rows(
        "SELECT phase, round, feature_set, score, mean_score, loss, action, distinct_features, "
        "converged FROM run_fits WHERE run_id = ? AND NOT holdout AND phase <> 'search' "
        "AND (phase <> 'round' OR round = ?)",
        [run.run_id, shown],
    )
    removals = reader.rows(
        "SELECT * EXCLUDE (run_id) FROM stored_removals WHERE run_id = ? ORDER BY rank",
        [run.run_id],
    )
    [plan] = reader.rows(
        "SELECT action, paper_ties FROM stored_runs WHERE run_id = ?", [run.run_id]
    )
    moves = reader.rows(
        "SELECT feature_set FROM stored_steps WHERE run_id = ? AND action NOTNULL AND round < ? "
        "GROUP BY feature_set HAVING count(*) % 2 = 1",
        [run.run_id, shown],
    )
    steps = reader.rows(
        _PATH if plan["action"] else _EVERY_FIT,
        [run.study, run.dataset, run.run_id],
    )
    return RunDetail(
        [FeatureSet(**row) for row in sets],
        latest["round"],
        shown,
        [FitScores(**row) for row in fits],
        [Removal(**row) for row in removals],
        [Step(**row) for row in steps],
        plan["paper_ties"],
        [row["feature_set"] for row in moves],
        latest["further"],
    )


def set_standings(reader: Reader, study: str) -> list[SetStanding]:
    """Over finished runs, averaged over repeats."""
    rows = reader.rows(
        """
        SELECT
            grouping, feature_set, dataset, mean_rank AS rank,
            count(*) OVER (PARTITION BY grouping, dataset) AS sets,
            loo_score_change AS loo_change
        FROM dataset_ranking WHERE study = ? ORDER BY mean_rank, dataset
        """,
        [study],
    )
    return [SetStanding(**row) for row in rows]
