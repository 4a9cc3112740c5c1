"""What the engine needs in order to go on: all of it derives from committed rows."""

from dataclasses import dataclass, field

from prepablate_store.reader import Reader
from prepablate_store.records import FitRecord, FoldRecord


@dataclass(frozen=True)
class StoredStudy:
    settings: str
    members: dict[tuple[str, str, int], str] = field(default_factory=dict)
    """The run of each dataset, grouping and repeat."""
    data_ids: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Member:
    """A run's place in a study."""

    dataset: str
    grouping: str
    repeat: int
    run_id: str
    request: str | None
    outcome: str | None
    """How the run ended, if it has."""


@dataclass(frozen=True)
class Progress:
    """A run's committed rows."""

    fits: list[FitRecord] = field(default_factory=list)
    folds: list[FoldRecord] = field(default_factory=list)
    """Only those of fits that are not yet whole."""
    predicted: set[tuple[bool, str, int | None, str | None]] = field(default_factory=set)
    """The holdout flag, phase, round and set of each fit whose predictions are stored."""
    ranked: set[str] = field(default_factory=set)
    has_survivors: bool = False


def stored_studies(reader: Reader) -> dict[str, StoredStudy]:
    """By name, newest first."""
    studies = {
        row["study"]: StoredStudy(row["settings"])
        for row in reader.rows("FROM stored_studies ORDER BY created_at DESC")
    }
    for row in reader.rows("FROM stored_study_runs JOIN stored_runs USING (run_id)"):
        study = studies[row["study"]]
        study.members[row["dataset"], row["grouping"], row["repeat"]] = row["run_id"]
        study.data_ids[row["dataset"]] = row["data_id"]
    return studies


def study_members(reader: Reader, study: str) -> list[Member]:
    rows = reader.rows(
        """
        SELECT dataset, grouping, repeat, run_id, request, status AS outcome
        FROM stored_study_runs
        JOIN stored_study_datasets USING (study, dataset)
        LEFT JOIN stored_outcomes USING (run_id)
        WHERE study = ? ORDER BY dataset, grouping, repeat
        """,
        [study],
    )
    return [Member(**row) for row in rows]


def begun_runs(reader: Reader) -> set[str]:
    rows = reader.rows("SELECT run_id FROM stored_fits UNION SELECT run_id FROM stored_folds")
    return {row["run_id"] for row in rows}


def studies_to_summarise(reader: Reader) -> list[str]:
    """Those whose runs have all ended since their statistics were last computed."""
    rows = reader.rows(
        """
        SELECT study FROM stored_studies WHERE NOT summarised
        EXCEPT SELECT study FROM stored_study_runs ANTI JOIN stored_outcomes USING (run_id)
        """
    )
    return [row["study"] for row in rows]


def run_progress(reader: Reader, run_id: str) -> Progress:
    fits = reader.rows("FROM stored_fits WHERE run_id = ?", [run_id])
    folds = reader.rows(
        """
        FROM stored_folds part
        ANTI JOIN (FROM stored_fits WHERE run_id = $1 AND NOT holdout) whole
            ON part.phase = whole.phase AND part.round IS NOT DISTINCT FROM whole.round
            AND part.feature_set IS NOT DISTINCT FROM whole.feature_set
        WHERE part.run_id = $1
        """,
        [run_id],
    )
    predicted = reader.rows(
        "SELECT holdout, phase, round, feature_set FROM stored_predictions WHERE run_id = ?",
        [run_id],
    )
    ranked = reader.rows("SELECT feature_set FROM stored_removals WHERE run_id = ?", [run_id])
    return Progress(
        [FitRecord(**row) for row in fits],
        [FoldRecord(**row) for row in folds],
        {(row["holdout"], row["phase"], row["round"], row["feature_set"]) for row in predicted},
        {row["feature_set"] for row in ranked},
        bool(reader.rows("SELECT size FROM stored_survivors WHERE run_id = ?", [run_id])),
    )
