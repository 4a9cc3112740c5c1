"""What the engine needs in order to go on: all of it derives from committed rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from prepablate_store.reader import Reader
from prepablate_store.records import FitRecord, FoldRecord, TrialRecord

DECISION_TABLES = (
    *("stored_steps", "stored_removals"),
    *("stored_verdicts", "stored_confusions", "stored_kept_subsets"),
)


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

    @property
    def is_checked(self) -> bool:
        """Whether its dataset is among those that the checks of its grouping pool."""
        return self.repeat == 1 and self.outcome != "skipped"


@dataclass(frozen=True)
class Progress:
    """The committed rows of a job, and of its setups."""

    fits: list[FitRecord] = field(default_factory=list)
    folds: list[FoldRecord] = field(default_factory=list)
    """Only those of fits that are not yet whole."""
    predicted: set[int] = field(default_factory=set)
    """The fits whose predictions are stored."""
    trials: list[TrialRecord] = field(default_factory=list)
    decisions: dict[str, int] = field(default_factory=dict)
    """By table, how many rows the search has derived from its fits."""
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


def trained_labels(reader: Reader, study: str) -> dict[str, dict[str, int]]:
    """For each dataset, how many training instances each label has."""
    rows = reader.rows(
        "SELECT dataset, labels, label_counts "
        "FROM stored_study_datasets JOIN stored_data USING (data_id) WHERE study = ?",
        [study],
    )
    return {
        row["dataset"]: dict(zip(row["labels"], row["label_counts"], strict=False)) for row in rows
    }


def study_checks(reader: Reader, study: str) -> list[Member]:
    """Checks pool the datasets of the first repeat, so they have no dataset or request."""
    rows = reader.rows(
        "SELECT '' AS dataset, grouping, 1 AS repeat, run_id, NULL AS request, status AS outcome "
        "FROM stored_checks LEFT JOIN stored_outcomes USING (run_id) WHERE study = ?",
        [study],
    )
    return [Member(**row) for row in rows]


def begun(reader: Reader) -> set[str]:
    """The setups and the runs of which the store has something to go on from."""
    rows = reader.rows(
        "SELECT setup_id AS id FROM stored_fits UNION SELECT setup_id FROM stored_folds "
        "UNION SELECT run_id FROM stored_trials"
    )
    return {row["id"] for row in rows}


def studies_to_summarise(reader: Reader) -> list[str]:
    """Those whose runs have all ended since their statistics were last computed."""
    rows = reader.rows(
        """
        SELECT study FROM stored_studies WHERE NOT summarised
        EXCEPT SELECT study FROM stored_study_runs ANTI JOIN stored_outcomes USING (run_id)
        """
    )
    return [row["study"] for row in rows]


def job_progress(reader: Reader, run_id: str, setup_ids: Sequence[str]) -> Progress:
    # A run that store format 1 held is a setup of its own.
    setups, of_setups = [[*setup_ids, run_id]], "WHERE setup_id IN ?"
    fits = reader.rows(f"SELECT * REPLACE (NULL AS subset) FROM stored_fits {of_setups}", setups)
    folds = reader.rows(
        f"FROM (FROM stored_folds {of_setups}) ANTI JOIN stored_fits USING (fit_id)", setups
    )
    predicted = reader.rows(f"SELECT fit_id FROM stored_predictions {of_setups}", setups)
    trials = reader.rows("FROM stored_trials WHERE run_id = ?", [run_id])

    def count(table: str) -> int:
        query = f"SELECT count(*) AS n FROM {table} WHERE run_id = ?"
        return reader.rows(query, [run_id])[0]["n"]

    return Progress(
        [FitRecord(**row) for row in fits],
        [FoldRecord(**row) for row in folds],
        {row["fit_id"] for row in predicted},
        [TrialRecord(**row) for row in trials],
        {table: count(table) for table in DECISION_TABLES},
        has_survivors=count("stored_survivors") > 0,
    )
