"""Changes to whole studies: adding, reopening, summarising and deleting one."""

from collections.abc import Iterable, Sequence

from prepablate_store.errors import UserError
from prepablate_store.records import (
    ChecksRecord,
    Record,
    StudyDatasetRecord,
    StudyRecord,
    StudyRunRecord,
)
from prepablate_store.writer import Transaction

MEMBERSHIP = {ChecksRecord.table, StudyRecord.table, StudyDatasetRecord.table, StudyRunRecord.table}
# What makes a row unused. A table goes by the first of these keys that it has.
UNUSED = {
    "run_id": "run_id NOT IN (SELECT run_id FROM stored_study_runs "
    "UNION SELECT run_id FROM stored_checks)",
    "data_id": "data_id NOT IN (SELECT data_id FROM stored_study_datasets)",
    # A run of store format 1 that was resumed has fits in a setup that none of its rows may name.
    "fit_id": "fit_id NOT IN (SELECT fit_id FROM stored_trials) AND setup_id NOT IN "
    "(SELECT setup_id FROM stored_runs UNION SELECT setup_id FROM stored_trials)",
}


def add_study(
    transaction: Transaction,
    study: StudyRecord,
    datasets: Sequence[StudyDatasetRecord],
    runs: Sequence[StudyRunRecord],
    contents: Iterable[Record],
) -> None:
    """Create a study, or extend one. Of `contents`, data and runs already stored are skipped."""
    name = study.study
    stored_runs = {row["run_id"] for row in transaction.rows("SELECT run_id FROM stored_runs")}
    stored_data = {row["data_id"] for row in transaction.rows("SELECT data_id FROM stored_data")}
    stored = stored_runs | stored_data
    members = {
        StudyRunRecord(**row)
        for row in transaction.rows("FROM stored_study_runs WHERE study = ?", [name])
    }
    new_runs = [run for run in runs if run not in members]
    if not members:
        transaction.insert([study])
    elif new_runs:
        transaction.execute(
            "UPDATE stored_studies SET summarised = false, settings = ? WHERE study = ?",
            [study.settings, name],
        )
    # The files may have moved, so the newest request replaces the old.
    transaction.execute(
        "DELETE FROM stored_study_datasets WHERE study = ? AND list_contains(?, dataset)",
        [name, [dataset.dataset for dataset in datasets]],
    )
    transaction.insert([*datasets, *new_runs])
    transaction.insert(record for record in contents if _content_id(record) not in stored)


def set_checks(
    transaction: Transaction, study: str, groupings: Sequence[str], checks: Sequence[ChecksRecord]
) -> None:
    """Replace the study's checks of these groupings."""
    query = "DELETE FROM stored_checks WHERE study = ? AND list_contains(?, grouping)"
    transaction.execute(query, [study, list(groupings)])
    transaction.insert(checks)


def _content_id(record: Record) -> str:
    return vars(record).get("run_id") or vars(record)["data_id"]


def forget_failures(transaction: Transaction, run_ids: Sequence[str]) -> None:
    """Reopen those of the runs that failed, and with them every study that has one."""
    failed = "SELECT run_id FROM stored_outcomes WHERE status = 'failed' AND run_id IN ?"
    if rows := transaction.rows(failed, [list(run_ids) or [""]]):
        reopened = [[row["run_id"] for row in rows]]
        transaction.execute("DELETE FROM stored_outcomes WHERE run_id IN ?", reopened)
        transaction.execute(
            "UPDATE stored_studies SET summarised = false "
            "WHERE study IN (SELECT study FROM stored_study_runs WHERE run_id IN ?)",
            reopened,
        )


def store_summary(transaction: Transaction, study: str, summary: Iterable[Record]) -> None:
    """Replace the statistics that the engine computes when a study's runs have ended."""
    for table in _tables_with(transaction, "study") - MEMBERSHIP:
        transaction.execute(f"DELETE FROM {table} WHERE study = ?", [study])
    transaction.insert(summary)
    transaction.execute("UPDATE stored_studies SET summarised = true WHERE study = ?", [study])


def delete_study(transaction: Transaction, study: str) -> None:
    if not transaction.rows("FROM stored_studies WHERE study = ?", [study]):
        raise UserError(f"There is no study named {study!r}.")
    done = _tables_with(transaction, "study")
    for table in done:
        transaction.execute(f"DELETE FROM {table} WHERE study = ?", [study])
    for key, unused in UNUSED.items():
        for table in _tables_with(transaction, key) - done:
            transaction.execute(f"DELETE FROM {table} WHERE {unused}")
            done.add(table)


def _tables_with(transaction: Transaction, column: str) -> set[str]:
    return {table for table, columns in transaction.tables.items() if column in columns}
