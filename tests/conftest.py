import os
import shutil
from pathlib import Path

import pytest

from commands import prepablate, write_study

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def require():
    """Skip a test whose resource is missing, except in CI, where it must be there."""

    def require(present, reason):
        if not present:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)

    return require


@pytest.fixture(scope="session")
def shared(require):
    require(SHARED.is_dir(), "needs the SemEval data and expected results in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def finished_store(tmp_path_factory):
    """A small finished study. Copy it before doing anything that might change it."""
    folder = tmp_path_factory.mktemp("finished")
    prepablate("run", *write_study(folder), "--name", "small", "--store", folder / "store.duckdb")
    return folder / "store.duckdb"


@pytest.fixture
def store_copy(finished_store, tmp_path):
    return Path(shutil.copy(finished_store, tmp_path / "store.duckdb"))
