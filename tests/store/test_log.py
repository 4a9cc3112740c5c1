"""The log that a crash leaves: whole, torn or damaged."""

import shutil
import subprocess
from pathlib import Path

import duckdb
import pytest

from commands import rows, run_here, run_inline
from prepablate_store.ownership import Ownership
from prepablate_store.records import SurvivorsRecord


def commit_and_crash(store, sizes, crashed):
    """Commit a row for each of `sizes`, and leave at `crashed` what a kill then would."""
    with Ownership.acquire(store) as ownership:
        for size in sizes:
            with ownership.writer.transaction() as transaction:
                transaction.insert([SurvivorsRecord("run", size, ["feature" * 20])])
        # By another process, because this one would lose its lock on closing the file.
        for suffix in "", ".wal":
            subprocess.run(["cp", f"{store}{suffix}", f"{crashed}{suffix}"], check=True)
    return Path(f"{crashed}.wal")


def sizes(store):
    return [row["size"] for row in rows(store, "FROM stored_survivors ORDER BY size")]


@pytest.mark.parametrize(
    ("harm", "left"),
    [
        (lambda log: log, [1, 2, 3]),
        (lambda log: log[:3], []),
        (lambda log: log[:-1], [1, 2]),
        (lambda log: log + bytes(4096), [1, 2, 3]),
        (lambda log: log[:-60] + bytes(60), [1, 2]),
        (lambda log: log[: len(log) // 2] + b"\xff" + log[len(log) // 2 + 1 :], [1]),
    ],
    ids=["whole", "torn header", "torn commit", "padded", "unwritten end", "flipped byte"],
)
def test_the_sound_commits_are_read_and_later_ones_follow_them(store_copy, tmp_path, harm, left):
    log = commit_and_crash(store_copy, [1, 2, 3], tmp_path / "crashed")
    log.write_bytes(harm(log.read_bytes()))
    assert sizes(tmp_path / "crashed") == left
    commit_and_crash(tmp_path / "crashed", [4], tmp_path / "again")
    assert sizes(tmp_path / "again") == [*left, 4]


def test_the_damaged_log_of_a_newer_store_is_left_alone(store_copy, tmp_path):
    commit_and_crash(store_copy, [1], tmp_path / "crashed")
    with duckdb.connect(store_copy) as connection:
        connection.execute("UPDATE stored_format SET version = 99; CHECKPOINT")
        connection.execute("PRAGMA disable_checkpoint_on_shutdown; DELETE FROM stored_survivors")
    log = Path(f"{store_copy}.wal")
    log.write_bytes(damaged := log.read_bytes()[:-30] + bytes(30))
    assert "Corrupt WAL" in run_here("status", "--store", store_copy, status=1).stderr
    assert log.read_bytes() == damaged


def test_the_log_of_a_deleted_store_is_not_replayed_into_a_new_one(store_copy, tmp_path):
    commit_and_crash(store_copy, [1], tmp_path / "crashed")
    (tmp_path / "crashed").unlink()
    with Ownership.acquire(tmp_path / "crashed"):
        pass
    assert sizes(tmp_path / "crashed") == []


def test_a_backup_put_beside_a_later_log_is_not_mixed_with_it(store_copy, finished_store, tmp_path):
    commit_and_crash(store_copy, [1], tmp_path / "first")
    commit_and_crash(store_copy, [2], tmp_path / "crashed")
    shutil.copy(finished_store, tmp_path / "crashed")
    assert ".wal away" in run_here("status", "--store", tmp_path / "crashed", status=1).stderr


def test_resuming_a_finished_study_moves_the_log_into_the_file(store_copy, tmp_path):
    log = commit_and_crash(store_copy, [1], tmp_path / "crashed")
    assert "already finished" in run_inline("resume", "--store", tmp_path / "crashed").stderr
    assert not log.exists()
    assert sizes(tmp_path / "crashed") == [1]
