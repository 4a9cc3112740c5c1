import os
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import duckdb
import pytest
from troubled import FITS_BEFORE_GATE
from watching import assert_nothing_twice, stored_fits

from commands import assert_same_results, run_inline, started, wait_for, write_study
from prepablate_engine.files.opening import read_bytes
from prepablate_store import lock, ownership
from prepablate_store import store as store_module

OPTIONS = ["--by", "wfr", "--learner", "troubled.NearestMean", "--name", "gated"]


@dataclass
class Gated:
    """A small study that stands still after its first few fits, until its gate is opened."""

    folder: Path
    uninterrupted: Path

    def __post_init__(self):
        self.store = self.folder / "store.duckdb"
        self.gate = self.folder / "gate"
        self.data = self.folder / "data"
        self.arguments = [*write_study(self.data), *OPTIONS, "--store", self.store]

    def environment(self):
        self.gate.touch()
        path = os.pathsep.join(sys.path)
        return os.environ | {"GATE": str(self.gate), "FITS_MADE": "0", "PYTHONPATH": path}

    def wait_at_gate(self):
        wait_for(lambda: len(stored_fits(self.store)) == FITS_BEFORE_GATE)
        self.shown = stored_fits(self.store)

    @contextmanager
    def engine(self, command="run"):
        arguments = self.arguments if command == "run" else ["--store", self.store]
        with started(command, *arguments, "--jobs", 1, env=self.environment()) as process:
            self.wait_at_gate()
            yield process

    def assert_resumes(self):
        run_inline("resume", "--store", self.store)
        assert self.shown <= stored_fits(self.store)
        assert_nothing_twice(self.store)
        assert_same_results(self.store, self.uninterrupted)


@pytest.fixture(scope="session")
def uninterrupted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("uninterrupted")
    run_inline("run", *write_study(folder), *OPTIONS, "--store", folder / "store.duckdb")
    return folder / "store.duckdb"


@pytest.fixture
def gated(tmp_path, uninterrupted):
    return Gated(tmp_path, uninterrupted)


@pytest.fixture
def impatient(monkeypatch):
    """Shorten this process's waits for an owner that will never answer."""
    monkeypatch.setattr(ownership, "PATIENCE_SECONDS", 0.2)
    monkeypatch.setattr(store_module, "PATIENCE_SECONDS", 0.2)
    monkeypatch.setattr(lock, "SILENCE_SECONDS", 0.1)


@pytest.fixture
def interrupted(tmp_path):
    """A store with a study of the files in `data` beside it, ended before its first fit."""

    def interrupt(*_):
        raise KeyboardInterrupt

    def interrupted(*options):
        store = tmp_path / "store.duckdb"
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("prepablate_engine.runner.scheduler.Scheduler.step", interrupt)
            inputs = write_study(tmp_path / "data")
            run_inline("run", *inputs, *options, "--store", store, status=130)
        return store

    return interrupted


@pytest.fixture
def released():
    """A way to put a store of format 1 in a folder, with its last commit still in the log."""

    def released(folder):
        store = folder / "store.duckdb"
        store.write_bytes(read_bytes(Path(__file__).parents[2] / "store/formats/1.duckdb.zst"))
        with duckdb.connect(store) as connection:
            connection.execute("PRAGMA disable_checkpoint_on_shutdown")
            connection.execute("UPDATE stored_fits SET seconds = seconds + 1")
        assert Path(f"{store}.wal").stat().st_size
        return store

    return released
