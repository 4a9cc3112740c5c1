"""A Dask scheduler and two workers on loopback, in a folder that has neither data nor learner."""

import os
import signal
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from subprocess import DEVNULL

import pytest

from commands import assert_same_results, rows, run_here, run_inline, wait_for
from odd_learners import hanging
from prepablate_engine.runner import cluster
from table_helpers import cued_study, patients, started, write

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture
def dask_cluster(tmp_path):
    """The scheduler's file and process."""
    folder = tmp_path / "cluster"
    folder.mkdir()
    file = folder / "scheduler.json"
    with ExitStack() as processes:

        def dask(*arguments):
            command = [Path(sys.executable).with_name("dask"), *arguments, *LOOPBACK]
            process = started(*command, "--scheduler-file", file, cwd=folder, stderr=DEVNULL)
            return processes.enter_context(process)

        scheduler = dask("scheduler", "--port", 0)
        for _ in range(2):
            dask("worker", "--nthreads", 1, "--no-nanny", "--local-directory", folder)
        wait_for(file.exists)
        yield file, scheduler


def test_losing_a_worker_or_the_scheduler_changes_no_result(tmp_path, dask_cluster, monkeypatch):
    file, scheduler = dask_cluster
    # The learner's code goes to the workers because it lies in the engine's working folder.
    monkeypatch.chdir(Path(__file__).parents[2])

    def run_with_mishap(store, mishap, workers, status):
        """The mishap comes once that many workers are in the middle of a fit."""

        def strike():
            try:
                wait_for(lambda: len(hanging(tmp_path)) == workers, seconds=300)
                mishap()
            finally:
                (tmp_path / "hang").unlink()

        for mark in tmp_path.glob("*.hanging"):
            mark.unlink()
        (tmp_path / "hang").touch()
        with ThreadPoolExecutor() as thread:
            struck = thread.submit(strike)
            done = run_here("run", *study, "--scheduler", file, "--store", store, status=status)
        struck.result()
        return done.stderr

    study, calm = cued_study(tmp_path, width=3), tmp_path / "calm.duckdb"
    run_inline("run", *study, "--store", calm)

    store = tmp_path / "worker.duckdb"
    run_with_mishap(store, lambda: os.kill(hanging(tmp_path)[0], signal.SIGKILL), 2, status=0)
    assert_same_results(store, calm)

    # The default learner keeps its sessions on the worker from round to round.
    svm = ["run", write(tmp_path / "svm.csv", patients()), "--label", "outcome", "--store"]
    run_here(*svm, tmp_path / "svm.duckdb", "--scheduler", file)
    run_inline(*svm, tmp_path / "local.duckdb")
    assert_same_results(tmp_path / "svm.duckdb", tmp_path / "local.duckdb")

    store = tmp_path / "scheduler.duckdb"
    assert "is gone. The fits so far are safe" in run_with_mishap(
        store, scheduler.kill, 1, status=1
    )
    assert len(rows(store, "FROM fits")) == 11
    run_inline("resume", "--store", store)
    assert_same_results(store, calm)


def test_an_address_without_a_scheduler_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.2)
    store, table = tmp_path / "store.duckdb", write(tmp_path / "t.csv", patients())
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        options = ["--label", "outcome", "--scheduler", address, "--store", store]
        assert (
            f"no Dask scheduler is at {address}"
            in run_here("run", table, *options, status=1).stderr
        )
    assert not store.exists()
