"""Studies and their runs, as the views of the same names show them."""

from dataclasses import dataclass
from datetime import datetime

from prepablate_store.errors import UserError
from prepablate_store.reader import Activity, Reader

LIVE = ("running", "queued")


@dataclass(frozen=True)
class Study:
    study: str
    status: str
    created_at: datetime
    settings: str
    versions: str
    strategy: str
    datasets: int
    runs: int
    runs_ended: int
    fits_done: int
    fits_total: int
    last_fit_at: datetime | None
    series: str | None
    part: str | None

    @property
    def only_scores(self) -> bool:
        """Whether it is the subsets of another study that `prepablate score` was given."""
        return self.part is not None and self.series is None


@dataclass(frozen=True)
class Run:
    study: str
    dataset: str
    grouping: str
    strategy: str
    learner: str
    metric: str
    repeat: int
    status: str
    reason: str | None
    fits_done: int
    fits_total: int
    fits_not_converged: int
    sets: int
    folds: int | None
    instances: int
    majority_correct: int | None
    majority_score: float | None
    task: str
    positive: str | None
    work: float
    seconds: float | None
    last_fit_at: datetime | None
    run_id: str


@dataclass(frozen=True)
class ChecksProgress:
    study: str
    grouping: str
    status: str
    reason: str | None
    fits_done: int
    fits_total: int
    fits_not_converged: int
    datasets: int
    work: float
    seconds: float | None
    last_fit_at: datetime | None
    run_id: str


def list_studies(reader: Reader) -> list[Study]:
    """Newest first."""
    return [Study(**row) for row in reader.rows("FROM studies ORDER BY created_at DESC, study")]


def find_study(reader: Reader, name: str | None) -> Study:
    """The study of that name, or the newest that does more than score another's subsets."""
    studies = list_studies(reader)
    for study in sorted(studies, key=lambda each: each.only_scores):
        if name in (None, study.study):
            return study
    if not studies:
        raise UserError("The store has no study yet. Start one with `prepablate run`.")
    names = ", ".join(study.study for study in studies)
    raise UserError(f"There is no study named {name!r}. The store has: {names}.")


def list_runs(reader: Reader, study: str) -> list[Run]:
    rows = reader.rows(
        "FROM runs WHERE study = ? ORDER BY dataset, sets, grouping, repeat", [study]
    )
    return [Run(**row) for row in rows]


def study_sets(reader: Reader, study: str) -> dict[str, list[str]]:
    """By grouping, the sets that are non-empty in some dataset."""
    rows = reader.rows(
        "SELECT grouping, list(DISTINCT feature_set ORDER BY feature_set) AS sets FROM sets "
        "WHERE study = ? GROUP BY grouping ORDER BY grouping",
        [study],
    )
    return {row["grouping"]: row["sets"] for row in rows}


def list_checks(reader: Reader, study: str) -> list[ChecksProgress]:
    rows = reader.rows("FROM checks WHERE study = ? ORDER BY work", [study])
    return [ChecksProgress(**row) for row in rows]


def live_studies(reader: Reader) -> list[str]:
    """Those that an engine is running or has queued."""
    return Activity.seen_by(reader).live_studies


def delays(reader: Reader) -> list[str]:
    return Activity.seen_by(reader).delays
