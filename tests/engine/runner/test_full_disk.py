"""Writes that fail: past a limit on file size, and on a disk that is really full."""

import os
import resource
import shutil
import subprocess
from contextlib import contextmanager
from functools import partial

import pytest
from watching import assert_nothing_twice, stored_fits

from commands import assert_same_results, rows, run_inline, write_study
from prepablate_engine.learners.compiling import kernel
from prepablate_store.store import Store

KIB = 1024


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=32m", "tmpfs", disk]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("needs the right to mount a tmpfs")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


@contextmanager
def room_on_disk(disk, size):
    ballast = disk / "ballast"
    with ballast.open("wb") as file:
        os.posix_fallocate(file.fileno(), 0, shutil.disk_usage(disk).free - size)
    try:
        yield
    finally:
        ballast.unlink()


@contextmanager
def file_size_limit(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def run_in_ever_more_room(store, limit, sizes, cause, uninterrupted):
    """Each attempt goes on from the last, and says where its writing failed."""
    command = ["run", *write_study(uninterrupted.parent), "--name", "small", "--store", store]
    kept, failures = set(), []
    for size in sizes:
        with limit(size):
            done = run_inline(*command, status=(0, 1))
            # Reading needs no room.
            before, kept = kept, stored_fits(store)
            word = Store(store).last_failure()
        assert before <= kept
        if done.exit_code:
            assert f"Error: {store} cannot be written" in done.stderr
            assert cause in done.stderr
            if "Every committed fit is safe" in done.stderr:
                assert f"prepablate resume --store {store}" in done.stderr
                assert word in done.stderr
            failures.append(len(kept) if store.exists() else None)
    run_inline(*command)
    assert kept <= stored_fits(store)
    assert_nothing_twice(store)
    assert_same_results(store, uninterrupted)
    assert [path.name for path in store.parent.iterdir()] == [store.name]
    return failures


def test_a_file_size_limit_loses_nothing(tmp_path, finished_store):
    sizes = [size * KIB for size in (5, 100, 600, 1500, 3000)]
    store = tmp_path / "store.duckdb"
    failures = run_in_ever_more_room(store, file_size_limit, sizes, "too large", finished_store)
    assert None in failures
    assert any(failures)


def test_a_full_disk_loses_nothing(small_disk, finished_store):
    store, limit = small_disk / "store.duckdb", partial(room_on_disk, small_disk)
    sizes = [size * KIB for size in (0, 8, 300, 1200, 0, 8, 24, 24, 600)]
    failures = run_in_ever_more_room(store, limit, sizes, "No space left", finished_store)
    assert None in failures
    assert any(failures)


def test_an_upgrade_that_finds_no_room_leaves_the_old_store(small_disk, released, tmp_path):
    store = released(small_disk)
    before, size = stored_fits(store), store.stat().st_size
    command = ["run", *write_study(tmp_path, ["new"]), "--by", "wfr", "--store", store]
    # It fails in emptying the log, in copying the file, and in filling the copy.
    for room in 8 * KIB, size // 2, None:
        with room_on_disk(small_disk, room or store.stat().st_size + 16 * KIB):
            assert "No space left" in run_inline(*command, status=1).stderr
            assert rows(store, "FROM stored_format") == [{"version": 1}]
            assert stored_fits(store) == before
    run_inline(*command)
    assert stored_fits(store) > before
    assert list(small_disk.iterdir()) == [store]


def test_a_snapshot_that_finds_no_room_leaves_no_file(small_disk, finished_store):
    with room_on_disk(small_disk, 900 * KIB):
        done = run_inline("snapshot", small_disk / "copy", "--store", finished_store, status=1)
    assert "No space left" in done.stderr
    assert list(small_disk.iterdir()) == []


def test_a_full_temporary_folder_is_named(small_disk, store_copy, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(small_disk))
    with room_on_disk(small_disk, 0):
        said = run_inline("snapshot", tmp_path / "copy", "--store", store_copy, status=1).stderr
    assert f"The temporary folder {small_disk} is full" in said
    assert list(small_disk.iterdir()) == []


def test_a_report_that_finds_no_room_leaves_the_last_one(finished_store, tmp_path):
    (report := tmp_path / "report.md").write_text("the last one")
    with file_size_limit(100):
        done = run_inline("report", "--out", report, "--store", finished_store, status=1)
    assert f"{report} cannot be written: File too large" in done.stderr
    assert report.read_text() == "the last one"
    assert list(tmp_path.iterdir()) == [report]


def test_a_kernel_that_cannot_be_cached_still_runs(tmp_path, monkeypatch):
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))
    double = kernel(lambda number: 2 * number)
    with file_size_limit(10):
        assert double(21) == 42
