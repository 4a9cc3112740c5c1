"""A Dask scheduler and two workers on loopback, in a folder that has neither data nor learner."""

import os
import pickle
import signal
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from subprocess import DEVNULL

import pytest
from distributed import Client
from mlxtend.classifier import EnsembleVoteClassifier

from commands import assert_same_results, rows, run_here, run_inline, wait_for
from odd_learners import hanging
from prepablate_engine.learners.parcel import Parcel
from prepablate_engine.runner import cluster
from prepablate_store.errors import UserError
from table_helpers import cued_study, patients, started, write

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture
def dask_cluster(tmp_path):
    """The scheduler's file and process, and a way to start a worker."""
    folder = tmp_path / "cluster"
    folder.mkdir()
    file = folder / "scheduler.json"
    with ExitStack() as processes:

        def dask(*arguments):
            command = [Path(sys.executable).with_name("dask"), *arguments, *LOOPBACK]
            process = started(*command, "--scheduler-file", file, cwd=folder, stderr=DEVNULL)
            return processes.enter_context(process)

        def add_worker(*options):
            dask("worker", "--nthreads", 1, "--no-nanny", "--local-directory", folder, *options)

        scheduler = dask("scheduler", "--port", 0)
        wait_for(file.exists)
        yield file, scheduler, add_worker


def test_losing_a_worker_or_the_scheduler_changes_no_result(tmp_path, dask_cluster, monkeypatch):
    file, scheduler, add_worker = dask_cluster
    add_worker()
    add_worker()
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


def test_a_worker_with_other_versions_or_no_memory_is_passed_over(
    tmp_path, dask_cluster, monkeypatch
):
    file, _, add_worker = dask_cluster
    store, calm = tmp_path / "store.duckdb", tmp_path / "calm.duckdb"
    study = ["run", write(tmp_path / "t.csv", patients()), "--label", "outcome", "--store"]
    run_inline(*study, calm)
    add_worker("--preload", "import sklearn; sklearn.__version__ = '0.1'")
    with Client(scheduler_file=file, set_as_default=False) as client:
        client.wait_for_workers(1)
        with monkeypatch.context() as patch:
            patch.setattr(cluster, "CONNECT_SECONDS", 2)
            said = run_here(*study, store, "--scheduler", file, status=1).stderr
        assert "is refused: it has scikit-learn 0.1, and the engine" in said
        assert rows(store, "FROM fits") == []

        add_worker()
        add_worker()
        client.wait_for_workers(3)
        submit, paused = cluster.ClusterExecutor.submit, []

        def pause_the_first_chosen(executor, worker, task):
            if not paused:
                paused.append(executor._addresses[worker])
                # Dask's own monitor then finds the worker over its limit.
                client.run(
                    lambda dask_worker: setattr(dask_worker.memory_manager, "memory_limit", 1000),
                    workers=paused,
                )
                wait_for(lambda: len(client.sync(client.scheduler.ncores_running)) == 2)
            submit(executor, worker, task)

        monkeypatch.setattr(cluster.ClusterExecutor, "submit", pause_the_first_chosen)
        assert "gets no work" in run_here(*study, store, "--scheduler", file).stderr
    assert_same_results(store, calm)


def test_a_learner_is_refused_where_its_library_differs(monkeypatch):
    on_worker = pickle.loads(pickle.dumps(Parcel(EnsembleVoteClassifier([]))))
    monkeypatch.setattr("mlxtend.__version__", "0.1")
    with pytest.raises(UserError, match=r"a worker has mlxtend 0\.1, and the engine"):
        on_worker.open()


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
